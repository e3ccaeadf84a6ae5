/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "writing/chance.h"

#include "fixtures/picture.h"
#include "fixtures/random.h"

#include <math.h>

enum {
    MOST_SAMPLES = 12000,
    MOST_TILE_COMPONENTS = 60,
    MOST_TILE_PARTS = 255
};

static uint32_t at_most(uint32_t value, uint32_t most)
{
    return value < most ? value : most;
}

static uint32_t choose_side(uint64_t *random, uint32_t most)
{
    static const uint32_t ranges[] = {1, 4, 40, 70, 140, 140, 300, 1100};
    const uint32_t range = ranges[random_between(random, 0, sizeof ranges / sizeof *ranges - 1)];
    return random_between(random, 1, at_most(range, most));
}

static j2kcuda_sample_type choose_type(uint64_t *random, enum fidelity fidelity)
{
    if (fidelity == EXACT && one_in(random, 10))
        return J2KCUDA_SAMPLE_F16;
    return (j2kcuda_sample_type)random_between(
        random, J2KCUDA_SAMPLE_U8, fidelity == LOSSY_8_BITS ? J2KCUDA_SAMPLE_I8 : J2KCUDA_SAMPLE_I16);
}

static struct subject *choose_picture(uint64_t *random, enum fidelity fidelity)
{
    const uint32_t most_channels = one_in(random, 6) ? 300 : 5;
    const uint32_t channels =
        one_in(random, 3) ? 3 : random_between(random, 1, one_in(random, 2) ? most_channels : 1);
    const uint32_t first = choose_side(random, MOST_SAMPLES / channels);
    const uint32_t second = choose_side(random, MOST_SAMPLES / channels / first);
    const bool is_turned = one_in(random, 2);
    const j2kcuda_sample_type type = choose_type(random, fidelity);
    return subject_create(is_turned ? second : first, is_turned ? first : second, channels, type,
                          (enum content)random_between(random, 0, CONTENTS - 1));
}

/* A signed type holds unsigned channels too, of fewer bits. */
static void choose_depths(uint64_t *random, struct subject *subject)
{
    const j2kcuda_channel whole = subject->channels[0];
    const bool are_alike = !one_in(random, 3);
    for (uint32_t c = 0; c < subject->encoding.channel_count; c++) {
        j2kcuda_channel *channel = &subject->channels[c];
        channel->depth = random_between(random, 1, whole.depth);
        channel->is_signed = whole.is_signed && (channel->depth == whole.depth || !one_in(random, 4));
        if (are_alike)
            *channel = subject->channels[0];
    }
    subject->encoding.channels = subject->channels;
}

/* No step is longer than the picture, so every channel has a sample. */
static void choose_subsampling(uint64_t *random, struct subject *subject)
{
    const uint32_t most = one_in(random, 5) ? UINT8_MAX : 3;
    for (uint32_t c = one_in(random, 4) ? 0 : 1; c < subject->encoding.channel_count; c++) {
        subject->channels[c].step_x = random_between(random, 1, at_most(subject->encoding.width, most));
        subject->channels[c].step_y = random_between(random, 1, at_most(subject->encoding.height, most));
    }
    subject->encoding.channels = subject->channels;
    subject->encoding.layout = J2KCUDA_LAYOUT_PLANAR;
}

static void choose_pitches(uint64_t *random, struct subject *subject)
{
    j2kcuda_encoding *encoding = &subject->encoding;
    const bool is_planar = encoding->layout == J2KCUDA_LAYOUT_PLANAR;
    const size_t size = subject_sample_size(subject);
    const size_t row = size * encoding->width * (is_planar ? 1 : encoding->channel_count);
    if (is_planar && one_in(random, 8)) { /* the planes' rows take turns */
        encoding->plane_pitch = row;
        encoding->row_pitch = row * encoding->channel_count;
        return;
    }
    if (one_in(random, 2))
        encoding->row_pitch = row + size * random_between(random, 0, 19);
    if (is_planar && one_in(random, 2))
        encoding->plane_pitch = (encoding->row_pitch ? encoding->row_pitch : row) * encoding->height +
                                size * random_between(random, 0, 19);
}

static void choose_tiles(uint64_t *random, j2kcuda_encoding *encoding)
{
    const uint32_t most = divide_up(MOST_TILE_COMPONENTS, encoding->channel_count);
    const uint32_t across = random_between(random, 1, at_most(most, 6));
    const uint32_t down = random_between(random, 1, at_most(most / across, 6));
    encoding->tile_width = divide_up(encoding->width, across) + random_between(random, 0, 3);
    encoding->tile_height = divide_up(encoding->height, down) + random_between(random, 0, 3);
}

