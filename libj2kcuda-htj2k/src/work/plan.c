/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "work/plan.h"

/*
 * A GPU strip has rounds of rows, less those that warm the filter up. Longer is cheaper, if there are enough.
 */
#define FEWEST_ROUNDS 2U
#define MOST_ROUNDS 20U

static uint32_t gpu_unit_rows(const struct unit_shape *shape, uint32_t depth, uint32_t height)
{
    const uint32_t round = 2U * ROUND_PAIRS;
    const uint64_t filling = (shape->samples >> 2U * depth) / ((uint64_t)shape->columns * shape->warps);
    const uint64_t rounds = min_u64(max_u64((filling + WARM_UP_ROWS) / round, FEWEST_ROUNDS), MOST_ROUNDS);
    const uint32_t most = (uint32_t)rounds * round - WARM_UP_ROWS;
    const uint32_t even_rows = divide_up(height, divide_up(height, most));
    return divide_up(even_rows + WARM_UP_ROWS, round) * round - WARM_UP_ROWS;
}

struct unit_grid j2kcuda_cut_units(const struct unit_shape *shape, uint32_t depth, uint32_t width,
                                   uint32_t height)
{
    const uint32_t across = divide_up(width, shape->columns);
    const uint32_t rows = shape->rows ? shape->rows : gpu_unit_rows(shape, depth, height);
    return (struct unit_grid){.count = across * divide_up(height, rows), .across = across, .rows = rows};
}

void j2kcuda_plan_take_table(struct plan *plan, bool is_pinned)
{
    const struct block_table *table = &plan->table;
    plan->size.entries = table->entry_count;
    plan->size.segments = table->segment_count;
    if (!is_pinned || table->byte_count > MOST_TABLE_BYTES) { /* so long a payload fits no piece */
        plan->size.payload_bytes = table->byte_count;
        return;
    }
    plan->route = TABLE_FETCHED;
    plan->fetch_offset = size_append(&plan->size.scratch_bytes, table->byte_count, SCRATCH_ALIGNMENT);
    for (uint64_t i = 0; i < table->run_count; i++)
        count_transfer(&plan->size.transfers[TRANSFER_FETCH], table->source + table->runs[i].from,
                       table->runs[i].length);
}

void j2kcuda_plan_take_copies(struct plan *plan, const struct pixel_copy *copies, uint32_t count)
{
    plan->copies = copies;
    plan->copy_count = count;
    for (uint32_t i = 0; i < count; i++) {
        const struct pixel_copy joined = with_rows_joined(copies[i]);
        if (plan->output == OUTPUT_PIXELS)
            plan->size.completions += divide_up(copies[i].rows, rows_in_a_band(&copies[i]));
        for (uint32_t row = 0; plan->output == OUTPUT_PLANES && row < joined.rows; row++)
            count_transfer(&plan->size.transfers[TRANSFER_DELIVERY],
                           joined.target + row * joined.target_pitch, joined.row_bytes);
    }
}

struct cost j2kcuda_plan_cost(const struct plan *plan)
{
    const struct plan_extent *size = &plan->size;
    const uint64_t transfers = size->transfers[TRANSFER_FETCH].jobs + size->transfers[TRANSFER_DELIVERY].jobs;
    const uint64_t upload =
        size->payload_bytes + size->grids * sizeof(struct grid_job) +
        size->entries * sizeof(struct block_entry) + size->wavelets * sizeof(struct wavelet_job) +
        size->generals * sizeof(struct general_job) + size->composes * sizeof(struct compose_job) +
        size->analyses * sizeof(struct analysis_job) + transfers * sizeof(struct transfer_job) +
        (size->units + size->segments) * sizeof(uint32_t);
    const uint64_t coded = sizeof(struct coded_plan) + size->blocks.jobs * sizeof(struct coded_block) +
                           size->coded_lines * CODED_LINE_BYTES;
    const uint64_t results =
        (plan->kind == PLAN_DECODES ? 0U : coded) + size->blocks.jobs * sizeof(struct block_status) +
        size_align(size->pixel_bytes, SCRATCH_ALIGNMENT) + size->completions * COMPLETION_BYTES;
    const uint64_t scratch =
        size->blocks.jobs * sizeof(struct block_job) + size->blocks.state_units * STATE_UNIT +
        size_align(size->scratch_bytes, SCRATCH_ALIGNMENT) + size_align(size->plane_bytes, SCRATCH_ALIGNMENT);
    return (struct cost){upload, upload + results, upload + results + scratch};
}
