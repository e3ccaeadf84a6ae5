/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A plan is the jobs that decode or encode one tile of a slice, or that compose the slice's channels, and the
 * bytes that they read. It points to nothing but its own arrays and those bytes. Both backends run it.
 *
 * Whatever is an address in a staged job is an offset here:
 *
 *     the entries, segments and bytes of grids        in the plan's table
 *     coefficients, and the sinks of lower levels     in the plan's scratch
 *     the sinks of last levels and of compose jobs    in the plan's `output`
 *     the sources of compose jobs                     in the slice's planes
 *     the subbands and later sources of analysis jobs in the plan's scratch
 *     their first sources                             in the table's bytes, if it has any
 */
#ifndef J2KCUDA_WORK_PLAN_H
#define J2KCUDA_WORK_PLAN_H

#include "jobs/analysis_job.h"
#include "jobs/coding_job.h"
#include "jobs/general_job.h"
#include "jobs/transfer_job.h"
#include "support/basics.h"
#include "work/block_jobs.h"
#include "work/block_table.h"

#define SCRATCH_ALIGNMENT 128U

/* Jobs have 32-bit offsets. Every count is far below the bytes that it stands for, so these bound it too. */
#define MOST_UPLOAD_BYTES ((uint64_t)INT32_MAX)
#define MOST_WORKING_BYTES ((uint64_t)UINT32_MAX * STATE_UNIT)

/* Rows of pixels on their way to a host destination. */
struct pixel_copy {
    uint8_t *target;
    uint64_t target_pitch;
    uint64_t offset; /* in the plan's output */
    uint64_t row_bytes;
    uint32_t rows;
};

/* The same bytes as one row, if there are no gaps between them. */
static inline struct pixel_copy with_rows_joined(struct pixel_copy copy)
{
    if (copy.target_pitch == copy.row_bytes && copy.rows > 1)
        return (struct pixel_copy){copy.target, 0, copy.offset, copy.row_bytes * copy.rows, 1};
    return copy;
}

/* A piece has a record of this size for each plan, and for each band of rows that one thread copies. */
#define COMPLETION_BYTES 96U
#define COPY_BAND_BYTES ((uint64_t)256 << 10)

static inline uint32_t rows_in_a_band(const struct pixel_copy *copy)
{
    return (uint32_t)(COPY_BAND_BYTES / max_u64(copy->row_bytes, 1)) + 1U;
}

/* All plans of a piece are of one kind. */
enum plan_kind {
    PLAN_DECODES,   /* blocks, then the inverse wavelet */
    PLAN_ENCODES,   /* the forward wavelet, then the block coder */
    PLAN_TRANSCODES /* blocks, then the block coder */
};

enum plan_output {
    OUTPUT_DESTINATION, /* the caller's memory, where the backend can reach it */
    OUTPUT_PIXELS,      /* the slice's staged pixels */
    OUTPUT_PLANES       /* the slice's planes, to be composed or delivered from there */
};

/* How a plan's table reaches the backend. */
enum table_route {
    TABLE_STAGED,
    TABLE_FETCHED, /* but for its bytes, which a kernel takes from the pinned source to the scratch */
    TABLE_RESIDENT /* it is there already */
};

/* Transfers from the caller's pinned memory, and to it. */
enum transfer_kind {
    TRANSFER_FETCH,
    TRANSFER_DELIVERY,
    TRANSFER_KINDS
};

struct transfer_totals {
    uint64_t jobs, units, bytes;
};

static inline void count_transfer(struct transfer_totals *totals, const uint8_t *host, uint64_t bytes)
{
    totals->jobs++;
    totals->units += transfer_units((uintptr_t)host, bytes);
    totals->bytes += bytes;
}

/*
 * How much there is of everything, or where in a piece one plan's part of it starts. Only a slice's last
 * plan counts the slice's planes and pixels, so those start in the same place for all of its plans.
 */
struct plan_extent {
    uint64_t payload_bytes, scratch_bytes, plane_bytes, pixel_bytes;
    uint64_t grids, entries, segments, wavelets, generals, composes, units, completions;
    uint64_t analyses, coded_lines;
    struct transfer_totals transfers[TRANSFER_KINDS];
    struct block_totals blocks;
    uint32_t stage_units[PIXEL_STAGES];
    uint32_t general_depth; /* the greatest */
};

/* Whose result it is, which the pipeline only hands back, and what a malformed block makes of it. */
struct plan_tag {
    size_t image;
    uint32_t tile;
    bool accepts_partial;
};

/* What a plan that codes blocks leaves in its piece's host memory. */
struct coded_plan {
    struct plan_tag tag;
    size_t slice;
    const struct coded_block *blocks; /* grid by grid */
    size_t block_count;
    uint32_t has_bad_sample;
};

struct plan {
    struct plan_tag tag;
    size_t slice; /* of one that codes blocks: which of its image's it is */
    enum plan_kind kind;
    bool reads_device_pixels;
    struct plan_extent size, start;
    enum plan_output output;
    uint64_t destination;

    struct grid_job *grids;
    struct wavelet_job *wavelets;
    struct general_job *generals;
    struct compose_job *composes;
    struct analysis_job *analyses;

    enum table_route route;
    struct block_table table;        /* empty if it is resident */
    struct table_addresses resident; /* if it is */
    uint64_t fetch_offset;           /* in the scratch, if it is fetched */

    const struct pixel_copy *copies; /* deliveries if the output is the planes */
    uint32_t copy_count;
};

/* Counts a finished table into the plan's size. `is_pinned`: the GPU can read its source until it has run. */
void j2kcuda_plan_take_table(struct plan *plan, bool is_pinned);

/* The same for its copies, once it has its output. */
void j2kcuda_plan_take_copies(struct plan *plan, const struct pixel_copy *copies, uint32_t count);

/* How finely the pixel stages are cut into units of work. */
struct unit_shape {
    uint32_t columns;
    uint32_t rows; /* 0: as suits a GPU that is filled by `warps`, and is given `samples` at once */
    uint32_t warps;
    uint64_t samples;
};

/* Cuts `width` by `height` samples, `depth` levels below the output, into units. */
struct unit_grid j2kcuda_cut_units(const struct unit_shape *shape, uint32_t depth, uint32_t width,
                                   uint32_t height);

/* Gives units their place in one of the plan's stages. */
static inline void plan_take_units(struct plan *plan, uint32_t stage, struct unit_grid *units)
{
    units->first = plan->size.stage_units[stage];
    plan->size.stage_units[stage] += units->count;
    plan->size.units += units->count;
}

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
