/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Copies a plan into its piece, turning the offsets in its jobs into the piece's addresses. */
#include "plan/piece.h"
#include "support/stream_copy.h"

#define SHARE_BYTES ((uint64_t)128 << 10)

static uint64_t scratch_address(const struct piece *piece, const struct plan *plan)
{
    return piece->address + piece->at.scratch + plan->start.scratch_bytes;
}

static uint64_t planes_address(const struct piece *piece, const struct slice *slice)
{
    return piece->address + piece->at.scratch + slice->planes_at;
}

/* What to add to the addresses of the slice's channel sinks. */
static uint64_t pixels_address(const struct piece *piece, const struct slice *slice)
{
    return slice->image->is_staged ? piece->address + piece->at.pixels + slice->pixels_at : 0U;
}

static void stage_blocks(const struct piece *piece, const struct plan *plan, uint64_t first, uint64_t end)
{
    struct block_job *staged = (struct block_job *)(piece->host + piece->at.blocks);
    const uint64_t scratch = scratch_address(piece, plan);
    for (uint64_t i = first; i < end; i++) {
        const struct block_job *planned = &plan->blocks[i];
        const uint32_t block_class = planned->block_class;
        struct block_job *job = &staged[piece->class_first[block_class] +
                                        plan->start.class_blocks[block_class] + planned->status];
        *job = *planned;
        job->output += scratch;
        job->data += (uint32_t)plan->start.payload_bytes;
        job->state += (uint32_t)(plan->start.scratch_bytes / STATE_UNIT);
        job->status = (uint32_t)(plan->start.blocks + i);
        if (block_class >= CLASS_CLASSIC)
            job->first_segment += (uint32_t)plan->start.segments;
    }
}

static void stage_units(const struct piece *piece, const struct plan *plan, uint32_t stage,
                        struct unit_grid *units, uint64_t job)
{
    units->first += plan->start.stage_units[stage];
    uint32_t *unit_jobs =
        (uint32_t *)(piece->host + piece->at.units) + piece->stage_first[stage] + units->first;
    for (uint32_t i = 0; i < units->count; i++)
        unit_jobs[i] = (uint32_t)job;
}

static void stage_wavelets(const struct piece *piece, const struct plan *plan)
{
    const struct slice *slice = plan->slice;
    const uint64_t scratch = scratch_address(piece, plan);
    const uint64_t output =
        slice->image->output.is_composed ? planes_address(piece, slice) : pixels_address(piece, slice);
    for (uint64_t i = 0; i < plan->size.wavelets; i++) {
        struct wavelet_job *job =
            (struct wavelet_job *)(piece->host + piece->at.wavelets) + plan->start.wavelets + i;
        *job = plan->wavelets[i];
        for (uint32_t band = 0; band < BAND_COUNT; band++)
            job->bands[band].address += scratch;
        job->sink.address += job->stage < STAGE_GREY ? scratch : output;
        stage_units(piece, plan, job->stage, &job->units, plan->start.wavelets + i);
    }
}

static void stage_composes(const struct piece *piece, const struct plan *plan)
{
    for (uint64_t i = 0; i < plan->size.composes; i++) {
        struct compose_job *job =
            (struct compose_job *)(piece->host + piece->at.composes) + plan->start.composes + i;
        *job = plan->composes[i];
        job->sink.address += pixels_address(piece, plan->slice);
        for (uint32_t source = 0; source < 3; source++) {
            job->sources[source].address += planes_address(piece, plan->slice);
            job->sources[source].palette += (uint32_t)plan->start.payload_bytes;
        }
        stage_units(piece, plan, STAGE_COMPOSE, &job->units, plan->start.composes + i);
    }
}

/* The last run that starts at or before `offset`. */
static const struct run *find_run(const struct plan *plan, uint64_t offset)
{
    const struct run *run = plan->runs;
    for (size_t count = plan->run_count; count > 1; count -= count / 2)
        if (run[count / 2].offset <= offset)
            run += count / 2;
    return run;
}

static void stage_payload(const struct piece *piece, const struct plan *plan, uint64_t first, uint64_t end)
{
    uint8_t *payload = piece->host + piece->at.payload + plan->start.payload_bytes;
    for (const struct run *run = find_run(plan, first); first < end; run++) {
        const uint64_t length = min_u64((uint64_t)run->offset + run->length, end) - first;
        j2kcuda_stream_copy(payload + first, run->source + (first - run->offset), (size_t)length);
        first += length;
    }
    j2kcuda_stream_copy_fence();
}

uint32_t j2kcuda_plan_shares(const struct plan *plan)
{
    return (uint32_t)((plan->size.payload_bytes + plan->size.blocks * sizeof(struct block_job)) /
                      SHARE_BYTES) +
           1U;
}

uint64_t j2kcuda_share_start(const struct piece *piece, const struct plan *plan, uint32_t share)
{
    return piece->at.payload + plan->start.payload_bytes +
           plan->size.payload_bytes * share / j2kcuda_plan_shares(plan);
}

void j2kcuda_stage_share(const struct piece *piece, const struct plan *plan, uint32_t share)
{
    const uint32_t shares = j2kcuda_plan_shares(plan);
    const struct plan_extent *size = &plan->size;
    stage_blocks(piece, plan, size->blocks * share / shares, size->blocks * (share + 1U) / shares);
    stage_payload(piece, plan, size->payload_bytes * share / shares,
                  size->payload_bytes * (share + 1U) / shares);
    if (share > 0)
        return;
    stage_wavelets(piece, plan);
    stage_composes(piece, plan);
    if (size->segments > 0)
        memcpy(piece->host + piece->at.segments + plan->start.segments * sizeof(uint32_t),
               plan->segment_lengths, (size_t)size->segments * sizeof(uint32_t));
}
