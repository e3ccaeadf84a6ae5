/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "trial.h"

#include "report.h"
#include "room.h"

#include <stdlib.h>
#include <time.h>

enum {
    MAX_LATENCY_SAMPLES = 1 << 16
};

double clock_seconds(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare_doubles(const void *first, const void *second)
{
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* Knuth's MMIX generator, so that every run and every C library gives the same patches. */
static uint32_t random_below(uint64_t *state, uint32_t bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*state >> 32) * bound >> 32);
}

static void choose_patch(j2kcuda_request *request, const j2kcuda_shape *shape, uint32_t side,
                         uint64_t *random)
{
    const uint32_t x = random_below(random, shape->width - side + 1);
    const uint32_t y = random_below(random, shape->height - side + 1);
    request->region = (j2kcuda_region){x, y, side, side};
    request->capacity = (size_t)side * side * shape->channel_count * shape->sample_bytes;
}

/* Fills in the requests but for their addresses, and totals the sizes. */
static bool make_requests(struct trial *trial, size_t *source_bytes)
{
    const struct workload *workload = trial->workload;
    uint64_t random = 1;
    trial->requests = allocate(workload->name, trial->count, sizeof *trial->requests);
    for (size_t i = 0; trial->requests && i < trial->count; i++) {
        const struct workload_file *file = &workload->files[i % workload->count];
        j2kcuda_request *request = &trial->requests[i];
        *request = file->request;
        request->capacity = file->shape.bytes;
        if (trial->setup.pinned_sources)
            request->flags |= J2KCUDA_KEEPS_BYTES;
        if (trial->setup.patch_side)
            choose_patch(request, &file->shape, trial->setup.patch_side, &random);
        if (file->shape.bytes > SIZE_MAX - ROOM_ALIGNMENT ||
            __builtin_add_overflow(*source_bytes, room_for(file->input.length), source_bytes) ||
            __builtin_add_overflow(trial->pixel_bytes, room_for(request->capacity), &trial->pixel_bytes))
            return FAIL(workload->name, "the batch is too large");
    }
    return trial->requests != NULL;
}

static bool place_sources(struct trial *trial, size_t total)
{
    const char *name = trial->workload->name;
    j2kcuda_error error;
    if (!trial->setup.pinned_sources)
        trial->sources = allocate(name, trial->count, sizeof *trial->sources);
    else if (!succeeded(name,
                        j2kcuda_pinned_checkout(trial->setup.context, total, &trial->pinned_sources, &error),
                        &error))
        return false;
    if (!trial->sources && !trial->pinned_sources)
        return false;

    size_t offset = 0;
    for (size_t i = 0; i < trial->count; i++) {
        j2kcuda_request *request = &trial->requests[i];
        if (trial->sources)
            trial->sources[i] = allocate(name, request->length, 1);
        uint8_t *copy = trial->sources ? trial->sources[i]
                                       : (uint8_t *)j2kcuda_pinned_data(trial->pinned_sources) + offset;
        if (!copy)
            return false;
        request->bytes = memcpy(copy, request->bytes, request->length);
        offset += room_for(request->length);
    }
    return true;
}

static bool allocate_destinations(struct trial *trial)
{
    const char *name = trial->workload->name;
    j2kcuda_context *context = trial->setup.context;
    j2kcuda_error error;
    if (!context || trial->setup.pixels == TRIAL_PAGEABLE) {
        trial->host = allocate(name, trial->pixel_bytes, 1);
        return trial->host != NULL;
    }
    const j2kcuda_status status =
        trial->setup.pixels == TRIAL_PINNED
            ? j2kcuda_pinned_checkout(context, trial->pixel_bytes, &trial->pinned_pixels, &error)
            : j2kcuda_buffer_create(context, trial->pixel_bytes, &trial->device, &error);
    trial->host = j2kcuda_pinned_data(trial->pinned_pixels);
    return succeeded(name, status, &error);
}

static void free_destinations(struct trial *trial)
{
    if (!trial->pinned_pixels)
        free(trial->host);
    j2kcuda_pinned_release(trial->pinned_pixels);
    j2kcuda_buffer_release(trial->device);
    trial->host = NULL;
    trial->pinned_pixels = NULL;
    trial->device = NULL;
}

static bool place_destinations(struct trial *trial)
{
    if (!allocate_destinations(trial))
        return false;

    size_t offset = 0;
    for (size_t i = 0; i < trial->count; i++) {
        trial->requests[i].host_pixels = trial->host ? trial->host + offset : NULL;
        trial->requests[i].device_pixels = trial->host ? 0 : j2kcuda_buffer_address(trial->device) + offset;
        offset += room_for(trial->requests[i].capacity);
    }
    return true;
}

