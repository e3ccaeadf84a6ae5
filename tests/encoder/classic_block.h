/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A classic block encoder of the plain style. It shares only the standard's MQ states with the library. */
#ifndef J2KCUDA_TESTS_CLASSIC_BLOCK_H
#define J2KCUDA_TESTS_CLASSIC_BLOCK_H

#include <j2kcuda/cleanup.h>

/* Like encode_wide_block(), for any number of passes. `orientation` counts LL, HL, LH and HH from 0. */
void encode_classic_block(j2kcuda_cleanup_job *job, uint32_t orientation, const int64_t *samples,
                          uint8_t *bytes, int64_t *expected);

#endif
