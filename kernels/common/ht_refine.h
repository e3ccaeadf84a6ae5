/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The HT SigProp and MagRef passes. They need only the quads' significance, so they run before MagSgn and
 * leave a word for each group of 4x4 samples. The low half is the new magnitude bits, and the high half the
 * signs of the samples that SigProp made significant. In each half, a group's samples are these bits:
 *
 *     0  4   8  12
 *     1  5   9  13
 *     2  6  10  14
 *     3  7  11  15
 */
#ifndef J2KCUDA_KERNELS_COMMON_HT_REFINE_H
#define J2KCUDA_KERNELS_COMMON_HT_REFINE_H

#include "common/ht_quads.h"

#define GROUP_TOP_ROW 0x1111U
#define GROUP_BOTTOM_ROW 0x8888U

struct refiner {
    struct forward_reader sigprop;
    struct backward_reader magref;
    const uint32_t *pairs;
    uint32_t *groups;
    uint32_t row_words, quad_rows, width, height;
    bool causal, has_magref;
};

/* The cleanup pass's significance in one pair of quads, as the top two rows of a group. */
INLINE uint32_t pair_significance(const struct refiner *block, uint32_t quad_row, uint32_t group)
{
    if (quad_row >= block->quad_rows)
        return 0;
    const uint32_t pair = block->pairs[quad_row * block->row_words + group];
    const uint32_t quads = quad_significance(pair) | quad_significance(pair >> 16) << 8;
    const uint32_t left_columns = quads & 0x0303U;
    const uint32_t right_columns = quads & 0x0C0CU;
    return left_columns | right_columns << 2; /* a column has two bits in a quad, and four in a group */
}

/* The samples of a group that are in `samples` or have one of them above or below. */
INLINE uint32_t spread_vertically(uint32_t samples)
{
    return samples | (samples & ~GROUP_BOTTOM_ROW) << 1 | (samples & ~GROUP_TOP_ROW) >> 1;
}

/* The same to left and right, where the last column of `left` and the first of `right` count too. */
INLINE uint32_t spread_sideways(uint32_t left, uint32_t samples, uint32_t right)
{
    return samples | samples << 4 | samples >> 4 | left >> 12 | right << 12;
}

struct group_view {
    uint32_t significant; /* after the cleanup pass */
    uint32_t spread;      /* samples that are significant or have such a neighbour in their own column */
};

INLINE struct group_view view_group(const struct refiner *block, uint32_t stripe, uint32_t group)
{
    struct group_view view = {0, 0};
    if (4U * group >= block->width)
        return view;
    view.significant =
        pair_significance(block, 2U * stripe, group) | pair_significance(block, 2U * stripe + 1U, group) << 2;
    view.spread = spread_vertically(view.significant);
    if (stripe > 0) {
        const uint32_t above = pair_significance(block, 2U * stripe - 1U, group) << 2 |
                               block->groups[(stripe - 1U) * block->row_words + group];
        view.spread |= (above & GROUP_BOTTOM_ROW) >> 3;
    }
    if (!block->causal)
        view.spread |= (pair_significance(block, 2U * stripe + 2U, group) & GROUP_TOP_ROW) << 3;
    return view;
}

INLINE uint32_t only_lowest_one(uint32_t samples)
{
    return samples & (0U - samples);
}

/* Deals the low bits of `bits` out to the samples marked in `samples`. */
INLINE uint32_t deal_bits(uint32_t bits, uint32_t samples)
{
    uint32_t dealt = 0;
    NO_UNROLL
    for (; samples; samples &= samples - 1U, bits >>= 1)
        dealt |= bits & 1U ? only_lowest_one(samples) : 0U;
    return dealt;
}

/* Returns a group's word from SigProp. `open` marks its insignificant samples. */
INLINE uint32_t propagate_significance(struct forward_reader *reader, uint32_t candidates, uint32_t open)
{
    forward_fill(reader);
    uint32_t bits = (uint32_t)reader->bits;
    uint32_t used = 0;
    uint32_t found = 0;
    NO_UNROLL
    for (; candidates; bits >>= 1, used++) {
        const uint32_t sample = only_lowest_one(candidates);
        candidates ^= sample;
        if (bits & 1U) {
            const uint32_t column = spread_vertically(sample);
            const uint32_t neighbours = column | column << 4;
            const uint32_t later_in_scan = 0U - 2U * sample; /* every bit above the sample's */
            found |= sample;
            candidates |= neighbours & open & later_in_scan;
        }
    }
    used += count_ones(found);
    reader->bits >>= used;
    reader->count -= used;
    return found | deal_bits(bits, found) << 16;
}

INLINE uint32_t refine_magnitudes(struct backward_reader *reader, uint32_t significant)
{
    backward_fill(reader, 16);
    const uint32_t bits = deal_bits((uint32_t)reader->bits, significant);
    backward_skip(reader, count_ones(significant));
    return bits;
}

INLINE void refine_stripe(struct refiner *block, uint32_t stripe)
{
    const uint32_t rows = low_mask(min_u32(block->height - 4U * stripe, 4U)) * GROUP_TOP_ROW;
    struct group_view here = view_group(block, stripe, 0);
    uint32_t left_spread = 0;
    NO_UNROLL
    for (uint32_t group = 0; 4U * group < block->width; group++) {
        const struct group_view right = view_group(block, stripe, group + 1U);
        const uint32_t inside = rows & low_mask(4U * min_u32(block->width - 4U * group, 4U));
        const uint32_t open = inside & ~here.significant;
        const uint32_t near = spread_sideways(left_spread, here.spread, right.spread);
        uint32_t word = propagate_significance(&block->sigprop, near & open, open);
        left_spread = here.spread | spread_vertically(word & 0xFFFFU);
        if (block->has_magref)
            word |= refine_magnitudes(&block->magref, here.significant);
        block->groups[stripe * block->row_words + group] = word;
        here = right;
    }
}

/* `state` holds the block's quads, and receives the groups' words after them. */
INLINE void ht_decode_refinement(const struct block_job *job, const uint8_t *segments, uint32_t *state)
{
    struct refiner block;
    forward_open(&block.sigprop, segments + job->length, job->refinement_length);
    backward_open(&block.magref, segments + job->length, job->refinement_length);
    block.pairs = state;
    block.groups = state + ht_quad_words(job);
    block.row_words = ht_row_words(job->width);
    block.quad_rows = divide_up(job->height, 2U);
    block.width = job->width;
    block.height = job->height;
    block.causal = job->style & STYLE_CAUSAL;
    block.has_magref = job->passes > 2;
    NO_UNROLL
    for (uint32_t stripe = 0; 4U * stripe < block.height; stripe++)
        refine_stripe(&block, stripe);
}

#endif
