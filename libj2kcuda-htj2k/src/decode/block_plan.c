/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/block_plan.h"

#define NARROW_BITS 15
#define ROW_ALIGNMENT 8U /* in coefficients: sixteen bytes of narrow ones */

/* The wanted part of a subband, as it is in all the components that are coded alike. */
struct band_model {
    struct band_window window;
    struct grid_job
        grid; /* its output, and the subband's address, count from the start of the coefficients */
    struct subband subband;
    uint64_t block_count, coefficient_bytes;
    uint64_t resident_entry; /* of its first block, among all of the subband's */
};

/* Stored magnitudes have the region of interest's shift undone. If 31 planes remain, half a step is
 * negligible. */
static bool has_fraction(const struct band *band, const struct tile_component *component)
{
    return component->filter.sample_type == FLOAT_SAMPLES && component->roi_shift < MAX_BLOCK_PLANES &&
           planes_fit(band->planes - component->roi_shift, true);
}

static bool is_narrow(const struct tile_component *component, uint32_t number)
{
    const struct resolution *resolution = &component->resolutions[number];
    bool fits = number > 0;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        fits &= resolution->bands[i].planes + has_fraction(&resolution->bands[i], component) <= NARROW_BITS;
    return fits;
}

static double band_gain(const struct component_plan *component, enum band_orientation orientation)
{
    if (orientation == BAND_HH)
        return 1.0 / low_band_gain(component->coded);
    return orientation == BAND_LL && component->wanted->top > 0 ? low_band_gain(component->coded) : 1.0;
}

/* There is room for whole blocks, with their edges on aligned addresses. */
static void model_band(const struct planner *planner, const struct component_plan *component, uint32_t number,
                       uint32_t index, uint32_t format, struct band_model *model)
{
    const struct resolution *resolution = &component->coded->resolutions[number];
    const struct band *band = &resolution->bands[index];
    const struct rect wanted = component->wanted->resolutions[number].bands[index];
    const struct cell_size size = resolution->sizes.block;
    const bool is_whole = rect_equals(wanted, band->area);
    const struct rect cells = is_whole ? band->block_cells : rect_cells(wanted, size);
    model->block_count = rect_area(cells);
    if (model->block_count == 0)
        return;
    const struct rect area = is_whole ? band->area : rect_of_cells(band->area, cells, size);
    const uint32_t margin = area.x0 % ROW_ALIGNMENT;
    const uint32_t stride = (uint32_t)size_align(margin + rect_width(area), ROW_ALIGNMENT);
    const uint64_t bytes = coefficient_bytes(format);
    format |= has_fraction(band, component->coded) ? FORMAT_FRACTION : 0U;
    model->coefficient_bytes = (uint64_t)stride * rect_height(area) * bytes;
    model->resident_entry = rect_index(band->block_cells, cells.x0, cells.y0);
    model->subband = (struct subband){
        ((uint64_t)(wanted.y0 - area.y0) * stride + margin + (wanted.x0 - area.x0)) * bytes, stride,
        (float)(band->step * band_gain(component, band->orientation) *
                (format & FORMAT_FRACTION ? 0.5 : 1.0))};
    model->grid =
        (struct grid_job){.output = margin * bytes,
                          .stride = stride,
                          .entry_stride = rect_width(planner->resident ? band->block_cells : cells),
                          .cut_x = area.x0 & low_mask(size.x),
                          .cut_y = area.y0 & low_mask(size.y),
                          .width = rect_width(area),
                          .height = rect_height(area),
                          .style = resolution->block_style,
                          .format = (uint8_t)format,
                          .orientation = (uint8_t)band->orientation,
                          .top_plane = (uint8_t)(band->planes - 1),
                          .across = rect_width(cells),
                          .roi_shift = (uint8_t)min_u32(component->coded->roi_shift, MAX_BLOCK_PLANES),
                          .cell_width_log2 = size.x,
                          .cell_height_log2 = size.y};
    if (!planner->resident)
        j2kcuda_open_band_window(&model->window, resolution, index, cells);
}

