/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Submitting requests to a decoder. */
#include "api/batch.h"
#include "api/sizes.h"
#include "decode/schedule.h"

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

struct decoding_work {
    struct batch_work work;
    struct request_list requests;
};

static j2kcuda_status schedule_requests(const struct batch_work *work, j2kcuda_batch *batch,
                                        struct workspace *workspace, struct feed *feed, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = batch->decoder;
    struct submission submission = {&((const struct decoding_work *)work)->requests,
                                    &decoder->options,
                                    decoder->shelf,
                                    workspace,
                                    feed,
                                    &batch->outcomes,
                                    0};
    const j2kcuda_status status = j2kcuda_schedule(&submission, error);
    decoder->parse_ns += submission.parse_ns;
    decoder->packets += j2kcuda_workspace_take_packets(workspace);
    return status;
}

j2kcuda_status j2kcuda_decoder_submit(j2kcuda_decoder *decoder, const j2kcuda_request *requests, size_t count,
                                      struct CUstream_st *stream, j2kcuda_batch **batch, j2kcuda_error *error)
{
    const struct request_list list = {count, requests, copy_request};
    if (batch)
        *batch = NULL;
    if (!decoder || !batch || (!requests && count > 0))
        return FAIL(error, INVALID_ARGUMENT,
                    "a submission needs a decoder, its requests and a place for the batch");
    if (count > 0)
        TRY(check_request_size(requests, error));
    const struct decoding_work work = {{count, any_on_device(&list), stream, schedule_requests}, list};
    return j2kcuda_submit_batch(decoder, &work.work, batch, error);
}

j2kcuda_status j2kcuda_decoder_decode(j2kcuda_decoder *decoder, const j2kcuda_request *request,
                                      struct CUstream_st *stream, j2kcuda_error *error)
{
    j2kcuda_batch *batch;
    TRY(j2kcuda_decoder_submit(decoder, request, 1, stream, &batch, error));
    return j2kcuda_batch_finish(batch, NULL, NULL, error);
}
