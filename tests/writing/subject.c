/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "writing/subject.h"

#include "fixtures/picture.h"
#include "fixtures/random.h"
#include "support/host_memory.h"
#include "support/tap.h"

enum {
    FULL = 16, /* bits of a shade */
    HIGHEST = (1 << FULL) - 1,
    GAP_BYTE = 0x7F,
    OCTAVES = 6
};

static uint32_t scatter(uint32_t seed, uint32_t layer, uint32_t x, uint32_t y)
{
    uint64_t state = ((uint64_t)layer << 48 ^ (uint64_t)y << 24 ^ x) + seed * UINT64_C(0x9E3779B97F4A7C15);
    return (uint32_t)random_next(&state) & HIGHEST;
}

/* Random values, 2^octave apart, with straight slopes between them. */
static uint32_t hills(uint32_t seed, uint32_t octave, uint32_t x, uint32_t y)
{
    const uint32_t side = 1U << octave;
    uint32_t sum = 0;
    for (uint32_t corner = 0; corner < 4; corner++)
        sum += scatter(seed, octave, x / side + corner % 2, y / side + corner / 2) *
               (corner % 2 ? x % side : side - x % side) * (corner / 2 ? y % side : side - y % side);
    return sum >> 2 * octave;
}

/* Channels share all but the broadest hills, as colours share their detail. */
static uint32_t landscape(uint32_t seed, uint32_t channel, uint32_t x, uint32_t y)
{
    uint32_t shade = 0;
    for (uint32_t octave = 0; octave < OCTAVES; octave++)
        shade += hills(seed + (octave == OCTAVES - 1 ? channel : 0), octave, x, y) >> (OCTAVES - octave);
    return shade;
}

/* From 0 to 2^depth - 1. */
static uint32_t level(const struct subject *subject, uint32_t channel, uint32_t x, uint32_t y)
{
    const uint32_t seed = subject->seed;
    const uint32_t depth = subject->channels[channel].depth;
    const uint32_t highest = (1U << depth) - 1;
    const uint32_t middle = 1U << (depth - 1);
    const uint32_t noise = scatter(seed, channel, x, y);
    const uint32_t scale = seed % 3;
    switch (subject->content) {
    case LANDSCAPE:
        return landscape(seed, channel, x, y) >> (FULL - depth);
    case QUILTED:
        return (uint32_t)picture_sample(&(struct picture){.depth = depth}, channel, x, y);
    case CHECKERBOARD:
        return ((x >> scale) + (y >> scale) + channel) % 2 * highest;
    case RESONANT:
        return (((x >> scale) % 4 == 2) + ((y >> scale) % 4 == 2) + channel + seed / 3) % 2 * highest;
    case SPECKLED:
        return noise % 2 * highest;
    case CONSTANT:
        return (uint32_t[]){0, highest, middle}[(seed + channel) % 3];
    case SPARSE:
        return noise % 251 ? middle : noise >> (FULL - depth);
    case FAINT:
        return (middle + noise % 7 / 5 - noise / 7 % 2) & highest;
    case ALL_ONES:
        return noise % 13 ? middle - (middle >> seed % depth) : noise >> (FULL - depth);
    default:
        return noise >> (FULL - depth);
    }
}

double subject_value(const void *subject, uint32_t channel, uint32_t x, uint32_t y)
{
    const j2kcuda_channel *plane = &((const struct subject *)subject)->channels[channel];
    return (double)level(subject, channel, x, y) - (plane->is_signed ? 1 << (plane->depth - 1) : 0);
}

size_t subject_sample_size(const struct subject *subject)
{
    return subject->encoding.sample_type <= J2KCUDA_SAMPLE_I8 ? 1 : 2;
}

static bool is_planar(const struct subject *subject)
{
    return subject->encoding.layout == J2KCUDA_LAYOUT_PLANAR;
}

static size_t sample_step(const struct subject *subject)
{
    return subject_sample_size(subject) * (is_planar(subject) ? 1 : subject->encoding.channel_count);
}

static size_t row_step(const struct subject *subject, uint32_t channel)
{
    const size_t pitch = subject->encoding.row_pitch;
    return pitch ? pitch : subject->channels[channel].width * sample_step(subject);
}

static size_t channel_step(const struct subject *subject, uint32_t channel)
{
    const size_t pitch = subject->encoding.plane_pitch;
    if (!is_planar(subject))
        return subject_sample_size(subject);
    return pitch ? pitch : row_step(subject, channel) * subject->channels[channel].height;
}