/* Each entry's class is `step` bytes after the last. Counts nothing, and returns false, if all are empty. */
INLINE bool count_classes(struct block_totals *totals, const struct band_model *model, const uint8_t *classes,
                          size_t step)
{
    const uint32_t zeros = totals->class_jobs[CLASS_ZERO];
    const uint32_t across = model->grid.across;
    for (uint64_t done = 0, row = 0; done < model->block_count;
         done += across, row += model->grid.entry_stride)
        for (uint32_t x = 0; x < across; x++)
            totals->class_jobs[classes[(row + x) * step]]++;
    if (totals->class_jobs[CLASS_ZERO] - zeros < model->block_count)
        return true;
    totals->class_jobs[CLASS_ZERO] = zeros;
    return false;
}

INLINE void add_grid(struct plan *plan, const struct band_model *model, struct listed_band listed,
                     struct subband *subband)
{
    struct block_totals *totals = &plan->size.blocks;
    struct grid_job *grid = &plan->grids[plan->size.grids++];
    const uint64_t offset =
        size_append(&plan->size.scratch_bytes, model->coefficient_bytes, SCRATCH_ALIGNMENT);
    *grid = model->grid;
    grid->output = model->grid.output + offset;
    grid->entries = listed.first_entry * sizeof(struct block_entry);
    grid->first_block = (uint32_t)totals->jobs;
    grid->first_state = (uint32_t)totals->state_units;
    grid->state_units = listed.state_units;
    totals->jobs += model->block_count;
    totals->state_units += model->block_count * listed.state_units;
    totals->has_refinement |= listed.has_refinement;
    *subband = (struct subband){model->subband.address + offset, model->subband.stride, model->subband.scale};
}

/* These two leave `subband` alone if no wanted block has data. */

static void plan_resident_band(const struct planner *planner, const struct band_model *model, size_t number,
                               struct subband *subband)
{
    struct listed_band listed = planner->resident->bands[number];
    listed.first_entry += (uint32_t)model->resident_entry;
    if (listed.state_units > 0 &&
        count_classes(&planner->plan->size.blocks, model, planner->resident->classes + listed.first_entry, 1))
        add_grid(planner->plan, model, listed, subband);
}

static j2kcuda_status plan_indexed_band(struct planner *planner, const struct band_model *model,
                                        const struct precinct_table *precincts, struct subband *subband)
{
    struct plan *plan = planner->plan;
    struct listed_band listed;
    TRY(j2kcuda_list_band(&planner->lister, &model->window, precincts, &listed));
    if (listed.state_units > 0 && count_classes(&plan->size.blocks, model,
                                                (const uint8_t *)&plan->table.entries[listed.first_entry] +
                                                    offsetof(struct block_entry, block_class),
                                                sizeof(struct block_entry)))
        add_grid(plan, model, listed, subband);
    return J2KCUDA_OK;
}

static j2kcuda_status plan_resolution(struct planner *planner, struct component_plan *components,
                                      uint32_t count, uint32_t number)
{
    const uint32_t band_count = components->coded->resolutions[number].band_count;
    const bool narrow = is_narrow(components->coded, number);
    struct band_model models[3];
    for (uint32_t i = 0; i < band_count; i++)
        model_band(planner, components, number, i, narrow ? FORMAT_NARROW : 0U, &models[i]);
    for (struct component_plan *component = components; component < components + count; component++) {
        const uint32_t resolution = component->coded->first_resolution + number;
        component->narrow_resolutions |= (uint64_t)narrow << number;
        for (uint32_t i = 0; i < band_count; i++) {
            struct subband *subband = &component->bands[number][i];
            *subband = (struct subband){0, 0, 0.0F};
            if (models[i].block_count == 0)
                continue;
            if (planner->resident)
                plan_resident_band(planner, &models[i], resident_band_number(resolution, i), subband);
            else
                TRY(plan_indexed_band(planner, &models[i], &planner->lister.index->store.tables[resolution],
                                      subband));
        }
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_plan_blocks(struct planner *planner, struct component_plan *components, uint32_t count)
{
    struct plan *plan = planner->plan;
    const uint32_t top = components->wanted->top;
    if (!ARENA_GROW(planner->arena, plan->grids, plan->size.grids, (uint64_t)count * (3U * top + 1U),
                    &planner->grid_capacity))
        return OUT_OF_MEMORY(planner->error);
    for (uint32_t i = 0; i < count; i++)
        components[i].narrow_resolutions = 0;
    for (uint32_t number = 0; number <= top; number++)
        TRY(plan_resolution(planner, components, count, number));
    return J2KCUDA_OK;
}
