/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoded image in host memory. */
#ifndef J2KCUDA_TOOLS_PICTURE_H
#define J2KCUDA_TOOLS_PICTURE_H

#include <j2kcuda/request.h>

struct picture {
    const char *name; /* of the input, for messages */
    j2kcuda_info info;
    j2kcuda_shape shape;
    j2kcuda_channel *channels;  /* shape.channel_count of them */
    j2kcuda_colour_model model; /* of these channels, so never unknown or YCC */
    uint8_t *pixels;            /* with no gaps */
    bool borrows_pixels;
};

/* How many channels, from the first, are colours. */
uint32_t picture_colours(const struct picture *picture);

/* Whether one channel follows the colours, which is taken for opacity. */
bool picture_has_alpha(const struct picture *picture);
bool picture_is_premultiplied(const struct picture *picture);

uint32_t picture_greatest_depth(const struct picture *picture);
uint32_t picture_float_channels(const struct picture *picture);

/* Widens `count` samples, from number `first` on, to 32 bits of two's complement. */
void picture_load(const struct picture *picture, size_t first, size_t count, uint32_t *values);

/* Frees the channels and the pixels. */
void picture_free(struct picture *picture);

bool channel_is_opacity(const j2kcuda_channel *channel);

/* What to add to a sample so that the lowest is 0. */
uint32_t channel_lift(const j2kcuda_channel *channel);

/* 1, 2 or 4. */
size_t bytes_for_depth(uint32_t depth);

/* 2^depth - 1. */
uint64_t greatest_value(uint32_t depth);

/* Exact, also for a NaN's payload. Only the low 16 bits of `half` count. */
uint32_t float_bits_of_half(uint32_t half);

#endif
