/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "cleanup/scene.h"

#include "cleanup/encoder.h"

j2kcuda_cleanup_tables *tables;
j2kcuda_pool *pool;

static void (*case_body)(void);

static void run_with_handles(void)
{
    pool = new_pool(NULL);
    if (OK(j2kcuda_cleanup_tables_create(context, &tables, &error)))
        case_body();
    j2kcuda_cleanup_tables_release(tables);
    j2kcuda_pool_release(pool);
}

void run_cleanup_case(const struct test_driver *on, const char *name, void (*body)(void))
{
    case_body = body;
    run_case(on, name, run_with_handles);
}

uint32_t next_random(uint32_t *state)
{
    *state += 0x9E3779B9U;
    uint32_t mixed = (*state ^ *state >> 16) * 0x85EBCA6BU;
    mixed = (mixed ^ mixed >> 13) * 0xC2B2AE35U;
    return mixed ^ mixed >> 16;
}

j2kcuda_cleanup_job plain_job(uint16_t width, uint16_t height, uint32_t stride, uint64_t output_offset)
{
    return (j2kcuda_cleanup_job){.output_offset = output_offset,
                                 .stride = stride,
                                 .width = width,
                                 .height = height,
                                 .bit_planes = 8,
                                 .skipped_planes = 7,
                                 .passes = 1};
}

struct scene *new_scene(size_t words)
{
    struct scene *scene = test_allocate(sizeof *scene);
    scene->target = (j2kcuda_cleanup_target){.words = words, .jobs = scene->jobs};
    scene->bytes = test_allocate(1);
    scene->expected = test_allocate((words + 1) * sizeof(int32_t));
    for (size_t i = 0; i < words; i++)
        scene->expected[i] = UNTOUCHED;
    j2kcuda_cleanup_request_init(&scene->batch);
    scene->batch.tables = tables;
    scene->batch.pool = pool;
    scene->batch.stream = stream;
    scene->batch.targets = &scene->target;
    scene->batch.target_count = 1;
    return scene;
}

void free_scene(struct scene *scene)
{
    j2kcuda_buffer_release(scene->batch.payload);
    j2kcuda_buffer_release(scene->target.coefficients);
    test_free(scene->bytes);
    test_free(scene->expected);
    test_free(scene);
}

void add_coded(struct scene *scene, j2kcuda_cleanup_job job, const uint8_t *bytes, const int32_t *expected)
{
    if (scene->target.job_count == MAX_SCENE_JOBS)
        tap_bail_out("a scene has too many jobs");
    uint8_t *longer = test_allocate(scene->byte_count + job.length + 1);
    memcpy(longer, scene->bytes, scene->byte_count);
    memcpy(longer + scene->byte_count, bytes, job.length);
    test_free(scene->bytes);
    scene->bytes = longer;
    job.payload_offset = scene->byte_count;
    scene->byte_count += job.length;
    scene->jobs[scene->target.job_count++] = job;
    for (size_t y = 0; expected && y < job.height; y++)
        memcpy(scene->expected + job.output_offset + y * job.stride, expected + y * job.width,
               job.width * sizeof *expected);
}

void add_picture(struct scene *scene, j2kcuda_cleanup_job job, uint32_t seed)
{
    int32_t samples[4096];
    int32_t expected[4096];
    uint8_t bytes[MAX_CODED_BYTES];
    const uint32_t planes = (uint32_t)job.bit_planes + job.roi_shift;
    const uint32_t sparseness = 1U << seed % 4; /* sparse pictures have runs for MEL */
    for (int i = 0; i < job.width * job.height; i++) {
        const uint32_t dice = next_random(&seed);
        const int32_t magnitude = (int32_t)(next_random(&seed) >> (32 - planes) >> (dice >> 8) % planes);
        samples[i] = dice % sparseness ? 0 : dice >> 31 ? -magnitude : magnitude;
    }
    encode_block(&job, samples, bytes, expected);
    add_coded(scene, job, bytes, expected);
}

void spoil(struct scene *scene, size_t job)
{
    scene->bytes[scene->jobs[job].payload_offset + scene->jobs[job].cleanup_length - 1] = 0xFF;
}

void upload(struct scene *scene)
{
    OK(j2kcuda_stream_upload_new(stream, scene->bytes, scene->byte_count, &scene->batch.payload, &error));
    scene->target.coefficients = new_buffer(scene->target.words * sizeof(int32_t));
    OK(j2kcuda_submission_finish(begin_filling(scene->target.coefficients, UNTOUCHED & 0xFF), &error));
}

struct scene *new_row(uint32_t count, uint32_t spoiled)
{
    struct scene *scene = new_scene((size_t)16 * count);
    for (uint32_t i = 0; i < count; i++) {
        add_picture(scene, plain_job(4, 4, 4 * count, (uint64_t)4 * i), 4 * (i + count));
        if (i < 32 && spoiled >> i & 1U)
            spoil(scene, i);
    }
    return scene;
}

struct scene *uploaded_row(uint32_t count, uint32_t spoiled)
{
    struct scene *scene = new_row(count, spoiled);
    upload(scene);
    return scene;
}

j2kcuda_cleanup *submit(struct scene *scene)
{
    j2kcuda_cleanup *cleanup = NULL;
    OK(j2kcuda_cleanup_submit(&scene->batch, &cleanup, &error));
    return cleanup;
}

j2kcuda_status finish(j2kcuda_cleanup *cleanup)
{
    return j2kcuda_cleanup_finish(cleanup, NULL, 0, NULL, &error);
}

int32_t *download(const struct scene *scene)
{
    const size_t size = scene->target.words * sizeof(int32_t);
    int32_t *words = test_allocate(size + 1);
    OK(j2kcuda_stream_download(stream, words, size, scene->target.coefficients, 0, size, &error));
    return words;
}

void check_words(const struct scene *scene, const int32_t *actual)
{
    for (size_t i = 0; i < scene->target.words; i++) {
        if (actual[i] != scene->expected[i]) {
            tap_fail("word %zu is %d, not %d; the first job is %ux%u", i, actual[i], scene->expected[i],
                     scene->jobs[0].width, scene->jobs[0].height);
            return;
        }
    }
}

void check_target(const struct scene *scene)
{
    int32_t *actual = download(scene);
    check_words(scene, actual);
    test_free(actual);
}

void decode_and_free(struct scene *scene)
{
    upload(scene);
    OK(finish(submit(scene)));
    check_target(scene);
    free_scene(scene);
}

void check_pool_is_idle(void)
{
    const j2kcuda_pool_snapshot state = pool_state(pool);
    CHECK_EQUAL(state.holds, 0);
    CHECK_EQUAL(state.deferred.now.count, 0);
    CHECK(state.cached.now.count > 0);
    CHECK_EQUAL(pinned_pool().active.now.count, 0);
    CHECK_HEALTHY();
}
