/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/parameters.h"

#include "jobs/standard.h"

#include <inttypes.h>

#define LEVELS_NAME_DFS 0x80U

/* Takes the index that starts COC, QCC and RGN, and checks that at least one byte follows it. */
static j2kcuda_status take_component(struct parameters *parameters, struct segment *segment, const char *name,
                                     struct component_parameters **component, j2kcuda_error *error)
{
    const size_t bytes = component_index_bytes(parameters->component_count);
    if (segment->body.length <= bytes || span_peek(segment->body, bytes) >= parameters->component_count)
        return FAIL(error, CORRUPT, "the %s segment at byte %" PRIu64 " names no component of the image",
                    name, segment->offset);
    *component = &parameters->components[span_number(&segment->body, bytes)];
    return J2KCUDA_OK;
}

struct partitions j2kcuda_partitions(const struct coding_style *coding, uint32_t resolution)
{
    const uint8_t sizes = coding->precincts.data ? coding->precincts.data[resolution] : LARGEST_PRECINCTS;
    const struct cell_size precinct = {sizes & 0xFU, (uint8_t)(sizes >> 4)};
    const struct cell_size split = split_of_resolution(coding, resolution);
    const struct cell_size in_band = {(uint8_t)(precinct.x - split.x), (uint8_t)(precinct.y - split.y)};
    const struct cell_size block = {(uint8_t)min_u32(coding->block.x, in_band.x),
                                    (uint8_t)min_u32(coding->block.y, in_band.y)};
    return (struct partitions){
        precinct, in_band, block, {(uint8_t)(in_band.x - block.x), (uint8_t)(in_band.y - block.y)}};
}

static bool precincts_are_valid(const struct coding_style *coding)
{
    const struct span sizes = coding->precincts;
    if (sizes.data && sizes.length <= coding->levels)
        return false;
    for (uint32_t resolution = 1; sizes.data && resolution <= coding->levels; resolution++) {
        const struct cell_size split = split_of_resolution(coding, resolution);
        if ((sizes.data[resolution] & 0xFU) < split.x || sizes.data[resolution] >> 4 < split.y)
            return false;
    }
    return true;
}

static bool names_wavelets(const struct coding_style *coding)
{
    return (coding->levels_field & LEVELS_NAME_DFS) || coding->wavelet_field > WAVELET_5_3;
}

/* The part that COD and COC share. */
static j2kcuda_status read_coding_style(struct parameters *parameters, struct segment *segment,
                                        const char *name, uint8_t flags, struct coding_style *coding,
                                        j2kcuda_error *error)
{
    struct span *body = &segment->body;
    if (flags & ~(CODING_PRECINCTS | CODING_SOP | CODING_EPH))
        return FAIL(error, UNSUPPORTED, "the Part 2 coding style %02X is not supported", flags);
    if (body->length < 5)
        return j2kcuda_malformed(name, "is too short", segment, error);
    *coding = (struct coding_style){.levels_field = span_byte(body)};
    const uint32_t block_x = span_byte(body);
    const uint32_t block_y = span_byte(body);
    coding->block_style = span_byte(body);
    coding->wavelet_field = span_byte(body);
    coding->precincts = flags & CODING_PRECINCTS ? *body : (struct span){NULL, 0};
    const bool names_dfs = segment->marker == MARKER_COC && (coding->levels_field & LEVELS_NAME_DFS);
    coding->levels = names_dfs ? 0U : coding->levels_field;
    if (coding->levels > MAX_LEVELS)
        return j2kcuda_malformed(name, "has more than 32 levels", segment, error);
    if (block_x + block_y > 8)
        return j2kcuda_malformed(name, "has code-blocks of more than 4096 samples", segment, error);
    if ((coding->block_style & (STYLE_HT | STYLE_MIXED)) == STYLE_MIXED)
        return FAIL(error, UNSUPPORTED, "the reserved code-block style %02X is not supported",
                    coding->block_style);
    if ((coding->block_style & STYLE_MIXED) &&
        (coding->block_style & (STYLE_BYPASS | STYLE_TERMINATE_PASSES)))
        return FAIL(error, UNSUPPORTED,
                    "mixed code-blocks with bypass or terminated passes are not supported");
    if (!precincts_are_valid(coding))
        return j2kcuda_malformed(name, "lacks a valid precinct size for each resolution", segment, error);
    coding->block = (struct cell_size){(uint8_t)(block_x + 2U), (uint8_t)(block_y + 2U)};
    coding->filter = coding->wavelet_field == WAVELET_5_3 ? filter_5_3() : filter_9_7();
    parameters->names_wavelets |= names_wavelets(coding);
    return J2KCUDA_OK;
}

