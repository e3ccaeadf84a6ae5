/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The order of a tile's packets. */
#ifndef J2KCUDA_TESTS_PROGRESSION_H
#define J2KCUDA_TESTS_PROGRESSION_H

#include "encoder/layout.h"

/* The caller frees them. */
struct bytes tile_packets(const struct component *components, uint32_t count, struct lattice tile);

#endif
