/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What submit refuses, and that it does so before it calls the driver. */
#include "cleanup/scene.h"

static void check_refused(int line, const j2kcuda_cleanup_request *batch, j2kcuda_status expected)
{
    j2kcuda_cleanup *cleanup = (j2kcuda_cleanup *)&line;
    mark_calls();
    if (check_status(__FILE__, line, "submit", j2kcuda_cleanup_submit(batch, &cleanup, &error), expected)) {
        check_calls(__FILE__, line, "");
        CHECK(!cleanup && !error.work_in_flight && !error.context_unusable);
    }
    j2kcuda_cleanup_discard(cleanup);
}

#define REFUSED(batch, kind) check_refused(__LINE__, batch, J2KCUDA_ERROR_##kind)

/* Changes the scene's second job, through the name `job`, for the length of one refusal. */
#define REFUSED_JOB(change, kind)                                                                            \
    (original = *job, (void)(change), REFUSED(&scene->batch, kind), *job = original)

static void a_jobs_bytes_must_lie_in_the_payload(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup_job *job = &scene->jobs[1], original;
    REFUSED_JOB(job->payload_offset++, OUTPUT_TOO_SMALL);
    CHECK_CONTAINS(error.message, "target 0: job 1: ");
    CHECK_EQUAL(error.requested, scene->byte_count + 1);
    REFUSED_JOB((job->length++, job->cleanup_length++), OUTPUT_TOO_SMALL);
    REFUSED_JOB(job->payload_offset += (uint64_t)1 << 32, TOO_LARGE);
    REFUSED_JOB(job->length = job->cleanup_length = 1U << 31, TOO_LARGE);
    REFUSED_JOB(job->length--, INVALID_ARGUMENT);
    REFUSED_JOB((job->passes = 2, job->skipped_planes = 0, job->refinement_length = UINT32_MAX,
                 job->cleanup_length++),
                INVALID_ARGUMENT);
    free_scene(scene);
}

static void a_jobs_planes_and_passes_must_be_possible(void)
{
    struct scene *scene = uploaded_row(2, 0);
    j2kcuda_cleanup_job *job = &scene->jobs[1], original;
    REFUSED_JOB(job->bit_planes = 32, UNSUPPORTED);
    REFUSED_JOB(job->roi_shift = 24, UNSUPPORTED);
    REFUSED_JOB(job->roi_shift = 255, UNSUPPORTED);
    REFUSED_JOB((job->bit_planes = 31, job->flags = J2KCUDA_CLEANUP_FRACTION), UNSUPPORTED);
    REFUSED_JOB(job->bit_planes = job->skipped_planes = 0, INVALID_ARGUMENT);
    REFUSED_JOB(job->skipped_planes = 8, INVALID_ARGUMENT);
    REFUSED_JOB(job->passes = 0, INVALID_ARGUMENT);
    REFUSED_JOB((job->passes = 2, job->skipped_planes = 0), INVALID_ARGUMENT);
    REFUSED_JOB(job->flags = 4, INVALID_ARGUMENT);
    REFUSED_JOB(job->reserved[4] = 1, INVALID_ARGUMENT);
    job->cleanup_length--;
    job->refinement_length++;
    REFUSED_JOB(job->passes = 1, INVALID_ARGUMENT);
    REFUSED_JOB(job->passes = 2, INVALID_ARGUMENT);
    REFUSED_JOB((job->passes = 4, job->skipped_planes = 0), INVALID_ARGUMENT);
    free_scene(scene);
}

static void a_job_must_be_a_block_within_a_row_of_its_target(void)
{
    struct scene *scene = new_scene(100000);
    add_picture(scene, plain_job(4, 4, 2000, 0), 0);
    upload(scene);
    j2kcuda_cleanup_job *job = &scene->jobs[0], original;
    REFUSED_JOB((job->width = 1025, job->height = 1), INVALID_ARGUMENT);
    REFUSED_JOB((job->width = job->stride = 1, job->height = 1025), INVALID_ARGUMENT);
    REFUSED_JOB((job->width = 241, job->height = 17), INVALID_ARGUMENT);
    REFUSED_JOB(job->stride = 3, INVALID_ARGUMENT);
    REFUSED_JOB(job->stride = 0, INVALID_ARGUMENT);
    REFUSED_JOB(job->output_offset = 3997, INVALID_ARGUMENT);
    REFUSED_JOB(job->stride = UINT32_MAX, OUTPUT_TOO_SMALL);
    REFUSED_JOB((job->stride = 4, job->output_offset = UINT64_MAX - 3), TOO_LARGE);
    REFUSED_JOB((job->width = 0, job->output_offset = 100001), OUTPUT_TOO_SMALL);
    scene->target.words = 6003;
    REFUSED(&scene->batch, OUTPUT_TOO_SMALL);
    CHECK(error.requested == 6004 * sizeof(int32_t) && error.available == 6003 * sizeof(int32_t));
    scene->target.words = 6004;
    OK(finish(submit(scene)));
    free_scene(scene);
}

