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

static struct table_addresses table_addresses(const struct piece *piece, const struct plan *plan)
{
    if (plan->route == TABLE_RESIDENT)
        return plan->resident;
    return (struct table_addresses){
        .entries = piece->address + piece->at.entries + plan->start.entries * sizeof(struct block_entry),
        .segment_lengths = piece->address + piece->at.segments + plan->start.segments * sizeof(uint32_t),
        .bytes = plan->route == TABLE_FETCHED
                     ? scratch_address(piece, plan) + plan->fetch_offset
                     : piece->address + piece->at.payload + plan->start.payload_bytes};
}

static void stage_grids(const struct piece *piece, const struct plan *plan)
{
    struct grid_job *staged = (struct grid_job *)(piece->host + piece->at.grids) + plan->start.grids;
    const struct table_addresses table = table_addresses(piece, plan);
    const uint64_t scratch = scratch_address(piece, plan);
    for (uint64_t i = 0; i < plan->size.grids; i++) {
        struct grid_job *grid = &staged[i];
        prefetch_later_place(grid, sizeof *grid);
        *grid = plan->grids[i];
        grid->output += scratch;
        grid->entries += table.entries;
        grid->bytes = table.bytes;
        grid->segment_lengths = table.segment_lengths;
        grid->first_block += (uint32_t)plan->start.blocks.jobs;
        grid->first_state += (uint32_t)plan->start.blocks.state_units;
    }
}

/* Where a plan's next transfer of one kind goes. */
struct transfer_cursor {
    struct transfer_job *job;
    uint64_t unit;
};

static struct transfer_cursor first_transfer(const struct piece *piece, const struct plan *plan,
                                             enum transfer_kind kind)
{
    const struct transfer_totals *before = &plan->start.transfers[kind];
    return (struct transfer_cursor){
        (struct transfer_job *)(piece->host + piece->at.transfers[kind]) + before->jobs, before->units};
}

static void stage_transfer(struct transfer_cursor *cursor, uint64_t from, uint64_t to, uint64_t bytes,
                           uint64_t host)
{
    *cursor->job++ = (struct transfer_job){from, to, bytes, (uint32_t)cursor->unit, transfer_lead(host)};
    cursor->unit += transfer_units(host, bytes);
}

static void stage_fetches(const struct piece *piece, const struct plan *plan)
{
    struct transfer_cursor cursor = first_transfer(piece, plan, TRANSFER_FETCH);
    const uint64_t bytes = table_addresses(piece, plan).bytes;
    for (uint64_t i = 0; i < plan->table.run_count; i++) {
        const struct run *run = &plan->table.runs[i];
        const uint64_t from = (uintptr_t)plan->table.source + run->from;
        stage_transfer(&cursor, from, bytes + run->to, run->length, from);
    }
}