size_t subject_offset(const struct subject *subject, uint32_t channel, uint32_t x, uint32_t y)
{
    size_t offset = y * row_step(subject, channel) + x * sample_step(subject);
    for (uint32_t c = 0; c < channel; c++)
        offset += channel_step(subject, c);
    return offset;
}

static void paint_channel(const struct subject *subject, uint32_t channel, uint8_t *corner)
{
    for (uint32_t y = 0; y < subject->channels[channel].height; y++) {
        for (uint32_t x = 0; x < subject->channels[channel].width; x++) {
            const uint16_t bits = (uint16_t)(int32_t)subject_value(subject, channel, x, y);
            uint8_t *sample = corner + y * row_step(subject, channel) + x * sample_step(subject);
            if (subject_sample_size(subject) == 1)
                *sample = (uint8_t)bits;
            else
                memcpy(sample, &bits, sizeof bits);
        }
    }
}

static uint32_t multiples_within(uint32_t origin, uint32_t size, uint32_t step)
{
    return divide_up((uint64_t)origin + size, step) - divide_up(origin, step);
}

void subject_paint(struct subject *subject)
{
    j2kcuda_encoding *encoding = &subject->encoding;
    size_t size = 0;
    size_t corner = 0;
    for (uint32_t c = 0; c < encoding->channel_count; corner += channel_step(subject, c++)) {
        j2kcuda_channel *channel = &subject->channels[c];
        channel->width = multiples_within(encoding->origin_x, encoding->width, channel->step_x);
        channel->height = multiples_within(encoding->origin_y, encoding->height, channel->step_y);
        const size_t end = corner + (channel->height - 1) * row_step(subject, c) +
                           (channel->width - 1) * sample_step(subject) + subject_sample_size(subject);
        size = end > size ? end : size;
    }
    bytes_free(&subject->pixels);
    subject->pixels = bytes_copy(NULL, size);
    encoding->host_pixels = memset(subject->pixels.data, GAP_BYTE, size);
    corner = 0;
    for (uint32_t c = 0; c < encoding->channel_count; corner += channel_step(subject, c++))
        paint_channel(subject, c, subject->pixels.data + corner);
}

struct subject *subject_create(uint32_t width, uint32_t height, uint32_t channel_count,
                               j2kcuda_sample_type type, enum content content)
{
    struct subject *subject = test_allocate(sizeof *subject);
    j2kcuda_encoding_init(&subject->encoding, width, height, channel_count, type);
    subject->content = content;
    subject->channels = test_allocate(channel_count * sizeof *subject->channels);
    for (uint32_t c = 0; c < channel_count; c++)
        subject->channels[c] =
            (j2kcuda_channel){.depth = 8 * (uint32_t)subject_sample_size(subject),
                              .step_x = 1,
                              .step_y = 1,
                              .is_signed = type != J2KCUDA_SAMPLE_U8 && type != J2KCUDA_SAMPLE_U16,
                              .is_float = type == J2KCUDA_SAMPLE_F16};
    subject_paint(subject);
    return subject;
}

void subject_free(struct subject *subject)
{
    bytes_free(&subject->pixels);
    test_free(subject->channels);
    test_free(subject);
}

void subject_describe(const struct subject *subject)
{
    const j2kcuda_encoding *e = &subject->encoding;
    tap_note("seed %u, content %d: %ux%ux%u at %u,%u, type %d, layout %d, pitches %zu and %zu", subject->seed,
             subject->content, e->width, e->height, e->channel_count, e->origin_x, e->origin_y,
             e->sample_type, e->layout, e->row_pitch, e->plane_pitch);
    tap_note("%u levels, blocks %ux%u, tiles %ux%u, precincts %ux%u, order %d, flags %u, transform %d, "
             "container %d, quality %u, step %g, size limit %zu",
             e->levels, e->block_width, e->block_height, e->tile_width, e->tile_height, e->precinct_width,
             e->precinct_height, e->progression, e->flags, e->transform, e->container, e->quality,
             (double)e->step, (size_t)e->size_limit);
    for (uint32_t c = 0; c < e->channel_count && c < 4; c++)
        tap_note("channel %u: %u bits, %s, steps %u,%u", c, subject->channels[c].depth,
                 subject->channels[c].is_signed ? "signed" : "unsigned", subject->channels[c].step_x,
                 subject->channels[c].step_y);
}
