/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Runs pieces on a GPU: a stream, a pinned block and a device buffer to each lane. */
#include "backend/backend.h"
#include "backend/gpu/launch.h"
#include "backend/gpu/ring.h"

#include <stdlib.h>

/* Timing events, each recorded when what it names is over. */
enum mark {
    MARK_NOTHING,
    MARK_UPLOAD,
    MARK_BLOCKS,
    MARK_WAVELET,
    MARK_DOWNLOAD,
    MARK_COUNT
};

struct gpu_lane {
    j2kcuda_stream *stream;
    j2kcuda_pinned *staging;
    j2kcuda_buffer *memory;
    j2kcuda_submission *submission;
    j2kcuda_event *marks[MARK_COUNT]; /* NULL without the timing option */
};

struct gpu_engine {
    struct engine base;
    struct kernel_set kernels;
    struct gpu_lane lanes[MAX_LANES];
    struct ring ring;
    j2kcuda_scope scope;
    j2kcuda_bridge bridge;
};

static struct gpu_engine *gpu_of(struct engine *engine)
{
    return (struct gpu_engine *)engine;
}

static j2kcuda_status gpu_begin(struct engine *engine, bool uses_stream, struct CUstream_st *stream,
                                j2kcuda_error *error)
{
    struct gpu_engine *gpu = gpu_of(engine);
    gpu->bridge = (j2kcuda_bridge){0};
    TRY(j2kcuda_scope_enter(engine->context, "j2kcuda submit", &gpu->scope, error));
    const j2kcuda_status status =
        uses_stream ? j2kcuda_bridge_open(engine->context, stream, &gpu->bridge, error) : J2KCUDA_OK;
    return status == J2KCUDA_OK ? status : j2kcuda_scope_leave(&gpu->scope, status, error);
}

static j2kcuda_status gpu_end(struct engine *engine, j2kcuda_status status, j2kcuda_error *error)
{
    struct gpu_engine *gpu = gpu_of(engine);
    return j2kcuda_scope_leave(&gpu->scope, j2kcuda_bridge_close(&gpu->bridge, status, error), error);
}

/* A free that fails quarantines the context, so the next call reports it. */
static void gpu_release(struct engine *engine, uint32_t index)
{
    struct gpu_lane *lane = &gpu_of(engine)->lanes[index];
    j2kcuda_buffer_release(lane->memory);
    if (lane->staging)
        (void)j2kcuda_pinned_free(lane->staging, NULL);
    lane->memory = NULL;
    lane->staging = NULL;
}

