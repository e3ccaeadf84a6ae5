/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Packs planned slices into pieces, stages each on all threads and starts it in a lane. */
#include "decoder_state.h"

#include <inttypes.h>

/* A piece stops growing here, so that the GPU can work on it while the next is staged. */
#define PIECE_UPLOAD_BYTES ((uint64_t)64 << 20)
#define ROUND_BYTES ((uint64_t)2 << 20)
#define MOST_ROUNDS 4U
#define LAYOUT_SLACK 4096U /* for the alignment of a piece's sections */
#define COPY_TASK_BYTES ((uint64_t)256 << 10)

struct share {
    const struct plan *plan;
    uint32_t number;
};

struct packer {
    j2kcuda_batch *batch;
    struct slice **slices;
    size_t slice_count;
    struct slice_cost cost;
    struct piece piece;
    struct share *shares; /* those that are still to be staged */
};

static uint32_t rows_in_a_copy_task(const struct pixel_copy *copy)
{
    return (uint32_t)(COPY_TASK_BYTES / max_u64(copy->row_bytes, 1)) + 1U;
}

static size_t count_loose_ends(const struct slice *slice)
{
    size_t count = slice->plan_count;
    for (uint32_t i = 0; i < slice->copy_count; i++)
        count += divide_up(slice->copies[i].rows, rows_in_a_copy_task(&slice->copies[i]));
    return count;
}

static struct loose_end *list_loose_ends(const struct piece *piece, const struct slice *slice,
                                         struct loose_end *next)
{
    const struct block_status *statuses = (const struct block_status *)(piece->host + piece->at.statuses);
    for (const struct plan *plan = slice->plans; plan < slice->plans + slice->plan_count; plan++)
        *next++ = (struct loose_end){.image = slice->image->index,
                                     .tile = plan->tile,
                                     .statuses = statuses + plan->start.blocks,
                                     .status_count = (size_t)plan->size.blocks};
    for (uint32_t i = 0; i < slice->copy_count; i++) {
        const struct pixel_copy *copy = &slice->copies[i];
        const uint32_t step = rows_in_a_copy_task(copy);
        for (uint32_t row = 0; row < copy->rows; row += step)
            *next++ = (struct loose_end){
                .image = slice->image->index,
                .copy = {copy->target + row * copy->target_pitch, copy->target_pitch,
                         piece->at.pixels + slice->pixels_at + copy->offset + row * copy->row_bytes,
                         copy->row_bytes, min_u32(step, copy->rows - row)}};
    }
    return next;
}

/* The plans will be gone when the piece ends, so the lane keeps its own record of what to do then. */
static j2kcuda_status record_loose_ends(const struct packer *packer, struct lane *lane, j2kcuda_error *error)
{
    lane->loose_end_count = 0;
    for (size_t i = 0; i < packer->slice_count; i++)
        lane->loose_end_count += count_loose_ends(packer->slices[i]);
    j2kcuda_arena_reset(&lane->arena);
    lane->loose_ends = ARENA_NEW(&lane->arena, struct loose_end, lane->loose_end_count);
    if (!lane->loose_ends)
        return OUT_OF_MEMORY(error);
    struct loose_end *next = lane->loose_ends;
    for (size_t i = 0; i < packer->slice_count; i++)
        next = list_loose_ends(&packer->piece, packer->slices[i], next);
    return J2KCUDA_OK;
}

static void stage_task(void *shared, size_t index, uint32_t worker)
{
    const struct packer *packer = shared;
    (void)worker;
    j2kcuda_stage_share(&packer->piece, packer->shares[index].plan, packer->shares[index].number);
}

/* Counts the shares, and lists them too once there is room. */
static size_t list_shares(const struct packer *packer, struct share *shares)
{
    size_t count = 0;
    for (size_t i = 0; i < packer->slice_count; i++) {
        const struct slice *slice = packer->slices[i];
        for (const struct plan *plan = slice->plans; plan < slice->plans + slice->plan_count; plan++)
            for (uint32_t number = 0, end = j2kcuda_plan_shares(plan); number < end; number++, count++)
                if (shares)
                    shares[count] = (struct share){plan, number};
    }
    return count;
}

/* With nothing else in flight the link would idle while a large piece is staged, so it is sent in rounds. */
static size_t count_rounds(const j2kcuda_decoder *decoder, const struct piece *piece)
{
    for (uint32_t i = 0; i < MAX_LANES; i++)
        if (decoder->lanes[i].batch)
            return 1;
    return decoder->engine->calls->send
               ? (size_t)min_u64(piece->size.payload_bytes / ROUND_BYTES + 1U, MOST_ROUNDS)
               : 1;
}

