/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The coding passes of a classic block, which a GPU thread and the CPU backend both run.
 *
 * Samples are handled in groups of 8 columns by 4 rows, as bits of a 64-bit word. Each column takes six bits
 * and there are ten columns, which leaves a border for the neighbouring groups' samples. So the samples that
 * a pass must code come from a few shifts, lowest bit first is scan order, and the pass visits no others.
 *
 *         x = -1 |  0  1  2  3  4  5  6  7 |  8
 *     y = -1   0 |  6 12 18 24 30 36 42 48 | 54
 *             ---+-------------------------+---
 *          0   1 |  7 13 19 25 31 37 43 49 | 55
 *          1   2 |  8 14 20 26 32 38 44 50 | 56
 *          2   3 |  9 15 21 27 33 39 45 51 | 57
 *          3   4 | 10 16 22 28 34 40 46 52 | 58
 *             ---+-------------------------+---
 *          4   5 | 11 17 23 29 35 41 47 53 | 59
 */
#ifndef J2KCUDA_KERNELS_COMMON_CLASSIC_PASSES_H
#define J2KCUDA_KERNELS_COMMON_CLASSIC_PASSES_H

#include "common/coefficient.h"
#include "common/mq.h"

#define COLUMN_BITS 6U
#define COLUMN_MASK 0x3FU
#define FIRST_SAMPLE_BIT 7U
#define FIRST_ROW_BITS (UINT64_C(0x041041041041) << FIRST_SAMPLE_BIT) /* every sixth, eight times */
#define LAST_ROW_BITS (FIRST_ROW_BITS << 3)
#define OWN_BITS (FIRST_ROW_BITS * 0xFU) /* all but the border */

/* From a sample's bit on: the neighbours that come later, one below and three in the next column. */
#define LATER_NEIGHBOURS (UINT64_C(1) << 1 | UINT64_C(7) << (COLUMN_BITS - 1U))

/* From the bit of a sample's north-west neighbour on: its 3x3 samples, and three whole columns. */
#define THREE_BY_THREE (7U | 7U << COLUMN_BITS | 7U << 2U * COLUMN_BITS)
#define THREE_COLUMNS ((1U << 3U * COLUMN_BITS) - 1U)

enum pass_kind {
    PASS_CLEANUP,
    PASS_SIGNIFICANCE,
    PASS_REFINEMENT
};

struct classic_block {
    struct mq_decoder mq;
    const uint8_t *significance_contexts, *sign_contexts;
    struct classic_group *groups;
    uint64_t *plane; /* the magnitude bits that this plane's passes find, a word a group */
    uint32_t width, height, groups_across;
    bool causal, raw;
};

/* A group's samples with their neighbours. */
struct classic_view {
    uint64_t significant, negative;
};

INLINE uint32_t classic_sample_bit(uint32_t x, uint32_t y)
{
    return FIRST_SAMPLE_BIT + x % 8U * COLUMN_BITS + y % 4U;
}

INLINE uint64_t with_significant_neighbour(uint64_t significant)
{
    const uint64_t vertical = significant << 1 | significant >> 1;
    const uint64_t column = vertical | significant;
    return vertical | column << COLUMN_BITS | column >> COLUMN_BITS;
}

/* Moves the sample at `bit` to the place of a group's first, so that its north-west neighbour is bit 0. */
INLINE uint32_t from_north_west(uint64_t samples, uint32_t bit)
{
    return (uint32_t)(samples >> (bit - FIRST_SAMPLE_BIT));
}

/*
 * The 3x3 samples around `bit`, as enum neighbour bits. The east column moves into the gap between the other
 * two, which makes an index of nine bits:
 *
 *     0  6  12        0  6  3
 *     1  7  13   ->   1  7  4
 *     2  8  14        2  8  5
 */
INLINE uint32_t neighbourhood(uint64_t samples, uint32_t bit)
{
    const uint32_t square = from_north_west(samples, bit) & THREE_BY_THREE;
    const uint32_t east_in_gap = square >> (2U * COLUMN_BITS - 3U);
    return (square | east_in_gap) & (NEIGHBOURHOODS - 1U);
}

INLINE uint32_t decode_symbol(struct classic_block *block, uint32_t context)
{
    return block->raw ? mq_raw_bit(&block->mq) : mq_decode(&block->mq, context);
}

INLINE void become_significant(struct classic_block *block, struct classic_view *view, uint32_t bit)
{
    const uint32_t significance = neighbourhood(view->significant, bit) & NEAREST_FOUR;
    const uint32_t signs = neighbourhood(view->negative, bit) & NEAREST_FOUR;
    const uint32_t entry = block->sign_contexts[significance | signs >> 1];
    const uint32_t symbol = decode_symbol(block, entry >> 1);
    const uint32_t inversion = block->raw ? 0U : entry & 1U;
    const uint32_t negative = symbol ^ inversion;
    view->significant |= UINT64_C(1) << bit;
    view->negative |= (uint64_t)negative << bit;
}

