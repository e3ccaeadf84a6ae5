/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An HT block on the CPU. The serial passes are the kernels' own source; MagSgn goes sample by sample. */
#include "backend/cpu/stages.h"
#include "common/coefficient.h"
#include "common/ht_refine.h"

#include <string.h>

/* No block can use more than a word a sample, counting those of quads that overhang. */
#define MOST_MAGSGN_WORDS (MAX_BLOCK_SAMPLES + 2U * MAX_BLOCK_SIDE + 4U)

/* A MagSgn stream, unstuffed ahead so that taking bits needs no branch. */
struct magsgn {
    uint32_t words[MOST_MAGSGN_WORDS + 4U];
    uint32_t word_count; /* the two words from here on are the ones that follow the stream */
    uint32_t bit_count;
};

struct ht_block {
    struct block_job job;
    const uint32_t *state;
    struct magsgn stream;
    uint32_t position;
    uint32_t faults;
    uint32_t largest_value;
    uint32_t values[2][MAX_BLOCK_SIDE + 4U]; /* the last two rows, from column -1; 0 where insignificant */
    uint32_t significance[MAX_BLOCK_SIDE / 2U];
};

static void unstuff(struct magsgn *stream, const uint8_t *bytes, uint32_t length)
{
    uint64_t bits = 0;
    uint32_t count = 0;
    uint32_t words = 0;
    uint32_t last_byte = 0;
    for (uint32_t at = 0; at < length && words < MOST_MAGSGN_WORDS; at += 4U) {
        const uint32_t width = 8U * min_u32(length - at, 4U);
        uint32_t word = 0;
        if (width == 32)
            word = load_word(bytes + at);
        for (uint32_t shift = 0; width < 32 && shift < width; shift += 8U)
            word |= (uint32_t)bytes[at + shift / 8U] << shift;
        const uint32_t stuffing = forward_stuffing(word, last_byte) & low_mask(width);
        last_byte = word >> 24;
        bits |= (uint64_t)remove_bits(word, stuffing) << count;
        count += width - (stuffing ? count_ones(stuffing) : 0U);
        if (count >= 32) {
            stream->words[words++] = (uint32_t)bits;
            bits >>= 32;
            count -= 32U;
        }
    }
    stream->bit_count = 32U * words + count;
    stream->words[words] = (uint32_t)bits | ~low_mask(count);
    stream->word_count = words + 1U;
    stream->words[words + 1U] = stream->words[words + 2U] = UINT32_MAX;
}

INLINE uint32_t peek(const struct magsgn *stream, uint32_t position)
{
    const uint32_t *words = stream->words + min_u32(position / 32U, stream->word_count);
    return funnel_right(words[0], words[1], position);
}

/* `value` if `bit` is 1, and 0 if it is 0. A branch on these bits could not be predicted. */
INLINE uint32_t keep_if(uint32_t bit, uint32_t value)
{
    return value & (0U - bit);
}

/* Reads one row of quads into `values`, whose second row holds the bottom of the row above until then. */
static void read_quad_row(struct ht_block *block, const uint32_t *pairs)
{
    const uint32_t limit = ht_magnitude_bits(&block->job) + 1U;
    const uint32_t width = block->job.width;
    uint32_t position = block->position;
    uint32_t largest_value = block->largest_value;
    uint32_t largest_bound = 0;
    uint32_t above_left = 0;
    for (uint32_t x = 0; x < width; x += 2U) {
        const uint32_t quad = pairs[x / 4U] >> (x % 4U * 8U) & 0xFFFFU;
        const uint32_t significance = quad_significance(quad);
        const uint32_t *upper = &block->values[1][x + 1U];
        const uint32_t claimed =
            ht_exponent_bound(significance, quad_residual(quad), above_left | upper[0] | upper[1] | upper[2]);
        const uint32_t bound = min_u32(claimed, limit);
        above_left = upper[1];
        largest_bound = max_u32(largest_bound, claimed);
        block->significance[x / 2U] = significance;
        UNROLL
        for (uint32_t i = 0; i < 4; i++) {
            const uint32_t implied = quad >> (QUAD_IMPLIED_SHIFT + i) & 1U;
            const uint32_t bits = keep_if(significance >> i & 1U, bound - implied);
            const uint32_t mask = low_mask(bits);
            const uint32_t top_bit = keep_if(implied & quad >> i, mask + 1U);
            const uint32_t value = (peek(&block->stream, position) & mask) | top_bit;
            block->values[i % 2U][x + 1U + i / 2U] = value;
            largest_value = max_u32(largest_value, value);
            position += bits;
        }
    }
    block->position = position;
    block->largest_value = largest_value;
    block->faults |= largest_bound > limit ? (uint32_t)FAULT_MAGNITUDE : 0U;
}

