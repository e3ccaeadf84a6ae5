/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Clears the blocks that have no coded data: a warp to a block, lanes along its rows. */
#include "device/block_threads.h"

KERNEL(j2kcuda_zero_blocks, struct block_launch, BLOCK_KERNEL_THREADS)
{
    struct block_job job;
    if (!take_warp_job(&args, &job))
        return;
    const uint32_t row_bytes = job.width * coefficient_bytes(job.format);
    const uint64_t pitch = (uint64_t)job.stride * coefficient_bytes(job.format);
    if ((job.output | pitch | row_bytes) % sizeof(struct words4) == 0) {
        const struct words4 zeros = {{0, 0, 0, 0}};
        const uint32_t across = row_bytes / (uint32_t)sizeof zeros;
        for (uint32_t i = lane_index(); i < across * job.height; i += WARP_LANES)
            AT(struct words4, job.output + i / across * pitch)[i % across] = zeros;
    } else {
        clear_coefficients(&job, lane_index(), WARP_LANES);
    }
    if (lane_index() == 0)
        write_status(&args, &job, STATUS_DONE, 0);
}
