/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Creating, binding, quarantining and tearing down contexts. */
#include "runtime/rig.h"

static j2kcuda_status try_create(j2kcuda_context_kind kind, int64_t ordinal)
{
    j2kcuda_context_options options = default_options();
    options.kind = kind;
    options.ordinal = ordinal;
    close_context();
    mark_calls();
    return j2kcuda_context_create(&options, &context, &error);
}

static void set_device_count(int count)
{
    struct fakecuda_settings settings = fake->settings();
    settings.device_count = count;
    fake->configure(&settings);
}

static void *current_context(void)
{
    void *current = NULL;
    CHECK_EQUAL(DRIVER_CALL(driver, cuCtxGetCurrent)(&current), 0);
    return current;
}

/* Leaves one pinned block, one module and one event in the context's caches. */
static void warm_up(void)
{
    j2kcuda_pinned_release(new_pinned(64));
    load_kernel("add_to_words");
    j2kcuda_event_release(new_event(J2KCUDA_EVENT_FENCE));
}

static void drop_stream(void)
{
    j2kcuda_stream_release(stream);
    stream = NULL;
}

static void a_context_describes_the_same_device_as_the_list(void)
{
    uint32_t count = 0;
    size_t free_bytes = 0;
    j2kcuda_device_info listed;
    const j2kcuda_device_info *own = j2kcuda_context_device(context);
    OK(j2kcuda_device_count(NULL, &count, &error));
    OK(j2kcuda_device_describe(NULL, 0, &listed, &error));
    OK(j2kcuda_context_available_memory(context, &free_bytes, &error));
    CHECK(memcmp(own, &listed, sizeof listed) == 0);
    CHECK(count >= 1 && own->name[0] && own->compute_major >= 7 && own->compute_minor <= 9);
    CHECK(own->multiprocessors > 0 && own->driver_version >= 11000);
    CHECK(free_bytes > 0 && free_bytes <= own->memory_bytes);
    FAILS(j2kcuda_device_describe(NULL, count, &listed, &error), INVALID_ARGUMENT);
}

static void the_threads_current_context_is_left_as_found(void)
{
    void *host = NULL;
    CHECK(!current_context());
    REQUIRE(DRIVER_CALL(driver, cuCtxCreate_v2)(&host, 0, 0) == 0);
    for (j2kcuda_context_kind kind = J2KCUDA_CONTEXT_PRIMARY; kind <= J2KCUDA_CONTEXT_OWNED; kind++) {
        j2kcuda_context_options options = default_options();
        j2kcuda_buffer *buffer = NULL;
        options.kind = kind;
        reopen_context(&options);
        warm_up();
        FAILS(j2kcuda_buffer_create(context, (size_t)1 << 46, &buffer, &error), DEVICE_NOMEM);
        CHECK(current_context() == host);
        close_context();
        CHECK(current_context() == host);
    }
    CHECK_EQUAL(DRIVER_CALL(driver, cuCtxDestroy_v2)(host), 0);
    CHECK(!current_context());
}

static void scopes_nest_across_contexts(void)
{
    j2kcuda_context *other = new_context(J2KCUDA_CONTEXT_OWNED);
    j2kcuda_scope outer;
    j2kcuda_scope inner;
    OK(j2kcuda_scope_enter(context, "outer", &outer, &error));
    OK(j2kcuda_scope_enter(other, "inner", &inner, &error));
    j2kcuda_buffer *buffer = new_buffer(16);
    CHECK(current_context() == j2kcuda_context_handle(other));
    j2kcuda_context_release(other);
    OK(j2kcuda_scope_leave(&inner, J2KCUDA_OK, &error));
    CHECK(current_context() == j2kcuda_context_handle(context));
    j2kcuda_buffer_release(buffer);
    CHECK_EQUAL(j2kcuda_scope_leave(&outer, J2KCUDA_ERROR_CORRUPT, NULL), J2KCUDA_ERROR_CORRUPT);
    CHECK(!current_context());
}