/* The coefficients of row `y`, which is the top or the bottom of the last row of quads. */
static void make_coefficients(const struct ht_block *block, uint32_t y, uint32_t *restrict out)
{
    const struct block_job job = block->job;
    const uint32_t *values = block->values[y % 2U] + 1;
    if (ht_is_plain(&job)) {
        for (size_t quad = 0; 2 * quad < job.width; quad++) {
            const uint32_t significance = block->significance[quad] >> y % 2U;
            out[2 * quad] = ht_plain_coefficient(&job, significance & 1U, values[2 * quad]);
            out[2 * quad + 1] = ht_plain_coefficient(&job, significance >> 2 & 1U, values[2 * quad + 1]);
        }
        return;
    }
    for (uint32_t x = 0; x < job.width; x++)
        out[x] = ht_coefficient(&job, block->significance[x / 2U] >> (x % 2U * 2U + y % 2U) & 1U, values[x],
                                ht_quad_refinement(&job, block->state, x, y));
}

static void store_row(const struct ht_block *block, uint32_t y)
{
    const struct block_job *job = &block->job;
    const size_t width = job->width;
    uint32_t row[MAX_BLOCK_SIDE];
    make_coefficients(block, y, row);
    if (!(job->format & FORMAT_NARROW)) {
        memcpy(AT(uint32_t, job->output) + (size_t)y * job->stride, row, width * sizeof *row);
        return;
    }
    uint16_t *out = AT(uint16_t, job->output) + (size_t)y * job->stride;
    for (size_t x = 0; x < width; x++)
        out[x] = (uint16_t)row[x];
}

static void check_overhang(struct ht_block *block, uint32_t y)
{
    const struct block_job *job = &block->job;
    const uint32_t last = (job->width - 1U) / 2U;
    for (uint32_t quad = y + 1U < job->height ? last : 0U; quad <= last; quad++)
        if (block->significance[quad] & ht_overhang(job, 2U * quad, y))
            block->faults |= FAULT_OUTSIDE_BLOCK;
}

uint32_t j2kcuda_cpu_decode_ht(const struct block_job *job, const uint8_t *bytes,
                               const struct ht_tables *tables, struct words4 *state)
{
    const uint32_t early_faults = ht_decode_quads(job, bytes, tables, false, state);
    if (job->passes > 1)
        ht_decode_refinement(job, bytes, (uint32_t *)state);

    struct ht_block block;
    block.job = *job;
    block.state = (const uint32_t *)state;
    block.position = block.faults = block.largest_value = 0;
    memset(block.values[1], 0, (job->width + 4U) * sizeof(uint32_t));
    unstuff(&block.stream, bytes, job->length - ht_suffix_length(bytes, job->length));
    for (uint32_t y = 0; y < job->height; y += 2U) {
        read_quad_row(&block, block.state + (size_t)(y / 2U) * ht_row_words(job->width));
        check_overhang(&block, y);
        store_row(&block, y);
        if (y + 1U < job->height)
            store_row(&block, y + 1U);
    }
    if (ht_magnitude(block.largest_value) >> ht_magnitude_bits(job))
        block.faults |= FAULT_MAGNITUDE;
    if (block.position > block.stream.bit_count + 8U)
        block.faults |= FAULT_MAGSGN_OVERRUN;
    return early_faults ? early_faults : block.faults;
}
