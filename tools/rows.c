/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "rows.h"

#include "report.h"

#include <stdlib.h>

static void scale_to_full_range(struct rows *rows)
{
    const uint32_t stride = rows->picture->shape.channel_count;
    const uint64_t to = greatest_value(rows->encoding.depth);
    for (uint32_t c = 0; c < stride; c++) {
        const j2kcuda_channel *channel = &rows->picture->channels[c];
        const uint64_t from = greatest_value(channel->depth);
        const uint32_t offset = channel_lift(channel);
        if (offset != 0 || from != to)
            for (size_t i = c; i < rows->samples; i += stride)
                rows->values[i] = (uint32_t)(((uint32_t)(rows->values[i] + offset) * to + from / 2) / from);
    }
}

static void widen_halves(struct rows *rows)
{
    const uint32_t stride = rows->picture->shape.channel_count;
    for (uint32_t c = 0; c < stride; c++)
        if (rows->picture->channels[c].depth == 16)
            for (size_t i = c; i < rows->samples; i += stride)
                rows->values[i] = float_bits_of_half(rows->values[i]);
}

static void undo_premultiplication(struct rows *rows)
{
    const struct picture *picture = rows->picture;
    const uint32_t alpha = picture->shape.channel_count - 1;
    if (!picture_is_premultiplied(picture))
        return;
    const uint64_t opaque = greatest_value(rows->encoding.depth);
    for (uint32_t *pixel = rows->values; pixel < rows->values + rows->samples; pixel += alpha + 1) {
        for (uint32_t c = 0; c < alpha && pixel[alpha] != 0; c++) {
            const uint64_t value = (pixel[c] * opaque + pixel[alpha] / 2) / pixel[alpha];
            pixel[c] = (uint32_t)(value < opaque ? value : opaque);
        }
    }
}

static void pack(const uint32_t *values, size_t count, size_t size, bool big_endian, uint8_t *bytes)
{
    const bool high_first = big_endian || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    for (size_t byte = 0; byte < size; byte++) {
        const size_t shift = 8 * (high_first ? size - 1 - byte : byte);
        for (size_t i = 0; i < count; i++)
            bytes[i * size + byte] = (uint8_t)(values[i] >> shift);
    }
}

bool rows_open(struct rows *rows, const struct picture *picture, size_t samples, struct row_encoding encoding)
{
    const size_t size = bytes_for_depth(encoding.depth);
    *rows =
        (struct rows){.picture = picture, .encoding = encoding, .samples = samples, .bytes = samples * size};
    rows->values = allocate(picture->name, samples, sizeof *rows->values);
    rows->encoded = rows->values ? allocate(picture->name, samples, size) : NULL;
    return rows->encoded != NULL;
}

uint8_t *rows_encode(struct rows *rows, size_t first)
{
    picture_load(rows->picture, first, rows->samples, rows->values);
    if (rows->encoding.full_range)
        scale_to_full_range(rows);
    else if (rows->encoding.widens_halves)
        widen_halves(rows);
    if (rows->encoding.straight_alpha)
        undo_premultiplication(rows);
    pack(rows->values, rows->samples, bytes_for_depth(rows->encoding.depth), rows->encoding.big_endian,
         rows->encoded);
    return rows->encoded;
}

void rows_close(struct rows *rows)
{
    free(rows->values);
    free(rows->encoded);
}
