/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The host describes code-blocks a grid at a time: the wanted blocks of one subband. What differs from block
 * to block is in a table of entries, which may have been on the device for long.
 *
 *      cut_x
 *     |<->|<------ width ------>|
 *     +-------+-------+-------+-------+ -
 *     |       |       |       |       | cut_y     Cells are numbered row by row. The subband's edges
 *     |   +---+-------+-------+-+     | -         cut the outer ones, and `output` is the address of
 *     |   | 0 |   1   |   2   |3|     |           the top left coefficient of block 0.
 *     +---+---+-------+-------+-+-----+ height
 *     |   | 4 |   5   |   6   |7|     |
 *     |   +---+-------+-------+-+     | -
 *     +-------+-------+-------+-------+
 *
 * The host has validated grids and entries. The rule on fields in block_job.h holds here too.
 */
#ifndef J2KCUDA_KERNELS_JOBS_GRID_JOB_H
#define J2KCUDA_KERNELS_JOBS_GRID_JOB_H

#include "jobs/block_job.h"

struct ALIGNED(16) block_entry {
    uint32_t data;   /* offset in the grid's bytes */
    uint32_t length; /* HT: of the cleanup segment. Classic: of all segments */
    union {
        uint32_t refinement_length; /* HT */
        uint32_t first_segment;     /* classic: among the grid's segment lengths */
    };
    uint8_t block_class; /* enum block_class */
    uint8_t plane;
    uint8_t passes;
};

struct ALIGNED(16) grid_job {
    uint64_t output, entries, bytes, segment_lengths; /* addresses */
    uint32_t first_block;              /* among those of the launch, which is also its status */
    uint32_t first_state, state_units; /* each block has as much scratch as the neediest */
    uint32_t stride, entry_stride;     /* from row to row, in coefficients and in entries */
    uint32_t cut_x, cut_y, width, height;
    uint8_t style, format, orientation, top_plane;
    uint32_t across; /* blocks in a row */
    uint8_t roi_shift, cell_width_log2, cell_height_log2;
};

/* The argument of the kernel that turns grids into sorted block jobs. */
struct grid_launch {
    uint64_t grids;
    uint64_t class_cursors; /* a 32-bit word for each class: the next free place among the jobs */
    uint64_t jobs, statuses;
    uint32_t grid_count, block_count;
};

INLINE const struct grid_job *grid_of_block(const struct grid_launch *launch, uint32_t block)
{
    const struct grid_job *grid = AT(const struct grid_job, launch->grids);
    for (uint32_t count = launch->grid_count; count > 1; count -= count / 2U)
        if (grid[count / 2U].first_block <= block)
            grid += count / 2U;
    return grid;
}

/* Where cell number `cell` starts along one side of a grid. */
INLINE uint32_t cell_start(uint32_t cell, uint32_t size_log2, uint32_t cut, uint32_t length)
{
    const uint64_t start = cell == 0 ? 0U : ((uint64_t)cell << size_log2) - cut;
    return start < length ? (uint32_t)start : length;
}

/* All of a block's job that does not come from its entry. */
INLINE struct block_job job_in_grid(const struct grid_job *grid, uint32_t block)
{
    const uint32_t number = block - grid->first_block;
    const uint32_t column = number % grid->across;
    const uint32_t row = number / grid->across;
    const uint32_t x = cell_start(column, grid->cell_width_log2, grid->cut_x, grid->width);
    const uint32_t y = cell_start(row, grid->cell_height_log2, grid->cut_y, grid->height);
    struct block_job job = ZEROED;
    job.output = grid->output + ((uint64_t)y * grid->stride + x) * coefficient_bytes(grid->format);
    job.stride = grid->stride;
    job.style = grid->style;
    job.format = grid->format;
    job.orientation = grid->orientation;
    job.state = grid->first_state + number * grid->state_units;
    job.status = block;
    job.width = cell_start(column + 1U, grid->cell_width_log2, grid->cut_x, grid->width) - x;
    job.height = cell_start(row + 1U, grid->cell_height_log2, grid->cut_y, grid->height) - y;
    job.top_plane = grid->top_plane;
    job.roi_shift = grid->roi_shift;
    return job;
}

INLINE void take_entry(struct block_job *job, const struct grid_job *grid, uint32_t block)
{
    const uint32_t number = block - grid->first_block;
    const uint64_t index = (uint64_t)(number / grid->across) * grid->entry_stride + number % grid->across;
    const struct block_entry entry = AT(const struct block_entry, grid->entries)[index];
    const bool is_ht = entry.block_class < CLASS_CLASSIC;
    job->data = grid->bytes + entry.data;
    job->segment_lengths =
        is_ht ? 0U : grid->segment_lengths + (uint64_t)entry.first_segment * sizeof(uint32_t);
    job->length = entry.length;
    job->refinement_length = is_ht ? entry.refinement_length : 0U;
    job->block_class = entry.block_class;
    job->plane = entry.plane;
    job->passes = entry.passes;
}

INLINE struct block_job job_of_block(const struct grid_launch *launch, uint32_t block)
{
    const struct grid_job grid = *grid_of_block(launch, block);
    struct block_job job = job_in_grid(&grid, block);
    take_entry(&job, &grid, block);
    return job;
}

#endif
