/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Packs planned slices into pieces, and starts each in a lane. */
#include "decoder_state.h"

#include <inttypes.h>

#define LAYOUT_SLACK 4096U /* for the alignment of a piece's sections */
#define COPY_TASK_BYTES ((uint64_t)256 << 10)

struct packer {
    j2kcuda_batch *batch;
    struct slice **slices;
    size_t slice_count;
    struct slice_cost cost;
    struct piece piece;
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

static j2kcuda_status list_plans(struct packer *packer, struct lane *lane, j2kcuda_error *error)
{
    const struct plan **next = ARENA_NEW(&lane->arena, const struct plan *, packer->piece.plan_count);
    if (!next)
        return OUT_OF_MEMORY(error);
    packer->piece.plans = next;
    for (size_t i = 0; i < packer->slice_count; i++)
        for (uint32_t k = 0; k < packer->slices[i]->plan_count; k++)
            *next++ = &packer->slices[i]->plans[k];
    return J2KCUDA_OK;
}

static j2kcuda_status stage_and_start(j2kcuda_decoder *decoder, uint32_t lane, const struct piece *piece,
                                      j2kcuda_error *error)
{
    TRY(j2kcuda_stage_piece(decoder, lane, piece, error));
    const uint64_t began = now_ns();
    TRY(decoder->engine->calls->start(decoder->engine, lane, piece, error));
    decoder->stats.launch_ns += now_ns() - began;
    decoder->stats.staged_bytes += piece->at.upload_bytes;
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
    TRY(list_plans(packer, lane, error));
    const j2kcuda_status status = stage_and_start(decoder, index, &packer->piece, error);
    if (status != J2KCUDA_OK) {
        j2kcuda_empty_lane(decoder, index);
        j2kcuda_empty_ring(decoder);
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
