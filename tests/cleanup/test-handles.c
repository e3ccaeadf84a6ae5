/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The life of a queued batch: what it launches and holds, and each way in which it ends. */
#include "cleanup/scene.h"

#include <limits.h>

static uint64_t waits(void)
{
    const j2kcuda_diagnostics counters = diagnostics();
    return counters.event_waits + counters.stream_waits + counters.context_waits;
}

static uint64_t count_launches(struct scene *scene)
{
    upload(scene);
    const uint64_t before = diagnostics().launches;
    j2kcuda_statistics statistics;
    OK(j2kcuda_cleanup_finish(submit(scene), NULL, 0, &statistics, &error));
    CHECK_EQUAL(statistics.dispatches, diagnostics().launches - before);
    CHECK_EQUAL(statistics.decode_dispatches, statistics.dispatches);
    CHECK(statistics.copy_dispatches == 0 && !statistics.hardware_decode);
    check_target(scene);
    free_scene(scene);
    return statistics.dispatches;
}

static void launches_do_not_grow_with_jobs_and_refinement_runs_only_on_need(void)
{
    const uint64_t plain = count_launches(new_row(1, 0));
    CHECK(plain > 0);
    CHECK_EQUAL(count_launches(new_row(500, 0)), plain);

    struct scene *scene = new_scene(128);
    j2kcuda_cleanup_job refined = plain_job(8, 8, 8, 64);
    refined.passes = 2;
    refined.skipped_planes = 4;
    add_picture(scene, plain_job(8, 8, 8, 0), 0);
    add_picture(scene, refined, 0);
    CHECK(count_launches(scene) > plain);
}

static void one_wait_and_one_transfer_end_a_batch(void)
{
    struct scene *scene = uploaded_row(5, 0);
    const uint64_t before = waits();
    j2kcuda_cleanup *cleanup = submit(scene);
    CHECK_EQUAL(j2kcuda_cleanup_resource_count(cleanup), 2);
    CHECK(j2kcuda_cleanup_statistics(cleanup).dispatches > 0);
    CHECK_EQUAL(waits(), before);
    OK(finish(cleanup));
    CHECK_EQUAL(waits(), before + 1);
    CHECK_EQUAL(diagnostics().status_downloads.count, 1);
    CHECK_EQUAL(diagnostics().status_downloads.bytes, 5 * 16);
    check_pool_is_idle();
    CHECK_EQUAL(pool_state(pool).cached.now.count, 2);
    free_scene(scene);
}

static void *poll_and_finish(void *cleanup)
{
    bool done = false;
    while (OK(j2kcuda_cleanup_poll(cleanup, &done, &error)) && !done)
        continue;
    OK(finish(cleanup));
    return NULL;
}

static void another_thread_can_poll_a_batch_to_its_end_without_a_wait(void)
{
    struct scene *scene = uploaded_row(5, 0);
    const uint64_t before = waits();
    join_thread(start_thread(poll_and_finish, submit(scene)));
    CHECK_EQUAL(waits(), before);
    check_target(scene);
    free_scene(scene);
}

static void a_batch_outlives_every_handle_that_went_into_it(void)
{
    struct scene *scene = uploaded_row(5, 0);
    j2kcuda_buffer_release(scene->target.coefficients);
    scene->target.coefficients = NULL;
    j2kcuda_stream *own = scene->batch.stream = new_stream(context);
    j2kcuda_cleanup *cleanup = submit(scene);
    free_scene(scene);
    j2kcuda_cleanup_tables_release(tables);
    OK(j2kcuda_pool_trim(pool, &error));
    j2kcuda_pool_release(pool);
    tables = NULL;
    pool = NULL;
    close_context();
    j2kcuda_stream_release(own);
    OK(finish(cleanup));
}

static void a_short_status_array_is_refused_and_the_batch_ended(void)
{
    struct scene *scene = uploaded_row(3, 0);
    j2kcuda_cleanup_status statuses[2];
    FAILS(j2kcuda_cleanup_finish(submit(scene), statuses, 2, NULL, &error), OUTPUT_TOO_SMALL);
    CHECK(error.requested == 48 && error.available == 32);
    check_pool_is_idle();
    free_scene(scene);
}

