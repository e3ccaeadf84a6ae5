/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Pools of device buffers, and holds on them. */
#include "runtime/rig.h"

static j2kcuda_pool *limited_pool(j2kcuda_pool_fit fit, size_t bytes, size_t buffers, size_t sizes)
{
    const j2kcuda_pool_options options = {sizeof options, fit, bytes, buffers, sizes};
    return new_pool(&options);
}

/* Allocates buffers of these sizes and returns them to the pool in order. Gives their addresses. */
static void stock(j2kcuda_pool *pool, const size_t *sizes, size_t count, uint64_t *addresses)
{
    j2kcuda_buffer *buffers[8];
    for (size_t i = 0; i < count; i++) {
        buffers[i] = check_out(pool, sizes[i]);
        addresses[i] = j2kcuda_buffer_address(buffers[i]);
    }
    for (size_t i = 0; i < count; i++)
        j2kcuda_buffer_release(buffers[i]);
}

static uint64_t address_given_for(j2kcuda_pool *pool, size_t size)
{
    j2kcuda_buffer *buffer = check_out(pool, size);
    const uint64_t address = j2kcuda_buffer_address(buffer);
    j2kcuda_buffer_release(buffer);
    return address;
}

/* Leaves a pooled buffer deferred behind a sealed submission. */
static j2kcuda_submission *defer(j2kcuda_pool *pool, size_t size)
{
    j2kcuda_buffer *buffer = check_out(pool, size);
    j2kcuda_submission *submission = begin_filling(buffer, 1);
    j2kcuda_buffer_release(buffer);
    OK(j2kcuda_submission_seal(submission, &error));
    return submission;
}

static void first_fit_reuses_and_evicts_the_oldest(void)
{
    uint64_t addresses[4];
    j2kcuda_pool *pool = limited_pool(J2KCUDA_POOL_FIRST_FIT, 1000, 3, 1);
    stock(pool, (const size_t[]){150, 50, 300, 100}, 4, addresses);
    CHECK(pool_state(pool).evictions == 1 && pool_state(pool).cached.now.bytes == 450);
    CHECK(address_given_for(pool, 100) == addresses[2]);
    j2kcuda_pool_release(pool);
}

static void best_fit_reuses_the_newest_smallest_and_evicts_the_oldest_largest(void)
{
    uint64_t addresses[5];
    j2kcuda_pool *pool = limited_pool(J2KCUDA_POOL_BEST_FIT, 1000, 4, 64);
    stock(pool, (const size_t[]){100, 300, 300, 100, 50}, 5, addresses);
    CHECK(address_given_for(pool, 60) == addresses[3]);
    CHECK(address_given_for(pool, 101) == addresses[2]);
    CHECK(pool_state(pool).evictions == 1 && diagnostics().device_live.bytes == 550);
    j2kcuda_pool_release(pool);
}

static void limits_on_bytes_and_sizes_bound_only_the_cache(void)
{
    uint64_t addresses[5];
    j2kcuda_pool *pool = limited_pool(J2KCUDA_POOL_BEST_FIT, 100, 8, 2);
    stock(pool, (const size_t[]){10, 30, 30, 20, 101}, 5, addresses);
    j2kcuda_pool_snapshot state = pool_state(pool);
    CHECK(state.evictions == 2 && state.rejections == 1 && state.cached.now.bytes == 30);
    CHECK(state.sizes == 2 && state.peak_sizes == 2 && state.cached.peak.bytes == 70);
    stock(pool, (const size_t[]){100}, 1, addresses);
    state = pool_state(pool);
    CHECK(state.cached.now.count == 1 && state.sizes == 1 && diagnostics().device_live.bytes == 100);
    j2kcuda_pool_release(pool);

    pool = new_pool(NULL);
    state = pool_state(pool);
    CHECK(state.limit.bytes == 512 << 20 && state.limit.count == 128 && state.size_limit == 64);
    j2kcuda_pool_release(pool);
}

static void a_reused_buffer_is_uncleared_and_bounded_by_the_request(void)
{
    j2kcuda_pool *pool = new_pool(NULL);
    OK(j2kcuda_submission_finish(defer(pool, 100), &error));
    j2kcuda_buffer *buffer = check_out(pool, 4);
    CHECK(j2kcuda_buffer_size(buffer) == 4 && j2kcuda_buffer_capacity(buffer) == 100);
    CHECK_EQUAL(first_word(buffer), 0x01010101);
    FAILS(j2kcuda_stream_upload(stream, buffer, 0, "abcd", 5, &error), OUTPUT_TOO_SMALL);
    j2kcuda_pool_release(pool);
    j2kcuda_buffer_release(buffer);
    CHECK_EQUAL(diagnostics().device_live.count, 0);
}

static void detached_and_freed_buffers_bypass_the_cache(void)
{
    j2kcuda_pool *pool = new_pool(NULL);
    j2kcuda_buffer *detached = check_out(pool, 8);
    j2kcuda_buffer *freed = check_out(pool, 8);
    j2kcuda_submission *submission = begin_filling(detached, 0);
    OK(j2kcuda_submission_hold(submission, freed, &error));
    j2kcuda_buffer_detach(detached);
    j2kcuda_buffer_release(detached);
    OK(j2kcuda_buffer_free(freed, &error));
    CHECK(diagnostics().device_live.count == 2 && pool_state(pool).holds == 1);
    OK(j2kcuda_submission_finish(submission, &error));
    CHECK(diagnostics().device_live.count == 0 && pool_state(pool).holds == 0);
    j2kcuda_pool_release(pool);
}

