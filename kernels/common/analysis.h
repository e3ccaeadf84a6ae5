/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The arithmetic from stored samples to quantised coefficients (F.4, G.2, G.3). The GPU and the CPU both use
 * it, and so agree to the bit.
 */
#ifndef J2KCUDA_KERNELS_COMMON_ANALYSIS_H
#define J2KCUDA_KERNELS_COMMON_ANALYSIS_H

#include "common/lifting.h"
#include "jobs/analysis_job.h"

/* Gives a value from 0, which has more than the intake's depth if the sample is not valid. */
INLINE uint32_t offset_sample(const struct intake *intake, uint32_t stored)
{
    const uint32_t twos_complement = stored ^ (stored >> 15) * intake->half_mask;
    return (twos_complement ^ intake->sign_bit) - intake->lowest;
}

/* A weighted sum of such values, as the filter takes it. */
INLINE uint32_t component_sample(struct filter filter, const struct intake *intake, uint32_t sum)
{
    return filter.sample_type == INTEGER_SAMPLES ? (uint32_t)((int32_t)sum >> intake->shift)
                                                 : float_bits((float)(int32_t)sum);
}

/* Forward step number `step`, which changes odd samples if it is even. `a` and `b` are the neighbours. */
INLINE uint32_t lift_forwards(struct filter filter, int32_t step, uint32_t sample, uint32_t a, uint32_t b)
{
    if (filter.sample_type == INTEGER_SAMPLES) /* samples of 16 bits leave room for the sum */
        return step == 0 ? sample - (uint32_t)((int32_t)(a + b) >> 1)
                         : sample + (uint32_t)((int32_t)(a + b + 2U) >> 2);
    const float weight = filter.weights[filter.steps - 1 - step];
    return float_bits(bits_float(sample) + weight * (bits_float(a) + bits_float(b)));
}

/*
 * A lone sample at an odd position is to be doubled. The filters do just that if its mirror images at even
 * positions are negated.
 */
INLINE bool is_lone_and_odd(const struct wavelet_axis *axis)
{
    return axis->length == 1 && (axis->origin & 1);
}

INLINE uint32_t negate_sample(struct filter filter, uint32_t sample)
{
    return filter.sample_type == INTEGER_SAMPLES ? 0U - sample : float_bits(-bits_float(sample));
}

/* What a column's filter keeps from one pair of rows to the next: the newest result of each step. */
struct column_filter {
    uint32_t held[MAX_LIFTING_STEPS];
};

/*
 * Takes a column's samples in an odd row and the even row after it. Leaves the low-pass coefficient for
 * `filter.steps` rows before that in `*even`, and the high-pass one below it in `*odd`.
 */
INLINE void filter_column(struct filter filter, struct column_filter *column, uint32_t *odd, uint32_t *even)
{
    uint32_t sample = *odd;
    uint32_t below = *even;
    UNROLL
    for (int32_t step = 0; step < filter.steps; step++) {
        const uint32_t above = column->held[step];
        column->held[step] = below;
        below = lift_forwards(filter, step, sample, above, below);
        sample = above;
    }
    *even = below;
    *odd = column->held[filter.steps - 1];
}

/* A filtered sample as its subband stores it. Quantisation rounds towards zero. */
INLINE uint32_t band_value(struct filter filter, bool is_coded, uint32_t sample, float scale)
{
    if (filter.sample_type == INTEGER_SAMPLES)
        return sample;
    const float scaled = bits_float(sample) * scale;
    return is_coded ? (uint32_t)(int32_t)scaled : float_bits(scaled);
}

/* The first column of unit number `index` in a row of units. */
INLINE int32_t analysis_unit_x(const struct analysis_job *job, uint32_t index, uint32_t columns)
{
    return (job->x.start & -(int32_t)ANALYSIS_COLUMNS) + (int32_t)(index * columns);
}

#endif
