/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/job.h"

#include "fixtures/catalogue.h"
#include "htj2k/pinned.h"
#include "support/host_memory.h"
#include "support/tap.h"

#include <math.h>

/* A multiple of every sample's size, and of no wider store's. */
enum {
    GUARD = 260,
    TOKEN_SIZE = 16
};

j2kcuda_request planar_request(struct bytes file)
{
    j2kcuda_request request;
    j2kcuda_request_init(&request, file.data, file.size);
    request.layout = J2KCUDA_LAYOUT_PLANAR;
    return request;
}

j2kcuda_request fixture_request(const char *name)
{
    static struct bytes *files;
    if (!files)
        files = test_allocate(fixture_count * sizeof *files);
    struct bytes *file = &files[fixture_named(name) - fixtures];
    if (!file->data)
        *file = fixture_load(name);
    return planar_request(*file);
}

static size_t sample_step(const struct job *job)
{
    return job->shape.sample_bytes *
           (job->request.layout == J2KCUDA_LAYOUT_PLANAR ? 1 : job->shape.channel_count);
}

static size_t row_step(const struct job *job, uint32_t channel)
{
    return job->request.row_pitch ? job->request.row_pitch : job->channels[channel].width * sample_step(job);
}

static size_t sample_offset(const struct job *job, uint32_t channel, uint32_t x, uint32_t y)
{
    return job->channel_offsets[channel] + y * row_step(job, channel) + x * sample_step(job);
}

static size_t channel_step(const struct job *job, uint32_t channel)
{
    if (job->request.layout != J2KCUDA_LAYOUT_PLANAR)
        return job->shape.sample_bytes;
    return job->request.plane_pitch ? job->request.plane_pitch
                                    : row_step(job, channel) * job->channels[channel].height;
}

static void measure(struct job *job, size_t most)
{
    j2kcuda_shape_init(&job->shape);
    if (j2kcuda_request_measure(&job->request, &job->shape, NULL, 0, NULL) != J2KCUDA_OK ||
        job->shape.bytes > most) {
        j2kcuda_shape_init(&job->shape);
        job->size = TOKEN_SIZE;
        return;
    }
    const uint32_t count = job->shape.channel_count;
    job->size = job->shape.bytes;
    job->channels = test_allocate(count * sizeof *job->channels);
    job->channel_offsets = test_allocate(count * sizeof *job->channel_offsets);
    CHECK_EQUAL(j2kcuda_request_measure(&job->request, &job->shape, job->channels, count, NULL), J2KCUDA_OK);
    for (uint32_t c = 1; c < count; c++)
        job->channel_offsets[c] = job->channel_offsets[c - 1] + channel_step(job, c - 1);
}

static size_t block_size(const struct job *job)
{
    return GUARD + job->size + GUARD;
}

struct job *job_create_within(j2kcuda_request request, enum place place, size_t most)
{
    struct job *job = test_allocate(sizeof *job);
    job->request = request;
    job->status = J2KCUDA_ERROR_INTERNAL;
    measure(job, most);
    job->is_pinned = place == TO_PINNED;
    job->host_block = job->is_pinned ? pinned_filled(block_size(job), UNTOUCHED).data
                                     : memset(test_allocate(block_size(job)), UNTOUCHED, block_size(job));
    job->pixels = job->host_block + GUARD;
    job->request.capacity = job->size;
    job->request.host_pixels = job->pixels;
    job->request.device_pixels = 0;
    if (place == TO_DEVICE && backend.driver) {
        CUDA(cuMemAlloc_v2, &job->device_block, block_size(job));
        CUDA(cuMemsetD8Async, job->device_block, UNTOUCHED, block_size(job), NULL);
        CUDA(cuStreamSynchronize, NULL);
        job->request.host_pixels = NULL;
        job->request.device_pixels = job->device_block + GUARD;
    }
    return job;
}

struct job *job_create(j2kcuda_request request, enum place place)
{
    return job_create_within(request, place, (size_t)1 << 30);
}

void job_free(struct job *job)
{
    if (job->device_block)
        CUDA(cuMemFree_v2, job->device_block);
    if (job->is_pinned)
        pinned_free(&(struct bytes){job->host_block, block_size(job)});
    else
        test_free(job->host_block);
    test_free(job->channel_offsets);
    test_free(job->channels);
    test_free(job);
}

void jobs_free(struct job *const *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        job_free(jobs[i]);
}

void check_untouched(const uint8_t *bytes, size_t size, const char *where)
{
    for (size_t at = 0; at < size; at++) {
        if (bytes[at] != UNTOUCHED) {
            tap_fail("byte %zu %s was written", at, where);
            return;
        }
    }
}

static void check_gaps(const struct job *job)
{
    struct bytes gaps = bytes_copy(job->pixels, job->size);
    for (uint32_t c = 0; job->channels && c < job->shape.channel_count; c++)
        for (uint32_t y = 0; y < job->channels[c].height; y++)
            for (uint32_t x = 0; x < job->channels[c].width; x++)
                memset(gaps.data + sample_offset(job, c, x, y), UNTOUCHED, job->shape.sample_bytes);
    check_untouched(gaps.data, gaps.size, "of the destination, which is in no sample,");
    bytes_free(&gaps);
}

