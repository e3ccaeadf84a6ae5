/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "backend/gpu/backend.h"

#include "backend/gpu/encoding.h"
#include "backend/gpu/transfers.h"

#include <stdlib.h>

/* A wavelet launch should have this many, so that the last few do not leave the GPU idle for long. */
#define STRIP_WARPS_PER_MULTIPROCESSOR 32U

/* Timing events, each recorded when what it names is over. */
enum mark {
    MARK_NOTHING,
    MARK_UPLOAD,
    MARK_BLOCKS,
    MARK_WAVELET,
    MARK_DOWNLOAD,
    MARK_COUNT
};

struct gpu_slot {
    j2kcuda_stream *stream;
    j2kcuda_pinned *staging;
    j2kcuda_buffer *memory;
    j2kcuda_submission *submission;
    j2kcuda_event *marks[MARK_COUNT]; /* NULL without the timing option */
};

struct gpu_backend {
    struct backend base;
    struct kernel_set kernels;
    struct encoding_kernels encoding_kernels;
    struct gpu_slot slots[MAX_SLOTS];
    j2kcuda_stream *slab_stream;
    _Atomic uint32_t running; /* pieces */
};

static struct gpu_backend *gpu_of(struct backend *backend)
{
    return (struct gpu_backend *)backend;
}

static j2kcuda_status gpu_link(struct backend *backend, bool uses_stream, struct CUstream_st *stream,
                               struct stream_link *link, j2kcuda_error *error)
{
    link->bridge = (j2kcuda_bridge){0};
    /* Before the scope, which hides the context that the caller's default stream belongs to. */
    if (uses_stream)
        TRY(j2kcuda_bridge_open(backend->context, stream, &link->bridge, error));
    const j2kcuda_status status =
        j2kcuda_scope_enter(backend->context, "j2kcuda submit", &link->scope, error);
    return status == J2KCUDA_OK ? status : j2kcuda_bridge_close(&link->bridge, status, error);
}

static j2kcuda_status gpu_unlink(struct stream_link *link, j2kcuda_status status, j2kcuda_error *error)
{
    return j2kcuda_scope_leave(&link->scope, j2kcuda_bridge_close(&link->bridge, status, error), error);
}

/* A free that fails quarantines the context, so the next call reports it. */
static void gpu_release(struct backend *backend, uint32_t index)
{
    struct gpu_slot *slot = &gpu_of(backend)->slots[index];
    j2kcuda_buffer_release(slot->memory);
    if (slot->staging)
        (void)j2kcuda_pinned_free(slot->staging, NULL);
    slot->memory = NULL;
    slot->staging = NULL;
}

