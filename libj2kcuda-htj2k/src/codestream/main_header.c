/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* SIZ, NLT, and the walk over the main header. */
#include "codestream/main_header.h"

#include "codestream/sot.h"

#include <inttypes.h>

#define SIZ_FIXED_BYTES 36U
#define MAX_CODED_DEPTH 38U
#define MAX_DEPTH 32U

/* NLT segments by component, then the one for all. Each is its depth byte and type; no data where absent. */
struct nlt_segments {
    struct span *by_component;
};

static uint32_t greatest_common_divisor(uint32_t a, uint32_t b)
{
    while (b != 0) {
        const uint32_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

static j2kcuda_status read_tiling(struct span *body, struct codestream *stream, j2kcuda_error *error)
{
    struct rect *area = &stream->area;
    uint32_t *const fields[] = {&area->x1,        &area->y1,           &area->x0,
                                &area->y0,        &stream->tile_width, &stream->tile_height,
                                &stream->tile_x0, &stream->tile_y0};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = span_number(body, 4);
    if (rect_is_empty(*area))
        return FAIL(error, CORRUPT, "the SIZ segment gives the image no area");
    if (stream->tile_x0 > area->x0 || stream->tile_y0 > area->y0 ||
        stream->tile_width <= area->x0 - stream->tile_x0 || stream->tile_height <= area->y0 - stream->tile_y0)
        return FAIL(error, CORRUPT, "the SIZ segment puts the first tile outside the image");
    stream->tiles_across = (uint32_t)divide_up64(area->x1 - stream->tile_x0, stream->tile_width);
    stream->tiles_down = (uint32_t)divide_up64(area->y1 - stream->tile_y0, stream->tile_height);
    if ((uint64_t)stream->tiles_across * stream->tiles_down > MAX_TILES)
        return FAIL(error, CORRUPT, "the SIZ segment has %u x %u tiles, and a codestream can hold %u",
                    stream->tiles_across, stream->tiles_down, MAX_TILES);
    return J2KCUDA_OK;
}

static j2kcuda_status read_component(struct span *body, struct codestream *stream, uint32_t index,
                                     j2kcuda_error *error)
{
    const uint8_t *bytes = span_take(body, 3).data;
    const struct component component = {depth_of(bytes[0]), is_signed_depth(bytes[0]), false, bytes[1],
                                        bytes[2]};
    if (component.depth > MAX_CODED_DEPTH || component.dx == 0 || component.dy == 0)
        return FAIL(error, CORRUPT, "the SIZ segment gives component %u an impossible depth or subsampling",
                    index);
    if (component.depth > MAX_DEPTH)
        return FAIL(error, UNSUPPORTED, "component %u has %u bits, and more than %u are not supported", index,
                    component.depth, MAX_DEPTH);
    stream->components[index] = component;
    stream->common_dx = greatest_common_divisor(component.dx, stream->common_dx);
    stream->common_dy = greatest_common_divisor(component.dy, stream->common_dy);
    return J2KCUDA_OK;
}

static j2kcuda_status read_siz(struct span body, struct arena *arena, struct codestream *stream,
                               j2kcuda_error *error)
{
    if (body.length < SIZ_FIXED_BYTES)
        return FAIL(error, CORRUPT, "the SIZ segment is too short");
    stream->profile = span_number(&body, 2); /* it only permits things; the segments that use them count */
    TRY(read_tiling(&body, stream, error));
    const uint32_t count = span_number(&body, 2);
    if (count == 0 || count > MAX_COMPONENTS || body.length != (size_t)3 * count)
        return FAIL(error, CORRUPT, "the SIZ segment does not describe its %u components", count);
    stream->components = ARENA_NEW(arena, struct component, count);
    stream->parameters.components = ARENA_ZEROED(arena, struct component_parameters, count);
    if (!stream->components || !stream->parameters.components)
        return OUT_OF_MEMORY(error);
    stream->parameters.component_count = count;
    for (uint32_t index = 0; index < count; index++)
        TRY(read_component(&body, stream, index, error));
    return J2KCUDA_OK;
}

static j2kcuda_status note_nlt(struct nlt_segments *nlt, const struct segment *segment, uint32_t count,
                               struct arena *arena, j2kcuda_error *error)
{
    struct span body = segment->body;
    const uint32_t index = body.length >= 4 ? span_number(&body, 2) : count;
    if (index >= count && index != NLT_ALL_COMPONENTS)
        return FAIL(error, CORRUPT, "the NLT segment at byte %" PRIu64 " names no component of the image",
                    segment->offset);
    if (!nlt->by_component)
        nlt->by_component = ARENA_ZEROED(arena, struct span, count + 1U);
    if (!nlt->by_component)
        return OUT_OF_MEMORY(error);
    nlt->by_component[min_u32(index, count)] = body;
    return J2KCUDA_OK;
}

static j2kcuda_status apply_nlt(const struct nlt_segments *nlt, struct codestream *stream,
                                j2kcuda_error *error)
{
    const uint32_t count = stream->parameters.component_count;
    for (uint32_t index = 0; nlt->by_component && index < count; index++) {
        struct component *component = &stream->components[index];
        const uint8_t *body = nlt->by_component[nlt->by_component[index].data ? index : count].data;
        if (!body || body[1] == NLT_NONE)
            continue;
        if (body[1] != NLT_SIGN_MAGNITUDE)
            return FAIL(error, UNSUPPORTED, "a non-linear transform (NLT) of type %u is not supported",
                        body[1]);
        if (depth_of(body[0]) != component->depth || is_signed_depth(body[0]) != component->is_signed)
            return FAIL(error, UNSUPPORTED,
                        "a non-linear transform (NLT) that changes the depth is not supported");
        component->has_nlt = component->is_signed;
    }
    return J2KCUDA_OK;
}

struct main_reader {
    struct reader *reader;
    struct arena *arena;
    struct codestream *stream;
    struct packed_headers packed;
    struct nlt_segments nlt;
    /* 0, or the offset of the first segment that may be an SOT with a damaged marker. */
    uint64_t sot_likeness;
    uint64_t end; /* 0, or that offset once the header is known to end there */
};

static bool has_cod_and_qcd(const struct parameters *parameters)
{
    return parameters->general.coding_source != FROM_NOWHERE &&
           parameters->general.quantisation_source != FROM_NOWHERE;
}

static j2kcuda_status note_sot_likeness(struct main_reader *from, struct range rest, j2kcuda_error *error)
{
    struct span bytes;
    if (from->sot_likeness || !has_cod_and_qcd(&from->stream->parameters))
        return J2KCUDA_OK;
    TRY(reader_look(from->reader, rest, SOT_BYTES, from->reader->source->gap_bytes, &bytes, error));
    if (!resembles_sot(bytes))
        return J2KCUDA_OK;
    const struct sot sot = parse_sot(bytes.data);
    uint32_t next_marker = MARKER_EOC;
    if (sot.tile >= tile_count(from->stream) || sot.number != 0 || sot.length > range_length(rest))
        return J2KCUDA_OK;
    if (sot.length != 0)
        TRY(j2kcuda_peek_marker(from->reader, (struct range){rest.start + sot.length, rest.end}, &next_marker,
                                error));
    if (next_marker == MARKER_SOT || next_marker == MARKER_EOC)
        from->sot_likeness = rest.start;
    return J2KCUDA_OK;
}

static j2kcuda_status read_main_segment(struct main_reader *from, struct range *rest, j2kcuda_error *error)
{
    struct codestream *stream = from->stream;
    struct arena *arena = from->arena;
    const uint32_t count = stream->parameters.component_count;
    struct segment segment;
    TRY(note_sot_likeness(from, *rest, error));
    TRY(j2kcuda_take_segment(from->reader, rest, arena, &segment, error));
    if (segment.marker == MARKER_CPF && segment.body.length == 2)
        stream->former_profile = max_u32(span_peek(segment.body, 2), 1U) - 1U;
    if (segment.marker == MARKER_PPM)
        return j2kcuda_packed_headers_add(&from->packed, &segment, arena, error);
    if (segment.marker == MARKER_NLT)
        return note_nlt(&from->nlt, &segment, count, arena, error);
    if (segment.marker == MARKER_COM)
        return j2kcuda_segment_list_add(&stream->comments, &segment, arena, error);
    if (segment.marker == MARKER_TLM)
        return j2kcuda_segment_list_add(&stream->part_lengths, &segment, arena, error);
    TRY(j2kcuda_apply_segment(&stream->parameters, &segment, FROM_MAIN_HEADER, arena, error));
    return j2kcuda_note_coding_segment(&stream->coding_segments, &segment, count, arena, error);
}

/* If more than the first SOT's marker is lost, nothing tells whether the header was over. */
static j2kcuda_status read_up_to_sot(struct main_reader *from, struct range *rest, j2kcuda_error *error)
{
    for (;;) {
        const bool has_enough = has_cod_and_qcd(&from->stream->parameters);
        const uint64_t offset = rest->start;
        uint32_t marker;
        TRY(j2kcuda_peek_marker(from->reader, *rest, &marker, error));
        if (marker == MARKER_SOT || (marker == MARKER_EOC && has_enough) || offset == from->end)
            return J2KCUDA_OK;
        const j2kcuda_status status = read_main_segment(from, rest, error);
        if (status == J2KCUDA_ERROR_CORRUPT ||
            (status == J2KCUDA_ERROR_UNSUPPORTED && offset == from->sot_likeness))
            from->end = from->sot_likeness;
        if (status == J2KCUDA_ERROR_CORRUPT && !from->end && marker < MARKER_FIRST && has_enough) {
            from->stream->is_header_cut_short = true;
            return J2KCUDA_OK;
        }
        TRY(status);
    }
}

static j2kcuda_status read_main_header(struct main_reader *from, j2kcuda_error *error)
{
    struct codestream *stream = from->stream;
    struct range rest = stream->container.codestream;
    struct segment segment;
    /* SOC and SIZ, as the container has seen. */
    TRY(j2kcuda_take_segment(from->reader, &rest, from->arena, &segment, error));
    TRY(j2kcuda_take_segment(from->reader, &rest, from->arena, &segment, error));
    TRY(read_siz(segment.body, from->arena, stream, error));
    TRY(read_up_to_sot(from, &rest, error));
    if (!has_cod_and_qcd(&stream->parameters))
        return FAIL(error, CORRUPT, "the main header lacks a COD or a QCD segment");
    stream->tile_parts = rest;
    j2kcuda_segment_list_sort(&stream->part_lengths);
    TRY(j2kcuda_resolve_wavelets(&stream->parameters, FROM_MAIN_HEADER, error));
    TRY(apply_nlt(&from->nlt, stream, error));
    return j2kcuda_packed_headers_join(&from->packed, from->arena, &stream->packed_headers, error);
}

/*
 * If the first SOT has lost its marker, the header seems to go on into that part, and to be damaged there. It
 * is then read again up to the part, so that nothing stays of the false segments.
 */
j2kcuda_status j2kcuda_read_headers(struct reader *reader, struct arena *arena, struct codestream *stream,
                                    j2kcuda_error *error)
{
    struct main_reader from = {.reader = reader, .arena = arena, .stream = stream};
    *stream = (struct codestream){.components = NULL};
    TRY(j2kcuda_read_container(reader, arena, &stream->container, error));
    const j2kcuda_status status = read_main_header(&from, error);
    if (!from.end)
        return status;
    *stream = (struct codestream){.container = stream->container};
    from = (struct main_reader){.reader = reader, .arena = arena, .stream = stream, .end = from.end};
    return read_main_header(&from, error);
}
