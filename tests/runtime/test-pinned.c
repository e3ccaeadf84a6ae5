/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The pinned pool, and which host memory kernels can reach. */
#include "runtime/rig.h"

#include <unistd.h>

static void reopen_with_cache(size_t bytes, size_t blocks)
{
    j2kcuda_context_options options = default_options();
    options.pinned_cache_bytes = bytes;
    options.pinned_cache_blocks = blocks;
    reopen_context(&options);
}

/* Allocates blocks of these sizes and returns them to the pool in order. Gives their addresses. */
static void stock(const size_t *sizes, size_t count, void **addresses)
{
    j2kcuda_pinned *blocks[8];
    for (size_t i = 0; i < count; i++) {
        blocks[i] = new_pinned(sizes[i]);
        addresses[i] = j2kcuda_pinned_data(blocks[i]);
    }
    for (size_t i = 0; i < count; i++)
        j2kcuda_pinned_release(blocks[i]);
}

static void checkout_takes_the_oldest_of_the_smallest_that_fit(void)
{
    void *addresses[4];
    stock((const size_t[]){300, 50, 200, 200}, 4, addresses);
    j2kcuda_pinned *block = new_pinned(100);
    CHECK(j2kcuda_pinned_data(block) == addresses[2]);
    CHECK(j2kcuda_pinned_size(block) == 100 && j2kcuda_pinned_capacity(block) == 200);
    const j2kcuda_pinned_snapshot pool = pinned_pool();
    CHECK(pool.active.now.bytes == 200 && pool.cached.now.bytes == 550 && pool.total.now.count == 4);
    CHECK(pool.active.peak.bytes == 750 && pool.cached.peak.count == 4 && pool.total.peak.bytes == 750);
    CHECK(pool.limit.bytes == 64 << 20 && pool.limit.count == 8);
    CHECK(budget().pinned == 750 && diagnostics().pinned_allocated.count == 4);
    j2kcuda_pinned_release(block);
}

static void the_cache_evicts_the_oldest_of_the_largest(void)
{
    void *addresses[4];
    reopen_with_cache(1000, 3);
    stock((const size_t[]){10, 200, 200, 20}, 4, addresses);
    CHECK(pinned_pool().evictions == 1 && budget().pinned == 230);
    j2kcuda_pinned *block = new_pinned(100);
    CHECK(j2kcuda_pinned_data(block) == addresses[2]);
    j2kcuda_pinned_release(block);
    j2kcuda_pinned_release(new_pinned(990));
    CHECK(pinned_pool().evictions == 3 && budget().pinned == 1000);
}

static void a_block_that_could_never_be_cached_is_rejected(void)
{
    reopen_with_cache(100, 8);
    j2kcuda_pinned_release(new_pinned(100));
    j2kcuda_pinned_release(new_pinned(101));
    CHECK(pinned_pool().rejections == 1 && pinned_pool().evictions == 0 && budget().pinned == 100);
    reopen_with_cache(100, 0);
    j2kcuda_pinned_release(new_pinned(1));
    CHECK(pinned_pool().rejections == 1 && budget().pinned == 0);
}

