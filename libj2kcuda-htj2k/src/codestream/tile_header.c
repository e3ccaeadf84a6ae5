/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/tile_header.h"

#include "codestream/geometry.h"
#include "codestream/part_lengths.h"

#include <inttypes.h>

/* EOC is sought this far from the end of a part of unknown length, which leaves room for a file's padding. */
#define TAIL_BYTES 8192U

struct tile_reader {
    struct tile *tile;
    struct reader *reader;
    struct arena *arena;
    struct coding_segments coding_segments;
};

/* Packets cannot hold the EOC marker's bytes, except as the counter of an SOP segment. */
static bool is_eoc(struct span bytes, size_t at)
{
    const uint8_t *marker = bytes.data + at;
    if (at + 2U > bytes.length || marker[1] != (uint8_t)MARKER_EOC)
        return false;
    const bool is_counter = at >= 4 && span_peek((struct span){marker - 4, 2}, 2) == MARKER_SOP;
    const bool ends_counter = at >= 5 && span_peek((struct span){marker - 5, 2}, 2) == MARKER_SOP;
    return !is_counter && !ends_counter;
}

static j2kcuda_status end_at_eoc(struct reader *reader, struct range *body, j2kcuda_error *error)
{
    const struct range tail = {body->end - min_u64(range_length(*body), TAIL_BYTES), body->end};
    struct span bytes;
    TRY(reader_look(reader, tail, TAIL_BYTES, 0, &bytes, error));
    for (size_t at = tail.start == body->start ? 0 : SOP_BYTES; at < bytes.length; at++) {
        if (bytes.data[at] == 0xFF && is_eoc(bytes, at)) {
            body->end = tail.start + at;
            break;
        }
    }
    return J2KCUDA_OK;
}

static j2kcuda_status apply_segment(struct tile_reader *from, const struct segment *segment,
                                    j2kcuda_error *error)
{
    struct tile *tile = from->tile;
    const uint32_t count = tile->parameters.component_count;
    if (!tile->parts || !sets_coding(segment->marker)) {
        TRY(j2kcuda_apply_segment(&tile->parameters, segment, FROM_TILE_HEADER, from->arena, error));
        return j2kcuda_note_coding_segment(&from->coding_segments, segment, count, from->arena, error);
    }
    if (j2kcuda_repeats_coding_segment(&from->coding_segments, &tile->stream->coding_segments, segment,
                                       count))
        return J2KCUDA_OK;
    return FAIL(error, CORRUPT,
                "the segment at byte %" PRIu64 " changes the coding after the first tile-part",
                segment->offset);
}

static j2kcuda_status read_part_header(struct tile_reader *from, const struct tile_part *part,
                                       struct part_data *data, j2kcuda_error *error)
{
    struct packed_headers packed = {NULL, 0};
    *data = (struct part_data){.body = part->bytes,
                               .declared_end = part->declared_end,
                               .packed_headers = part->packed_headers,
                               .is_open = part->is_open};
    for (;;) {
        struct segment segment;
        TRY(j2kcuda_take_segment(from->reader, &data->body, from->arena, &segment, error));
        if (segment.marker == MARKER_SOD)
            break;
        if (segment.marker == MARKER_PPT && !part->packed_headers.data)
            TRY(j2kcuda_packed_headers_add(&packed, &segment, from->arena, error));
        else if (segment.marker == MARKER_PLT)
            TRY(j2kcuda_segment_list_add(&data->packet_lengths, &segment, from->arena, error));
        else
            TRY(apply_segment(from, &segment, error));
    }
    j2kcuda_segment_list_sort(&data->packet_lengths);
    if (part->is_open)
        TRY(end_at_eoc(from->reader, &data->body, error));
    return j2kcuda_packed_headers_join(&packed, from->arena, &data->packed_headers, error);
}

static j2kcuda_status check_number(const struct tile *tile, const struct tile_part *part, uint8_t expected,
                                   j2kcuda_error *error)
{
    if (part->number == expected)
        return J2KCUDA_OK;
    if (part->number > expected)
        j2kcuda_error_set(error, J2KCUDA_ERROR_CORRUPT, "part %u is missing", expected);
    else
        j2kcuda_error_set(error, J2KCUDA_ERROR_CORRUPT, "part %u comes again, at byte %" PRIu64, part->number,
                          part->bytes.start - SOT_BYTES);
    if (tile->loss && tile->loss->status == J2KCUDA_ERROR_CORRUPT)
        *error = *tile->loss;
    return J2KCUDA_ERROR_CORRUPT;
}

