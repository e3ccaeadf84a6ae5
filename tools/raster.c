/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "raster.h"

#include "icc.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>

/* Leaves room to add to a picture's bytes, and to count its bits. */
#define MOST_SAMPLES (SIZE_MAX / 64)

static bool accepts_samples(const struct raster *raster, const j2kcuda_channel *like)
{
    if (like->is_float && like->depth != RASTER_MOST_DEPTH)
        return FAIL(raster->name, "cannot encode %" PRIu32 "-bit floating-point samples, only half floats",
                    like->depth);
    if (like->depth < 1 || like->depth > RASTER_MOST_DEPTH)
        return FAIL(raster->name, "cannot encode %" PRIu32 "-bit samples, only those of 1 to %d bits",
                    like->depth, RASTER_MOST_DEPTH);
    return true;
}

static bool accepts_size(const struct raster *raster, uint32_t width, uint32_t height, uint32_t count)
{
    const uint64_t limit = raster->max_samples < MOST_SAMPLES ? raster->max_samples : MOST_SAMPLES;
    if (width == 0 || height == 0 || count == 0)
        return FAIL(raster->name, "the picture is empty");
    if (count > J2KCUDA_DEFAULT_MAX_COMPONENTS)
        return FAIL(raster->name, "%" PRIu32 " channels are more than JPEG 2000's %d", count,
                    J2KCUDA_DEFAULT_MAX_COMPONENTS);
    if ((uint64_t)width * height > limit / count)
        return FAIL(raster->name,
                    "%" PRIu32 "x%" PRIu32 "x%" PRIu32 " samples are over the limit of %" PRIu64
                    "; see --max-samples",
                    width, height, count, limit);
    return true;
}

static j2kcuda_sample_type type_for(const j2kcuda_channel *channel)
{
    if (channel->is_float)
        return J2KCUDA_SAMPLE_F16;
    if (channel->depth > 8)
        return channel->is_signed ? J2KCUDA_SAMPLE_I16 : J2KCUDA_SAMPLE_U16;
    return channel->is_signed ? J2KCUDA_SAMPLE_I8 : J2KCUDA_SAMPLE_U8;
}

bool raster_describe(struct raster *raster, uint32_t width, uint32_t height, uint32_t count,
                     j2kcuda_channel like)
{
    if (!accepts_samples(raster, &like) || !accepts_size(raster, width, height, count))
        return false;
    raster->channels = allocate(raster->name, count, sizeof *raster->channels);
    if (!raster->channels)
        return false;
    like.step_x = like.step_y = 1;
    like.is_signed |= like.is_float;
    for (uint32_t c = 0; c < count; c++)
        raster->channels[c] = like;
    raster->width = width;
    raster->height = height;
    raster->channel_count = count;
    raster->sample_type = type_for(&like);
    raster_measure(raster);
    return true;
}

/* How many multiples of `step` lie in the `length` numbers from `origin` on. */
static uint32_t multiples(uint64_t origin, uint64_t length, uint64_t step)
{
    return (uint32_t)((origin + length + step - 1) / step - (origin + step - 1) / step);
}

void raster_measure(struct raster *raster)
{
    raster->bytes = 0;
    for (uint32_t c = 0; c < raster->channel_count; c++) {
        j2kcuda_channel *channel = &raster->channels[c];
        channel->width = multiples(raster->origin_x, raster->width, channel->step_x);
        channel->height = multiples(raster->origin_y, raster->height, channel->step_y);
        raster->bytes += (size_t)channel->width * channel->height * raster_sample_bytes(raster);
    }
}

bool raster_allocate(struct raster *raster)
{
    raster->pixels = allocate(raster->name, raster->bytes, 1);
    return raster->pixels != NULL;
}

uint32_t raster_colours(const struct raster *raster)
{
    if (raster->colour_space == J2KCUDA_COLOUR_CMYK)
        return 4;
    return raster->colour_space == J2KCUDA_COLOUR_GREY || raster->channel_count < 3 ? 1 : 3;
}

void raster_set_colours(struct raster *raster, j2kcuda_colour_space space)
{
    raster->colour_space = space;
    const uint32_t colours = raster_colours(raster);
    for (uint32_t c = 0; c < colours && colours < raster->channel_count; c++) {
        raster->channels[c].role = J2KCUDA_ROLE_COLOUR;
        raster->channels[c].colour = c + 1;
    }
}

