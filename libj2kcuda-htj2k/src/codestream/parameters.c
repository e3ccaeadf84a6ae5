/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/parameters.h"

#include "jobs/standard.h"

#include <inttypes.h>

#define LARGEST_PRECINCTS 0xFFU

enum coding_flag {
    CODING_PRECINCTS = 0x01,
    CODING_SOP = 0x02,
    CODING_EPH = 0x04
};

static j2kcuda_status malformed(const char *name, const char *fault, const struct segment *segment,
                                j2kcuda_error *error)
{
    return FAIL(error, CORRUPT, "the %s segment at byte %" PRIu64 " %s", name, segment->offset, fault);
}

static size_t component_index_bytes(const struct parameters *parameters)
{
    return parameters->component_count > 256 ? 2 : 1;
}

/* Takes the index that starts COC, QCC and RGN, and checks that at least one byte follows it. */
static j2kcuda_status take_component(struct parameters *parameters, struct segment *segment, const char *name,
                                     struct component_parameters **component, j2kcuda_error *error)
{
    const size_t bytes = component_index_bytes(parameters);
    if (segment->body.length <= bytes || span_peek(segment->body, bytes) >= parameters->component_count)
        return FAIL(error, CORRUPT, "the %s segment at byte %" PRIu64 " names no component of the image",
                    name, segment->offset);
    *component = &parameters->components[span_number(&segment->body, bytes)];
    return J2KCUDA_OK;
}

struct partitions j2kcuda_partitions(const struct coding_style *coding, uint32_t resolution)
{
    const uint8_t sizes = coding->precincts ? coding->precincts[resolution] : LARGEST_PRECINCTS;
    const struct cell_size precinct = {sizes & 0xFU, (uint8_t)(sizes >> 4)};
    const uint8_t halved = resolution > 0;
    const struct cell_size in_band = {(uint8_t)(precinct.x - halved), (uint8_t)(precinct.y - halved)};
    const struct cell_size block = {(uint8_t)min_u32(coding->block.x, in_band.x),
                                    (uint8_t)min_u32(coding->block.y, in_band.y)};
    return (struct partitions){
        precinct, in_band, block, {(uint8_t)(in_band.x - block.x), (uint8_t)(in_band.y - block.y)}};
}

static bool precincts_are_valid(const struct coding_style *coding, struct span sizes)
{
    if (sizes.length <= coding->levels)
        return false;
    for (uint32_t resolution = 1; resolution <= coding->levels; resolution++)
        if ((sizes.data[resolution] & 0xFU) == 0 || sizes.data[resolution] >> 4 == 0)
            return false;
    return true;
}

/* The part that COD and COC share. */
static j2kcuda_status read_coding_style(struct segment *segment, const char *name, uint8_t flags,
                                        struct coding_style *coding, j2kcuda_error *error)
{
    struct span *body = &segment->body;
    if (flags & ~(CODING_PRECINCTS | CODING_SOP | CODING_EPH))
        return FAIL(error, UNSUPPORTED, "the Part 2 coding style %02X is not supported", flags);
    if (body->length < 5)
        return malformed(name, "is too short", segment, error);
    coding->levels = span_byte(body);
    const uint32_t block_x = span_byte(body);
    const uint32_t block_y = span_byte(body);
    coding->block_style = span_byte(body);
    const uint8_t wavelet = span_byte(body);
    if (wavelet > 1 || coding->levels >= 0x80)
        return FAIL(error, UNSUPPORTED, "a Part 2 wavelet is not supported");
    if (coding->levels > MAX_LEVELS)
        return malformed(name, "has more than 32 levels", segment, error);
    if (block_x + block_y > 8)
        return malformed(name, "has code-blocks of more than 4096 samples", segment, error);
    if ((coding->block_style & (STYLE_HT | STYLE_MIXED)) == STYLE_MIXED)
        return FAIL(error, UNSUPPORTED, "the reserved code-block style %02X is not supported",
                    coding->block_style);
    if ((coding->block_style & STYLE_MIXED) &&
        (coding->block_style & (STYLE_BYPASS | STYLE_TERMINATE_PASSES)))
        return FAIL(error, UNSUPPORTED,
                    "mixed code-blocks with bypass or terminated passes are not supported");
    if ((flags & CODING_PRECINCTS) && !precincts_are_valid(coding, *body))
        return malformed(name, "lacks a valid precinct size for each resolution", segment, error);
    coding->block = (struct cell_size){(uint8_t)(block_x + 2U), (uint8_t)(block_y + 2U)};
    coding->filter = wavelet == 1 ? filter_5_3() : filter_9_7();
    coding->precincts = flags & CODING_PRECINCTS ? body->data : NULL;
    return J2KCUDA_OK;
}

static j2kcuda_status read_cod(struct parameters *parameters, struct segment *segment, enum precedence source,
                               j2kcuda_error *error)
{
    struct span *body = &segment->body;
    if (body->length < 5)
        return malformed("COD", "is too short", segment, error);
    const uint8_t flags = span_byte(body);
    const uint8_t order = span_byte(body);
    parameters->layers = span_number(body, 2);
    const uint8_t transform = span_byte(body);
    if (order > J2KCUDA_PROGRESSION_CPRL || parameters->layers == 0)
        return malformed("COD", "has no valid progression order or no layers", segment, error);
    if (transform > 1)
        return FAIL(error, UNSUPPORTED, "a Part 2 component transform is not supported");
    parameters->order = (j2kcuda_progression)order;
    parameters->component_transform = transform == 1 && parameters->component_count >= 3;
    parameters->has_eph = flags & CODING_EPH;
    parameters->general.coding_source = source;
    return read_coding_style(segment, "COD", flags, &parameters->general.coding, error);
}

static j2kcuda_status read_coc(struct parameters *parameters, struct segment *segment, enum precedence source,
                               j2kcuda_error *error)
{
    struct component_parameters *component;
    TRY(take_component(parameters, segment, "COC", &component, error));
    const uint8_t flags = span_byte(&segment->body);
    component->coding_source = source;
    return read_coding_style(segment, "COC", flags, &component->coding, error);
}

/* The entries are checked later, once the component's number of levels is final. */
static j2kcuda_status read_quantisation(struct component_parameters *component, struct segment *segment,
                                        enum precedence source, j2kcuda_error *error)
{
    if (segment->body.length < 2)
        return malformed("quantisation", "is too short", segment, error);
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
        return malformed("RGN", "is too short", segment, error);
    component->roi_shift = span_byte(&segment->body);
    return J2KCUDA_OK;
}

static j2kcuda_status read_poc(struct parameters *parameters, struct segment *segment, enum precedence source,
                               struct arena *arena, j2kcuda_error *error)
{
    struct span *body = &segment->body;
    const size_t index_bytes = component_index_bytes(parameters);
    if (body->length == 0 || body->length % (5 + 2 * index_bytes) != 0)
        return malformed("POC", "does not hold whole entries", segment, error);
    if (parameters->change_source != source) { /* a tile's changes replace the main header's */
        parameters->last_change = NULL;
        parameters->change_count = 0;
    }
    parameters->change_source = source;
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
            return malformed("POC", "has an unknown progression order", segment, error);
        entry->order = (j2kcuda_progression)span_byte(body);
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
