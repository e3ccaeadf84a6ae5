/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "cleanup/encoder.h"

#include "support/host_memory.h"
#include "support/tap.h"
#include "work/standard_codes.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_EXTENDED = 33 /* of the residuals */
};

enum stuffing {
    FORWARD,
    FORWARD_MSB_FIRST,
    BACKWARD
};

/* Bytes are kept in the order in which a decoder reads them. */
struct writer {
    enum stuffing stuffing;
    unsigned previous;
    unsigned byte;
    unsigned bits;
    uint32_t length;
    uint8_t bytes[MAX_CODED_BYTES];
};

struct encoder {
    const int64_t *samples;
    int width, height;
    unsigned plane;
    struct writer magsgn, mel, vlc, sigprop, magref;
    unsigned mel_state, mel_run;
    bool propagated[MAX_BLOCK_SAMPLES];
};

static void put_bit(struct writer *writer, unsigned bit)
{
    writer->byte =
        writer->stuffing == FORWARD_MSB_FIRST ? writer->byte << 1 | bit : writer->byte | bit << writer->bits;
    const bool is_short = writer->stuffing == BACKWARD ? writer->previous > 0x8F && writer->byte == 0x7F
                                                       : writer->previous == 0xFF;
    if (++writer->bits < (is_short ? 7U : 8U))
        return;
    writer->bytes[writer->length++] = (uint8_t)writer->byte;
    writer->previous = writer->byte;
    writer->byte = writer->bits = 0;
}

static void put_bits(struct writer *writer, uint64_t value, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        put_bit(writer, value >> (writer->stuffing == FORWARD_MSB_FIRST ? count - 1 - i : i) & 1U);
}

static uint32_t flush(struct writer *writer, uint8_t *out)
{
    while (writer->bits > 0 || (writer->previous == 0xFF && writer->stuffing != BACKWARD))
        put_bit(writer, 0);
    for (uint32_t i = 0; i < writer->length; i++)
        out[i] = writer->bytes[writer->stuffing == BACKWARD ? writer->length - 1 - i : i];
    return writer->length;
}

static void put_event(struct encoder *encoder, bool event)
{
    static const unsigned exponents[] = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5};
    const unsigned exponent = exponents[encoder->mel_state];
    if (event) {
        put_bits(&encoder->mel, encoder->mel_run, exponent + 1);
        encoder->mel_state -= encoder->mel_state > 0;
        encoder->mel_run = 0;
    } else if (++encoder->mel_run == 1U << exponent) {
        put_bit(&encoder->mel, 1);
        encoder->mel_state += encoder->mel_state < 12;
        encoder->mel_run = 0;
    }
}

static int64_t sample_at(const struct encoder *encoder, int x, int y)
{
    const bool inside = x >= 0 && y >= 0 && x < encoder->width && y < encoder->height;
    return inside ? encoder->samples[y * encoder->width + x] : 0;
}

static uint64_t magnitude_at(const struct encoder *encoder, int x, int y)
{
    return (uint64_t)llabs(sample_at(encoder, x, y)) >> encoder->plane;
}

static unsigned exponent_at(const struct encoder *encoder, int x, int y)
{
    const uint64_t magnitude = magnitude_at(encoder, x, y);
    return magnitude ? 64U - (unsigned)__builtin_clzll(2 * magnitude - 1) : 0U;
}

static unsigned larger(unsigned a, unsigned b)
{
    return a > b ? a : b;
}

static unsigned context_at(const struct encoder *e, int x, int y)
{
    if (y == 0)
        return (magnitude_at(e, x - 2, 0) || magnitude_at(e, x - 2, 1) ? 1U : 0U) |
               (magnitude_at(e, x - 1, 0) ? 2U : 0U) | (magnitude_at(e, x - 1, 1) ? 4U : 0U);
    return (magnitude_at(e, x - 1, y - 1) || magnitude_at(e, x, y - 1) ? 1U : 0U) |
           (magnitude_at(e, x - 1, y) || magnitude_at(e, x - 1, y + 1) ? 2U : 0U) |
           (magnitude_at(e, x + 1, y - 1) || magnitude_at(e, x + 2, y - 1) ? 4U : 0U);
}

/* Of the codewords that can say it, the one that saves the most MagSgn bits. */
static const struct quad_code *find_code(bool first_row, struct quad_code wanted)
{
    const struct quad_code *codes = first_row ? j2kcuda_first_row_codes : j2kcuda_later_rows_codes;
    const struct quad_code *end = codes + (first_row ? FIRST_ROW_CODES : LATER_ROWS_CODES);
    const struct quad_code *best = NULL;
    for (const struct quad_code *code = codes; code < end; code++)
        if (code->context == wanted.context && code->significant == wanted.significant &&
            code->has_residual == wanted.has_residual &&
            (wanted.implied_ones & code->implied) == code->implied_ones &&
            (!best || __builtin_popcount(code->implied) > __builtin_popcount(best->implied)))
            best = code;
    if (!best)
        tap_bail_out("the standard has no codeword for a quad");
    return best;
}

