/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A lane to a classic block, for the most symbols an instruction. The lanes of a warp go round together: each
 * takes a byte if it has room, moves to its next group if it has finished one, and then decodes a few
 * symbols.
 *
 * A group's record includes the rows above and below it, which those groups put there. So a move takes one
 * load. Through a plane, its marks are:
 *
 *                          visited                              refined
 *     after significance   those that the pass visited          those refined before, one bit higher
 *     after refinement     the same                             the bits that the pass found
 *     after cleanup        also those that became significant   the same
 */
#ifndef J2KCUDA_KERNELS_DEVICE_CLASSIC_LANES_H
#define J2KCUDA_KERNELS_DEVICE_CLASSIC_LANES_H

#include "device/block_threads.h"
#include "device/classic_lane_symbols.h"

#define STEPS_IN_A_TURN 8 /* symbols at most, before lanes that have run dry get new work */
#define FAULTS_SHIFT 16U  /* a block's faults lie above its style and checks, to save a register */

struct lane_block {
    struct lane_coder coder;
    struct lane_source source;
    uint32_t width, style, orientation, passes;
    const uint32_t *next_segment_length;
    uint32_t across, count; /* of groups */
    uint64_t last_rows;     /* the samples of the last stripe */
    uint64_t records;       /* an address */

    uint32_t pass, kind;
    uint32_t plane; /* where its words start, in words from the records */
    uint32_t group, column;
    uint64_t significant_before; /* this pass came to the group */
    struct group_marks marks;
    struct group_record ahead[GROUPS_AHEAD];
};

INLINE uint64_t record_address(const struct lane_block *block, uint32_t group)
{
    return block->records + (uint64_t)group * sizeof(struct group_record);
}

INLINE void pass_row(const struct lane_block *block, uint32_t group, uint64_t significant, uint64_t negative)
{
    if (!significant)
        return;
    global_or(record_address(block, group) + offsetof(struct group_signs, significant), significant);
    global_or(record_address(block, group) + offsetof(struct group_signs, negative), significant & negative);
}

INLINE void store_signs(const struct lane_block *block, uint64_t found)
{
    const uint64_t own_columns = ~(WEST_BORDER_BITS | EAST_BORDER_BITS);
    const uint64_t negative = block->coder.other;
    const struct group_signs signs = {block->coder.significant & own_columns, negative & own_columns};
    const bool tells_above = block->group >= block->across && !(block->style & STYLE_CAUSAL);
    const bool tells_below = block->group + block->across < block->count;
    AT(struct group_record, record_address(block, block->group))->signs = signs;
    pass_row(block, block->group - block->across, tells_above ? (found & FIRST_ROW_BITS) << 4 : 0U,
             negative << 4);
    pass_row(block, block->group + block->across, tells_below ? (found & LAST_ROW_BITS) >> 4 : 0U,
             negative >> 4);
}

INLINE void leave_group(struct lane_block *block)
{
    const struct lane_coder *coder = &block->coder;
    const uint64_t found = coder->significant ^ block->significant_before;
    struct group_marks marks = block->marks;
    marks.visited = (marks.visited ^ coder->dormant) | found;
    marks.refined ^= block->kind == PASS_REFINEMENT ? coder->other : 0U;
    if (block->kind == PASS_CLEANUP ? found : coder->significant) /* else they are as stored */
        AT(struct group_record, record_address(block, block->group))->marks = marks;
    uint64_t *plane_words = AT(uint64_t, block->records);
    if (block->kind == PASS_CLEANUP || block->pass + 1U == block->passes)
        plane_words[block->plane + block->group] =
            (coder->significant & marks.visited) | (block->kind == PASS_SIGNIFICANCE ? 0U : marks.refined);
    if (found)
        store_signs(block, found);
}

INLINE uint64_t samples_inside(const struct lane_block *block)
{
    const int32_t edge =
        (int32_t)(FIRST_SAMPLE_BIT + COLUMN_BITS * block->width - GROUP_BITS * block->column);
    const uint64_t rows = block->group + block->across >= block->count ? block->last_rows : OWN_BITS;
    return rows & ~(~UINT64_C(0) << clamp_i32(edge, 0, 63));
}

