/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "picture.h"

#include "report.h"

#include <stdlib.h>

uint32_t picture_colours(const struct picture *picture)
{
    const uint32_t count = picture->shape.channel_count;
    if (picture->rearranged)
        return count >= 3 ? 3 : 1;

    uint32_t labelled = 0;
    while (labelled < count && picture->channels[labelled].role == J2KCUDA_ROLE_COLOUR)
        labelled++;
    if (count >= 4 && picture->info.colour_space == J2KCUDA_COLOUR_CMYK)
        return 4;
    if (labelled == 1 || count < 3 ||
        (picture->info.colour_space == J2KCUDA_COLOUR_GREY && !picture->info.palette_entries))
        return 1;
    return 3;
}

bool picture_has_alpha(const struct picture *picture)
{
    return picture->shape.channel_count == picture_colours(picture) + 1;
}

uint32_t picture_greatest_depth(const struct picture *picture)
{
    uint32_t depth = 1;
    for (uint32_t c = 0; c < picture->shape.channel_count; c++)
        if (picture->channels[c].depth > depth)
            depth = picture->channels[c].depth;
    return depth;
}

uint32_t picture_float_channels(const struct picture *picture)
{
    uint32_t count = 0;
    for (uint32_t c = 0; c < picture->shape.channel_count; c++)
        count += picture->channels[c].is_float;
    return count;
}

size_t bytes_for_depth(uint32_t depth)
{
    if (depth <= 8)
        return 1;
    return depth <= 16 ? 2 : 4;
}

static uint64_t greatest_value(uint32_t depth)
{
    return (UINT64_C(1) << depth) - 1;
}

/* Widens samples to 32 bits of two's complement. */
static void load(const struct picture *picture, size_t first, size_t count, uint32_t *values)
{
    const j2kcuda_sample_type type = picture->shape.sample_type;
    const size_t size = picture->shape.sample_bytes;
    const void *source = picture->pixels + first * size;
    if (size == 1) {
        const uint32_t sign = type == J2KCUDA_SAMPLE_I8 ? 0x80U : 0;
        for (size_t i = 0; i < count; i++)
            values[i] = (((const uint8_t *)source)[i] ^ sign) - sign;
    } else if (size == 2) {
        const uint32_t sign = type == J2KCUDA_SAMPLE_I16 ? 0x8000U : 0;
        for (size_t i = 0; i < count; i++)
            values[i] = (((const uint16_t *)source)[i] ^ sign) - sign;
    } else {
        memcpy(values, source, count * sizeof *values);
    }
}

static void stretch(struct rows *rows)
{
    const uint32_t stride = rows->picture->shape.channel_count;
    const uint64_t to = greatest_value(rows->encoding.depth);
    for (uint32_t c = 0; c < stride; c++) {
        const j2kcuda_channel *channel = &rows->picture->channels[c];
        const uint64_t from = greatest_value(channel->depth);
        const uint32_t offset = channel->is_signed ? (uint32_t)(from / 2 + 1) : 0;
        if (offset != 0 || from != to)
            for (size_t i = c; i < rows->samples; i += stride)
                rows->values[i] = (uint32_t)(((uint32_t)(rows->values[i] + offset) * to + from / 2) / from);
    }
}

static void undo_premultiplication(struct rows *rows)
{
    const struct picture *picture = rows->picture;
    const uint32_t alpha = picture->shape.channel_count - 1;
    if (!picture_has_alpha(picture) || picture->channels[alpha].role != J2KCUDA_ROLE_PREMULTIPLIED_OPACITY)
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
    load(rows->picture, first, rows->samples, rows->values);
    if (rows->encoding.stretch)
        stretch(rows);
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
