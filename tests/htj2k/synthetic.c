/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/synthetic.h"

#include "htj2k/edit.h"

#include <string.h>

enum {
    GUARD_BITS = 2
};

static uint32_t or_else(uint32_t value, uint32_t usual)
{
    return value ? value : usual;
}

void append_segment(struct bytes *stream, enum marker marker, struct bytes body)
{
    struct bytes segment = make_segment(marker, body.data, body.size);
    bytes_append(stream, segment.data, segment.size);
    bytes_free(&segment);
    bytes_free(&body);
}

static struct bytes size_body(const struct synthetic *image)
{
    struct bytes body = {0};
    bytes_append_number(&body, 2, image->style & STYLE_HT ? 0x4000 : 0);
    for (int grid = 0; grid < 2; grid++) { /* the image's, then the tiles' */
        bytes_append_number(&body, 4, image->width);
        bytes_append_number(&body, 4, image->height);
        bytes_append_number(&body, 8, 0);
    }
    const uint32_t components = or_else(image->components, 1);
    bytes_append_number(&body, 2, components);
    const size_t first = body.size;
    bytes_append(&body, NULL, 3 * (size_t)components);
    for (size_t c = 0; c < components; c++)
        bytes_put(body, first + 3 * c, 3, (0x80 | (image->depth - 1)) << 16 | 0x0101);
    return body;
}

static struct bytes coding_body(const struct synthetic *image)
{
    const uint32_t layers = or_else(image->layers, 1);
    const uint8_t fields[] = {image->log_precinct_size != 0,
                              0,
                              (uint8_t)(layers >> 8),
                              (uint8_t)layers,
                              0,
                              (uint8_t)image->levels,
                              (uint8_t)(or_else(image->log_block_width, 6) - 2),
                              (uint8_t)(or_else(image->log_block_height, 6) - 2),
                              (uint8_t)image->style,
                              !image->irreversible};
    struct bytes body = bytes_copy(fields, sizeof fields);
    for (uint32_t r = 0; image->log_precinct_size && r <= image->levels; r++)
        bytes_append_number(&body, 1, image->log_precinct_size * 0x11);
    return body;
}

static struct bytes quantisation_body(const struct synthetic *image)
{
    const uint32_t exponent = image->planes + 1 - GUARD_BITS;
    struct bytes body = {0};
    bytes_append_number(&body, 1, GUARD_BITS << 5 | (image->irreversible ? 2U : 0U));
    for (uint32_t band = 0; band <= 3 * image->levels; band++)
        bytes_append_number(&body, image->irreversible ? 2 : 1, exponent << (image->irreversible ? 11 : 3));
    return body;
}

size_t put_tile_part(struct bytes stream, size_t at, uint32_t tile, const void *body, size_t size)
{
    bytes_put(stream, at, 4, (uint32_t)SOT << 16 | (SOT_SIZE - 2));
    bytes_put(stream, at + SOT_TILE, 2, tile);
    bytes_put(stream, at + SOT_LENGTH, 4, SOT_SIZE + 2 + size);
    bytes_put(stream, at + SOT_PART_COUNT, 1, 1);
    bytes_put(stream, at + SOT_SIZE, 2, SOD);
    if (body)
        memcpy(stream.data + at + SOT_SIZE + 2, body, size);
    return at + SOT_SIZE + 2 + size;
}

struct bytes synthetic_stream(const struct synthetic *image, const void *body, size_t size)
{
    struct bytes stream = {0};
    bytes_append_number(&stream, 2, SOC);
    append_segment(&stream, SIZ, size_body(image));
    if (image->style & STYLE_HT) {
        struct bytes capabilities = bytes_copy(LITERAL("\x00\x02\x00\x00\x20\x34"));
        capabilities.data[4] |= (image->style & STYLE_MIXED) == STYLE_MIXED ? 0xC0 : 0;
        append_segment(&stream, CAP, capabilities);
    }
    append_segment(&stream, COD, coding_body(image));
    append_segment(&stream, QCD, quantisation_body(image));
    const size_t header_size = stream.size;
    bytes_append(&stream, NULL, SOT_SIZE + 2 + size + 2);
    bytes_put(stream, put_tile_part(stream, header_size, 0, body, size), 2, EOC);
    return stream;
}

void put_header_bits(struct header_writer *writer, uint32_t value, uint32_t count)
{
    struct bytes *packets = writer->packets;
    while (count-- > 0) {
        if (writer->room == 0) {
            writer->room = packets->data[packets->size - 1] == 0xFF ? 7 : 8;
            bytes_append(packets, NULL, 1);
        }
        packets->data[packets->size - 1] |=
            (uint8_t)((count < 32 ? value >> count & 1 : 0) << --writer->room);
    }
}

static void put_pass_count(struct header_writer *writer, uint32_t passes)
{
    if (passes <= 2)
        put_header_bits(writer, 2 * (passes - 1), passes);
    else if (passes <= 5)
        put_header_bits(writer, 0x3U << 2 | (passes - 3), 4);
    else if (passes <= 36)
        put_header_bits(writer, 0xFU << 5 | (passes - 6), 9);
    else
        put_header_bits(writer, 0x1FFU << 7 | (passes - 37), 16);
}

static uint32_t floor_log2(uint32_t value)
{
    return 31 - (uint32_t)__builtin_clz(value);
}

