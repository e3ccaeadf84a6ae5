/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What planning a slice from pixels and from a file have in common. */
#ifndef J2KCUDA_ENCODE_SLICE_PLANNER_H
#define J2KCUDA_ENCODE_SLICE_PLANNER_H

#include "encode/slices.h"

#define GRID_ALIGNMENT 8U /* in coefficients: sixteen bytes of narrow ones */

struct slice_planner {
    const struct draft *draft;
    struct draft_slice *slice;
    struct plan *plan;
    struct arena *arena; /* for the plan's arrays */
    const struct unit_shape *shape;
    j2kcuda_error *error;
};

/* The scratch for the coefficients in `area`, whose rows start and end at aligned columns. */
struct coefficient_store {
    uint64_t offset;
    uint32_t margin, stride;
};

static inline struct coefficient_store take_coefficient_store(struct plan *plan, struct rect area,
                                                              uint32_t format)
{
    const uint32_t margin = area.x0 % GRID_ALIGNMENT;
    const uint64_t stride = size_align((uint64_t)margin + rect_width(area), GRID_ALIGNMENT);
    const uint64_t bytes = size_multiply(stride * rect_height(area), coefficient_bytes(format));
    return (struct coefficient_store){size_append(&plan->size.scratch_bytes, bytes, SCRATCH_ALIGNMENT),
                                      margin, (uint32_t)stride};
}

static inline bool fits_narrow(const struct band *band)
{
    return band->planes < 16;
}

/* Adds the share's grid, with `state_units` of scratch for each block. The plan has room for it. */
static inline struct grid_job *add_share_grid(struct plan *plan, struct band_share *share,
                                              struct coefficient_store store, uint32_t format,
                                              uint32_t state_units)
{
    const struct cell_size size = share->resolution->sizes.block;
    const struct rect area = area_of_share(share);
    struct block_totals *totals = &plan->size.blocks;
    struct grid_job *grid = &plan->grids[plan->size.grids++];
    *grid = (struct grid_job){.output = store.offset + store.margin * coefficient_bytes(format),
                              .first_block = (uint32_t)totals->jobs,
                              .first_state = (uint32_t)totals->state_units,
                              .state_units = state_units,
                              .stride = store.stride,
                              .entry_stride = rect_width(share->cells),
                              .cut_x = area.x0 & low_mask(size.x),
                              .cut_y = area.y0 & low_mask(size.y),
                              .width = rect_width(area),
                              .height = rect_height(area),
                              .style = share->resolution->block_style,
                              .format = (uint8_t)format,
                              .orientation = (uint8_t)band_of_share(share)->orientation,
                              .top_plane = (uint8_t)(band_of_share(share)->planes - 1),
                              .across = rect_width(share->cells),
                              .cell_width_log2 = size.x,
                              .cell_height_log2 = size.y};
    totals->jobs += rect_area(share->cells);
    totals->state_units += rect_area(share->cells) * state_units;
    share->has_grid = true;
    share->first_block = grid->first_block;
    return grid;
}

#define STATE_UNITS_IN_A_LINE (CODED_LINE_BYTES / STATE_UNIT)

#endif
