/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Status groups. */
#include "cleanup/scene.h"

static j2kcuda_cleanup_group *new_group(size_t slots)
{
    j2kcuda_cleanup_group *group = NULL;
    OK(j2kcuda_cleanup_group_create(tables, pool, slots, &group, &error));
    return group;
}

static j2kcuda_status try_to_join(j2kcuda_cleanup_group *group, struct scene *scene, size_t first_status)
{
    j2kcuda_cleanup *member = NULL;
    scene->batch.group = group;
    scene->batch.first_status = first_status;
    return j2kcuda_cleanup_submit(&scene->batch, &member, &error);
}

static j2kcuda_cleanup *join(j2kcuda_cleanup_group *group, struct scene *scene, size_t first_status)
{
    scene->batch.group = group;
    scene->batch.first_status = first_status;
    return submit(scene);
}

static j2kcuda_status finish_group(j2kcuda_cleanup_group *group)
{
    return j2kcuda_cleanup_group_finish(group, NULL, 0, NULL, &error);
}

static void members_on_several_streams_share_one_readback(void)
{
    struct scene *first = uploaded_row(2, 0);
    struct scene *second = uploaded_row(3, 0);
    j2kcuda_stream *own = second->batch.stream = new_stream(context);
    j2kcuda_cleanup_group *group = new_group(9);
    j2kcuda_cleanup *member = join(group, first, 1);
    CHECK_EQUAL(j2kcuda_cleanup_resource_count(member), 1);
    const uint64_t launches = j2kcuda_cleanup_statistics(member).dispatches;
    join(group, second, 5);
    j2kcuda_cleanup_tables_release(tables);
    tables = NULL;

    j2kcuda_cleanup_status statuses[9];
    j2kcuda_statistics statistics;
    memset(statuses, 0xEE, sizeof statuses);
    OK(j2kcuda_cleanup_group_finish(group, statuses, 9, &statistics, &error));
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        CHECK_EQUAL(statuses[i].code, "-aa--bbb-"[i] == '-' ? 0xEEEEEEEE : J2KCUDA_CLEANUP_DECODED);
    CHECK_EQUAL(statistics.decode_dispatches, 2 * launches);
    CHECK_EQUAL(diagnostics().status_downloads.count, 1);
    check_pool_is_idle();
    check_target(first);
    check_target(second);
    j2kcuda_stream_release(own);
    free_scene(first);
    free_scene(second);
}

static void the_first_failure_is_named_by_slot_and_member(void)
{
    struct scene *scenes[] = {uploaded_row(2, 0), new_scene(32), uploaded_row(2, 1)};
    j2kcuda_cleanup_job refined = plain_job(4, 4, 4, 16);
    refined.passes = 3;
    refined.skipped_planes = 5;
    add_picture(scenes[1], plain_job(4, 4, 4, 0), 0);
    add_picture(scenes[1], refined, 0);
    spoil(scenes[1], 1);
    upload(scenes[1]);
    j2kcuda_cleanup_group *group = new_group(8);
    for (size_t i = 0; i < COUNT_OF(scenes); i++)
        join(group, scenes[i], 3 * i);

    j2kcuda_cleanup_status statuses[8] = {{0}};
    FAILS(j2kcuda_cleanup_group_finish(group, statuses, 8, NULL, &error), KERNEL_STATUS);
    CHECK_EQUAL(error.job_index, 4);
    CHECK_CONTAINS(error.label, "refinement");
    CHECK_EQUAL(statuses[6].code, J2KCUDA_CLEANUP_MALFORMED);
    check_pool_is_idle();
    for (size_t i = 0; i < COUNT_OF(scenes); i++)
        free_scene(scenes[i]);
}