INLINE void enter_group(struct lane_block *block)
{
    struct lane_coder *coder = &block->coder;
    const struct group_record here = block->ahead[0];
    const struct group_signs after = block->ahead[1].signs;
    const uint64_t west = block->column > 0 ? WEST_BORDER_BITS : 0U;
    const uint64_t east = block->column + 1U != block->across ? EAST_BORDER_BITS : 0U;
    const uint64_t significant =
        with_borders(coder->significant, west, here.signs.significant, after.significant, east);
    const uint64_t negative = with_borders(coder->other, west, here.signs.negative, after.negative, east);
    const uint64_t inside = samples_inside(block);
    const uint64_t unvisited = inside & ~here.marks.visited;
    block->ahead[0] = block->ahead[1];
    block->marks = here.marks;
    block->significant_before = coder->significant = significant;
    coder->other = block->kind == PASS_REFINEMENT ? here.marks.refined : negative;
    coder->pending = unvisited & (block->kind == PASS_REFINEMENT ? significant : ~significant);
    coder->dormant = 0;
    if (block->kind == PASS_SIGNIFICANCE) {
        block->marks.refined = (unvisited & significant) << 1;
        block->marks.visited = inside & ~significant;
        coder->pending = block->marks.visited & with_significant_neighbour(significant);
        coder->dormant = block->marks.visited ^ coder->pending;
    }
}

INLINE uint32_t decode_segmentation_symbols(struct lane_block *block, const struct classic_tables *tables)
{
    uint32_t symbols = 1; /* above those that are decoded */
    NO_UNROLL
    while (symbols < 0x10) {
        wait_for_bits(&block->coder, &block->source);
        symbols = 2U * symbols + decode_lane_symbol(&block->coder, tables, 2U * CONTEXT_UNIFORM);
    }
    return symbols & 0xFU;
}

/* A fault makes this pass the last. */
INLINE void end_pass(struct lane_block *block, const struct classic_tables *tables)
{
    uint32_t faults = 0;
    if (block->kind == PASS_CLEANUP && (block->style & STYLE_SEGMENTATION_SYMBOLS))
        faults = symbol_faults(block->style, decode_segmentation_symbols(block, tables));
    if (!faults && checks_end_after(block->style, block->pass, block->passes))
        faults = termination_faults(lane_segment_end(&block->coder, &block->source),
                                    classic_is_raw(block->style, block->pass));
    block->style |= faults << FAULTS_SHIFT;
    block->passes = faults ? block->pass + 1U : block->passes;
}

/* The contexts and the segment of a pass. Without a style, only the first has anything to do here. */
INLINE void prepare_coder(struct lane_block *block, const struct classic_tables *tables)
{
    struct lane_coder *coder = &block->coder;
    const bool is_raw = classic_is_raw(block->style, block->pass);
    if (classic_starts_segment(block->style, block->pass))
        open_lane_segment(coder, &block->source, *block->next_segment_length++, is_raw);
    if (block->pass == 0 || (block->style & STYLE_RESET_CONTEXTS)) {
        NO_UNROLL
        for (uint32_t context = 0; context < CLASSIC_CONTEXTS; context++)
            coder->states[context * WARP_LANES] = tables->first_states[context];
    }
    coder->states[CONTEXT_UNIFORM * WARP_LANES] = is_raw ? MQ_RAW : MQ_UNIFORM;
    coder->own_table = (is_raw ? (uint32_t)TABLE_UNIFORM : block->orientation) * NEIGHBOURHOODS;
}

INLINE void move_to_next_pass(struct lane_block *block, const struct classic_tables *tables)
{
    if (block->style & (STYLE_SEGMENTATION_SYMBOLS | (uint32_t)CHECK_ENDS))
        end_pass(block, tables);
    block->group = 0;
    block->pass++;
    block->kind = block->kind == PASS_REFINEMENT ? (uint32_t)PASS_CLEANUP : block->kind + 1U;
    block->plane += block->kind == PASS_SIGNIFICANCE ? block->count : 0U;
    expect_symbol(&block->coder,
                  tables->actions[block->kind == PASS_REFINEMENT ? SYMBOL_REFINEMENT : SYMBOL_SIGNIFICANCE]);
    if (block->pass == block->passes)
        block->width = 0; /* so nothing is pending any more */
    else if (block->style != 0)
        prepare_coder(block, tables);
}

