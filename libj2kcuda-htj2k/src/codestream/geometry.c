/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/geometry.h"

#define MAX_FLOAT_DEPTH 24U /* what a float can resolve */

/* The subbands of a resolution other than the lowest. */
static uint8_t detail_bands(struct cell_size split)
{
    return (uint8_t)((1U << (split.x + split.y)) - 1U);
}

/* All that a component's resolutions depend on, within one tile. */
struct component_coding {
    const struct coding_style *coding;
    const struct quantisation *quantisation;
    struct component component;
    uint8_t roi_shift;
};

static struct component_coding component_coding(const struct tile *tile, uint32_t index)
{
    return (struct component_coding){
        coding_of(&tile->parameters, index), quantisation_of(&tile->parameters, index),
        tile->stream->components[index], tile->parameters.components[index].roi_shift};
}

static bool are_coded_alike(const struct component_coding *a, const struct component_coding *b)
{
    return a->coding == b->coding && a->quantisation == b->quantisation && a->roi_shift == b->roi_shift &&
           a->component.depth == b->component.depth && a->component.dx == b->component.dx &&
           a->component.dy == b->component.dy;
}

static j2kcuda_status check_quantisation(const struct component_coding *from, uint32_t index,
                                         j2kcuda_error *error)
{
    const bool has_floats = from->coding->filter.sample_type == FLOAT_SAMPLES;
    const bool has_steps = from->quantisation->style != QUANTISATION_NONE;
    const bool is_derived = from->quantisation->style == QUANTISATION_DERIVED;
    size_t entries = 1;
    for (uint32_t number = 1; !is_derived && number <= from->coding->levels; number++)
        entries += detail_bands(split_of_resolution(from->coding, number));
    if (from->quantisation->entries.length < entries * (has_steps ? 2 : 1))
        return FAIL(error, CORRUPT, "component %u has fewer quantisation steps than subbands", index);
    if (has_floats != has_steps)
        return FAIL(error, UNSUPPORTED, "the %s quantisation steps is not supported",
                    has_floats ? "9/7 wavelet without" : "5/3 wavelet with");
    if (is_derived && !is_dyadic(from->coding->decomposition))
        return FAIL(error, UNSUPPORTED,
                    "derived quantisation steps with a Part 2 decomposition (DFS) are not supported");
    return J2KCUDA_OK;
}

/* `number` counts through the subbands of all resolutions. */
static void quantise_band(struct band *band, const struct component_coding *from, uint32_t resolution,
                          uint32_t number)
{
    const struct quantisation *quantisation = from->quantisation;
    const uint32_t level = max_u32(resolution, 1U) - 1U;
    const size_t index = quantisation->style == QUANTISATION_DERIVED ? 0 : number;
    const uint8_t *entry =
        quantisation->entries.data + index * (quantisation->style == QUANTISATION_NONE ? 1 : 2);
    const int32_t exponent =
        (entry[0] >> 3) - (quantisation->style == QUANTISATION_DERIVED ? (int32_t)level : 0);
    band->planes = quantisation->guard_bits + exponent - 1 + from->roi_shift;
    if (quantisation->style == QUANTISATION_NONE)
        return;
    /* The step is 2^(range - exponent) * (1 + mantissa / 2^11), which is just how a float is laid out. */
    const uint32_t mantissa = (entry[0] & 7U) << 8 | entry[1];
    const int32_t range =
        from->component.depth + (band->orientation == BAND_HH ? 2 : band->orientation != BAND_LL);
    band->step = bits_float((uint32_t)(127 + range - exponent) << 23 | mantissa << 12);
}

static void set_resolution(struct resolution *resolution, const struct component_coding *from,
                           struct rect full_area, uint32_t number)
{
    const struct cell_size split = resolution->split = split_of_resolution(from->coding, number);
    const enum band_orientation first = split.x ? BAND_HL : split.y ? BAND_LH : BAND_LL;
    resolution->halvings = halvings_of(from->coding->decomposition, from->coding->levels - number);
    resolution->area = rect_reduce(full_area, resolution->halvings);
    resolution->block_style = from->coding->block_style;
    resolution->band_count = number == 0 ? 1 : detail_bands(split);
    resolution->sizes = j2kcuda_partitions(from->coding, number);
    resolution->precinct_cells = rect_cells(resolution->area, resolution->sizes.precinct);
    for (uint32_t i = 0; i < resolution->band_count; i++) {
        const struct rect area = band_part(resolution->area, first + i, split);
        resolution->bands[i] = (struct band){
            .area = area, .block_cells = rect_cells(area, resolution->sizes.block), .orientation = first + i};
    }
}