/* Returns the quad's residual, which is coded with its partner's. */
static unsigned put_quad(struct encoder *encoder, int x, int y)
{
    struct quad_code wanted = {.context = (uint8_t)context_at(encoder, x, y)};
    unsigned exponent = 0;
    unsigned above = 0;
    for (int j = 0; j < 4; j++) {
        wanted.significant |= (uint8_t)((magnitude_at(encoder, x + j / 2, y + j % 2) != 0) << j);
        exponent = larger(exponent, exponent_at(encoder, x + j / 2, y + j % 2));
        above = larger(above, exponent_at(encoder, x - 1 + j, y - 1));
    }
    if (wanted.context == 0)
        put_event(encoder, wanted.significant != 0);
    if (wanted.context == 0 && wanted.significant == 0)
        return 0;

    const unsigned predicted = __builtin_popcount(wanted.significant) > 1 ? larger(above, 2) - 1 : 1;
    const unsigned bound = larger(exponent, predicted);
    wanted.has_residual = bound > predicted;
    for (int j = 0; j < 4; j++)
        wanted.implied_ones |= (uint8_t)((exponent_at(encoder, x + j / 2, y + j % 2) == bound) << j);
    const struct quad_code *code = find_code(y == 0, wanted);
    put_bits(&encoder->vlc, code->codeword, code->length);
    for (int j = 0; j < 4; j++) {
        const uint64_t magnitude = magnitude_at(encoder, x + j / 2, y + j % 2);
        if (magnitude)
            put_bits(&encoder->magsgn, 2 * (magnitude - 1) + (sample_at(encoder, x + j / 2, y + j % 2) < 0),
                     bound - (code->implied >> j & 1U));
    }
    return bound - predicted;
}

static void put_prefix(struct writer *vlc, unsigned residual)
{
    if (residual >= 5)
        put_bits(vlc, 0, 3);
    else if (residual >= 3)
        put_bits(vlc, 4, 3);
    else
        put_bits(vlc, residual, residual);
}

static void put_suffix(struct writer *vlc, unsigned residual)
{
    if (residual >= FIRST_EXTENDED)
        put_bits(vlc, FIRST_EXTENDED - 5 + (residual - FIRST_EXTENDED) % 4, 5);
    else if (residual >= 5)
        put_bits(vlc, residual - 5, 5);
    else if (residual >= 3)
        put_bit(vlc, residual - 3);
}

static void put_extension(struct writer *vlc, unsigned residual)
{
    if (residual >= FIRST_EXTENDED)
        put_bits(vlc, (residual - FIRST_EXTENDED) / 4, 4);
}

static void put_pair(struct encoder *encoder, int x, int y)
{
    unsigned a = put_quad(encoder, x, y);
    unsigned b = x + 2 < encoder->width ? put_quad(encoder, x + 2, y) : 0;
    const bool has_event = y == 0 && a > 0 && b > 0;
    const bool both_large = has_event && a > 2 && b > 2;
    if (has_event)
        put_event(encoder, both_large);
    a -= both_large ? 2 : 0;
    b -= both_large ? 2 : 0;
    put_prefix(&encoder->vlc, a);
    if (has_event && !both_large && a > 2)
        put_bit(&encoder->vlc, b - 1);
    else
        put_prefix(&encoder->vlc, b);
    put_suffix(&encoder->vlc, a);
    put_suffix(&encoder->vlc, b);
    put_extension(&encoder->vlc, a);
    put_extension(&encoder->vlc, b);
}

static uint32_t put_cleanup(struct encoder *encoder, uint8_t *bytes)
{
    put_bits(&encoder->vlc, 0xF, 4); /* the place of the suffix length's low bits */
    for (int y = 0; y < encoder->height; y += 2)
        for (int x = 0; x < encoder->width; x += 4)
            put_pair(encoder, x, y);
    if (encoder->mel_run > 0)
        put_bit(&encoder->mel, 1);

    const uint32_t prefix = flush(&encoder->magsgn, bytes);
    uint32_t length = prefix + flush(&encoder->mel, bytes + prefix);
    length += flush(&encoder->vlc, bytes + length) + 1;
    bytes[length - 1] = (uint8_t)((length - prefix) >> 4);
    bytes[length - 2] = (uint8_t)((bytes[length - 2] & 0xF0U) | ((length - prefix) & 0xFU));
    return length;
}

