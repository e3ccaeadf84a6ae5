/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "work/staging.h"

#include <j2kcuda/host_copy.h>

#define PLACES_AHEAD 12U

static uint64_t scratch_address(const struct piece *piece, const struct plan *plan)
{
    return piece->address + piece->at.scratch + plan->start.scratch_bytes;
}

static uint64_t planes_address(const struct piece *piece, const struct plan *plan)
{
    return piece->address + piece->at.planes + plan->start.plane_bytes;
}

static uint64_t output_address(const struct piece *piece, const struct plan *plan)
{
    if (plan->output == OUTPUT_PIXELS)
        return piece->address + piece->at.pixels + plan->start.pixel_bytes;
    return plan->output == OUTPUT_PLANES ? planes_address(piece, plan) : plan->destination;
}

/* The GPU was the last to read a staged job's place, so it is in no cache. */
static void prefetch_later_place(const void *place, size_t bytes)
{
    prefetch_bytes((const void *)((uintptr_t)place + PLACES_AHEAD * bytes), bytes);
}

static void stage_blocks(const struct piece *piece, const struct plan *plan, uint64_t first, uint64_t end)
{
    struct block_job *staged = (struct block_job *)(piece->host + piece->at.blocks);
    const struct block_totals *before = &plan->start.blocks;
    const uint64_t scratch = scratch_address(piece, plan);
    for (uint64_t i = first; i < end; i++) {
        const uint32_t block_class = plan->blocks[i].block_class;
        struct block_job *job = &staged[piece->class_starts.of[block_class] +
                                        before->class_jobs[block_class] + plan->block_ranks[i]];
        prefetch_later_place(job, sizeof *job);
        *job = plan->blocks[i];
        job->output += scratch;
        job->data += (uint32_t)plan->start.payload_bytes;
        job->state += (uint32_t)before->state_units;
        job->status += (uint32_t)before->jobs;
        if (block_class >= CLASS_CLASSIC)
            job->first_segment += (uint32_t)plan->start.segments;
    }
}

static void stage_units(const struct piece *piece, const struct plan *plan, uint32_t stage,
                        struct unit_grid *units, uint64_t job)
{
    units->first += plan->start.stage_units[stage];
    uint32_t *unit_jobs =
        (uint32_t *)(piece->host + piece->at.units) + piece->stage_starts[stage] + units->first;
    for (uint32_t i = 0; i < units->count; i++)
        unit_jobs[i] = (uint32_t)job;
}

static void stage_wavelets(const struct piece *piece, const struct plan *plan)
{
    const uint64_t scratch = scratch_address(piece, plan);
    const uint64_t output = output_address(piece, plan);
    for (uint64_t i = 0; i < plan->size.wavelets; i++) {
        struct wavelet_job *job =
            (struct wavelet_job *)(piece->host + piece->at.wavelets) + plan->start.wavelets + i;
        prefetch_later_place(job, sizeof *job);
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
        job->sink.address += output_address(piece, plan);
        for (uint32_t source = 0; source < 3; source++) {
            job->sources[source].address += planes_address(piece, plan);
            job->sources[source].palette += (uint32_t)plan->start.payload_bytes;
        }
        stage_units(piece, plan, STAGE_COMPOSE, &job->units, plan->start.composes + i);
    }
}

static void stage_segments(const struct piece *piece, const struct plan *plan)
{
    if (plan->size.segments > 0)
        memcpy(piece->host + piece->at.segments + plan->start.segments * sizeof(uint32_t),
               plan->segment_lengths, (size_t)plan->size.segments * sizeof(uint32_t));
}

static uint64_t first_block(const struct plan *plan)
{
    return plan->start.blocks.jobs;
}

static uint64_t first_byte(const struct plan *plan)
{
    return plan->start.payload_bytes;
}

/* The last plan that starts at or before `position`. */
INLINE const struct plan *find_plan(const struct piece *piece, uint64_t (*start)(const struct plan *),
                                    uint64_t position)
{
    const struct plan *plan = piece->plans;
    for (size_t count = piece->plan_count; count > 1; count -= count / 2)
        if (start(&plan[count / 2]) <= position)
            plan += count / 2;
    return plan;
}

/* The same for a run. */
static const struct run *find_run(const struct plan *plan, uint64_t offset)
{
    const struct run *run = plan->runs;
    for (size_t count = plan->run_count; count > 1; count -= count / 2)
        if (run[count / 2].to <= offset)
            run += count / 2;
    return run;
}

static void stage_runs(const struct plan *plan, uint64_t first, uint64_t end, uint8_t *payload)
{
    for (const struct run *run = first < end ? find_run(plan, first) : NULL; first < end; run++) {
        const size_t length = (size_t)(min_u64((uint64_t)run->to + run->length, end) - first);
        j2kcuda_host_copy(payload + first, plan->source + run->from + (first - run->to), length);
        first += length;
    }
}

void j2kcuda_stage_payload(const struct piece *piece, uint64_t first, uint64_t end)
{
    for (const struct plan *plan = find_plan(piece, first_byte, first); first < end; plan++) {
        const uint64_t start = first_byte(plan);
        const uint64_t stop = min_u64(start + plan->size.payload_bytes, end);
        stage_runs(plan, first - start, stop - start, piece->host + piece->at.payload + start);
        first = stop;
    }
    j2kcuda_host_copy_fence();
}

/*
 * Another thread made it, and its arrays are too short for the processor to fetch ahead. The plan after it is
 * fetched too, for the next call to find its arrays.
 */
static void prefetch_plan(const struct piece *piece, const struct plan *plan)
{
    if (plan + 1 < piece->plans + piece->plan_count)
        prefetch_bytes(plan + 1, sizeof *plan);
    prefetch_bytes(plan->blocks, plan->size.blocks.jobs * sizeof *plan->blocks);
    prefetch_bytes(plan->block_ranks, plan->size.blocks.jobs * sizeof *plan->block_ranks);
    prefetch_bytes(plan->wavelets, plan->size.wavelets * sizeof *plan->wavelets);
    prefetch_bytes(plan->runs, plan->run_count * sizeof *plan->runs);
}

void j2kcuda_stage_records(const struct piece *piece, uint64_t share, uint64_t shares)
{
    uint64_t first = piece->size.blocks.jobs * share / shares;
    const uint64_t end = piece->size.blocks.jobs * (share + 1U) / shares;
    for (const struct plan *plan = find_plan(piece, first_block, first); first < end; plan++) {
        const uint64_t start = first_block(plan);
        const uint64_t stop = min_u64(start + plan->size.blocks.jobs, end);
        if (stop < end)
            prefetch_plan(piece, plan + 1);
        stage_blocks(piece, plan, first - start, stop - start);
        first = stop;
    }
    for (uint64_t i = piece->plan_count * share / shares; i < piece->plan_count * (share + 1U) / shares;
         i++) {
        stage_wavelets(piece, &piece->plans[i]);
        stage_composes(piece, &piece->plans[i]);
        stage_segments(piece, &piece->plans[i]);
    }
}
