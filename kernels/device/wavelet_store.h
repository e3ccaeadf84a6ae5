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
    if (sample_bytes == 1) {
        *AT(uint32_t, address) = pack_bytes(s[0], s[1], s[2], s[3]);
    } else if (sample_bytes == 2) {
        const struct words2 halves = {{pack_halves(s[0], s[1]), pack_halves(s[2], s[3])}};
        *AT(struct words2, address) = halves;
    } else {
        *AT(struct words4, address) = *samples;
    }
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
 * Stores three interleaved channels as twelve consecutive samples. Returns false if they are not aligned.
 *
 *     | part 0      | part 1      | part 2      |
 *     | R0 G0 B0 R1 | G1 B1 R2 G2 | B2 R3 G3 B3 |
 */
INLINE bool store_interleaved(const struct strip *strip, const struct sink *sink, int32_t y,
                              const struct words4 *channels)
{
    const uint64_t address = sample_address(sink, strip->x, y - strip->rows.start);
    if (!stores_whole_words(strip, address, sink->sample_bytes))
        return false;
    UNROLL
    for (uint32_t part = 0; part < 3; part++) {
        struct words4 samples;
        UNROLL
        for (uint32_t i = 0; i < LANE_COLUMNS; i++) {
            const uint32_t sample = LANE_COLUMNS * part + i;
            samples.word[i] = channels[sample % 3U].word[sample / 3U];
        }
        store_four(address + (uint64_t)part * LANE_COLUMNS * sink->sample_bytes, sink->sample_bytes,
                   &samples);
    }
    return true;
}

#endif
