/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The only packet of a precinct. */
#ifndef J2KCUDA_TESTS_PACKET_H
#define J2KCUDA_TESTS_PACKET_H

#include "encoder/layout.h"

struct precinct {
    const struct component *component;
    struct lattice tile;
    uint32_t resolution;
    uint32_t cell[DIRECTIONS];
};

/* Codes the precinct's blocks, as code_block() does. */
void append_packet(struct bytes *packets, const struct precinct *precinct);

#endif
