/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/recoding_plan.h"

#include "decode/block_list.h"

/* The lines that the block can take in the new file. */
static j2kcuda_status measure_entry(const struct band_window *window, const struct block_entry *entry,
                                    uint32_t *lines, j2kcuda_error *error)
{
    *lines = 0;
    if (entry->block_class < CLASS_CLASSIC) {
        if (entry->length > MOST_CLEANUP_BYTES || entry->refinement_length > MOST_REFINEMENT_BYTES)
            return FAIL(error, CORRUPT, "an HT code-block is longer than the standard allows");
        *lines = divide_up(entry->length + entry->refinement_length, CODED_LINE_BYTES);
    } else if (entry->block_class != CLASS_ZERO) {
        if (window->ht_class == CLASS_HT_WIDE)
            return FAIL(error, UNSUPPORTED,
                        "classic code-blocks of %d bit planes cannot be transcoded: the most is %u, or %u "
                        "with quantisation",
                        window->planes, MAX_BLOCK_PLANES, MAX_BLOCK_PLANES - 1U);
        struct block_job job = {.plane = entry->plane, .passes = entry->passes};
        recast_classic_job(&job);
        *lines = most_coded_lines(window->shape.width, window->shape.height, job.top_plane + 1U - job.plane,
                                  job.passes > 1);
    }
    return J2KCUDA_OK;
}

/* The grid has no region of interest and no fraction, so that its coefficients show the bits as coded. */
static j2kcuda_status plan_share(const struct slice_planner *planner, struct block_lister *lister,
                                 struct band_share *share)
{
    const struct band *band = band_of_share(share);
    const uint32_t resolution =
        lister->index->tile.components[share->component].first_resolution + share->number;
    struct plan *plan = planner->plan;
    struct band_window window;
    struct listed_band listed;
    j2kcuda_open_band_window(&window, share->resolution, share->index, share->cells);
    TRY(j2kcuda_list_band(lister, &window, &lister->index->store.tables[resolution], &listed));
    if (listed.state_units == 0)
        return J2KCUDA_OK;
    uint32_t state_units = listed.state_units;
    for (uint64_t i = 0; i < rect_area(share->cells); i++) {
        const struct block_entry *entry = &plan->table.entries[listed.first_entry + i];
        uint32_t lines;
        TRY(measure_entry(&window, entry, &lines, planner->error));
        state_units = max_u32(state_units, lines * STATE_UNITS_IN_A_LINE);
        plan->size.coded_lines += lines;
        plan->size.blocks.class_jobs[entry->block_class]++;
    }
    const uint32_t format = (is_wide_band(band)  ? FORMAT_WIDE
                             : fits_narrow(band) ? FORMAT_NARROW
                                                 : 0U) |
                            (planner->draft->is_strict ? FORMAT_CHECKED : 0U);
    const struct coefficient_store store = take_coefficient_store(plan, area_of_share(share), format);
    add_share_grid(plan, share, store, format, state_units)->entries =
        listed.first_entry * sizeof(struct block_entry);
    plan->size.blocks.has_refinement |= listed.has_refinement;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_plan_recoding(const struct slice_planner *planner)
{
    const struct draft_slice *slice = planner->slice;
    const struct tile_index *index = slice->tile->index;
    struct plan *plan = planner->plan;
    struct block_lister lister = {.index = index,
                                  .layers = index->tile.parameters.layers,
                                  .table = &plan->table,
                                  .arena = planner->arena,
                                  .error = planner->error};
    plan->kind = PLAN_TRANSCODES;
    plan->table.source = planner->draft->image.source.bytes;
    if (slice->is_whole_tile)
        TRY(j2kcuda_expect_whole_tile(&lister, true));
    for (size_t i = 0; i < slice->share_count; i++)
        TRY(plan_share(planner, &lister, &slice->shares[i]));
    if (lister.damage)
        return FAIL(planner->error, CORRUPT, "%s", lister.damage);
    j2kcuda_plan_take_table(plan, false);
    return J2KCUDA_OK;
}
