/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The cleanup pass's bits for a pair of quads (T.814 7.3). They depend only on samples nearby, so all of a
 * block's pairs can be coded at once. Samples are numbered by column:
 *
 *     0  2 | 4  6
 *     1  3 | 5  7
 */
#ifndef J2KCUDA_KERNELS_COMMON_HT_CODE_PAIR_H
#define J2KCUDA_KERNELS_COMMON_HT_CODE_PAIR_H

#include "jobs/coding_job.h"
#include "jobs/tables.h"

#define PAIR_SAMPLES 8U
#define MOST_BLOCK_PAIRS (MAX_BLOCK_SAMPLES / PAIR_SAMPLES)

/* Samples outside the block are 0. */
INLINE int32_t block_coefficient(const struct block_job *job, uint32_t x, uint32_t y)
{
    const uint64_t index = (uint64_t)y * job->stride + x;
    if (x >= job->width || y >= job->height)
        return 0;
    return job->format & FORMAT_NARROW ? AT(const int16_t, job->output)[index]
                                       : AT(const int32_t, job->output)[index];
}

INLINE uint32_t magnitude_of(int32_t coefficient)
{
    return coefficient < 0 ? 0U - (uint32_t)coefficient : (uint32_t)coefficient;
}

INLINE uint32_t bit_length(uint32_t value)
{
    return value ? highest_one(value) + 1U : 0U;
}

struct pair {
    int32_t coefficients[PAIR_SAMPLES];
    uint32_t odd[PAIR_SAMPLES]; /* 2 mu - 1, whose bit length is the exponent E; or 0 */
    uint32_t rho;               /* a bit for each significant sample */
};

INLINE void load_pair_samples(const struct block_job *job, uint32_t x, uint32_t y, struct pair *pair)
{
    UNROLL
    for (uint32_t j = 0; j < PAIR_SAMPLES; j++)
        pair->coefficients[j] = block_coefficient(job, x + j / 2U, y + j % 2U);
}

/* The OR of the magnitudes. */
INLINE uint32_t pair_magnitudes(const struct pair *pair)
{
    uint32_t magnitudes = 0;
    UNROLL
    for (uint32_t j = 0; j < PAIR_SAMPLES; j++)
        magnitudes |= magnitude_of(pair->coefficients[j]);
    return magnitudes;
}

/* What becomes of a block whose magnitudes have this OR, before any of it is coded. */
INLINE struct coded_block first_verdict(const struct block_job *job, uint32_t magnitudes)
{
    struct coded_block block = ZEROED;
    block.status = magnitudes >> job->top_plane > 1U ? CODED_OVERFLOW : CODED_DONE;
    block.passes = block.status == CODED_DONE && magnitudes >> job->plane ? 1U : 0U;
    block.plane = job->plane;
    return block;
}

INLINE void measure_pair(struct pair *pair, uint32_t plane)
{
    pair->rho = 0;
    UNROLL
    for (uint32_t j = 0; j < PAIR_SAMPLES; j++) {
        const uint32_t mu = magnitude_of(pair->coefficients[j]) >> plane;
        const uint32_t sigma = min_u32(mu, 1U);
        pair->odd[j] = 2U * mu - sigma;
        pair->rho |= sigma << j;
    }
}

/* What the row below needs, a byte each: the exponents of sample 1, of 3 and 5 together, and of 7. */
INLINE uint32_t pair_bottom(const struct pair *pair)
{
    return bit_length(pair->odd[1]) | bit_length(pair->odd[3] | pair->odd[5]) << 8 |
           bit_length(pair->odd[7]) << 16;
}

/* Each is 0 where there is no such pair. */
struct pair_neighbours {
    uint32_t above_left, above, above_right; /* their bottoms */
    uint32_t left_rho;
    bool is_first_row;
    bool has_quad_a, has_quad_b; /* which lie in the block */
};

/* Bits, of which the first is the lowest. */
struct field {
    uint32_t bits, length;
};

INLINE void append_field(struct field *field, uint32_t bits, uint32_t length)
{
    field->bits |= bits << field->length % 32U; /* a field is full only before empty ones */
    field->length += length;
}

struct pair_code {
    struct field magsgn[PAIR_SAMPLES];
    struct field vlc, events;
};

/* The greatest exponents above a quad, of the two samples to its left half and the two to its right. */
struct quad_neighbours {
    uint32_t above_left, above_right;
    uint32_t left_rho;
    bool is_first_row, exists;
};

INLINE uint32_t quad_context(const struct quad_neighbours *around)
{
    const uint32_t left = around->left_rho;
    if (around->is_first_row)
        return min_u32(left & 3U, 1U) | (left >> 1 & 6U);
    return min_u32(around->above_left, 1U) | (left & 12U ? 2U : 0U) | min_u32(around->above_right, 1U) << 2;
}

