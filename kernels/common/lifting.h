/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The arithmetic of the inverse wavelets. The GPU and the CPU both use it, without fused multiply-add, and so
 * agree to the bit.
 */
#ifndef J2KCUDA_KERNELS_COMMON_LIFTING_H
#define J2KCUDA_KERNELS_COMMON_LIFTING_H

#include "jobs/filter.h"
#include "jobs/pixel_job.h"

/* floor((a + b) / 2), without the overflow that 31-bit coefficients could cause. */
INLINE int32_t floor_mean(uint32_t a, uint32_t b)
{
    return (int32_t)(a & b) + ((int32_t)(a ^ b) >> 1);
}

/* weight * (a + b), with halves rounded up. Integer filters have only the weights 1/4 and -1/2. */
INLINE uint32_t rounded_product(float weight, uint32_t a, uint32_t b)
{
    const int32_t mean = floor_mean(a, b);
    const int32_t half_mean_rounded_up = mean - (mean >> 1);
    return weight == 0.25F ? (uint32_t)half_mean_rounded_up : 0U - (uint32_t)mean;
}

/* Applies step number `step` to `sample`, whose neighbours are `a` and `b`. */
INLINE uint32_t lift(struct filter filter, int32_t step, uint32_t sample, uint32_t a, uint32_t b)
{
    const float weight = filter.weights[step];
    if (filter.sample_type == INTEGER_SAMPLES)
        return sample - rounded_product(weight, a, b);
    return float_bits(bits_float(sample) - weight * (bits_float(a) + bits_float(b)));
}

/* A stored coefficient as the filter takes it. `is_float` says that it comes from the level below. */
INLINE uint32_t dequantise(struct filter filter, bool is_float, uint32_t stored, float scale)
{
    if (filter.sample_type == INTEGER_SAMPLES)
        return stored;
    return float_bits((is_float ? bits_float(stored) : (float)(int32_t)stored) * scale);
}

/* The index in the window of what lies at `position`, mirrored at the ends. */
INLINE uint32_t mirrored_index(const struct wavelet_axis *axis, int32_t position)
{
    const int32_t offset = position - axis->origin;
    const uint32_t last = (uint32_t)axis->length - 1U;
    uint32_t index = (uint32_t)(offset < 0 ? -offset : offset);
    if (index > last) {
        const uint32_t period = 2U * last; /* 0 1 2 3 2 1 | 0 1 2 3 2 1 */
        if (index > period)
            index = last ? index % period : 0U;
        index = min_u32(index, period - index);
    }
    return index;
}

/*
 * The same within its subband's part of the window. A window of one sample has an empty band that reads as
 * zeros. Filtering that gives just what the standard asks for such a line: the sample itself at an even
 * position, and half of it at an odd one.
 */
INLINE uint32_t band_index(const struct wavelet_axis *axis, int32_t position)
{
    return mirrored_index(axis, position) / 2U;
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
