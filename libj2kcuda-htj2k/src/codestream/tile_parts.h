/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Finds the tile-parts from one SOT to the next, and from the markers alone where a length leads astray. */
#ifndef J2KCUDA_CODESTREAM_TILE_PARTS_H
#define J2KCUDA_CODESTREAM_TILE_PARTS_H

#include "codestream/part_lengths.h"

/* With nothing but its first three fields set, it has not begun. */
struct part_walk {
    const struct codestream *stream;
    struct arena *arena;
    struct segment_list *comments; /* NULL, or for a file in memory: receives those between and after parts */
    struct part_table table;
    struct range rest;
    struct span packed_headers; /* what is left of them */
    struct tlm_cursor tlm;
    struct tile_part *last; /* whose length has led here, or NULL */
    uint64_t zeros_start;   /* of those that the stream ends in */
    uint64_t astray_offset; /* the furthest at which a marker was lacking */
    uint32_t lacking_parts; /* as far as those that were found tell */
    bool has_wrong_length;
};

/*
 * Does not look inside sound parts. Damage is no failure: the tiles that it has cost something tell of it.
 * After READ, another call goes on where this one stopped.
 */
j2kcuda_status j2kcuda_walk_tile_parts(struct part_walk *walk, struct reader *reader,
                                       struct part_table *table, j2kcuda_error *error);

#endif