static j2kcuda_status read_cod(struct parameters *parameters, struct segment *segment, enum precedence source,
                               j2kcuda_error *error)
{
    struct span *body = &segment->body;
    if (body->length < 5)
        return j2kcuda_malformed("COD", "is too short", segment, error);
    const uint8_t flags = span_byte(body);
    const uint8_t order = span_byte(body);
    parameters->layers = span_number(body, 2);
    const uint8_t transform = span_byte(body);
    if (order > J2KCUDA_PROGRESSION_CPRL || parameters->layers == 0)
        return j2kcuda_malformed("COD", "has no valid progression order or no layers", segment, error);
    if (transform > 1)
        return FAIL(error, UNSUPPORTED, "a Part 2 component transform is not supported");
    parameters->order = (j2kcuda_progression)order;
    parameters->component_transform = transform == 1 && parameters->component_count >= 3;
    parameters->has_eph = flags & CODING_EPH;
    parameters->general.coding_source = source;
    return read_coding_style(parameters, segment, "COD", flags, &parameters->general.coding, error);
}

static j2kcuda_status read_coc(struct parameters *parameters, struct segment *segment, enum precedence source,
                               j2kcuda_error *error)
{
    struct component_parameters *component;
    TRY(take_component(parameters, segment, "COC", &component, error));
    const uint8_t flags = span_byte(&segment->body);
    component->coding_source = source;
    return read_coding_style(parameters, segment, "COC", flags, &component->coding, error);
}

/* The entries are checked later, once the component's number of levels is final. */
static j2kcuda_status read_quantisation(struct component_parameters *component, struct segment *segment,
                                        enum precedence source, j2kcuda_error *error)
{
    if (segment->body.length < 2)
        return j2kcuda_malformed("quantisation", "is too short", segment, error);
    const uint8_t style = span_byte(&segment->body);
    if ((style & 0x1FU) > QUANTISATION_EXPOUNDED)
        return FAIL(error, UNSUPPORTED, "the Part 2 quantisation style %u is not supported", style & 0x1FU);
    component->quantisation =
        (struct quantisation){(enum quantisation_style)(style & 0x1FU), (uint8_t)(style >> 5), segment->body};
    component->quantisation_source = source;
    return J2KCUDA_OK;
}

static j2kcuda_status read_qcc(struct parameters *parameters, struct segment *segment, enum precedence source,
                               j2kcuda_error *error)
{
    struct component_parameters *component;
    TRY(take_component(parameters, segment, "QCC", &component, error));
    return read_quantisation(component, segment, source, error);
}

static j2kcuda_status read_rgn(struct parameters *parameters, struct segment *segment, j2kcuda_error *error)
{
    struct component_parameters *component;
    TRY(take_component(parameters, segment, "RGN", &component, error));
    if (span_byte(&segment->body) != 0)
        return FAIL(error, UNSUPPORTED, "a Part 2 region of interest is not supported");
    if (segment->body.length == 0)
        return j2kcuda_malformed("RGN", "is too short", segment, error);
    component->roi_shift = span_byte(&segment->body);
    return J2KCUDA_OK;
}

