/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A warp to a classic block, for the shortest time from one symbol to the next. The block's groups are in
 * shared memory, with all their borders. The lanes look at 32 of them at once, and a pass visits only those
 * with work.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_CLASSIC_WARP_H
#define J2KCUDA_KERNELS_DEVICE_CLASSIC_WARP_H

#include "device/classic_warp_group.h"

/* Sets of a group's samples, a bit a lane, for the present plane. */
struct ALIGNED(16) plane_marks {
    uint32_t open;    /* not significant, and not visited yet */
    uint32_t due;     /* significant before it */
    uint32_t refined; /* in an earlier one */
    uint32_t ones;
};

struct ALIGNED(16) warp_memory {
    struct words2 successors[MQ_STATES];
    uint8_t significance_contexts[NEIGHBOURHOODS], sign_contexts[NEIGHBOURHOODS];
    struct code_ring ring;
    struct group_signs signs[WARP_BLOCK_GROUPS];
    struct plane_marks marks[WARP_BLOCK_GROUPS];
};

/* Each of nine lanes passes a group's samples on to one window that shows them: its own, or a neighbour's. */
struct courier {
    int32_t dx, offset; /* of that group: in columns, and in all */
    uint64_t samples;
    uint32_t up, down; /* shifts */
};

struct warp_block {
    struct warp_coder coder;
    struct warp_source source;
    struct warp_sample own;
    struct courier courier;
    struct warp_memory *memory;
    uint32_t across_log2, count; /* of groups */
};

INLINE struct courier make_courier(uint32_t across_log2, bool is_causal)
{
    const uint32_t lane = lane_index();
    const int32_t dx = (int32_t)(lane % 3U) - 1;
    const int32_t dy = (int32_t)(lane / 3U) - 1;
    const int32_t shift = -(int32_t)GROUP_BITS * dx - 4 * dy;
    const uint64_t rows = dy < 0 ? FIRST_ROW_BITS : dy > 0 ? LAST_ROW_BITS : OWN_BITS;
    const uint64_t columns = dx == 0 ? OWN_BITS : UINT64_C(0xF) << sample_bit(dx < 0 ? 0U : 7U, 0);
    const bool is_idle = dy > 1 || (dy < 0 && is_causal);
    const struct courier courier = {dx, is_idle ? (int32_t)WARP_BLOCK_GROUPS : dy * (1 << across_log2) + dx,
                                    rows & columns, shift > 0 ? (uint32_t)shift : 0U,
                                    shift < 0 ? (uint32_t)-shift : 0U};
    return courier;
}

INLINE void deliver_signs(const struct warp_block *block, uint32_t group, struct group_signs signs)
{
    const struct courier *courier = &block->courier;
    const uint32_t target = group + (uint32_t)courier->offset;
    const uint32_t column = (group & low_mask(block->across_log2)) + (uint32_t)courier->dx;
    if (target < block->count && column >> block->across_log2 == 0) {
        struct group_signs theirs = block->memory->signs[target];
        theirs.significant |= (signs.significant & courier->samples) << courier->up >> courier->down;
        theirs.negative |= (signs.negative & courier->samples) << courier->up >> courier->down;
        block->memory->signs[target] = theirs;
    }
}

/* Returns whether a sample became significant. */
INLINE bool decode_group(struct warp_block *block, enum pass_kind kind, uint32_t group)
{
    struct group_signs signs = block->memory->signs[group];
    struct plane_marks marks = block->memory->marks[group];
    uint32_t found = 0;
    sync_warp(); /* every lane has read them before any writes */
    if (kind == PASS_REFINEMENT) {
        marks.ones |= refine_samples(&block->coder, &block->own, signs.significant, marks.due, marks.refined);
    } else {
        const uint32_t visited = find_samples(&block->coder, &block->own, kind, &signs, marks.open);
        found = ballot(signs.significant >> bit_of_lane(lane_index()) & 1U) & marks.open;
        marks.open &= ~visited;
        marks.ones |= found;
    }
    if (lane_index() == 0)
        block->memory->marks[group] = marks;
    if (found) {
        deliver_signs(block, group, signs);
        sync_warp();
    }
    /* Were the two tests merged, as clang would have it, the assembler would take the warp for divergent. */
    return opaque(found) != 0;
}