static void stage_deliveries(const struct piece *piece, const struct plan *plan)
{
    struct transfer_cursor cursor = first_transfer(piece, plan, TRANSFER_DELIVERY);
    for (uint32_t i = 0; i < plan->copy_count; i++) {
        const struct pixel_copy copy = with_rows_joined(plan->copies[i]);
        for (uint32_t row = 0; row < copy.rows; row++) {
            const uint64_t to = (uintptr_t)copy.target + row * copy.target_pitch;
            stage_transfer(&cursor, planes_address(piece, plan) + copy.offset + row * copy.row_bytes, to,
                           copy.row_bytes, to);
        }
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

static void stage_generals(const struct piece *piece, const struct plan *plan)
{
    for (uint64_t i = 0; i < plan->size.generals; i++) {
        struct general_job *job =
            (struct general_job *)(piece->host + piece->at.generals) + plan->start.generals + i;
        *job = plan->generals[i];
        for (uint32_t band = 0; band < BAND_COUNT; band++)
            job->bands[band].subband.address += scratch_address(piece, plan);
        job->sink.address += job->depth > 0 ? scratch_address(piece, plan) : output_address(piece, plan);
        stage_units(piece, plan, STAGE_GENERAL, &job->units, plan->start.generals + i);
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

static void stage_analyses(const struct piece *piece, const struct plan *plan)
{
    const uint64_t scratch = scratch_address(piece, plan);
    const uint64_t pixels = plan->table.byte_count > 0 ? table_addresses(piece, plan).bytes : 0U;
    for (uint64_t i = 0; i < plan->size.analyses; i++) {
        struct analysis_job *job =
            (struct analysis_job *)(piece->host + piece->at.analyses) + plan->start.analyses + i;
        *job = plan->analyses[i];
        for (uint32_t band = 0; band < BAND_COUNT; band++)
            job->bands[band].address += scratch;
        job->source += job->level > 0 ? scratch : pixels;
        job->has_bad_sample = (uintptr_t)&coded_plan_of(piece, plan)->has_bad_sample;
        stage_units(piece, plan, job->level, &job->units, plan->start.analyses + i);
    }
}

static void stage_coding(const struct piece *piece, const struct plan *plan)
{
    struct coded_block *blocks =
        (struct coded_block *)(piece->host + piece->at.coded_blocks) + plan->start.blocks.jobs;
    memset(blocks, 0, (size_t)plan->size.blocks.jobs * sizeof *blocks);
    *coded_plan_of(piece, plan) = (struct coded_plan){.tag = plan->tag,
                                                      .slice = plan->slice,
                                                      .blocks = blocks,
                                                      .block_count = (size_t)plan->size.blocks.jobs};
    if (plan == piece->plans)
        *(uint32_t *)(piece->host + piece->at.lines_taken) = 0;
    stage_analyses(piece, plan);
}

static void stage_table(const struct piece *piece, const struct plan *plan)
{
    const struct block_table *table = &plan->table;
    if (table->entry_count > 0)
        j2kcuda_host_copy(piece->host + piece->at.entries + plan->start.entries * sizeof *table->entries,
                          (const uint8_t *)table->entries,
                          (size_t)table->entry_count * sizeof *table->entries);
    if (table->segment_count > 0)
        memcpy(piece->host + piece->at.segments + plan->start.segments * sizeof(uint32_t),
               table->segment_lengths, (size_t)table->segment_count * sizeof(uint32_t));
}

/* The last plan whose payload starts at or before `offset`. */
static const struct plan *find_plan(const struct piece *piece, uint64_t offset)
{
    const struct plan *plan = piece->plans;
    for (size_t count = piece->plan_count; count > 1; count -= count / 2)
        if (plan[count / 2].start.payload_bytes <= offset)
            plan += count / 2;
    return plan;
}

/* The same for a run. */
static const struct run *find_run(const struct block_table *table, uint64_t offset)
{
    const struct run *run = table->runs;
    for (uint64_t count = table->run_count; count > 1; count -= count / 2)
        if (run[count / 2].to <= offset)
            run += count / 2;
    return run;
}

static void stage_runs(const struct block_table *table, uint64_t first, uint64_t end, uint8_t *payload)
{
    for (const struct run *run = first < end ? find_run(table, first) : NULL; first < end; run++) {
        const size_t length = (size_t)(min_u64((uint64_t)run->to + run->length, end) - first);
        j2kcuda_host_copy(payload + first, table->source + run->from + (first - run->to), length);
        first += length;
    }
}

void j2kcuda_stage_payload(const struct piece *piece, uint64_t first, uint64_t end)
{
    for (const struct plan *plan = first < end ? find_plan(piece, first) : NULL; first < end; plan++) {
        const uint64_t start = plan->start.payload_bytes;
        const uint64_t stop = min_u64(start + plan->size.payload_bytes, end);
        stage_runs(&plan->table, first - start, stop - start, piece->host + piece->at.payload + start);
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
    prefetch_bytes(plan->grids, plan->size.grids * sizeof *plan->grids);
    prefetch_bytes(plan->wavelets, plan->size.wavelets * sizeof *plan->wavelets);
    prefetch_bytes(plan->table.entries, plan->table.entry_count * sizeof *plan->table.entries);
    prefetch_bytes(plan->table.runs, plan->table.run_count * sizeof *plan->table.runs);
}

void j2kcuda_stage_records(const struct piece *piece, uint64_t part, uint64_t parts)
{
    const struct plan *end = piece->plans + piece->plan_count * (part + 1U) / parts;
    if (part == 0)
        *(struct class_starts *)(piece->host + piece->at.class_cursors) = sort_classes(&piece->size.blocks);
    for (const struct plan *plan = piece->plans + piece->plan_count * part / parts; plan < end; plan++) {
        if (plan + 1 < end)
            prefetch_plan(piece, plan + 1);
        stage_grids(piece, plan);
        stage_table(piece, plan);
        stage_wavelets(piece, plan);
        stage_generals(piece, plan);
        stage_composes(piece, plan);
        if (plan->kind != PLAN_DECODES)
            stage_coding(piece, plan);
        if (plan->route == TABLE_FETCHED)
            stage_fetches(piece, plan);
        if (plan->output == OUTPUT_PLANES)
            stage_deliveries(piece, plan);
    }
    j2kcuda_host_copy_fence();
}