static j2kcuda_status read_poc(struct parameters *parameters, struct segment *segment, enum precedence source,
                               struct arena *arena, j2kcuda_error *error)
{
    struct span *body = &segment->body;
    const size_t index_bytes = component_index_bytes(parameters->component_count);
    if (body->length == 0 || body->length % (5 + 2 * index_bytes) != 0)
        return j2kcuda_malformed("POC", "does not hold whole entries", segment, error);
    while (body->length > 0) {
        struct order_change *entry = ARENA_ZEROED(arena, struct order_change, 1);
        if (!entry)
            return OUT_OF_MEMORY(error);
        entry->first_resolution = span_byte(body);
        entry->first_component = span_number(body, index_bytes);
        entry->layer_end = span_number(body, 2);
        entry->resolution_end = span_byte(body);
        const uint32_t component_end = span_number(body, index_bytes);
        entry->component_end = component_end ? component_end : parameters->component_count;
        if (body->data[0] > J2KCUDA_PROGRESSION_CPRL)
            return j2kcuda_malformed("POC", "has an unknown progression order", segment, error);
        entry->order = (j2kcuda_progression)span_byte(body);
        if (parameters->change_source != source) { /* a tile's changes replace the main header's */
            parameters->last_change = NULL;
            parameters->change_count = 0;
        }
        parameters->change_source = source;
        if (parameters->last_change)
            parameters->last_change->next = entry;
        else
            parameters->changes = entry;
        parameters->last_change = entry;
        parameters->change_count++;
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_apply_segment(struct parameters *parameters, const struct segment *segment,
                                     enum precedence source, struct arena *arena, j2kcuda_error *error)
{
    struct segment rest = *segment;
    if ((segment->marker == MARKER_ATK || segment->marker == MARKER_DFS) && source == FROM_MAIN_HEADER)
        return j2kcuda_read_wavelet_segment(&parameters->wavelets, rest, arena, error);
    switch (segment->marker) {
    case MARKER_COD:
        return read_cod(parameters, &rest, source, error);
    case MARKER_COC:
        return read_coc(parameters, &rest, source, error);
    case MARKER_QCD:
        return read_quantisation(&parameters->general, &rest, source, error);
    case MARKER_QCC:
        return read_qcc(parameters, &rest, source, error);
    case MARKER_RGN:
        return read_rgn(parameters, &rest, error);
    case MARKER_POC:
        return read_poc(parameters, &rest, source, arena, error);
    default:
        return j2kcuda_check_skippable(segment, error);
    }
}

static j2kcuda_status resolve_coding(const struct parameters *parameters, struct coding_style *coding,
                                     j2kcuda_error *error)
{
    const struct wavelet_segments *wavelets = parameters->wavelets;
    if (coding->wavelet_field > WAVELET_5_3) {
        coding->own_filter = wavelets ? wavelets->filters[coding->wavelet_field] : NULL;
        if (!coding->own_filter)
            return FAIL(error, CORRUPT, "the main header lacks wavelet kernel (ATK) %u",
                        coding->wavelet_field);
        coding->filter = outline_of(coding->own_filter);
    }
    if (!(coding->levels_field & LEVELS_NAME_DFS))
        return J2KCUDA_OK;
    const uint32_t index = coding->levels_field % DECOMPOSITION_INDICES;
    if (!wavelets || !wavelets->decompositions[index])
        return FAIL(error, CORRUPT, "the main header lacks wavelet decomposition (DFS) %u", index);
    coding->decomposition = *wavelets->decompositions[index];
    coding->levels = parameters->general.coding.levels;
    if (!precincts_are_valid(coding))
        return FAIL(error, CORRUPT, "a COC segment lacks a valid precinct size for each resolution");
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_resolve_wavelets(struct parameters *parameters, enum precedence source,
                                        j2kcuda_error *error)
{
    if (!parameters->names_wavelets)
        return J2KCUDA_OK;
    if (parameters->general.coding_source == source)
        TRY(resolve_coding(parameters, &parameters->general.coding, error));
    for (uint32_t index = 0; index < parameters->component_count; index++)
        if (parameters->components[index].coding_source == source)
            TRY(resolve_coding(parameters, &parameters->components[index].coding, error));
    return J2KCUDA_OK;
}
