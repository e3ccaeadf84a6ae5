/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Finds the finest base step whose file keeps within a size limit. Each trial is a whole encoding. The
 * logarithm of the length is nearly linear in that of the step, so interpolation takes few of them.
 */
#ifndef J2KCUDA_ENCODE_SIZE_SEARCH_H
#define J2KCUDA_ENCODE_SIZE_SEARCH_H

#include "encode/picture.h"

/* Both are binary logarithms. */
struct trial {
    double step, length;
};

/* All zero: there is no search. */
struct size_search {
    uint64_t limit;
    double finest, coarsest, step; /* logarithms; the last is that of the present trial */
    struct trial fitting, overlong,
        last;             /* the nearest on each side, and the one before; no length if none */
    uint64_t best_length; /* 0 until one fits */
    uint32_t trials;
    bool goes_on;
};

void j2kcuda_begin_search(struct size_search *search, const struct picture *picture);

float j2kcuda_trial_step(const struct size_search *search);

/* Takes the present trial's length, and chooses the next step. Returns whether it is the best so far. */
bool j2kcuda_judge_trial(struct size_search *search, uint64_t length);

#endif
