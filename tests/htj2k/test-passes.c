/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Placeholder passes, several HT sets, refinement and mixed blocks, which no encoder at hand writes. The one
 * block of a fixture is announced in other ways, and the standard says what each must give.
 */
#include "htj2k/expect.h"
#include "htj2k/synthetic.h"
#include "support/tap.h"

enum {
    WIDTH = 37,
    HEIGHT = 23,
    STRIPE = 4,
    HALF_REFINEMENT = 160
};

static const struct picture *source;
static struct bytes cleanup;
static uint32_t missing; /* with missing + 1 planes, the cleanup pass ends at the lowest */

static struct job *decode_block(struct synthetic image, uint32_t missing_planes, bool is_ht,
                                const struct packet *packets, uint32_t layers)
{
    image.width = WIDTH;
    image.height = HEIGHT;
    image.depth = 12;
    struct bytes stream = synthetic_block_stream(&image, missing_planes, is_ht, packets);
    j2kcuda_request request = planar_request(stream);
    request.layers = layers;
    struct job *job = decode(request);
    bytes_free(&stream);
    return job;
}

static void expect_block(struct job *job, expected_sample *expected)
{
    expect_samples(job, expected, source, 0);
    job_free(job);
}

static double raised_a_plane(double value, double low_bit)
{
    if (value == 0)
        return 0;
    return 2 * value + (value < 0 ? -low_bit : low_bit);
}

static double midpoint_of_a_missing_plane(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    return raised_a_plane(picture_value(picture, channel, x, y), 1);
}

/* The refinement bits alternate from 1, over the non-zero samples in stripe order. */
static double refined(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    const uint32_t place = (y / STRIPE * WIDTH + x) * STRIPE + y % STRIPE;
    uint32_t earlier = 0;
    for (uint32_t i = 0; i < place; i++) {
        const uint32_t row = i / STRIPE / WIDTH * STRIPE + i % STRIPE;
        earlier += row < HEIGHT && picture_sample(picture, 0, i / STRIPE % WIDTH, row) != 0;
    }
    return raised_a_plane(picture_value(picture, channel, x, y), earlier % 2 == 0);
}

static void placeholders_may_share_the_packet_of_the_cleanup(void)
{
    const struct synthetic image = {.planes = missing + 1, .style = STYLE_HT};
    expect_block(decode_block(image, missing - 2, true, &(struct packet){{{7, cleanup}}}, 0), picture_value);
}

static double nothing(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    (void)picture;
    (void)channel;
    (void)x;
    (void)y;
    return 0;
}

static void placeholders_may_be_spread_over_layers(void)
{
    const struct synthetic image = {.planes = missing + 1, .layers = 4, .style = STYLE_HT};
    const struct packet packets[] = {
        {{{.passes = 2}}}, {{{.passes = 1}}}, {{{.passes = 2}}}, {{{2, cleanup}}}};
    expect_block(decode_block(image, missing - 2, true, packets, 0), picture_value);
    expect_block(decode_block(image, missing - 2, true, packets, 3), nothing);
}

static void a_later_set_replaces_an_earlier_one(void)
{
    const struct synthetic image = {.planes = missing + 2, .layers = 2, .style = STYLE_HT};
    const struct packet packets[] = {{{{1, cleanup}}}, {{{.passes = 2}, {1, cleanup}}}};
    expect_block(decode_block(image, missing, true, packets, 0), picture_value);
    expect_block(decode_block(image, missing, true, packets, 1), midpoint_of_a_missing_plane);
}

static void an_empty_later_set_leaves_the_earlier_one(void)
{
    const struct synthetic image = {.planes = missing + 2, .layers = 2, .style = STYLE_HT};
    const struct packet packets[] = {{{{1, cleanup}}}, {{{.passes = 2}, {.passes = 1}}}};
    expect_block(decode_block(image, missing, true, packets, 0), midpoint_of_a_missing_plane);
}

static void refinement_is_applied_whether_whole_or_split_over_layers(void)
{
    uint8_t bytes[2 * HALF_REFINEMENT] = {0}; /* no new significant samples, then bits read backwards */
    memset(bytes + HALF_REFINEMENT, 0x55, HALF_REFINEMENT);
    const struct packet whole = {{{1, cleanup}, {2, {bytes, sizeof bytes}}}};
    const struct packet split[] = {{{{1, cleanup}, {1, {bytes, HALF_REFINEMENT}}}},
                                   {{{1, {bytes + HALF_REFINEMENT, HALF_REFINEMENT}}}}};
    struct synthetic image = {.planes = missing + 2, .style = STYLE_HT};
    expect_block(decode_block(image, missing, true, &whole, 0), refined);
    image.layers = 2;
    expect_block(decode_block(image, missing, true, split, 0), refined);
    expect_block(decode_block(image, missing, true, split, 1), midpoint_of_a_missing_plane);
}

static void a_mixed_stream_may_hold_either_kind_of_block(void)
{
    struct synthetic image = {.planes = missing + 1, .style = STYLE_MIXED};
    expect_block(decode_block(image, missing, true, &(struct packet){{{1, cleanup}}}, 0), picture_value);

    uint32_t classic_missing = 0;
    struct bytes file = fixture_load("classic-one-block.j2c");
    struct packet packet = {{only_block(file, &classic_missing)}};
    image.planes = classic_missing + (packet.pieces[0].passes + 2) / 3;
    struct job *job = decode_block(image, classic_missing, false, &packet, 0);
    expect_fixture(job, "classic-one-block.j2c");
    job_free(job);
    bytes_free(&packet.pieces[0].data);
    bytes_free(&file);
}

static void expect_corrupt(uint32_t planes, uint32_t missing_planes, struct packet packet)
{
    struct job *job = decode_block((struct synthetic){.planes = planes, .style = STYLE_HT}, missing_planes,
                                   true, &packet, 0);
    expect_status(job, J2KCUDA_ERROR_CORRUPT);
    job_free(job);
}

static void impossible_blocks_are_corrupt(void)
{
    uint8_t long_suffix[] = {0, 0, 0x0F, 0x7F};
    expect_corrupt(missing + 1, missing, (struct packet){{{1, {long_suffix, sizeof long_suffix}}}});
    expect_corrupt(missing + 1, missing, (struct packet){{{1, {cleanup.data, 1}}}});
    expect_corrupt(missing, missing, (struct packet){{{1, cleanup}}}); /* below the lowest plane */
    expect_corrupt(3, 2, (struct packet){{{1, cleanup}}});             /* above the highest */
}

static void run_cases(void)
{
    struct bytes file = fixture_load("ht-one-block.j2c");
    source = &fixture_named("ht-one-block.j2c")->picture;
    cleanup = only_block(file, &missing).data;
    RUN(placeholders_may_share_the_packet_of_the_cleanup);
    RUN(placeholders_may_be_spread_over_layers);
    RUN(a_later_set_replaces_an_earlier_one);
    RUN(an_empty_later_set_leaves_the_earlier_one);
    RUN(refinement_is_applied_whether_whole_or_split_over_layers);
    RUN(a_mixed_stream_may_hold_either_kind_of_block);
    RUN(impossible_blocks_are_corrupt);
    bytes_free(&cleanup);
    bytes_free(&file);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
