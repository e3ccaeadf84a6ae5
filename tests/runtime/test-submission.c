/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Queued work, and the ways in which it ends. */
#include "runtime/rig.h"

/* A submission with work in flight on a buffer whose handle is gone, so that ending it frees the buffer. */
static j2kcuda_submission *begin_orphaned(void)
{
    j2kcuda_buffer *buffer = new_buffer(16);
    j2kcuda_submission *submission = begin_filling(buffer, 1);
    j2kcuda_buffer_release(buffer);
    if (fake)
        mark_calls();
    return submission;
}

static j2kcuda_status own_failure(void)
{
    return j2kcuda_error_set(&error, J2KCUDA_ERROR_CORRUPT, "bad input");
}

static j2kcuda_status try_launch(j2kcuda_submission *submission, j2kcuda_dimensions grid,
                                 j2kcuda_dimensions block)
{
    uint64_t nanoseconds = 0;
    void *arguments[] = {&nanoseconds};
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, load_kernel("linger"), 1, 1, arguments);
    launch.grid = grid;
    launch.block = block;
    return j2kcuda_submission_launch(submission, &launch, &error);
}

static const j2kcuda_dimensions one = {1, 1, 1};

static void operations_run_in_order_and_are_counted(void)
{
    j2kcuda_buffer *buffer = new_buffer(24);
    j2kcuda_pinned *block = new_pinned(32);
    uint32_t *words = j2kcuda_pinned_data(block);
    REQUIRE(words != NULL);
    words[6] = 10;
    words[7] = 20;

    j2kcuda_submission *work = begin();
    OK(j2kcuda_submission_fill_words(work, buffer, 0, 0x100, 6, &error));
    OK(j2kcuda_submission_upload(work, buffer, 4, block, 24, 8, &error));
    OK(j2kcuda_submission_fill(work, buffer, 12, 2, 4, &error));
    OK(queue_addition(work, load_kernel("add_to_words"), buffer, 5, &error));
    OK(j2kcuda_submission_copy(work, buffer, 20, buffer, 8, 4, &error));
    OK(j2kcuda_submission_download(work, block, 0, buffer, 0, 16, &error));
    OK(j2kcuda_submission_download_status(work, block, 16, buffer, 16, 8, &error));
    OK(j2kcuda_submission_wait(work, &error));
    CHECK(memcmp(words, (const uint32_t[]){0x105, 15, 25, 0x02020207, 0x105, 25}, 24) == 0);
    FAILS(j2kcuda_submission_fill(work, buffer, 0, 0, 4, &error), INVALID_ARGUMENT);
    OK(j2kcuda_submission_finish(work, &error));
    OK(j2kcuda_context_synchronize(context, &error));

    const j2kcuda_diagnostics counted = diagnostics();
    CHECK(counted.uploads.count == 1 && counted.uploads.bytes == 8 && counted.launches == 1);
    CHECK(counted.downloads.count == 2 && counted.downloads.bytes == 24 &&
          counted.status_downloads.bytes == 8);
    CHECK(counted.event_waits == 1 && counted.stream_waits == 0 && counted.context_waits == 1);
    j2kcuda_pinned_release(block);
    j2kcuda_buffer_release(buffer);
}

static void a_blocking_launch_returns_with_its_work_done(void)
{
    j2kcuda_buffer *buffer = NULL;
    OK(j2kcuda_stream_upload_new(stream, &(uint32_t){40}, 4, &buffer, &error));
    uint64_t address = j2kcuda_buffer_address(buffer);
    void *arguments[] = {&address, &(uint32_t){1}, &(uint32_t){2}};
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, load_kernel("add_to_words"), 1, 32, arguments);
    OK(j2kcuda_stream_run(stream, &launch, &buffer, 1, &error));
    CHECK(diagnostics().event_waits == 2 && (!fake || fake->books().unfinished == 0));
    CHECK_EQUAL(first_word(buffer), 42);
    j2kcuda_buffer_release(buffer);
}

static void geometry_is_checked_at_its_edges(void)
{
    static const j2kcuda_dimensions grids[] = {{0, 1, 1},        {1, 0, 1},     {1, 1, 0},
                                               {1U << 31, 1, 1}, {1, 65536, 1}, {1, 1, 65536}};
    static const j2kcuda_dimensions blocks[] = {{0, 1, 1},    {1, 0, 1},  {1, 1, 0},   {1025, 1, 1},
                                                {1, 1025, 1}, {1, 1, 65}, {33, 32, 1}, {65536, 65536, 1}};
    j2kcuda_submission *work = begin();
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        FAILS(try_launch(work, grids[i], one), INVALID_ARGUMENT);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        FAILS(try_launch(work, one, blocks[i]), INVALID_ARGUMENT);
    OK(try_launch(work, (j2kcuda_dimensions){1, 65535, 1}, one));
    OK(try_launch(work, one, (j2kcuda_dimensions){16, 1, 64}));
    OK(j2kcuda_submission_finish(work, &error));
}

