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

INLINE struct filter filter_9_7(void)
{
    const float alpha = -1.586134342059924F;
    const float beta = -0.052980118572961F;
    const float gamma = 0.882911075530934F;
    const float delta = 0.443506852043971F;
    const struct filter filter = {4, {delta, gamma, beta, alpha}, 4, FLOAT_SAMPLES, 1.230174104914001};
    return filter;
}

#endif
