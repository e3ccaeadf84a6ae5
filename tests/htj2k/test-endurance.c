/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoder in steady use, and in use by many threads. */
#include "htj2k/expect.h"
#include "support/host_memory.h"
#include "support/tap.h"

#include <pthread.h>
#include <sys/resource.h>

enum {
    WARM_UP = 20,
    THREADS = 8,
    WORKER_SCRATCH = 512 << 10
};

static const char *const names[] = {"ht-tiny.j2c", "classic-tiny.j2c", "ht-lossy-signed.j2c", "ht-420.j2c"};

struct round_trip {
    struct job *jobs[COUNT_OF(names)];
    j2kcuda_batch *batch;
};

static void open_trip(struct round_trip *trip)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        trip->jobs[i] = job_create(fixture_request(names[i]), i % 2 ? TO_HOST : TO_DEVICE);
    trip->batch = NULL;
}

static void submit_trip(struct round_trip *trip, j2kcuda_decoder *decoder, void *stream)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct job *job = trip->jobs[i];
        memset(job->pixels, UNTOUCHED, job->size);
        if (job->device_block)
            CUDA(cuMemsetD8Async, job->request.device_pixels, UNTOUCHED, job->size, stream);
    }
    trip->batch = jobs_submit(decoder, trip->jobs, COUNT_OF(names), stream);
}

static void finish_trip(struct round_trip *trip)
{
    CHECK_EQUAL(jobs_finish(trip->batch, trip->jobs, COUNT_OF(names)), J2KCUDA_OK);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_fixture(trip->jobs[i], names[i]);
}

struct usage {
    uint64_t driver_allocations;
    int64_t host_bytes;
    long resident_kilobytes;
};

static struct usage measure_usage(j2kcuda_decoder *decoder)
{
    j2kcuda_diagnostics counts = {0};
    struct rusage process = {0};
    if (backend.driver)
        CHECK_EQUAL(j2kcuda_context_diagnostics(j2kcuda_decoder_context(decoder), &counts, NULL), J2KCUDA_OK);
    CHECK_EQUAL(getrusage(RUSAGE_SELF, &process), 0);
    return (struct usage){counts.device_allocated.count + counts.pinned_allocated.count +
                              counts.events_created,
                          host_memory_usage().live_bytes, process.ru_maxrss};
}

/* Each trip has a stream of its own, so that reading one's pixels does not wait for the other. */
static void overlap_batches(j2kcuda_decoder *decoder, struct round_trip trips[2], void *streams[2],
                            uint32_t count)
{
    submit_trip(&trips[0], decoder, streams[0]);
    for (uint32_t i = 1; i <= count; i++) {
        if (i < count)
            submit_trip(&trips[i % 2], decoder, streams[i % 2]);
        finish_trip(&trips[(i - 1) % 2]);
    }
}

static void a_warm_decoder_uses_no_more_memory(uint32_t threads)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.threads = threads});
    struct round_trip trips[2];
    void *streams[2] = {NULL, NULL};
    for (size_t i = 0; i < 2; i++) {
        open_trip(&trips[i]);
        if (backend.driver)
            CUDA(cuStreamCreate, &streams[i], CU_NON_BLOCKING);
    }
    overlap_batches(decoder, trips, streams, WARM_UP);
    const struct usage warm = measure_usage(decoder);
    overlap_batches(decoder, trips, streams,
                    setting("J2KCUDA_TEST_BATCHES", backend_is_hardware() ? 10000 : 200));
    const struct usage after = measure_usage(decoder);
    CHECK_EQUAL(after.driver_allocations, warm.driver_allocations);
    /* A worker that got its first share of the work late has taken its scratch memory since. */
    CHECK(after.host_bytes - warm.host_bytes <= (threads - 1) * (int64_t)WORKER_SCRATCH);
    if (backend_is_hardware())
        CHECK(after.resident_kilobytes - warm.resident_kilobytes < 8 << 10);
    for (size_t i = 0; i < 2; i++) {
        jobs_free(trips[i].jobs, COUNT_OF(names));
        if (backend.driver)
            CUDA(cuStreamDestroy_v2, streams[i]);
    }
    j2kcuda_decoder_release(decoder);
}

static void *decode_repeatedly(void *decoder)
{
    struct round_trip trip;
    open_trip(&trip);
    for (int round = 0; round < (backend_is_hardware() ? 200 : 5); round++) {
        submit_trip(&trip, decoder, round % 2 ? (void *)CU_PER_THREAD_STREAM : NULL);
        finish_trip(&trip);
    }
    jobs_free(trip.jobs, COUNT_OF(names));
    return NULL;
}

static void run_threads(j2kcuda_decoder *const *decoders, size_t decoder_count)
{
    pthread_t threads[THREADS];
    size_t started = 0;
    while (started < THREADS && CHECK_EQUAL(pthread_create(&threads[started], NULL, decode_repeatedly,
                                                           decoders[started % decoder_count]),
                                            0))
        started++;
    while (started)
        CHECK_EQUAL(pthread_join(threads[--started], NULL), 0);
}

static void threads_may_share_a_decoder(void)
{
    run_threads(&backend.decoder, 1);
}

static void decoders_on_different_threads_may_share_a_context(void)
{
    const j2kcuda_decoder_options options = {.context = j2kcuda_decoder_context(backend.decoder),
                                             .threads = 2};
    j2kcuda_decoder *decoders[THREADS / 2];
    for (size_t i = 0; i < COUNT_OF(decoders); i++) {
        decoders[i] = backend_decoder(options);
        CHECK(j2kcuda_decoder_context(decoders[i]) == options.context);
    }
    run_threads(decoders, COUNT_OF(decoders));
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        j2kcuda_decoder_release(decoders[i]);
}

static void run_cases(void)
{
    RUN_WITH(a_warm_decoder_uses_no_more_memory, 1);
    RUN_WITH(a_warm_decoder_uses_no_more_memory, 3);
    RUN(threads_may_share_a_decoder);
    RUN(decoders_on_different_threads_may_share_a_context);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