static void a_buffer_is_deferred_until_its_last_hold_ends(void)
{
    j2kcuda_pool *pool = new_pool(NULL);
    j2kcuda_buffer *buffer = check_out(pool, 64);
    const uint64_t address = j2kcuda_buffer_address(buffer);
    j2kcuda_submission *first = begin_filling(buffer, 1);
    OK(j2kcuda_submission_seal(first, &error));
    j2kcuda_submission *second = begin_filling(buffer, 2);
    j2kcuda_buffer_release(buffer);
    CHECK(pool_state(pool).holds == 2 && pool_state(pool).deferred.now.bytes == 64);
    OK(j2kcuda_submission_finish(first, &error));
    CHECK(address_given_for(pool, 64) != address);
    OK(j2kcuda_submission_finish(second, &error));
    const j2kcuda_pool_snapshot state = pool_state(pool);
    CHECK(state.holds == 0 && state.deferred.now.count == 0 && state.deferred.peak.count == 1);
    CHECK(address_given_for(pool, 64) == address);
    j2kcuda_pool_release(pool);
}

static void a_submission_holds_any_number_of_buffers(void)
{
    j2kcuda_pool *pool = new_pool(NULL);
    j2kcuda_submission *submission = begin();
    for (size_t i = 0; i < 100; i++) {
        j2kcuda_buffer *buffer = check_out(pool, 8);
        OK(j2kcuda_submission_hold(submission, buffer, &error));
        j2kcuda_buffer_release(buffer);
    }
    CHECK_EQUAL(pool_state(pool).deferred.now.count, 100);
    host_memory_fail(1, true);
    OK(j2kcuda_submission_finish(submission, &error));
    CHECK(pool_state(pool).cached.now.count == 100 && host_memory_usage().refused == 0);
    j2kcuda_pool_release(pool);
}

static void a_full_device_makes_the_pool_give_up_idle_and_finished_buffers(void)
{
    struct fakecuda_settings settings = fake->settings();
    settings.device_memory = 1000;
    fake->configure(&settings);
    j2kcuda_pool *pool = new_pool(NULL);
    j2kcuda_submission *finished = defer(pool, 400);
    fake->finish_work();
    j2kcuda_submission *running = defer(pool, 300);
    address_given_for(pool, 200);

    j2kcuda_buffer *buffer = check_out(pool, 700);
    j2kcuda_buffer *refused = NULL;
    CHECK(pool_state(pool).deferred.now.bytes == 300 && pool_state(pool).holds == 1);
    mark_calls();
    FAILS(j2kcuda_pool_checkout(pool, 1, &refused, &error), DEVICE_NOMEM);
    CHECK_CALLS("cuMemAlloc_v2 cuEventQuery cuEventQuery cuMemAlloc_v2");
    OK(j2kcuda_submission_finish(finished, &error));
    OK(j2kcuda_submission_finish(running, &error));
    j2kcuda_buffer_release(buffer);
    OK(j2kcuda_pool_trim(pool, &error));
    CHECK_EQUAL(diagnostics().device_live.count, 0);
    j2kcuda_pool_release(pool);
}

static void one_failed_free_strands_no_other_buffer(void)
{
    j2kcuda_pool *pool = limited_pool(J2KCUDA_POOL_BEST_FIT, 0, 0, 0);
    j2kcuda_submission *submission = begin();
    for (size_t i = 0; i < 3; i++) {
        j2kcuda_buffer *buffer = check_out(pool, 8);
        OK(j2kcuda_submission_hold(submission, buffer, &error));
        j2kcuda_buffer_release(buffer);
    }
    fail_next("cuMemFree_v2", CU_INVALID_VALUE);
    FAILS(j2kcuda_submission_finish(submission, &error), DRIVER);
    CHECK(pool_state(pool).deferred.now.count == 0 && diagnostics().abandoned.bytes == 24);
    j2kcuda_pool_release(pool);
}

static void memory_lost_by_a_sibling_context_is_never_reused(void)
{
    j2kcuda_context *sibling = new_context(J2KCUDA_CONTEXT_PRIMARY);
    j2kcuda_stream *its_stream = new_stream(sibling);
    j2kcuda_pool *pool = new_pool(NULL);
    j2kcuda_buffer *buffer = check_out(pool, 8);
    j2kcuda_pinned *block = new_pinned(8);
    const uint64_t address = j2kcuda_buffer_address(buffer);
    j2kcuda_submission *submission = NULL;
    OK(j2kcuda_submission_begin(its_stream, &submission, &error));
    OK(j2kcuda_submission_upload(submission, buffer, 0, block, 0, 8, &error));
    fail_next("cuEventSynchronize", CU_INVALID_VALUE);
    j2kcuda_submission_discard(submission);

    j2kcuda_buffer_release(buffer);
    j2kcuda_pinned_release(block);
    CHECK_HEALTHY();
    CHECK(address_given_for(pool, 8) != address && pool_state(pool).holds == 1);
    CHECK_EQUAL(pinned_pool().uncertain.now.count, 1);
    j2kcuda_pool_release(pool);
    j2kcuda_stream_release(its_stream);
    j2kcuda_context_release(sibling);
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(first_fit_reuses_and_evicts_the_oldest);
    CASE(best_fit_reuses_the_newest_smallest_and_evicts_the_oldest_largest);
    CASE(limits_on_bytes_and_sizes_bound_only_the_cache);
    CASE(a_reused_buffer_is_uncleared_and_bounded_by_the_request);
    CASE(detached_and_freed_buffers_bypass_the_cache);
    CASE(a_buffer_is_deferred_until_its_last_hold_ends);
    CASE(a_submission_holds_any_number_of_buffers);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(a_full_device_makes_the_pool_give_up_idle_and_finished_buffers);
    CASE(one_failed_free_strands_no_other_buffer);
    CASE(memory_lost_by_a_sibling_context_is_never_reused);
}

int main(void)
{
    on_each_driver(on_any_driver);
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
