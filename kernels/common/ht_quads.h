/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The serial half of the HT cleanup pass: MEL and VLC bits become 16 bits a quad, and a word a pair of quads.
 * A GPU thread and the CPU backend both run this source. tables.h explains the state.
 *
 *     | 15..8      | 7..4         | 3..0       |      samples:  0  2
 *     | residual u | state: high  | state: low |                1  3
 */
#ifndef J2KCUDA_KERNELS_COMMON_HT_QUADS_H
#define J2KCUDA_KERNELS_COMMON_HT_QUADS_H

#include "common/bit_readers.h"
#include "common/ht_mel.h"
#include "jobs/block_job.h"
#include "jobs/tables.h"

#define MAX_SUFFIX_LENGTH 4079U
#define SPAN_PAIRS 4U /* a span is the pairs that are stored together */
#define SPAN_COLUMNS 16U
#define MAX_PAIR_BITS 30U /* without extensions */
#define EXTENDED_SUFFIX 28U
#define EXTENSION_BITS 4U
#define QUAD_IMPLIED_SHIFT 4U /* to the high nibble of a quad's state */
#define RESIDUAL_BASES (0xFFU << RESIDUAL_BASE_A_SHIFT | 0xFFU << RESIDUAL_BASE_B_SHIFT)

struct quad_decoder {
    struct backward_reader vlc;
    struct mel_reader mel;
    const struct ht_tables *tables;
    uint32_t left; /* the table entry of the quad on the left */
    bool is_wide;  /* a compile-time constant */
};

INLINE uint32_t quad_significance(uint32_t quad)
{
    return (quad | quad >> QUAD_IMPLIED_SHIFT) & 0xFU;
}

INLINE uint32_t quad_residual(uint32_t quad)
{
    return quad >> 8;
}

/* The length of the MEL and VLC part at the end of a cleanup segment, or 0 if it is impossible. */
INLINE uint32_t ht_suffix_length(const uint8_t *segment, uint32_t length)
{
    if (length < 2)
        return 0;
    const uint32_t suffix = (uint32_t)segment[length - 1] << 4 | (segment[length - 2] & 0xFU);
    return suffix >= 2 && suffix <= min_u32(length, MAX_SUFFIX_LENGTH) ? suffix : 0U;
}

INLINE void quad_decoder_open(struct quad_decoder *decoder, const uint8_t *suffix, uint32_t length)
{
    mel_open(&decoder->mel, suffix, length);
    /* VLC starts in the high nibble of the last byte but one, whose low nibble reads as ones. */
    const uint32_t first = suffix[length - 2] | 0x0FU;
    backward_open(&decoder->vlc, suffix, length - 2U);
    decoder->vlc.count = (first & 0x7FU) == 0x7FU ? 3U : 4U;
    decoder->vlc.bits = first >> 4 & low_mask(decoder->vlc.count);
    decoder->vlc.last_byte = first;
}

/* Returns the table entry of one quad, or 0 if it is empty or lies past the block's right edge. */
INLINE uint32_t decode_quad(struct quad_decoder *decoder, bool first_row, uint32_t above, uint32_t bits,
                            bool exists)
{
    const uint32_t from_left = decoder->left & QUAD_CONTEXT;
    /* Bit 0 of `above` stands for the north-west and north samples, and bit 2 for the two east of them. */
    const uint32_t from_above = (above & 5U) << QUAD_CONTEXT_SHIFT;
    const uint32_t context = from_left | from_above;
    const uint32_t entry = decoder->tables->quads[first_row ? 0 : 1][context | (bits & 0x7FU)];
    const bool event = mel_event(&decoder->mel, exists && context == 0);
    decoder->left = exists && (context != 0 || event) ? entry : 0U;
    return decoder->left;
}

/* What a long suffix adds to its residual. In a block that is not wide, MagSgn refuses the bound anyway. */
INLINE uint32_t decode_extension(struct quad_decoder *decoder, uint32_t suffix)
{
    if (!decoder->is_wide || suffix < EXTENDED_SUFFIX)
        return 0;
    backward_fill(&decoder->vlc, EXTENSION_BITS);
    const uint32_t extension = (uint32_t)decoder->vlc.bits & low_mask(EXTENSION_BITS);
    backward_skip(&decoder->vlc, EXTENSION_BITS);
    return 4U * extension;
}

/* Returns the residuals of quads `a` and `b` in bytes 1 and 3. Passes their bits, and `used` before those. */
INLINE uint32_t decode_residuals(struct quad_decoder *decoder, bool first_row, uint32_t a, uint32_t b,
                                 uint32_t bits, uint32_t used)
{
    uint32_t mode = (a & QUAD_HAS_U) | (b & QUAD_HAS_U) << 1; /* already times 64 */
    if (first_row && mode == MODE_BOTH * 64U)
        mode = (mel_event(&decoder->mel, true) ? MODE_FIRST_ROW_LARGE : MODE_FIRST_ROW_SMALL) * 64U;
    const uint32_t entry = decoder->tables->residuals[mode | (bits & 0x3FU)];
    const uint32_t prefixes = entry & RESIDUAL_PREFIX_LENGTH;
    const uint32_t length_a = entry >> RESIDUAL_SUFFIX_A_SHIFT & 7U;
    const uint32_t length_b = entry >> RESIDUAL_SUFFIX_B_SHIFT & 7U;
    uint32_t suffix_a = bits >> prefixes & low_mask(length_a);
    uint32_t suffix_b = bits >> prefixes >> length_a & low_mask(length_b);
    backward_skip(&decoder->vlc, used + prefixes + length_a + length_b);
    suffix_a += decode_extension(decoder, suffix_a);
    suffix_b += decode_extension(decoder, suffix_b);
    return (entry & RESIDUAL_BASES) + (suffix_a << RESIDUAL_BASE_A_SHIFT) +
           (suffix_b << RESIDUAL_BASE_B_SHIFT);
}

