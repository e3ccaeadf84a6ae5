/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/block_plan.h"

/* Each entry's class is `step` bytes after the last. Counts nothing, and returns false, if all are empty. */
INLINE bool count_classes(struct block_totals *totals, const struct band_pattern *pattern,
                          const uint8_t *classes, size_t step)
{
    const uint32_t zeros = totals->class_jobs[CLASS_ZERO];
    const uint32_t across = pattern->grid.across;
    for (uint64_t done = 0, row = 0; done < pattern->block_count;
         done += across, row += pattern->grid.entry_stride)
        for (uint32_t x = 0; x < across; x++)
            totals->class_jobs[classes[(row + x) * step]]++;
    if (totals->class_jobs[CLASS_ZERO] - zeros < pattern->block_count)
        return true;
    totals->class_jobs[CLASS_ZERO] = zeros;
    return false;
}

INLINE void add_grid(struct plan *plan, const struct band_pattern *pattern, struct listed_band listed,
                     struct subband *subband)
{
    struct block_totals *totals = &plan->size.blocks;
    struct grid_job *grid = &plan->grids[plan->size.grids++];
    const uint64_t offset =
        size_append(&plan->size.scratch_bytes, pattern->coefficient_bytes, SCRATCH_ALIGNMENT);
    *grid = pattern->grid;
    grid->output = pattern->grid.output + offset;
    grid->entries = listed.first_entry * sizeof(struct block_entry);
    grid->first_block = (uint32_t)totals->jobs;
    grid->first_state = (uint32_t)totals->state_units;
    grid->state_units = listed.state_units;
    totals->jobs += pattern->block_count;
    totals->state_units += pattern->block_count * listed.state_units;
    totals->has_refinement |= listed.has_refinement;
    *subband =
        (struct subband){pattern->subband.address + offset, pattern->subband.stride, pattern->subband.scale};
}

/* These two leave `subband` alone if no wanted block has data. */

static void plan_resident_band(const struct planner *planner, const struct band_pattern *pattern,
                               size_t number, struct subband *subband)
{
    struct listed_band listed = planner->resident->bands[number];
    listed.first_entry += (uint32_t)pattern->resident_entry;
    if (listed.state_units > 0 && count_classes(&planner->plan->size.blocks, pattern,
                                                planner->resident->classes + listed.first_entry, 1))
        add_grid(planner->plan, pattern, listed, subband);
}

static j2kcuda_status plan_indexed_band(struct planner *planner, const struct band_pattern *pattern,
                                        const struct precinct_table *precincts, struct subband *subband)
{
    struct plan *plan = planner->plan;
    struct listed_band listed;
    TRY(j2kcuda_list_band(&planner->lister, &pattern->window, precincts, &listed));
    if (listed.state_units > 0 && count_classes(&plan->size.blocks, pattern,
                                                (const uint8_t *)&plan->table.entries[listed.first_entry] +
                                                    offsetof(struct block_entry, block_class),
                                                sizeof(struct block_entry)))
        add_grid(plan, pattern, listed, subband);
    return J2KCUDA_OK;
}

static j2kcuda_status plan_resolution(struct planner *planner, struct component_plan *component,
                                      uint32_t number)
{
    const struct resolution_pattern *patterns = &component->pattern->resolutions[number];
    const uint32_t resolution = planner->tile->components[component->number].first_resolution + number;
    for (uint32_t i = 0; i < patterns->coded.band_count; i++) {
        const struct band_pattern *pattern = &patterns->bands[i];
        struct subband *subband = &component->bands[number][i];
        *subband = (struct subband){0, 0, 0.0F};
        if (pattern->block_count == 0)
            continue;
        if (planner->resident)
            plan_resident_band(planner, pattern, resident_band_number(resolution, i), subband);
        else
            TRY(plan_indexed_band(planner, pattern, &planner->lister.index->store.tables[resolution],
                                  subband));
    }
    return J2KCUDA_OK;
}

/* Resolution by resolution, as most files have their bytes, so that those make few runs. */
j2kcuda_status j2kcuda_plan_blocks(struct planner *planner, struct component_plan *components, uint32_t count)
{
    struct plan *plan = planner->plan;
    const uint32_t top = components->pattern->top;
    if (!ARENA_GROW(planner->arena, plan->grids, plan->size.grids, (uint64_t)count * (3U * top + 1U),
                    &planner->grid_capacity))
        return OUT_OF_MEMORY(planner->error);
    for (uint32_t number = 0; number <= top; number++)
        for (uint32_t i = 0; i < count; i++)
            TRY(plan_resolution(planner, &components[i], number));
    return J2KCUDA_OK;
}
