/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A random picture, encoded by a random recipe. */
#ifndef J2KCUDA_TESTS_TRIAL_H
#define J2KCUDA_TESTS_TRIAL_H

#include "encoder/encode.h"

struct trial {
    uint32_t seed;
    struct picture picture;
    struct recipe recipe;
    struct encoding encoding; /* the caller frees it */
};

struct trial make_trial(uint32_t seed);

#endif
