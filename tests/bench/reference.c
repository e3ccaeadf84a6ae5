/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "reference.h"

#include "report.h"

enum {
    JUNK = 0xA5
};

bool reference_open(struct reference *reference, const struct bench *bench, const struct workload *workload)
{
    *reference = (struct reference){.bench = bench, .workload = workload};
    size_t largest = 1;
    for (size_t i = 0; i < workload->count; i++)
        if (workload->files[i].shape.bytes > largest)
            largest = workload->files[i].shape.bytes;

    j2kcuda_decoder_options options;
    j2kcuda_decoder_options_init(&options);
    options.backend = J2KCUDA_BACKEND_CPU;
    const struct trial_setup setup = {.batch = workload->count, .in_flight = 1};
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_error error;
    struct timing timing;
    const bool ok =
        succeeded(workload->name,
                  j2kcuda_pinned_checkout(bench->context, largest, &reference->window, &error), &error) &&
        succeeded(workload->name, j2kcuda_decoder_create(&options, &decoder, &error), &error) &&
        trial_open(&reference->expected, workload, &setup) &&
        trial_throughput(&reference->expected, trial_runner(&reference->expected, decoder), 0, &timing);
    j2kcuda_decoder_release(decoder);
    return ok;
}

void reference_close(struct reference *reference)
{
    trial_close(&reference->expected);
    j2kcuda_pinned_release(reference->window);
}

static int64_t sample_at(const void *pixels, j2kcuda_sample_type type, size_t index)
{
    switch (type) {
    case J2KCUDA_SAMPLE_U8:
        return ((const uint8_t *)pixels)[index];
    case J2KCUDA_SAMPLE_I8:
        return ((const int8_t *)pixels)[index];
    case J2KCUDA_SAMPLE_U16:
        return ((const uint16_t *)pixels)[index];
    case J2KCUDA_SAMPLE_I16:
        return ((const int16_t *)pixels)[index];
    case J2KCUDA_SAMPLE_U32:
        return ((const uint32_t *)pixels)[index];
    default:
        return ((const int32_t *)pixels)[index];
    }
}

static uint64_t run_distance(const j2kcuda_shape *shape, const uint8_t *expected, const uint8_t *pixels,
                             size_t bytes)
{
    if (memcmp(pixels, expected, bytes) == 0)
        return 0;
    uint64_t greatest = 0;
    for (size_t i = 0, count = bytes / shape->sample_bytes; i < count; i++) {
        const int64_t difference =
            sample_at(pixels, shape->sample_type, i) - sample_at(expected, shape->sample_type, i);
        const uint64_t size = (uint64_t)(difference < 0 ? -difference : difference);
        greatest = size > greatest ? size : greatest;
    }
    return greatest;
}

double reference_squared_error(const struct reference *reference, size_t index, const void *pixels)
{
    const j2kcuda_shape *shape = &reference->workload->files[index].shape;
    const void *expected = reference->expected.requests[index].host_pixels;
    if (memcmp(pixels, expected, shape->bytes) == 0)
        return 0;
    double sum = 0;
    for (size_t i = 0, count = shape->bytes / shape->sample_bytes; i < count; i++) {
        const double difference =
            (double)(sample_at(pixels, shape->sample_type, i) - sample_at(expected, shape->sample_type, i));
        sum += difference * difference;
    }
    return sum;
}

static uint64_t region_distance(const struct reference *reference, size_t index, j2kcuda_region region,
                                const uint8_t *pixels)
{
    const j2kcuda_shape *shape = &reference->workload->files[index].shape;
    const uint8_t *picture = reference->expected.requests[index].host_pixels;
    if (region.width == 0)
        return run_distance(shape, picture, pixels, shape->bytes);
    const size_t pixel_bytes = shape->channel_count * shape->sample_bytes;
    const size_t row_bytes = region.width * pixel_bytes;
    uint64_t greatest = 0;
    for (size_t row = 0; row < region.height; row++) {
        const uint8_t *expected = picture + ((region.y + row) * shape->width + region.x) * pixel_bytes;
        const uint64_t distance = run_distance(shape, expected, pixels + row * row_bytes, row_bytes);
        greatest = distance > greatest ? distance : greatest;
    }
    return greatest;
}

/* NULL on a failure. */
static const uint8_t *download(struct reference *reference, j2kcuda_buffer *buffer, size_t offset,
                               size_t bytes)
{
    j2kcuda_submission *submission = NULL;
    j2kcuda_error error;
    j2kcuda_status status = j2kcuda_submission_begin(reference->bench->stream, &submission, &error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_download(submission, reference->window, 0, buffer, offset, bytes, &error);
    if (!succeeded(reference->workload->name, j2kcuda_submission_end(submission, status, &error), &error))
        return NULL;
    return j2kcuda_pinned_data(reference->window);
}

uint64_t reference_distance(struct reference *reference, size_t index, j2kcuda_buffer *buffer, size_t offset)
{
    const uint8_t *pixels =
        download(reference, buffer, offset, reference->workload->files[index].shape.bytes);
    return pixels ? region_distance(reference, index, (j2kcuda_region){0}, pixels) : UINT64_MAX;
}

bool reference_spoil(const struct reference *reference, const struct trial *trial)
{
    if (trial->host) {
        memset(trial->host, JUNK, trial->pixel_bytes);
        return true;
    }
    j2kcuda_submission *submission = NULL;
    j2kcuda_error error;
    j2kcuda_status status = j2kcuda_submission_begin(reference->bench->stream, &submission, &error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_fill(submission, trial->device, 0, JUNK, trial->pixel_bytes, &error);
    return succeeded(reference->workload->name, j2kcuda_submission_end(submission, status, &error), &error);
}

bool reference_check(struct reference *reference, const struct trial *trial, size_t count)
{
    for (size_t i = 0; i < count && i < trial->count; i++) {
        const j2kcuda_request *request = &trial->requests[i];
        const uint8_t *pixels = request->host_pixels;
        if (!pixels)
            pixels = download(reference, trial->device,
                              (size_t)(request->device_pixels - j2kcuda_buffer_address(trial->device)),
                              request->capacity);
        if (!pixels)
            return false;
        const uint64_t distance =
            region_distance(reference, i % reference->workload->count, request->region, pixels);
        if (distance != 0)
            return FAIL(reference->workload->name,
                        "WRONG PIXELS: image %zu of %zu is up to %.0f off the CPU's", i, trial->count,
                        (double)distance);
    }
    return true;
}
