/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/slice_plan.h"

#include "decode/block_plan.h"
#include "decode/compose_plan.h"
#include "decode/gather.h"
#include "decode/general_plan.h"
#include "decode/wavelet_plan.h"
#include "image/visit.h"

#define USUAL_RESIDENT_TILE_BYTES 2048U /* of host memory, for a small tile */

/*
 * Whether the three components from `first` on have the very same last level, and so can be stored together.
 */
static bool are_colour_triple(const struct tile *tile, const struct tile_need *need, uint32_t first)
{
    const struct tile_component *coded = tile->components + first;
    const struct component *described = tile->stream->components + first;
    if (first + 3U > tile->parameters.component_count)
        return false;
    const struct rect samples = j2kcuda_wanted_samples(tile, need, first);
    for (uint32_t i = 1; i < 3; i++)
        if (described[i].dx != described[0].dx || described[i].dy != described[0].dy ||
            coded[i].filter.sample_type != coded[0].filter.sample_type ||
            !coded[i].general != !coded[0].general ||
            !rect_equals(j2kcuda_wanted_samples(tile, need, first + i), samples))
            return false;
    return true;
}

static j2kcuda_status plan_components(struct planner *planner, const struct tile_need *need, uint32_t first,
                                      uint32_t count)
{
    const struct tile *tile = planner->tile;
    const struct rect samples = j2kcuda_wanted_samples(tile, need, first);
    struct component_plan components[3];
    if (rect_is_empty(samples))
        return J2KCUDA_OK;
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        const struct tile_component *coded = &tile->components[first];
        const struct pattern_key key = {&coded[start], samples, need->reduce, planner->resident != NULL};
        if (!j2kcuda_fit_pattern(&planner->patterns[start], &key, planner->shape, planner->arena))
            return OUT_OF_MEMORY(planner->error);
        for (; end < count && coded[end].resolutions == coded[start].resolutions; end++) {
            components[end].number = first + end;
            components[end].pattern = &planner->patterns[start];
        }
        TRY(j2kcuda_plan_blocks(planner, components + start, end - start));
    }
    return tile->components[first].general ? j2kcuda_plan_general(planner, components, count)
                                           : j2kcuda_plan_wavelets(planner, components, count);
}

static j2kcuda_status plan_jobs(struct planner *planner, const struct tile_need *need)
{
    const struct tile *tile = planner->tile;
    for (uint32_t index = 0, count; index < tile->parameters.component_count; index += count) {
        count = are_colour_triple(tile, need, index) ? 3U : 1U;
        TRY(plan_components(planner, need, index, count));
    }
    return J2KCUDA_OK;
}

static struct tile_need need_of(const struct slice *slice, const struct aim *aim, struct rect tile_pixels)
{
    const j2kcuda_request *request = &slice->decoding->request;
    const struct output *output = &slice->decoding->output;
    const bool omits_only_pixels =
        request->reduce == 0 && request->layers == 0 && output->uses_all_components;
    return (struct tile_need){.reduce = request->reduce,
                              .layers = request->layers,
                              .samples = aim->samples,
                              .is_for_whole_image =
                                  omits_only_pixels && rect_equals(output->area, output->picture),
                              .covers_tile = omits_only_pixels && rect_contains(slice->area, tile_pixels),
                              .accepts_partial = request->flags & J2KCUDA_ACCEPT_PARTIAL,
                              .is_strict = request->flags & J2KCUDA_STRICT};
}

/*
 * Any wanted packet may show PLT to be wrong, and a slice cannot be called back. So those of all the
 * request's slices are read before the first is planned.
 */
static j2kcuda_status widen_to_request(const struct slice *slice, struct tile_need *need,
                                       struct arena *scratch, j2kcuda_error *error)
{
    const struct decoding *decoding = slice->decoding;
    if (!decoding->image->trusts_length_markers || rect_equals(slice->area, decoding->output.area))
        return J2KCUDA_OK;
    const uint32_t count = decoding->image->stream.parameters.component_count;
    struct rect *samples = ARENA_NEW(scratch, struct rect, count);
    if (!samples)
        return OUT_OF_MEMORY(error);
    for (uint32_t index = 0; index < count; index++)
        samples[index] = j2kcuda_component_samples(decoding, decoding->output.area, index);
    need->samples = samples;
    return J2KCUDA_OK;
}

static j2kcuda_status plan_from_index(const struct visit *visit, const struct tile_need *need,
                                      struct planner *planner)
{
    const struct source *source = &visit->image->source;
    planner->tile = &visit->index->tile;
    planner->plan->table.source = source->bytes;
    planner->lister = (struct block_lister){.index = visit->index,
                                            .layers = wanted_layers(planner->tile, need),
                                            .table = &planner->plan->table,
                                            .arena = planner->arena,
                                            .error = planner->error};
    if (need->covers_tile)
        TRY(j2kcuda_expect_whole_tile(&planner->lister, !source->read));
    TRY(plan_jobs(planner, need));
    for (uint64_t i = 0; need->is_strict && i < planner->plan->size.grids; i++)
        planner->plan->grids[i].format |= FORMAT_CHECKED;
    return J2KCUDA_OK;
}