static void the_cache_is_freed_before_the_budget_refuses(void)
{
    j2kcuda_pinned *block = NULL;
    reopen_with_cap(100);
    j2kcuda_pinned_release(new_pinned(60));
    FAILS(j2kcuda_pinned_checkout(context, 0, &block, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_pinned_checkout(context, 101, &block, &error), HOST_LIMIT);
    CHECK_EQUAL(budget().pinned, 60);
    j2kcuda_pinned *large = new_pinned(70);
    FAILS(j2kcuda_pinned_checkout(context, 31, &block, &error), HOST_LIMIT);
    CHECK(budget().pinned == 70 && diagnostics().pinned_allocated.count == 2);
    j2kcuda_pinned_release(large);
}

static void free_and_trim_really_free(void)
{
    OK(j2kcuda_pinned_free(new_pinned(10), &error));
    CHECK_EQUAL(budget().pinned, 0);
    j2kcuda_pinned_release(new_pinned(10));
    OK(j2kcuda_pinned_trim(context, &error));
    CHECK(budget().pinned == 0 && pinned_pool().total.now.count == 0);
}

static void staging_returns_to_the_cache_only_on_proof(void)
{
    uint32_t word = 1;
    j2kcuda_buffer *buffer = new_buffer(8);
    j2kcuda_submission *submission = begin();
    OK(j2kcuda_submission_stage(submission, buffer, 0, &word, sizeof word, &error));
    word = 2;
    OK(j2kcuda_submission_stage(submission, buffer, 4, &word, sizeof word, &error));
    CHECK(pinned_pool().active.now.count == 2 && diagnostics().event_waits + diagnostics().stream_waits == 0);
    OK(j2kcuda_submission_finish(submission, &error));
    CHECK(pinned_pool().active.now.count == 0 && pinned_pool().cached.now.count == 2);
    CHECK_EQUAL(first_word(buffer), 1);
    j2kcuda_buffer_release(buffer);
}

static void an_abandoned_block_stays_charged_and_closes_the_pool(void)
{
    j2kcuda_pinned *block = new_pinned(10);
    j2kcuda_pinned_release(new_pinned(20));
    host_memory_fail(1, true);
    j2kcuda_pinned_abandon(block);
    CHECK_EQUAL(host_memory_usage().refused, 0);
    FAILS(j2kcuda_pinned_checkout(context, 1, &block, &error), POISONED);
    OK(j2kcuda_pinned_trim(context, &error));
    CHECK(pinned_pool().uncertain.now.bytes == 10 && budget().pinned == 10);
    CHECK_HEALTHY();
}

static bool reaches(const void *data, size_t size, j2kcuda_extent *known)
{
    bool answers[] = {false, true};
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        OK(j2kcuda_pinned_is_reachable(context, data, size, known, &answers[i], &error));
    CHECK_EQUAL(answers[0], answers[1]);
    return answers[0];
}

static void kernels_reach_any_range_within_one_pinned_allocation(void)
{
    j2kcuda_pinned *block = new_pinned(4096);
    const uint8_t *bytes = j2kcuda_pinned_data(block);
    CHECK(reaches(bytes, 4096, NULL) && reaches(bytes, 1, NULL) && reaches(bytes + 4095, 1, NULL));
    CHECK(!reaches(bytes, 4097, NULL) && !reaches(bytes + 4095, 2, NULL));
    CHECK(!reaches(bytes, 0, NULL) && !reaches(bytes + 1, SIZE_MAX, NULL));
    j2kcuda_pinned_release(block);
}

static void other_memory_is_out_of_reach_without_an_error(void)
{
    const uint8_t ordinary[8] = {0};
    j2kcuda_buffer *buffer = new_buffer(4096);
    CHECK(!reaches(ordinary, sizeof ordinary, NULL) && !reaches(NULL, 1, NULL) && !reaches(NULL, 0, NULL));
    CHECK(!reaches((const void *)(uintptr_t)j2kcuda_buffer_address(buffer), 1, NULL));
    FAILS(j2kcuda_pinned_is_reachable(NULL, ordinary, 1, NULL, &(bool){false}, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_pinned_is_reachable(context, ordinary, 1, NULL, NULL, &error), INVALID_ARGUMENT);
    CHECK_HEALTHY();
    j2kcuda_buffer_release(buffer);
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static uint8_t *first_page_in(uint8_t *block)
{
    return block + page_size() - (uintptr_t)block % page_size();
}

static void registered_memory_is_in_reach_one_registration_at_a_time(void)
{
    const size_t page = page_size();
    uint8_t *block = test_allocate(4 * page);
    uint8_t *pages = first_page_in(block);
    j2kcuda_pinned *registered[2] = {NULL, NULL};
    j2kcuda_extent known = {0, 0};
    for (size_t i = 0; i < COUNT_OF(registered); i++)
        OK(j2kcuda_pinned_register(context, pages + i * page, page, &registered[i], &error));
    CHECK(reaches(pages, page, &known) && reaches(pages + page, page, &known));
    CHECK(known.address == (uintptr_t)pages + page && known.size == page);
    CHECK(!reaches(pages + page - 1, 2, &known) && !reaches(pages - 1, 2, &known));
    CHECK(!reaches(pages + 2 * page - 1, 2, &known));
    for (size_t i = 0; i < COUNT_OF(registered); i++)
        j2kcuda_pinned_release(registered[i]);
    CHECK(!reaches(pages, page, NULL));
    test_free(block);
}

static void memory_that_kernels_may_only_read_is_out_of_reach(void)
{
    uint8_t *block = test_allocate(2 * page_size());
    uint8_t *page = first_page_in(block);
    j2kcuda_scope scope;
    OK(j2kcuda_scope_enter(context, "test", &scope, &error));
    if (DRIVER_CALL(driver, cuMemHostRegister_v2)(page, page_size(), CU_REGISTER_READ_ONLY) == CU_OK) {
        CHECK(!reaches(page, page_size(), NULL));
        CHECK_EQUAL(DRIVER_CALL(driver, cuMemHostUnregister)(page), CU_OK);
    } else {
        tap_skip("the device cannot register memory for reading only");
    }
    OK(j2kcuda_scope_leave(&scope, J2KCUDA_OK, &error));
    test_free(block);
}

static void a_known_extent_spares_the_driver_but_not_the_health_check(void)
{
    j2kcuda_pinned *block = new_pinned(100);
    const uint8_t *bytes = j2kcuda_pinned_data(block);
    j2kcuda_extent known = {0, 0};
    CHECK(reaches(bytes + 10, 1, &known) && !reaches(&known, 1, &known));
    mark_calls();
    CHECK(reaches(bytes, 100, &known) && !reaches(bytes, 0, &known));
    CHECK_EQUAL(call_count_since_mark(), 0);
    quarantine();
    FAILS(j2kcuda_pinned_is_reachable(context, bytes, 1, &known, &(bool){false}, &error), POISONED);
    FAILS(j2kcuda_pinned_is_reachable(context, bytes, 1, NULL, &(bool){false}, &error), POISONED);
    j2kcuda_pinned_release(block);
}

static void running_out_is_retried_once_and_rolled_back(void)
{
    j2kcuda_pinned *block = NULL;
    j2kcuda_pinned_release(new_pinned(10));
    fake->inject((struct fakecuda_fault){.call = "cuMemHostAlloc", .code = CU_OUT_OF_MEMORY, .repeat = true});
    mark_calls();
    FAILS(j2kcuda_pinned_checkout(context, 20, &block, &error), HOST_NOMEM);
    CHECK_CALLS("cuMemHostAlloc cuMemFreeHost cuMemHostAlloc");
    CHECK(error.driver_code == CU_OUT_OF_MEMORY && error.requested == 20);
    CHECK(budget().pinned == 0 && pinned_pool().total.peak.bytes == 10);
    CHECK_HEALTHY();
}

static void *check_out_sixty(void *unused)
{
    j2kcuda_pinned_release(new_pinned(60));
    return unused;
}

static void the_budget_is_charged_before_the_driver_is_asked(void)
{
    j2kcuda_pinned *block = NULL;
    reopen_with_cap(100);
    fake->block("cuMemHostAlloc");
    const pthread_t thread = start_thread(check_out_sixty, NULL);
    CHECK(fake->wait_until_blocked());
    FAILS(j2kcuda_pinned_checkout(context, 41, &block, &error), HOST_LIMIT);
    OK(j2kcuda_pinned_audit(context, &error));
    fake->unblock();
    join_thread(thread);
}

static void a_failed_free_leaves_the_block_uncertain(void)
{
    fail_next("cuMemFreeHost", CU_INVALID_VALUE);
    FAILS(j2kcuda_pinned_free(new_pinned(10), &error), DRIVER);
    CHECK(pinned_pool().uncertain.now.bytes == 10 && budget().pinned == 10);
    CHECK_QUARANTINED();
}

static void a_copy_without_proof_leaves_the_block_uncertain(void)
{
    j2kcuda_buffer *buffer = new_buffer(4);
    fail_next("cuEventSynchronize", CU_INVALID_VALUE);
    FAILS(j2kcuda_stream_upload(stream, buffer, 0, "abc", 4, &error), DRIVER);
    CHECK(error.work_in_flight && pinned_pool().uncertain.now.bytes == 4 && budget().pinned == 4);
    j2kcuda_buffer_release(buffer);
}

static void upload_and_recycling_failures_are_both_reported(void)
{
    reopen_with_cache(0, 0);
    j2kcuda_buffer *buffer = new_buffer(4);
    fail_next("cuMemcpyHtoDAsync_v2", CU_INVALID_VALUE);
    fail_next("cuMemFreeHost", CU_INVALID_HANDLE);
    FAILS(j2kcuda_stream_upload(stream, buffer, 0, "abc", 4, &error), RELEASE_FAILED);
    CHECK(error.primary.driver_code == CU_INVALID_VALUE && error.secondary.driver_code == CU_INVALID_HANDLE);
    CHECK(error.context_unusable && !error.work_in_flight);
    j2kcuda_buffer_release(buffer);
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(checkout_takes_the_oldest_of_the_smallest_that_fit);
    CASE(the_cache_evicts_the_oldest_of_the_largest);
    CASE(a_block_that_could_never_be_cached_is_rejected);
    CASE(the_cache_is_freed_before_the_budget_refuses);
    CASE(free_and_trim_really_free);
    CASE(staging_returns_to_the_cache_only_on_proof);
    CASE(an_abandoned_block_stays_charged_and_closes_the_pool);
    CASE(kernels_reach_any_range_within_one_pinned_allocation);
    CASE(other_memory_is_out_of_reach_without_an_error);
    CASE(registered_memory_is_in_reach_one_registration_at_a_time);
    CASE(memory_that_kernels_may_only_read_is_out_of_reach);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(a_known_extent_spares_the_driver_but_not_the_health_check);
    CASE(running_out_is_retried_once_and_rolled_back);
    CASE(the_budget_is_charged_before_the_driver_is_asked);
    CASE(a_failed_free_leaves_the_block_uncertain);
    CASE(a_copy_without_proof_leaves_the_block_uncertain);
    CASE(upload_and_recycling_failures_are_both_reported);
}

int main(void)
{
    on_each_driver(on_any_driver);
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
