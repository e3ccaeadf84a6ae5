/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Another build of the three libraries, loaded beside this one so that the two can be timed in turns. */
#ifndef J2KCUDA_BENCH_BASELINE_H
#define J2KCUDA_BENCH_BASELINE_H

#include "trial.h"

/* All NULL without a baseline. */
struct baseline {
    __typeof__(j2kcuda_decoder_create) *create;
    __typeof__(j2kcuda_decoder_release) *release;
    __typeof__(j2kcuda_decoder_submit) *submit;
    __typeof__(j2kcuda_batch_finish) *finish;
    __typeof__(j2kcuda_decoder_inspect) *inspect;
};

bool baseline_load(struct baseline *baseline, const char *path);

/*
 * Gives it the options and the trial's requests in the form of 0.1.0, which every build takes, and so
 * without J2KCUDA_KEEPS_BYTES. Call baseline_close() whatever the result.
 */
bool baseline_open(const struct baseline *baseline, j2kcuda_decoder_options options,
                   const struct trial *trial, struct runner *runner);
void baseline_close(const struct baseline *baseline, struct runner *runner);

/* Fields that 0.1.0 lacks are 0. */
bool baseline_get_stats(const struct baseline *baseline, struct runner runner, j2kcuda_decoder_stats *stats);

#endif