static j2kcuda_buffer *view_of(const j2kcuda_buffer *buffer, size_t offset, size_t size)
{
    j2kcuda_buffer *view = NULL;
    OK(j2kcuda_buffer_wrap(context, j2kcuda_buffer_address(buffer) + offset, size, 1, &view, &error));
    return view;
}

static void targets_must_fit_aligned_buffers_that_overlap_nothing(void)
{
    struct scene *scene = uploaded_row(1, 0);
    j2kcuda_buffer *whole = new_buffer(256);
    j2kcuda_buffer *views[] = {view_of(whole, 64, 64), view_of(whole, 0, 64), view_of(whole, 124, 64),
                               view_of(whole, 130, 64)};
    j2kcuda_cleanup_target targets[] = {scene->target, scene->target, scene->target};
    targets[0].coefficients = views[0];
    targets[2].coefficients = views[1];
    scene->batch.targets = targets;
    scene->batch.target_count = 3;
    OK(finish(submit(scene)));

    j2kcuda_buffer *const wrong[] = {views[0], views[2], views[3], whole};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        targets[2].coefficients = wrong[i];
        REFUSED(&scene->batch, INVALID_ARGUMENT);
    }
    targets[2] = (j2kcuda_cleanup_target){.coefficients = scene->batch.payload};
    REFUSED(&scene->batch, INVALID_ARGUMENT);
    targets[2] = (j2kcuda_cleanup_target){.coefficients = views[1], .words = 17};
    REFUSED(&scene->batch, OUTPUT_TOO_SMALL);
    targets[2] = (j2kcuda_cleanup_target){.words = SIZE_MAX / 2};
    REFUSED(&scene->batch, TOO_LARGE);
    targets[2] = (j2kcuda_cleanup_target){.jobs = scene->jobs, .job_count = SIZE_MAX};
    REFUSED(&scene->batch, TOO_LARGE);
    targets[2] = (j2kcuda_cleanup_target){.job_count = 1};
    REFUSED(&scene->batch, INVALID_ARGUMENT);
    targets[2] = (j2kcuda_cleanup_target){.reserved = {0, 1}};
    REFUSED(&scene->batch, INVALID_ARGUMENT);

    for (size_t i = 0; i < COUNT_OF(views); i++)
        j2kcuda_buffer_release(views[i]);
    j2kcuda_buffer_release(whole);
    free_scene(scene);
}

#define REFUSED_WITH(field, value)                                                                           \
    (batch = scene->batch, batch.field = (value), REFUSED(&batch, INVALID_ARGUMENT))

static void every_handle_must_be_given_and_share_the_context(void)
{
    struct scene *scene = uploaded_row(1, 0);
    j2kcuda_context *other = new_context(J2KCUDA_CONTEXT_OWNED);
    j2kcuda_stream *other_stream = new_stream(other);
    j2kcuda_cleanup_tables *other_tables = NULL;
    j2kcuda_pool *other_pool = NULL;
    j2kcuda_cleanup_group *other_group = NULL;
    j2kcuda_cleanup_target other_target = scene->target;
    OK(j2kcuda_cleanup_tables_create(other, &other_tables, &error));
    OK(j2kcuda_pool_create(other, NULL, &other_pool, &error));
    OK(j2kcuda_buffer_create(other, 1000, &other_target.coefficients, &error));
    FAILS(j2kcuda_cleanup_group_create(tables, other_pool, 1, &other_group, &error), INVALID_ARGUMENT);
    OK(j2kcuda_cleanup_group_create(other_tables, other_pool, 1, &other_group, &error));

    j2kcuda_cleanup_request batch;
    REFUSED_WITH(tables, other_tables);
    REFUSED_WITH(pool, other_pool);
    REFUSED_WITH(stream, other_stream);
    REFUSED_WITH(payload, other_target.coefficients);
    REFUSED_WITH(targets, &other_target);
    REFUSED_WITH(group, other_group);
    REFUSED_WITH(tables, NULL);
    REFUSED_WITH(pool, NULL);
    REFUSED_WITH(stream, NULL);
    REFUSED_WITH(payload, NULL);
    REFUSED_WITH(targets, NULL);
    REFUSED(NULL, INVALID_ARGUMENT);

    j2kcuda_cleanup_group_discard(other_group);
    j2kcuda_buffer_release(other_target.coefficients);
    j2kcuda_pool_release(other_pool);
    j2kcuda_cleanup_tables_release(other_tables);
    j2kcuda_stream_release(other_stream);
    j2kcuda_context_release(other);
    free_scene(scene);
}

