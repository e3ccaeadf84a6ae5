/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Sample types, layouts, pitches and channel choices, in device and in host memory. */
#include "htj2k/expect.h"
#include "support/tap.h"

#include <float.h>
#include <math.h>

struct view {
    const struct picture *picture;
    const j2kcuda_request *request;
};

static double with_signedness(double value, uint32_t depth, j2kcuda_signedness signedness)
{
    const double range = ldexp(1, (int)depth);
    if (signedness == J2KCUDA_SIGNEDNESS_UNSIGNED && value < 0)
        return value + range;
    return signedness == J2KCUDA_SIGNEDNESS_SIGNED && value >= range / 2 ? value - range : value;
}

/* Eleven significant bits, ties to even. */
static double nearest_half(double value)
{
    int exponent = 0;
    const double fraction = frexp(value, &exponent);
    return ldexp(nearbyint(ldexp(fraction, 11)), exponent - 11);
}

static double viewed(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct view *view = data;
    const j2kcuda_request *request = view->request;
    const uint32_t component = request->channels ? request->channels[channel] : channel;
    const struct plane plane = picture_plane(view->picture, component, 0);
    const bool upsampled = request->flags & J2KCUDA_UPSAMPLE;
    double value = picture_value(view->picture, component, upsampled ? x / plane.step_x : x,
                                 upsampled ? y / plane.step_y : y);
    value = with_signedness(value, plane.depth, request->signedness);
    value =
        value * (request->scale ? request->scale[channel] : 1) + (request->bias ? request->bias[channel] : 0);
    return request->sample_type == J2KCUDA_SAMPLE_F16 ? nearest_half(value) : value;
}

/* Returns the type stored. */
static j2kcuda_sample_type expect_view(const char *name, j2kcuda_request request)
{
    const struct view view = {&fixture_named(name)->picture, &request};
    struct job *jobs[] = {job_create(request, TO_DEVICE), job_create(request, TO_HOST)};
    (void)jobs_run(jobs, COUNT_OF(jobs));
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        CHECK_EQUAL(jobs[i]->shape.channel_count,
                    request.channels ? request.channel_count : view.picture->components);
        if (!expect_samples(jobs[i], viewed, &view, 0))
            tap_fail("that was %s as type %d, layout %d, pitch %zu, in %s memory", name, request.sample_type,
                     request.layout, request.row_pitch, i ? "host" : "device");
    }
    const j2kcuda_sample_type type = jobs[0]->shape.sample_type;
    jobs_free(jobs, COUNT_OF(jobs));
    return type;
}

static const struct {
    size_t size;
    double lowest, highest;
} types[] = {
    [J2KCUDA_SAMPLE_U8] = {1, 0, UINT8_MAX},   [J2KCUDA_SAMPLE_I8] = {1, INT8_MIN, INT8_MAX},
    [J2KCUDA_SAMPLE_U16] = {2, 0, UINT16_MAX}, [J2KCUDA_SAMPLE_I16] = {2, INT16_MIN, INT16_MAX},
    [J2KCUDA_SAMPLE_U32] = {4, 0, UINT32_MAX}, [J2KCUDA_SAMPLE_I32] = {4, INT32_MIN, INT32_MAX},
    [J2KCUDA_SAMPLE_F16] = {2, -65504, 65504}, [J2KCUDA_SAMPLE_F32] = {4, -1e38, 1e38},
};

static void try_layouts_and_pitches(const char *name, j2kcuda_request request)
{
    const struct picture *picture = &fixture_named(name)->picture;
    const size_t size = types[request.sample_type].size;
    for (int layout = J2KCUDA_LAYOUT_INTERLEAVED; layout <= J2KCUDA_LAYOUT_PLANAR; layout++) {
        const bool planar = layout == J2KCUDA_LAYOUT_PLANAR;
        const size_t row = size * picture->width * (planar ? 1 : picture->components);
        const size_t pitches[] = {0, row + size, (row + 255) / 256 * 256};
        request.layout = (j2kcuda_layout)layout;
        for (size_t i = 0; i < COUNT_OF(pitches); i++) {
            request.row_pitch = pitches[i];
            request.plane_pitch = planar && i == 1 ? pitches[i] * picture->height + 7 * size : 0;
            CHECK_EQUAL(expect_view(name, request), request.sample_type);
        }
    }
}

