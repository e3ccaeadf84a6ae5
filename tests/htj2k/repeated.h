/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Large images made of one small picture again and again, with a tile or a precinct for each copy. */
#ifndef J2KCUDA_TESTS_REPEATED_H
#define J2KCUDA_TESTS_REPEATED_H

#include "htj2k/job.h"

enum {
    COPY_SIDE = 64
};

/* `count` by `count` copies, with TLM. */
struct bytes repeated_in_tiles(uint32_t count);

enum part_order {
    BY_TILE,
    BY_RESOLUTION
};

/* The same with a tile-part for each of three resolutions. */
struct bytes repeated_in_parts(uint32_t count, enum part_order order);

/* The same in one tile, with PLT. */
struct bytes repeated_in_precincts(uint32_t count);

/* The middle of a copy, which its neighbours in the same tile do not reach. */
j2kcuda_region middle_of_copy(uint32_t column, uint32_t row);

/* Checks the pixels of a job's region that are in the middle of a copy. */
bool expect_copies(const struct job *job);

#endif
