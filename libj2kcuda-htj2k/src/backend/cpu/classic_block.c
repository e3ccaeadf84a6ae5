/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The coding passes of a classic block (Annex D), a group at a time. */
#include "backend/cpu/mq.h"
#include "backend/cpu/stages.h"
#include "common/wide_coefficient.h"

#include <string.h>

struct classic_block {
    struct mq_decoder mq;
    const uint8_t *significance_contexts, *sign_contexts;
    struct classic_group *groups;
    uint64_t *plane; /* the magnitude bits that this plane's passes find, a word a group */
    uint32_t width, height, groups_across, group_count;
    bool causal, raw;
};

/* A group's samples with their neighbours. */
struct classic_view {
    uint64_t significant, negative;
};

INLINE uint32_t significance_context(const struct classic_block *block, uint64_t significant, uint32_t bit)
{
    return block->significance_contexts[neighbourhood(around(significant, bit) & AROUND_ALL)] / 2U;
}

INLINE uint32_t decode_symbol(struct classic_block *block, uint32_t context)
{
    return block->raw ? mq_raw_bit(&block->mq) : mq_decode(&block->mq, context);
}

INLINE void become_significant(struct classic_block *block, struct classic_view *view, uint32_t bit)
{
    const uint32_t entry = block->sign_contexts[sign_neighbourhood(view->significant, view->negative, bit)];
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
    while (pending) {
        const uint32_t bit = lowest_one64(pending);
        pending &= pending - 1U;
        if (decode_symbol(block, significance_context(block, view->significant, bit))) {
            become_significant(block, view, bit);
            pending |= (uint64_t)LATER_NEIGHBOURS << bit & open;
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
    for (uint32_t i = 0; i < bits; i++)
        value = value << 1 | mq_decode(&block->mq, CONTEXT_UNIFORM);
    return value;
}

/* Whether a whole column is pending from `bit` on, with nothing around it. One symbol then stands for it. */
INLINE bool starts_run(uint64_t significant, uint64_t pending, uint32_t bit)
{
    const uint32_t four_rows = 0xFU;
    return ((uint32_t)(pending >> bit) & four_rows) == four_rows &&
           (around(significant, bit) & AROUND_COLUMNS) == 0;
}

INLINE void cleanup_pass(struct classic_block *block, struct classic_view *view, uint64_t pending)
{
    while (pending) {
        uint32_t bit = lowest_one64(pending);
        const bool is_run = starts_run(view->significant, pending, bit);
        const uint32_t context = significance_context(block, view->significant, bit);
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
    for (uint32_t stripe = 0; 4U * stripe < block->height; stripe++) {
        const uint64_t rows = FIRST_ROW_BITS * low_mask(min_u32(block->height - 4U * stripe, 4U));
        struct classic_view view = {0, 0};
        struct classic_view here = load_columns(block, stripe, 0);
        for (uint32_t across = 0; across < block->groups_across; across++) {
            const struct classic_view right = load_columns(block, stripe, across + 1U);
            const uint32_t columns = min_u32(block->width - 8U * across, 8U);
            const uint32_t end_bit = FIRST_SAMPLE_BIT + columns * COLUMN_BITS;
            const uint64_t inside = rows & ((UINT64_C(1) << end_bit) - 1U);
            view.significant = with_borders(view.significant, WEST_BORDER_BITS, here.significant,
                                            right.significant, EAST_BORDER_BITS);
            view.negative = with_borders(view.negative, WEST_BORDER_BITS, here.negative, right.negative,
                                         EAST_BORDER_BITS);
            decode_group(block, kind, stripe * block->groups_across + across, inside, &view);
            here = right;
        }
    }
}

INLINE void open_classic_block(struct classic_block *block, const struct block_job *job,
                               const struct classic_tables *tables, struct classic_group *state)
{
    block->significance_contexts = tables->contexts + (size_t)job->orientation * NEIGHBOURHOODS;
    block->sign_contexts = tables->contexts + (size_t)TABLE_SIGN * NEIGHBOURHOODS;
    block->width = job->width;
    block->height = job->height;
    block->groups_across = divide_up(job->width, 8U);
    block->group_count = block->groups_across * divide_up(job->height, 4U);
    block->groups = state;
    block->plane = (uint64_t *)(state + block->group_count);
    block->causal = job->style & STYLE_CAUSAL;
    memset(state, 0, block->group_count * (sizeof *state + sizeof *block->plane));
}

INLINE struct block_status decode_passes(struct classic_block *block, const struct block_job *job)
{
    const uint32_t style = style_with_checks(job);
    const uint8_t *bytes = AT(const uint8_t, job->data);
    const uint32_t *segment_lengths = AT(const uint32_t, job->segment_lengths);
    for (uint32_t pass = 0; pass < job->passes; pass++) {
        uint32_t faults = 0;
        block->raw = classic_is_raw(job->style, pass);
        if (classic_starts_segment(job->style, pass)) {
            mq_open_segment(&block->mq, bytes, *segment_lengths, block->raw);
            bytes += *segment_lengths++;
        }
        if (pass == 0 || (job->style & STYLE_RESET_CONTEXTS))
            mq_reset_contexts(&block->mq);
        if (pass % 3U == PASS_SIGNIFICANCE) {
            block->plane += block->group_count;
            decode_pass(block, PASS_SIGNIFICANCE);
        } else if (pass % 3U == PASS_REFINEMENT) {
            decode_pass(block, PASS_REFINEMENT);
        } else {
            decode_pass(block, PASS_CLEANUP);
            if (style & STYLE_SEGMENTATION_SYMBOLS)
                faults = symbol_faults(style, decode_uniform(block, 4));
        }
        if (!faults && checks_end_after(style, pass, job->passes))
            faults = termination_faults(mq_segment_end(&block->mq, block->raw), block->raw);
        if (faults)
            return (struct block_status){STATUS_MALFORMED, faults, sound_passes_before(pass), 0};
    }
    return (struct block_status){.code = STATUS_DONE};
}

/* Gathers the bits that the passes have left for the sample at (x, y). */
INLINE uint32_t gather_coefficient(const struct classic_block *block, const struct block_job *job, uint32_t x,
                                   uint32_t y)
{
    const uint32_t index = y / 4U * block->groups_across + x / 8U;
    const uint32_t bit = sample_bit(x, y);
    if (!(block->groups[index].significant >> bit & 1U))
        return 0;
    const uint64_t *words = (const uint64_t *)(block->groups + block->group_count) + index;
    uint32_t magnitude = 0;
    for (uint32_t plane = 0; plane < classic_plane_count(job); plane++)
        magnitude = magnitude << 1 | ((uint32_t)(words[(size_t)plane * block->group_count] >> bit) & 1U);
    return classic_coefficient(job, magnitude, (uint32_t)(block->groups[index].negative >> bit) & 1U);
}

static void gather_wide_row(const struct classic_group *groups, const struct block_job *job, uint32_t y)
{
    const uint32_t across = divide_up(job->width, 8U);
    const uint32_t count = across * divide_up(job->height, 4U);
    for (uint32_t x = 0; x < job->width; x++) {
        const uint32_t index = y / 4U * across + x / 8U;
        store_wide_classic(job, x, y, (const uint64_t *)(groups + count) + index, count,
                           groups[index].negative);
    }
}

struct block_status j2kcuda_cpu_decode_classic(struct block_job job, const struct classic_tables *tables,
                                               struct classic_group *state)
{
    uint32_t contexts[CLASSIC_CONTEXTS];
    struct classic_block block = {.mq = {.tables = tables, .contexts = contexts}};
    open_classic_block(&block, &job, tables, state);
    const struct block_status status = decode_passes(&block, &job);
    if (status.code == STATUS_MALFORMED)
        job.passes = (uint8_t)status.sound_passes;
    for (uint32_t y = 0; y < job.height && job.passes > 0; y++) {
        if (job.format & FORMAT_WIDE)
            gather_wide_row(state, &job, y);
        else
            for (uint32_t x = 0; x < job.width; x++)
                store_coefficient(&job, x, y, gather_coefficient(&block, &job, x, y));
    }
    return status;
}
