/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Plain buffers and views of external memory. */
#include "runtime/rig.h"

static j2kcuda_status check_external(uint64_t address, size_t size, size_t alignment)
{
    return j2kcuda_external_check(context, address, size, alignment, NULL, &error);
}

static j2kcuda_buffer *wrap(uint64_t address, size_t size)
{
    j2kcuda_buffer *view = NULL;
    OK(j2kcuda_buffer_wrap(context, address, size, 1, &view, &error));
    return view;
}

static void an_empty_buffer_is_valid_and_costs_nothing(void)
{
    j2kcuda_buffer *buffer = NULL;
    OK(j2kcuda_stream_upload_new(stream, NULL, 0, &buffer, &error));
    CHECK(buffer && j2kcuda_buffer_address(buffer) == 0);
    j2kcuda_submission *submission = begin_filling(buffer, 1);
    OK(j2kcuda_submission_stage(submission, buffer, 0, NULL, 0, &error));
    FAILS(j2kcuda_submission_fill(submission, buffer, 1, 0, 0, &error), OUTPUT_TOO_SMALL);
    OK(j2kcuda_submission_finish(submission, &error));
    const j2kcuda_diagnostics counters = diagnostics();
    CHECK(counters.device_allocated.count + counters.pinned_allocated.count + counters.event_waits == 0);
    j2kcuda_buffer_release(buffer);
}

