/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An HT block encoder. It shares only the standard's list of codewords with the library. */
#ifndef J2KCUDA_TESTS_CLEANUP_ENCODER_H
#define J2KCUDA_TESTS_CLEANUP_ENCODER_H

#include <j2kcuda/cleanup.h>

#define MAX_CODED_BYTES 32768U

/*
 * Codes `samples`, whose rows are the job's width apart, with the job's planes, passes and flags, and sets
 * its lengths. `expected` gets what is left of each sample after that, as a decoder must give it.
 */
void encode_block(j2kcuda_cleanup_job *job, const int32_t *samples, uint8_t *bytes, int32_t *expected);

#endif