static void try_every_type(const char *name, j2kcuda_sample_type native)
{
    tap_begin("%s goes into every type that holds it, and no other", name);
    const struct picture *picture = &fixture_named(name)->picture;
    const double range = ldexp(1, (int)picture->depth);
    const double lowest = picture->is_signed ? -range / 2 : 0;
    j2kcuda_request request = fixture_request(name);
    CHECK_EQUAL(expect_view(name, request), native);
    for (int type = J2KCUDA_SAMPLE_U8; type <= J2KCUDA_SAMPLE_F32; type++) {
        request.sample_type = (j2kcuda_sample_type)type;
        if (lowest >= types[type].lowest && lowest + range - 1 <= types[type].highest)
            try_layouts_and_pitches(name, request);
        else if (type != J2KCUDA_SAMPLE_F16) /* which a scale may bring into range */
            expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "");
    }
    tap_end();
}

/* Every result is exact in single precision, however the two operations are rounded. */
static void floats_get_a_scale_and_bias_for_each_stored_channel(void)
{
    static const float scale[] = {1.0F / 256, -0.375F, 3, 1};
    static const float bias[] = {-0.5F, 100, 0.25F, 0};
    static const uint32_t channels[] = {2, 2, 0, 1};
    j2kcuda_request request = fixture_request("ht-rgb.j2c");
    request.channel_count = 3;
    for (int type = J2KCUDA_SAMPLE_F16; type <= J2KCUDA_SAMPLE_F32; type++) {
        request.sample_type = (j2kcuda_sample_type)type;
        for (int given = 1; given <= 3; given++) {
            request.scale = given & 1 ? scale : NULL;
            request.bias = given & 2 ? bias : NULL;
            try_layouts_and_pitches("ht-rgb.j2c", request);
        }
        j2kcuda_request chosen = request;
        chosen.channels = channels;
        chosen.channel_count = COUNT_OF(channels);
        expect_view("ht-rgb.j2c", chosen);
    }
}

static void a_file_cannot_have_more_channels_than_there_are_scales(void)
{
    static const float scale[] = {1, 2, 3};
    j2kcuda_request request = fixture_request("classic-rgba.j2c");
    request.sample_type = J2KCUDA_SAMPLE_F32;
    request.scale = scale;
    expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "channel_count");
    request.channel_count = COUNT_OF(scale);
    expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "has 4 channels");
}

static double normalised(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct view *view = data;
    const j2kcuda_request *request = view->request;
    const double highest = ldexp(1, (int)picture_plane(view->picture, channel, 0).depth) - 1;
    const double unit = picture_value(view->picture, channel, x, y) / highest;
    return request->scale ? unit * request->scale[channel] + request->bias[channel] : unit;
}

/* The results are at most 4, and are rounded three times. */
static void the_unit_range_follows_each_channels_depth(const char *name)
{
    static const float scale[] = {2, -3, 0.5F};
    static const float bias[] = {-1, 0.25F, 3};
    j2kcuda_request request = fixture_request(name);
    const struct view view = {&fixture_named(name)->picture, &request};
    request.flags = J2KCUDA_UNIT_RANGE;
    expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "half or float");
    request.sample_type = J2KCUDA_SAMPLE_F32;
    request.channel_count = view.picture->components;
    for (int is_scaled = 0; is_scaled <= 1; is_scaled++) {
        request.scale = is_scaled ? scale : NULL;
        request.bias = is_scaled ? bias : NULL;
        struct job *job = job_create(request, TO_DEVICE);
        (void)jobs_run(&job, 1);
        (void)expect_samples(job, normalised, &view, 4 * FLT_EPSILON);
        job_free(job);
    }
}

static void the_unit_range_leaves_a_files_own_floats(void)
{
    j2kcuda_request request = fixture_request("ht-float-rgb.j2c");
    request.sample_type = J2KCUDA_SAMPLE_F32;
    j2kcuda_request ranged = request;
    ranged.flags = J2KCUDA_UNIT_RANGE;
    struct job *jobs[] = {job_create(request, TO_DEVICE), job_create(ranged, TO_DEVICE)};
    CHECK_EQUAL(jobs_run(jobs, COUNT_OF(jobs)), J2KCUDA_OK);
    (void)expect_same_bytes(jobs[0], jobs[1]);
    jobs_free(jobs, COUNT_OF(jobs));
}