static void ranges_are_checked_at_both_ends_of_a_copy(void)
{
    uint8_t host[8];
    size_t count = 0;
    j2kcuda_buffer *buffer = new_buffer(12);
    j2kcuda_pinned *block = new_pinned(8);
    j2kcuda_submission *work = begin();
    OK(j2kcuda_buffer_check_range(buffer, 12, 0, &error));
    FAILS(j2kcuda_submission_upload(work, buffer, SIZE_MAX, block, 0, 2, &error), TOO_LARGE);
    FAILS(j2kcuda_submission_fill_words(work, buffer, 0, 0, SIZE_MAX / 4 + 1, &error), TOO_LARGE);
    FAILS(j2kcuda_submission_fill_words(work, buffer, 0, 0, 4, &error), OUTPUT_TOO_SMALL);
    FAILS(j2kcuda_submission_fill_words(work, buffer, 2, 0, 1, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_submission_upload(work, buffer, 0, block, 1, 8, &error), OUTPUT_TOO_SMALL);
    FAILS(j2kcuda_submission_download(work, block, 1, buffer, 0, 8, &error), OUTPUT_TOO_SMALL);
    FAILS(j2kcuda_submission_download(work, block, 0, buffer, 5, 8, &error), OUTPUT_TOO_SMALL);
    CHECK(error.requested == 13 && error.available == 12);
    FAILS(j2kcuda_submission_copy(work, buffer, 3, buffer, 0, 4, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_stream_download(stream, host, sizeof host, buffer, 0, 9, &error), OUTPUT_TOO_SMALL);
    CHECK(error.requested == 9 && error.available == 8);
    OK(j2kcuda_submission_finish(work, &error));
    CHECK_EQUAL(diagnostics().event_waits, 0);

    CHECK(OK(j2kcuda_buffer_count(buffer, 4, &count, &error)) && count == 3);
    FAILS(j2kcuda_buffer_count(buffer, 8, &count, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_buffer_count(buffer, 0, &count, &error), INVALID_ARGUMENT);
    j2kcuda_pinned_release(block);
    j2kcuda_buffer_release(buffer);
}

static void running_out_of_device_memory_leaves_the_context_usable(void)
{
    const size_t too_much = 2 * j2kcuda_context_device(context)->memory_bytes;
    j2kcuda_pool *pool = new_pool(NULL);
    j2kcuda_buffer *buffer = NULL;
    FAILS(j2kcuda_buffer_create(context, too_much, &buffer, &error), DEVICE_NOMEM);
    CHECK(error.requested == too_much && !error.context_unusable && !error.work_in_flight);
    FAILS(j2kcuda_pool_checkout(pool, too_much, &buffer, &error), DEVICE_NOMEM);
    OK(j2kcuda_stream_upload_new(stream, &(uint32_t){77}, 4, &buffer, &error));
    CHECK(first_word(buffer) == 77 && diagnostics().device_allocated.count == 1);
    j2kcuda_buffer_release(buffer);
    j2kcuda_pool_release(pool);
}

static void views_alias_their_memory_and_never_free_it(void)
{
    j2kcuda_buffer *whole = new_buffer(16);
    j2kcuda_buffer *empty = new_buffer(0);
    j2kcuda_buffer *low = wrap(j2kcuda_buffer_address(whole), 8);
    j2kcuda_buffer *high = wrap(j2kcuda_buffer_address(whole) + 8, 8);
    CHECK(j2kcuda_buffer_overlaps(whole, high) && j2kcuda_buffer_overlaps(low, whole));
    CHECK(!j2kcuda_buffer_overlaps(low, high) && !j2kcuda_buffer_overlaps(high, low));
    CHECK(!j2kcuda_buffer_overlaps(empty, empty));
    OK(j2kcuda_submission_finish(begin_filling(low, 3), &error));
    OK(j2kcuda_buffer_free(low, &error));
    CHECK_EQUAL(first_word(whole), 0x03030303);
    j2kcuda_buffer_release(high);
    j2kcuda_buffer_release(empty);
    j2kcuda_buffer_release(whole);
}

static void external_memory_must_be_this_contexts_from_end_to_end(void)
{
    j2kcuda_context *other = new_context(J2KCUDA_CONTEXT_OWNED);
    j2kcuda_buffer *foreign = NULL;
    j2kcuda_buffer *buffer = new_buffer(4096);
    j2kcuda_pinned *block = new_pinned(64);
    const uint64_t address = j2kcuda_buffer_address(buffer);
    OK(j2kcuda_buffer_create(other, 64, &foreign, &error));

    OK(check_external(address + 4, 4092, 4));
    FAILS(check_external(address + 4, 4093, 4), INVALID_ARGUMENT);
    FAILS(check_external(address + 4, 8, 8), INVALID_ARGUMENT);
    FAILS(check_external(address, 8, 3), INVALID_ARGUMENT);
    FAILS(check_external(address, 8, 0), INVALID_ARGUMENT);
    FAILS(check_external(address, 0, 1), INVALID_ARGUMENT);
    FAILS(check_external(address, SIZE_MAX, 1), INVALID_ARGUMENT);
    FAILS(check_external(0, 8, 1), INVALID_ARGUMENT);
    FAILS(check_external((uintptr_t)&error, 8, 1), INVALID_ARGUMENT);
    FAILS(check_external((uintptr_t)j2kcuda_pinned_data(block), 8, 1), INVALID_ARGUMENT);
    FAILS(check_external(j2kcuda_buffer_address(foreign), 8, 1), INVALID_ARGUMENT);
    CHECK_HEALTHY();

    j2kcuda_extent known = {0, 0};
    OK(j2kcuda_external_check(context, address + 100, 8, 1, &known, &error));
    CHECK(known.address == address && known.size == 4096);
    j2kcuda_buffer_release(foreign);
    j2kcuda_context_release(other);
    j2kcuda_pinned_release(block);
    j2kcuda_buffer_release(buffer);
}

static void many_ranges_in_one_allocation_cost_one_query(void)
{
    j2kcuda_buffer *tensor = new_buffer(4000 * 16);
    const uint64_t address = j2kcuda_buffer_address(tensor);
    j2kcuda_extent known = {0, 0};
    mark_calls();
    for (uint64_t i = 0; i < 4000; i++)
        OK(j2kcuda_external_check(context, address + 16 * i, 16, 16, &known, &error));
    CHECK_CALLS("cuPointerGetAttributes");
    FAILS(j2kcuda_external_check(context, address + 1, 4000 * 16, 1, &known, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_external_check(context, address + 1, 16, 16, &known, &error), INVALID_ARGUMENT);
    j2kcuda_buffer_release(tensor);
}

static void memory_of_no_context_is_accepted_where_it_is_mapped(void)
{
    const uint64_t address = fake->map_memory(0, 1024, 6, 1 << 3);
    const uint64_t elsewhere = fake->map_memory(1, 1024, 1, 0);
    j2kcuda_extent known = {0, 0};
    OK(j2kcuda_external_check(context, address + 1030, 2000, 1, &known, &error));
    CHECK(known.address == address + 1024 && known.size == 2048);
    FAILS(j2kcuda_external_check(context, address + 2048, 1025, 1, &known, &error), INVALID_ARGUMENT);
    FAILS(check_external(address, 6 * 1024, 1), INVALID_ARGUMENT);
    FAILS(check_external(elsewhere, 8, 1), INVALID_ARGUMENT);
    CHECK_HEALTHY();
    fake->unmap_memory(address);
    fake->unmap_memory(elsewhere);
}

static j2kcuda_cu_result deny_access(void *value, int32_t attribute, uint64_t address)
{
    const int code = DRIVER_CALL(driver, cuPointerGetAttribute)(value, attribute, address);
    if (attribute == J2KCUDA_CU_POINTER_ACCESS)
        *(uint32_t *)value = 0;
    return code;
}

static void mapped_memory_that_the_context_may_not_use_is_refused(void)
{
    j2kcuda_driver table = *j2kcuda_context_driver(context);
    j2kcuda_context_options options = default_options();
    table.cuPointerGetAttribute = deny_access;
    options.driver = &table;
    reopen_context(&options);
    const uint64_t address = fake->map_memory(0, 1024, 1, 0);
    FAILS(check_external(address, 8, 1), INVALID_ARGUMENT);
    fake->unmap_memory(address);
}

static void a_failed_upload_frees_the_buffer_that_it_made(void)
{
    j2kcuda_buffer *buffer = NULL;
    fail_next("cuMemcpyHtoDAsync_v2", CU_INVALID_VALUE);
    FAILS(j2kcuda_stream_upload_new(stream, "abc", 4, &buffer, &error), DRIVER);
    CHECK(!buffer && diagnostics().device_live.count == 0 && diagnostics().uploads.count == 0);
    CHECK_HEALTHY();
}

static void a_buffer_that_cannot_be_freed_stays_in_the_live_count(void)
{
    j2kcuda_buffer *first = new_buffer(10);
    j2kcuda_buffer *second = new_buffer(20);
    j2kcuda_buffer_release(new_buffer(40));
    fail_next("cuMemFree_v2", CU_INVALID_VALUE);
    mark_calls();
    FAILS(j2kcuda_buffer_free(first, &error), DRIVER);
    OK(j2kcuda_buffer_free(second, &error));
    CHECK_CALLS("cuMemFree_v2");
    const j2kcuda_diagnostics counters = diagnostics();
    CHECK(counters.device_live.bytes == 30 && counters.abandoned.bytes == 30 &&
          counters.abandoned.count == 2);
    CHECK(counters.device_peak.bytes == 70 && counters.device_peak.count == 3);
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(an_empty_buffer_is_valid_and_costs_nothing);
    CASE(ranges_are_checked_at_both_ends_of_a_copy);
    CASE(running_out_of_device_memory_leaves_the_context_usable);
    CASE(views_alias_their_memory_and_never_free_it);
    CASE(external_memory_must_be_this_contexts_from_end_to_end);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(many_ranges_in_one_allocation_cost_one_query);
    CASE(memory_of_no_context_is_accepted_where_it_is_mapped);
    CASE(mapped_memory_that_the_context_may_not_use_is_refused);
    CASE(a_failed_upload_frees_the_buffer_that_it_made);
    CASE(a_buffer_that_cannot_be_freed_stays_in_the_live_count);
}

int main(void)
{
    on_each_driver(on_any_driver);
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