static void statuses_count_against_the_host_cap(void)
{
    struct scene *scene = uploaded_row(3, 0);
    scene->batch.live_bytes_at_finish = budget().cap - 47;
    FAILS(finish(submit(scene)), HOST_LIMIT);
    CHECK(!error.work_in_flight && error.requested == budget().cap + 1);
    check_pool_is_idle();
    scene->batch.live_bytes_at_finish--;
    OK(finish(submit(scene)));
    free_scene(scene);
}

static void discard_waits_and_ignores_statuses(void)
{
    struct scene *scene = uploaded_row(3, 1);
    const uint64_t before = waits();
    j2kcuda_cleanup_discard(submit(scene));
    j2kcuda_cleanup_discard(NULL);
    CHECK_EQUAL(waits(), before + 1);
    check_pool_is_idle();
    free_scene(scene);
}

static void *decode_overlapping_batches(void *unused)
{
    struct scene *scenes[] = {uploaded_row(3, 0), uploaded_row(7, 0)};
    j2kcuda_stream *own = scenes[0]->batch.stream = new_stream(context);
    j2kcuda_cleanup *earlier = submit(scenes[0]);
    for (size_t i = 1; i < 10; i++) {
        j2kcuda_cleanup *later = submit(scenes[i % 2]);
        OK(finish(earlier));
        earlier = later;
    }
    OK(finish(earlier));
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        check_target(scenes[i]);
        free_scene(scenes[i]);
    }
    j2kcuda_stream_release(own);
    return unused;
}

static void threads_share_tables_and_a_pool(void)
{
    run_threads(8, decode_overlapping_batches, NULL);
    check_pool_is_idle();
}

static void overlapping_batches_allocate_nothing_from_the_driver_once_warm(void)
{
    struct scene *scene = uploaded_row(3, 0);
    j2kcuda_cleanup *earlier = submit(scene);
    j2kcuda_diagnostics warm = {0};
    for (int i = 0; i < (fake ? 50 : 10000); i++) {
        j2kcuda_cleanup *later = submit(scene);
        OK(finish(earlier));
        earlier = later;
        warm = i == 0 ? diagnostics() : warm;
    }
    OK(finish(earlier));
    CHECK_EQUAL(diagnostics().device_allocated.count, warm.device_allocated.count);
    CHECK_EQUAL(diagnostics().pinned_allocated.count, warm.pinned_allocated.count);
    CHECK_EQUAL(diagnostics().events_created, warm.events_created);
    free_scene(scene);
}

static void a_batch_without_jobs_never_calls_the_driver(void)
{
    struct scene *scene = uploaded_row(1, 0);
    scene->target.job_count = 0;
    scene->batch.live_bytes_at_finish = SIZE_MAX;
    mark_calls();
    j2kcuda_cleanup *cleanup = submit(scene);
    bool done = false;
    j2kcuda_statistics statistics = {.dispatches = 1};
    CHECK_EQUAL(j2kcuda_cleanup_resource_count(cleanup), 0);
    OK(j2kcuda_cleanup_poll(cleanup, &done, &error));
    OK(j2kcuda_cleanup_finish(cleanup, NULL, 0, &statistics, &error));
    CHECK(done && statistics.dispatches == 0);
    CHECK_CALLS("");
    free_scene(scene);
}

static void a_made_target_is_cleared_only_if_jobs_leave_part_of_it(void)
{
    struct scene *scene = uploaded_row(2, 0);
    for (size_t missing = 0; missing <= 2; missing++) {
        j2kcuda_buffer_release(scene->target.coefficients);
        scene->target.coefficients = NULL;
        scene->target.job_count = 2 - missing;
        const uint64_t fills = fake->calls("cuMemsetD32Async");
        OK(finish(submit(scene)));
        CHECK_EQUAL(fake->calls("cuMemsetD32Async") - fills, missing > 0);
        CHECK_EQUAL(fake->books().unfinished, 0);
    }
    free_scene(scene);
}

static int do_nothing(const struct fakecuda_launch *launch)
{
    return launch ? 0 : CU_LAUNCH_FAILED;
}