static j2kcuda_status gpu_allocate(struct engine *engine, uint32_t index, struct lane_memory *memory,
                                   j2kcuda_error *error)
{
    struct gpu_lane *lane = &gpu_of(engine)->lanes[index];
    j2kcuda_status status =
        j2kcuda_buffer_create(engine->context, (size_t)memory->working_bytes, &lane->memory, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pinned_checkout(engine->context, (size_t)memory->host_bytes, &lane->staging, error);
    if (status != J2KCUDA_OK)
        gpu_release(engine, index);
    memory->host = j2kcuda_pinned_data(lane->staging);
    memory->address = j2kcuda_buffer_address(lane->memory);
    return status;
}

static j2kcuda_status gpu_allocate_ring(struct engine *engine, uint64_t slot_bytes, uint8_t **host,
                                        j2kcuda_error *error)
{
    struct ring *ring = &gpu_of(engine)->ring;
    TRY(j2kcuda_ring_allocate(ring, engine->context, (size_t)slot_bytes, error));
    *host = j2kcuda_pinned_data(ring->memory);
    return J2KCUDA_OK;
}

static void gpu_release_ring(struct engine *engine)
{
    j2kcuda_ring_release(&gpu_of(engine)->ring);
}

static j2kcuda_status mark(struct gpu_lane *lane, enum mark which, j2kcuda_error *error)
{
    return lane->marks[which] ? j2kcuda_event_record(lane->marks[which], lane->stream, error) : J2KCUDA_OK;
}

static j2kcuda_status queue_pixel_stages(struct gpu_engine *gpu, struct gpu_lane *lane,
                                         const struct piece *piece, j2kcuda_error *error)
{
    for (uint32_t stage = 0; stage < PIXEL_STAGES; stage++) {
        /*
         * Only the last stages touch the caller's memory, so all before them run ahead of the caller's
         * stream.
         */
        if (stage == STAGE_GREY && piece->writes_caller_memory)
            TRY(j2kcuda_bridge_join(&gpu->bridge, lane->stream, error));
        TRY(j2kcuda_queue_pixel_stage(lane->submission, &gpu->kernels, stage,
                                      j2kcuda_piece_pixel_launch(piece, stage), error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status queue_piece(struct gpu_engine *gpu, struct gpu_lane *lane, const struct piece *piece,
                                  j2kcuda_error *error)
{
    const size_t statuses = (size_t)piece->at.statuses;
    const size_t pixels = (size_t)piece->at.pixels;
    struct block_totals totals = {.jobs = piece->size.blocks, .has_refinement = piece->has_refinement};
    memcpy(totals.class_jobs, piece->size.class_blocks, sizeof totals.class_jobs);
    const struct block_work blocks = {j2kcuda_piece_block_launch(piece), &totals, lane->memory, statuses};
    TRY(mark(lane, MARK_UPLOAD, error));
    TRY(j2kcuda_queue_blocks(lane->submission, &gpu->kernels, &blocks, error));
    TRY(mark(lane, MARK_BLOCKS, error));
    TRY(queue_pixel_stages(gpu, lane, piece, error));
    TRY(mark(lane, MARK_WAVELET, error));
    TRY(j2kcuda_submission_download_status(lane->submission, lane->staging, statuses, lane->memory, statuses,
                                           (size_t)piece->size.blocks * sizeof(struct block_status), error));
    TRY(j2kcuda_submission_download(lane->submission, lane->staging, pixels, lane->memory, pixels,
                                    (size_t)piece->pixel_bytes, error));
    TRY(mark(lane, MARK_DOWNLOAD, error));
    return j2kcuda_submission_seal(lane->submission, error);
}

static j2kcuda_status queue_upload(struct gpu_engine *gpu, struct gpu_lane *lane,
                                   const struct transfer *transfer, j2kcuda_error *error)
{
    if (!lane->submission) {
        TRY(j2kcuda_submission_begin(lane->stream, &lane->submission, error));
        TRY(mark(lane, MARK_NOTHING, error));
    }
    if (transfer->slot != NO_SLOT)
        return j2kcuda_ring_upload(&gpu->ring, lane->submission, lane->stream, lane->memory, transfer, error);
    const size_t offset = (size_t)transfer->offset;
    return j2kcuda_submission_upload(lane->submission, lane->memory, offset, lane->staging, offset,
                                     (size_t)transfer->bytes, error);
}

static j2kcuda_status end_if_failed(struct gpu_lane *lane, j2kcuda_status status, j2kcuda_error *error)
{
    if (status != J2KCUDA_OK) {
        status = j2kcuda_submission_end(lane->submission, status, error);
        lane->submission = NULL;
    }
    return status;
}

static j2kcuda_status gpu_await_slot(struct engine *engine, uint32_t index, uint32_t slot,
                                     j2kcuda_error *error)
{
    struct gpu_engine *gpu = gpu_of(engine);
    return end_if_failed(&gpu->lanes[index], j2kcuda_ring_await(&gpu->ring, slot, error), error);
}

static j2kcuda_status gpu_send(struct engine *engine, uint32_t index, const struct transfer *transfer,
                               j2kcuda_error *error)
{
    struct gpu_lane *lane = &gpu_of(engine)->lanes[index];
    return end_if_failed(lane, queue_upload(gpu_of(engine), lane, transfer, error), error);
}

static j2kcuda_status gpu_start(struct engine *engine, uint32_t index, const struct piece *piece,
                                j2kcuda_error *error)
{
    struct gpu_lane *lane = &gpu_of(engine)->lanes[index];
    return end_if_failed(lane, queue_piece(gpu_of(engine), lane, piece, error), error);
}

static bool gpu_is_done(struct engine *engine, uint32_t index)
{
    bool done = false;
    return j2kcuda_submission_poll(gpu_of(engine)->lanes[index].submission, &done, NULL) != J2KCUDA_OK ||
           done;
}

static j2kcuda_status gpu_finish(struct engine *engine, uint32_t index, j2kcuda_decoder_stats *stats,
                                 j2kcuda_error *error)
{
    struct gpu_lane *lane = &gpu_of(engine)->lanes[index];
    j2kcuda_submission *submission = lane->submission;
    uint64_t *const totals[] = {&stats->upload_ns, &stats->blocks_ns, &stats->wavelet_ns,
                                &stats->download_ns};
    lane->submission = NULL;
    stats->launches += j2kcuda_submission_statistics(submission).dispatches;
    TRY(j2kcuda_submission_finish(submission, error));
    for (enum mark which = MARK_UPLOAD; lane->marks[MARK_NOTHING] && which < MARK_COUNT; which++) {
        uint64_t microseconds;
        TRY(j2kcuda_event_elapsed(lane->marks[which - 1], lane->marks[which], &microseconds, error));
        *totals[which - MARK_UPLOAD] += 1000U * microseconds;
    }
    return J2KCUDA_OK;
}

static void gpu_destroy(struct engine *engine)
{
    struct gpu_engine *gpu = gpu_of(engine);
    for (uint32_t index = 0; index < MAX_LANES; index++) {
        gpu_release(engine, index);
        for (enum mark which = 0; which < MARK_COUNT; which++)
            j2kcuda_event_release(gpu->lanes[index].marks[which]);
        j2kcuda_stream_release(gpu->lanes[index].stream);
    }
    j2kcuda_ring_release(&gpu->ring);
    j2kcuda_kernel_set_release(&gpu->kernels);
    j2kcuda_context_release(engine->context);
    free(gpu);
}

static const struct engine_calls gpu_calls = {.begin = gpu_begin,
                                              .end = gpu_end,
                                              .allocate = gpu_allocate,
                                              .release = gpu_release,
                                              .allocate_ring = gpu_allocate_ring,
                                              .release_ring = gpu_release_ring,
                                              .await_slot = gpu_await_slot,
                                              .send = gpu_send,
                                              .start = gpu_start,
                                              .is_done = gpu_is_done,
                                              .finish = gpu_finish,
                                              .destroy = gpu_destroy};

static j2kcuda_status open_context(const j2kcuda_decoder_options *options, j2kcuda_context **context,
                                   j2kcuda_error *error)
{
    if (options->context) {
        *context = j2kcuda_context_retain(options->context);
        return J2KCUDA_OK;
    }
    j2kcuda_context_options own;
    j2kcuda_context_options_init(&own);
    own.ordinal = options->ordinal;
    own.host_cap = J2KCUDA_UNLIMITED; /* the decoder is its only user, and keeps to its own bound */
    return j2kcuda_context_create(&own, context, error);
}

static j2kcuda_status open_lanes(struct gpu_engine *gpu, const j2kcuda_decoder_options *options,
                                 j2kcuda_error *error)
{
    TRY(open_context(options, &gpu->base.context, error));
    for (struct gpu_lane *lane = gpu->lanes; lane < gpu->lanes + MAX_LANES; lane++) {
        TRY(j2kcuda_stream_create(gpu->base.context, &lane->stream, error));
        for (enum mark which = 0; options->timing && which < MARK_COUNT; which++)
            TRY(j2kcuda_event_create(gpu->base.context, J2KCUDA_EVENT_TIMING, &lane->marks[which], error));
    }
    return j2kcuda_kernel_set_load(gpu->lanes[0].stream, &gpu->kernels, error);
}

j2kcuda_status j2kcuda_gpu_engine_create(const j2kcuda_decoder_options *options, struct engine **engine,
                                         j2kcuda_error *error)
{
    struct gpu_engine *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return OUT_OF_MEMORY(error);
    gpu->base = (struct engine){
        .calls = &gpu_calls, .lane_count = MAX_LANES, .unit_shape = {.columns = WARP_UNIT_COLUMNS}};
    const j2kcuda_status status = open_lanes(gpu, options, error);
    if (status == J2KCUDA_OK)
        *engine = &gpu->base;
    else
        gpu_destroy(&gpu->base);
    return status;
}
