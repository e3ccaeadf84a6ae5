/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The encoder's wavelet and colour transforms, and their inverses. */
#ifndef J2KCUDA_TESTS_TRANSFORMS_H
#define J2KCUDA_TESTS_TRANSFORMS_H

#include "encoder/layout.h"

void analyse_level(const struct component *component, struct lattice tile, uint32_t level);
void synthesise_level(const struct component *component, struct lattice tile, uint32_t level);

void to_luma_and_chroma(double pixel[3], bool is_reversible);
void to_red_green_blue(double pixel[3], bool is_reversible);

#endif
