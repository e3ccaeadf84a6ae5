/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The inverse wavelet filters, as lifting steps.
 *
 * Functions that take a filter are inlined and get it by value. Given a constant, the compiler then unrolls
 * the steps and leaves the code of that filter alone. So a job's flags choose it once, outside the loops.
 */
#ifndef J2KCUDA_KERNELS_JOBS_FILTER_H
#define J2KCUDA_KERNELS_JOBS_FILTER_H

#include "jobs/portable.h"

/* The largest of any filter. */
#define MAX_LIFTING_STEPS 4
#define MAX_FILTER_REACH 4

/* What the 32 bits of a sample hold, from dequantisation until it is stored. */
enum sample_type {
    INTEGER_SAMPLES,
    FLOAT_SAMPLES
};

/*
 * Steps come in pairs: the first changes the even samples and the second the odd ones. Each subtracts from a
 * sample its weight times the sum of the sample's two neighbours, and so reaches one sample further.
 */
struct filter {
    int32_t steps;
    float weights[MAX_LIFTING_STEPS];
    int32_t reach; /* the furthest that a coefficient lies from a sample that it affects */
    enum sample_type sample_type;
    double low_pass_gain; /* K, which the host makes part of each subband's scale */
};

INLINE struct filter filter_5_3(void)
{
    const struct filter filter = {2, {0.25F, -0.5F, 0, 0}, 2, INTEGER_SAMPLES, 1.0};
    return filter;
}

#define ALPHA_9_7 (-1.586134342059924)
#define BETA_9_7 (-0.052980118572961)
#define GAMMA_9_7 0.882911075530934
#define DELTA_9_7 0.443506852043971
#define GAIN_9_7 1.230174104914001

INLINE struct filter filter_9_7(void)
{
    const struct filter filter = {4,
                                  {(float)DELTA_9_7, (float)GAMMA_9_7, (float)BETA_9_7, (float)ALPHA_9_7},
                                  4,
                                  FLOAT_SAMPLES,
                                  GAIN_9_7};
    return filter;
}

/* Any symmetric filter with one weight to a step, as an ATK segment gives it. Steps alternate as above. */
#define MAX_GENERAL_STEPS 8U

/* An integer filter's step subtracts floor((weight * sum + offset) / 2^shift), and its weight is whole. */
struct lifting_step {
    double weight;
    int32_t offset;
    uint32_t shift;
};

struct general_filter {
    struct lifting_step steps[MAX_GENERAL_STEPS];
    double low_pass_gain;
    uint32_t step_count;
    uint32_t sample_type; /* enum sample_type */
};

/* What the host's planning takes from a general filter. Its gains are left to the kernel. */
INLINE struct filter outline_of(const struct general_filter *general)
{
    const struct filter filter = {
        0, {0, 0, 0, 0}, (int32_t)general->step_count, (enum sample_type)general->sample_type, 1.0};
    return filter;
}

#endif
