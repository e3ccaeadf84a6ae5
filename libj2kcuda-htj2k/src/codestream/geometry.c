/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A tile's resolutions, subbands and precincts, their quantisation, and the part of each that is wanted. */
#include "codestream/tile.h"
#include "common/lifting.h"

#include <inttypes.h>

#define LARGEST_PRECINCTS 0xFFU
#define MAX_IRREVERSIBLE_DEPTH 24U /* what a float can resolve */

/* Low-pass samples come from even coordinates, and high-pass samples from odd ones. */
static struct rect band_part(struct rect interleaved, enum band_orientation orientation)
{
    const uint64_t x = orientation == BAND_HL || orientation == BAND_HH ? 0 : 1;
    const uint64_t y = orientation == BAND_LH || orientation == BAND_HH ? 0 : 1;
    return (struct rect){(uint32_t)((interleaved.x0 + x) / 2), (uint32_t)((interleaved.y0 + y) / 2),
                         (uint32_t)((interleaved.x1 + x) / 2), (uint32_t)((interleaved.y1 + y) / 2)};
}

static struct rect filter_window(const struct resolution *resolution, bool reversible)
{
    const struct rect wanted = resolution->wanted;
    const uint32_t reach = (uint32_t)(reversible ? filter_5_3() : filter_9_7()).reach;
    if (rect_is_empty(wanted))
        return (struct rect){0, 0, 0, 0};
    return rect_clip(resolution->area, max_u32(wanted.x0, reach) - reach, max_u32(wanted.y0, reach) - reach,
                     (uint64_t)wanted.x1 + reach, (uint64_t)wanted.y1 + reach);
}

static void set_partitions(struct resolution *resolution, const struct coding_style *coding)
{
    const uint8_t sizes = coding->precincts ? coding->precincts[resolution->number] : LARGEST_PRECINCTS;
    const struct cell_size precinct = {sizes & 0xFU, (uint8_t)(sizes >> 4)};
    const uint8_t halved = resolution->number > 0;
    const struct cell_size in_band = {(uint8_t)(precinct.x - halved), (uint8_t)(precinct.y - halved)};
    resolution->precinct_size = precinct;
    resolution->band_precinct_size = in_band;
    resolution->block_size = (struct cell_size){(uint8_t)min_u32(coding->block.x, in_band.x),
                                                (uint8_t)min_u32(coding->block.y, in_band.y)};
    resolution->precinct_cells = rect_cells(resolution->area, precinct);
}

/* Returns what is wanted of the resolution below. */
static struct rect set_bands(struct resolution *resolution, bool reversible)
{
    if (resolution->number == 0) {
        resolution->window = resolution->wanted;
        resolution->band_count = 1;
        resolution->bands[0] = (struct band){.area = resolution->area, .wanted = resolution->wanted};
        return resolution->wanted;
    }
    resolution->window = filter_window(resolution, reversible);
    resolution->band_count = 3;
    for (enum band_orientation orientation = BAND_HL; orientation <= BAND_HH; orientation++)
        resolution->bands[orientation - BAND_HL] =
            (struct band){.area = band_part(resolution->area, orientation),
                          .wanted = band_part(resolution->window, orientation),
                          .orientation = orientation};
    return band_part(resolution->window, BAND_LL);
}

static j2kcuda_status check_quantisation(const struct tile *tile, uint32_t index, j2kcuda_error *error)
{
    const struct coding_style *coding = coding_of(&tile->parameters, index);
    const struct quantisation *quantisation = quantisation_of(&tile->parameters, index);
    const size_t entries = quantisation->style == QUANTISATION_DERIVED ? 1 : 3U * coding->levels + 1U;
    if (quantisation->entries.length < entries * (quantisation->style == QUANTISATION_NONE ? 1 : 2))
        return FAIL(error, CORRUPT, "component %u has fewer quantisation steps than subbands", index);
    if (coding->reversible != (quantisation->style == QUANTISATION_NONE))
        return FAIL(error, UNSUPPORTED, "the %s quantisation steps is not supported",
                    coding->reversible ? "5/3 wavelet with" : "9/7 wavelet without");
    if (!coding->reversible && tile->request->stream->components[index].depth > MAX_IRREVERSIBLE_DEPTH)
        return FAIL(error, UNSUPPORTED,
                    "the 9/7 wavelet on more than %u bits needs wider coefficients than 32 bits",
                    MAX_IRREVERSIBLE_DEPTH);
    return J2KCUDA_OK;
}

