/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Makes a job of each block of the grids, sorted by class, and presets its status: a thread to a block. */
#include "device/block_threads.h"
#include "jobs/grid_job.h"

#define CLASS_BITS 6U /* hold BLOCK_CLASSES, which stands for no block */

/* The lanes that have the same class as this one. */
INLINE uint32_t lanes_of_class(uint32_t block_class)
{
    uint32_t lanes = WHOLE_WARP;
    UNROLL
    for (uint32_t bit = 0; bit < CLASS_BITS; bit++) {
        const bool is_set = block_class >> bit & 1U;
        const uint32_t set = ballot(is_set);
        lanes &= is_set ? set : ~set;
    }
    return lanes;
}

/* One lane takes the places for all of its class, so neighbours, which have like work, stay together. */
INLINE uint32_t take_place(const struct grid_launch *launch, uint32_t block_class)
{
    const uint32_t lanes = lanes_of_class(block_class);
    const uint32_t rank = count_ones(lanes & low_mask(lane_index()));
    uint32_t first = 0;
    if (rank == 0 && block_class < BLOCK_CLASSES)
        first = global_add(launch->class_cursors + block_class * sizeof(uint32_t), count_ones(lanes));
    return shuffle(first, lowest_one(lanes), WARP_LANES) + rank;
}

KERNEL(j2kcuda_expand_grids, struct grid_launch, BLOCK_KERNEL_THREADS)
{
    const uint32_t block = block_index() * BLOCK_KERNEL_THREADS + thread_index();
    const bool has_block = block < args.block_count;
    const struct block_job job = job_of_block(&args, has_block ? block : 0U);
    const uint32_t place = take_place(&args, has_block ? job.block_class : (uint32_t)BLOCK_CLASSES);
    const struct block_status not_run = {STATUS_NOT_RUN, 0, 0, 0};
    if (!has_block)
        return;
    AT(struct block_job, args.jobs)[place] = job;
    AT(struct block_status, args.statuses)[block] = not_run;
}
