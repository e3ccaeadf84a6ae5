/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "levels.h"

#include "report.h"

#include <stdlib.h>

/* A half, and a little more so that the errors of doubles do not decide a tie. */
#define ROUNDING 0.500001

struct redrawing {
    pixel_function *function;
    void *user;
    const struct picture *result;
    uint32_t colours, dropped_colours;
    double greatest;
    size_t stored;
};

static double level_of(const j2kcuda_channel *channel, uint32_t value)
{
    if (!channel->is_float)
        return (double)(uint32_t)(value + channel_lift(channel)) / (double)greatest_value(channel->depth);
    const uint32_t bits = channel->depth == 16 ? float_bits_of_half(value) : value;
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static void divide_by_alpha(const struct picture *picture, double *levels)
{
    const uint32_t alpha = picture->shape.channel_count - 1;
    for (uint32_t c = 0; c < alpha && levels[alpha] > 0; c++) {
        levels[c] /= levels[alpha];
        if (!picture->channels[c].is_float)
            levels[c] = level_clipped(levels[c]);
    }
}

bool levels_visit(const struct picture *picture, pixel_function *function, void *user)
{
    const uint32_t count = picture->shape.channel_count;
    const size_t row_samples = (size_t)picture->shape.width * count;
    const bool is_premultiplied = picture_is_premultiplied(picture);
    uint32_t *row = allocate(picture->name, row_samples, sizeof *row);
    double *levels = row ? allocate(picture->name, count, sizeof *levels) : NULL;
    const bool ok = levels != NULL;
    for (uint32_t y = 0; ok && y < picture->shape.height; y++) {
        picture_load(picture, y * row_samples, row_samples, row);
        for (const uint32_t *pixel = row; pixel < row + row_samples; pixel += count) {
            for (uint32_t c = 0; c < count; c++)
                levels[c] = level_of(&picture->channels[c], pixel[c]);
            if (is_premultiplied)
                divide_by_alpha(picture, levels);
            function(user, levels);
        }
    }
    free(row);
    free(levels);
    return ok;
}

/* The earlier picture's channel for channel `c` of the result. */
static uint32_t earlier_channel(const struct redrawing *redrawing, uint32_t c)
{
    return c < redrawing->colours ? c : c + redrawing->dropped_colours;
}

static void redraw_pixel(void *user, double *levels)
{
    struct redrawing *redrawing = user;
    const struct picture *result = redrawing->result;
    void *pixels = result->pixels;
    redrawing->function(redrawing->user, levels);
    for (uint32_t c = 0; c < result->shape.channel_count; c++) {
        const double sample =
            level_clipped(levels[earlier_channel(redrawing, c)]) * redrawing->greatest + ROUNDING;
        if (result->shape.sample_bytes == 1)
            ((uint8_t *)pixels)[redrawing->stored++] = (uint8_t)sample;
        else
            ((uint16_t *)pixels)[redrawing->stored++] = (uint16_t)sample;
    }
}

static void describe_channels(const struct redrawing *redrawing, const struct picture *earlier,
                              uint32_t depth)
{
    const struct picture *result = redrawing->result;
    for (uint32_t c = 0; c < result->shape.channel_count; c++) {
        j2kcuda_channel *channel = &result->channels[c];
        *channel = earlier->channels[earlier_channel(redrawing, c)];
        channel->depth = depth;
        channel->is_signed = channel->is_float = false;
    }
    if (picture_is_premultiplied(earlier))
        result->channels[redrawing->colours].role = J2KCUDA_ROLE_OPACITY;
}

static bool allocate_result(struct picture *result, uint32_t count, uint32_t depth)
{
    j2kcuda_shape *shape = &result->shape;
    const size_t samples = (size_t)shape->width * shape->height * count;
    shape->channel_count = count;
    shape->sample_bytes = bytes_for_depth(depth);
    shape->sample_type = shape->sample_bytes == 1 ? J2KCUDA_SAMPLE_U8 : J2KCUDA_SAMPLE_U16;
    shape->bytes = samples * shape->sample_bytes;
    result->channels = allocate(result->name, count, sizeof *result->channels);
    result->pixels = result->channels ? allocate(result->name, samples, shape->sample_bytes) : NULL;
    return result->pixels != NULL;
}

bool levels_redraw(struct picture *picture, j2kcuda_colour_model model, uint32_t depth,
                   pixel_function *function, void *user)
{
    struct picture result = {
        .name = picture->name, .info = picture->info, .shape = picture->shape, .model = model};
    struct redrawing redrawing = {.function = function,
                                  .user = user,
                                  .result = &result,
                                  .colours = picture_colours(&result),
                                  .dropped_colours = picture_colours(picture) - picture_colours(&result),
                                  .greatest = (double)greatest_value(depth)};
    if (!allocate_result(&result, picture->shape.channel_count - redrawing.dropped_colours, depth) ||
        !levels_visit(picture, redraw_pixel, &redrawing)) {
        picture_free(&result);
        return false;
    }
    describe_channels(&redrawing, picture, depth);
    picture_free(picture);
    *picture = result;
    return true;
}
