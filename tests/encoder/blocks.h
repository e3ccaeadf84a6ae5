/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From coefficients to coded blocks. */
#ifndef J2KCUDA_TESTS_BLOCKS_H
#define J2KCUDA_TESTS_BLOCKS_H

#include "encoder/layout.h"

enum {
    MOST_GUARD_BITS = 7
};

struct coded_block {
    struct bytes data;
    size_t refinement_size; /* the end of the data */
    uint32_t passes;        /* 0 if nothing is coded */
    uint32_t missing_planes;
};

/*
 * Sets the steps, the guard bits and the shift of a transformed component, with no plane to spare. Returns
 * the bits of the largest magnitude.
 */
uint32_t choose_planes(struct component *component, struct lattice area);

/* Leaves each coefficient as a decoder will find it. The caller frees the data. */
struct coded_block code_block(const struct component *component, const struct band *band,
                              struct lattice lattice);

#endif