/* The picture is 75 x 53 from 5, 7, and so 37 x 26 when it is halved. */
static void the_expected_size_is_the_whole_pictures_when_reduced(void)
{
    static const uint32_t wrong[][2] = {{74, 53}, {75, 54}, {53, 75}, {75, 0}, {0, 53}, {80, 60}};
    j2kcuda_request request = fixture_request("ht-tiles.j2c");
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        request.width = wrong[i][0];
        request.height = wrong[i][1];
        expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "the picture is 75 x 53");
    }
    request.width = 75;
    request.height = 53;
    expect_view("ht-tiles.j2c", request);
    request.reduce = 1;
    expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "is 37 x 26, and 75 x 53 is expected");
    request.width = 37;
    request.height = 26;
    j2kcuda_request part = request;
    part.region = (j2kcuda_region){3, 2, 9, 7};
    struct job *jobs[] = {job_create(request, TO_DEVICE), job_create(part, TO_DEVICE)};
    CHECK_EQUAL(jobs_run(jobs, COUNT_OF(jobs)), J2KCUDA_OK);
    (void)expect_fixture(jobs[0], "ht-tiles.j2c");
    (void)expect_crop(jobs[1], jobs[0], &fixture_named("ht-tiles.j2c")->picture);
    jobs_free(jobs, COUNT_OF(jobs));
    part.width = 9;
    part.height = 7;
    expect_refusal(part, J2KCUDA_ERROR_INVALID_ARGUMENT, "9 x 7 is expected");
}

static void channels_may_be_chosen_reordered_and_repeated(void)
{
    static const struct {
        const char *name;
        size_t count;
        uint32_t channels[6];
    } choices[] = {
        {"ht-rgb.j2c", 1, {1}},
        {"ht-rgb.j2c", 3, {2, 1, 0}},
        {"ht-rgb.j2c", 6, {0, 0, 2, 1, 2, 0}},
        {"ht-12bit.j2c", 3, {0, 0, 0}},
        {"classic-rgba.j2c", 1, {3}},
        {"classic-rgba.j2c", 2, {3, 0}},
        {"ht-420.j2c", 2, {2, 1}},
        {"ht-two-depths.j2c", 2, {1, 0}},
        {"classic-300-components.j2c", 3, {299, 0, 256}},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        j2kcuda_request request = fixture_request(choices[i].name);
        request.channels = choices[i].channels;
        request.channel_count = choices[i].count;
        expect_view(choices[i].name, request);
        request.layout = J2KCUDA_LAYOUT_INTERLEAVED;
        expect_view(choices[i].name, request);
    }
}

static void the_sign_may_be_overridden(void)
{
    j2kcuda_request request = fixture_request("ht-12bit.j2c");
    request.signedness = J2KCUDA_SIGNEDNESS_SIGNED;
    CHECK_EQUAL(expect_view("ht-12bit.j2c", request), J2KCUDA_SAMPLE_I16);
    request.sample_type = J2KCUDA_SAMPLE_F32;
    expect_view("ht-12bit.j2c", request);
    request = fixture_request("ht-signed-12bit.j2c");
    request.signedness = J2KCUDA_SIGNEDNESS_UNSIGNED;
    CHECK_EQUAL(expect_view("ht-signed-12bit.j2c", request), J2KCUDA_SAMPLE_U16);
    request.signedness = J2KCUDA_SIGNEDNESS_SIGNED;
    CHECK_EQUAL(expect_view("ht-signed-12bit.j2c", request), J2KCUDA_SAMPLE_I16);
}

static void subsampled_channels_are_interleaved_only_when_upsampled(void)
{
    j2kcuda_request request = fixture_request("ht-422.j2c");
    request.row_pitch = 100;
    expect_view("ht-422.j2c", request);
    request.row_pitch = 0;
    request.layout = J2KCUDA_LAYOUT_INTERLEAVED;
    expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "");
    request.flags = J2KCUDA_UPSAMPLE;
    request.sample_type = J2KCUDA_SAMPLE_U16;
    try_layouts_and_pitches("ht-422.j2c", request);
}