/* Returns the samples that it visited. */
INLINE uint64_t significance_pass(struct classic_block *block, struct classic_view *view, uint64_t inside)
{
    const uint64_t open = inside & ~view->significant;
    uint64_t pending = with_significant_neighbour(view->significant) & open;
    uint64_t visited = pending;
    NO_UNROLL
    while (pending) {
        const uint32_t bit = lowest_one64(pending);
        pending &= pending - 1U;
        if (decode_symbol(block, block->significance_contexts[neighbourhood(view->significant, bit)])) {
            become_significant(block, view, bit);
            pending |= LATER_NEIGHBOURS << bit & open;
            visited |= pending;
        }
    }
    return visited;
}

/* Returns the samples of `pending` whose next magnitude bit is 1. */
INLINE uint64_t refinement_pass(struct classic_block *block, uint64_t significant, uint64_t refined,
                                uint64_t pending)
{
    const uint64_t busy = with_significant_neighbour(significant);
    uint64_t ones = 0;
    NO_UNROLL
    while (pending) {
        const uint64_t sample = pending & (0U - pending); /* the lowest */
        pending ^= sample;
        const uint32_t context = CONTEXT_REFINE + (refined & sample ? 2U : busy & sample ? 1U : 0U);
        ones |= decode_symbol(block, context) ? sample : 0U;
    }
    return ones;
}

INLINE uint32_t decode_uniform(struct classic_block *block, uint32_t bits)
{
    uint32_t value = 0;
    NO_UNROLL
    for (uint32_t i = 0; i < bits; i++)
        value = value << 1 | mq_decode(&block->mq, CONTEXT_UNIFORM);
    return value;
}

/* Whether a whole column is pending from `bit` on, with nothing around it. One symbol then stands for it. */
INLINE bool starts_run(uint64_t significant, uint64_t pending, uint32_t bit)
{
    const uint32_t four_rows = 0xFU;
    return ((uint32_t)(pending >> bit) & four_rows) == four_rows &&
           (from_north_west(significant, bit) & THREE_COLUMNS) == 0;
}

INLINE void cleanup_pass(struct classic_block *block, struct classic_view *view, uint64_t pending)
{
    NO_UNROLL
    while (pending) {
        uint32_t bit = lowest_one64(pending);
        const bool is_run = starts_run(view->significant, pending, bit);
        const uint32_t context = block->significance_contexts[neighbourhood(view->significant, bit)];
        const uint32_t found = mq_decode(&block->mq, is_run ? (uint32_t)CONTEXT_RUN : context);
        if (is_run)
            bit += found ? decode_uniform(block, 2) : 3U;
        const uint64_t after_bit = ~UINT64_C(1) << bit;
        pending &= after_bit;
        if (found)
            become_significant(block, view, bit);
    }
}

/* A group with the rows above and below it, or nothing past the block's right edge. */
INLINE struct classic_view load_columns(const struct classic_block *block, uint32_t stripe, uint32_t across)
{
    struct classic_view columns = {0, 0};
    if (across >= block->groups_across)
        return columns;
    const struct classic_group *group = block->groups + (size_t)stripe * block->groups_across + across;
    columns.significant = group->significant;
    columns.negative = group->negative;
    if (stripe > 0) {
        const struct classic_group *above = group - block->groups_across;
        columns.significant |= (above->significant & LAST_ROW_BITS) >> 4;
        columns.negative |= (above->negative & LAST_ROW_BITS) >> 4;
    }
    if (!block->causal && 4U * stripe + 4U < block->height) {
        const struct classic_group *below = group + block->groups_across;
        columns.significant |= (below->significant & FIRST_ROW_BITS) << 4;
        columns.negative |= (below->negative & FIRST_ROW_BITS) << 4;
    }
    return columns;
}

/* Sets the last column of `left` and the first of `right` beside `here`. */
INLINE uint64_t join_columns(uint64_t left, uint64_t here, uint64_t right)
{
    const uint64_t west_border = left >> 8U * COLUMN_BITS & COLUMN_MASK;
    const uint64_t east_border = right >> COLUMN_BITS & COLUMN_MASK;
    return west_border | here | east_border << 9U * COLUMN_BITS;
}

INLINE void decode_group(struct classic_block *block, enum pass_kind kind, uint32_t index, uint64_t inside,
                         struct classic_view *view)
{
    struct classic_group group = block->groups[index];
    uint64_t ones = kind == PASS_SIGNIFICANCE ? 0U : block->plane[index];
    if (kind == PASS_SIGNIFICANCE) {
        group.visited = significance_pass(block, view, inside);
    } else if (kind == PASS_REFINEMENT) {
        const uint64_t pending = group.significant & ~group.visited;
        ones |= refinement_pass(block, view->significant, group.refined, pending);
        group.refined |= pending;
    } else {
        cleanup_pass(block, view, inside & ~group.significant & ~group.visited);
    }
    block->plane[index] = ones | (view->significant & OWN_BITS & ~group.significant);
    group.significant = view->significant & OWN_BITS;
    group.negative = view->negative & OWN_BITS;
    block->groups[index] = group;
}

