/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A batch's life, from submission to its images' results. */
#include "api/batch.h"

static void free_batch(j2kcuda_batch *batch)
{
    if (batch->assembly)
        j2kcuda_assembly_end(batch->assembly);
    struct arena arena = batch->arena;
    j2kcuda_arena_free(&arena);
}

static j2kcuda_status make_batch(j2kcuda_decoder *decoder, size_t count, j2kcuda_batch **batch,
                                 j2kcuda_error *error)
{
    struct arena arena = {.heap = &decoder->records};
    j2kcuda_batch *made = ARENA_NEW(&arena, j2kcuda_batch, 1);
    if (!made)
        return OUT_OF_MEMORY(error);
    made->decoder = decoder;
    made->arena = arena;
    made->assembly = NULL;
    const j2kcuda_status status = j2kcuda_outcomes_init(&made->outcomes, count, &made->arena, error);
    if (status == J2KCUDA_OK)
        *batch = made;
    else
        free_batch(made);
    return status;
}

static j2kcuda_status feed_batch(j2kcuda_batch *batch, const struct batch_work *work,
                                 struct workspace *workspace, j2kcuda_error *error)
{
    struct feed feed;
    TRY(j2kcuda_feed_open(&feed, &batch->decoder->pipeline, &batch->outcomes.client, work->uses_stream,
                          work->stream, error));
    return j2kcuda_feed_close(&feed, work->schedule(work, batch, workspace, &feed, error), error);
}

static j2kcuda_status start_batch(j2kcuda_batch *batch, const struct batch_work *work, j2kcuda_error *error)
{
    struct workspace *workspace = j2kcuda_decoder_take_workspace(batch->decoder);
    if (!workspace)
        return OUT_OF_MEMORY(error);
    const j2kcuda_status status = feed_batch(batch, work, workspace, error);
    j2kcuda_decoder_return_workspace(batch->decoder, workspace);
    if (status == J2KCUDA_OK)
        return status;
    /* The caller gets no handle to wait on, so pieces that did start must be over, or be reported as not. */
    j2kcuda_pipeline_wait(&batch->decoder->pipeline, &batch->outcomes.client);
    error->work_in_flight |= batch->outcomes.backend_error.work_in_flight;
    error->context_unusable |= batch->outcomes.backend_error.context_unusable;
    return status;
}

j2kcuda_status j2kcuda_submit_batch(j2kcuda_decoder *decoder, const struct batch_work *work,
                                    j2kcuda_batch **batch, j2kcuda_error *error)
{
    j2kcuda_error own_error;
    j2kcuda_batch *made;
    error = error ? error : &own_error;
    TRY(j2kcuda_decoder_check_process(decoder, error));
    TRY(make_batch(decoder, work->count, &made, error));
    const j2kcuda_status status = start_batch(made, work, error);
    if (status != J2KCUDA_OK) {
        free_batch(made);
        return status;
    }
    decoder->references++;
    decoder->images += work->count;
    *batch = made;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_batch_poll(j2kcuda_batch *batch, bool *done, j2kcuda_error *error)
{
    if (!batch || !done)
        return FAIL(error, INVALID_ARGUMENT, "polling needs a batch and room for the answer");
    *done = false;
    TRY(j2kcuda_decoder_check_process(batch->decoder, error));
    *done = j2kcuda_pipeline_is_done(&batch->decoder->pipeline, &batch->outcomes.client);
    return J2KCUDA_OK;
}

static j2kcuda_status report_fork(const j2kcuda_batch *batch, j2kcuda_status *statuses, j2kcuda_error *errors,
                                  j2kcuda_error *error)
{
    for (size_t i = 0; i < batch->outcomes.count; i++) {
        const j2kcuda_status status =
            j2kcuda_decoder_check_process(batch->decoder, errors ? &errors[i] : NULL);
        if (statuses)
            statuses[i] = status;
    }
    return j2kcuda_decoder_check_process(batch->decoder, error);
}

j2kcuda_status j2kcuda_batch_finish(j2kcuda_batch *batch, j2kcuda_status *statuses, j2kcuda_error *errors,
                                    j2kcuda_error *error)
{
    if (!batch)
        return FAIL(error, INVALID_ARGUMENT, "there is no batch to finish");
    j2kcuda_decoder *decoder = batch->decoder;
    if (j2kcuda_decoder_check_process(decoder, NULL) != J2KCUDA_OK)
        return report_fork(batch, statuses, errors, error);
    j2kcuda_pipeline_wait(&decoder->pipeline, &batch->outcomes.client);
    const j2kcuda_status status = j2kcuda_report_outcomes(&batch->outcomes, statuses, errors, error);
    free_batch(batch);
    j2kcuda_decoder_release(decoder);
    return status;
}

void j2kcuda_batch_discard(j2kcuda_batch *batch)
{
    (void)j2kcuda_batch_finish(batch, NULL, NULL, NULL);
}
