/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From the last wavelet level's output to the caller's samples. The GPU and the CPU both use it. */
#ifndef J2KCUDA_KERNELS_COMMON_PIXELS_H
#define J2KCUDA_KERNELS_COMMON_PIXELS_H

#include "common/floats.h"
#include "common/lifting.h"

/* Turns luma and two chroma samples into red, green and blue, in place: the RCT for integers, or the ICT. */
INLINE void undo_component_transform(enum sample_type type, uint32_t *first, uint32_t *second,
                                     uint32_t *third)
{
    if (type == INTEGER_SAMPLES) {
        const uint32_t green = *first - (uint32_t)(floor_mean(*second, *third) >> 1);
        *first = *third + green;
        *third = *second + green;
        *second = green;
        return;
    }
    const float luma = bits_float(*first);
    const float blue = bits_float(*second);
    const float red = bits_float(*third);
    *first = float_bits(luma + 1.402F * red);
    *second = float_bits(luma - 0.344136F * blue - 0.714136F * red);
    *third = float_bits(luma + 1.772F * blue);
}

/* Rounds, clamps and level-shifts a sample. That is all that a sink without flags needs. */
INLINE uint32_t integer_sample(const struct sink *sink, enum sample_type type, uint32_t sample)
{
    const int32_t rounded = type == INTEGER_SAMPLES ? (int32_t)sample : round_sample(bits_float(sample));
    return (uint32_t)clamp_i32(rounded, -sink->highest - 1, sink->highest) + sink->level_shift;
}

INLINE uint32_t float_sample(const struct sink *sink, uint32_t sample)
{
    float value = sink->flags & SINK_FROM_UNSIGNED ? (float)sample : (float)(int32_t)sample;
    if (sink->flags & SINK_FROM_FLOAT_BITS)
        value = sink->depth == 16 ? half_to_float(sample) : bits_float(sample);
    value = value * sink->scale + sink->bias;
    return sink->sample_bytes == 2 ? float_to_half(value) : canonical_float_bits(value);
}

/* Applies a sink's flags to the result of integer_sample(). */
INLINE uint32_t convert_sample(const struct sink *sink, uint32_t sample)
{
    const uint32_t spare_bits = 32U - sink->depth;
    if ((sink->flags & SINK_UNDO_NLT) && (int32_t)sample < 0)
        sample ^= (uint32_t)sink->highest;
    if (sink->flags & SINK_TO_UNSIGNED)
        sample = sample << spare_bits >> spare_bits;
    if (sink->flags & SINK_TO_SIGNED)
        sample = (uint32_t)((int32_t)(sample << spare_bits) >> spare_bits);
    return sink->flags & SINK_TO_FLOAT ? float_sample(sink, sample) : sample;
}

/* The address of the sample `x` pixels right of the sink's first, and `y` rows down. */
INLINE uint64_t sample_address(const struct sink *sink, int32_t x, int32_t y)
{
    return sink->address + (uint32_t)y * sink->row_pitch + (uint64_t)((int64_t)x * sink->pixel_pitch);
}

INLINE void store_sample(uint64_t address, uint32_t sample_bytes, uint32_t sample)
{
    if (sample_bytes == 1)
        *AT(uint8_t, address) = (uint8_t)sample;
    else if (sample_bytes == 2)
        *AT(uint16_t, address) = (uint16_t)sample;
    else
        *AT(uint32_t, address) = sample;
}

#endif