static j2kcuda_status stage_and_start(struct packer *packer, uint32_t lane, size_t share_count,
                                      j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = packer->batch->decoder;
    struct engine *engine = decoder->engine;
    const struct piece *piece = &packer->piece;
    const uint64_t began = now_ns();
    uint64_t sent = 0;
    for (size_t rounds = count_rounds(decoder, piece); rounds > 0; rounds--) {
        const size_t count = share_count / rounds;
        j2kcuda_workers_run(decoder->workers, count, stage_task, packer);
        packer->shares += count;
        share_count -= count;
        const uint64_t staged = rounds > 1
                                    ? j2kcuda_share_start(piece, packer->shares->plan, packer->shares->number)
                                    : piece->at.upload_bytes;
        if (engine->calls->send)
            TRY(engine->calls->send(engine, lane, sent, staged - sent, error));
        sent = staged;
    }
    const uint64_t all_sent = now_ns();
    TRY(engine->calls->start(engine, lane, piece, error));
    decoder->stats.stage_ns += all_sent - began;
    decoder->stats.launch_ns += now_ns() - all_sent;
    decoder->stats.staged_bytes += sent;
    decoder->stats.blocks += piece->size.blocks - piece->size.class_blocks[CLASS_ZERO];
    return J2KCUDA_OK;
}

static j2kcuda_status run_piece(struct packer *packer, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = packer->batch->decoder;
    uint32_t index;
    TRY(j2kcuda_claim_lane(decoder, &packer->piece, &index, error));
    struct lane *lane = &decoder->lanes[index];
    TRY(record_loose_ends(packer, lane, error));
    packer->shares = ARENA_NEW(&lane->arena, struct share, list_shares(packer, NULL));
    if (!packer->shares)
        return OUT_OF_MEMORY(error);
    const j2kcuda_status status = stage_and_start(packer, index, list_shares(packer, packer->shares), error);
    if (status != J2KCUDA_OK) {
        j2kcuda_empty_lane(decoder, index);
        return status;
    }
    lane->batch = packer->batch;
    lane->serial = decoder->pieces_started++;
    return J2KCUDA_OK;
}

/* Only a piece of one slice can be over the bounds, so refusing it harms no other image. */
static j2kcuda_status flush_piece(struct packer *packer, j2kcuda_error *error)
{
    const j2kcuda_decoder_options *options = &packer->batch->decoder->options;
    const struct piece_layout *at = &packer->piece.at;
    if (packer->slice_count == 0)
        return J2KCUDA_OK;
    if (j2kcuda_piece_lay_out(&packer->piece) && at->working_bytes <= options->working_bytes &&
        at->host_bytes <= options->staging_bytes) {
        TRY(run_piece(packer, error));
    } else {
        j2kcuda_error_set(error, J2KCUDA_ERROR_LIMIT,
                          "the smallest slice of the image needs %" PRIu64
                          " bytes of working memory and %" PRIu64 " of staging, and the bounds are %" PRIu64
                          " and %" PRIu64,
                          at->working_bytes, at->host_bytes, options->working_bytes, options->staging_bytes);
        for (size_t i = 0; i < packer->slice_count; i++)
            j2kcuda_batch_note(packer->batch, packer->slices[i]->image->index, J2KCUDA_ERROR_LIMIT, error);
    }
    *packer = (struct packer){.batch = packer->batch, .slices = packer->slices + packer->slice_count};
    return J2KCUDA_OK;
}

static bool has_room(const struct packer *packer, struct slice_cost cost)
{
    const j2kcuda_decoder *decoder = packer->batch->decoder;
    return packer->cost.upload_bytes + cost.upload_bytes <= PIECE_UPLOAD_BYTES &&
           packer->cost.host_bytes + cost.host_bytes + LAYOUT_SLACK <= lane_staging_bytes(decoder) &&
           packer->cost.working_bytes + cost.working_bytes + LAYOUT_SLACK <= lane_working_bytes(decoder);
}

bool j2kcuda_slice_fits(const j2kcuda_decoder *decoder, const struct slice *slice)
{
    const struct slice_cost cost = slice->cost;
    return cost.upload_bytes + LAYOUT_SLACK <= MOST_UPLOAD_BYTES &&
           cost.host_bytes + LAYOUT_SLACK <= decoder->options.staging_bytes &&
           cost.working_bytes + LAYOUT_SLACK <= decoder->options.working_bytes;
}

j2kcuda_status j2kcuda_start_slices(j2kcuda_batch *batch, struct slice **slices, size_t count,
                                    j2kcuda_error *error)
{
    struct packer packer = {.batch = batch, .slices = slices};
    for (size_t i = 0; i < count; i++) {
        struct slice *slice = slices[i];
        const struct slice_cost cost = slice->cost;
        if (!has_room(&packer, cost))
            TRY(flush_piece(&packer, error));
        j2kcuda_piece_add(&packer.piece, slice);
        packer.slice_count++;
        packer.cost = (struct slice_cost){packer.cost.upload_bytes + cost.upload_bytes,
                                          packer.cost.host_bytes + cost.host_bytes,
                                          packer.cost.working_bytes + cost.working_bytes};
    }
    return flush_piece(&packer, error);
}
