/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "work/piece.h"

#define SECTION_ALIGNMENT 128U

void j2kcuda_piece_take_next(struct piece *piece)
{
    struct plan *plan = &piece->plans[piece->plan_count++];
    struct plan_extent *total = &piece->size;
    const struct plan_extent *size = &plan->size;
    plan->start = *total;
    total->payload_bytes += size->payload_bytes;
    total->scratch_bytes += size_align(size->scratch_bytes, SCRATCH_ALIGNMENT);
    total->plane_bytes += size_align(size->plane_bytes, SCRATCH_ALIGNMENT);
    total->pixel_bytes += size_align(size->pixel_bytes, SCRATCH_ALIGNMENT);
    total->grids += size->grids;
    total->entries += size->entries;
    total->wavelets += size->wavelets;
    total->generals += size->generals;
    total->general_depth = max_u32(total->general_depth, size->general_depth);
    total->composes += size->composes;
    total->analyses += size->analyses;
    total->coded_lines += size->coded_lines;
    total->segments += size->segments;
    total->units += size->units;
    total->completions += size->completions;
    for (enum transfer_kind kind = 0; kind < TRANSFER_KINDS; kind++) {
        total->transfers[kind].jobs += size->transfers[kind].jobs;
        total->transfers[kind].units += size->transfers[kind].units;
        total->transfers[kind].bytes += size->transfers[kind].bytes;
    }
    add_block_totals(&total->blocks, &size->blocks);
    for (uint32_t stage = 0; stage < PIXEL_STAGES; stage++)
        total->stage_units[stage] += size->stage_units[stage];
    piece->kind = plan->kind;
    piece->touches_caller_memory |=
        plan->kind == PLAN_DECODES ? plan->output == OUTPUT_DESTINATION : plan->reads_device_pixels;
}

void j2kcuda_piece_lay_out(struct piece *piece)
{
    const struct plan_extent *size = &piece->size;
    struct piece_layout *at = &piece->at;
    const uint64_t codes = piece->kind == PLAN_DECODES ? 0U : 1U;
    uint64_t used = 0;
    at->payload = size_append(&used, size->payload_bytes, SECTION_ALIGNMENT);
    at->class_cursors = size_append(&used, sizeof(struct class_starts), SECTION_ALIGNMENT);
    at->lines_taken = size_append(&used, codes * sizeof(uint32_t), SECTION_ALIGNMENT);
    at->grids = size_append(&used, size->grids * sizeof(struct grid_job), SECTION_ALIGNMENT);
    at->entries = size_append(&used, size->entries * sizeof(struct block_entry), SECTION_ALIGNMENT);
    at->segments = size_append(&used, size->segments * sizeof(uint32_t), SECTION_ALIGNMENT);
    at->wavelets = size_append(&used, size->wavelets * sizeof(struct wavelet_job), SECTION_ALIGNMENT);
    at->generals = size_append(&used, size->generals * sizeof(struct general_job), SECTION_ALIGNMENT);
    at->composes = size_append(&used, size->composes * sizeof(struct compose_job), SECTION_ALIGNMENT);
    at->analyses = size_append(&used, size->analyses * sizeof(struct analysis_job), SECTION_ALIGNMENT);
    at->units = size_append(&used, size->units * sizeof(uint32_t), SECTION_ALIGNMENT);
    for (enum transfer_kind kind = 0; kind < TRANSFER_KINDS; kind++)
        at->transfers[kind] =
            size_append(&used, size->transfers[kind].jobs * sizeof(struct transfer_job), SECTION_ALIGNMENT);
    at->upload_bytes = used;
    at->statuses = size_append(&used, size->blocks.jobs * sizeof(struct block_status), SECTION_ALIGNMENT);
    at->pixels = size_append(&used, size->pixel_bytes, SECTION_ALIGNMENT);
    at->completions = size_append(&used, size->completions * COMPLETION_BYTES, SECTION_ALIGNMENT);
    if (codes) {
        at->coded_plans =
            size_append(&used, piece->plan_count * sizeof(struct coded_plan), SECTION_ALIGNMENT);
        at->coded_blocks =
            size_append(&used, size->blocks.jobs * sizeof(struct coded_block), SECTION_ALIGNMENT);
        at->coded_lines = size_append(&used, size->coded_lines * CODED_LINE_BYTES, SECTION_ALIGNMENT);
    }
    at->host_bytes = used;
    at->blocks = size_append(&used, size->blocks.jobs * sizeof(struct block_job), SECTION_ALIGNMENT);
    at->states = size_append(&used, size->blocks.state_units * STATE_UNIT, SECTION_ALIGNMENT);
    at->scratch = size_append(&used, size->scratch_bytes, SECTION_ALIGNMENT);
    at->planes = size_append(&used, size->plane_bytes, SECTION_ALIGNMENT);
    at->working_bytes = used;
    for (uint32_t stage = 0, units = 0; stage < PIXEL_STAGES; units += size->stage_units[stage++])
        piece->stage_starts[stage] = units;
}