static j2kcuda_status read_part_headers(struct tile_reader *from, const struct tile_part *first,
                                        j2kcuda_error *error)
{
    struct tile *tile = from->tile;
    struct part_data **link = &tile->parts;
    uint8_t number = 0;
    for (const struct tile_part *part = first; part; part = part->next) {
        TRY(check_number(tile, part, number++, error));
        if (range_length(part->bytes) == 0) /* some writers leave even SOD out of an empty part */
            continue;
        struct part_data *data = ARENA_NEW(from->arena, struct part_data, 1);
        if (!data)
            return OUT_OF_MEMORY(error);
        const j2kcuda_status status = read_part_header(from, part, data, error);
        if (status == J2KCUDA_ERROR_TRUNCATED && !part->is_open)
            return FAIL(error, CORRUPT, "the header of part %u runs past the part's end", part->number);
        TRY(status);
        tile->has_packed_headers |= data->packed_headers.data != NULL;
        tile->has_packet_lengths |= data->packet_lengths.first != NULL;
        *link = data;
        link = &data->next;
    }
    return J2KCUDA_OK;
}

static bool may_lack_parts(const struct part_table *table, uint32_t tile)
{
    uint32_t found = 0;
    uint32_t expected = 1;
    for (const struct tile_part *part = table->tiles[tile]; part; part = part->next) {
        found++;
        expected = max_u32(expected, part->expected);
    }
    return found < expected || !table->is_complete;
}

/* In a stream that does not declare Part 2, what looks like a feature of it is more likely damage. */
static j2kcuda_status note_damage(struct tile *tile, j2kcuda_status status, struct arena *arena,
                                  j2kcuda_error *error)
{
    if (status != J2KCUDA_ERROR_CORRUPT &&
        (status != J2KCUDA_ERROR_UNSUPPORTED || (tile->stream->profile & PROFILE_HAS_PART_2)))
        return status;
    tile->damage = keep_error(arena, status, error);
    return tile->damage ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

/* What was wiped may have been a segment that concerns every tile, and not the first SOT. */
static j2kcuda_status note_cut_main_header(struct tile *tile, struct arena *arena, j2kcuda_error *error)
{
    const j2kcuda_status status =
        FAIL(error, CORRUPT, "there is no marker at byte %" PRIu64 ", where the main header goes on or ends",
             tile->stream->tile_parts.start);
    return note_damage(tile, status, arena, error);
}

static j2kcuda_status build_without_parts(struct tile *tile, struct arena *arena, j2kcuda_error *error)
{
    *tile = (struct tile){.stream = tile->stream,
                          .number = tile->number,
                          .area = tile->area,
                          .parameters = tile->stream->parameters,
                          .may_lack_parts = true,
                          .damage = tile->damage,
                          .loss = tile->loss};
    return j2kcuda_build_geometry(tile, arena, error);
}

j2kcuda_status j2kcuda_read_tile_headers(struct tile *tile, const struct part_table *table,
                                         struct reader *reader, struct arena *arena, j2kcuda_error *error)
{
    const struct parameters *main_header = &tile->stream->parameters;
    const struct tile_part *first = table->tiles[tile->number];
    for (const struct tile_part *part = first; part && table->is_listed; part = part->next)
        TRY(j2kcuda_check_listed_part(tile->stream, reader, tile->number, part, error));
    tile->area = tile_area(tile->stream, tile->number);
    tile->loss = table->loss;
    tile->parameters = *main_header;
    tile->parameters.components = ARENA_NEW(arena, struct component_parameters, main_header->component_count);
    if (!tile->parameters.components)
        return OUT_OF_MEMORY(error);
    memcpy(tile->parameters.components, main_header->components,
           main_header->component_count * sizeof *main_header->components);

    struct tile_reader from = {.tile = tile, .reader = reader, .arena = arena};
    j2kcuda_status status = read_part_headers(&from, first, error);
    tile->may_lack_parts = status != J2KCUDA_OK || may_lack_parts(table, tile->number);
    if (status != J2KCUDA_ERROR_TRUNCATED)
        TRY(note_damage(tile, status, arena, error));
    if (tile->stream->is_header_cut_short)
        TRY(note_cut_main_header(tile, arena, error));
    if (tile->parts) { /* half a header could pair one segment's levels with another's steps */
        status = j2kcuda_build_geometry(tile, arena, error);
        if (status == J2KCUDA_OK)
            return J2KCUDA_OK;
        TRY(note_damage(tile, status, arena, error));
    }
    return build_without_parts(tile, arena, error);
}
