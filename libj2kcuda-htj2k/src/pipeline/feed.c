/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "pipeline/feed.h"

#include "pipeline/upload.h"

/* A piece stops growing here, so that the GPU can work on it while the next is staged. */
#define PIECE_UPLOAD_BYTES ((uint64_t)64 << 20)

/* These keep the GPU busy. With more, their bytes have left the host's cache before they are collected. */
#define ENCODING_PIECES 4U

bool j2kcuda_cost_fits(struct cost cost, struct memory_sizes most)
{
    return cost.upload_bytes <= MOST_UPLOAD_BYTES && cost.host_bytes <= most.host_bytes &&
           cost.working_bytes <= min_u64(most.working_bytes, MOST_WORKING_BYTES);
}

j2kcuda_status j2kcuda_feed_open(struct feed *feed, struct pipeline *pipeline, struct client *client,
                                 bool uses_stream, struct CUstream_st *stream, j2kcuda_error *error)
{
    struct backend *backend = pipeline->backend;
    *feed = (struct feed){.pipeline = pipeline, .client = client};
    return backend->calls->link ? backend->calls->link(backend, uses_stream, stream, &feed->link, error)
                                : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_feed_close(struct feed *feed, j2kcuda_status status, j2kcuda_error *error)
{
    const struct backend_calls *calls = feed->pipeline->backend->calls;
    return calls->unlink ? calls->unlink(&feed->link, status, error) : status;
}

static j2kcuda_status start_in_slot(struct feed *feed, struct slot *slot, j2kcuda_error *error)
{
    struct pipeline *pipeline = feed->pipeline;
    struct piece *piece = &feed->piece;
    piece->host = slot->memory.host;
    piece->address = slot->memory.address;
    slot->completions = j2kcuda_list_completions(piece);
    const uint64_t began = now_ns();
    TRY(j2kcuda_upload_piece(pipeline, slot, piece, error));
    const uint64_t staged = now_ns();
    TRY(pipeline->backend->calls->start(pipeline->backend, slot->number, piece, &feed->link, error));
    pipeline->counts.stage_ns += staged - began;
    pipeline->counts.launch_ns += now_ns() - staged;
    pipeline->counts.staged_bytes += piece->at.upload_bytes;
    pipeline->counts.fetched_bytes += piece->size.transfers[TRANSFER_FETCH].bytes;
    pipeline->counts.delivered_bytes += piece->size.transfers[TRANSFER_DELIVERY].bytes;
    pipeline->counts.blocks += piece->size.blocks.jobs - piece->size.blocks.class_jobs[CLASS_ZERO];
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_feed_flush(struct feed *feed, j2kcuda_error *error)
{
    struct piece *piece = &feed->piece;
    struct slot *slot;
    if (piece->plan_count == 0)
        return J2KCUDA_OK;
    j2kcuda_piece_lay_out(piece);
    if (piece->kind == PLAN_ENCODES)
        j2kcuda_pipeline_wait_below(feed->pipeline, ENCODING_PIECES);
    TRY(j2kcuda_claim_slot(
        feed->pipeline, (struct memory_sizes){piece->at.host_bytes, piece->at.working_bytes}, &slot, error));
    const j2kcuda_status status = start_in_slot(feed, slot, error);
    if (status == J2KCUDA_OK)
        j2kcuda_let_slot_run(feed->pipeline, slot, feed->client);
    else
        j2kcuda_give_up_slot(feed->pipeline, slot);
    feed->piece = (struct piece){.plans = NULL};
    feed->cost = (struct cost){0, 0, 0};
    return status;
}

j2kcuda_status j2kcuda_feed_add(struct feed *feed, struct plan *plans, size_t count, struct cost cost,
                                j2kcuda_error *error)
{
    struct piece *piece = &feed->piece;
    const struct cost together = add_costs(feed->cost, cost);
    if (together.upload_bytes > PIECE_UPLOAD_BYTES ||
        !j2kcuda_cost_fits(with_gaps(together), feed->pipeline->share))
        TRY(j2kcuda_feed_flush(feed, error));
    if (piece->plan_count == 0)
        piece->plans = plans;
    if (plans != piece->plans + piece->plan_count)
        memmove(piece->plans + piece->plan_count, plans, count * sizeof *plans);
    for (size_t i = 0; i < count; i++)
        j2kcuda_piece_take_next(piece);
    feed->cost = add_costs(feed->cost, cost);
    return J2KCUDA_OK;
}
