/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An HT block encoder. It shares only the standard's list of codewords with the library. */
#ifndef J2KCUDA_TESTS_CLEANUP_ENCODER_H
#define J2KCUDA_TESTS_CLEANUP_ENCODER_H

#include <j2kcuda/cleanup.h>

#define MAX_BLOCK_SAMPLES 4096U
#define MAX_CODED_BYTES 40960U

/*
 * Codes `samples`, whose rows are the job's width apart, with the job's planes, passes and flags, and sets
 * its lengths. `expected` gets what is left of each sample after that, as a decoder must give it.
 */
void encode_block(j2kcuda_cleanup_job *job, const int32_t *samples, uint8_t *bytes, int32_t *expected);

/* The same with up to 62 planes, which is more than a job may have in the library. */
void encode_wide_block(j2kcuda_cleanup_job *job, const int64_t *samples, uint8_t *bytes, int64_t *expected);

/* What a decoder makes of a sample whose lowest planes it has not seen. */
int64_t reconstruct(const j2kcuda_cleanup_job *job, int64_t sample, unsigned lost_planes);

#endif
