/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The SigProp pass's bits for a group of 4x4 samples (T.814 7.4), for a block that was classic. Its new
 * samples have all been found by a significance pass, so each is a candidate here too. Which samples are
 * candidates is then known beforehand, and all groups can be coded at once.
 */
#ifndef J2KCUDA_KERNELS_COMMON_HT_CODE_SIGPROP_H
#define J2KCUDA_KERNELS_COMMON_HT_CODE_SIGPROP_H

#include "common/ht_code_pair.h"

#define MOST_BLOCK_GROUPS (MAX_BLOCK_SAMPLES / 16U)
#define NEW_SHIFT 16U

/* A mask has a nibble for each column, with its top row lowest. */
struct sigprop_group {
    uint32_t marks; /* the samples that the cleanup pass made significant, and from NEW_SHIFT the new ones */
    uint32_t signs;
};

INLINE uint32_t sigprop_group_count(const struct block_job *job)
{
    return divide_up(job->width, 4U) * divide_up(job->height, 4U);
}

INLINE struct sigprop_group mark_group(const struct block_job *job, uint32_t number)
{
    const uint32_t across = divide_up(job->width, 4U);
    struct sigprop_group group = {0, 0};
    NO_UNROLL
    for (uint32_t j = 0; j < 16; j++) {
        const int32_t coefficient =
            block_coefficient(job, number % across * 4U + j / 4U, number / across * 4U + j % 4U);
        const uint32_t magnitude = magnitude_of(coefficient) >> (job->plane - 1U);
        group.marks |= (magnitude > 1 ? 1U : magnitude << NEW_SHIFT) << j;
        group.signs |= (uint32_t)coefficient >> 31 << j;
    }
    return group;
}

/* The marks of column `x` in a stripe, which may lie outside the block. */
INLINE uint32_t column_marks(const struct block_job *job, const struct sigprop_group *groups, uint32_t x,
                             uint32_t stripe)
{
    if (x >= job->width || stripe >= divide_up(job->height, 4U))
        return 0;
    return groups[stripe * divide_up(job->width, 4U) + x / 4U].marks >> x % 4U * 4U & 0x000F000FU;
}

/* The same with a row more on each side, so that each half has six bits. The next stripe has nothing new yet.
 */
INLINE uint32_t tall_column_marks(const struct block_job *job, const struct sigprop_group *groups, uint32_t x,
                                  uint32_t stripe)
{
    const uint32_t above = column_marks(job, groups, x, stripe - 1U) >> 3 & 0x00010001U;
    const uint32_t below = job->style & STYLE_CAUSAL ? 0U : column_marks(job, groups, x, stripe + 1U) & 1U;
    return above | column_marks(job, groups, x, stripe) << 1 | below << 5;
}

/* A new sample counts only for those that come after it. */
INLINE uint32_t column_candidates(uint32_t left, uint32_t own, uint32_t right)
{
    const uint32_t beside = left | left >> NEW_SHIFT | right | (right >> NEW_SHIFT & 1U);
    const uint32_t near = beside | beside << 1 | beside >> 1 | own << 1 | own >> 1 | own >> NEW_SHIFT << 1;
    return (near & ~own) >> 1 & 0xFU;
}

/* Appends those of `bits` that `mask` has. */
INLINE void append_chosen(struct field *field, uint32_t bits, uint32_t mask)
{
    NO_UNROLL
    for (; mask; mask &= mask - 1U)
        append_field(field, bits >> lowest_one(mask) & 1U, 1);
}

INLINE struct field code_group(const struct block_job *job, const struct sigprop_group *groups,
                               uint32_t number)
{
    const uint32_t across = divide_up(job->width, 4U);
    const uint32_t x = number % across * 4U;
    const uint32_t stripe = number / across;
    const uint32_t rows = low_mask(min_u32(job->height - 4U * stripe, 4U));
    const uint32_t new_samples = groups[number].marks >> NEW_SHIFT;
    uint32_t left = tall_column_marks(job, groups, x - 1U, stripe);
    uint32_t own = tall_column_marks(job, groups, x, stripe);
    uint32_t candidates = 0;
    NO_UNROLL
    for (uint32_t column = 0; column < 4 && x + column < job->width; column++) {
        const uint32_t right = tall_column_marks(job, groups, x + column + 1U, stripe);
        candidates |= (column_candidates(left, own, right) & rows) << 4U * column;
        left = own;
        own = right;
    }
    struct field code = {0, 0};
    append_chosen(&code, new_samples, candidates);
    append_chosen(&code, groups[number].signs, new_samples);
    return code;
}

#endif