/* The reused status buffer holds the successes of the batch before. */
static void a_job_that_never_ran_does_not_pass(void)
{
    static const struct fakecuda_twin idle[] = {{"j2kcuda_ht_vlc", do_nothing, {8}},
                                                {"j2kcuda_ht_magsgn", do_nothing, {8}}};
    struct scene *scene = uploaded_row(2, 0);
    OK(finish(submit(scene)));
    fake->add_twin(&idle[0]);
    fake->add_twin(&idle[1]);
    j2kcuda_context *twinned = new_context(J2KCUDA_CONTEXT_PRIMARY);
    j2kcuda_cleanup_tables *idle_tables = NULL;
    OK(j2kcuda_cleanup_tables_create(twinned, &idle_tables, &error));
    j2kcuda_context_release(twinned);
    scene->batch.tables = idle_tables;
    FAILS(finish(submit(scene)), KERNEL_STATUS);
    CHECK_EQUAL(error.job_code, UINT32_MAX);
    j2kcuda_cleanup_tables_release(idle_tables);
    free_scene(scene);
}

static void finish_does_not_wait_for_later_batches(void)
{
    struct fakecuda_settings settings = fake->settings();
    settings.polls = UINT_MAX;
    fake->configure(&settings);
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup *earlier = submit(scene);
    j2kcuda_cleanup *later = submit(scene);
    const uint64_t unfinished = fake->books().unfinished;
    OK(finish(earlier));
    CHECK_EQUAL(fake->books().unfinished, unfinished / 2);
    bool done = true;
    OK(j2kcuda_cleanup_poll(later, &done, &error));
    CHECK(!done);
    OK(finish(later));
    free_scene(scene);
}

static void check_abandoned(void)
{
    CHECK_QUARANTINED();
    CHECK_EQUAL(pool_state(pool).cached.now.count, 0);
    CHECK_EQUAL(pool_state(pool).holds, 2);
    CHECK(diagnostics().abandoned.count >= 2);
}

static void a_failed_wait_is_the_only_one_and_abandons(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup *cleanup = submit(scene);
    fail_next("cuEventSynchronize", CU_INVALID_VALUE);
    mark_calls();
    FAILS(finish(cleanup), DRIVER);
    CHECK_CALLS("cuEventSynchronize");
    CHECK(error.work_in_flight && error.context_unusable);
    check_abandoned();
    free_scene(scene);
}

static void a_refused_charge_and_a_failed_wait_are_both_reported(void)
{
    struct scene *scene = uploaded_row(2, 0);
    scene->batch.live_bytes_at_finish = SIZE_MAX;
    j2kcuda_cleanup *cleanup = submit(scene);
    quarantine();
    FAILS(finish(cleanup), COMPLETION_FAILED);
    CHECK_EQUAL(error.primary.status, J2KCUDA_ERROR_HOST_LIMIT);
    CHECK_EQUAL(error.secondary.status, J2KCUDA_ERROR_POISONED);
    CHECK(error.work_in_flight);
    check_abandoned();
    free_scene(scene);
}

static void discard_without_proof_abandons(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup *cleanup = submit(scene);
    fail_next("cuEventSynchronize", CU_ILLEGAL_ADDRESS);
    j2kcuda_cleanup_discard(cleanup);
    check_abandoned();
    free_scene(scene);
}

static void a_refused_readback_waits_once_and_gives_everything_back(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_buffer_release(scene->target.coefficients);
    scene->target.coefficients = NULL;
    const uint64_t before = waits();
    j2kcuda_cleanup *cleanup = NULL;
    fail_next("cuMemcpyDtoHAsync_v2", CU_INVALID_VALUE);
    FAILS(j2kcuda_cleanup_submit(&scene->batch, &cleanup, &error), DRIVER);
    CHECK(!cleanup && !scene->target.coefficients && !error.work_in_flight);
    CHECK_EQUAL(waits(), before + 1);
    check_pool_is_idle();
    free_scene(scene);
}

static void use_pool(j2kcuda_pool_fit fit, size_t cache_buffers)
{
    j2kcuda_pool_options options;
    j2kcuda_pool_options_init(&options);
    options.fit = fit;
    options.cache_buffers = cache_buffers;
    j2kcuda_pool_release(pool);
    pool = new_pool(&options);
}

static void the_status_buffer_goes_back_first(void)
{
    use_pool(J2KCUDA_POOL_FIRST_FIT, 8);
    struct scene *scene = uploaded_row(2, 0);
    OK(finish(submit(scene)));
    j2kcuda_buffer *oldest = check_out(pool, 1);
    CHECK_EQUAL(j2kcuda_buffer_capacity(oldest), 2 * sizeof(j2kcuda_cleanup_status));
    j2kcuda_buffer_release(oldest);
    free_scene(scene);
}

