/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A whole wide HT block, by one GPU thread or by the CPU. MagSgn goes a byte and a sample at a time. */
#ifndef J2KCUDA_KERNELS_COMMON_HT_WIDE_H
#define J2KCUDA_KERNELS_COMMON_HT_WIDE_H

#include "common/ht_refine.h"
#include "common/wide_coefficient.h"

struct wide_block {
    const struct block_job *job;
    /* Once a quad is read, its 16 bits give way to the exponents of its two bottom samples, a byte each. */
    uint32_t *state;
    const uint8_t *bytes; /* of MagSgn, which ones follow */
    uint32_t next, length;
    uint32_t byte;              /* the last that was taken */
    uint32_t unread, bits_left; /* of that */
    uint32_t faults;
};

INLINE uint64_t read_magsgn(struct wide_block *block, uint32_t count)
{
    uint64_t value = 0;
    NO_UNROLL
    for (uint32_t done = 0; done < count;) {
        const bool is_past_end = block->next >= block->length;
        if (block->bits_left == 0) {
            const bool is_stuffed = block->byte == 0xFF && !is_past_end;
            block->byte = is_past_end ? 0xFFU : block->bytes[block->next];
            block->bits_left = is_stuffed ? 7U : 8U;
            block->unread = block->byte;
            block->next++;
        }
        const uint32_t some = min_u32(count - done, block->bits_left);
        value |= (uint64_t)(block->unread & low_mask(some)) << done;
        block->unread >>= some;
        block->bits_left -= some;
        done += some;
    }
    return value;
}

/* The largest exponent of the four samples nearest above the quad at (x, y), less one. */
INLINE uint32_t exponent_above(const struct wide_block *block, uint32_t x, uint32_t y)
{
    uint32_t largest = 1;
    for (uint32_t column = max_u32(x, 1U) - 1U; y > 0 && column <= x + 2U && column < block->job->width;
         column++) {
        const uint32_t pair = block->state[(y / 2U - 1U) * ht_row_words(block->job->width) + column / 4U];
        largest = max_u32(largest, byte_of(pair, column % 4U));
    }
    return largest;
}

/* As ht_coefficient(). */
INLINE void store_wide_ht(const struct block_job *job, uint32_t x, uint32_t y, bool significant,
                          uint64_t value, uint32_t refinement)
{
    const uint64_t magnitude = (value >> 1) + 1U;
    const uint32_t sign = (uint32_t)value & 1U;
    if (!significant)
        store_wide(job, x, y, refinement & 1U, job->plane - 1U, refinement >> 16 & 1U);
    else if (job->passes < 3)
        store_wide(job, x, y, magnitude, job->plane, sign);
    else
        store_wide(job, x, y, 2U * magnitude + (refinement & 1U), job->plane - 1U, sign);
}

INLINE void read_wide_quad(struct wide_block *block, uint32_t x, uint32_t y)
{
    const struct block_job *job = block->job;
    uint32_t *pair = &block->state[y / 2U * ht_row_words(job->width) + x / 4U];
    const uint32_t place = x % 4U * 8U;
    const uint32_t quad = *pair >> place & 0xFFFFU;
    const uint32_t significance = quad_significance(quad);
    const bool has_several = significance & (significance - 1U);
    const uint32_t claimed = quad_residual(quad) + (has_several ? exponent_above(block, x, y) : 1U);
    const uint32_t bound = min_u32(claimed, ht_magnitude_bits(job) + 1U);
    const uint32_t refinement = ht_quad_refinement(job, block->state, x, y);
    block->faults |= claimed > bound ? (uint32_t)FAULT_MAGNITUDE : 0U;
    block->faults |= significance & ht_overhang(job, x, y) ? (uint32_t)FAULT_OUTSIDE_BLOCK : 0U;
    *pair &= ~(0xFFFFU << place);
    NO_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const bool significant = significance >> i & 1U;
        const uint32_t implied = quad >> (QUAD_IMPLIED_SHIFT + i) & 1U;
        const uint32_t bits = significant ? bound - implied : 0U;
        const uint64_t value = read_magsgn(block, bits) | (uint64_t)(implied & quad >> i) << bits;
        block->faults |= ((value >> 1) + 1U) >> ht_magnitude_bits(job) ? (uint32_t)FAULT_MAGNITUDE : 0U;
        if (i % 2U)
            *pair |= highest_one64(value | 1U) << (place + i / 2U * 8U);
        if (x + i / 2U < job->width && y + i % 2U < job->height)
            store_wide_ht(job, x + i / 2U, y + i % 2U, significant, value,
                          refinement >> ht_refinement_shift(i));
    }
}

/* Returns enum block_fault bits. If there are any, the coefficients are still to be cleared. */
INLINE uint32_t ht_decode_wide(const struct block_job *job, const uint8_t *bytes,
                               const struct ht_tables *tables, struct words4 *state)
{
    struct wide_block block = ZEROED;
    block.faults = ht_decode_quads(job, bytes, tables, true, state);
    if (block.faults)
        return block.faults;
    block.job = job;
    block.state = (uint32_t *)state;
    block.bytes = bytes;
    block.length = job->length - ht_suffix_length(bytes, job->length);
    if (job->passes > 1)
        ht_decode_refinement(job, bytes, block.state);
    NO_UNROLL
    for (uint32_t y = 0; y < job->height; y += 2U) {
        NO_UNROLL
        for (uint32_t x = 0; x < job->width; x += 2U)
            read_wide_quad(&block, x, y);
    }
    return block.faults | (block.next > block.length + 1U ? (uint32_t)FAULT_MAGSGN_OVERRUN : 0U);
}

#endif
