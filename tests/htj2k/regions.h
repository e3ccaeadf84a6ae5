/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Random regions, each compared with the same crop of the whole picture. */
#ifndef J2KCUDA_TESTS_REGIONS_H
#define J2KCUDA_TESTS_REGIONS_H

#include "htj2k/expect.h"

/*
 * Repeats the request of `whole` for its first pixel, its last, and `count` - 2 other regions, in one batch.
 */
void expect_regions_match(const struct job *whole, const struct picture *picture, uint64_t *random,
                          size_t count);

#endif
