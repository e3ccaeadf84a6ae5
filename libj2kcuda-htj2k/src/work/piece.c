/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Where everything of a piece goes. */
#include "work/piece.h"

#define SECTION_ALIGNMENT 256U

static uint64_t record_bytes(const struct plan_extent *size)
{
    return size->blocks * sizeof(struct block_job) + size->wavelets * sizeof(struct wavelet_job) +
           size->composes * sizeof(struct compose_job) + size->segments * sizeof(uint32_t);
}

static uint64_t count_units(const struct plan_extent *size)
{
    uint64_t units = 0;
    for (uint32_t stage = 0; stage < PIXEL_STAGES; stage++)
        units += size->stage_units[stage];
    return units;
}

struct slice_cost j2kcuda_slice_cost(const struct slice *slice)
{
    uint64_t upload = 0;
    uint64_t download = size_align(slice->pixel_bytes, SCRATCH_ALIGNMENT);
    uint64_t scratch = size_align(slice->plane_bytes, SCRATCH_ALIGNMENT);
    for (const struct plan *plan = slice->plans; plan < slice->plans + slice->plan_count; plan++) {
        upload += record_bytes(&plan->size) + count_units(&plan->size) * sizeof(uint32_t) +
                  plan->size.payload_bytes;
        download += plan->size.blocks * sizeof(struct block_status);
        scratch += size_align(plan->size.scratch_bytes, SCRATCH_ALIGNMENT);
    }
    return (struct slice_cost){upload, upload + download, upload + download + scratch};
}

static void add_plan(struct piece *piece, struct plan *plan)
{
    struct plan_extent *total = &piece->size;
    const struct plan_extent *size = &plan->size;
    plan->start = *total;
    total->payload_bytes += size->payload_bytes;
    total->scratch_bytes += size_align(size->scratch_bytes, SCRATCH_ALIGNMENT);
    total->blocks += size->blocks;
    total->wavelets += size->wavelets;
    total->composes += size->composes;
    total->segments += size->segments;
    for (uint32_t block_class = 0; block_class < BLOCK_CLASSES; block_class++)
        total->class_blocks[block_class] += size->class_blocks[block_class];
    for (uint32_t stage = 0; stage < PIXEL_STAGES; stage++)
        total->stage_units[stage] += size->stage_units[stage];
    piece->plan_count++;
    piece->unit_count += count_units(size);
    piece->has_refinement |= plan->has_refinement;
}

void j2kcuda_piece_add(struct piece *piece, struct slice *slice)
{
    slice->pixels_at = piece->pixel_bytes;
    slice->planes_at = piece->size.scratch_bytes;
    piece->pixel_bytes += size_align(slice->pixel_bytes, SCRATCH_ALIGNMENT);
    piece->size.scratch_bytes += size_align(slice->plane_bytes, SCRATCH_ALIGNMENT);
    piece->writes_caller_memory |= !slice->image->is_staged;
    for (uint32_t i = 0; i < slice->plan_count; i++)
        add_plan(piece, &slice->plans[i]);
}

static void running_totals(uint32_t *firsts, const uint32_t *counts, uint32_t length)
{
    for (uint32_t i = 0, total = 0; i < length; total += counts[i++])
        firsts[i] = total;
}

bool j2kcuda_piece_lay_out(struct piece *piece)
{
    const struct plan_extent *size = &piece->size;
    struct piece_layout *at = &piece->at;
    uint64_t used = 0;
    at->payload = size_append(&used, size->payload_bytes, SECTION_ALIGNMENT);
    at->blocks = size_append(&used, size->blocks * sizeof(struct block_job), SECTION_ALIGNMENT);
    at->wavelets = size_append(&used, size->wavelets * sizeof(struct wavelet_job), SECTION_ALIGNMENT);
    at->composes = size_append(&used, size->composes * sizeof(struct compose_job), SECTION_ALIGNMENT);
    at->units = size_append(&used, piece->unit_count * sizeof(uint32_t), SECTION_ALIGNMENT);
    at->segments = size_append(&used, size->segments * sizeof(uint32_t), SECTION_ALIGNMENT);
    at->upload_bytes = used;
    at->statuses = size_append(&used, size->blocks * sizeof(struct block_status), SECTION_ALIGNMENT);
    at->pixels = size_append(&used, piece->pixel_bytes, SECTION_ALIGNMENT);
    at->host_bytes = used;
    at->scratch = size_append(&used, size->scratch_bytes, SECTION_ALIGNMENT);
    at->working_bytes = used;
    running_totals(piece->class_first, size->class_blocks, BLOCK_CLASSES);
    running_totals(piece->stage_first, size->stage_units, PIXEL_STAGES);
    /* Every count is far below the bytes that it stands for, so this covers them too. */
    return at->upload_bytes <= MOST_UPLOAD_BYTES && size->scratch_bytes / STATE_UNIT <= UINT32_MAX &&
           used <= PTRDIFF_MAX;
}

struct block_launch j2kcuda_piece_block_launch(const struct piece *piece)
{
    return (struct block_launch){.jobs = piece->address + piece->at.blocks,
                                 .payload = piece->address + piece->at.payload,
                                 .segment_lengths = piece->address + piece->at.segments,
                                 .state = piece->address + piece->at.scratch,
                                 .statuses = piece->address + piece->at.statuses};
}

struct pixel_launch j2kcuda_piece_pixel_launch(const struct piece *piece, uint32_t stage)
{
    return (struct pixel_launch){
        .jobs = piece->address + (stage == STAGE_COMPOSE ? piece->at.composes : piece->at.wavelets),
        .unit_jobs = piece->address + piece->at.units + piece->stage_first[stage] * sizeof(uint32_t),
        .payload = piece->address + piece->at.payload,
        .unit_count = piece->size.stage_units[stage]};
}
