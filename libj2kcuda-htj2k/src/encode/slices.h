/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Cuts a draft into slices that fit the memory bounds. A slice has those code-blocks, of some components of
 * one tile, whose top left corners lie in a rectangle.
 */
#ifndef J2KCUDA_ENCODE_SLICES_H
#define J2KCUDA_ENCODE_SLICES_H

#include "encode/draft.h"
#include "pipeline/pipeline.h"

/* A slice's blocks in one subband. */
struct band_share {
    const struct resolution *resolution;
    uint32_t component, number, index; /* of the resolution, and in it */
    struct rect cells;
    /* From planning. */
    bool has_grid;        /* unless the source has no data here */
    uint32_t first_block; /* among the plan's */
};

struct draft_slice {
    const struct draft_tile *tile;
    uint32_t first_component, component_end;
    struct band_share *shares; /* in the order of a band walk; none is empty */
    size_t share_count;
    uint64_t samples;
    bool is_whole_tile;
    const struct coded_block *results; /* while its piece is being completed */
    struct chunk *held;                /* its coded bytes, if they have had to wait for other slices */
};

static inline const struct band *band_of_share(const struct band_share *share)
{
    return &share->resolution->bands[share->index];
}

/* The coefficients of its blocks. */
static inline struct rect area_of_share(const struct band_share *share)
{
    return rect_of_cells(band_of_share(share)->area, share->cells, share->resolution->sizes.block);
}

/* There is at least one slice. The sizes are estimates: only a plan tells what a slice takes. */
j2kcuda_status j2kcuda_cut_draft(struct draft *draft, const struct pipeline *pipeline, j2kcuda_error *error);

#endif
