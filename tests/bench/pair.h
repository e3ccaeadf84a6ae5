/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoder of this build and, if there is a baseline, one of that, at work on the same trial. */
#ifndef J2KCUDA_BENCH_PAIR_H
#define J2KCUDA_BENCH_PAIR_H

#include "bench.h"

enum build {
    OURS,
    BASELINE,
    BUILDS
};

struct pair {
    const struct bench *bench;
    const struct trial *trial;
    bool is_one_at_a_time;
    struct runner runners[BUILDS]; /* without a decoder until that build is started */
};

/* Starting an absent baseline does nothing. Call pair_close() whatever the result. */
bool pair_start(struct pair *pair, enum build build, const j2kcuda_decoder_options *options);
void pair_close(struct pair *pair);

/* The value is images a second. */
bool pair_run(const struct pair *pair, enum build build, double seconds, struct timing *timing);

bool pair_get_stats(const struct pair *pair, enum build build, j2kcuda_decoder_stats *stats);

#endif
