/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A batch's life, from submission to its images' results. */
#include "decoder_state.h"

#include <stdlib.h>

static j2kcuda_batch *take_batch(j2kcuda_decoder *decoder, size_t count)
{
    j2kcuda_batch *batch = decoder->spare_batches;
    if (batch)
        decoder->spare_batches = batch->next_spare;
    if (!batch || batch->capacity < count) {
        const uint64_t bytes = size_add(sizeof *batch, size_multiply(count, sizeof *batch->outcomes));
        free(batch);
        batch = bytes <= PTRDIFF_MAX ? malloc((size_t)bytes) : NULL;
        if (!batch)
            return NULL;
        batch->capacity = count;
    }
    batch->decoder = decoder;
    batch->gpu_status = J2KCUDA_OK;
    batch->count = count;
    memset(batch->outcomes, 0, count * sizeof *batch->outcomes);
    return batch;
}

static void recycle_batch(j2kcuda_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        free(batch->outcomes[i].error);
    batch->next_spare = batch->decoder->spare_batches;
    batch->decoder->spare_batches = batch;
}

void j2kcuda_batch_note(j2kcuda_batch *batch, size_t image, j2kcuda_status status, const j2kcuda_error *error)
{
    struct outcome *outcome = &batch->outcomes[image];
    if (status == J2KCUDA_OK || status == outcome->status || is_failure(outcome->status))
        return;
    outcome->status = status;
    free(outcome->error);
    outcome->error = error ? malloc(sizeof *error) : NULL;
    if (outcome->error)
        *outcome->error = *error;
}

/* Oldest first, so that the results of one piece are dealt with while the next still runs. */
static void finish_lanes(j2kcuda_batch *batch)
{
    j2kcuda_decoder *decoder = batch->decoder;
    for (;;) {
        uint32_t oldest = MAX_LANES;
        for (uint32_t i = 0; i < MAX_LANES; i++)
            if (decoder->lanes[i].batch == batch &&
                (oldest == MAX_LANES || decoder->lanes[i].serial < decoder->lanes[oldest].serial))
                oldest = i;
        if (oldest == MAX_LANES)
            return;
        j2kcuda_finish_lane(decoder, oldest);
    }
}

static bool any_on_device(const j2kcuda_request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (requests[i].device_pixels)
            return true;
    return false;
}

static j2kcuda_status start_batch(j2kcuda_batch *batch, const j2kcuda_request *requests,
                                  struct CUstream_st *stream, j2kcuda_error *error)
{
    struct engine *engine = batch->decoder->engine;
    if (engine->calls->begin)
        TRY(engine->calls->begin(engine, any_on_device(requests, batch->count), stream, error));
    j2kcuda_status status = j2kcuda_start_requests(batch, requests, error);
    if (engine->calls->end)
        status = engine->calls->end(engine, status, error);
    if (status == J2KCUDA_OK)
        return status;
    /* The caller gets no handle to wait on, so pieces that did start must be over, or be reported as not. */
    finish_lanes(batch);
    if (batch->gpu_status != J2KCUDA_OK) {
        error->work_in_flight |= batch->gpu_error.work_in_flight;
        error->context_unusable |= batch->gpu_error.context_unusable;
    }
    return status;
}

j2kcuda_status j2kcuda_decoder_submit(j2kcuda_decoder *decoder, const j2kcuda_request *requests, size_t count,
                                      struct CUstream_st *stream, j2kcuda_batch **batch, j2kcuda_error *error)
{
    j2kcuda_error own_error;
    error = error ? error : &own_error;
    if (batch)
        *batch = NULL;
    if (!decoder || !batch || (!requests && count > 0))
        return FAIL(error, INVALID_ARGUMENT,
                    "a submission needs a decoder, its requests and a place for the batch");
    if (count > 0) /* the first one's size is also the array's stride */
        TRY(check_struct_size(requests->size, sizeof *requests, "j2kcuda_request", error));
    TRY(j2kcuda_decoder_lock(decoder, error));
    j2kcuda_batch *made = take_batch(decoder, count);
    const j2kcuda_status status = made ? start_batch(made, requests, stream, error) : OUT_OF_MEMORY(error);
    if (status == J2KCUDA_OK) {
        decoder->references++;
        decoder->stats.images += count;
        *batch = made;
    } else if (made) {
        recycle_batch(made);
    }
    j2kcuda_decoder_unlock(decoder, false);
    return status;
}

j2kcuda_status j2kcuda_batch_poll(j2kcuda_batch *batch, bool *done, j2kcuda_error *error)
{
    if (!batch || !done)
        return FAIL(error, INVALID_ARGUMENT, "polling needs a batch and room for the answer");
    j2kcuda_decoder *decoder = batch->decoder;
    *done = false;
    TRY(j2kcuda_decoder_check_process(decoder, error));
    if (pthread_mutex_trylock(&decoder->lock) != 0) /* its holder may be waiting for the GPU */
        return J2KCUDA_OK;
    struct engine *engine = decoder->engine;
    *done = true;
    for (uint32_t i = 0; *done && engine->calls->is_done && i < MAX_LANES; i++)
        *done = decoder->lanes[i].batch != batch || engine->calls->is_done(engine, i);
    j2kcuda_decoder_unlock(decoder, false);
    return J2KCUDA_OK;
}

static void copy_error(const j2kcuda_batch *batch, size_t image, j2kcuda_error *error)
{
    const struct outcome *outcome = &batch->outcomes[image];
    if (outcome->status == J2KCUDA_OK)
        *error = (j2kcuda_error){.status = J2KCUDA_OK};
    else if (outcome->error)
        *error = *outcome->error;
    else if (outcome->status == batch->gpu_status)
        *error = batch->gpu_error;
    else
        j2kcuda_error_set(error, outcome->status, "%s, and no memory was left for the details",
                          j2kcuda_status_name(outcome->status));
}

static j2kcuda_status report(const j2kcuda_batch *batch, j2kcuda_status *statuses, j2kcuda_error *errors,
                             j2kcuda_error *error)
{
    size_t worst = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct outcome *outcome = &batch->outcomes[i];
        if (statuses)
            statuses[i] = outcome->status;
        if (errors)
            copy_error(batch, i, &errors[i]);
        if (is_failure(outcome->status)
                ? !is_failure(batch->outcomes[worst].status)
                : outcome->status == J2KCUDA_PARTIAL && batch->outcomes[worst].status == J2KCUDA_OK)
            worst = i;
    }
    if (batch->gpu_status != J2KCUDA_OK) {
        if (error)
            *error = batch->gpu_error;
        return batch->gpu_status;
    }
    if (batch->count == 0 || batch->outcomes[worst].status == J2KCUDA_OK)
        return J2KCUDA_OK;
    if (error)
        copy_error(batch, worst, error);
    if (batch->count > 1)
        j2kcuda_error_prefix(error, "image %zu: ", worst);
    return batch->outcomes[worst].status;
}

static j2kcuda_status report_fork(const j2kcuda_batch *batch, j2kcuda_status *statuses, j2kcuda_error *errors,
                                  j2kcuda_error *error)
{
    for (size_t i = 0; i < batch->count; i++) {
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
    if (j2kcuda_decoder_lock(decoder, NULL) != J2KCUDA_OK)
        return report_fork(batch, statuses, errors, error);
    finish_lanes(batch);
    const j2kcuda_status status = report(batch, statuses, errors, error);
    recycle_batch(batch);
    j2kcuda_decoder_unlock(decoder, true);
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
