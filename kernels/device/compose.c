/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Stores channels that are not simply a component: a warp to a unit of one channel, lanes along its rows. */
#include "common/compose.h"
#include "device/primitives.h"

KERNEL(j2kcuda_compose, struct pixel_launch, PIXEL_KERNEL_THREADS)
{
    const uint32_t unit = block_index() * PIXEL_KERNEL_WARPS + thread_index() / WARP_LANES;
    if (unit >= args.unit_count)
        return;
    const struct compose_job job =
        AT(const struct compose_job, args.jobs)[AT(const uint32_t, args.unit_jobs)[unit]];
    const struct compose_area area = compose_unit_area(&job, unit, WARP_UNIT_COLUMNS);
    for (uint32_t y = area.top; y < area.bottom; y++)
        for (uint32_t x = area.left + thread_index() % WARP_LANES; x < area.right; x += WARP_LANES)
            compose_sample(&job, AT(const uint8_t, args.payload), x, y);
}