/* Those of 32 groups that the pass has work in. */
INLINE uint32_t busy_groups(const struct warp_block *block, enum pass_kind kind, uint32_t first)
{
    const struct plane_marks *marks = &block->memory->marks[first + lane_index()];
    if (kind != PASS_SIGNIFICANCE)
        return ballot((kind == PASS_CLEANUP ? marks->open : marks->due) != 0);
    return ballot(marks->open != 0 && block->memory->signs[first + lane_index()].significant != 0);
}

INLINE void decode_warp_pass(struct warp_block *block, enum pass_kind kind)
{
    struct warp_coder *coder = &block->coder;
    NO_UNROLL
    for (uint32_t first = 0; first < block->count; first += WARP_LANES) {
        uint32_t busy = busy_groups(block, kind, first);
        NO_UNROLL
        while (busy) {
            const uint32_t index = lowest_one(busy);
            bool has_found;
            refill(coder, &block->source);
            if (coder->position < block->source.carries_end) {
                coder->may_carry = true;
                has_found = decode_group(block, kind, first + index);
            } else {
                coder->may_carry = false;
                has_found = decode_group(block, kind, first + index);
            }
            if (kind == PASS_SIGNIFICANCE && has_found) /* which may give later groups work */
                busy = busy_groups(block, kind, first);
            busy &= ~1U << index;
        }
    }
    sync_warp();
}

INLINE uint64_t window_of(uint32_t samples)
{
    const uint32_t in_scan_order = reverse_bits(samples);
    uint64_t window = 0;
    UNROLL
    for (uint32_t x = 0; x < 8; x++)
        window |= (uint64_t)(in_scan_order >> 4U * x & 0xFU) << sample_bit(x, 0);
    return window;
}

/* The samples of the group that starts at (x, y). */
INLINE uint32_t lanes_inside(const struct block_job *job, uint32_t x, uint32_t y)
{
    const uint32_t columns = (uint32_t)clamp_i32((int32_t)(job->width - x), 0, 8);
    const uint32_t rows = (uint32_t)clamp_i32((int32_t)(job->height - y), 0, 4);
    return (0xF0U >> rows & 0xFU) * 0x11111111U & ~low_mask(32U - 4U * columns);
}

/*
 * Sets up the marks for the next plane. If `ended` is a plane's number, that one and the signs are stored
 * first.
 */
INLINE void turn_plane(const struct warp_block *block, const struct block_job *job, uint64_t scratch,
                       int32_t ended)
{
    struct group_record *records = AT(struct group_record, scratch);
    const uint32_t count = classic_group_count(job);
    NO_UNROLL
    for (uint32_t group = lane_index(); group < divide_up(block->count, WARP_LANES) * WARP_LANES;
         group += WARP_LANES) {
        const uint32_t column = group & low_mask(block->across_log2);
        const uint32_t stripe = group >> block->across_log2;
        const uint32_t inside = lanes_inside(job, 8U * column, 4U * stripe);
        const struct plane_marks last = block->memory->marks[group];
        const struct plane_marks next = {inside & ~last.due & ~last.ones, last.due | last.ones, last.due, 0};
        block->memory->marks[group] = next;
        if (inside && ended >= 0) {
            const uint32_t index = stripe * classic_groups_across(job) + column;
            ((uint64_t *)(records + count))[(uint32_t)ended * count + index] = window_of(last.ones);
            records[index].signs.negative = block->memory->signs[group].negative;
        }
    }
    sync_warp();
}

