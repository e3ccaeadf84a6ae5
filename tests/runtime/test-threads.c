/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Many threads, and long runs, on one context. */
#include "runtime/rig.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 8,
    ROUNDS = 300,
    WORDS = 64,
    BYTES = WORDS * sizeof(uint32_t)
};

/* One round trip: a value goes up, gains one, and comes back. */
struct trip {
    j2kcuda_submission *work;
    j2kcuda_pinned *block;
    uint32_t value;
};

static j2kcuda_status queue_trip(struct trip *trip, j2kcuda_buffer *buffer)
{
    const j2kcuda_kernel_source source = kernel_source("add_to_words");
    const j2kcuda_kernel *kernel = NULL;
    uint32_t *words = j2kcuda_pinned_data(trip->block);
    for (size_t i = 0; i < WORDS; i++)
        words[i] = trip->value;
    j2kcuda_status status = j2kcuda_kernel_load(context, &source, &kernel, &error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_upload(trip->work, buffer, 0, trip->block, 0, BYTES, &error);
    if (status == J2KCUDA_OK)
        status = queue_addition(trip->work, kernel, buffer, 1, &error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_download(trip->work, trip->block, BYTES, buffer, 0, BYTES, &error);
    return status == J2KCUDA_OK ? j2kcuda_submission_seal(trip->work, &error) : status;
}

static j2kcuda_status start_trip(struct trip *trip, j2kcuda_stream *on, j2kcuda_pool *pool, uint32_t value)
{
    j2kcuda_buffer *buffer = NULL;
    *trip = (struct trip){.value = value};
    j2kcuda_status status = j2kcuda_pool_checkout(pool, BYTES, &buffer, &error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pinned_checkout(context, 2 * BYTES, &trip->block, &error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_begin(on, &trip->work, &error);
    if (status == J2KCUDA_OK)
        status = queue_trip(trip, buffer);
    j2kcuda_buffer_release(buffer);
    return status;
}

static j2kcuda_status end_trip(struct trip *trip, j2kcuda_status status)
{
    status = j2kcuda_submission_end(trip->work, status, &error);
    const uint32_t *words = j2kcuda_pinned_data(trip->block);
    if (status == J2KCUDA_OK)
        CHECK(words[WORDS] == trip->value + 1 && words[2 * WORDS - 1] == trip->value + 1);
    j2kcuda_pinned_release(trip->block);
    return status;
}

static j2kcuda_status make_trip(j2kcuda_stream *on, j2kcuda_pool *pool)
{
    static atomic_uint serial;
    struct trip trip;
    return end_trip(&trip, start_trip(&trip, on, pool, atomic_fetch_add(&serial, 2)));
}

static void *use_everything(void *pool)
{
    j2kcuda_stream *own = new_stream(context);
    j2kcuda_owner *owner = NULL;
    j2kcuda_reservation reservation;
    OK(j2kcuda_owner_create(context, "thread", 0, &owner, &error));
    for (size_t round = 0; round < ROUNDS && tap_failures() == 0; round++) {
        OK(j2kcuda_owner_reserve(owner, 0, 1000, &reservation, &error));
        OK(make_trip(round % 2 ? own : stream, pool));
        OK(j2kcuda_owner_commit(owner, round, &error));
        OK(j2kcuda_pinned_audit(context, &error));
        if (round % 16 == 0) {
            OK(j2kcuda_pool_trim(pool, &error));
            OK(j2kcuda_pinned_trim(context, &error));
        }
    }
    OK(j2kcuda_owner_release(owner, &error));
    j2kcuda_stream_release(own);
    return NULL;
}

static void *work_until_quarantine(void *pool)
{
    for (size_t round = 0; j2kcuda_context_check(context, NULL) == J2KCUDA_OK; round++) {
        (void)make_trip(stream, pool);
        if (round % 4 == 0)
            (void)j2kcuda_pool_trim(pool, NULL);
    }
    FAILS(make_trip(stream, pool), POISONED);
    return NULL;
}

static void *make_one_trip(void *pool)
{
    OK(make_trip(stream, pool));
    return NULL;
}

static void *finish_elsewhere(void *submission)
{
    OK(j2kcuda_submission_finish(submission, &error));
    return NULL;
}

static void *release_reference(void *shared)
{
    j2kcuda_context_release(shared);
    return NULL;
}

static size_t resident_bytes(void)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (file) {
        CHECK(fgets(text, sizeof text, file) != NULL);
        (void)fclose(file);
    }
    const char *second_field = strchr(text, ' ');
    return second_field ? strtoul(second_field, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

static void overlap_trips(j2kcuda_stream *const streams[2], j2kcuda_pool *pool, uint32_t count)
{
    struct trip trips[2];
    OK(start_trip(&trips[0], streams[0], pool, 0));
    for (uint32_t i = 1; i < count; i++) {
        OK(start_trip(&trips[i % 2], streams[i % 2], pool, 2 * i));
        OK(end_trip(&trips[(i - 1) % 2], J2KCUDA_OK));
    }
    OK(end_trip(&trips[(count - 1) % 2], J2KCUDA_OK));
}

static void eight_threads_share_one_context(void)
{
    j2kcuda_pool *pool = new_pool(NULL);
    run_threads(THREADS, use_everything, pool);
    CHECK_EQUAL(diagnostics().launches, THREADS * ROUNDS);
    CHECK(pool_state(pool).holds == 0 && pool_state(pool).deferred.now.count == 0);
    CHECK(budget().external == 0 && budget().provisional == 0 && pinned_pool().active.now.count == 0);
    j2kcuda_pool_release(pool);
}

static void ten_thousand_overlapping_submissions_allocate_nothing_once_warm(void)
{
    j2kcuda_stream *const streams[] = {stream, new_stream(context)};
    j2kcuda_pool *pool = new_pool(NULL);
    overlap_trips(streams, pool, 100);
    const size_t resident = resident_bytes();
    const j2kcuda_diagnostics warm = diagnostics();
    const uint64_t allocations = host_memory_usage().attempts;

    overlap_trips(streams, pool, 10000);
    const j2kcuda_diagnostics after = diagnostics();
    CHECK(after.device_allocated.count == 2 && after.pinned_allocated.count == 2);
    CHECK(after.events_created == warm.events_created && after.launches == warm.launches + 10000);
    CHECK_EQUAL(host_memory_usage().attempts, allocations);
    /* The real driver's own heap shows only here. */
    if (!fake)
        CHECK(resident_bytes() < resident + ((size_t)16 << 20));
    j2kcuda_pool_release(pool);
    j2kcuda_stream_release(streams[1]);
}

static void a_submission_may_end_and_tear_down_on_another_thread(void)
{
    j2kcuda_buffer *buffer = new_buffer(16);
    j2kcuda_submission *work = begin_filling(buffer, 1);
    j2kcuda_buffer_release(buffer);
    close_context();
    run_threads(1, finish_elsewhere, work);
}

static void racing_releases_tear_down_once(void)
{
    j2kcuda_context *shared = new_context(J2KCUDA_CONTEXT_OWNED);
    for (size_t i = 1; i < THREADS; i++)
        j2kcuda_context_retain(shared);
    run_threads(THREADS, release_reference, shared);
    CHECK_EQUAL(fake->calls("cuCtxDestroy_v2"), 1);
}

static void a_thread_stuck_in_the_driver_holds_up_no_other(void)
{
    static const char *const calls[] = {"cuEventSynchronize", "cuLaunchKernel", "cuMemcpyHtoDAsync_v2",
                                        "cuMemAlloc_v2",      "cuMemHostAlloc", "cuMemFree_v2",
                                        "cuMemFreeHost"};
    const j2kcuda_pool_options uncached = {.size = sizeof uncached};
    j2kcuda_context_options options = default_options();
    options.pinned_cache_blocks = 0;
    reopen_context(&options);
    j2kcuda_pool *pool = new_pool(&uncached);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        fake->block(calls[i]);
        const pthread_t thread = start_thread(make_one_trip, pool);
        CHECK(fake->wait_until_blocked());
        make_one_trip(pool);
        fake->unblock();
        join_thread(thread);
    }
    j2kcuda_pool_release(pool);
}

static void quarantine_is_seen_at_once_while_another_thread_waits(void)
{
    j2kcuda_pool *pool = new_pool(NULL);
    make_one_trip(pool);
    fake->block("cuEventSynchronize");
    const pthread_t thread = start_thread(make_one_trip, pool);
    CHECK(fake->wait_until_blocked());
    quarantine();
    mark_calls();
    FAILS(make_trip(stream, pool), POISONED);
    CHECK_CALLS("");
    fake->unblock();
    join_thread(thread);
    j2kcuda_pool_release(pool);
}

static void faults_among_many_threads_leave_the_books_straight(void)
{
    for (uint64_t nth = 1; nth < 600 && tap_failures() == 0; nth += 7) {
        fake->clear_faults();
        reopen_context(NULL);
        j2kcuda_pool *pool = new_pool(NULL);
        fake->inject((struct fakecuda_fault){.nth = nth / 2, .code = CU_OUT_OF_MEMORY});
        fake->inject((struct fakecuda_fault){.nth = nth + 1, .code = CU_ILLEGAL_ADDRESS, .repeat = true});
        run_threads(4, work_until_quarantine, pool);
        CHECK_EQUAL(pinned_pool().active.now.count, 0);
        j2kcuda_pool_release(pool);
        close_context();
    }
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(eight_threads_share_one_context);
    CASE(ten_thousand_overlapping_submissions_allocate_nothing_once_warm);
    CASE(a_submission_may_end_and_tear_down_on_another_thread);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(racing_releases_tear_down_once);
    CASE(a_thread_stuck_in_the_driver_holds_up_no_other);
    CASE(quarantine_is_seen_at_once_while_another_thread_waits);
    CASE(faults_among_many_threads_leave_the_books_straight);
}

int main(void)
{
    on_each_driver(on_any_driver);
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
