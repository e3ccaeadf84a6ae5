/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Every driver call and host allocation of the runtime's main paths, failed in turn. */
#include "runtime/rig.h"
#include "support/sweep.h"

#define STEP(call) (status = status == J2KCUDA_OK ? (call) : status)

static j2kcuda_status load_two_entries(j2kcuda_context *swept, const void *unused, j2kcuda_error *failure)
{
    const j2kcuda_kernel_source sources[] = {kernel_source("add_to_words"), kernel_source("linger")};
    const j2kcuda_kernel *kernel = NULL;
    j2kcuda_status status = J2KCUDA_OK;
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        STEP(j2kcuda_kernel_load(swept, &sources[i], &kernel, failure));
    return status;
}

static j2kcuda_status upload_and_download(j2kcuda_context *swept, const void *unused, j2kcuda_error *failure)
{
    static const char sent[] = "there and back";
    char received[sizeof sent] = "";
    j2kcuda_stream *own = NULL;
    j2kcuda_buffer *buffer = NULL;
    j2kcuda_buffer *view = NULL;
    j2kcuda_status status = j2kcuda_stream_create(swept, &own, failure);
    (void)unused;
    STEP(j2kcuda_stream_upload_new(own, sent, sizeof sent, &buffer, failure));
    STEP(j2kcuda_buffer_wrap(swept, j2kcuda_buffer_address(buffer), sizeof sent, 1, &view, failure));
    STEP(j2kcuda_stream_download(own, received, sizeof received, view, 0, sizeof sent, failure));
    STEP(j2kcuda_pinned_trim(swept, failure));
    if (status == J2KCUDA_OK)
        CHECK_CONTAINS(received, sent);
    j2kcuda_buffer_release(view);
    j2kcuda_buffer_release(buffer);
    j2kcuda_stream_release(own);
    return status;
}

struct pipeline {
    j2kcuda_pool *pool;
    j2kcuda_stream *stream;
    j2kcuda_pinned *result;
    j2kcuda_submission *work;
};

static j2kcuda_status queue_work(j2kcuda_context *swept, struct pipeline *pipeline, j2kcuda_error *failure)
{
    const j2kcuda_kernel_source source = kernel_source("add_to_words");
    const j2kcuda_kernel *kernel = NULL;
    j2kcuda_buffer *words = NULL;
    j2kcuda_bridge bridge;
    j2kcuda_status status = j2kcuda_bridge_open(swept, NULL, &bridge, failure);
    STEP(j2kcuda_bridge_join(&bridge, pipeline->stream, failure));
    STEP(j2kcuda_submission_begin(pipeline->stream, &pipeline->work, failure));
    STEP(j2kcuda_pool_checkout(pipeline->pool, 8, &words, failure));
    STEP(j2kcuda_submission_fill_words(pipeline->work, words, 0, 10, 2, failure));
    STEP(j2kcuda_submission_stage(pipeline->work, words, 4, &(uint32_t){20}, 4, failure));
    STEP(j2kcuda_kernel_load(swept, &source, &kernel, failure));
    STEP(queue_addition(pipeline->work, kernel, words, 1, failure));
    STEP(j2kcuda_pinned_checkout(swept, 8, &pipeline->result, failure));
    STEP(j2kcuda_submission_download(pipeline->work, pipeline->result, 0, words, 0, 8, failure));
    STEP(j2kcuda_submission_seal(pipeline->work, failure));
    j2kcuda_buffer_release(words);
    return j2kcuda_bridge_close(&bridge, status, failure);
}

static j2kcuda_status queued_launch(j2kcuda_context *swept, const void *scoped, j2kcuda_error *failure)
{
    struct pipeline pipeline = {0};
    j2kcuda_scope scope = {0};
    bool done = false;
    j2kcuda_status status = j2kcuda_pool_create(swept, NULL, &pipeline.pool, failure);
    STEP(j2kcuda_stream_create(swept, &pipeline.stream, failure));
    if (*(const bool *)scoped)
        STEP(j2kcuda_scope_enter(swept, "queue", &scope, failure));
    STEP(queue_work(swept, &pipeline, failure));
    status = j2kcuda_scope_leave(&scope, status, failure);
    STEP(j2kcuda_submission_poll(pipeline.work, &done, failure));
    STEP(j2kcuda_pool_trim(pipeline.pool, failure));
    status = j2kcuda_submission_end(pipeline.work, status, failure);
    if (status == J2KCUDA_OK)
        CHECK(memcmp(j2kcuda_pinned_data(pipeline.result), (const uint32_t[]){11, 21}, 8) == 0);
    j2kcuda_pinned_release(pipeline.result);
    j2kcuda_pool_release(pipeline.pool);
    j2kcuda_stream_release(pipeline.stream);
    return status;
}

static j2kcuda_status bridge_to_a_guest(j2kcuda_context *swept, const void *by_default_handle,
                                        j2kcuda_error *failure)
{
    void *green = fake->enter_other_context();
    j2kcuda_stream *own = NULL;
    j2kcuda_bridge bridge;
    j2kcuda_status status =
        j2kcuda_bridge_open(swept, *(const bool *)by_default_handle ? NULL : green, &bridge, failure);
    STEP(j2kcuda_stream_create(swept, &own, failure));
    STEP(j2kcuda_bridge_join(&bridge, own, failure));
    status = j2kcuda_bridge_close(&bridge, status, failure);
    j2kcuda_stream_release(own);
    fake->leave_other_context();
    return status;
}