static void take_general_path(struct tile_component *component, const struct coding_style *coding)
{
    component->general =
        coding->own_filter ? coding->own_filter : j2kcuda_part1_filter(coding->filter.sample_type);
    component->filter = outline_of(component->general);
}

static j2kcuda_status build_component(struct tile *tile, uint32_t index, const struct component_coding *from,
                                      struct arena *arena, j2kcuda_error *error)
{
    const struct coding_style *coding = from->coding;
    TRY(check_quantisation(from, index, error));
    struct resolution *resolutions = ARENA_ZEROED(arena, struct resolution, coding->levels + 1U);
    if (!resolutions)
        return OUT_OF_MEMORY(error);
    const struct rect area = component_area(&from->component, tile->area);
    bool is_wide = coding->filter.sample_type == FLOAT_SAMPLES && from->component.depth > MAX_FLOAT_DEPTH;
    for (uint32_t number = 0, bands = 0; number <= coding->levels; number++) {
        struct resolution *resolution = &resolutions[number];
        set_resolution(resolution, from, area, number);
        for (struct band *band = resolution->bands; band < resolution->bands + resolution->band_count;
             band++) {
            quantise_band(band, from, number, bands++);
            is_wide |= is_wide_band(band);
        }
    }
    tile->components[index] = (struct tile_component){.resolutions = resolutions,
                                                      .filter = coding->filter,
                                                      .levels = coding->levels,
                                                      .roi_shift = from->roi_shift};
    if (is_wide || coding->own_filter || !is_dyadic(coding->decomposition))
        take_general_path(&tile->components[index], coding);
    return J2KCUDA_OK;
}

static void count_component(struct tile *tile, struct tile_component *component)
{
    component->first_resolution = tile->resolution_count;
    tile->resolution_count += component->levels + 1U;
    for (uint32_t number = 0; number <= component->levels; number++)
        tile->precinct_count =
            size_add(tile->precinct_count, rect_area(component->resolutions[number].precinct_cells));
}

/* The three components of a transform are stored together, so they take the same path. */
static j2kcuda_status join_transformed_components(struct tile *tile, j2kcuda_error *error)
{
    const struct component *components = tile->stream->components;
    struct tile_component *coded = tile->components;
    for (uint32_t index = 0; index < 3; index++) {
        if (components[index].dx != components[0].dx || components[index].dy != components[0].dy ||
            coded[index].filter.sample_type != coded[0].filter.sample_type)
            return FAIL(error, CORRUPT,
                        "the component transform joins components of different size or wavelet");
        if (coded[0].general || coded[1].general || coded[2].general)
            take_general_path(&coded[index], coding_of(&tile->parameters, index));
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_build_geometry(struct tile *tile, struct arena *arena, j2kcuda_error *error)
{
    TRY(j2kcuda_resolve_wavelets(&tile->parameters, FROM_TILE_HEADER, error));
    tile->components = ARENA_NEW(arena, struct tile_component, tile->parameters.component_count);
    if (!tile->components)
        return OUT_OF_MEMORY(error);
    struct component_coding previous = {.coding = NULL};
    for (uint32_t index = 0; index < tile->parameters.component_count; index++) {
        const struct component_coding own = component_coding(tile, index);
        if (index > 0 && are_coded_alike(&own, &previous))
            tile->components[index] = tile->components[index - 1U];
        else
            TRY(build_component(tile, index, &own, arena, error));
        count_component(tile, &tile->components[index]);
        previous = own;
    }
    tile->packet_count = size_multiply(tile->precinct_count, tile->parameters.layers);
    return tile->parameters.component_transform ? join_transformed_components(tile, error) : J2KCUDA_OK;
}