struct cost j2kcuda_piece_cost(struct plan *plans, size_t count)
{
    struct piece piece = {.plans = plans};
    while (piece.plan_count < count)
        j2kcuda_piece_take_next(&piece);
    j2kcuda_piece_lay_out(&piece);
    return (struct cost){piece.at.upload_bytes, piece.at.host_bytes, piece.at.working_bytes};
}

struct transfer_launch j2kcuda_piece_transfer_launch(const struct piece *piece, enum transfer_kind kind)
{
    return (struct transfer_launch){.jobs = piece->address + piece->at.transfers[kind],
                                    .job_count = (uint32_t)piece->size.transfers[kind].jobs,
                                    .unit_count = (uint32_t)piece->size.transfers[kind].units};
}

struct grid_launch j2kcuda_piece_grid_launch(const struct piece *piece)
{
    return (struct grid_launch){.grids = piece->address + piece->at.grids,
                                .class_cursors = piece->address + piece->at.class_cursors,
                                .jobs = piece->address + piece->at.blocks,
                                .statuses = piece->address + piece->at.statuses,
                                .grid_count = (uint32_t)piece->size.grids,
                                .block_count = (uint32_t)piece->size.blocks.jobs};
}

struct block_launch j2kcuda_piece_block_launch(const struct piece *piece)
{
    return (struct block_launch){.jobs = piece->address + piece->at.blocks,
                                 .state = piece->address + piece->at.states,
                                 .statuses = piece->address + piece->at.statuses};
}

struct coding_launch j2kcuda_piece_coding_launch(const struct piece *piece)
{
    return (struct coding_launch){.grids = j2kcuda_piece_grid_launch(piece),
                                  .state = piece->address + piece->at.states,
                                  .results = (uintptr_t)piece->host + piece->at.coded_blocks,
                                  .lines = (uintptr_t)piece->host + piece->at.coded_lines,
                                  .lines_taken = piece->address + piece->at.lines_taken,
                                  .transcodes = piece->kind == PLAN_TRANSCODES};
}

struct pixel_launch j2kcuda_piece_pixel_launch(const struct piece *piece, uint32_t stage)
{
    const struct piece_layout *at = &piece->at;
    const uint64_t jobs = piece->kind == PLAN_ENCODES ? at->analyses
                          : stage == STAGE_COMPOSE    ? at->composes
                          : stage == STAGE_GENERAL    ? at->generals
                                                      : at->wavelets;
    return (struct pixel_launch){.jobs = piece->address + jobs,
                                 .unit_jobs = piece->address + piece->at.units +
                                              piece->stage_starts[stage] * sizeof(uint32_t),
                                 .payload = piece->address + piece->at.payload,
                                 .unit_count = piece->size.stage_units[stage],
                                 .depth = stage == STAGE_GENERAL ? piece->size.general_depth : 0U};
}