static j2kcuda_status gpu_allocate(struct backend *backend, uint32_t index, struct slot_memory *memory,
                                   j2kcuda_error *error)
{
    struct gpu_slot *slot = &gpu_of(backend)->slots[index];
    j2kcuda_status status =
        j2kcuda_buffer_create(backend->context, (size_t)memory->working_bytes, &slot->memory, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pinned_checkout(backend->context, (size_t)memory->host_bytes, &slot->staging, error);
    if (status != J2KCUDA_OK)
        gpu_release(backend, index);
    memory->host = j2kcuda_pinned_data(slot->staging);
    memory->address = j2kcuda_buffer_address(slot->memory);
    return status;
}

static j2kcuda_status mark(struct gpu_slot *slot, enum mark which, j2kcuda_error *error)
{
    return slot->marks[which] ? j2kcuda_event_record(slot->marks[which], slot->stream, error) : J2KCUDA_OK;
}

static j2kcuda_status queue_pixel_stages(struct gpu_backend *gpu, struct gpu_slot *slot,
                                         const struct piece *piece, struct stream_link *link,
                                         j2kcuda_error *error)
{
    for (uint32_t stage = 0; stage < PIXEL_STAGES; stage++) {
        /*
         * Only the last stages touch the caller's memory, so all before them run ahead of the caller's
         * stream.
         */
        if (stage == STAGE_GREY && piece->touches_caller_memory)
            TRY(j2kcuda_bridge_join(&link->bridge, slot->stream, error));
        TRY(j2kcuda_queue_pixel_stage(slot->submission, &gpu->kernels, stage,
                                      j2kcuda_piece_pixel_launch(piece, stage), error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status queue_transfers(struct gpu_backend *gpu, struct gpu_slot *slot,
                                      const struct piece *piece, enum transfer_kind kind,
                                      j2kcuda_error *error)
{
    return j2kcuda_queue_piece_transfers(slot->submission, slot->stream, &gpu->kernels, piece, kind, error);
}

static j2kcuda_status queue_block_decoding(struct gpu_backend *gpu, struct gpu_slot *slot,
                                           const struct piece *piece, j2kcuda_error *error)
{
    const struct block_work blocks = {j2kcuda_piece_block_launch(piece), &piece->size.blocks, gpu->running};
    TRY(j2kcuda_queue_expansion(slot->submission, &gpu->kernels, j2kcuda_piece_grid_launch(piece), error));
    return j2kcuda_queue_blocks(slot->submission, &gpu->kernels, &blocks, error);
}

static j2kcuda_status queue_downloads(struct gpu_slot *slot, const struct piece *piece, j2kcuda_error *error)
{
    const size_t statuses = (size_t)piece->at.statuses;
    const size_t pixels = (size_t)piece->at.pixels;
    TRY(j2kcuda_submission_download_status(slot->submission, slot->staging, statuses, slot->memory, statuses,
                                           (size_t)piece->size.blocks.jobs * sizeof(struct block_status),
                                           error));
    return j2kcuda_submission_download(slot->submission, slot->staging, pixels, slot->memory, pixels,
                                       (size_t)piece->size.pixel_bytes, error);
}

static j2kcuda_status queue_decoding(struct gpu_backend *gpu, struct gpu_slot *slot,
                                     const struct piece *piece, struct stream_link *link,
                                     j2kcuda_error *error)
{
    TRY(queue_block_decoding(gpu, slot, piece, error));
    TRY(mark(slot, MARK_BLOCKS, error));
    TRY(queue_pixel_stages(gpu, slot, piece, link, error));
    TRY(mark(slot, MARK_WAVELET, error));
    TRY(queue_transfers(gpu, slot, piece, TRANSFER_DELIVERY, error));
    return queue_downloads(slot, piece, error);
}

/* The block coder writes to the host itself, so its time counts as the download's. */
static j2kcuda_status queue_encoding(struct gpu_backend *gpu, struct gpu_slot *slot,
                                     const struct piece *piece, struct stream_link *link,
                                     j2kcuda_error *error)
{
    if (piece->kind == PLAN_TRANSCODES) {
        TRY(queue_block_decoding(gpu, slot, piece, error));
        TRY(queue_downloads(slot, piece, error));
    }
    if (piece->touches_caller_memory)
        TRY(j2kcuda_bridge_join(&link->bridge, slot->stream, error));
    TRY(mark(slot, MARK_BLOCKS, error));
    TRY(j2kcuda_queue_analysis(slot->submission, &gpu->encoding_kernels, piece, error));
    TRY(mark(slot, MARK_WAVELET, error));
    return j2kcuda_queue_coding(slot->submission, &gpu->encoding_kernels, gpu->kernels.tables, piece, error);
}

static j2kcuda_status queue_piece(struct gpu_backend *gpu, struct gpu_slot *slot, const struct piece *piece,
                                  struct stream_link *link, j2kcuda_error *error)
{
    TRY(queue_transfers(gpu, slot, piece, TRANSFER_FETCH, error));
    TRY(mark(slot, MARK_UPLOAD, error));
    TRY(piece->kind == PLAN_DECODES ? queue_decoding(gpu, slot, piece, link, error)
                                    : queue_encoding(gpu, slot, piece, link, error));
    TRY(mark(slot, MARK_DOWNLOAD, error));
    return j2kcuda_submission_seal(slot->submission, error);
}

static j2kcuda_status queue_upload(struct gpu_slot *slot, uint64_t offset, uint64_t bytes,
                                   j2kcuda_error *error)
{
    if (!slot->submission) {
        TRY(j2kcuda_submission_begin(slot->stream, &slot->submission, error));
        TRY(mark(slot, MARK_NOTHING, error));
    }
    return j2kcuda_submission_upload(slot->submission, slot->memory, (size_t)offset, slot->staging,
                                     (size_t)offset, (size_t)bytes, error);
}

static j2kcuda_status end_if_failed(struct gpu_slot *slot, j2kcuda_status status, j2kcuda_error *error)
{
    if (status != J2KCUDA_OK) {
        status = j2kcuda_submission_end(slot->submission, status, error);
        slot->submission = NULL;
    }
    return status;
}

static j2kcuda_status gpu_send(struct backend *backend, uint32_t index, uint64_t offset, uint64_t bytes,
                               j2kcuda_error *error)
{
    struct gpu_slot *slot = &gpu_of(backend)->slots[index];
    return end_if_failed(slot, queue_upload(slot, offset, bytes, error), error);
}

static j2kcuda_status gpu_start(struct backend *backend, uint32_t index, const struct piece *piece,
                                struct stream_link *link, j2kcuda_error *error)
{
    struct gpu_slot *slot = &gpu_of(backend)->slots[index];
    TRY(end_if_failed(slot, queue_piece(gpu_of(backend), slot, piece, link, error), error));
    gpu_of(backend)->running++;
    return J2KCUDA_OK;
}

static bool gpu_is_done(struct backend *backend, uint32_t index)
{
    bool done = false;
    return j2kcuda_submission_poll(gpu_of(backend)->slots[index].submission, &done, NULL) != J2KCUDA_OK ||
           done;
}

static j2kcuda_status gpu_finish(struct backend *backend, uint32_t index, struct piece_report *report,
                                 j2kcuda_error *error)
{
    struct gpu_slot *slot = &gpu_of(backend)->slots[index];
    j2kcuda_submission *submission = slot->submission;
    uint64_t *const totals[] = {&report->upload_ns, &report->blocks_ns, &report->wavelet_ns,
                                &report->download_ns};
    slot->submission = NULL;
    gpu_of(backend)->running--;
    report->launches = j2kcuda_submission_statistics(submission).dispatches;
    TRY(j2kcuda_submission_finish(submission, error));
    for (enum mark which = MARK_UPLOAD; slot->marks[MARK_NOTHING] && which < MARK_COUNT; which++) {
        uint64_t microseconds;
        TRY(j2kcuda_event_elapsed(slot->marks[which - 1], slot->marks[which], &microseconds, error));
        *totals[which - MARK_UPLOAD] = 1000U * microseconds;
    }
    return J2KCUDA_OK;
}

static j2kcuda_status gpu_allocate_slab(struct backend *backend, uint64_t bytes, struct slab_memory *slab,
                                        j2kcuda_error *error)
{
    TRY(j2kcuda_buffer_create(backend->context, (size_t)bytes, &slab->buffer, error));
    slab->address = j2kcuda_buffer_address(slab->buffer);
    return J2KCUDA_OK;
}

static j2kcuda_status gpu_store(struct backend *backend, struct slab_memory slab, uint64_t offset,
                                const uint8_t *bytes, size_t length, j2kcuda_error *error)
{
    return j2kcuda_stream_upload(gpu_of(backend)->slab_stream, slab.buffer, (size_t)offset, bytes, length,
                                 error);
}

/* No submission holds a slab, but one that cannot be proved complete quarantines all the context's memory. */
static void gpu_release_slab(struct slab_memory slab)
{
    j2kcuda_buffer_release(slab.buffer);
}

static void gpu_destroy(struct backend *backend)
{
    struct gpu_backend *gpu = gpu_of(backend);
    for (uint32_t index = 0; index < MAX_SLOTS; index++) {
        gpu_release(backend, index);
        for (enum mark which = 0; which < MARK_COUNT; which++)
            j2kcuda_event_release(gpu->slots[index].marks[which]);
        j2kcuda_stream_release(gpu->slots[index].stream);
    }
    j2kcuda_stream_release(gpu->slab_stream);
    j2kcuda_kernel_set_release(&gpu->kernels);
    j2kcuda_context_release(backend->context);
    free(gpu);
}

static const struct backend_calls gpu_calls = {.link = gpu_link,
                                               .unlink = gpu_unlink,
                                               .allocate = gpu_allocate,
                                               .release = gpu_release,
                                               .send = gpu_send,
                                               .start = gpu_start,
                                               .is_done = gpu_is_done,
                                               .finish = gpu_finish,
                                               .allocate_slab = gpu_allocate_slab,
                                               .store = gpu_store,
                                               .release_slab = gpu_release_slab,
                                               .destroy = gpu_destroy};

static j2kcuda_status open_context(uint32_t ordinal, j2kcuda_context **context, j2kcuda_error *error)
{
    j2kcuda_context_options own;
    j2kcuda_context_options_init(&own);
    own.ordinal = ordinal;
    own.host_cap = J2KCUDA_UNLIMITED; /* the decoder is its only user, and keeps to its own bound */
    return j2kcuda_context_create(&own, context, error);
}

static j2kcuda_status open_slots(struct gpu_backend *gpu, bool times_stages, j2kcuda_error *error)
{
    for (struct gpu_slot *slot = gpu->slots; slot < gpu->slots + MAX_SLOTS; slot++) {
        TRY(j2kcuda_stream_create(gpu->base.context, &slot->stream, error));
        for (enum mark which = 0; times_stages && which < MARK_COUNT; which++)
            TRY(j2kcuda_event_create(gpu->base.context, J2KCUDA_EVENT_TIMING, &slot->marks[which], error));
    }
    TRY(j2kcuda_stream_create(gpu->base.context, &gpu->slab_stream, error));
    TRY(j2kcuda_kernel_set_load(gpu->slab_stream, &gpu->kernels, error));
    gpu->base.unit_shape = (struct unit_shape){
        .columns = WARP_UNIT_COLUMNS, .warps = gpu->kernels.multiprocessors * STRIP_WARPS_PER_MULTIPROCESSOR};
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_gpu_backend_create(j2kcuda_context *context, uint32_t ordinal, bool times_stages,
                                          struct backend **backend, j2kcuda_error *error)
{
    struct gpu_backend *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return OUT_OF_MEMORY(error);
    gpu->base = (struct backend){.calls = &gpu_calls, .slot_count = MAX_SLOTS};
    gpu->base.context = context ? j2kcuda_context_retain(context) : NULL;
    j2kcuda_status status = context ? J2KCUDA_OK : open_context(ordinal, &gpu->base.context, error);
    if (status == J2KCUDA_OK)
        status = open_slots(gpu, times_stages, error);
    if (status == J2KCUDA_OK)
        *backend = &gpu->base;
    else
        gpu_destroy(&gpu->base);
    return status;
}

j2kcuda_status j2kcuda_gpu_backend_learn_encoding(struct backend *backend, j2kcuda_error *error)
{
    return j2kcuda_load_encoding_kernels(backend->context, &gpu_of(backend)->encoding_kernels, error);
}
