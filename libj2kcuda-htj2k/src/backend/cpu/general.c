/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A unit of the general path, by the kernels' own steps. */
#include "backend/cpu/stages.h"

void j2kcuda_cpu_run_general(const struct pixel_launch *launch, uint32_t number, struct cpu_scratch *scratch)
{
    struct general_unit unit;
    if (!open_general_unit(&unit, launch, number, &scratch->patch))
        return;
    if (launch->depth == 0) {
        store_general_channel(&unit);
        return;
    }
    load_patch(&unit);
    for (uint32_t step = 0; step < patch_step_count(unit.job); step++)
        lift_patch(&unit, step);
    store_patch(&unit);
}
