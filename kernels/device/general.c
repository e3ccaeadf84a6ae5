/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The general path: a thread block to a unit, with its lanes along the rows and its warps down the columns.
 */
#include "common/general.h"
#include "device/primitives.h"

INLINE bool take_general_unit(struct general_unit *unit, const struct pixel_launch *launch,
                              struct general_patch *patch)
{
    const bool is_due = open_general_unit(unit, launch, block_index(), patch);
    unit->x.thread = (int32_t)(thread_index() % WARP_LANES);
    unit->x.threads = WARP_LANES;
    unit->y.thread = (int32_t)(thread_index() / WARP_LANES);
    unit->y.threads = GENERAL_KERNEL_THREADS / WARP_LANES;
    return is_due;
}

KERNEL(j2kcuda_general_level, struct pixel_launch, GENERAL_KERNEL_THREADS)
{
    SHARED struct general_patch patch;
    struct general_unit unit;
    if (!take_general_unit(&unit, &args, &patch))
        return;
    load_patch(&unit);
    sync_block();
    NO_UNROLL
    for (uint32_t step = 0; step < patch_step_count(unit.job); step++) {
        lift_patch(&unit, step);
        sync_block();
    }
    store_patch(&unit);
}

KERNEL(j2kcuda_general_store, struct pixel_launch, GENERAL_KERNEL_THREADS)
{
    struct general_unit unit;
    if (take_general_unit(&unit, &args, NULL))
        store_general_channel(&unit);
}