static unsigned next_plane_bit(const struct encoder *encoder, int x, int y)
{
    return (uint64_t)llabs(sample_at(encoder, x, y)) >> (encoder->plane - 1) & 1U;
}

static bool is_candidate(const struct encoder *encoder, int x, int y, bool causal)
{
    const int last_row = causal && y % 4 == 3 ? y : y + 1;
    bool has_neighbour = false;
    for (int j = y > 0 ? y - 1 : 0; j <= last_row && j < encoder->height; j++)
        for (int i = x > 0 ? x - 1 : 0; i <= x + 1 && i < encoder->width; i++)
            has_neighbour |= magnitude_at(encoder, i, j) || encoder->propagated[j * encoder->width + i];
    return has_neighbour && !magnitude_at(encoder, x, y);
}

static void refine_group(struct encoder *encoder, int left, int top, bool causal)
{
    uint32_t signs = 0;
    unsigned sign_count = 0;
    for (int x = left; x < left + 4 && x < encoder->width; x++) {
        for (int y = top; y < top + 4 && y < encoder->height; y++) {
            const unsigned bit = next_plane_bit(encoder, x, y);
            if (magnitude_at(encoder, x, y))
                put_bit(&encoder->magref, bit);
            if (!is_candidate(encoder, x, y, causal))
                continue;
            put_bit(&encoder->sigprop, bit);
            encoder->propagated[y * encoder->width + x] = bit;
            signs |= (bit & (sample_at(encoder, x, y) < 0)) << sign_count;
            sign_count += bit;
        }
    }
    put_bits(&encoder->sigprop, signs, sign_count);
}

static uint32_t put_refinement(struct encoder *encoder, const j2kcuda_cleanup_job *job, uint8_t *bytes)
{
    for (int y = 0; y < encoder->height; y += 4)
        for (int x = 0; x < encoder->width; x += 4)
            refine_group(encoder, x, y, job->flags & J2KCUDA_CLEANUP_CAUSAL);
    put_bit(&encoder->sigprop, 0); /* so that the segment is never empty */
    const uint32_t length = flush(&encoder->sigprop, bytes);
    return length + (job->passes == 3 ? flush(&encoder->magref, bytes + length) : 0);
}

int64_t reconstruct(const j2kcuda_cleanup_job *job, int64_t sample, unsigned lost_planes)
{
    int64_t magnitude = llabs(sample) >> lost_planes << lost_planes;
    if (magnitude == 0)
        return 0;
    if (magnitude >> job->roi_shift) {
        magnitude >>= job->roi_shift;
        lost_planes = larger(lost_planes, job->roi_shift) - job->roi_shift;
    }
    const int64_t halves = 2 * magnitude + ((int64_t)1 << lost_planes);
    const int64_t value = job->flags & J2KCUDA_CLEANUP_FRACTION ? halves : halves / 2;
    return sample < 0 ? -value : value;
}

void encode_wide_block(j2kcuda_cleanup_job *job, const int64_t *samples, uint8_t *bytes, int64_t *expected)
{
    struct encoder *encoder = test_allocate(sizeof *encoder);
    encoder->samples = samples;
    encoder->width = job->width;
    encoder->height = job->height;
    encoder->plane = job->bit_planes + job->roi_shift - 1U - job->skipped_planes;
    encoder->mel.stuffing = FORWARD_MSB_FIRST;
    encoder->vlc.stuffing = encoder->magref.stuffing = BACKWARD;
    encoder->vlc.previous = encoder->magref.previous = 0xFF;

    job->cleanup_length = put_cleanup(encoder, bytes);
    job->refinement_length = job->passes > 1 ? put_refinement(encoder, job, bytes + job->cleanup_length) : 0;
    job->length = job->cleanup_length + job->refinement_length;
    for (int i = 0; i < job->width * job->height; i++) {
        const bool refined =
            encoder->propagated[i] || (job->passes == 3 && llabs(samples[i]) >> encoder->plane);
        expected[i] = reconstruct(job, samples[i], encoder->plane - refined);
    }
    test_free(encoder);
}

void encode_block(j2kcuda_cleanup_job *job, const int32_t *samples, uint8_t *bytes, int32_t *expected)
{
    const size_t count = (size_t)job->width * job->height;
    int64_t *wide = test_allocate(2 * count * sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = samples[i];
    encode_wide_block(job, wide, bytes, wide + count);
    for (size_t i = 0; i < count; i++)
        expected[i] = (int32_t)wide[count + i];
    test_free(wide);
}