bool raster_set_profile(struct raster *raster, const uint8_t *profile, size_t length)
{
    static const j2kcuda_colour_model models[] = {
        [1] = J2KCUDA_MODEL_GREY, [3] = J2KCUDA_MODEL_RGB, [4] = J2KCUDA_MODEL_CMYK};
    /* A file has one colour space, and sYCC is the one that the samples cannot do without. */
    if (raster->colour_space == J2KCUDA_COLOUR_SYCC) {
        raster->losses |= LOSS_PROFILE;
        return true;
    }
    if (!icc_is_usable(raster->name, profile, length, models[raster_colours(raster)]))
        return true;
    raster->profile = allocate(raster->name, length, 1);
    if (!raster->profile)
        return false;
    memcpy(raster->profile, profile, length);
    raster->profile_length = length;
    return true;
}

static bool look_up(const struct raster *indexes, const uint16_t *table, uint32_t entries, uint32_t columns,
                    const struct raster *raster)
{
    size_t stored = 0;
    for (size_t i = 0, count = raster_samples(indexes); i < count; i += indexes->channel_count) {
        const uint32_t index = raster_get(indexes, i);
        if (index >= entries)
            return FAIL(raster->name,
                        "the file is damaged: a pixel is beyond the palette's %" PRIu32 " colours", entries);
        for (uint32_t c = 0; c < columns; c++)
            raster_put(raster, stored++, table[index * columns + c]);
        for (uint32_t c = 1; c < indexes->channel_count; c++)
            raster_put(raster, stored++, raster_get(indexes, i + c));
    }
    return true;
}

bool raster_apply_palette(struct raster *raster, const uint16_t *table, uint32_t entries, uint32_t columns,
                          uint32_t depth)
{
    struct raster indexes = *raster;
    const uint32_t others = indexes.channel_count - 1;
    const uint32_t other_depth = others ? indexes.channels[1].depth : 0;
    *raster =
        (struct raster){.name = indexes.name, .max_samples = indexes.max_samples, .losses = indexes.losses};
    const bool ok = raster_describe(raster, indexes.width, indexes.height, columns + others,
                                    (j2kcuda_channel){.depth = depth > other_depth ? depth : other_depth}) &&
                    raster_allocate(raster) && look_up(&indexes, table, entries, columns, raster);
    for (uint32_t c = 0; ok && c < raster->channel_count; c++)
        raster->channels[c].depth = c < columns ? depth : other_depth;
    raster_free(&indexes);
    return ok;
}

void raster_order_bytes(struct raster *raster, bool are_big_endian)
{
    if (raster_sample_bytes(raster) == 1 || are_big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return;
    void *pixels = raster->pixels;
    uint16_t *samples = pixels;
    for (size_t i = 0, count = raster_samples(raster); i < count; i++)
        samples[i] = (uint16_t)(samples[i] << 8 | samples[i] >> 8);
}

uint32_t raster_greatest(const struct raster *raster)
{
    uint32_t greatest = 0;
    for (size_t i = 0, count = raster_samples(raster); i < count; i++) {
        const uint32_t sample = raster_get(raster, i);
        greatest = sample > greatest ? sample : greatest;
    }
    return greatest;
}

void raster_fill_encoding(const struct raster *raster, j2kcuda_encoding *encoding)
{
    encoding->width = raster->width;
    encoding->height = raster->height;
    encoding->origin_x = raster->origin_x;
    encoding->origin_y = raster->origin_y;
    encoding->channel_count = raster->channel_count;
    encoding->sample_type = raster->sample_type;
    encoding->channels = raster->channels;
    encoding->host_pixels = raster->pixels;
    encoding->layout = raster->layout;
    encoding->colour_space = raster->colour_space;
    if (raster->profile && encoding->container == J2KCUDA_CONTAINER_JPH) {
        encoding->colour_space = J2KCUDA_COLOUR_ICC;
        encoding->icc_profile = raster->profile;
        encoding->icc_profile_length = raster->profile_length;
    }
}

void raster_free(struct raster *raster)
{
    free(raster->channels);
    free(raster->pixels);
    free(raster->profile);
    *raster = (struct raster){0};
}
