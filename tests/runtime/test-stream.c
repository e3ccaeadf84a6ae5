/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Streams, events, and bridges to the host program's streams. */
#include "runtime/rig.h"

/* Plays the host program, which has the same driver context current. */
static void *start_host_program(unsigned stream_flags)
{
    void *own = NULL;
    CHECK_EQUAL(DRIVER_CALL(driver, cuCtxPushCurrent_v2)(j2kcuda_context_handle(context)), CU_OK);
    CHECK_EQUAL(DRIVER_CALL(driver, cuStreamCreate)(&own, stream_flags), CU_OK);
    return own;
}

static void end_host_program(void *own)
{
    void *popped = NULL;
    CHECK_EQUAL(DRIVER_CALL(driver, cuStreamDestroy_v2)(own), CU_OK);
    CHECK_EQUAL(DRIVER_CALL(driver, cuCtxPopCurrent_v2)(&popped), CU_OK);
}

static void host_launch(void *on, const char *entry, void **arguments)
{
    void *function = j2kcuda_kernel_handle(load_kernel(entry));
    CHECK_EQUAL(DRIVER_CALL(driver, cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, on, arguments, NULL),
                CU_OK);
}

static void end_capture_intact(void *capturing)
{
    void *graph = NULL;
    if (CHECK_EQUAL(DRIVER_CALL(driver, cuStreamEndCapture)(capturing, &graph), CU_OK))
        CHECK_EQUAL(DRIVER_CALL(driver, cuGraphDestroy)(graph), CU_OK);
}

/*
 * The host program writes two words late and then reads them back. In between, two of our streams add to
 * them.
 */
static void add_between_host_operations(void *theirs)
{
    j2kcuda_stream *ours[] = {stream, new_stream(context)};
    j2kcuda_buffer *words[] = {new_buffer(4), new_buffer(4)};
    j2kcuda_submission *work[2];
    j2kcuda_pinned *block = new_pinned(8);
    uint32_t *seen = j2kcuda_pinned_data(block);
    const j2kcuda_kernel *addition = load_kernel("add_to_words");
    const j2kcuda_diagnostics before = diagnostics();
    j2kcuda_bridge bridge;

    host_launch(theirs, "linger", (void *[]){&(uint64_t){100000000}});
    for (size_t i = 0; i < 2; i++)
        CHECK_EQUAL(DRIVER_CALL(driver, cuMemsetD32Async)(j2kcuda_buffer_address(words[i]), 40, 1, theirs),
                    CU_OK);
    OK(j2kcuda_bridge_open(context, theirs, &bridge, &error));
    for (uint32_t i = 0; i < 2; i++) {
        OK(j2kcuda_bridge_join(&bridge, ours[i], &error));
        OK(j2kcuda_submission_begin(ours[i], &work[i], &error));
        queue_delay(work[i]);
        OK(queue_addition(work[i], addition, words[i], i + 1, &error));
    }
    OK(j2kcuda_bridge_close(&bridge, J2KCUDA_OK, &error));
    CHECK(diagnostics().event_waits == before.event_waits &&
          diagnostics().stream_waits == before.stream_waits);

    for (size_t i = 0; i < 2; i++)
        CHECK_EQUAL(
            DRIVER_CALL(driver, cuMemcpyDtoHAsync_v2)(seen + i, j2kcuda_buffer_address(words[i]), 4, theirs),
            CU_OK);
    CHECK_EQUAL(DRIVER_CALL(driver, cuStreamSynchronize)(theirs), CU_OK);
    CHECK(seen[0] == 41 && seen[1] == 42);
    for (size_t i = 0; i < 2; i++) {
        OK(j2kcuda_submission_finish(work[i], &error));
        j2kcuda_buffer_release(words[i]);
    }
    j2kcuda_pinned_release(block);
    j2kcuda_stream_release(ours[1]);
}

static j2kcuda_bridge open_joined(void)
{
    j2kcuda_bridge bridge;
    OK(j2kcuda_bridge_open(context, NULL, &bridge, &error));
    OK(j2kcuda_bridge_join(&bridge, stream, &error));
    mark_calls();
    return bridge;
}