static void two_contexts_on_one_primary_share_no_state(void)
{
    warm_up();
    const j2kcuda_kernel *kernel = load_kernel("add_to_words");
    j2kcuda_context *first = j2kcuda_context_retain(context);
    reopen_context(NULL);
    CHECK(j2kcuda_context_handle(first) == j2kcuda_context_handle(context));
    CHECK(j2kcuda_kernel_handle(load_kernel("add_to_words")) != j2kcuda_kernel_handle(kernel));
    CHECK(pinned_pool().total.peak.count == 0 && budget().peak == 0 && budget().cap == 512 << 20);
    j2kcuda_context_release(first);
}

static void releasing_null_does_nothing_and_null_arguments_are_refused(void)
{
    j2kcuda_context_release(NULL);
    j2kcuda_stream_release(NULL);
    j2kcuda_event_release(NULL);
    j2kcuda_buffer_release(NULL);
    j2kcuda_pool_release(NULL);
    j2kcuda_pinned_release(NULL);
    j2kcuda_submission_discard(NULL);
    OK(j2kcuda_owner_release(NULL, &error));
    OK(j2kcuda_bridge_close(NULL, J2KCUDA_OK, &error));

    j2kcuda_stream *made = stream;
    FAILS(j2kcuda_stream_create(NULL, &made, &error), INVALID_ARGUMENT);
    CHECK(!made && !error.work_in_flight && !error.context_unusable);
    const j2kcuda_context_options uninitialised = {0};
    j2kcuda_context *other = context;
    FAILS(j2kcuda_context_create(&uninitialised, &other, &error), INVALID_ARGUMENT);
    CHECK(!other);
}

static void listing_devices_makes_no_context(void)
{
    j2kcuda_device_info info;
    set_device_count(3);
    mark_calls();
    OK(j2kcuda_device_describe(NULL, 2, &info, &error));
    CHECK(info.ordinal == 2 && !strstr(calls_since_mark(), "Ctx"));
}

static void creation_stops_at_its_first_failure(void)
{
    fail_next("cuDeviceGet", 101);
    FAILS(try_create(J2KCUDA_CONTEXT_PRIMARY, 0), DRIVER);
    CHECK_CALLS("cuInit cuDeviceGetCount cuDeviceGet");
    fail_next("cuInit", 100);
    FAILS(try_create(J2KCUDA_CONTEXT_PRIMARY, 0), UNAVAILABLE);
    CHECK_CALLS("cuInit");
    CHECK(error.driver_code == 100 && !context);
}

static void having_no_device_is_judged_before_the_ordinal(void)
{
    close_context();
    for (int count = -1; count <= 0; count++) {
        set_device_count(count);
        FAILS(try_create(J2KCUDA_CONTEXT_PRIMARY, -1), UNAVAILABLE);
    }
}

static void a_bad_ordinal_never_reaches_the_driver(void)
{
    const int64_t ordinals[] = {-1, 2, INT64_C(1) << 32, 7};
    set_device_count(2);
    for (size_t i = 0; i < COUNT_OF(ordinals); i++) {
        FAILS(try_create(J2KCUDA_CONTEXT_PRIMARY, ordinals[i]), INVALID_ARGUMENT);
        CHECK_CALLS("cuInit cuDeviceGetCount");
    }
    CHECK_CONTAINS(error.message, "device 7: the device count is 2");
}

static void each_kind_of_context_ends_in_its_own_way(void)
{
    set_device_count(2);
    OK(try_create(J2KCUDA_CONTEXT_PRIMARY, 1));
    CHECK_EQUAL(j2kcuda_context_device(context)->ordinal, 1);
    mark_calls();
    close_context();
    CHECK_CALLS("cuDevicePrimaryCtxRelease_v2");
    OK(try_create(J2KCUDA_CONTEXT_OWNED, 1));
    mark_calls();
    close_context();
    CHECK_CALLS("cuCtxDestroy_v2");
}

static void a_null_context_handle_is_given_back_once(void)
{
    fail_next("cuCtxCreate_v2", 0);
    FAILS(try_create(J2KCUDA_CONTEXT_OWNED, 0), INTERNAL);
    CHECK_EQUAL(fake->calls("cuCtxDestroy_v2"), 1);
    fail_next("cuDevicePrimaryCtxRetain", 0);
    FAILS(try_create(J2KCUDA_CONTEXT_PRIMARY, 0), INTERNAL);
    CHECK_CONTAINS(calls_since_mark(), "Retain cuDevicePrimaryCtxRelease_v2");
}