static void spans_must_ascend_within_the_group(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup_group *group = NULL;
    FAILS(j2kcuda_cleanup_group_create(tables, pool, SIZE_MAX / 8, &group, &error), TOO_LARGE);
    group = new_group(8);
    OK(try_to_join(group, scene, 2));
    static const size_t wrong[] = {0, 3, 7, 9, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        FAILS(try_to_join(group, scene, wrong[i]), INVALID_ARGUMENT);
    OK(try_to_join(group, scene, 4));
    OK(try_to_join(group, scene, 6));
    OK(finish_group(group));
    free_scene(scene);
}

static void a_member_ended_by_itself_leaves_the_group(void)
{
    struct scene *good = uploaded_row(2, 0);
    struct scene *bad = uploaded_row(2, 3);
    j2kcuda_cleanup_group *group = new_group(8);
    FAILS(finish(join(group, good, 0)), INVALID_ARGUMENT);
    check_pool_is_idle();
    join(group, good, 2);
    j2kcuda_cleanup_discard(join(group, bad, 4));
    join(group, good, 6);
    bad->target.job_count = 0;
    OK(finish(join(group, bad, 8)));
    join(group, bad, 8);
    OK(finish_group(group));
    check_pool_is_idle();
    free_scene(good);
    free_scene(bad);
}

static void the_largest_live_bytes_count_against_the_host_cap(void)
{
    struct scene *scene = uploaded_row(2, 0);
    for (size_t room = 95; room <= 96; room++) {
        j2kcuda_cleanup_group *group = new_group(6);
        for (size_t i = 0; i < 3; i++) {
            scene->batch.live_bytes_at_finish = i == 1 ? budget().cap - room : 1000;
            join(group, scene, 2 * i);
        }
        CHECK_EQUAL(finish_group(group), room == 96 ? J2KCUDA_OK : J2KCUDA_ERROR_HOST_LIMIT);
        check_pool_is_idle();
    }
    free_scene(scene);
}

static void discard_ends_every_member_and_reads_nothing(void)
{
    struct scene *scene = uploaded_row(2, 1);
    j2kcuda_cleanup_group *group = new_group(4);
    join(group, scene, 0);
    join(group, scene, 2);
    j2kcuda_cleanup_group_discard(group);
    j2kcuda_cleanup_group_discard(NULL);
    OK(finish_group(new_group(0)));
    OK(finish_group(new_group(4)));
    j2kcuda_cleanup_status status;
    FAILS(j2kcuda_cleanup_group_finish(new_group(4), &status, 1, NULL, &error), OUTPUT_TOO_SMALL);
    CHECK_EQUAL(diagnostics().status_downloads.count, 0);
    check_pool_is_idle();
    free_scene(scene);
}

static void the_readback_is_not_behind_later_batches(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup_group *group = new_group(2);
    join(group, scene, 0);
    const uint64_t of_group = fake->books().unfinished;
    scene->batch.group = NULL;
    j2kcuda_cleanup *later = submit(scene);
    const uint64_t of_later = fake->books().unfinished - of_group;
    OK(finish_group(group));
    CHECK_EQUAL(fake->books().unfinished, of_later);
    OK(finish(later));
    free_scene(scene);
}

static void a_refused_readback_gives_everything_back(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup_group *group = new_group(2);
    join(group, scene, 0);
    fail_next("cuMemcpyDtoHAsync_v2", CU_INVALID_VALUE);
    mark_calls();
    FAILS(finish_group(group), DRIVER);
    CHECK(strcmp(strstr(calls_since_mark(), "cuMemcpy"), "cuMemcpyDtoHAsync_v2 cuStreamSynchronize") == 0);
    check_pool_is_idle();
    free_scene(scene);
}

static void no_host_array_and_no_proof_are_both_reported(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup_group *group = new_group(100000);
    join(group, scene, 0);
    join(group, scene, 99998);
    fake->inject((struct fakecuda_fault){.call = "cuMemHostAlloc", .code = CU_OUT_OF_MEMORY, .repeat = true});
    fake->inject((struct fakecuda_fault){.call = "cuEventSynchronize", .nth = 2, .code = CU_ILLEGAL_ADDRESS});
    FAILS(finish_group(group), COMPLETION_FAILED);
    CHECK_EQUAL(error.primary.status, J2KCUDA_ERROR_HOST_NOMEM);
    CHECK_EQUAL(error.secondary.driver_code, CU_ILLEGAL_ADDRESS);
    CHECK(error.work_in_flight);
    CHECK_EQUAL(pool_state(pool).cached.now.count, 0);
    free_scene(scene);
}

static void run_cases(const struct test_driver *on)
{
    CLEANUP_CASE(members_on_several_streams_share_one_readback);
    CLEANUP_CASE(the_first_failure_is_named_by_slot_and_member);
    CLEANUP_CASE(spans_must_ascend_within_the_group);
    CLEANUP_CASE(a_member_ended_by_itself_leaves_the_group);
    CLEANUP_CASE(the_largest_live_bytes_count_against_the_host_cap);
    CLEANUP_CASE(discard_ends_every_member_and_reads_nothing);
    if (!on->fake)
        return;
    CLEANUP_CASE(the_readback_is_not_behind_later_batches);
    CLEANUP_CASE(a_refused_readback_gives_everything_back);
    CLEANUP_CASE(no_host_array_and_no_proof_are_both_reported);
}

int main(void)
{
    on_each_driver(run_cases);
    return tap_finish();
}
