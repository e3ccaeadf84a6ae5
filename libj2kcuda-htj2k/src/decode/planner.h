/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the steps that plan one tile share. */
#ifndef J2KCUDA_DECODE_PLANNER_H
#define J2KCUDA_DECODE_PLANNER_H

#include "decode/aim.h"
#include "image/index.h"

struct planner {
    struct plan *plan;
    struct arena *arena; /* for the plan's arrays, which have room for this many: */
    size_t block_capacity, rank_capacity, run_capacity, segment_capacity, wavelet_capacity;
    const struct tile_index *index;
    uint32_t layers;
    const struct aim *aim;
    const struct unit_shape *shape;
    j2kcuda_error *error;
};

/* A subband's coefficients in the plan's scratch. */
struct stored_band {
    uint64_t offset;
    uint32_t x0, y0; /* the coordinates of the coefficient at `offset` */
    uint32_t stride; /* 0 if nothing is stored */
    uint8_t format;  /* enum block_format */
};

/* One component on its way from blocks to samples. */
struct component_plan {
    uint32_t number;
    const struct tile_component *coded;
    struct wanted_component wanted;
    struct stored_band bands[MAX_LEVELS + 1U][3];
};

static inline uint64_t coefficient_offset(const struct stored_band *band, uint32_t x, uint32_t y)
{
    return band->offset +
           ((uint64_t)(y - band->y0) * band->stride + (x - band->x0)) * coefficient_bytes(band->format);
}

#endif
