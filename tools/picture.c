/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "picture.h"

#include <stdlib.h>

uint32_t picture_colours(const struct picture *picture)
{
    if (picture->model == J2KCUDA_MODEL_GREY)
        return 1;
    return picture->model == J2KCUDA_MODEL_CMYK ? 4 : 3;
}

bool picture_has_alpha(const struct picture *picture)
{
    return picture->shape.channel_count == picture_colours(picture) + 1;
}

bool picture_is_premultiplied(const struct picture *picture)
{
    return picture_has_alpha(picture) &&
           picture->channels[picture_colours(picture)].role == J2KCUDA_ROLE_PREMULTIPLIED_OPACITY;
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

void picture_load(const struct picture *picture, size_t first, size_t count, uint32_t *values)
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

void picture_free(struct picture *picture)
{
    free(picture->channels);
    if (!picture->borrows_pixels)
        free(picture->pixels);
    picture->channels = NULL;
    picture->pixels = NULL;
}

bool channel_is_opacity(const j2kcuda_channel *channel)
{
    return channel->role == J2KCUDA_ROLE_OPACITY || channel->role == J2KCUDA_ROLE_PREMULTIPLIED_OPACITY;
}

uint32_t channel_lift(const j2kcuda_channel *channel)
{
    return channel->is_signed ? UINT32_C(1) << (channel->depth - 1) : 0;
}

size_t bytes_for_depth(uint32_t depth)
{
    if (depth <= 8)
        return 1;
    return depth <= 16 ? 2 : 4;
}

uint64_t greatest_value(uint32_t depth)
{
    return (UINT64_C(1) << depth) - 1;
}

uint32_t float_bits_of_half(uint32_t half)
{
    const uint32_t sign = (half & 0x8000U) << 16;
    const uint32_t exponent = half >> 10 & 0x1FU;
    const uint32_t fraction = half & 0x3FFU;
    if (exponent != 0)
        return sign | (exponent == 0x1FU ? 0xFFU : exponent + 127U - 15U) << 23 | fraction << 13;
    const float subnormal = (float)fraction * 0x1p-24F;
    uint32_t bits = 0;
    memcpy(&bits, &subnormal, sizeof bits);
    return sign | bits;
}