static void quantise_band(struct band *band, const struct tile *tile, const struct resolution *resolution)
{
    const struct quantisation *quantisation = quantisation_of(&tile->parameters, resolution->component);
    const uint32_t level = max_u32(resolution->number, 1U) - 1U;
    const size_t index = quantisation->style == QUANTISATION_DERIVED ? 0 : 3U * level + band->orientation;
    const uint8_t *entry =
        quantisation->entries.data + index * (quantisation->style == QUANTISATION_NONE ? 1 : 2);
    const int32_t exponent =
        (entry[0] >> 3) - (quantisation->style == QUANTISATION_DERIVED ? (int32_t)level : 0);
    band->planes =
        quantisation->guard_bits + exponent - 1 + tile->components[resolution->component].roi_shift;
    if (quantisation->style == QUANTISATION_NONE)
        return;
    /* The step is 2^(range - exponent) * (1 + mantissa / 2^11), which is just how a float is laid out. */
    const uint32_t mantissa = (entry[0] & 7U) << 8 | entry[1];
    const int32_t range = tile->request->stream->components[resolution->component].depth +
                          (int32_t)count_ones((uint32_t)band->orientation);
    band->step = bits_float((uint32_t)(127 + range - exponent) << 23 | mantissa << 12);
}

/* The component transform needs all of its three components for any one. */
static struct rect wanted_samples(const struct tile *tile, uint32_t index)
{
    const struct rect *wanted = tile->request->wanted;
    for (uint32_t other = 0; tile->parameters.component_transform && index < 3 && other < 3; other++)
        if (!rect_is_empty(wanted[other]))
            return wanted[other];
    return wanted[index];
}

static j2kcuda_status build_component(struct tile *tile, uint32_t index, j2kcuda_error *error)
{
    const struct tile_request *request = tile->request;
    const struct coding_style *coding = coding_of(&tile->parameters, index);
    const struct rect area = component_area(&request->stream->components[index], tile->area, 0);
    struct rect wanted = rect_intersect(rect_reduce(area, request->reduce), wanted_samples(tile, index));
    if (request->reduce > coding->levels && !rect_is_empty(wanted))
        return FAIL(error, INVALID_ARGUMENT, "component %u has %u levels, so it cannot be reduced %u times",
                    index, coding->levels, request->reduce);
    TRY(check_quantisation(tile, index, error));
    TRY(j2kcuda_spend_blocks(tile, (uint64_t)BLOCKS_PER_RECORD * (coding->levels + 1U), error));

    struct tile_component *component = &tile->components[index];
    *component = (struct tile_component){.resolution_count = coding->levels + 1U,
                                         .top = coding->levels - min_u32(request->reduce, coding->levels),
                                         .roi_shift = tile->parameters.components[index].roi_shift,
                                         .reversible = coding->reversible};
    component->resolutions = ARENA_ZEROED(tile->arena, struct resolution, component->resolution_count);
    if (!component->resolutions)
        return OUT_OF_MEMORY(error);
    for (uint32_t number = component->resolution_count; number-- > 0;) {
        struct resolution *resolution = &component->resolutions[number];
        resolution->component = (uint16_t)index;
        resolution->number = (uint8_t)number;
        resolution->block_style = coding->block_style;
        resolution->area = rect_reduce(area, coding->levels - number);
        if (number <= component->top)
            resolution->wanted = wanted;
        const struct rect wanted_below = set_bands(resolution, coding->reversible);
        wanted = number <= component->top ? wanted_below : wanted;
        set_partitions(resolution, coding);
        for (uint32_t band = 0; band < resolution->band_count; band++)
            quantise_band(&resolution->bands[band], tile, resolution);
        tile->precinct_count =
            (size_t)min_u64(size_add(tile->precinct_count, rect_area(resolution->precinct_cells)), SIZE_MAX);
    }
    return J2KCUDA_OK;
}

static j2kcuda_status check_component_transform(const struct tile *tile, j2kcuda_error *error)
{
    const struct component *components = tile->request->stream->components;
    for (uint32_t index = 1; tile->parameters.component_transform && index < 3; index++)
        if (components[index].dx != components[0].dx || components[index].dy != components[0].dy ||
            tile->components[index].reversible != tile->components[0].reversible)
            return FAIL(error, CORRUPT,
                        "the component transform joins components of different size or wavelet");
    return J2KCUDA_OK;
}

