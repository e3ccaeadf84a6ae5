/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The arithmetic of the inverse wavelets. The GPU and the CPU both use it, without fused multiply-add, and so
 * agree to the bit. A sample is 32 bits: an integer for 5/3 and a float for 9/7.
 */
#ifndef J2KCUDA_KERNELS_COMMON_LIFTING_H
#define J2KCUDA_KERNELS_COMMON_LIFTING_H

#include "jobs/pixel_job.h"

#define MAX_LIFTING_STEPS 4

/* Steps alternate between even and odd samples, even first. Each also reaches one sample further. */
INLINE int32_t lifting_steps(bool reversible)
{
    return reversible ? 2 : MAX_LIFTING_STEPS;
}

/* floor((a + b) / 2), without the overflow that 31-bit coefficients could cause. */
INLINE int32_t floor_mean(uint32_t a, uint32_t b)
{
    return (int32_t)(a & b) + ((int32_t)(a ^ b) >> 1);
}

/* Applies step number `step` to `sample`, whose neighbours are `a` and `b`. */
INLINE uint32_t lift(bool reversible, int32_t step, uint32_t sample, uint32_t a, uint32_t b)
{
    if (reversible) {
        const int32_t mean = floor_mean(a, b);
        return step == 0 ? sample - (uint32_t)(mean - (mean >> 1)) : sample + (uint32_t)mean;
    }
    const float weight = step == 0   ? 0.443506852043971F
                         : step == 1 ? 0.882911075530934F
                         : step == 2 ? -0.052980118572961F
                                     : -1.586134342059924F;
    return float_bits(bits_float(sample) - weight * (bits_float(a) + bits_float(b)));
}

/* A stored coefficient as the filter takes it. `is_float` says that it comes from the level below. */
INLINE uint32_t dequantise(bool reversible, bool is_float, uint32_t stored, float scale)
{
    if (reversible)
        return stored;
    return float_bits((is_float ? bits_float(stored) : (float)(int32_t)stored) * scale);
}

/*
 * The index, within its subband's part of the window, of the coefficient at `position`, mirrored at the ends.
 * A window of one sample has an empty band that reads as zeros. Filtering that gives just what the standard
 * asks for such a line: the sample itself at an even position, and half of it at an odd one.
 */
INLINE uint32_t band_index(const struct wavelet_axis *axis, int32_t position)
{
    const int32_t offset = position - axis->origin;
    const uint32_t last = (uint32_t)axis->length - 1U;
    uint32_t index = (uint32_t)(offset < 0 ? -offset : offset);
    if (index > last) {
        if (index > 2U * last)
            index = last ? index % (2U * last) : 0U;
        index = min_u32(index, 2U * last - index);
    }
    return index / 2U;
}

/* The index of the nearest sample of a window that is not filtered. */
INLINE uint32_t nearest_index(const struct wavelet_axis *axis, int32_t position)
{
    return (uint32_t)clamp_i32(position - axis->origin, 0, axis->length - 1);
}

/* Where unit number `index` along an axis starts. */
INLINE int32_t unit_start(const struct wavelet_axis *axis, uint32_t index, uint32_t size)
{
    return (axis->start & ~1) + (int32_t)(index * size);
}

#endif