static void the_capacity_needed_ends_at_the_last_sample(void)
{
    j2kcuda_request request = fixture_request("ht-rgb-16bit.j2c");
    request.row_pitch = 100;
    request.plane_pitch = 5000;
    struct job *job = job_create(request, TO_DEVICE);
    CHECK_EQUAL(job->shape.bytes, 2 * 5000 + 28 * 100 + 35 * 2);
    job->request.capacity--;
    job->status = j2kcuda_decoder_decode(backend.decoder, &job->request, NULL, &job->error);
    expect_status(job, J2KCUDA_ERROR_OUTPUT_TOO_SMALL);
    CHECK(job->error.requested == job->shape.bytes && job->error.available == job->request.capacity);
    job_free(job);
}

/* Each quarter's rows lie between another's, and none may write in the gaps. */
static void regions_may_fill_one_mosaic(enum place place)
{
    enum {
        WIDTH = 67,
        HEIGHT = 45,
        PITCH = 3 * WIDTH
    };
    static const j2kcuda_region quarters[] = {
        {0, 0, 31, 20}, {31, 0, 36, 20}, {0, 20, 6, 25}, {6, 20, 61, 25}};
    j2kcuda_request requests[COUNT_OF(quarters)];
    j2kcuda_request whole = fixture_request("ht-rgb.j2c");
    whole.layout = J2KCUDA_LAYOUT_INTERLEAVED;
    struct job *job = job_create(whole, place);
    for (size_t i = 0; i < COUNT_OF(quarters); i++) {
        const size_t offset = quarters[i].y * PITCH + 3 * quarters[i].x;
        requests[i] = job->request;
        requests[i].region = quarters[i];
        requests[i].row_pitch = PITCH;
        requests[i].capacity = HEIGHT * PITCH - offset;
        if (job->request.device_pixels)
            requests[i].device_pixels += offset;
        else
            requests[i].host_pixels = job->pixels + offset;
    }
    j2kcuda_batch *batch = NULL;
    if (CHECK_EQUAL(j2kcuda_decoder_submit(backend.decoder, requests, COUNT_OF(requests), NULL, &batch, NULL),
                    J2KCUDA_OK))
        job->status = j2kcuda_batch_finish(batch, NULL, NULL, &job->error);
    job_collect(job);
    expect_fixture(job, "ht-rgb.j2c");
    job_free(job);
}

static void run_cases(void)
{
    try_every_type("ht-rgb.j2c", J2KCUDA_SAMPLE_U8);
    try_every_type("ht-1bit.j2c", J2KCUDA_SAMPLE_U8);
    try_every_type("classic-rgba.j2c", J2KCUDA_SAMPLE_U8);
    try_every_type("ht-one-block.j2c", J2KCUDA_SAMPLE_I8);
    try_every_type("ht-two-depths.j2c", J2KCUDA_SAMPLE_U16);
    try_every_type("ht-rgb-16bit.j2c", J2KCUDA_SAMPLE_U16);
    try_every_type("ht-signed-16bit.j2c", J2KCUDA_SAMPLE_I16);
    try_every_type("ht-20bit.j2c", J2KCUDA_SAMPLE_U32);
    try_every_type("ht-signed-24bit.j2c", J2KCUDA_SAMPLE_I32);
    RUN(floats_get_a_scale_and_bias_for_each_stored_channel);
    RUN(a_file_cannot_have_more_channels_than_there_are_scales);
    RUN_WITH(the_unit_range_follows_each_channels_depth, "ht-1bit.j2c");
    RUN_WITH(the_unit_range_follows_each_channels_depth, "ht-two-depths.j2c");
    RUN_WITH(the_unit_range_follows_each_channels_depth, "ht-signed-12bit.j2c");
    RUN_WITH(the_unit_range_follows_each_channels_depth, "ht-32bit.j2c");
    RUN(the_unit_range_leaves_a_files_own_floats);
    RUN(the_expected_size_is_the_whole_pictures_when_reduced);
    RUN(channels_may_be_chosen_reordered_and_repeated);
    RUN(the_sign_may_be_overridden);
    RUN(subsampled_channels_are_interleaved_only_when_upsampled);
    RUN(the_capacity_needed_ends_at_the_last_sample);
    RUN_WITH(regions_may_fill_one_mosaic, TO_DEVICE);
    RUN_WITH(regions_may_fill_one_mosaic, TO_HOST);
    RUN_WITH(regions_may_fill_one_mosaic, TO_PINNED);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
