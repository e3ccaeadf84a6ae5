/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/lengths.h"

#include "support/tap.h"

enum {
    FIRST_PLT_ENTRY = 5,
    TLM_OF_WIDE_ENTRIES = 0x60
};

static void add_length(struct lengths *lengths, size_t bytes, uint32_t tile)
{
    if (lengths->count == MAX_LENGTHS)
        tap_bail_out("the stream has too many parts or packets");
    lengths->entries[lengths->count++] = (struct length){(uint32_t)bytes, tile};
}

void get_part_lengths(struct bytes stream, struct lengths *lengths)
{
    lengths->count = 0;
    for (size_t part = find_segment(stream, SOT); part; part = next_tile_part(stream, part))
        add_length(lengths, tile_part_end(stream, part) - part, bytes_get(stream, part + SOT_TILE, 2));
}

static void read_plt(struct bytes stream, size_t plt, struct lengths *lengths)
{
    size_t bytes = 0;
    for (size_t at = plt + FIRST_PLT_ENTRY; at < plt + segment_size(stream, plt); at++) {
        bytes = bytes << 7 | (stream.data[at] & 0x7FU);
        if (stream.data[at] < 0x80) {
            add_length(lengths, bytes, 0);
            bytes = 0;
        }
    }
}

void get_packet_lengths(struct bytes stream, size_t part, struct lengths *lengths)
{
    lengths->count = 0;
    for (size_t at = part; bytes_get(stream, at, 2) != SOD; at += segment_size(stream, at))
        if (bytes_get(stream, at, 2) == PLT)
            read_plt(stream, at, lengths);
    if (lengths->count > 0)
        return;
    const size_t end = tile_part_end(stream, part);
    for (size_t start = tile_part_body(stream, part), at = start + 1; at <= end; at++) {
        if (at == end || bytes_get(stream, at, 2) == SOP) {
            add_length(lengths, at - start, 0);
            start = at;
        }
    }
}

static void append_entry(struct bytes *body, enum marker marker, struct length entry)
{
    if (marker == TLM) {
        bytes_append_number(body, 6, (uint64_t)entry.tile << 32 | entry.bytes);
        return;
    }
    for (uint32_t shift = 28; shift > 0; shift -= 7)
        if (entry.bytes >> shift)
            bytes_append_number(body, 1, 0x80U | entry.bytes >> shift);
    bytes_append_number(body, 1, entry.bytes & 0x7FU);
}

static struct bytes make_segments(enum marker marker, const struct lengths *lengths, struct spread spread)
{
    const size_t each = spread.entries ? spread.entries : MAX_LENGTHS;
    const size_t count = (lengths->count + each - 1) / each;
    struct bytes segments = {0};
    for (size_t place = 0; place < count; place++) {
        const size_t index = spread.order == IN_ORDER ? place : count - 1 - place;
        struct bytes body = {0};
        bytes_append_number(&body, 1, spread.order == MISNUMBERED ? place : index);
        if (marker == TLM)
            bytes_append_number(&body, 1, TLM_OF_WIDE_ENTRIES);
        for (size_t i = index * each; i < lengths->count && i < (index + 1) * each; i++)
            append_entry(&body, marker, lengths->entries[i]);
        struct bytes segment = make_segment(marker, body.data, body.size);
        bytes_append(&segments, segment.data, segment.size);
        bytes_free(&segment);
        bytes_free(&body);
    }
    return segments;
}

static void remove_part_lengths(struct bytes *stream)
{
    while (find_segment(*stream, TLM))
        remove_segment(stream, TLM);
}

void set_part_lengths(struct bytes *stream, const struct lengths *lengths, struct spread spread)
{
    struct bytes segments = make_segments(TLM, lengths, spread);
    remove_part_lengths(stream);
    bytes_splice(stream, find_segment(*stream, SOT), 0, segments.data, segments.size);
    bytes_free(&segments);
}

void set_packet_lengths(struct bytes *stream, size_t part, const struct lengths *lengths,
                        struct spread spread)
{
    struct bytes segments = make_segments(PLT, lengths, spread);
    size_t at = part;
    while (bytes_get(*stream, at, 2) != SOD) {
        if (bytes_get(*stream, at, 2) == PLT)
            splice_tile_part(stream, part, at, segment_size(*stream, at), NULL, 0);
        else
            at += segment_size(*stream, at);
    }
    splice_tile_part(stream, part, at, 0, segments.data, segments.size);
    bytes_free(&segments);
}

void renew_part_lengths(struct bytes *stream, struct spread spread)
{
    struct lengths lengths;
    get_part_lengths(*stream, &lengths);
    set_part_lengths(stream, &lengths, spread);
}

void renew_length_markers(struct bytes *stream, struct spread spread)
{
    struct lengths lengths;
    for (size_t part = find_segment(*stream, SOT); part; part = next_tile_part(*stream, part)) {
        get_packet_lengths(*stream, part, &lengths);
        set_packet_lengths(stream, part, &lengths, spread);
    }
    renew_part_lengths(stream, spread);
}

void join_tile_parts(struct bytes *stream)
{
    remove_part_lengths(stream);
    const size_t first = find_segment(*stream, SOT);
    for (size_t next; (next = next_tile_part(*stream, first)) != 0;) {
        const size_t end = tile_part_end(*stream, next);
        bytes_put(*stream, first + SOT_LENGTH, 4, end - first);
        splice_tile_part(stream, first, next, tile_part_body(*stream, next) - next, NULL, 0);
    }
    set_packet_lengths(stream, first, &(struct lengths){0}, (struct spread){0});
    stream->data[first + SOT_PART_COUNT] = 1;
}