static void choose_partitions(uint64_t *random, j2kcuda_encoding *encoding)
{
    encoding->levels = random_between(random, 0, one_in(random, 6) ? 32 : 6);
    if (one_in(random, 3))
        choose_tiles(random, encoding);
    if (!one_in(random, 4)) {
        const uint32_t log_first = random_between(random, 2, 10);
        const uint32_t log_second = random_between(random, 2, 12 - log_first);
        const bool is_turned = one_in(random, 4) == (encoding->width > encoding->height);
        encoding->block_width = 1U << (is_turned ? log_second : log_first);
        encoding->block_height = 1U << (is_turned ? log_first : log_second);
    }
    if (one_in(random, 3)) {
        encoding->precinct_width = 1U << random_between(random, 1, one_in(random, 5) ? 15 : 7);
        encoding->precinct_height = 1U << random_between(random, 1, one_in(random, 5) ? 15 : 7);
    }
}

uint32_t random_file_flags(uint64_t *random, j2kcuda_progression order, uint32_t resolutions,
                           uint32_t components)
{
    uint32_t flags = random_between(random, 0, J2KCUDA_WRITE_TLM | J2KCUDA_WRITE_PLT);
    const uint32_t parts = components * (order == J2KCUDA_PROGRESSION_CPRL ? 1 : resolutions);
    if (order <= J2KCUDA_PROGRESSION_RPCL && one_in(random, 3))
        flags |= J2KCUDA_PARTS_BY_RESOLUTION;
    if ((order <= J2KCUDA_PROGRESSION_RLCP || order == J2KCUDA_PROGRESSION_CPRL) &&
        parts <= MOST_TILE_PARTS && one_in(random, 3))
        flags |= J2KCUDA_PARTS_BY_COMPONENT;
    return flags;
}

static void choose_loss(uint64_t *random, struct subject *subject, enum fidelity fidelity)
{
    uint32_t deepest = 0;
    for (uint32_t c = 0; c < subject->encoding.channel_count; c++)
        deepest = subject->channels[c].depth > deepest ? subject->channels[c].depth : deepest;
    if (fidelity == NEARLY_EXACT)
        subject->encoding.step = ldexpf(1, -(int)deepest - 4);
    else if (fidelity == LOSSY_8_BITS && one_in(random, 2))
        subject->encoding.quality = random_between(random, 1, 100);
    else if (fidelity == LOSSY_8_BITS)
        subject->encoding.step = (float)random_between(random, 1, 200) / 1000;
}

struct subject *random_subject(uint32_t seed, enum fidelity fidelity)
{
    uint64_t random = (uint64_t)fidelity << 32 | seed;
    struct subject *subject = choose_picture(&random, fidelity);
    j2kcuda_encoding *encoding = &subject->encoding;
    subject->seed = seed;
    if (one_in(&random, 2)) {
        encoding->origin_x = random_between(&random, 0, one_in(&random, 5) ? 1 << 20 : 70);
        encoding->origin_y = random_between(&random, 0, one_in(&random, 5) ? 1 << 20 : 70);
    }
    if (encoding->sample_type != J2KCUDA_SAMPLE_F16 && one_in(&random, 2))
        choose_depths(&random, subject);
    encoding->layout = one_in(&random, 2) ? J2KCUDA_LAYOUT_PLANAR : J2KCUDA_LAYOUT_INTERLEAVED;
    if (one_in(&random, 4))
        choose_subsampling(&random, subject);
    choose_pitches(&random, subject);
    choose_partitions(&random, encoding);
    choose_loss(&random, subject, fidelity);
    encoding->progression =
        (j2kcuda_progression)random_between(&random, J2KCUDA_PROGRESSION_LRCP, J2KCUDA_PROGRESSION_CPRL);
    encoding->flags =
        random_file_flags(&random, encoding->progression, encoding->levels + 1, encoding->channel_count);
    encoding->transform = one_in(&random, 4) ? J2KCUDA_TRANSFORM_OFF : J2KCUDA_TRANSFORM_AUTO;
    encoding->container = one_in(&random, 4) ? J2KCUDA_CONTAINER_JPH : J2KCUDA_CONTAINER_NONE;
    subject_paint(subject);
    return subject;
}
