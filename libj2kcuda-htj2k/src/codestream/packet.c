/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The framing of packets: where header and body are, the markers around them, and whose bytes are whose. */
#include "codestream/packet.h"

#include <inttypes.h>

void j2kcuda_packet_reader_open(struct packet_reader *reader, struct tile *tile)
{
    *reader = (struct packet_reader){.tile = tile};
    if (tile->parts) {
        reader->body = (struct part_cursor){tile->parts, tile->parts->body};
        reader->packed = (struct part_cursor){tile->parts, tile->parts->packed_headers};
    }
}

static void skip_spent_parts(struct part_cursor *cursor, bool is_packed)
{
    while (cursor->rest.length == 0 && cursor->part && cursor->part->next) {
        cursor->part = cursor->part->next;
        cursor->rest = is_packed ? cursor->part->packed_headers : cursor->part->body;
    }
}

static size_t body_offset(const struct packet_reader *reader)
{
    return (size_t)(reader->body.rest.data - reader->tile->request->stream->file);
}

/* Running out of a tile-part that has all the bytes that it declared is damage, not truncation. */
static j2kcuda_status ran_out(const struct packet_reader *reader, const struct part_cursor *cursor,
                              const char *what, j2kcuda_error *error)
{
    if (cursor->part->is_open || (cursor->rest.length == 0 && !cursor->part->next))
        return FAIL(error, TRUNCATED, "the data ends inside the %s of packet %" PRIu64 ", at byte %zu", what,
                    reader->packets_read, body_offset(reader));
    return FAIL(error, CORRUPT, "the %s of packet %" PRIu64 " runs past its tile-part, at byte %zu", what,
                reader->packets_read, body_offset(reader));
}

static j2kcuda_status skip_sop(struct packet_reader *reader, j2kcuda_error *error)
{
    if (!starts_with_marker(reader->body.rest, MARKER_SOP))
        return J2KCUDA_OK;
    if (reader->body.rest.length < SOP_BYTES)
        return ran_out(reader, &reader->body, "SOP segment", error);
    span_take(&reader->body.rest, SOP_BYTES);
    return J2KCUDA_OK;
}

static j2kcuda_status read_header(struct packet_reader *reader, struct part_cursor *cursor,
                                  struct precinct *precinct, struct contribution **first,
                                  j2kcuda_error *error)
{
    size_t length;
    const j2kcuda_status status =
        j2kcuda_read_packet_header(reader, precinct, cursor->rest, &length, first, error);
    if (length > cursor->rest.length)
        return ran_out(reader, cursor, "header", error);
    if (status == J2KCUDA_ERROR_CORRUPT)
        j2kcuda_error_prefix(error, "packet %" PRIu64 ", at byte %zu: ", reader->packets_read,
                             body_offset(reader));
    TRY(status);
    span_take(&cursor->rest, length);
    if (!reader->tile->parameters.has_eph)
        return J2KCUDA_OK;
    if (cursor->rest.length < 2)
        return ran_out(reader, cursor, "header", error);
    if (span_number(&cursor->rest, 2) != MARKER_EPH)
        return FAIL(error, CORRUPT,
                    "the header of packet %" PRIu64 ", at byte %zu, does not end in an EPH marker",
                    reader->packets_read, body_offset(reader));
    return J2KCUDA_OK;
}

static j2kcuda_status read_body(struct packet_reader *reader, struct precinct *precinct,
                                struct contribution *next, bool is_wanted, j2kcuda_error *error)
{
    struct span rest = reader->body.rest;
    uint32_t bands = 0;
    size_t kept = 0;
    while (next && next->length <= rest.length) {
        struct contribution *contribution = next;
        next = contribution->next;
        contribution->data = span_take(&rest, contribution->length).data;
        if (!is_wanted)
            continue;
        contribution->next = contribution->block->newest;
        contribution->block->newest = contribution;
        bands |= 1U << contribution->band;
        kept++;
    }
    reader->body.rest = rest;
    reader->tile->contribution_count += kept;
    precinct->resolution->bands_with_data |= (uint8_t)bands;
    return next ? ran_out(reader, &reader->body, "body", error) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_packet(struct packet_reader *reader, struct precinct *precinct,
                                   j2kcuda_error *error)
{
    struct tile *tile = reader->tile;
    struct part_cursor *header = tile->has_packed_headers ? &reader->packed : &reader->body;
    if (!tile->parts)
        return FAIL(error, TRUNCATED, "the file has no data for it");
    skip_spent_parts(&reader->body, false);
    if (tile->has_packed_headers)
        skip_spent_parts(&reader->packed, true);

    const bool is_wanted = precinct->is_wanted && precinct->next_layer < wanted_layers(tile);
    struct contribution *first;
    TRY(skip_sop(reader, error));
    TRY(read_header(reader, header, precinct, &first, error));
    TRY(read_body(reader, precinct, first, is_wanted, error));
    precinct->next_layer++;
    reader->packets_read++;
    tile->wanted_packets -= is_wanted ? 1U : 0U;
    return J2KCUDA_OK;
}

/* Zeros, and then EOC. A part of unknown length may also end in a comment, or in half of EOC. */
static bool is_padding(struct span rest, bool is_open)
{
    while (rest.length > 0 && rest.data[0] == 0)
        span_take(&rest, 1);
    if (is_open && (starts_with_marker(rest, MARKER_COM) || (rest.length == 1 && rest.data[0] == 0xFF)))
        return true;
    return rest.length == 0 || starts_with_marker(rest, MARKER_EOC);
}

j2kcuda_status j2kcuda_packet_reader_close(struct packet_reader *reader, j2kcuda_error *error)
{
    struct part_cursor *body = &reader->body;
    for (skip_spent_parts(body, false); body->rest.length > 0; skip_spent_parts(body, false)) {
        if (!is_padding(body->rest, body->part->is_open))
            return FAIL(error, CORRUPT, "%zu bytes are left after the last packet, at byte %zu",
                        body->rest.length, body_offset(reader));
        body->rest.length = 0;
    }
    return J2KCUDA_OK;
}
