/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Submitting encodings and transcodings, and bounding their files. */
#include "api/batch.h"
#include "api/sizes.h"
#include "encode/schedule.h"

#define DICOM_THUMBNAIL_SIDE 64U

struct writing_work {
    struct batch_work work;
    struct file_list list;
    size_t *lengths;
};

static j2kcuda_status schedule_files(const struct batch_work *work, j2kcuda_batch *batch,
                                     struct workspace *workspace, struct feed *feed, j2kcuda_error *error)
{
    const struct writing_work *own = (const struct writing_work *)work;
    j2kcuda_decoder *core = batch->decoder;
    batch->assembly = j2kcuda_assembly_create(&batch->outcomes, core->workers, &core->usage, own->lengths);
    if (!batch->assembly)
        return OUT_OF_MEMORY(error);
    struct writing writing = {
        .opener = {&own->list, &core->options, &core->pipeline, &core->drafting.heap, &core->packets},
        .drafting = &core->drafting,
        .assembly = batch->assembly,
        .workspace = workspace,
        .feed = feed};
    const j2kcuda_status status = j2kcuda_schedule_writing(&writing, error);
    core->parse_ns += writing.parse_ns;
    return status;
}

static j2kcuda_status check_list(const struct file_list *list, j2kcuda_error *error)
{
    if (list->count == 0)
        return J2KCUDA_OK;
    if (list->encodings)
        return CHECK_SIZE(list->encodings, j2kcuda_encoding, capacity, error);
    if (list->transcodings)
        return CHECK_SIZE(list->transcodings, j2kcuda_transcoding, capacity, error);
    return FAIL(error, INVALID_ARGUMENT, "the encodings or transcodings are NULL");
}

static j2kcuda_status submit(j2kcuda_encoder *encoder, struct file_list list, struct CUstream_st *stream,
                             size_t *lengths, j2kcuda_batch **batch, j2kcuda_error *error)
{
    struct writing_work work = {{list.count, false, stream, schedule_files}, list, lengths};
    if (batch)
        *batch = NULL;
    if (!encoder || !batch || (!lengths && list.count > 0))
        return FAIL(error, INVALID_ARGUMENT,
                    "a submission needs an encoder, and places for the lengths and the batch");
    for (size_t i = 0; i < list.count; i++)
        lengths[i] = 0;
    TRY(check_list(&list, error));
    for (size_t i = 0; list.encodings && i < list.count; i++)
        work.work.uses_stream |= encoding_at(&list, i)->device_pixels != 0;
    return j2kcuda_submit_batch(&encoder->core, &work.work, batch, error);
}

j2kcuda_status j2kcuda_encoder_submit(j2kcuda_encoder *encoder, const j2kcuda_encoding *encodings,
                                      size_t count, struct CUstream_st *stream, size_t *lengths,
                                      j2kcuda_batch **batch, j2kcuda_error *error)
{
    return submit(encoder, (struct file_list){count, encodings, NULL}, stream, lengths, batch, error);
}

j2kcuda_status j2kcuda_encoder_submit_transcodings(j2kcuda_encoder *encoder,
                                                   const j2kcuda_transcoding *transcodings, size_t count,
                                                   size_t *lengths, j2kcuda_batch **batch,
                                                   j2kcuda_error *error)
{
    return submit(encoder, (struct file_list){count, NULL, transcodings}, NULL, lengths, batch, error);
}

j2kcuda_status j2kcuda_encoder_encode(j2kcuda_encoder *encoder, const j2kcuda_encoding *encoding,
                                      struct CUstream_st *stream, size_t *length, j2kcuda_error *error)
{
    j2kcuda_batch *batch;
    TRY(j2kcuda_encoder_submit(encoder, encoding, 1, stream, length, &batch, error));
    return j2kcuda_batch_finish(batch, NULL, NULL, error);
}

j2kcuda_status j2kcuda_encoder_transcode(j2kcuda_encoder *encoder, const j2kcuda_transcoding *transcoding,
                                         size_t *length, j2kcuda_error *error)
{
    j2kcuda_batch *batch;
    TRY(j2kcuda_encoder_submit_transcodings(encoder, transcoding, 1, length, &batch, error));
    return j2kcuda_batch_finish(batch, NULL, NULL, error);
}

static j2kcuda_status bound(struct file_list list, size_t *length, j2kcuda_error *error)
{
    struct heap heap = j2kcuda_heap(HEAP_FOR_KEEPING, PLANNING_BYTES, NULL);
    j2kcuda_error own_error;
    uint64_t bytes = 0;
    error = error ? error : &own_error;
    if (!length)
        return FAIL(error, INVALID_ARGUMENT, "there is nowhere to put the length");
    *length = 0;
    TRY(check_list(&list, error));
    const j2kcuda_status status = j2kcuda_bound_first_file(&list, &heap, &bytes, error);
    if (status == J2KCUDA_ERROR_HOST_NOMEM && heap.refusals > 0)
        return FAIL(error, TOO_LARGE, "the file has too many tiles and components to be described");
    TRY(status);
    if (bytes > PTRDIFF_MAX)
        return FAIL(error, TOO_LARGE, "the file could take more bytes than an address can reach");
    *length = (size_t)bytes;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_encoding_bound(const j2kcuda_encoding *encoding, size_t *length, j2kcuda_error *error)
{
    return bound((struct file_list){1, encoding, NULL}, length, error);
}

j2kcuda_status j2kcuda_transcoding_bound(const j2kcuda_transcoding *transcoding, size_t *length,
                                         j2kcuda_error *error)
{
    return bound((struct file_list){1, NULL, transcoding}, length, error);
}

void j2kcuda_encoding_set_dicom_rpcl(j2kcuda_encoding *encoding)
{
    encoding->quality = 0;
    encoding->step = 0;
    encoding->size_limit = 0;
    encoding->container = J2KCUDA_CONTAINER_NONE;
    encoding->progression = J2KCUDA_PROGRESSION_RPCL;
    encoding->flags &= ~(uint32_t)J2KCUDA_PARTS_BY_COMPONENT;
    encoding->flags |= J2KCUDA_WRITE_TLM | J2KCUDA_PARTS_BY_RESOLUTION;
    while (encoding->levels < MAX_LEVELS &&
           shift_up(max_u32(encoding->width, encoding->height), encoding->levels) > DICOM_THUMBNAIL_SIDE)
        encoding->levels++;
}