static j2kcuda_cu_result refuse_memory_info(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = *total_bytes = 0;
    return 801;
}

static void a_callers_table_is_copied_and_used(void)
{
    j2kcuda_driver table = *j2kcuda_context_driver(context);
    j2kcuda_context_options options = default_options();
    size_t bytes = 0;
    table.cuMemGetInfo_v2 = refuse_memory_info;
    options.driver = &table;
    reopen_context(&options);
    j2kcuda_driver_init(&table);
    FAILS(j2kcuda_context_available_memory(context, &bytes, &error), DRIVER);
    CHECK_EQUAL(error.driver_code, 801);
}

static void each_kind_of_handle_keeps_its_context_alive(void)
{
    for (size_t last = 0; last < 5; last++) {
        reopen_context(NULL);
        j2kcuda_buffer *buffer = last == 0 ? new_buffer(8) : NULL;
        j2kcuda_pinned *block = last == 1 ? new_pinned(8) : NULL;
        j2kcuda_pool *pool = last == 2 ? new_pool(NULL) : NULL;
        j2kcuda_event *event = last == 3 ? new_event(J2KCUDA_EVENT_FENCE) : NULL;
        j2kcuda_submission *submission = last == 4 ? begin() : NULL;
        close_context();
        CHECK_EQUAL(fake->books().objects[FAKECUDA_PRIMARY_RETAIN].live, 1);
        j2kcuda_buffer_release(buffer);
        j2kcuda_pinned_release(block);
        j2kcuda_pool_release(pool);
        j2kcuda_event_release(event);
        j2kcuda_submission_discard(submission);
        CHECK_EQUAL(fake->books().objects[FAKECUDA_PRIMARY_RETAIN].live, 0);
    }
}

static void teardown_goes_in_order_and_on_past_a_failure(void)
{
    j2kcuda_pinned *doubtful = new_pinned(100);
    warm_up();
    j2kcuda_pinned_abandon(doubtful);
    drop_stream();
    const j2kcuda_tally before = j2kcuda_process_abandoned();
    fail_next("cuMemFreeHost", CU_INVALID_VALUE);
    mark_calls();
    close_context();
    CHECK_CALLS("cuMemFreeHost cuMemFreeHost cuModuleUnload cuEventDestroy_v2 cuDevicePrimaryCtxRelease_v2");
    CHECK_EQUAL(j2kcuda_process_abandoned().bytes - before.bytes, 64);
}

static void teardown_frees_nothing_singly_when_quarantined_or_unbound(void)
{
    for (int quarantined = 0; quarantined <= 1; quarantined++) {
        reopen_context(NULL);
        warm_up();
        drop_stream();
        if (quarantined)
            quarantine();
        else
            fail_next("cuCtxPushCurrent_v2", CU_INVALID_VALUE);
        mark_calls();
        close_context();
        CHECK_CALLS("cuDevicePrimaryCtxRelease_v2");
    }
}

static void quarantine_stops_even_cache_hits_and_keeps_its_first_cause(void)
{
    const j2kcuda_kernel_source source = kernel_source("add_to_words");
    const j2kcuda_kernel *kernel = NULL;
    j2kcuda_context *bystander = new_context(J2KCUDA_CONTEXT_PRIMARY);
    j2kcuda_pool *pool = new_pool(NULL);
    j2kcuda_buffer *buffer = NULL;
    j2kcuda_pinned *block = NULL;
    j2kcuda_submission *submission = NULL;
    warm_up();
    j2kcuda_buffer_release(check_out(pool, 8));
    quarantine();

    mark_calls();
    FAILS(j2kcuda_kernel_load(context, &source, &kernel, &error), POISONED);
    FAILS(j2kcuda_pool_checkout(pool, 8, &buffer, &error), POISONED);
    FAILS(j2kcuda_pinned_checkout(context, 8, &block, &error), POISONED);
    FAILS(j2kcuda_submission_begin(stream, &submission, &error), POISONED);
    FAILS(j2kcuda_stream_synchronize(stream, &error), POISONED);
    j2kcuda_pool_release(pool);
    CHECK_CALLS("");
    CHECK_QUARANTINED();
    CHECK(error.context_unusable && !error.work_in_flight && error.primary.driver_code == CU_ILLEGAL_ADDRESS);
    CHECK_CONTAINS(error.message, "cuCtxSynchronize");
    CHECK(diagnostics().abandoned.count == 1 && diagnostics().abandoned.bytes == 8);
    OK(j2kcuda_context_synchronize(bystander, &error));
    j2kcuda_context_release(bystander);
}

