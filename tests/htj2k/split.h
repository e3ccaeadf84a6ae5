/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Counts the classic blocks that the fake driver's launches give to a warp each, and to a lane each. */
#ifndef J2KCUDA_TESTS_SPLIT_H
#define J2KCUDA_TESTS_SPLIT_H

#include "fakecuda/fakecuda.h"

struct split {
    uint32_t in_warps, in_lanes;
};

void split_begin(const struct fakecuda *fake);
struct split split_end(const struct fakecuda *fake);

#endif
