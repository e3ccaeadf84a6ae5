/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Fails each driver call and each host allocation of a queued batch, and of a status group. */
#include "cleanup/scene.h"
#include "support/sweep.h"

enum {
    WORDS = 40
};

struct run {
    const struct scene *scene;
    j2kcuda_cleanup_tables *tables;
    j2kcuda_cleanup_request batch;
    j2kcuda_cleanup_target targets[2];
};

static j2kcuda_status acquire(struct run *run, j2kcuda_context *on, j2kcuda_error *failure)
{
    j2kcuda_cleanup_request *batch = &run->batch;
    j2kcuda_cleanup_request_init(batch);
    batch->target_count = 1;
    j2kcuda_status status = j2kcuda_cleanup_tables_create(on, &run->tables, failure);
    batch->tables = run->tables;
    if (status == J2KCUDA_OK)
        status = j2kcuda_stream_create(on, &batch->stream, failure);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pool_create(on, NULL, &batch->pool, failure);
    if (status == J2KCUDA_OK)
        status = j2kcuda_stream_upload_new(batch->stream, run->scene->bytes, run->scene->byte_count,
                                           &batch->payload, failure);
    return status;
}

/* Checks the targets if all went well, and releases everything. */
static j2kcuda_status conclude(struct run *run, j2kcuda_status status, j2kcuda_error *failure)
{
    for (size_t i = 0; i < COUNT_OF(run->targets); i++) {
        j2kcuda_buffer *buffer = run->targets[i].coefficients;
        int32_t words[WORDS];
        if (buffer && status == J2KCUDA_OK)
            status = j2kcuda_stream_download(run->batch.stream, words, sizeof words, buffer, 0, sizeof words,
                                             failure);
        if (buffer && status == J2KCUDA_OK)
            check_words(run->scene, words);
        j2kcuda_buffer_release(buffer);
    }
    j2kcuda_buffer_release(run->batch.payload);
    j2kcuda_pool_release(run->batch.pool);
    j2kcuda_stream_release(run->batch.stream);
    j2kcuda_cleanup_tables_release(run->tables);
    return status;
}

static j2kcuda_status submit_target(struct run *run, size_t index, j2kcuda_cleanup **cleanup,
                                    j2kcuda_error *failure)
{
    run->targets[index] = run->scene->target;
    run->batch.targets = &run->targets[index];
    run->batch.first_status = 3 * index;
    const j2kcuda_status status = j2kcuda_cleanup_submit(&run->batch, cleanup, failure);
    CHECK_EQUAL(*cleanup != NULL, status == J2KCUDA_OK);
    CHECK_EQUAL(run->targets[index].coefficients != NULL, status == J2KCUDA_OK);
    return status;
}

static j2kcuda_status run_batch(j2kcuda_context *on, const void *scene, j2kcuda_error *failure)
{
    struct run run = {.scene = scene};
    j2kcuda_cleanup *cleanup = NULL;
    j2kcuda_status status = acquire(&run, on, failure);
    if (status == J2KCUDA_OK)
        status = submit_target(&run, 0, &cleanup, failure);
    if (status == J2KCUDA_OK) {
        bool done = false;
        (void)j2kcuda_cleanup_poll(cleanup, &done, NULL); /* finish must repeat its failure */
        status = j2kcuda_cleanup_finish(cleanup, NULL, 0, NULL, failure);
    }
    return conclude(&run, status, failure);
}

static j2kcuda_status run_group(j2kcuda_context *on, const void *scene, j2kcuda_error *failure)
{
    struct run run = {.scene = scene};
    j2kcuda_cleanup *member = NULL;
    j2kcuda_status status = acquire(&run, on, failure);
    if (status == J2KCUDA_OK)
        status = j2kcuda_cleanup_group_create(run.tables, run.batch.pool, 5, &run.batch.group, failure);
    for (size_t i = 0; status == J2KCUDA_OK && i < COUNT_OF(run.targets); i++)
        status = submit_target(&run, i, &member, failure);
    if (run.batch.group) {
        /* Finishing, unlike discarding, tells whether an earlier member may still be running. */
        j2kcuda_error later;
        const j2kcuda_status finished = j2kcuda_cleanup_group_finish(run.batch.group, NULL, 0, NULL, &later);
        status = j2kcuda_error_combine(failure, status, &later, finished, J2KCUDA_ERROR_COMPLETION_FAILED);
    }
    return conclude(&run, status, failure);
}

static void run_sweeps(const struct test_driver *on)
{
    struct scene *scene = new_scene(WORDS);
    j2kcuda_cleanup_job refined = plain_job(4, 4, 10, 5);
    refined.passes = 3;
    refined.skipped_planes = 5;
    memset(scene->expected, 0, WORDS * sizeof(int32_t));
    add_picture(scene, plain_job(4, 4, 10, 0), 0);
    add_picture(scene, refined, 4);
    sweep(on,
          &(struct sweep_scenario){
              .name = "a queued batch", .run = run_batch, .data = scene, .kind = J2KCUDA_CONTEXT_PRIMARY});
    sweep(on, &(struct sweep_scenario){
                  .name = "a status group", .run = run_group, .data = scene, .kind = J2KCUDA_CONTEXT_OWNED});
    free_scene(scene);
}

int main(void)
{
    on_fake_driver(run_sweeps);
    return tap_finish();
}