static uint64_t elapsed_for(float milliseconds, j2kcuda_event *event)
{
    uint64_t microseconds = 0;
    struct fakecuda_settings settings = fake->settings();
    settings.elapsed_ms = milliseconds;
    fake->configure(&settings);
    OK(j2kcuda_event_elapsed(event, event, &microseconds, &error));
    return microseconds;
}

static void own_streams_do_not_wait_for_the_default_stream(void)
{
    j2kcuda_buffer *buffer = new_buffer(4);
    void *theirs = start_host_program(0);
    OK(j2kcuda_submission_finish(begin_filling(buffer, 1), &error));
    host_launch(NULL, "linger", (void *[]){&(uint64_t){200000000}});
    OK(j2kcuda_submission_finish(begin_filling(buffer, 1), &error));
    CHECK_EQUAL(DRIVER_CALL(driver, cuStreamQuery)(NULL), CU_NOT_READY);
    CHECK_EQUAL(DRIVER_CALL(driver, cuStreamSynchronize)(NULL), CU_OK);
    end_host_program(theirs);
    j2kcuda_buffer_release(buffer);
}

static void a_bridge_orders_several_streams_inside_any_kind_of_foreign_one(void)
{
    void *theirs = start_host_program(CU_NON_BLOCKING);
    add_between_host_operations(theirs);
    for (uintptr_t handle = 0; handle <= CU_PER_THREAD_STREAM; handle++)
        add_between_host_operations((void *)handle);
    end_host_program(theirs);
}