INLINE void decode_pass(struct classic_block *block, enum pass_kind kind)
{
    NO_UNROLL
    for (uint32_t stripe = 0; 4U * stripe < block->height; stripe++) {
        const uint64_t rows = FIRST_ROW_BITS * low_mask(min_u32(block->height - 4U * stripe, 4U));
        struct classic_view view = {0, 0};
        struct classic_view here = load_columns(block, stripe, 0);
        NO_UNROLL
        for (uint32_t across = 0; across < block->groups_across; across++) {
            const struct classic_view right = load_columns(block, stripe, across + 1U);
            const uint32_t columns = min_u32(block->width - 8U * across, 8U);
            const uint32_t end_bit = (1U + columns) * COLUMN_BITS; /* the border column comes first */
            const uint64_t inside = rows & ((UINT64_C(1) << end_bit) - 1U);
            view.significant = join_columns(view.significant, here.significant, right.significant);
            view.negative = join_columns(view.negative, here.negative, right.negative);
            decode_group(block, kind, stripe * block->groups_across + across, inside, &view);
            here = right;
        }
    }
}

INLINE void open_classic_block(struct classic_block *block, const struct block_job *job,
                               const struct classic_tables *tables, struct classic_group *state)
{
    const struct classic_group blank = {0, 0, 0, 0};
    const uint32_t count = classic_group_count(job);
    block->mq.states = tables->states;
    block->significance_contexts = tables->significance[job->orientation];
    block->sign_contexts = tables->sign;
    block->groups = state;
    block->plane = (uint64_t *)(state + count);
    block->width = job->width;
    block->height = job->height;
    block->groups_across = divide_up(job->width, 8U);
    block->causal = job->style & STYLE_CAUSAL;
    NO_UNROLL
    for (uint32_t i = 0; i < count; i++) {
        state[i] = blank;
        block->plane[i] = 0;
    }
}

/* Decodes all of a block's passes into `state`. */
INLINE void classic_decode_passes(struct mq_decoder mq, const struct block_job *job, const uint8_t *bytes,
                                  const uint32_t *segment_lengths, const struct classic_tables *tables,
                                  struct classic_group *state)
{
    struct classic_block block;
    block.mq = mq;
    open_classic_block(&block, job, tables, state);
    NO_UNROLL
    for (uint32_t pass = 0; pass < job->passes; pass++) {
        block.raw = (job->style & STYLE_BYPASS) && pass >= 10 && pass % 3U != PASS_CLEANUP;
        if (classic_starts_segment(job->style, pass)) {
            mq_open_segment(&block.mq, bytes, *segment_lengths, block.raw);
            bytes += *segment_lengths++;
        }
        if (pass == 0 || (job->style & STYLE_RESET_CONTEXTS))
            mq_reset_contexts(&block.mq);
        if (pass % 3U == PASS_SIGNIFICANCE) {
            block.plane += classic_group_count(job);
            decode_pass(&block, PASS_SIGNIFICANCE);
        } else if (pass % 3U == PASS_REFINEMENT) {
            decode_pass(&block, PASS_REFINEMENT);
        } else {
            decode_pass(&block, PASS_CLEANUP);
            /* These are not checked: encoders in wide use get them wrong when they limit the rate. */
            (void)decode_uniform(&block, job->style & STYLE_SEGMENTATION_SYMBOLS ? 4U : 0U);
        }
    }
}

/* Gathers the bits that the passes left in `state` for the sample at (x, y). */
INLINE uint32_t classic_coefficient(const struct block_job *job, const struct classic_group *state,
                                    uint32_t x, uint32_t y)
{
    const uint32_t count = classic_group_count(job);
    const uint32_t index = y / 4U * divide_up(job->width, 8U) + x / 8U;
    const uint32_t bit = classic_sample_bit(x, y);
    if (!(state[index].significant >> bit & 1U))
        return 0;
    /* If the data ends with a significance pass, older samples have no bit in the last plane. */
    const bool lags = (job->passes - 1U) % 3U == PASS_SIGNIFICANCE && !(state[index].visited >> bit & 1U);
    const uint32_t planes = classic_plane_count(job) - (lags ? 1U : 0U);
    const uint64_t *words = (const uint64_t *)(state + count) + index;
    uint32_t magnitude = 0;
    for (uint32_t plane = 0; plane < planes; plane++)
        magnitude = magnitude << 1 | ((uint32_t)(words[(size_t)plane * count] >> bit) & 1U);
    return midpoint_coefficient(job, magnitude, job->plane + 1U - planes,
                                (uint32_t)(state[index].negative >> bit) & 1U);
}

#endif