void job_collect(struct job *job)
{
    if (job->device_block)
        CUDA(cuMemcpyDtoH_v2, job->host_block, job->device_block, block_size(job));
    check_untouched(job->host_block, GUARD, "of the guard before the destination");
    check_untouched(job->pixels + job->size, GUARD, "after the destination");
    if (job->request.row_pitch || job->request.plane_pitch || !job->channels)
        check_gaps(job);
}

static double half_value(uint16_t bits)
{
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

double job_sample(const struct job *job, uint32_t channel, uint32_t x, uint32_t y)
{
    const void *sample = job->pixels + sample_offset(job, channel, x, y);
    switch (job->shape.sample_type) {
    case J2KCUDA_SAMPLE_U8:
        return *(const uint8_t *)sample;
    case J2KCUDA_SAMPLE_I8:
        return *(const int8_t *)sample;
    case J2KCUDA_SAMPLE_U16:
        return *(const uint16_t *)sample;
    case J2KCUDA_SAMPLE_I16:
        return *(const int16_t *)sample;
    case J2KCUDA_SAMPLE_U32:
        return *(const uint32_t *)sample;
    case J2KCUDA_SAMPLE_I32:
        return *(const int32_t *)sample;
    case J2KCUDA_SAMPLE_F16:
        return half_value(*(const uint16_t *)sample);
    case J2KCUDA_SAMPLE_F32:
        return *(const float *)sample;
    default:
        return NAN;
    }
}

j2kcuda_batch *jobs_submit(j2kcuda_decoder *decoder, struct job *const *jobs, size_t count, void *stream)
{
    j2kcuda_batch *batch = NULL;
    j2kcuda_error error;
    j2kcuda_request *requests = test_allocate(count * sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = jobs[i]->request;
    if (j2kcuda_decoder_submit(decoder, requests, count, stream, &batch, &error) != J2KCUDA_OK)
        tap_fail("the batch was refused: %s", error.message);
    test_free(requests);
    return batch;
}

bool batch_is_done(j2kcuda_batch *batch)
{
    bool done = false;
    return !CHECK_EQUAL(j2kcuda_batch_poll(batch, &done, NULL), J2KCUDA_OK) || done;
}

j2kcuda_status jobs_finish(j2kcuda_batch *batch, struct job *const *jobs, size_t count)
{
    if (!batch)
        return J2KCUDA_ERROR_INTERNAL;
    j2kcuda_status *statuses = test_allocate(count * sizeof *statuses);
    j2kcuda_error *errors = test_allocate(count * sizeof *errors);
    const j2kcuda_status status = j2kcuda_batch_finish(batch, statuses, errors, NULL);
    for (size_t i = 0; i < count; i++) {
        jobs[i]->status = statuses[i];
        jobs[i]->error = errors[i];
        job_collect(jobs[i]);
    }
    test_free(errors);
    test_free(statuses);
    return status;
}

j2kcuda_status jobs_run_with(j2kcuda_decoder *decoder, struct job *const *jobs, size_t count)
{
    return jobs_finish(jobs_submit(decoder, jobs, count, NULL), jobs, count);
}

static void decode_job(j2kcuda_decoder *decoder, struct job *job)
{
    job->status = j2kcuda_decoder_decode(decoder, &job->request, NULL, &job->error);
    job_collect(job);
}

struct job *decode_with(j2kcuda_decoder *decoder, j2kcuda_request request, enum place place)
{
    struct job *job = job_create(request, place);
    decode_job(decoder, job);
    return job;
}

static void compare_with_cpu(const struct job *job, size_t index)
{
    if (!backend.cpu_decoder)
        return;
    struct job *twin = job_create_within(job->request, TO_HOST, job->size);
    decode_job(backend.cpu_decoder, twin);
    if (twin->status != job->status)
        tap_fail("image %zu: the GPU says %s (%s), the CPU %s (%s)", index, j2kcuda_status_name(job->status),
                 job->status ? job->error.message : "", j2kcuda_status_name(twin->status),
                 twin->status ? twin->error.message : "");
    else if (has_pixels(job) && memcmp(job->pixels, twin->pixels, job->size) != 0)
        tap_fail("image %zu: the GPU's bytes differ from the CPU's", index);
    job_free(twin);
}

j2kcuda_status jobs_run(struct job *const *jobs, size_t count)
{
    const j2kcuda_status status = jobs_run_with(backend.decoder, jobs, count);
    for (size_t i = 0; i < count; i++)
        compare_with_cpu(jobs[i], i);
    return status;
}

struct job *decode_to(j2kcuda_request request, enum place place)
{
    struct job *job = decode_with(backend.decoder, request, place);
    compare_with_cpu(job, 0);
    return job;
}

struct job *decode(j2kcuda_request request)
{
    return decode_to(request, TO_DEVICE);
}