/* The request as version 0.1.0 lays it out. Programs built then pass this, whatever the header has gained. */
struct first_request {
    size_t size;
    const j2kcuda_cleanup_tables *tables;
    j2kcuda_pool *pool;
    j2kcuda_stream *stream;
    j2kcuda_buffer *payload;
    j2kcuda_cleanup_target *targets;
    size_t target_count, live_bytes, live_bytes_at_finish;
    j2kcuda_cleanup_group *group;
    size_t first_status;
};

static void a_requests_size_must_be_that_of_a_release(void)
{
    struct scene *scene = uploaded_row(2, 0);
    const size_t wrong[] = {0, sizeof(struct first_request) - 1, sizeof scene->batch + 1};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        scene->batch.size = wrong[i];
        REFUSED(&scene->batch, INVALID_ARGUMENT);
        CHECK_CONTAINS(error.message, "j2kcuda_cleanup_request_init()");
    }

    const struct first_request first = {.size = sizeof first,
                                        .tables = tables,
                                        .pool = pool,
                                        .stream = scene->batch.stream,
                                        .payload = scene->batch.payload,
                                        .targets = &scene->target,
                                        .target_count = 1};
    j2kcuda_cleanup *cleanup = NULL;
    OK(j2kcuda_cleanup_submit((const j2kcuda_cleanup_request *)&first, &cleanup, &error));
    OK(finish(cleanup));
    check_target(scene);
    free_scene(scene);
}

static bool ranges_meet(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
    return a < b + b_size && b < a + a_size;
}

static bool jobs_collide(const j2kcuda_cleanup_job *a, const j2kcuda_cleanup_job *b)
{
    if (a->stride != b->stride)
        return ranges_meet(a->output_offset, (a->height - 1U) * a->stride + a->width, b->output_offset,
                           (b->height - 1U) * b->stride + b->width);
    return ranges_meet(a->output_offset % a->stride, a->width, b->output_offset % b->stride, b->width) &&
           ranges_meet(a->output_offset / a->stride, a->height, b->output_offset / b->stride, b->height);
}

/* Packs random rectangles, and offers each to the library beside those that did fit. */
static void jobs_are_refused_exactly_when_a_pair_overlaps(void)
{
    struct scene *scene = new_scene(1000);
    upload(scene);
    unsigned accepted = 0;
    for (uint32_t round = 0, seed = 7; round < 2000 && tap_failures() == 0; round++) {
        const size_t count = round % 50 ? scene->target.job_count : 0;
        const uint32_t stride = round / 50 % 2 && next_random(&seed) % 2 ? 10 : 16;
        const uint16_t width = (uint16_t)(1 + next_random(&seed) % 5);
        const uint16_t height = (uint16_t)(1 + next_random(&seed) % (stride == 16 ? 9 : 2));
        const uint32_t row = next_random(&seed) % 20;
        scene->jobs[count] =
            plain_job(width, height, stride, row * stride + next_random(&seed) % (stride - width + 1));
        scene->target.job_count = count + 1;
        bool collides = false;
        for (size_t i = 0; i < count; i++)
            collides |= jobs_collide(&scene->jobs[i], &scene->jobs[count]);

        /* A failed upload shows that the checks passed, and spares running the batch. */
        fake->inject((struct fakecuda_fault){.call = "cuMemcpyHtoDAsync_v2", .code = CU_INVALID_VALUE});
        j2kcuda_cleanup *cleanup = NULL;
        CHECK_EQUAL(j2kcuda_cleanup_submit(&scene->batch, &cleanup, &error),
                    collides ? J2KCUDA_ERROR_INVALID_ARGUMENT : J2KCUDA_ERROR_DRIVER);
        fake->clear_faults();
        scene->target.job_count -= collides;
        accepted += !collides;
    }
    CHECK(accepted > 400 && accepted < 1600);
    free_scene(scene);
}

static void the_overlap_check_counts_against_the_host_cap(void)
{
    struct scene *scene = uploaded_row(100, 0);
    scene->batch.live_bytes = budget().cap - 1000;
    REFUSED(&scene->batch, HOST_LIMIT);
    CHECK_CONTAINS(error.label, "code-block checks");
    scene->batch.live_bytes = budget().cap - 10000;
    OK(finish(submit(scene)));
    free_scene(scene);
}

static void run_cases(const struct test_driver *on)
{
    CLEANUP_CASE(a_jobs_bytes_must_lie_in_the_payload);
    CLEANUP_CASE(a_jobs_planes_and_passes_must_be_possible);
    CLEANUP_CASE(a_job_must_be_a_block_within_a_row_of_its_target);
    CLEANUP_CASE(targets_must_fit_aligned_buffers_that_overlap_nothing);
    CLEANUP_CASE(every_handle_must_be_given_and_share_the_context);
    CLEANUP_CASE(a_requests_size_must_be_that_of_a_release);
    CLEANUP_CASE(jobs_are_refused_exactly_when_a_pair_overlaps);
    CLEANUP_CASE(the_overlap_check_counts_against_the_host_cap);
}

int main(void)
{
    on_fake_driver(run_cases);
    return tap_finish();
}