static void statistics_follow_roles_and_merge_with_saturation(void)
{
    void *arguments[] = {&(uint64_t){0}};
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, load_kernel("linger"), 1, 1, arguments);
    j2kcuda_submission *work = begin();
    const j2kcuda_launch_role roles[] = {J2KCUDA_LAUNCH_OTHER, J2KCUDA_LAUNCH_COPY, J2KCUDA_LAUNCH_DECODE,
                                         J2KCUDA_LAUNCH_DECODE};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        launch.role = roles[i];
        OK(j2kcuda_submission_launch(work, &launch, &error));
    }
    const j2kcuda_statistics own = j2kcuda_submission_statistics(work);
    CHECK(own.dispatches == 4 && own.copy_dispatches == 1 && own.decode_dispatches == 2 &&
          !own.hardware_decode);
    j2kcuda_submission_discard(work);

    j2kcuda_statistics total = {UINT64_MAX - 1, 1, UINT64_MAX, true, {0}};
    j2kcuda_statistics_merge(&total, &own);
    CHECK(total.dispatches == UINT64_MAX && total.copy_dispatches == 2 &&
          total.decode_dispatches == UINT64_MAX);
    CHECK(total.hardware_decode);
}

static void polling_never_waits_and_its_yes_is_proof(void)
{
    bool done = true;
    j2kcuda_submission *work = begin();
    queue_delay(work);
    OK(j2kcuda_submission_poll(work, &done, &error));
    CHECK(!done);
    while (!done && OK(j2kcuda_submission_poll(work, &done, &error)))
        continue;
    OK(j2kcuda_submission_finish(work, &error));
    CHECK_EQUAL(diagnostics().event_waits + diagnostics().stream_waits, 0);
}

static void finishing_does_not_wait_for_later_work(void)
{
    bool done = true;
    load_kernel("linger");
    j2kcuda_buffer *buffer = new_buffer(16);
    j2kcuda_submission *first = begin_filling(buffer, 1);
    OK(j2kcuda_submission_seal(first, &error));
    j2kcuda_submission *second = begin();
    queue_delay(second);
    OK(j2kcuda_submission_finish(first, &error));
    CHECK(OK(j2kcuda_submission_poll(second, &done, &error)) && !done);
    j2kcuda_submission_discard(second);
    j2kcuda_buffer_release(buffer);
}

static void a_callers_failure_comes_back_alone_after_proof(void)
{
    j2kcuda_submission *work = begin_orphaned();
    FAILS(j2kcuda_submission_end(work, own_failure(), &error), CORRUPT);
    CHECK(!error.work_in_flight && !error.context_unusable);
    CHECK(diagnostics().device_live.count == 0 && diagnostics().stream_waits == 1);
}

static void a_warm_submission_in_a_scope_makes_only_the_calls_that_it_must(void)
{
    j2kcuda_pool *pool = new_pool(NULL);
    const j2kcuda_kernel *kernel = load_kernel("add_to_words");
    uint64_t allocations = 0;
    for (size_t round = 0; round < 2; round++) {
        j2kcuda_scope scope;
        allocations = host_memory_usage().attempts;
        mark_calls();
        OK(j2kcuda_scope_enter(context, "round", &scope, &error));
        j2kcuda_buffer *buffer = check_out(pool, 4);
        j2kcuda_submission *work = begin();
        OK(j2kcuda_submission_stage(work, buffer, 0, "abc", 4, &error));
        OK(queue_addition(work, kernel, buffer, 1, &error));
        j2kcuda_buffer_release(buffer);
        OK(j2kcuda_scope_leave(&scope, j2kcuda_submission_finish(work, &error), &error));
    }
    CHECK_CALLS("cuMemcpyHtoDAsync_v2 cuLaunchKernel cuEventRecord cuEventSynchronize");
    CHECK_EQUAL(call_count_since_mark(), 8);
    CHECK_EQUAL(host_memory_usage().attempts, allocations);
    j2kcuda_pool_release(pool);
}

static void a_refused_launch_seeks_proof_once_and_fails_the_submission(void)
{
    load_kernel("linger");
    j2kcuda_submission *work = begin_orphaned();
    fail_next("cuLaunchKernel", 701);
    FAILS(try_launch(work, one, one), DRIVER);
    CHECK(!error.work_in_flight && !error.context_unusable && strcmp(error.label, "test") == 0);
    FAILS(try_launch(work, one, one), DRIVER);
    FAILS(j2kcuda_submission_finish(work, &error), DRIVER);
    CHECK_EQUAL(error.driver_code, 701);
    CHECK_CALLS("cuLaunchKernel cuStreamSynchronize cuMemFree_v2");
    CHECK_EQUAL(diagnostics().launches, 0);
    CHECK_HEALTHY();
}

static void a_fence_that_was_not_recorded_is_no_proof(void)
{
    OK(j2kcuda_submission_finish(begin_orphaned(), &error));
    j2kcuda_submission *work = begin_orphaned();
    fail_next("cuEventRecord", CU_INVALID_HANDLE);
    FAILS(j2kcuda_submission_finish(work, &error), DRIVER);
    CHECK_CALLS("cuEventRecord cuStreamSynchronize cuMemFree_v2");
    CHECK_HEALTHY();
}