INLINE void move_to_next_group(struct lane_block *block, const struct classic_tables *tables)
{
    leave_group(block);
    if (++block->group == block->count)
        move_to_next_pass(block, tables);
    block->column = block->column + 1U == block->across ? 0U : block->column + 1U;
    enter_group(block);
}

/* The whole warp clears the records of each lane's block. */
INLINE void clear_records(const struct block_launch *launch, const struct block_job *job, uint32_t jobs)
{
    const struct words4 zeros = {{0, 0, 0, 0}};
    const uint32_t own_units =
        classic_group_count(job) * (uint32_t)(sizeof(struct group_record) / sizeof zeros);
    NO_UNROLL
    for (uint32_t owner = 0; owner < jobs; owner++) {
        const uint64_t address =
            launch->state + (uint64_t)shuffle(job->state, owner, WARP_LANES) * STATE_UNIT;
        const uint32_t units = shuffle(own_units, owner, WARP_LANES);
        NO_UNROLL
        for (uint32_t i = lane_index(); i < units; i += WARP_LANES)
            AT(struct words4, address)[i] = zeros;
    }
    sync_warp();
}

INLINE void open_lane_block(struct lane_block *block, const struct block_launch *launch,
                            const struct block_job *job, const struct classic_tables *tables)
{
    const struct group_record blank = {{0, 0}, {0, 0}};
    block->width = job->width;
    block->style = style_with_checks(job);
    block->orientation = job->orientation;
    block->next_segment_length = AT(const uint32_t, job->segment_lengths);
    block->across = classic_groups_across(job);
    block->count = classic_group_count(job);
    block->last_rows = FIRST_ROW_BITS * low_mask((job->height - 1U) % 4U + 1U);
    block->records = job_state(launch, job);
    block->pass = block->group = block->column = 0;
    block->kind = PASS_CLEANUP;
    block->plane = block->count * (uint32_t)(sizeof(struct group_record) / sizeof(uint64_t));
    block->ahead[0] = block->ahead[1] = blank;
    block->source.bytes = job_bytes(job);
    block->source.end = 0;
    block->coder.significant = block->coder.other = 0;
    expect_symbol(&block->coder, tables->actions[SYMBOL_SIGNIFICANCE]);
    prepare_coder(block, tables);
    load_ahead(&block->source);
    enter_group(block);
}

/* Decodes up to 32 jobs from number `first` on. `states` is this lane's first. */
INLINE void decode_in_lanes(const struct block_launch *launch, uint32_t first,
                            const struct classic_tables *tables, uint32_t *states)
{
    const uint32_t jobs = min_u32(launch->job_count - first, WARP_LANES);
    const bool has_job = lane_index() < jobs;
    const struct block_job job =
        AT(const struct block_job, launch->jobs)[first + (has_job ? lane_index() : 0U)];
    struct lane_block block;
    struct lane_coder *coder = &block.coder;
    clear_records(launch, &job, jobs);
    coder->states = states;
    open_lane_block(&block, launch, &job, tables);
    block.passes = has_job ? job.passes : 0U;
    coder->pending = has_job ? coder->pending : 0U;

    NO_UNROLL
    while (ballot(block.pass != block.passes)) {
        const bool was_fed = feed_byte(coder, &block.source);
        const bool moves = coder->pending == 0 && block.pass != block.passes;
        if (moves)
            move_to_next_group(&block, tables);

        /*
         * No lane needs another here. The barrier keeps the compiler from moving the loads below above the
         * uses of the last ones, where each would be waited for at once.
         */
        sync_warp();
        const uint32_t wanted = block.group + GROUPS_AHEAD; /* past the end, for the next pass */
        if (moves)
            block.ahead[1] =
                *AT(const struct group_record, record_address(&block, min_u32(wanted, wanted - block.count)));
        if (was_fed || moves)
            load_ahead(&block.source);

        NO_UNROLL
        for (int32_t left = STEPS_IN_A_TURN - 1; (left | coder->spare) >= 0 && coder->pending; left--)
            step_lane(coder, tables);
    }
    if (has_job)
        write_verdict(launch, &job, block.style >> FAULTS_SHIFT, sound_passes_before(block.pass - 1U));
}

#endif
