/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Stores a lane's four pixels of a row, in whole words wherever the caller's layout allows. */
#ifndef J2KCUDA_KERNELS_DEVICE_WAVELET_STORE_H
#define J2KCUDA_KERNELS_DEVICE_WAVELET_STORE_H

#include "common/pixels.h"
#include "device/wavelet_strip.h"

#define ALL_LANE_COLUMNS 0xFU

INLINE void finish_samples(const struct sink *sink, enum sample_type type, struct words4 *samples)
{
    UNROLL
    for (int32_t i = 0; i < LANE_COLUMNS; i++)
        samples->word[i] = integer_sample(sink, type, samples->word[i]);
    if (sink->flags) {
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++)
            samples->word[i] = convert_sample(sink, samples->word[i]);
    }
}

/* Whether all four columns are stored, at an address that suits one access for four samples. */
INLINE bool stores_whole_words(const struct strip *strip, uint64_t address, uint32_t sample_bytes)
{
    return strip->stored == ALL_LANE_COLUMNS && (address & (LANE_COLUMNS * sample_bytes - 1U)) == 0;
}

INLINE void store_four(uint64_t address, uint32_t sample_bytes, const struct words4 *samples)
{
    const uint32_t *s = samples->word;
    if (sample_bytes == 1)
        *AT(uint32_t, address) = pack_bytes(s[0], s[1], s[2], s[3]);
    else if (sample_bytes == 2)
        store_words2(address, pack_halves(s[0], s[1]), pack_halves(s[2], s[3]));
    else
        store_words4(address, *samples);
}

INLINE void store_channel(const struct strip *strip, const struct sink *sink, int32_t y,
                          const struct words4 *samples)
{
    const uint64_t address = sample_address(sink, strip->x, y - strip->rows.start);
    if (sink->pixel_pitch == sink->sample_bytes && stores_whole_words(strip, address, sink->sample_bytes)) {
        store_four(address, sink->sample_bytes, samples);
    } else if (sink->pixel_pitch) {
        UNROLL
        for (uint32_t i = 0; i < LANE_COLUMNS; i++)
            if (strip->stored >> i & 1U)
                store_sample(address + (uint64_t)i * sink->pixel_pitch, sink->sample_bytes, samples->word[i]);
    }
}

/*
 * Four of the samples that `count` interleaved channels make. For three:
 *
 *     | part 0      | part 1      | part 2      |
 *     | R0 G0 B0 R1 | G1 B1 R2 G2 | B2 R3 G3 B3 |
 */
INLINE struct words4 interleaved_part(const struct words4 *channels, uint32_t count, uint32_t part)
{
    struct words4 samples;
    UNROLL
    for (uint32_t i = 0; i < LANE_COLUMNS; i++) {
        const uint32_t sample = LANE_COLUMNS * part + i;
        samples.word[i] = channels[sample % count].word[sample / count];
    }
    return samples;
}

/* Stores three interleaved channels as twelve consecutive samples. Returns false if they are not aligned. */
INLINE bool store_interleaved(const struct strip *strip, const struct sink *sink, int32_t y,
                              const struct words4 *channels)
{
    const uint64_t address = sample_address(sink, strip->x, y - strip->rows.start);
    if (!stores_whole_words(strip, address, sink->sample_bytes))
        return false;
    UNROLL
    for (uint32_t part = 0; part < 3; part++) {
        const struct words4 samples = interleaved_part(channels, 3, part);
        store_four(address + (uint64_t)part * LANE_COLUMNS * sink->sample_bytes, sink->sample_bytes,
                   &samples);
    }
    return true;
}

/*
 * The commonest destinations have a short way: packed rows of 8 or 16 bits at the file's own depth, of which
 * this lane's part is whole and aligned.
 */
enum short_way {
    NO_SHORT_WAY,
    SHORT_WAY_BYTES,
    SHORT_WAY_HALVES
};

struct short_sink {
    enum short_way way;
    struct column rows; /* of this lane's first sample */
    int32_t highest;
    uint32_t level_shifts; /* of all the samples in a word */
};

INLINE struct short_sink short_sink_of(const struct strip *strip, const struct sink *sink, bool is_packed)
{
    const uint64_t address = sample_address(sink, strip->x, 0);
    const bool is_bytes = sink->sample_bytes == 1 && sink->highest == INT8_MAX;
    const bool suits = is_packed && !sink->flags && sink->row_pitch <= UINT32_MAX &&
                       stores_whole_words(strip, address | sink->row_pitch, sink->sample_bytes);
    const struct short_sink result = {!suits                    ? NO_SHORT_WAY
                                      : is_bytes                ? SHORT_WAY_BYTES
                                      : sink->sample_bytes == 2 ? SHORT_WAY_HALVES
                                                                : NO_SHORT_WAY,
                                      {address, (uint32_t)sink->row_pitch},
                                      sink->highest,
                                      is_bytes ? sink->level_shift * 0x01010101U : sink->level_shift};
    return result;
}

/* Rounds and clamps to a signed byte. */
INLINE uint32_t byte_sample(enum sample_type type, uint32_t sample)
{
#if defined(ON_DEVICE)
    if (type == FLOAT_SAMPLES) {
        asm("cvt.rni.s8.f32 %0, %1;" : "=r"(sample) : "f"(bits_float(sample)));
        return sample;
    }
#endif
    return (uint32_t)clamp_i32(type == FLOAT_SAMPLES ? round_sample(bits_float(sample)) : (int32_t)sample,
                               INT8_MIN, INT8_MAX);
}

INLINE void store_short_way(const struct short_sink *sink, enum short_way way, enum sample_type type,
                            uint32_t row, const struct words4 *channels, uint32_t count)
{
    const uint64_t address = row_address(sink->rows, row);
    struct sink form;
    form.highest = sink->highest;
    form.level_shift = sink->level_shifts;
    UNROLL
    for (uint32_t part = 0; part < count; part++) {
        struct words4 samples = interleaved_part(channels, count, part);
        uint32_t *s = samples.word;
        UNROLL
        for (uint32_t i = 0; i < LANE_COLUMNS; i++)
            s[i] = way == SHORT_WAY_BYTES ? byte_sample(type, s[i]) : integer_sample(&form, type, s[i]);
        if (way == SHORT_WAY_BYTES) /* adding 128 to a byte flips its top bit */
            AT(uint32_t, address)[part] = pack_bytes(s[0], s[1], s[2], s[3]) ^ sink->level_shifts;
        else
            store_four(address + part * sizeof(struct words2), 2, &samples);
    }
}

#endif