static void a_failed_wait_abandons_whatever_its_code(void)
{
    const int codes[] = {CU_INVALID_VALUE, CU_NOT_READY};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        reopen_context(NULL);
        j2kcuda_submission *work = begin_orphaned();
        fail_next("cuEventSynchronize", codes[i]);
        FAILS(j2kcuda_submission_end(work, j2kcuda_submission_wait(work, &error), &error), DRIVER);
        CHECK(error.work_in_flight && error.context_unusable && error.driver_code == codes[i]);
        CHECK_CALLS("cuEventRecord cuEventSynchronize");
        CHECK_EQUAL(diagnostics().abandoned.bytes, 16);
    }
}

static void a_failed_poll_abandons_too(void)
{
    bool done = true;
    j2kcuda_submission *work = begin_orphaned();
    fail_next("cuEventQuery", CU_INVALID_VALUE);
    FAILS(j2kcuda_submission_poll(work, &done, &error), DRIVER);
    CHECK(!done && error.work_in_flight);
    j2kcuda_submission_discard(work);
    CHECK_CALLS("cuEventRecord cuEventQuery");
}

static void failed_work_and_a_failed_wait_are_both_reported(void)
{
    j2kcuda_submission *work = begin_orphaned();
    fail_next("cuStreamSynchronize", CU_LAUNCH_FAILED);
    FAILS(j2kcuda_submission_end(work, own_failure(), &error), COMPLETION_FAILED);
    CHECK(error.primary.status == J2KCUDA_ERROR_CORRUPT && error.secondary.driver_code == CU_LAUNCH_FAILED);
    CHECK(error.work_in_flight && error.context_unusable);
    CHECK_CALLS("cuStreamSynchronize");
}

static void failed_work_and_a_failed_free_are_both_reported(void)
{
    j2kcuda_submission *work = begin_orphaned();
    fail_next("cuMemFree_v2", CU_INVALID_VALUE);
    FAILS(j2kcuda_submission_end(work, own_failure(), &error), RELEASE_FAILED);
    CHECK(error.primary.status == J2KCUDA_ERROR_CORRUPT && !error.work_in_flight && error.context_unusable);
}

static void after_quarantine_no_proof_is_sought(void)
{
    j2kcuda_buffer *empty = new_buffer(0);
    j2kcuda_submission *with_own = begin_orphaned();
    j2kcuda_submission *with_drivers = begin_orphaned();
    j2kcuda_submission *with_none = begin_orphaned();
    quarantine();
    mark_calls();
    FAILS(j2kcuda_submission_end(with_own, own_failure(), &error), POISONED);
    CHECK(error.primary.status == J2KCUDA_ERROR_CORRUPT && error.work_in_flight);
    FAILS(j2kcuda_submission_end(with_drivers, j2kcuda_driver_error(NULL, "cuThing", 1, &error), &error),
          DRIVER);
    CHECK(error.work_in_flight && error.context_unusable);
    FAILS(j2kcuda_submission_stage(with_none, empty, 0, NULL, 0, &error), POISONED);
    FAILS(j2kcuda_submission_finish(with_none, &error), POISONED);
    CHECK(error.work_in_flight);
    j2kcuda_buffer_release(empty);
    CHECK_CALLS("");
}

static void proof_obtained_before_a_quarantine_stands(void)
{
    j2kcuda_submission *work = begin_orphaned();
    OK(j2kcuda_submission_wait(work, &error));
    quarantine();
    OK(j2kcuda_submission_finish(work, &error));
}

static void discarding_waits_before_it_releases(void)
{
    j2kcuda_submission_discard(begin_orphaned());
    CHECK_CALLS("cuEventRecord cuEventSynchronize cuMemFree_v2");
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(operations_run_in_order_and_are_counted);
    CASE(a_blocking_launch_returns_with_its_work_done);
    CASE(geometry_is_checked_at_its_edges);
    CASE(statistics_follow_roles_and_merge_with_saturation);
    CASE(polling_never_waits_and_its_yes_is_proof);
    CASE(finishing_does_not_wait_for_later_work);
    CASE(a_callers_failure_comes_back_alone_after_proof);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(a_warm_submission_in_a_scope_makes_only_the_calls_that_it_must);
    CASE(a_refused_launch_seeks_proof_once_and_fails_the_submission);
    CASE(a_fence_that_was_not_recorded_is_no_proof);
    CASE(a_failed_wait_abandons_whatever_its_code);
    CASE(a_failed_poll_abandons_too);
    CASE(failed_work_and_a_failed_wait_are_both_reported);
    CASE(failed_work_and_a_failed_free_are_both_reported);
    CASE(after_quarantine_no_proof_is_sought);
    CASE(proof_obtained_before_a_quarantine_stands);
    CASE(discarding_waits_before_it_releases);
}

int main(void)
{
    on_each_driver(on_any_driver);
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
