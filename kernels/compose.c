/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Stores channels that are not simply a component: a warp to a unit of one channel, lanes along its rows. */
#include "compose.h"
#include "primitives.h"

KERNEL(j2kcuda_compose, struct pixel_launch, PIXEL_KERNEL_THREADS)
{
    const uint32_t unit = block_index() * PIXEL_KERNEL_WARPS + thread_index() / WARP_LANES;
    if (unit >= args.unit_count)
        return;
    const struct compose_job job = AT(const struct compose_job, args.jobs)[AT(const uint32_t, args.unit_jobs)[unit]];
    const uint32_t left = (unit - job.units.first) % job.units.across * WARP_UNIT_COLUMNS;
    const uint32_t top = (unit - job.units.first) / job.units.across * job.units.rows;
    const uint32_t right = min_u32(left + WARP_UNIT_COLUMNS, job.width);
    const uint32_t bottom = min_u32(top + job.units.rows, job.height);
    for (uint32_t y = top; y < bottom; y++)
        for (uint32_t x = left + thread_index() % WARP_LANES; x < right; x += WARP_LANES)
            compose_sample(&job, AT(const uint8_t, args.payload), x, y);
}