static void the_code_decides_whether_a_refused_request_quarantines(void)
{
    static const struct {
        int code;
        bool quarantines;
    } rows[] = {{1, false}, {2, false}, {801, false}, {4, true}, {46, true}, {719, true}, {12345, true}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        j2kcuda_buffer *buffer = NULL;
        reopen_context(NULL);
        fail_next("cuMemAlloc_v2", rows[i].code);
        mark_calls();
        CHECK(j2kcuda_buffer_create(context, 8, &buffer, &error) != J2KCUDA_OK);
        CHECK_CALLS("cuMemAlloc_v2");
        CHECK_EQUAL(error.driver_code, rows[i].code);
        CHECK(error.context_unusable == rows[i].quarantines && !error.work_in_flight);
        CHECK_EQUAL(j2kcuda_buffer_create(context, 8, &buffer, NULL) != J2KCUDA_OK, rows[i].quarantines);
        j2kcuda_buffer_release(buffer);
    }
}

static void objects_of_another_driver_context_are_refused_unseen(void)
{
    j2kcuda_context *other = new_context(J2KCUDA_CONTEXT_OWNED);
    j2kcuda_stream *foreign = new_stream(other);
    j2kcuda_buffer *buffer = new_buffer(4);
    j2kcuda_event *event = new_event(J2KCUDA_EVENT_FENCE);
    j2kcuda_submission *submission = NULL;
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, load_kernel("linger"), 1, 1, NULL);
    OK(j2kcuda_submission_begin(foreign, &submission, &error));
    mark_calls();
    FAILS(j2kcuda_stream_upload(foreign, buffer, 0, "abc", 4, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_submission_hold(submission, buffer, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_submission_launch(submission, &launch, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_event_record(event, foreign, &error), INVALID_ARGUMENT);
    CHECK_CALLS("");
    j2kcuda_submission_discard(submission);
    j2kcuda_event_release(event);
    j2kcuda_buffer_release(buffer);
    j2kcuda_stream_release(foreign);
    j2kcuda_context_release(other);
}

static void count_push(void *counts, const char *name)
{
    CHECK(name[0] != '\0');
    ((size_t *)counts)[0]++;
}

static void count_pop(void *counts)
{
    ((size_t *)counts)[1]++;
}

static void profiler_ranges_balance_through_failures(void)
{
    size_t counts[2] = {0, 0};
    j2kcuda_context_options options = default_options();
    options.profiler = (j2kcuda_profiler){count_push, count_pop, counts};
    reopen_context(&options);
    warm_up();
    quarantine();
    reopen_context(&options);
    fail_next("cuCtxPushCurrent_v2", CU_INVALID_VALUE);
    close_context();
    CHECK(counts[0] > 0 && counts[0] == counts[1]);
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(a_context_describes_the_same_device_as_the_list);
    CASE(the_threads_current_context_is_left_as_found);
    CASE(scopes_nest_across_contexts);
    CASE(two_contexts_on_one_primary_share_no_state);
    CASE(releasing_null_does_nothing_and_null_arguments_are_refused);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(listing_devices_makes_no_context);
    CASE(creation_stops_at_its_first_failure);
    CASE(having_no_device_is_judged_before_the_ordinal);
    CASE(a_bad_ordinal_never_reaches_the_driver);
    CASE(each_kind_of_context_ends_in_its_own_way);
    CASE(a_null_context_handle_is_given_back_once);
    CASE(a_callers_table_is_copied_and_used);
    CASE(each_kind_of_handle_keeps_its_context_alive);
    CASE(teardown_goes_in_order_and_on_past_a_failure);
    CASE(teardown_frees_nothing_singly_when_quarantined_or_unbound);
    CASE(quarantine_stops_even_cache_hits_and_keeps_its_first_cause);
    CASE(the_code_decides_whether_a_refused_request_quarantines);
    CASE(objects_of_another_driver_context_are_refused_unseen);
    CASE(profiler_ranges_balance_through_failures);
}

int main(void)
{
    on_each_driver(on_any_driver);
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
