/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A plan is the jobs that decode one tile of a slice, or that compose the slice's channels, and the bytes
 * that they read. It points to nothing but its own arrays and those bytes. Both backends run it.
 *
 * Whatever is an address in a staged job is an offset here:
 *
 *     coefficients, and the sinks of lower levels     in the plan's scratch
 *     the sinks of last levels and of compose jobs    in the plan's `output`
 *     the sources of compose jobs                     in the slice's planes
 */
#ifndef J2KCUDA_WORK_PLAN_H
#define J2KCUDA_WORK_PLAN_H

#include "jobs/pixel_job.h"
#include "support/basics.h"
#include "work/block_jobs.h"

#define SCRATCH_ALIGNMENT 128U

/* Jobs have 32-bit offsets. Every count is far below the bytes that it stands for, so these bound those too.
 */
#define MOST_UPLOAD_BYTES ((uint64_t)INT32_MAX)
#define MOST_WORKING_BYTES ((uint64_t)UINT32_MAX * STATE_UNIT)

/* Bytes that go from offset `from` of the plan's source to offset `to` of its payload. */
struct run {
    uint64_t from;
    uint32_t to, length;
};

/* Rows of pixels that come back through staging memory, on their way to a host destination. */
struct pixel_copy {
    uint8_t *target;
    uint64_t target_pitch;
    uint64_t offset; /* in the slice's staged pixels */
    uint64_t row_bytes;
    uint32_t rows;
};

/* A piece has a record of this size for each plan, and for each band of rows that one thread copies. */
#define COMPLETION_BYTES 96U
#define COPY_BAND_BYTES ((uint64_t)256 << 10)

static inline uint32_t rows_in_a_band(const struct pixel_copy *copy)
{
    return (uint32_t)(COPY_BAND_BYTES / max_u64(copy->row_bytes, 1)) + 1U;
}

enum plan_output {
    OUTPUT_DESTINATION, /* the caller's memory, where the backend can reach it */
    OUTPUT_PIXELS,      /* the slice's staged pixels */
    OUTPUT_PLANES       /* the slice's planes, which its last plan composes */
};

/*
 * How much there is of everything, or where in a piece one plan's share of it starts. Only a slice's last
 * plan counts the slice's planes and pixels, so those start in the same place for all of its plans.
 */
struct plan_extent {
    uint64_t payload_bytes, scratch_bytes, plane_bytes, pixel_bytes;
    uint64_t wavelets, composes, segments, units, completions;
    struct block_totals blocks;
    uint32_t stage_units[PIXEL_STAGES];
};

/* Whose result it is. The pipeline only hands this back. */
struct plan_tag {
    size_t image;
    uint32_t tile;
};

struct plan {
    struct plan_tag tag;
    struct plan_extent size, start;
    enum plan_output output;
    uint64_t destination;

    struct block_job *blocks;
    uint32_t *block_ranks;
    struct wavelet_job *wavelets;
    struct compose_job *composes;
    uint32_t *segment_lengths;

    const uint8_t *source;
    struct run *runs;
    size_t run_count;

    const struct pixel_copy *copies;
    uint32_t copy_count;
};

/* How finely the pixel stages are cut into units of work. */
struct unit_shape {
    uint32_t columns;
    uint32_t rows; /* 0: as suits a GPU that is given `samples` at once */
    uint64_t samples;
};

/* Cuts `width` by `height` samples, `depth` levels below the output, into units of one of the plan's stages.
 */
struct unit_grid j2kcuda_plan_units(struct plan *plan, const struct unit_shape *shape, uint32_t stage,
                                    uint32_t depth, uint32_t width, uint32_t height);

/* The memory that plans take in a piece, but for the gaps between its sections. */
struct cost {
    uint64_t upload_bytes, host_bytes, working_bytes;
};

struct cost j2kcuda_plan_cost(const struct plan *plan);

static inline struct cost add_costs(struct cost a, struct cost b)
{
    return (struct cost){a.upload_bytes + b.upload_bytes, a.host_bytes + b.host_bytes,
                         a.working_bytes + b.working_bytes};
}

#endif