static j2kcuda_status plan_visit(struct visit *visit, const struct tile_need *need, struct planner *planner)
{
    const j2kcuda_status entered = j2kcuda_enter_tile(visit, planner->error);
    const j2kcuda_status status = is_failure(entered) ? entered : plan_from_index(visit, need, planner);
    j2kcuda_leave_tile(visit);
    TRY(status);
    if (entered != J2KCUDA_OK || !planner->lister.damage)
        return entered;
    return j2kcuda_error_set(planner->error, need->accepts_partial ? J2KCUDA_PARTIAL : J2KCUDA_ERROR_CORRUPT,
                             "%s", planner->lister.damage);
}

static j2kcuda_status plan_from_file(const struct slice *slice, struct rect tile_pixels,
                                     const struct tile_need *need, struct plan_tools *tools,
                                     struct planner *planner)
{
    struct decoding *decoding = slice->decoding;
    struct image *image = decoding->image;
    struct plan *plan = planner->plan;
    const uint32_t across = image->stream.tiles_across;
    struct tile_progress *progress =
        &decoding->progress[rect_index(decoding->tiles, plan->tag.tile % across, plan->tag.tile / across)];
    struct tile_need indexed = *need;
    if (!atomic_load(&progress->is_checked))
        TRY(widen_to_request(slice, &indexed, tools->scratch, planner->error));
    struct reader reader = {.source = &image->source,
                            .buffers = tools->buffers,
                            .capacity = tools->reader_capacity,
                            .earlier = decoding->walk_reader};
    /* A request that reads all of a file gains nothing from markers, which might lead it past damage. */
    const bool shuns_length_markers =
        (need->is_for_whole_image && need->accepts_partial) || atomic_load(&progress->shuns_length_markers);
    struct visit visit = {.image = image,
                          .tile = plan->tag.tile,
                          .need = &indexed,
                          .limits = &decoding->limits,
                          .is_first = !atomic_exchange(&progress->is_seen, true),
                          .is_only =
                              rect_contains(slice->area, rect_intersect(decoding->output.area, tile_pixels)),
                          .shuns_length_markers = shuns_length_markers,
                          .tools = {.reader = &reader, .scratch = tools->scratch}};
    const j2kcuda_status status = plan_visit(&visit, need, planner);
    if (visit.shuns_length_markers)
        atomic_store(&progress->shuns_length_markers, true);
    atomic_store_explicit(&progress->is_checked, !is_failure(status), memory_order_release);
    tools->packets_read += visit.tools.packets_read;
    if (is_failure(status))
        return status;
    if (image->source.read)
        TRY(j2kcuda_gather_bytes(&plan->table, &reader, tools->scratch, tools->arena, planner->error));
    j2kcuda_plan_take_table(plan, decoding->has_pinned_source);
    return status;
}

/* All of the image was within the decoder's limits when it became resident, so there is nothing to charge. */
static j2kcuda_status plan_from_residence(const struct resident_tile *resident, const struct tile_need *need,
                                          struct planner *planner)
{
    planner->tile = &resident->tile;
    planner->resident = resident;
    planner->plan->route = TABLE_RESIDENT;
    planner->plan->resident = resident->addresses;
    TRY(j2kcuda_check_need(planner->tile, need, planner->error));
    return plan_jobs(planner, need);
}

static j2kcuda_status plan_tile(const struct slice *slice, uint32_t index, const struct aim *aim,
                                struct plan_tools *tools, struct plan *plan, j2kcuda_error *error)
{
    const struct decoding *decoding = slice->decoding;
    const struct codestream *stream = &decoding->image->stream;
    const uint32_t x = slice->tiles.x0 + index % rect_width(slice->tiles);
    const uint32_t y = slice->tiles.y0 + index / rect_width(slice->tiles);
    plan->tag.tile = y * stream->tiles_across + x;
    const struct resident_tile *resident =
        decoding->residence ? decoding->residence->tiles[plan->tag.tile] : NULL;
    if (resident)
        prefetch_bytes(resident, USUAL_RESIDENT_TILE_BYTES);

    const struct rect pixels =
        picture_area(stream, tile_area(stream, plan->tag.tile), decoding->request.reduce);
    const struct tile_need need = need_of(slice, aim, pixels);
    plan->tag.accepts_partial = need.accepts_partial;
    struct planner planner = {.plan = plan,
                              .arena = tools->arena,
                              .aim = aim,
                              .shape = tools->shape,
                              .patterns = tools->patterns,
                              .error = error};
    if (resident && !need.is_strict &&
        wanted_layers(&resident->tile, &need) == resident->tile.parameters.layers)
        return plan_from_residence(resident, &need, &planner);
    return plan_from_file(slice, pixels, &need, tools, &planner);
}

j2kcuda_status j2kcuda_plan_slice(const struct slice *slice, uint32_t index, struct plan_tools *tools,
                                  struct plan *plan, j2kcuda_error *error)
{
    struct aim aim;
    TRY(j2kcuda_aim_plan(slice, index, plan, &aim, tools->scratch, tools->arena, error));
    if (index == rect_area(slice->tiles))
        return j2kcuda_plan_composition(slice, &aim, tools->shape, plan, tools->arena, error);
    const j2kcuda_status status = plan_tile(slice, index, &aim, tools, plan, error);
    if (status != J2KCUDA_OK)
        j2kcuda_error_prefix(error, "tile %u: ", plan->tag.tile);
    return status;
}