/* The budget is left with room for less than the copy, so that each slot is used again. */
static j2kcuda_status copy_in_parts(j2kcuda_context *swept, const void *unused, j2kcuda_error *failure)
{
    static uint8_t sent[10000] = {1, [5000] = 2, [9999] = 3};
    uint8_t received[sizeof sent] = {0};
    j2kcuda_context_options options;
    j2kcuda_context_options_init(&options);
    j2kcuda_owner *owner = NULL;
    j2kcuda_stream *own = NULL;
    j2kcuda_buffer *buffer = NULL;
    j2kcuda_status status = j2kcuda_owner_create(swept, "rest", options.host_cap - 6000, &owner, failure);
    (void)unused;
    STEP(j2kcuda_stream_create(swept, &own, failure));
    STEP(j2kcuda_stream_upload_new(own, sent, sizeof sent, &buffer, failure));
    STEP(j2kcuda_stream_download(own, received, sizeof received, buffer, 0, sizeof sent, failure));
    if (status == J2KCUDA_OK)
        CHECK(memcmp(received, sent, sizeof sent) == 0);
    j2kcuda_buffer_release(buffer);
    j2kcuda_stream_release(own);
    (void)j2kcuda_owner_release(owner, NULL);
    return status;
}

/* Takes every other byte of registered memory through a module's variable, into wrapped memory. */
static j2kcuda_status copy_rows_of_the_callers(j2kcuda_context *swept, const void *unused,
                                               j2kcuda_error *failure)
{
    static char text[] = "r o w s ....";
    const j2kcuda_kernel_source source = kernel_source("linger");
    const j2kcuda_kernel *kernel = NULL;
    j2kcuda_stream *urgent = NULL;
    j2kcuda_submission *work = NULL;
    j2kcuda_rows from = {.pitch = 2};
    j2kcuda_rows variable = {.pitch = 1};
    j2kcuda_rows to = {.pitch = 1};
    (void)unused;
    memset(text + 8, '.', 4);
    j2kcuda_status status = j2kcuda_kernel_load(swept, &source, &kernel, failure);
    STEP(j2kcuda_kernel_global(kernel, "two_words", &variable.buffer, failure));
    STEP(j2kcuda_stream_create_with_priority(swept, -1, &urgent, failure));
    STEP(j2kcuda_pinned_register(swept, text, sizeof text, &from.pinned, failure));
    STEP(j2kcuda_pinned_wrap(swept, text + 8, 4, &to.pinned, failure));
    STEP(j2kcuda_submission_begin(urgent, &work, failure));
    STEP(j2kcuda_submission_copy_rows(work, &variable, &from, 1, 4, failure));
    STEP(j2kcuda_submission_copy_rows(work, &to, &variable, 1, 4, failure));
    j2kcuda_pinned_release(from.pinned);
    j2kcuda_pinned_release(to.pinned);
    j2kcuda_buffer_release(variable.buffer);
    status = j2kcuda_submission_end(work, status, failure);
    if (status == J2KCUDA_OK)
        CHECK_CONTAINS(text, "r o w s rows");
    j2kcuda_stream_release(urgent);
    return status;
}

/* A refused query may make pinned memory seem out of reach, but never the reverse. */
static j2kcuda_status ask_what_kernels_reach(j2kcuda_context *swept, const void *unused,
                                             j2kcuda_error *failure)
{
    j2kcuda_pinned *block = NULL;
    j2kcuda_extent known = {0, 0};
    bool reaches_pinned = false;
    bool reaches_ordinary = false;
    (void)unused;
    j2kcuda_status status = j2kcuda_pinned_checkout(swept, 8, &block, failure);
    STEP(j2kcuda_pinned_is_reachable(swept, j2kcuda_pinned_data(block), 8, &known, &reaches_pinned, failure));
    STEP(j2kcuda_pinned_is_reachable(swept, &known, 8, &known, &reaches_ordinary, failure));
    CHECK(!reaches_ordinary && (reaches_pinned || status != J2KCUDA_OK || fake->books().faults_fired > 0));
    j2kcuda_pinned_release(block);
    return status;
}

static void cases(const struct test_driver *on)
{
    const bool *const yes = &(const bool){true};
    const bool *const no = &(const bool){false};
    const struct sweep_scenario scenarios[] = {
        {.name = "a primary context"},
        {.name = "an owned context", .kind = J2KCUDA_CONTEXT_OWNED},
        {.name = "a module load", .run = load_two_entries},
        {.name = "an upload", .run = upload_and_download},
        {.name = "a copy in parts", .run = copy_in_parts},
        {.name = "a copy of the caller's rows", .run = copy_rows_of_the_callers},
        {.name = "a question of reach", .run = ask_what_kernels_reach},
        {.name = "a queued launch", .run = queued_launch, .data = no, .kind = J2KCUDA_CONTEXT_OWNED},
        {.name = "a queued launch in a scope", .run = queued_launch, .data = yes},
        {.name = "a bridge to the current context", .run = bridge_to_a_guest, .data = yes, .has_guest = true},
        {.name = "a bridge to a green context", .run = bridge_to_a_guest, .data = no, .has_guest = true},
    };
    fake = on->fake;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        sweep(on, &scenarios[i]);
}

int main(void)
{
    on_fake_driver(cases);
    return tap_finish();
}