INLINE void open_warp_block(struct warp_block *block, const struct block_launch *launch,
                            const struct block_job *job, struct warp_memory *memory)
{
    const uint64_t tables = launch->tables + offsetof(struct block_tables, classic);
    const uint64_t contexts = tables + offsetof(struct classic_tables, contexts);
    const struct group_signs no_signs = {0, 0};
    const struct plane_marks no_marks = {0, 0, 0, 0};
    copy_table(memory->successors, tables + offsetof(struct classic_tables, successors),
               sizeof memory->successors, WARP_LANES);
    copy_table(memory->significance_contexts, contexts + (uint64_t)job->orientation * NEIGHBOURHOODS,
               NEIGHBOURHOODS, WARP_LANES);
    copy_table(memory->sign_contexts, contexts + (uint64_t)TABLE_SIGN * NEIGHBOURHOODS, NEIGHBOURHOODS,
               WARP_LANES);
    for (uint32_t group = lane_index(); group < WARP_BLOCK_GROUPS; group += WARP_LANES) {
        memory->signs[group] = no_signs;
        memory->marks[group] = no_marks;
    }
    sync_warp();
    block->memory = memory;
    block->across_log2 = warp_groups_across_log2(job);
    block->count = warp_group_count(job);
    block->courier = make_courier(block->across_log2, job->style & STYLE_CAUSAL);
    block->own.link = link_of_lane(lane_index());
    block->own.significance_contexts = memory->significance_contexts;
    block->own.sign_contexts = memory->sign_contexts;
    block->coder.all_successors = memory->successors;
    block->coder.ring = &memory->ring;
    block->source.bytes = job_bytes(job);
    block->source.length = 0;
    turn_plane(block, job, 0, -1);
}

/* Returns enum block_fault bits. */
INLINE uint32_t decode_any_pass(struct warp_block *block, uint32_t kind, uint32_t style)
{
    if (kind == PASS_SIGNIFICANCE) {
        decode_warp_pass(block, PASS_SIGNIFICANCE);
    } else if (kind == PASS_REFINEMENT) {
        decode_warp_pass(block, PASS_REFINEMENT);
    } else {
        decode_warp_pass(block, PASS_CLEANUP);
        if (style & STYLE_SEGMENTATION_SYMBOLS) {
            refill(&block->coder, &block->source);
            block->coder.may_carry = true;
            const uint32_t high = decode_uniform_pair(&block->coder);
            return symbol_faults(style, high << 2 | decode_uniform_pair(&block->coder));
        }
    }
    return 0;
}

INLINE void decode_in_warp(const struct block_launch *launch, uint32_t index, struct warp_memory *memory)
{
    const struct block_job job = AT(const struct block_job, launch->jobs)[index];
    const uint32_t *segment_length = AT(const uint32_t, job.segment_lengths);
    const uint32_t first_state = AT(const struct block_tables, launch->tables)
                                     ->classic.first_states[min_u32(lane_index(), CONTEXT_UNIFORM)];
    uint32_t state = first_state;
    struct warp_block block = ZEROED;
    open_warp_block(&block, launch, &job, memory);
    const uint32_t style = style_with_checks(&job);
    uint32_t first_faults = 0;
    uint32_t faulty_pass = 0;
    NO_UNROLL
    for (uint32_t pass = 0; pass < job.passes; pass++) {
        const bool is_raw = classic_is_raw(style, pass);
        if (classic_starts_segment(style, pass))
            open_warp_segment(&block.coder, &block.source, *segment_length++, is_raw);
        set_state(&block.coder, is_raw ? (uint32_t)MQ_RAW : state);
        block.own.inversion_mask = is_raw ? 0U : 1U;
        uint32_t faults = decode_any_pass(&block, pass % 3U, style);
        if (checks_end_after(style, pass, job.passes)) {
            const uint32_t at_end = termination_faults(warp_segment_end(&block.coder, &block.source), is_raw);
            faults = faults ? faults : at_end;
        }
        /* The assembler cannot see that a branch on faults is uniform, and each symbol would pay for one. */
        faulty_pass = first_faults ? faulty_pass : pass;
        first_faults = first_faults ? first_faults : faults;
        if (!is_raw)
            state = style & STYLE_RESET_CONTEXTS ? first_state : block.coder.state;
        if (pass % 3U == PASS_CLEANUP || pass + 1U == job.passes)
            turn_plane(&block, &job, job_state(launch, &job), (int32_t)((pass + 2U) / 3U));
    }
    if (lane_index() == 0)
        write_verdict(launch, &job, first_faults, sound_passes_before(faulty_pass));
}

#endif
