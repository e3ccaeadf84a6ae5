/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/expect.h"

#include "support/tap.h"

#include <math.h>

bool expect_status(const struct job *job, j2kcuda_status status)
{
    if (job->status != status) {
        tap_fail("the status is %s (%s), expected %s", j2kcuda_status_name(job->status),
                 job->status ? job->error.message : "", j2kcuda_status_name(status));
        return false;
    }
    return status == J2KCUDA_OK || (CHECK_EQUAL(job->error.status, status) && CHECK(job->error.message[0]));
}

static bool expect_channel(const struct job *job, uint32_t channel, expected_sample *expected,
                           const void *data, double tolerance)
{
    for (uint32_t y = 0; y < job->channels[channel].height; y++) {
        for (uint32_t x = 0; x < job->channels[channel].width; x++) {
            const double actual = job_sample(job, channel, x, y);
            const double wanted = expected(data, channel, x, y);
            if (!(fabs(actual - wanted) <= tolerance)) {
                tap_fail("channel %u at %u,%u is %.10g, expected %.10g", channel, x, y, actual, wanted);
                return false;
            }
        }
    }
    return true;
}

static bool expect_pixels(const struct job *job)
{
    const bool partial = job->request.flags & J2KCUDA_ACCEPT_PARTIAL && job->status == J2KCUDA_PARTIAL;
    return (partial || expect_status(job, J2KCUDA_OK)) && CHECK(job->shape.channel_count > 0);
}

bool expect_samples(const struct job *job, expected_sample *expected, const void *data, double tolerance)
{
    bool same = expect_pixels(job);
    for (uint32_t c = 0; same && c < job->shape.channel_count; c++)
        same = expect_channel(job, c, expected, data, tolerance);
    return same;
}

static bool expect_planes(const struct job *job, const struct picture *picture)
{
    bool same = expect_pixels(job) && CHECK_EQUAL(job->shape.channel_count, picture->components);
    for (uint32_t c = 0; same && c < picture->components; c++) {
        const struct plane plane = picture_plane(picture, c, job->request.reduce);
        same = CHECK_EQUAL(job->channels[c].width, plane.width) &&
               CHECK_EQUAL(job->channels[c].height, plane.height);
    }
    return same;
}

double picture_value(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    return (double)picture_sample(picture, channel, x, y);
}

bool expect_picture(const struct job *job, const struct picture *picture)
{
    return expect_planes(job, picture) && expect_samples(job, picture_value, picture, 0);
}

struct stored_plane {
    struct bytes samples;
    size_t start;
    size_t sample_size;
    uint32_t width;
    bool is_signed;
};

static double stored_value(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct stored_plane *plane = data;
    const size_t at = plane->start + ((size_t)y * plane->width + x) * plane->sample_size;
    const double value = bytes_get(plane->samples, at, plane->sample_size);
    (void)channel;
    return plane->is_signed && plane->samples.data[at] >> 7 ? value - ldexp(1, 8 * (int)plane->sample_size)
                                                            : value;
}

bool expect_decoded(const struct job *job, const struct picture *picture, struct bytes samples,
                    uint32_t tolerance)
{
    struct stored_plane stored = {.samples = samples, .is_signed = picture->is_signed};
    bool same = expect_planes(job, picture);
    for (uint32_t c = 0; same && c < picture->components; c++) {
        const struct plane plane = picture_plane(picture, c, job->request.reduce);
        stored.sample_size = codecs_sample_size(plane.depth);
        stored.width = plane.width;
        same = expect_channel(job, c, stored_value, &stored, tolerance);
        stored.start += stored.sample_size * plane.width * plane.height;
    }
    return same && CHECK_EQUAL(stored.start, samples.size);
}

bool expect_fixture(const struct job *job, const char *name)
{
    const struct picture *picture = &fixture_named(name)->picture;
    const struct reference *reference = reference_find(name, job->request.reduce, job->request.layers);
    struct bytes samples = reference ? reference_load(reference) : (struct bytes){0};
    const bool same = reference ? expect_decoded(job, picture, samples, reference->tolerance)
                                : expect_picture(job, picture);
    if (!same)
        tap_fail("that was %s", name);
    bytes_free(&samples);
    return same;
}

struct crop {
    const struct job *whole;
    uint32_t x, y;
};

static double cropped_value(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct crop *crop = data;
    return job_sample(crop->whole, channel, crop->x + x, crop->y + y);
}

/* How many samples, `step` pixels apart on the grid, lie in the first `pixels` from `origin`. */
static uint32_t samples_before(uint32_t origin, uint32_t pixels, uint32_t step)
{
    return divide_up((uint64_t)origin + pixels, step) - divide_up(origin, step);
}

bool expect_crop(const struct job *part, const struct job *whole, const struct picture *picture)
{
    const j2kcuda_region region = part->request.region;
    const uint32_t x0 = divide_up(picture->x0, UINT64_C(1) << part->request.reduce);
    const uint32_t y0 = divide_up(picture->y0, UINT64_C(1) << part->request.reduce);
    bool same = expect_pixels(part) && expect_pixels(whole) &&
                CHECK_EQUAL(part->shape.channel_count, whole->shape.channel_count);
    for (uint32_t c = 0; same && c < part->shape.channel_count; c++) {
        const bool upsampled = part->request.flags & (J2KCUDA_UPSAMPLE | J2KCUDA_RGB);
        const struct plane plane = picture_plane(picture, upsampled ? 0 : c, 0);
        const struct crop crop = {whole, samples_before(x0, region.x, plane.step_x),
                                  samples_before(y0, region.y, plane.step_y)};
        same =
            CHECK_EQUAL(part->channels[c].width, samples_before(x0 + region.x, region.width, plane.step_x)) &&
            CHECK_EQUAL(part->channels[c].height,
                        samples_before(y0 + region.y, region.height, plane.step_y)) &&
            expect_channel(part, c, cropped_value, &crop, 0);
    }
    if (!same)
        tap_fail("that was region %u,%u,%u,%u at reduction %u", region.x, region.y, region.width,
                 region.height, part->request.reduce);
    return same;
}

bool expect_same_bytes(const struct job *job, const struct job *other)
{
    return expect_pixels(job) && expect_pixels(other) && CHECK_EQUAL(job->size, other->size) &&
           CHECK(memcmp(job->pixels, other->pixels, job->size) == 0);
}

bool expect_same_outcome(const struct job *job, const struct job *other)
{
    return expect_status(job, other->status) &&
           (!has_pixels(other) || CHECK(memcmp(job->pixels, other->pixels, other->size) == 0));
}

void expect_refusal(j2kcuda_request request, j2kcuda_status status, const char *words)
{
    struct job *job = decode(request);
    if (expect_status(job, status))
        CHECK_CONTAINS(job->error.message, words);
    job_free(job);
}
