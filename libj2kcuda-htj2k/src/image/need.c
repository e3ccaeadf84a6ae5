/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "image/need.h"

/* The component transform needs all of its three components for any one. */
static struct rect requested_samples(const struct tile *tile, const struct tile_need *need,
                                     uint32_t component)
{
    for (uint32_t other = 0; tile->parameters.component_transform && component < 3 && other < 3; other++)
        if (!rect_is_empty(need->samples[other]))
            return need->samples[other];
    return need->samples[component];
}

struct rect j2kcuda_wanted_samples(const struct tile *tile, const struct tile_need *need, uint32_t component)
{
    const struct tile_component *coded = &tile->components[component];
    return rect_intersect(
        rect_reduce(coded->resolutions[coded->levels].area, picture_halvings(tile->stream, need->reduce)),
        requested_samples(tile, need, component));
}

j2kcuda_status j2kcuda_check_need(const struct tile *tile, const struct tile_need *need, j2kcuda_error *error)
{
    const struct cell_size picture = picture_halvings(tile->stream, need->reduce);
    for (uint32_t index = 0; need->reduce > 0 && index < tile->parameters.component_count; index++) {
        const uint32_t levels = tile->components[index].levels;
        if (rect_is_empty(j2kcuda_wanted_samples(tile, need, index)))
            continue;
        if (need->reduce > levels)
            return FAIL(error, INVALID_ARGUMENT,
                        "component %u has %u levels, so it cannot be reduced %u times", index, levels,
                        need->reduce);
        const struct cell_size own = tile->components[index].resolutions[levels - need->reduce].halvings;
        if (own.x != picture.x || own.y != picture.y)
            return FAIL(error, UNSUPPORTED,
                        "component %u has another wavelet decomposition (DFS) than the picture, so reducing "
                        "it %u times is not supported",
                        index, need->reduce);
    }
    return J2KCUDA_OK;
}

static struct rect filter_window(struct rect samples, const struct resolution *resolution, uint32_t reach)
{
    const uint32_t x = reach * resolution->split.x;
    const uint32_t y = reach * resolution->split.y;
    if (rect_is_empty(samples))
        return (struct rect){0, 0, 0, 0};
    return rect_clip(resolution->area, max_u32(samples.x0, x) - x, max_u32(samples.y0, y) - y,
                     (uint64_t)samples.x1 + x, (uint64_t)samples.y1 + y);
}

void j2kcuda_want_component(const struct tile_component *component, struct rect samples, uint32_t reduce,
                            struct wanted_component *wanted)
{
    wanted->top = component->levels - reduce;
    for (uint32_t number = wanted->top; number > 0; number--) {
        const struct resolution *coded = &component->resolutions[number];
        struct wanted_resolution *part = &wanted->resolutions[number];
        part->samples = samples;
        part->window = filter_window(samples, coded, (uint32_t)component->filter.reach);
        for (uint32_t i = 0; i < coded->band_count; i++)
            part->bands[i] = band_part(part->window, coded->bands[i].orientation, coded->split);
        samples = band_part(part->window, BAND_LL, coded->split);
    }
    wanted->resolutions[0] = (struct wanted_resolution){samples, samples, {samples}};
}

static void find_precincts(const struct resolution *resolution, const struct wanted_resolution *wanted,
                           struct wanted_precincts *precincts)
{
    for (uint32_t band = 0; band < resolution->band_count; band++) {
        const struct rect cells = rect_cells(wanted->bands[band], resolution->sizes.band_precinct);
        if (rect_is_empty(cells))
            continue;
        precincts->cells = rect_around(precincts->cells, cells);
        if (cells.y1 - 1U > precincts->last_j ||
            (cells.y1 - 1U == precincts->last_j && cells.x1 - 1U > precincts->last_i)) {
            precincts->last_i = cells.x1 - 1U;
            precincts->last_j = cells.y1 - 1U;
        }
    }
}

j2kcuda_status j2kcuda_list_wanted_precincts(const struct tile *tile, const struct tile_need *need,
                                             struct arena *arena, struct precinct_list *list,
                                             j2kcuda_error *error)
{
    *list = (struct precinct_list){.items = NULL};
    for (uint32_t index = 0; index < tile->parameters.component_count; index++) {
        const struct tile_component *component = &tile->components[index];
        const struct rect samples = j2kcuda_wanted_samples(tile, need, index);
        struct wanted_component wanted;
        if (rect_is_empty(samples))
            continue;
        j2kcuda_want_component(component, samples, need->reduce, &wanted);
        if (!ARENA_GROW(arena, list->items, list->count, wanted.top + 1U, &list->capacity))
            return OUT_OF_MEMORY(error);
        for (uint32_t number = 0; number <= wanted.top; number++) {
            struct wanted_precincts *precincts = &list->items[list->count];
            *precincts = (struct wanted_precincts){
                .component = index, .resolution = number, .window = wanted.resolutions[number].window};
            find_precincts(&component->resolutions[number], &wanted.resolutions[number], precincts);
            if (need->is_for_whole_image) /* a precinct at the edge may have a packet but no coefficient */
                precincts->cells = component->resolutions[number].precinct_cells;
            list->count += rect_is_empty(precincts->cells) ? 0U : 1U;
        }
    }
    return J2KCUDA_OK;
}
