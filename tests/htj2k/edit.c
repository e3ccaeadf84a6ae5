/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/edit.h"

#include "support/tap.h"

size_t segment_size(struct bytes stream, size_t at)
{
    return 2 + (size_t)bytes_get(stream, at + 2, 2);
}

size_t find_segment(struct bytes stream, enum marker marker)
{
    for (size_t at = 2;; at += segment_size(stream, at)) {
        if (bytes_get(stream, at, 2) == marker)
            return at;
        if (bytes_get(stream, at, 2) == SOT)
            return 0;
    }
}

static size_t require_segment(struct bytes stream, enum marker marker)
{
    const size_t at = find_segment(stream, marker);
    if (!at)
        tap_bail_out("the stream has no segment %X", (unsigned)marker);
    return at;
}

struct bytes segment_body(struct bytes stream, enum marker marker)
{
    const size_t at = require_segment(stream, marker);
    return bytes_copy(stream.data + at + 4, segment_size(stream, at) - 4);
}

struct bytes make_segment(enum marker marker, const void *body, size_t size)
{
    struct bytes segment = {0};
    bytes_append_number(&segment, 2, marker);
    bytes_append_number(&segment, 2, size + 2);
    bytes_append(&segment, body, size);
    return segment;
}

void set_field(struct bytes stream, enum marker marker, size_t offset, size_t size, uint32_t value)
{
    bytes_put(stream, require_segment(stream, marker) + offset, size, value);
}

void remove_segment(struct bytes *stream, enum marker marker)
{
    const size_t at = find_segment(*stream, marker);
    if (at)
        bytes_splice(stream, at, segment_size(*stream, at), NULL, 0);
}

void add_to_main_header(struct bytes *stream, enum marker marker, const void *body, size_t size)
{
    struct bytes segment = make_segment(marker, body, size);
    bytes_splice(stream, find_segment(*stream, SOT), 0, segment.data, segment.size);
    bytes_free(&segment);
}

size_t tile_part_end(struct bytes stream, size_t part)
{
    return part + bytes_get(stream, part + SOT_LENGTH, 4);
}

size_t next_tile_part(struct bytes stream, size_t part)
{
    const size_t end = tile_part_end(stream, part);
    return bytes_get(stream, end, 2) == SOT ? end : 0;
}

size_t last_tile_part(struct bytes stream)
{
    size_t part = find_segment(stream, SOT);
    while (next_tile_part(stream, part))
        part = next_tile_part(stream, part);
    return part;
}

size_t tile_part_body(struct bytes stream, size_t part)
{
    size_t at = part;
    while (bytes_get(stream, at, 2) != SOD)
        at += segment_size(stream, at);
    return at + 2;
}

size_t find_in_packets(struct bytes stream, size_t part, size_t from, enum marker marker)
{
    for (size_t at = from; at + 2 <= tile_part_end(stream, part); at++)
        if (bytes_get(stream, at, 2) == marker)
            return at;
    return 0;
}

void splice_tile_part(struct bytes *stream, size_t part, size_t at, size_t removed, const void *data,
                      size_t size)
{
    bytes_put(*stream, part + SOT_LENGTH, 4, tile_part_end(*stream, part) - part + size - removed);
    bytes_splice(stream, at, removed, data, size);
}

void add_to_tile_header(struct bytes *stream, size_t part, enum marker marker, const void *body, size_t size)
{
    struct bytes segment = make_segment(marker, body, size);
    splice_tile_part(stream, part, tile_part_body(*stream, part) - 2, 0, segment.data, segment.size);
    bytes_free(&segment);
}
