/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The jobs that decode one tile of a slice, or that compose the slice's channels. Both backends run them.
 * Offsets count from the plan's own payload, segment lengths and scratch until the plan is staged.
 */
#ifndef J2KCUDA_WORK_PLAN_H
#define J2KCUDA_WORK_PLAN_H

#include "common/coefficient.h"
#include "decode/image.h"

#define COMPOSE_PLAN UINT32_MAX
#define SCRATCH_ALIGNMENT 128U

/* Bytes of the file that go into the payload at `offset`. */
struct run {
    const uint8_t *source;
    uint32_t offset, length;
};

/* How finely the pixel stages are cut into units of work. */
struct unit_shape {
    uint32_t columns;
    uint32_t rows; /* 0: as suits a GPU that is given `samples` at once */
    uint64_t samples;
};

/* How much there is of everything, or where in a piece one plan's share of it starts. */
struct plan_extent {
    uint64_t payload_bytes, scratch_bytes;
    uint64_t blocks, wavelets, composes, segments;
    uint32_t class_blocks[BLOCK_CLASSES];
    uint32_t stage_units[PIXEL_STAGES];
};

struct plan {
    struct slice *slice;
    uint32_t tile; /* or COMPOSE_PLAN */
    struct plan_extent size, start;

    struct block_job *blocks; /* each `status` holds the job's rank in its class */
    struct wavelet_job *wavelets;
    struct compose_job *composes;
    uint32_t *segment_lengths;
    struct run *runs;
    size_t run_count;
    bool has_refinement;

    j2kcuda_status status; /* OK, PARTIAL or a failure */
    const j2kcuda_error *error;
};

/* Where a stored subband's coefficient at (x, y) is in the plan's scratch. */
static inline uint64_t coefficient_offset(const struct band *band, uint32_t x, uint32_t y)
{
    return band->offset +
           ((uint64_t)(y - band->y0) * band->stride + (x - band->x0)) * coefficient_bytes(band->format);
}

/* These fill in a plan that has only its slice and tile. What they allocate lives in `arena`. */
j2kcuda_status j2kcuda_plan_blocks(struct plan *plan, struct tile *tile, struct arena *arena,
                                   j2kcuda_error *error);
j2kcuda_status j2kcuda_plan_wavelets(struct plan *plan, const struct tile *tile,
                                     const struct unit_shape *shape, struct arena *arena,
                                     j2kcuda_error *error);
j2kcuda_status j2kcuda_plan_composition(struct plan *plan, const struct unit_shape *shape,
                                        struct arena *arena, j2kcuda_error *error);

/*
 * Cuts `width` by `height` samples, `depth` levels below the output, into units of one of the plan's stages.
 */
struct unit_grid j2kcuda_plan_units(struct plan *plan, const struct unit_shape *shape, uint32_t stage,
                                    uint32_t depth, uint32_t width, uint32_t height);

#endif
