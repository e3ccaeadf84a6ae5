/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/packet.h"

#include <inttypes.h>

#define FEWEST_HEADER_BYTES 32U /* to have at hand before starting on a packet */

/* One packet while it is read. */
struct framing {
    struct packet_reader *reader;
    struct packet_cursor *cursor;
    bool is_packed; /* its header is in PPM or PPT */
    j2kcuda_error *error;
};

struct packet_cursor j2kcuda_first_packet(const struct part_data *parts)
{
    if (!parts)
        return (struct packet_cursor){.part = NULL};
    return (struct packet_cursor){parts, parts->body.start, parts, parts->packed_headers, 0, EPH_UNSEEN};
}

static struct range rest_of_part(const struct packet_cursor *cursor)
{
    return (struct range){cursor->offset, cursor->part->body.end};
}

static void skip_spent_bodies(struct packet_cursor *cursor)
{
    while (cursor->offset == cursor->part->body.end && cursor->part->next) {
        cursor->part = cursor->part->next;
        cursor->offset = cursor->part->body.start;
    }
}

static void skip_spent_packed_headers(struct packet_cursor *cursor)
{
    while (cursor->packed_headers.length == 0 && cursor->packed_part->next) {
        cursor->packed_part = cursor->packed_part->next;
        cursor->packed_headers = cursor->packed_part->packed_headers;
    }
}

/* Running out of a tile-part that has all the bytes that it declared is damage, not truncation. */
static j2kcuda_status ran_out(const struct framing *packet, const struct part_data *part, uint64_t bytes_left,
                              const char *what)
{
    const struct packet_cursor *cursor = packet->cursor;
    if (part->is_open || (bytes_left == 0 && !part->next))
        return FAIL(packet->error, TRUNCATED,
                    "the data ends inside the %s of packet %" PRIu64 ", at byte %" PRIu64, what,
                    cursor->number, cursor->offset);
    return FAIL(packet->error, CORRUPT,
                "the %s of packet %" PRIu64 " runs past its tile-part, at byte %" PRIu64, what,
                cursor->number, cursor->offset);
}

static j2kcuda_status body_ran_out(const struct framing *packet, const char *what)
{
    return ran_out(packet, packet->cursor->part, range_length(rest_of_part(packet->cursor)), what);
}

static j2kcuda_status header_ran_out(const struct framing *packet)
{
    const struct packet_cursor *cursor = packet->cursor;
    return packet->is_packed ? ran_out(packet, cursor->packed_part, cursor->packed_headers.length, "header")
                             : body_ran_out(packet, "header");
}

INLINE j2kcuda_status look_at_body(const struct framing *packet, uint64_t least, struct span *bytes)
{
    struct reader *reader = packet->reader->bytes;
    const uint64_t wish =
        reader->source->read ? reader_stride(reader, packet->cursor->offset, reader->source->gap_bytes) : 0U;
    return reader_look(reader, rest_of_part(packet->cursor), least, wish, bytes, packet->error);
}

INLINE j2kcuda_status look_at_header(const struct framing *packet, uint64_t least, struct span *bytes)
{
    *bytes = packet->cursor->packed_headers;
    return packet->is_packed ? J2KCUDA_OK : look_at_body(packet, least, bytes);
}

static void pass_header_bytes(const struct framing *packet, size_t length)
{
    if (packet->is_packed)
        span_take(&packet->cursor->packed_headers, length);
    else
        packet->cursor->offset += length;
}

static j2kcuda_status pass_sop(const struct framing *packet)
{
    struct span bytes;
    TRY(look_at_body(packet, FEWEST_HEADER_BYTES, &bytes));
    if (packet->cursor->part->is_open && !packet->is_packed && starts_with_marker(bytes, MARKER_EOC))
        return body_ran_out(packet, "header");
    if (!starts_with_marker(bytes, MARKER_SOP))
        return J2KCUDA_OK;
    if (bytes.length < SOP_BYTES)
        return body_ran_out(packet, "SOP segment");
    span_take(&bytes, SOP_BYTES - 2U);
    if (packet->reader->checks_counters && span_peek(bytes, 2) != (uint16_t)packet->cursor->number)
        return FAIL(packet->error, CORRUPT, "the SOP segment at byte %" PRIu64 " has the wrong counter",
                    packet->cursor->offset);
    packet->cursor->offset += SOP_BYTES;
    return J2KCUDA_OK;
}

static j2kcuda_status pass_eph(const struct framing *packet)
{
    struct packet_cursor *cursor = packet->cursor;
    struct span bytes;
    TRY(look_at_header(packet, 2, &bytes));
    const enum eph_use use = starts_with_marker(bytes, MARKER_EPH) ? EPH_WRITTEN : EPH_OMITTED;
    const bool may_be_cut = cursor->eph == EPH_UNSEEN && bytes.length == 1 && bytes.data[0] == 0xFF;
    if (bytes.length < 2 && (cursor->eph == EPH_WRITTEN || may_be_cut))
        return header_ran_out(packet);
    if (cursor->eph != EPH_UNSEEN && cursor->eph != use)
        return FAIL(packet->error, CORRUPT,
                    "the header of packet %" PRIu64 ", at byte %" PRIu64
                    ", %s an EPH marker, unlike the first",
                    cursor->number, cursor->offset, use == EPH_WRITTEN ? "ends in" : "does not end in");
    cursor->eph = use;
    pass_header_bytes(packet, use == EPH_WRITTEN ? 2 : 0);
    return J2KCUDA_OK;
}

