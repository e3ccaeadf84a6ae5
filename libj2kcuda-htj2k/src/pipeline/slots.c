/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A decoder's lanes: which one a piece gets, how their memory keeps within the bounds, and how a piece ends.
 */
#include "decoder_state.h"
#include "support/stream_copy.h"
#include "work/statuses.h"

#define SMALLEST_ALLOCATION ((uint64_t)1 << 20)

static void tie_loose_end(void *shared, size_t index, uint32_t worker)
{
    const struct lane *lane = shared;
    struct loose_end *end = &lane->loose_ends[index];
    const struct pixel_copy *copy = &end->copy;
    (void)worker;
    end->first_failure = j2kcuda_first_failed_status(end->statuses, end->status_count);
    const bool is_contiguous = copy->target_pitch == copy->row_bytes;
    const uint64_t run = is_contiguous ? copy->row_bytes * copy->rows : copy->row_bytes;
    for (uint32_t row = 0; run > 0 && row < (is_contiguous ? 1U : copy->rows); row++)
        j2kcuda_stream_copy(copy->target + row * copy->target_pitch,
                            lane->memory.host + copy->offset + row * run, (size_t)run);
    j2kcuda_stream_copy_fence();
}

static void note_failed_blocks(const struct lane *lane)
{
    for (const struct loose_end *end = lane->loose_ends; end < lane->loose_ends + lane->loose_end_count;
         end++) {
        if (end->first_failure == end->status_count)
            continue;
        const struct block_status *status = &end->statuses[end->first_failure];
        j2kcuda_error error;
        j2kcuda_error_set(
            &error, status->code == STATUS_MALFORMED ? J2KCUDA_ERROR_CORRUPT : J2KCUDA_ERROR_INTERNAL,
            "tile %u: code-block %zu %s", end->tile, end->first_failure, j2kcuda_describe_status(status));
        j2kcuda_batch_note(lane->batch, end->image, error.status, &error);
    }
}

static void note_gpu_failure(const struct lane *lane, j2kcuda_status status, const j2kcuda_error *error)
{
    j2kcuda_batch *batch = lane->batch;
    if (batch->gpu_status == J2KCUDA_OK) {
        batch->gpu_status = status;
        batch->gpu_error = *error;
    }
    batch->gpu_error.work_in_flight |= error->work_in_flight;
    batch->gpu_error.context_unusable |= error->context_unusable;
    for (size_t i = 0; i < lane->loose_end_count; i++)
        j2kcuda_batch_note(batch, lane->loose_ends[i].image, batch->gpu_status, NULL);
}

void j2kcuda_finish_lane(j2kcuda_decoder *decoder, uint32_t index)
{
    struct lane *lane = &decoder->lanes[index];
    struct engine *engine = decoder->engine;
    if (!lane->batch)
        return;
    const uint64_t began = now_ns();
    j2kcuda_error error;
    const j2kcuda_status status =
        engine->calls->finish ? engine->calls->finish(engine, index, &decoder->stats, &error) : J2KCUDA_OK;
    const uint64_t waited = now_ns();
    if (status == J2KCUDA_OK) {
        j2kcuda_workers_run(decoder->workers, lane->loose_end_count, tie_loose_end, lane);
        note_failed_blocks(lane);
    } else {
        note_gpu_failure(lane, status, &error);
        j2kcuda_empty_lane(decoder, index);
    }
    lane->batch = NULL;
    decoder->stats.wait_ns += waited - began;
    decoder->stats.stage_ns += now_ns() - waited;
}

static struct lane_memory memory_in_use(const j2kcuda_decoder *decoder)
{
    struct lane_memory total = {.host_bytes = decoder->ring ? decoder->options.cache_bytes : 0U};
    for (const struct lane *lane = decoder->lanes; lane < decoder->lanes + MAX_LANES; lane++) {
        total.working_bytes += lane->memory.working_bytes;
        total.host_bytes += lane->memory.host_bytes;
    }
    return total;
}

static void update_memory_stats(j2kcuda_decoder *decoder)
{
    j2kcuda_decoder_stats *stats = &decoder->stats;
    const struct lane_memory total = memory_in_use(decoder);
    stats->working_bytes = total.working_bytes;
    stats->staging_bytes = decoder->engine->context ? total.host_bytes : 0;
    stats->peak_working_bytes = max_u64(stats->peak_working_bytes, stats->working_bytes);
    stats->peak_staging_bytes = max_u64(stats->peak_staging_bytes, stats->staging_bytes);
}

void j2kcuda_empty_lane(j2kcuda_decoder *decoder, uint32_t index)
{
    decoder->engine->calls->release(decoder->engine, index);
    decoder->lanes[index].memory = (struct lane_memory){0};
    decoder->ring_was_refused = false;
    update_memory_stats(decoder);
}