/*
 * Returns a pair of quads. Bit x of `above` says whether column x or x - 1 of the row above is significant,
 * and `bottom` receives the significance of the pair's four bottom samples.
 */
INLINE uint32_t decode_pair(struct quad_decoder *decoder, bool first_row, uint32_t above, bool has_second,
                            uint32_t *bottom)
{
    backward_fill(&decoder->vlc, MAX_PAIR_BITS);
    const uint32_t bits = (uint32_t)decoder->vlc.bits;
    const uint32_t a = decode_quad(decoder, first_row, above, bits, true);
    const uint32_t after_a = bits >> (a & QUAD_LENGTH);
    const uint32_t b = decode_quad(decoder, first_row, above >> 2, after_a, has_second);
    const uint32_t used = (a + b) & QUAD_LENGTH; /* both lengths: they are lowest, and their sum fits */
    const uint32_t residuals = decode_residuals(decoder, first_row, a, b, after_a >> (b & QUAD_LENGTH), used);
    *bottom = (a >> QUAD_BOTTOM_SHIFT & 3U) | (b >> QUAD_BOTTOM_SHIFT & 3U) << 2;
    return residuals | a >> QUAD_STATE_SHIFT | b >> QUAD_STATE_SHIFT << 16;
}

/* Decodes the span that has `columns` left in its row, and returns the significance of its bottom samples. */
INLINE uint32_t decode_span(struct quad_decoder *decoder, bool first_row, uint32_t above, uint32_t columns,
                            struct words4 *out)
{
    struct words4 span = {{0, 0, 0, 0}};
    uint32_t bottoms = 0;
    mel_fill(&decoder->mel, SPAN_PAIRS * (first_row ? 3U : 2U));
    if (decoder->vlc.remaining > 64)
        prefetch(decoder->vlc.start + decoder->vlc.remaining - 64);
    UNROLL
    for (uint32_t pair = 0; pair < SPAN_PAIRS; pair++) {
        if (4U * pair >= columns)
            break;
        uint32_t bottom;
        span.word[pair] =
            decode_pair(decoder, first_row, above >> 4U * pair, 4U * pair + 2U < columns, &bottom);
        bottoms |= bottom << 4U * pair;
    }
    *out = span;
    return bottoms;
}

/* `bottoms` has a word a span and a last one of zero. It brings in the row above and takes this one away. */
INLINE void decode_quad_row(struct quad_decoder *decoder, bool first_row, uint32_t width, uint32_t *bottoms,
                            struct words4 *out)
{
    uint32_t before = 0;
    uint32_t here = first_row ? 0U : bottoms[0];
    decoder->left = 0;
    NO_UNROLL
    for (uint32_t span = 0; span * SPAN_COLUMNS < width; span++) {
        const uint32_t after = first_row ? 0U : bottoms[span + 1U];
        const uint32_t row = here | after << SPAN_COLUMNS;
        const uint32_t above = row | row << 1 | before >> (SPAN_COLUMNS - 1U);
        bottoms[span] = decode_span(decoder, first_row, above, width - span * SPAN_COLUMNS, out + span);
        before = here;
        here = after;
    }
}

/* Writes all of a block's quads to `out`, whatever its bytes are, and returns enum block_fault bits. */
INLINE uint32_t ht_decode_quads(const struct block_job *job, const uint8_t *segment,
                                const struct ht_tables *tables, bool is_wide, struct words4 *out)
{
    const uint32_t spans = divide_up(job->width, SPAN_COLUMNS);
    const uint32_t rows = divide_up(job->height, 2U);
    const uint32_t suffix = ht_suffix_length(segment, job->length);
    if (suffix == 0) {
        const struct words4 empty = {{0, 0, 0, 0}};
        NO_UNROLL
        for (uint32_t span = 0; span < spans * rows; span++)
            out[span] = empty;
        return FAULT_SUFFIX_LENGTH;
    }

    struct quad_decoder decoder;
    uint32_t bottoms[MAX_BLOCK_SIDE / SPAN_COLUMNS + 1U];
    decoder.tables = tables;
    decoder.is_wide = is_wide;
    quad_decoder_open(&decoder, segment + (job->length - suffix), suffix);
    bottoms[spans] = 0;
    decode_quad_row(&decoder, true, job->width, bottoms, out);
    NO_UNROLL
    for (uint32_t row = 1; row < rows; row++)
        decode_quad_row(&decoder, false, job->width, bottoms, out + (size_t)row * spans);
    return backward_overran(&decoder.vlc) ? (uint32_t)FAULT_VLC_OVERRUN : 0U;
}

#endif