/* Codes the quad that starts at sample `first`, but for its residual u, which it returns. */
INLINE uint32_t code_quad(const struct pair *pair, uint32_t first, const struct quad_neighbours *around,
                          const struct coder_tables *tables, struct pair_code *code)
{
    const uint32_t *odd = pair->odd + first;
    const uint32_t rho = pair->rho >> first & 0xFU;
    const uint32_t context = around->exists ? quad_context(around) : 0U;
    const uint32_t above = max_u32(max_u32(around->above_left, around->above_right), 2U);
    const uint32_t kappa = rho & (rho - 1U) ? above - 1U : 1U;
    const uint32_t bound = max_u32(kappa, highest_one(odd[0] | odd[1] | odd[2] | odd[3] | 1U) + 1U);
    uint32_t at_bound = 0;
    UNROLL
    for (uint32_t j = 0; j < 4; j++)
        at_bound |= odd[j] >> (bound - 1U) << j;
    const uint32_t entry = tables->codewords[around->is_first_row ? 0 : 1]
                                            [(context * 16U + rho) * 16U + (bound > kappa ? at_bound : 0U)];
    append_field(&code->vlc, entry & CODEWORD_BITS, entry >> CODEWORD_LENGTH_SHIFT & 7U);
    if (around->exists && context == 0)
        append_field(&code->events, min_u32(rho, 1U), 1);
    UNROLL
    for (uint32_t j = 0; j < 4; j++) {
        const uint32_t value = (odd[j] & ~1U) | (uint32_t)pair->coefficients[first + j] >> 31;
        const uint32_t length = odd[j] ? bound - (entry >> (CODEWORD_IMPLIED_SHIFT + j) & 1U) : 0U;
        code->magsgn[first + j].bits = value & low_mask(length);
        code->magsgn[first + j].length = length;
    }
    return bound - kappa;
}

/* Magnitudes of 31 bits keep u below 33, so none has an extension. */
INLINE void append_prefix(struct field *vlc, uint32_t u)
{
    append_field(vlc, u >= 5 ? 0U : u >= 3 ? 4U : u, min_u32(u, 3U));
}

INLINE void append_suffix(struct field *vlc, uint32_t u)
{
    append_field(vlc, u >= 5 ? u - 5U : u == 4 ? 1U : 0U, u >= 5 ? 5U : u >= 3 ? 1U : 0U);
}

INLINE void code_residuals(uint32_t a, uint32_t b, bool is_first_row, struct pair_code *code)
{
    bool is_b_one_bit = false;
    if (is_first_row && a > 0 && b > 0) {
        const bool are_large = a > 2 && b > 2;
        append_field(&code->events, are_large ? 1U : 0U, 1);
        is_b_one_bit = a > 2 && !are_large;
        a -= are_large ? 2U : 0U;
        b -= are_large ? 2U : 0U;
    }
    append_prefix(&code->vlc, a);
    if (is_b_one_bit)
        append_field(&code->vlc, b - 1U, 1);
    else
        append_prefix(&code->vlc, b);
    append_suffix(&code->vlc, a);
    append_suffix(&code->vlc, b);
}

INLINE void code_pair(const struct pair *pair, const struct pair_neighbours *around,
                      const struct coder_tables *tables, struct pair_code *code)
{
    const uint32_t left = max_u32(byte_of(around->above_left, 2), byte_of(around->above, 0));
    const uint32_t middle = byte_of(around->above, 1);
    const uint32_t right = max_u32(byte_of(around->above, 2), byte_of(around->above_right, 0));
    const struct quad_neighbours a = {left, middle, around->left_rho >> 4, around->is_first_row,
                                      around->has_quad_a};
    const struct quad_neighbours b = {middle, right, pair->rho & 0xFU, around->is_first_row,
                                      around->has_quad_b};
    const struct field empty = {0, 0};
    code->vlc = empty;
    code->events = empty;
    const uint32_t u_a = code_quad(pair, 0, &a, tables, code);
    const uint32_t u_b = code_quad(pair, 4, &b, tables, code);
    code_residuals(u_a, u_b, around->is_first_row, code);
}

/* Pairs are numbered in rows of a power of two, which is no more than the block's nominal width takes. */
INLINE uint32_t pairs_across_log2(const struct block_job *job)
{
    return highest_one(2U * divide_up(job->width, 4U) - 1U);
}

INLINE uint32_t pair_count(const struct block_job *job)
{
    return divide_up(job->height, 2U) << pairs_across_log2(job);
}

/* `bottoms` has an entry for each pair of the rows above. */
INLINE struct pair_neighbours neighbours_of_pair(const struct block_job *job, uint32_t number,
                                                 const uint32_t *bottoms, uint32_t left_rho)
{
    const uint32_t across = 1U << pairs_across_log2(job);
    const uint32_t column = number & (across - 1U);
    const bool has_above = number >= across;
    const bool is_inside = number >> pairs_across_log2(job) < divide_up(job->height, 2U);
    struct pair_neighbours around;
    around.above_left = has_above && column > 0 ? bottoms[number - across - 1U] : 0U;
    around.above = has_above ? bottoms[number - across] : 0U;
    around.above_right = has_above && column + 1U < across ? bottoms[number - across + 1U] : 0U;
    around.left_rho = column > 0 ? left_rho : 0U;
    around.is_first_row = !has_above;
    around.has_quad_a = is_inside && 4U * column < job->width;
    around.has_quad_b = is_inside && 4U * column + 2U < job->width;
    return around;
}

#endif