static void a_stream_of_another_context_cannot_be_bridged(void)
{
    j2kcuda_context *other = new_context(J2KCUDA_CONTEXT_OWNED);
    j2kcuda_stream *foreign = new_stream(other);
    j2kcuda_bridge bridge;
    FAILS(j2kcuda_bridge_open(context, j2kcuda_stream_handle(foreign), &bridge, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_bridge_join(&bridge, stream, &error), INVALID_ARGUMENT);
    OK(j2kcuda_bridge_close(&bridge, J2KCUDA_OK, &error));
    j2kcuda_stream_release(foreign);
    j2kcuda_context_release(other);
}

static void a_bridge_takes_a_bounded_number_of_streams(void)
{
    j2kcuda_bridge bridge;
    OK(j2kcuda_bridge_open(context, NULL, &bridge, &error));
    for (size_t i = 0; i < J2KCUDA_BRIDGE_STREAMS; i++) {
        j2kcuda_stream *another = new_stream(context);
        OK(j2kcuda_bridge_join(&bridge, another, &error));
        OK(j2kcuda_bridge_join(&bridge, another, &error));
        j2kcuda_stream_release(another);
    }
    FAILS(j2kcuda_bridge_join(&bridge, stream, &error), INVALID_ARGUMENT);
    OK(j2kcuda_bridge_close(&bridge, J2KCUDA_OK, &error));
}

static void a_capturing_stream_is_refused_and_its_capture_survives(void)
{
    j2kcuda_bridge bridge;
    void *theirs = start_host_program(0);
    CHECK_EQUAL(DRIVER_CALL(driver, cuStreamBeginCapture_v2)(theirs, CU_CAPTURE_GLOBAL), CU_OK);
    FAILS(j2kcuda_bridge_open(context, theirs, &bridge, &error), UNSUPPORTED);
    FAILS(j2kcuda_bridge_open(context, NULL, &bridge, &error), UNSUPPORTED);
    end_capture_intact(theirs);
    end_host_program(theirs);
    CHECK_HEALTHY();
}

static void work_beside_a_capture_does_not_break_it(void)
{
    j2kcuda_buffer *buffer = NULL;
    int mode = CU_CAPTURE_RELAXED;
    void *theirs = start_host_program(CU_NON_BLOCKING);
    CHECK_EQUAL(DRIVER_CALL(driver, cuStreamBeginCapture_v2)(theirs, CU_CAPTURE_GLOBAL), CU_OK);
    load_kernel("linger");
    OK(j2kcuda_stream_upload_new(stream, &(uint32_t){7}, 4, &buffer, &error));
    CHECK_EQUAL(first_word(buffer), 7);
    OK(j2kcuda_buffer_free(buffer, &error));
    end_capture_intact(theirs);

    CHECK(DRIVER_CALL(driver, cuThreadExchangeStreamCaptureMode)(&mode) == CU_OK &&
          mode == CU_CAPTURE_GLOBAL);
    CHECK_EQUAL(DRIVER_CALL(driver, cuThreadExchangeStreamCaptureMode)(&mode), CU_OK);
    end_host_program(theirs);
}

static void timing_needs_two_completed_timing_events(void)
{
    j2kcuda_event *start = new_event(J2KCUDA_EVENT_TIMING);
    j2kcuda_event *end = new_event(J2KCUDA_EVENT_TIMING);
    j2kcuda_event *fence = new_event(J2KCUDA_EVENT_FENCE);
    j2kcuda_submission *work = begin();
    uint64_t microseconds = 1;
    bool done = true;
    CHECK(OK(j2kcuda_event_elapsed(NULL, NULL, &microseconds, &error)) && microseconds == 0);
    OK(j2kcuda_event_record(start, stream, &error));
    FAILS(j2kcuda_event_elapsed(start, end, &microseconds, &error), INVALID_ARGUMENT);
    queue_delay(work);
    OK(j2kcuda_event_record(end, stream, &error));
    OK(j2kcuda_event_record(fence, stream, &error));
    CHECK(OK(j2kcuda_event_poll(end, &done, &error)) && !done);
    FAILS(j2kcuda_event_elapsed(start, end, &microseconds, &error), INVALID_ARGUMENT);

    OK(j2kcuda_event_wait(fence, &error));
    CHECK(OK(j2kcuda_event_poll(end, &done, &error)) && done);
    FAILS(j2kcuda_event_elapsed(start, fence, &microseconds, &error), INVALID_ARGUMENT);
    OK(j2kcuda_event_elapsed(start, end, &microseconds, &error));
    CHECK(fake ? microseconds == 250 : microseconds >= 45000);
    j2kcuda_submission_discard(work);
    j2kcuda_event_release(start);
    j2kcuda_event_release(end);
    j2kcuda_event_release(fence);
}

static void cached_events_keep_their_kind_and_come_back_unrecorded(void)
{
    j2kcuda_event *fence = new_event(J2KCUDA_EVENT_FENCE);
    OK(j2kcuda_event_record(fence, stream, &error));
    j2kcuda_event_release(fence);
    j2kcuda_event_release(new_event(J2KCUDA_EVENT_TIMING));
    CHECK(diagnostics().events_created == 2 && diagnostics().events_reused == 0);
    fence = new_event(J2KCUDA_EVENT_FENCE);
    CHECK(diagnostics().events_created == 2 && diagnostics().events_reused == 1);
    FAILS(j2kcuda_event_wait(fence, &error), INVALID_ARGUMENT);
    j2kcuda_event_release(fence);
}

static uint32_t latest_event_flags;

static j2kcuda_cu_result note_event_flags(j2kcuda_cu_event *event, uint32_t flags)
{
    latest_event_flags = flags;
    return DRIVER_CALL(driver, cuEventCreate)((void **)event, flags);
}

static void fences_are_made_with_timing_disabled(void)
{
    j2kcuda_driver table = *j2kcuda_context_driver(context);
    j2kcuda_context_options options = default_options();
    table.cuEventCreate = note_event_flags;
    options.driver = &table;
    reopen_context(&options);
    j2kcuda_submission_discard(begin());
    CHECK_EQUAL(latest_event_flags, CU_DISABLE_TIMING);
}

static void the_event_cache_is_bounded(void)
{
    j2kcuda_event *events[1000];
    for (size_t i = 0; i < COUNT_OF(events); i++)
        events[i] = new_event(J2KCUDA_EVENT_FENCE);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        j2kcuda_event_release(events[i]);
    CHECK_EQUAL(fake->books().objects[FAKECUDA_EVENT].live, 256);
}

static void a_failed_record_makes_the_earlier_one_worthless(void)
{
    bool done = true;
    j2kcuda_event *event = new_event(J2KCUDA_EVENT_FENCE);
    OK(j2kcuda_event_record(event, stream, &error));
    fail_next("cuEventRecord", CU_INVALID_HANDLE);
    FAILS(j2kcuda_event_record(event, stream, &error), DRIVER);
    FAILS(j2kcuda_event_poll(event, &done, &error), INVALID_ARGUMENT);
    CHECK(!done);
    j2kcuda_event_release(event);
}

static void elapsed_time_is_rounded_up_to_at_least_one(void)
{
    j2kcuda_event *event = new_event(J2KCUDA_EVENT_TIMING);
    OK(j2kcuda_event_record(event, stream, &error));
    OK(j2kcuda_event_wait(event, &error));
    CHECK_EQUAL(elapsed_for(0, event), 1);
    CHECK_EQUAL(elapsed_for(-1, event), 1);
    CHECK_EQUAL(elapsed_for(0.0021F, event), 3);
    CHECK_EQUAL(elapsed_for(2, event), 2000);
    j2kcuda_event_release(event);
}

static void releasing_a_stream_waits_for_it_or_abandons_it(void)
{
    j2kcuda_stream *drained = new_stream(context);
    j2kcuda_stream *stuck = new_stream(context);
    mark_calls();
    j2kcuda_stream_release(drained);
    fail_next("cuStreamSynchronize", CU_INVALID_VALUE);
    j2kcuda_stream_release(stuck);
    CHECK_CALLS("cuStreamSynchronize cuStreamDestroy_v2 cuStreamSynchronize");
    CHECK_QUARANTINED();
}

static void a_bridge_links_back_even_after_failed_work(void)
{
    j2kcuda_bridge bridge = open_joined();
    FAILS(j2kcuda_bridge_close(&bridge, j2kcuda_error_set(&error, J2KCUDA_ERROR_CORRUPT, "bad"), &error),
          CORRUPT);
    CHECK_CALLS("cuEventRecord cuStreamWaitEvent");
}

static void a_failed_closing_link_is_replaced_by_a_wait(void)
{
    j2kcuda_bridge bridge = open_joined();
    fail_next("cuStreamWaitEvent", CU_INVALID_HANDLE);
    FAILS(j2kcuda_bridge_close(&bridge, J2KCUDA_OK, &error), DRIVER);
    CHECK_CALLS("cuEventRecord cuStreamWaitEvent cuStreamSynchronize");
    CHECK(!error.work_in_flight);

    bridge = open_joined();
    fail_next("cuEventRecord", CU_INVALID_HANDLE);
    fail_next("cuStreamSynchronize", CU_INVALID_VALUE);
    FAILS(j2kcuda_bridge_close(&bridge, J2KCUDA_OK, &error), COMPLETION_FAILED);
    CHECK(error.work_in_flight && error.context_unusable);
}

static int priority_given_for(int32_t wanted)
{
    j2kcuda_stream *own = NULL;
    int priority = 1;
    OK(j2kcuda_stream_create_with_priority(context, wanted, &own, &error));
    void *theirs = start_host_program(0);
    CHECK_EQUAL(DRIVER_CALL(driver, cuStreamGetPriority)(j2kcuda_stream_handle(own), &priority), CU_OK);
    end_host_program(theirs);
    j2kcuda_stream_release(own);
    return priority;
}

static void a_stream_gets_the_nearest_priority_that_the_device_has(void)
{
    CHECK_EQUAL(priority_given_for(-1), -1);
    CHECK_EQUAL(priority_given_for(100), 0);
    CHECK(priority_given_for(INT32_MIN) < -1);
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(a_stream_gets_the_nearest_priority_that_the_device_has);
    CASE(own_streams_do_not_wait_for_the_default_stream);
    CASE(a_bridge_orders_several_streams_inside_any_kind_of_foreign_one);
    CASE(a_stream_of_another_context_cannot_be_bridged);
    CASE(a_bridge_takes_a_bounded_number_of_streams);
    CASE(a_capturing_stream_is_refused_and_its_capture_survives);
    CASE(work_beside_a_capture_does_not_break_it);
    CASE(timing_needs_two_completed_timing_events);
    CASE(cached_events_keep_their_kind_and_come_back_unrecorded);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(fences_are_made_with_timing_disabled);
    CASE(the_event_cache_is_bounded);
    CASE(a_failed_record_makes_the_earlier_one_worthless);
    CASE(elapsed_time_is_rounded_up_to_at_least_one);
    CASE(releasing_a_stream_waits_for_it_or_abandons_it);
    CASE(a_bridge_links_back_even_after_failed_work);
    CASE(a_failed_closing_link_is_replaced_by_a_wait);
}

int main(void)
{
    on_each_driver(on_any_driver);
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