INLINE j2kcuda_status read_header(const struct framing *packet, const struct packet_name *name,
                                  struct packet_header *header)
{
    struct packet_reader *reader = packet->reader;
    const struct packet_cursor *cursor = packet->cursor;
    struct header_supply supply = {.reader = reader->bytes, .range = rest_of_part(cursor)};
    struct header_bits bits = {.supply = packet->is_packed ? NULL : &supply};
    j2kcuda_error read_error;
    supply.error = &read_error;
    TRY(look_at_header(packet, FEWEST_HEADER_BYTES - SOP_BYTES, &bits.bytes));
    const j2kcuda_status status =
        j2kcuda_read_packet_header(reader->store, name, bits, header, packet->error);
    if (supply.status != J2KCUDA_OK) {
        *packet->error = read_error;
        return supply.status;
    }
    if (header->length > (packet->is_packed ? cursor->packed_headers.length : range_length(supply.range)))
        return header_ran_out(packet);
    if (status == J2KCUDA_ERROR_CORRUPT)
        j2kcuda_error_prefix(packet->error, "packet %" PRIu64 ", at byte %" PRIu64 ": ", cursor->number,
                             cursor->offset);
    TRY(status);
    if (reader->checks_padding && !header->is_padded_with_zeros)
        return FAIL(packet->error, CORRUPT, "the header at byte %" PRIu64 " ends in stray bits",
                    cursor->offset);
    pass_header_bytes(packet, header->length);
    return reader->store->tile->parameters.has_eph ? pass_eph(packet) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_packet(struct packet_reader *reader, struct packet_cursor *cursor,
                                   const struct packet_name *name, j2kcuda_error *error)
{
    const struct framing packet = {reader, cursor, reader->store->tile->has_packed_headers, error};
    if (!cursor->part)
        return FAIL(error, TRUNCATED, "the file has no data for it");
    skip_spent_bodies(cursor);
    if (packet.is_packed)
        skip_spent_packed_headers(cursor);

    struct packet_header header;
    TRY(pass_sop(&packet));
    reader->packets_begun++;
    TRY(read_header(&packet, name, &header));
    /* No precinct has the samples for 4 GiB, and contributions have 32-bit offsets. */
    const uint64_t length =
        min_u64(min_u64(header.body_length, range_length(rest_of_part(cursor))), UINT32_MAX - 1U);
    if (header.body)
        *header.body = (struct packet_body){cursor->offset, (uint32_t)length, name->layer};
    if (length < header.body_length)
        return body_ran_out(&packet, "body");
    cursor->offset += length;
    cursor->number++;
    return J2KCUDA_OK;
}

bool j2kcuda_is_out_of_packets(const struct tile *tile, struct packet_cursor *cursor)
{
    if (!cursor->part)
        return true;
    skip_spent_bodies(cursor);
    if (tile->has_packed_headers)
        skip_spent_packed_headers(cursor);
    return range_length(rest_of_part(cursor)) == 0 && cursor->packed_headers.length == 0;
}

/* An empty packet is zeros, which may follow the bit that calls it not empty, between its markers. */
static size_t empty_packet_bytes(struct span bytes)
{
    if ((bytes.data[0] & 0x7FU) == 0)
        return 1;
    return starts_with_sop(bytes) ? SOP_BYTES : starts_with_marker(bytes, MARKER_EPH) ? 2U : 0U;
}

static j2kcuda_status skip_empty_packets(struct reader *reader, struct range *rest, j2kcuda_error *error)
{
    struct span bytes = {NULL, 0};
    for (size_t length = 1; length > 0 && rest->start < rest->end; rest->start += length) {
        if (bytes.length < SOP_BYTES)
            TRY(reader_look(reader, *rest, SOP_BYTES,
                            reader_stride(reader, rest->start, reader->source->gap_bytes), &bytes, error));
        length = empty_packet_bytes(bytes);
        (void)span_take(&bytes, length);
    }
    return J2KCUDA_OK;
}

/* Padding may end in EOC. A part of unknown length may also end in a comment, or in half of EOC. */
static bool ends_padding(struct span rest, bool is_open)
{
    if (is_open && (starts_with_marker(rest, MARKER_COM) || (rest.length == 1 && rest.data[0] == 0xFF)))
        return true;
    return rest.length == 0 || starts_with_marker(rest, MARKER_EOC);
}

j2kcuda_status j2kcuda_check_nothing_left(struct reader *bytes, struct packet_cursor *cursor,
                                          j2kcuda_error *error)
{
    if (!cursor->part)
        return J2KCUDA_OK;
    for (skip_spent_bodies(cursor); cursor->offset < cursor->part->body.end; skip_spent_bodies(cursor)) {
        struct range rest = rest_of_part(cursor);
        struct span after;
        TRY(skip_empty_packets(bytes, &rest, error));
        TRY(reader_look(bytes, rest, 2, 0, &after, error));
        if (!ends_padding(after, cursor->part->is_open) && cursor->offset != cursor->part->declared_end)
            return FAIL(error, CORRUPT, "%" PRIu64 " bytes are left after the last packet, at byte %" PRIu64,
                        rest.end - cursor->offset, cursor->offset);
        cursor->offset = rest.end;
    }
    return J2KCUDA_OK;
}