static size_t count_pieces(const struct packet *packet)
{
    size_t count = 0;
    while (count < MAX_PIECES && packet->pieces[count].passes)
        count++;
    return count;
}

/* An HT block shows itself by a spare bit in its lengths; a classic one must have none. */
void put_lengths(struct header_writer *writer, const struct packet *packet, bool is_ht, uint32_t *length_bits)
{
    const struct piece *const end = packet->pieces + count_pieces(packet);
    uint32_t passes = 0;
    for (const struct piece *piece = packet->pieces; piece < end; piece++)
        passes += piece->passes;
    put_pass_count(writer, passes);
    for (const struct piece *piece = packet->pieces; piece < end; piece++)
        for (; *length_bits < 3U + is_ht ||
               piece->data.size >> (*length_bits - is_ht + floor_log2(piece->passes));
             ++*length_bits)
            put_header_bits(writer, 1, 1);
    put_header_bits(writer, 0, 1);
    for (const struct piece *piece = packet->pieces; piece < end; piece++)
        put_header_bits(writer, (uint32_t)piece->data.size, *length_bits + floor_log2(piece->passes));
}

struct bytes synthetic_block_stream(const struct synthetic *image, uint32_t missing_planes, bool is_ht,
                                    const struct packet *packets)
{
    struct bytes body = {0};
    uint32_t length_bits = 3;
    for (uint32_t layer = 0; layer < or_else(image->layers, 1); layer++) {
        struct header_writer writer = {&body, 8};
        bytes_append(&body, NULL, 1);
        put_header_bits(&writer, 3, 2); /* the packet is not empty, and includes the block */
        if (layer == 0)
            put_header_bits(&writer, 1, missing_planes + 1);
        put_lengths(&writer, &packets[layer], is_ht, &length_bits);
        if (body.data[body.size - 1] == 0xFF)
            bytes_append(&body, NULL, 1);
        for (size_t i = 0; i < count_pieces(&packets[layer]); i++)
            bytes_append(&body, packets[layer].pieces[i].data.data, packets[layer].pieces[i].data.size);
    }
    const struct bytes stream = synthetic_stream(image, body.data, body.size);
    bytes_free(&body);
    return stream;
}

/* A stuffed bit follows each 0xFF. */
static uint32_t get_bits(struct bytes stream, size_t *position, uint32_t count)
{
    uint32_t value = 0;
    for (; count > 0; count--) {
        const uint32_t byte = bytes_get(stream, *position / 8, 1);
        value = value << 1 | (byte >> (7 - *position % 8) & 1);
        *position += *position % 8 == 7 && byte == 0xFF ? 2 : 1;
    }
    return value;
}

static uint32_t get_pass_count(struct bytes stream, size_t *position)
{
    static const uint32_t widths[] = {1, 1, 2, 5, 7};
    uint32_t passes = 1;
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        const uint32_t field = get_bits(stream, position, widths[i]);
        passes += field;
        if (field != (1U << widths[i]) - 1)
            break;
    }
    return passes;
}

struct piece only_block(struct bytes stream, uint32_t *missing_planes)
{
    size_t position = 8 * tile_part_body(stream, find_segment(stream, SOT)) + 2;
    for (*missing_planes = 0; !get_bits(stream, &position, 1);)
        ++*missing_planes;
    const uint32_t passes = get_pass_count(stream, &position);
    uint32_t length_bits = 3 + floor_log2(passes);
    while (get_bits(stream, &position, 1))
        length_bits++;
    const uint32_t length = get_bits(stream, &position, length_bits);
    return (struct piece){passes, bytes_copy(stream.data + (position + 7) / 8, length)};
}

struct bytes synthetic_mosaic(struct bytes source, uint32_t tile_size, uint32_t count, uint32_t period)
{
    const size_t header_size = find_segment(source, SOT);
    const size_t body = tile_part_body(source, header_size);
    const size_t full_size = tile_part_end(source, header_size) - body;
    const size_t empty_size = 1 + (size_t)bytes_get(source, find_segment(source, COD) + COD_LEVELS, 1);
    const size_t siz = find_segment(source, SIZ);
    const uint32_t tiles = count * count;
    const uint32_t full_tiles = (tiles - 1) / period + 1;

    struct bytes stream = bytes_copy(source.data, header_size);
    bytes_append(&stream, NULL,
                 tiles * (size_t)(SOT_SIZE + 2) + full_tiles * full_size + (tiles - full_tiles) * empty_size +
                     2);
    set_field(stream, SIZ, SIZ_WIDTH, 4, (count - 1) * tile_size + bytes_get(source, siz + SIZ_WIDTH, 4));
    set_field(stream, SIZ, SIZ_HEIGHT, 4, (count - 1) * tile_size + bytes_get(source, siz + SIZ_HEIGHT, 4));
    set_field(stream, SIZ, SIZ_TILE_WIDTH, 4, tile_size);
    set_field(stream, SIZ, SIZ_TILE_HEIGHT, 4, tile_size);
    size_t at = header_size;
    for (uint32_t tile = 0; tile < tiles; tile++) {
        const bool full = (tiles - 1 - tile) % period == 0;
        at = put_tile_part(stream, at, tile, full ? source.data + body : NULL, full ? full_size : empty_size);
    }
    bytes_put(stream, at, 2, EOC);
    return stream;
}