void j2kcuda_empty_ring(j2kcuda_decoder *decoder)
{
    if (!decoder->ring)
        return;
    for (uint32_t i = 0; i < MAX_LANES; i++) /* their pieces would keep it pinned */
        j2kcuda_finish_lane(decoder, i);
    decoder->engine->calls->release_ring(decoder->engine);
    decoder->ring = NULL;
    update_memory_stats(decoder);
}

bool j2kcuda_lanes_are_idle(const j2kcuda_decoder *decoder)
{
    for (uint32_t i = 0; i < MAX_LANES; i++)
        if (decoder->lanes[i].batch)
            return false;
    return true;
}

static bool holds(const struct lane_memory *memory, const struct piece *piece)
{
    return memory->working_bytes >= piece->at.working_bytes && memory->host_bytes >= piece->at.host_bytes;
}

/*
 * An idle lane, at best one that is large enough, or else the oldest. Timing plays no part, so memory
 * settles.
 */
static uint32_t choose_lane(const j2kcuda_decoder *decoder, const struct piece *piece)
{
    const struct lane *lanes = decoder->lanes;
    uint32_t best = 0;
    for (uint32_t i = 0; i < decoder->engine->lane_count; i++) {
        if (!lanes[i].batch && holds(&lanes[i].memory, piece))
            return i;
        if (lanes[best].batch && (!lanes[i].batch || lanes[i].serial < lanes[best].serial))
            best = i;
    }
    return best;
}

/* Sizes double, and never shrink, so that a lane is reallocated only a few times in its life. */
static uint64_t grown_size(uint64_t present, uint64_t needed, uint64_t share)
{
    uint64_t size = SMALLEST_ALLOCATION;
    while (size < needed)
        size *= 2U;
    return max_u64(needed, min_u64(max_u64(size, present), share));
}

static bool within_bounds(const j2kcuda_decoder *decoder, const struct lane_memory *more)
{
    const struct lane_memory total = memory_in_use(decoder);
    return total.working_bytes + more->working_bytes <= decoder->options.working_bytes &&
           total.host_bytes + more->host_bytes <= decoder->options.staging_bytes;
}

static bool is_out_of_memory(j2kcuda_status status)
{
    return status == J2KCUDA_ERROR_DEVICE_NOMEM || status == J2KCUDA_ERROR_HOST_NOMEM ||
           status == J2KCUDA_ERROR_HOST_LIMIT;
}

static j2kcuda_status grow_lane(j2kcuda_decoder *decoder, uint32_t index, const struct piece *piece,
                                j2kcuda_error *error)
{
    struct engine *engine = decoder->engine;
    const struct lane_memory present = decoder->lanes[index].memory;
    struct lane_memory memory = {
        .host_bytes = grown_size(present.host_bytes, piece->at.host_bytes, lane_staging_bytes(decoder)),
        .working_bytes =
            grown_size(present.working_bytes, piece->at.working_bytes, lane_working_bytes(decoder))};
    j2kcuda_empty_lane(decoder, index);
    j2kcuda_status status = within_bounds(decoder, &memory)
                                ? engine->calls->allocate(engine, index, &memory, error)
                                : J2KCUDA_ERROR_HOST_LIMIT;
    if (is_out_of_memory(status)) { /* give up overlap, and all slack, before giving up the batch */
        for (uint32_t other = 0; other < engine->lane_count; other++) {
            j2kcuda_finish_lane(decoder, other);
            j2kcuda_empty_lane(decoder, other);
        }
        j2kcuda_empty_ring(decoder);
        memory = (struct lane_memory){.host_bytes = piece->at.host_bytes,
                                      .working_bytes = piece->at.working_bytes};
        status = engine->calls->allocate(engine, index, &memory, error);
    }
    TRY(status);
    decoder->lanes[index].memory = memory;
    update_memory_stats(decoder);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_claim_lane(j2kcuda_decoder *decoder, struct piece *piece, uint32_t *index,
                                  j2kcuda_error *error)
{
    *index = choose_lane(decoder, piece);
    const struct lane_memory *memory = &decoder->lanes[*index].memory;
    j2kcuda_finish_lane(decoder, *index);
    if (!holds(memory, piece))
        TRY(grow_lane(decoder, *index, piece, error));
    piece->host = memory->host;
    piece->address = memory->address;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_claim_ring(j2kcuda_decoder *decoder, j2kcuda_error *error)
{
    struct engine *engine = decoder->engine;
    const struct lane_memory memory = {.host_bytes = decoder->options.cache_bytes};
    if (decoder->ring || decoder->ring_was_refused || !within_bounds(decoder, &memory))
        return J2KCUDA_OK;
    const j2kcuda_status status =
        engine->calls->allocate_ring(engine, ring_slot_bytes(decoder), &decoder->ring, error);
    update_memory_stats(decoder);
    decoder->ring_was_refused = is_out_of_memory(status);
    return decoder->ring_was_refused ? J2KCUDA_OK : status;
}
