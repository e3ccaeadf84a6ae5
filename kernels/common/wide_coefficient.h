/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* coefficient.h in 64 bits, for wide blocks. */
#ifndef J2KCUDA_KERNELS_COMMON_WIDE_COEFFICIENT_H
#define J2KCUDA_KERNELS_COMMON_WIDE_COEFFICIENT_H

#include "common/classic_window.h"
#include "common/coefficient.h"

/* Stores the middle of the interval that `magnitude`, decoded down to `plane`, stands for. Zero stays zero.
 */
INLINE void store_wide(const struct block_job *job, uint32_t x, uint32_t y, uint64_t magnitude,
                       uint32_t plane, uint32_t sign)
{
    uint64_t doubled = magnitude ? (2U * magnitude + 1U) << plane : 0U;
    if (doubled >> 1 >> job->roi_shift)
        doubled = doubled >> job->roi_shift | (plane < job->roi_shift ? 1U : 0U);
    const uint64_t value = job->format & FORMAT_FRACTION ? doubled : doubled >> 1;
    AT(uint64_t, job->output)[(uint64_t)y * job->stride + x] = sign ? 0U - value : value;
}

/* `planes` is the first plane's window for the sample's group, and each next is `step` windows on. */
INLINE void store_wide_classic(const struct block_job *job, uint32_t x, uint32_t y, const uint64_t *planes,
                               size_t step, uint64_t negative)
{
    const uint32_t bit = sample_bit(x, y);
    uint64_t magnitude = 0;
    NO_UNROLL
    for (uint32_t plane = 0; plane < classic_plane_count(job); plane++)
        magnitude = magnitude << 1 | (planes[plane * step] >> bit & 1U);
    const uint32_t lag = classic_lag(job, magnitude > 1);
    store_wide(job, x, y, magnitude >> lag, job->plane + 1U - classic_plane_count(job) + lag,
               (uint32_t)(negative >> bit) & 1U);
}

/* Each of `lanes` lanes clears its share of a block of any format. */
INLINE void clear_coefficients(const struct block_job *job, uint32_t lane, uint32_t lanes)
{
    NO_UNROLL
    for (uint32_t i = lane; i < job->width * job->height; i += lanes) {
        if (job->format & FORMAT_WIDE)
            store_wide(job, i % job->width, i / job->width, 0, 0, 0);
        else
            store_coefficient(job, i % job->width, i / job->width, 0);
    }
}

#endif
