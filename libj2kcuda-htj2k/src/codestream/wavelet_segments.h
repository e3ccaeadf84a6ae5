/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Part 2's filters (ATK) and decompositions (DFS), which COD and COC name by their indices. */
#ifndef J2KCUDA_CODESTREAM_WAVELET_SEGMENTS_H
#define J2KCUDA_CODESTREAM_WAVELET_SEGMENTS_H

#include "codestream/markers.h"
#include "jobs/filter.h"
#include "support/rect.h"

#define MAX_LEVELS 32U
#define FILTER_INDICES 256U
#define DECOMPOSITION_INDICES 16U

/* A bit for each level that leaves a direction whole, the finest lowest. All zero: that of Part 1. */
struct decomposition {
    uint32_t unsplit_x, unsplit_y;
};

static inline bool is_dyadic(struct decomposition decomposition)
{
    return (decomposition.unsplit_x | decomposition.unsplit_y) == 0;
}

/* How often each direction is halved, 0 or 1, by the level that has `finer` levels above it. */
static inline struct cell_size split_of_level(struct decomposition decomposition, uint32_t finer)
{
    return (struct cell_size){~decomposition.unsplit_x >> finer & 1U, ~decomposition.unsplit_y >> finer & 1U};
}

/* The same by the finest `levels` together. */
static inline struct cell_size halvings_of(struct decomposition decomposition, uint32_t levels)
{
    if (is_dyadic(decomposition))
        return (struct cell_size){(uint8_t)levels, (uint8_t)levels};
    return (struct cell_size){(uint8_t)count_ones(~decomposition.unsplit_x & low_mask(levels)),
                              (uint8_t)count_ones(~decomposition.unsplit_y & low_mask(levels))};
}

/* NULL for an index that no segment defines. */
struct wavelet_segments {
    const struct general_filter *filters[FILTER_INDICES];
    const struct decomposition *decompositions[DECOMPOSITION_INDICES];
};

/* Reads ATK or DFS. `*segments` is NULL before the first. */
j2kcuda_status j2kcuda_read_wavelet_segment(struct wavelet_segments **segments, struct segment segment,
                                            struct arena *arena, j2kcuda_error *error);

/* The 5/3 or the 9/7 filter, in the form that ATK gives. */
const struct general_filter *j2kcuda_part1_filter(enum sample_type type);

#endif
