/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/tile_header.h"

#include <inttypes.h>

/* EOC is sought this far from the end of a part of unknown length, which leaves room for a file's padding. */
#define TAIL_BYTES 8192U

struct tile_reader {
    struct tile *tile;
    struct reader *reader;
    struct arena *arena;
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

static bool sets_coding(uint32_t marker)
{
    return marker == MARKER_COD || marker == MARKER_COC || marker == MARKER_QCD || marker == MARKER_QCC ||
           marker == MARKER_RGN;
}

static j2kcuda_status read_part_header(const struct tile_reader *from, const struct tile_part *part,
                                       struct part_data *data, j2kcuda_error *error)
{
    struct tile *tile = from->tile;
    struct packed_headers packed = {NULL, 0};
    *data = (struct part_data){
        .body = part->bytes, .packed_headers = part->packed_headers, .is_open = part->is_open};
    for (;;) {
        struct segment segment;
        TRY(j2kcuda_take_segment(from->reader, &data->body, from->arena, &segment, error));
        if (segment.marker == MARKER_SOD)
            break;
        if (sets_coding(segment.marker) && tile->parts)
            return FAIL(error, CORRUPT,
                        "the segment at byte %" PRIu64 " changes the coding after the first tile-part",
                        segment.offset);
        if (segment.marker == MARKER_PPT && !part->packed_headers.data)
            TRY(j2kcuda_packed_headers_add(&packed, &segment, from->arena, error));
        else if (segment.marker == MARKER_PLT)
            TRY(j2kcuda_segment_list_add(&data->packet_lengths, &segment, from->arena, error));
        else
            TRY(j2kcuda_apply_segment(&tile->parameters, &segment, FROM_TILE_HEADER, from->arena, error));
    }
    j2kcuda_segment_list_sort(&data->packet_lengths);
    if (part->is_open)
        TRY(end_at_eoc(from->reader, &data->body, error));
    return j2kcuda_packed_headers_join(&packed, from->arena, &data->packed_headers, error);
}

static j2kcuda_status read_part_headers(const struct tile_reader *from, const struct part_table *table,
                                        j2kcuda_error *error)
{
    struct tile *tile = from->tile;
    struct part_data **link = &tile->parts;
    for (const struct tile_part *part = table->tiles[tile->number]; part; part = part->next) {
        if (table->is_listed)
            TRY(j2kcuda_check_listed_part(tile->stream, from->reader, tile->number, part, error));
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
        *link = data;
        link = &data->next;
    }
    return J2KCUDA_OK;
}

static bool may_lack_parts(const struct part_table *table, uint32_t tile)
{
    uint32_t found = 0;
    uint32_t declared = 0;
    for (const struct tile_part *part = table->tiles[tile]; part; part = part->next) {
        found++;
        declared = max_u32(declared, part->declared_count);
    }
    return found == 0 || found < declared || !table->is_complete;
}

j2kcuda_status j2kcuda_read_tile_headers(struct tile *tile, const struct part_table *table,
                                         struct reader *reader, struct arena *arena, j2kcuda_error *error)
{
    const struct parameters *main_header = &tile->stream->parameters;
    tile->area = tile_area(tile->stream, tile->number);
    tile->parameters = *main_header;
    tile->parameters.components = ARENA_NEW(arena, struct component_parameters, main_header->component_count);
    if (!tile->parameters.components)
        return OUT_OF_MEMORY(error);
    memcpy(tile->parameters.components, main_header->components,
           main_header->component_count * sizeof *main_header->components);

    const j2kcuda_status status = read_part_headers(&(struct tile_reader){tile, reader, arena}, table, error);
    const bool is_cut = status == J2KCUDA_ERROR_TRUNCATED;
    tile->may_lack_parts = is_cut || may_lack_parts(table, tile->number);
    if (!tile->parts) /* half a header could pair one segment's levels with another's steps */
        tile->parameters = *main_header;
    return is_cut ? J2KCUDA_OK : status;
}
