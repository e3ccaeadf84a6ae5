/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The pinned pool. */
#include "runtime/rig.h"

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
}

static void on_the_fake_only(const struct test_driver *on)
{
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