bool trial_open(struct trial *trial, const struct workload *workload, const struct trial_setup *setup)
{
    *trial = (struct trial){.workload = workload, .setup = *setup};
    if (__builtin_mul_overflow(setup->batch, setup->in_flight, &trial->count))
        return FAIL(workload->name, "the batch is too large");
    j2kcuda_error error;
    for (size_t i = 0; setup->context && i < setup->in_flight; i++)
        if (!succeeded(workload->name, j2kcuda_stream_create(setup->context, &trial->streams[i], &error),
                       &error))
            return false;
    size_t source_bytes = 0;
    return make_requests(trial, &source_bytes) && (setup->patch_side || place_sources(trial, source_bytes)) &&
           place_destinations(trial);
}

void trial_close(struct trial *trial)
{
    for (size_t i = 0; i < TRIAL_MAX_IN_FLIGHT; i++)
        j2kcuda_stream_release(trial->streams[i]);
    for (size_t i = 0; trial->sources && i < trial->count; i++)
        free(trial->sources[i]);
    free(trial->sources);
    j2kcuda_pinned_release(trial->pinned_sources);
    free_destinations(trial);
    free(trial->requests);
    *trial = (struct trial){0};
}

bool trial_move_pixels(struct trial *trial, enum trial_place place)
{
    if (place == trial->setup.pixels && (trial->host || trial->device))
        return true;
    free_destinations(trial);
    trial->setup.pixels = place;
    return place_destinations(trial);
}

static j2kcuda_status submit(struct runner runner, size_t first, size_t count, j2kcuda_stream *stream,
                             j2kcuda_batch **batch, j2kcuda_error *error)
{
    const uint8_t *requests = (const uint8_t *)runner.requests + first * runner.requests->size;
    return runner.submit(runner.decoder, (const j2kcuda_request *)requests, count,
                         j2kcuda_stream_handle(stream), batch, error);
}

/* Finishes a batch, if there is one. `status` and `error` bring in the outcome so far. */
static j2kcuda_status finish(struct runner runner, j2kcuda_batch **batch, j2kcuda_status status,
                             j2kcuda_error *error)
{
    const j2kcuda_status own =
        *batch ? runner.finish(*batch, NULL, NULL, status == J2KCUDA_OK ? error : NULL) : J2KCUDA_OK;
    *batch = NULL;
    return status == J2KCUDA_OK ? own : status;
}

bool trial_latency(const struct trial *trial, struct runner runner, double seconds, struct timing *timing)
{
    const struct workload *workload = trial->workload;
    const size_t least = workload->count < trial->count ? workload->count : trial->count;
    double *times = allocate(workload->name, MAX_LATENCY_SAMPLES, sizeof *times);
    if (!times)
        return false;

    j2kcuda_status status = J2KCUDA_OK;
    j2kcuda_error error;
    size_t count = 0;
    const double end = clock_seconds() + seconds;
    do {
        const double start = clock_seconds();
        j2kcuda_batch *batch;
        status = submit(runner, count % trial->count, 1, trial->streams[0], &batch, &error);
        status = finish(runner, &batch, status, &error);
        times[count++] = (clock_seconds() - start) * 1e3;
    } while (status == J2KCUDA_OK && count < MAX_LATENCY_SAMPLES && (count < least || clock_seconds() < end));
    *timing = (struct timing){.images = count, .value = median(times, count)};
    free(times);
    return succeeded(workload->name, status, &error);
}

bool trial_throughput(const struct trial *trial, struct runner runner, double seconds, struct timing *timing)
{
    const struct trial_setup *setup = &trial->setup;
    j2kcuda_batch *batches[TRIAL_MAX_IN_FLIGHT] = {0};
    j2kcuda_status status = J2KCUDA_OK;
    j2kcuda_error error;
    size_t round = 0;
    const double start = clock_seconds();
    for (; status == J2KCUDA_OK && (round < setup->in_flight || clock_seconds() < start + seconds); round++) {
        const size_t turn = setup->in_flight > 1 ? round % setup->in_flight : 0;
        status = finish(runner, &batches[turn], status, &error);
        if (status == J2KCUDA_OK)
            status = submit(runner, turn * setup->batch, setup->batch, trial->streams[turn], &batches[turn],
                            &error);
    }
    for (size_t turn = 0; turn < TRIAL_MAX_IN_FLIGHT; turn++)
        status = finish(runner, &batches[turn], status, &error);
    timing->images = round * setup->batch;
    timing->value = (double)timing->images / (clock_seconds() - start);
    return succeeded(trial->workload->name, status, &error);
}
