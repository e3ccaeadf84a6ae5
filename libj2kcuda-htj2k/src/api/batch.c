/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A batch's life, from submission to its images' results. */
#include "api/decoder.h"
#include "api/sizes.h"
#include "decode/schedule.h"

struct j2kcuda_batch {
    j2kcuda_decoder *decoder;
    struct arena arena; /* which the batch itself is in */
    struct outcomes outcomes;
};

static void free_batch(j2kcuda_batch *batch)
{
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
    const j2kcuda_status status = j2kcuda_outcomes_init(&made->outcomes, count, &made->arena, error);
    if (status == J2KCUDA_OK)
        *batch = made;
    else
        free_batch(made);
    return status;
}

/* The first request's size is the array's stride. */
static const j2kcuda_request *request_at(const struct request_list *list, size_t index)
{
    const j2kcuda_request *first = list->array;
    return (const j2kcuda_request *)((const uint8_t *)list->array + index * first->size);
}

static j2kcuda_status copy_request(const struct request_list *list, size_t index, j2kcuda_request *request,
                                   j2kcuda_error *error)
{
    const j2kcuda_request *given = request_at(list, index);
    const size_t stride = request_at(list, 0)->size;
    TRY(j2kcuda_sized_check(given, stride, stride, "j2kcuda_request", error));
    j2kcuda_sized_read(request, sizeof *request, given);
    return J2KCUDA_OK;
}

static bool any_on_device(const struct request_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (request_at(list, i)->device_pixels)
            return true;
    return false;
}

static j2kcuda_status feed_batch(j2kcuda_batch *batch, const struct request_list *requests,
                                 struct workspace *workspace, struct CUstream_st *stream,
                                 j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = batch->decoder;
    struct feed feed;
    struct submission submission = {
        requests, &decoder->options, decoder->shelf, workspace, &feed, &batch->outcomes, 0};
    TRY(j2kcuda_feed_open(&feed, &decoder->pipeline, &batch->outcomes.client, any_on_device(requests), stream,
                          error));
    const j2kcuda_status status = j2kcuda_schedule(&submission, error);
    decoder->parse_ns += submission.parse_ns;
    decoder->packets += j2kcuda_workspace_take_packets(workspace);
    return j2kcuda_feed_close(&feed, status, error);
}

static j2kcuda_status start_batch(j2kcuda_batch *batch, const struct request_list *requests,
                                  struct CUstream_st *stream, j2kcuda_error *error)
{
    struct workspace *workspace = j2kcuda_decoder_take_workspace(batch->decoder);
    if (!workspace)
        return OUT_OF_MEMORY(error);
    const j2kcuda_status status = feed_batch(batch, requests, workspace, stream, error);
    j2kcuda_decoder_return_workspace(batch->decoder, workspace);
    if (status == J2KCUDA_OK)
        return status;
    /* The caller gets no handle to wait on, so pieces that did start must be over, or be reported as not. */
    j2kcuda_pipeline_wait(&batch->decoder->pipeline, &batch->outcomes.client);
    error->work_in_flight |= batch->outcomes.backend_error.work_in_flight;
    error->context_unusable |= batch->outcomes.backend_error.context_unusable;
    return status;
}

j2kcuda_status j2kcuda_decoder_submit(j2kcuda_decoder *decoder, const j2kcuda_request *requests, size_t count,
                                      struct CUstream_st *stream, j2kcuda_batch **batch, j2kcuda_error *error)
{
    j2kcuda_error own_error;
    j2kcuda_batch *made;
    error = error ? error : &own_error;
    if (batch)
        *batch = NULL;
    if (!decoder || !batch || (!requests && count > 0))
        return FAIL(error, INVALID_ARGUMENT,
                    "a submission needs a decoder, its requests and a place for the batch");
    if (count > 0)
        TRY(check_request_size(requests, error));
    TRY(j2kcuda_decoder_check_process(decoder, error));
    TRY(make_batch(decoder, count, &made, error));
    const j2kcuda_status status =
        start_batch(made, &(struct request_list){count, requests, copy_request}, stream, error);
    if (status != J2KCUDA_OK) {
        free_batch(made);
        return status;
    }
    decoder->references++;
    decoder->images += count;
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

j2kcuda_status j2kcuda_decoder_decode(j2kcuda_decoder *decoder, const j2kcuda_request *request,
                                      struct CUstream_st *stream, j2kcuda_error *error)
{
    j2kcuda_batch *batch;
    TRY(j2kcuda_decoder_submit(decoder, request, 1, stream, &batch, error));
    return j2kcuda_batch_finish(batch, NULL, NULL, error);
}
