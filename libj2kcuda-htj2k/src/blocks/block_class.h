/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Which class a block's job belongs to, and how much scratch it needs. */
#ifndef J2KCUDA_BLOCKS_BLOCK_CLASS_H
#define J2KCUDA_BLOCKS_BLOCK_CLASS_H

#include "block_job.h"

static inline uint8_t ht_block_class(uint32_t width)
{
    return width > 64 ? CLASS_HT_WIDE : width > 32 ? CLASS_HT_64 : width > 16 ? CLASS_HT_32 : CLASS_HT_16;
}

/* Two classes for each doubling of the length, from 32 bytes to 8 KiB. */
static inline uint8_t classic_block_class(uint32_t length)
{
    const uint32_t bounded = min_u32(max_u32(length, 32U), 8191U);
    const uint32_t top = highest_one(bounded);
    return (uint8_t)(CLASS_ZERO - 1U - (2U * (top - 5U) + (bounded >> (top - 1U) & 1U)));
}

static inline uint32_t block_state_units(const struct block_job *job)
{
    if (job->block_class == CLASS_ZERO)
        return 0;
    return divide_up(job->block_class < CLASS_CLASSIC ? ht_state_bytes(job) : classic_state_bytes(job),
                     STATE_UNIT);
}

#endif