static bool precinct_is_wanted(const struct resolution *resolution, uint32_t i, uint32_t j)
{
    for (uint32_t band = 0; band < resolution->band_count; band++)
        if (!rect_is_empty(
                rect_of_cell(resolution->bands[band].wanted, i, j, resolution->band_precinct_size)))
            return true;
    return false;
}

/* Fills in a resolution's precincts from `precinct` on, and returns the one after them. */
static struct precinct *place_precincts(struct tile *tile, struct resolution *resolution,
                                        struct precinct *precinct)
{
    const struct component *component = &tile->request->stream->components[resolution->component];
    const uint32_t shift = tile->components[resolution->component].resolution_count - 1U - resolution->number;
    const struct rect cells = resolution->precinct_cells;
    resolution->precincts = precinct;
    for (uint32_t j = cells.y0; j < cells.y1; j++) {
        for (uint32_t i = cells.x0; i < cells.x1; i++, precinct++) {
            const uint64_t x = ((uint64_t)i << (resolution->precinct_size.x + shift)) * component->dx;
            const uint64_t y = ((uint64_t)j << (resolution->precinct_size.y + shift)) * component->dy;
            *precinct = (struct precinct){.resolution = resolution,
                                          .i = i,
                                          .j = j,
                                          .x = clamp_coordinate(x, tile->area.x0, tile->area.x1),
                                          .y = clamp_coordinate(y, tile->area.y0, tile->area.y1),
                                          .is_wanted = precinct_is_wanted(resolution, i, j)};
            tile->wanted_packets += precinct->is_wanted ? wanted_layers(tile) : 0U;
        }
    }
    return precinct;
}

/* No more than are really wanted: those that one subband of each resolution needs. */
static uint64_t fewest_wanted_precincts(const struct tile *tile)
{
    uint64_t count = 0;
    for (uint32_t index = 0; index < tile->parameters.component_count; index++) {
        const struct tile_component *component = &tile->components[index];
        for (uint32_t number = 0; number <= component->top; number++) {
            const struct resolution *resolution = &component->resolutions[number];
            count += rect_area(rect_cells(resolution->bands[0].wanted, resolution->band_precinct_size));
        }
    }
    return count;
}

/* Every packet has a byte of header, so a few bytes that claim millions are refused before any is built. */
static j2kcuda_status check_room_for_packets(const struct tile *tile, j2kcuda_error *error)
{
    uint64_t bytes = 0;
    for (const struct part_data *part = tile->parts; part; part = part->next)
        bytes += tile->has_packed_headers ? part->packed_headers.length : part->body.length;
    if (tile->request->accept_partial || tile->parameters.progressions || /* these may leave packets out */
        bytes >= tile->precinct_count * tile->parameters.layers ||
        bytes >= fewest_wanted_precincts(tile) * wanted_layers(tile))
        return J2KCUDA_OK;
    return FAIL(error, TRUNCATED, "the file has %" PRIu64 " bytes for it, too few for its packets", bytes);
}

static j2kcuda_status build_precincts(struct tile *tile, j2kcuda_error *error)
{
    TRY(j2kcuda_spend_packets(tile, size_multiply(tile->precinct_count, tile->parameters.layers), error));
    TRY(j2kcuda_spend_blocks(tile, size_multiply(tile->precinct_count, BLOCKS_PER_RECORD), error));
    TRY(check_room_for_packets(tile, error));
    tile->precincts = ARENA_NEW(tile->arena, struct precinct, tile->precinct_count);
    if (!tile->precincts)
        return OUT_OF_MEMORY(error);
    struct precinct *next = tile->precincts;
    for (uint32_t index = 0; index < tile->parameters.component_count; index++)
        for (uint32_t number = 0; number < tile->components[index].resolution_count; number++)
            next = place_precincts(tile, &tile->components[index].resolutions[number], next);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_build_geometry(struct tile *tile, j2kcuda_error *error)
{
    tile->components = ARENA_NEW(tile->arena, struct tile_component, tile->parameters.component_count);
    if (!tile->components)
        return OUT_OF_MEMORY(error);
    for (uint32_t index = 0; index < tile->parameters.component_count; index++)
        TRY(build_component(tile, index, error));
    TRY(check_component_transform(tile, error));
    return build_precincts(tile, error);
}