static void a_failed_free_does_not_hide_a_failed_job(void)
{
    use_pool(J2KCUDA_POOL_BEST_FIT, 0);
    struct scene *scene = uploaded_row(2, 2);
    j2kcuda_cleanup *cleanup = submit(scene);
    fail_next("cuMemFree_v2", CU_INVALID_VALUE);
    FAILS(finish(cleanup), RELEASE_FAILED);
    CHECK_EQUAL(error.primary.status, J2KCUDA_ERROR_KERNEL_STATUS);
    CHECK_EQUAL(error.secondary.status, J2KCUDA_ERROR_DRIVER);
    CHECK(error.has_job && error.job_index == 1 && error.context_unusable);
    free_scene(scene);
}

static void a_failed_free_alone_withholds_the_statistics(void)
{
    use_pool(J2KCUDA_POOL_BEST_FIT, 0);
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup *cleanup = submit(scene);
    j2kcuda_statistics statistics = {.dispatches = 1};
    fail_next("cuMemFree_v2", CU_INVALID_VALUE);
    FAILS(j2kcuda_cleanup_finish(cleanup, NULL, 0, &statistics, &error), DRIVER);
    CHECK_EQUAL(statistics.dispatches, 0);
    free_scene(scene);
}

static struct scene *forked_scene;
static j2kcuda_cleanup *forked_cleanup;

static void try_after_fork(const void *unused)
{
    (void)unused;
    j2kcuda_cleanup *cleanup = NULL;
    FAILS(j2kcuda_cleanup_submit(&forked_scene->batch, &cleanup, &error), UNAVAILABLE);
    FAILS(finish(forked_cleanup), UNAVAILABLE);
    j2kcuda_cleanup_discard(forked_cleanup);
    j2kcuda_cleanup_tables_release(tables);
}

static void a_forked_child_is_refused_and_the_parent_unaffected(void)
{
    forked_scene = uploaded_row(2, 0);
    forked_cleanup = submit(forked_scene);
    tap_in_child(try_after_fork, NULL);
    OK(finish(forked_cleanup));
    check_target(forked_scene);
    free_scene(forked_scene);
}

static void run_cases(const struct test_driver *on)
{
    CLEANUP_CASE(launches_do_not_grow_with_jobs_and_refinement_runs_only_on_need);
    CLEANUP_CASE(one_wait_and_one_transfer_end_a_batch);
    CLEANUP_CASE(another_thread_can_poll_a_batch_to_its_end_without_a_wait);
    CLEANUP_CASE(a_batch_outlives_every_handle_that_went_into_it);
    CLEANUP_CASE(a_short_status_array_is_refused_and_the_batch_ended);
    CLEANUP_CASE(statuses_count_against_the_host_cap);
    CLEANUP_CASE(discard_waits_and_ignores_statuses);
    CLEANUP_CASE(threads_share_tables_and_a_pool);
    CLEANUP_CASE(overlapping_batches_allocate_nothing_from_the_driver_once_warm);
    if (!on->fake)
        return;
    CLEANUP_CASE(a_batch_without_jobs_never_calls_the_driver);
    CLEANUP_CASE(a_made_target_is_cleared_only_if_jobs_leave_part_of_it);
    CLEANUP_CASE(a_job_that_never_ran_does_not_pass);
    CLEANUP_CASE(finish_does_not_wait_for_later_batches);
    CLEANUP_CASE(a_failed_wait_is_the_only_one_and_abandons);
    CLEANUP_CASE(a_refused_charge_and_a_failed_wait_are_both_reported);
    CLEANUP_CASE(discard_without_proof_abandons);
    CLEANUP_CASE(a_refused_readback_waits_once_and_gives_everything_back);
    CLEANUP_CASE(the_status_buffer_goes_back_first);
    CLEANUP_CASE(a_failed_free_does_not_hide_a_failed_job);
    CLEANUP_CASE(a_failed_free_alone_withholds_the_statistics);
    CLEANUP_CASE(a_forked_child_is_refused_and_the_parent_unaffected);
}

int main(void)
{
    on_each_driver(run_cases);
    return tap_finish();
}
