/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From a block's decoded magnitudes to the coefficients that the wavelet reads. */
#ifndef J2KCUDA_KERNELS_COMMON_COEFFICIENT_H
#define J2KCUDA_KERNELS_COMMON_COEFFICIENT_H

#include "jobs/block_job.h"

/* `doubled` is twice the magnitude, `sign` is 0 or 1, and the result is in two's complement. */
INLINE uint32_t signed_coefficient(const struct block_job *job, uint32_t doubled, uint32_t sign)
{
    const uint32_t magnitude = doubled >> (job->format & FORMAT_FRACTION ? 0U : 1U);
    return sign ? 0U - magnitude : magnitude;
}

/* The middle of the interval that a non-zero `magnitude`, decoded down to `plane`, stands for. */
INLINE uint32_t midpoint_coefficient(const struct block_job *job, uint32_t magnitude, uint32_t plane,
                                     uint32_t sign)
{
    uint32_t doubled = (2U * magnitude + 1U) << plane;
    if (doubled >> 1 >> job->roi_shift) /* inside the region of interest, or there is none */
        doubled = doubled >> job->roi_shift | (plane < job->roi_shift ? 1U : 0U);
    return signed_coefficient(job, doubled, sign);
}

/* If a classic block's data ends with a significance pass, older samples have no bit in the last plane. */
INLINE uint32_t classic_lag(const struct block_job *job, bool is_older)
{
    return (job->passes - 1U) % 3U == PASS_SIGNIFICANCE && is_older ? 1U : 0U;
}

/* `magnitude` has a bit for each of a classic block's planes. */
INLINE uint32_t classic_coefficient(const struct block_job *job, uint32_t magnitude, uint32_t sign)
{
    const uint32_t lag = classic_lag(job, magnitude > 1);
    const uint32_t plane = job->plane + 1U - classic_plane_count(job) + lag;
    return magnitude ? midpoint_coefficient(job, magnitude >> lag, plane, sign) : 0U;
}

/* An HT sample's `value` is its MagSgn bits: the sign lowest, then the magnitude less one. */
INLINE uint32_t ht_magnitude(uint32_t value)
{
    return (value >> 1) + 1U;
}

/* Whether an HT block has only a cleanup pass and no region of interest, as nearly all do. */
INLINE bool ht_is_plain(const struct block_job *job)
{
    return job->passes == 1 && job->roi_shift == 0;
}

/* The coefficient of a sample in a plain block. `significant` is 1, or else it and `value` are 0. */
INLINE uint32_t ht_plain_coefficient(const struct block_job *job, uint32_t significant, uint32_t value)
{
    /* Twice the magnitude and one more for the midpoint, without a branch: that one replaces the sign. */
    const uint32_t doubled = (value | significant) + 2U * significant;
    return signed_coefficient(job, doubled << job->plane, value & 1U);
}

/* The coefficient of any sample. Bits 0 and 16 of `refinement` are the sample's, from its group's word. */
INLINE uint32_t ht_coefficient(const struct block_job *job, bool significant, uint32_t value,
                               uint32_t refinement)
{
    if (!significant)
        return refinement & 1U ? midpoint_coefficient(job, 1, job->plane - 1U, refinement >> 16 & 1U) : 0U;
    if (job->passes < 3)
        return midpoint_coefficient(job, ht_magnitude(value), job->plane, value & 1U);
    return midpoint_coefficient(job, 2U * ht_magnitude(value) + (refinement & 1U), job->plane - 1U,
                                value & 1U);
}

/* The group word of the quad at (x, y), shifted so that its first sample's bits are 0 and 16. */
INLINE uint32_t ht_quad_refinement(const struct block_job *job, const uint32_t *state, uint32_t x, uint32_t y)
{
    if (job->passes == 1)
        return 0;
    const uint32_t group_word = state[ht_quad_words(job) + y / 4U * ht_row_words(job->width) + x / 4U];
    const uint32_t first_sample = x % 4U * 4U + y % 4U;
    return group_word >> first_sample;
}

/* Where sample `index` of a quad, counted by columns, lies in that shifted word. */
INLINE uint32_t ht_refinement_shift(uint32_t index)
{
    return index / 2U * 4U + index % 2U;
}

/* The number of bits that an HT block's cleanup magnitudes may have. */
INLINE uint32_t ht_magnitude_bits(const struct block_job *job)
{
    return job->top_plane + 1U - job->plane;
}

/* The samples of the quad at (x, y) that hang over the block's edge. */
INLINE uint32_t ht_overhang(const struct block_job *job, uint32_t x, uint32_t y)
{
    const uint32_t right_column = 0xCU;
    const uint32_t bottom_row = 0xAU;
    return (x + 1U >= job->width ? right_column : 0U) | (y + 1U >= job->height ? bottom_row : 0U);
}

/* The bound on a quad's exponents. `above` is the OR of the values of the four nearest samples above it. */
INLINE uint32_t ht_exponent_bound(uint32_t significance, uint32_t residual, uint32_t above)
{
    const bool has_several = significance & (significance - 1U);
    const uint32_t kappa = has_several ? highest_one(above | 2U) : 1U; /* at least 1 */
    return residual + kappa;
}

INLINE void store_coefficient(const struct block_job *job, uint32_t x, uint32_t y, uint32_t value)
{
    const uint64_t index = (uint64_t)y * job->stride + x;
    if (job->format & FORMAT_NARROW)
        AT(uint16_t, job->output)[index] = (uint16_t)value;
    else
        AT(uint32_t, job->output)[index] = value;
}

#endif
