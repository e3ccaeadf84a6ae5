/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The MQ arithmetic decoder of classic blocks, and the raw bits that replace it in bypass mode. */
#ifndef J2KCUDA_KERNELS_COMMON_MQ_H
#define J2KCUDA_KERNELS_COMMON_MQ_H

#include "jobs/portable.h"
#include "jobs/tables.h"

struct mq_decoder {
    uint32_t interval; /* A */
    uint32_t code;     /* C */
    uint32_t shifts;   /* CT: left before `code` needs another byte */
    uint32_t last_byte;
    uint32_t ahead; /* the byte at `next`, loaded early; 0xFF past the end */
    const uint8_t *next, *end;
    const uint32_t *states;
    uint32_t *contexts; /* each holds its entry of `states` */
    uint32_t context_stride;
};

/* A decoder that keeps its contexts `stride` words apart, and has no segment yet. */
INLINE struct mq_decoder mq_with_contexts(uint32_t *contexts, uint32_t stride)
{
    struct mq_decoder mq = {0, 0, 0, 0, 0, NULL, NULL, NULL, NULL, stride};
    mq.contexts = contexts;
    return mq;
}

INLINE void mq_reset_contexts(struct mq_decoder *mq)
{
    NO_UNROLL
    for (uint32_t context = 0; context < CLASSIC_CONTEXTS; context++) {
        const uint32_t state = context == 0                 ? 4U
                               : context == CONTEXT_RUN     ? 3U
                               : context == CONTEXT_UNIFORM ? 46U
                                                            : 0U;
        mq->contexts[(size_t)context * mq->context_stride] = mq->states[(size_t)2U * state];
    }
}

INLINE void mq_advance(struct mq_decoder *mq)
{
    mq->last_byte = mq->ahead;
    mq->next += mq->next < mq->end ? 1 : 0;
    mq->ahead = mq->next < mq->end ? *mq->next : 0xFFU;
}

INLINE void mq_feed(struct mq_decoder *mq)
{
    const bool stuffed = mq->last_byte == 0xFF;
    if (stuffed && mq->ahead > 0x8F) { /* a marker or the end: ones from here on */
        mq->code += 0xFF00U;
        mq->shifts = 8;
        return;
    }
    mq->code += mq->ahead << (stuffed ? 9 : 8);
    mq->shifts = stuffed ? 7U : 8U;
    mq_advance(mq);
}

INLINE void mq_open_segment(struct mq_decoder *mq, const uint8_t *start, uint32_t length, bool raw)
{
    mq->next = start;
    mq->end = start + length;
    mq->ahead = length ? *start : 0xFFU;
    mq->last_byte = 0;
    mq->shifts = 0;
    if (raw)
        return;
    mq->code = mq->ahead << 16;
    mq_advance(mq);
    mq_feed(mq);
    mq->code <<= 7;
    mq->shifts -= 7U;
    mq->interval = 0x8000;
}

INLINE void mq_renormalise(struct mq_decoder *mq)
{
    uint32_t shift = leading_zeros(mq->interval) - 16U;
    mq->interval <<= shift;
    NO_UNROLL
    while (shift > mq->shifts) {
        mq->code <<= mq->shifts;
        shift -= mq->shifts;
        mq_feed(mq);
    }
    mq->code <<= shift;
    mq->shifts -= shift;
}

INLINE uint32_t mq_decode(struct mq_decoder *mq, uint32_t context)
{
    uint32_t *entry = mq->contexts + (size_t)context * mq->context_stride;
    const uint32_t state = *entry;
    const uint32_t estimate = state >> MQ_ESTIMATE_SHIFT;
    const uint32_t rest = mq->interval - estimate;
    const bool in_estimate = mq->code >> 16 < estimate;
    const bool unlikely = in_estimate != (rest < estimate); /* the larger part goes to the likelier symbol */
    mq->interval = in_estimate ? estimate : rest;
    mq->code -= in_estimate ? 0U : estimate << 16;
    if (mq->interval < 0x8000) {
        *entry = mq->states[state >> (unlikely ? MQ_NEXT_LPS_SHIFT : MQ_NEXT_MPS_SHIFT) & 0x7FU];
        mq_renormalise(mq);
    }
    return (state & 1U) ^ (unlikely ? 1U : 0U);
}

INLINE uint32_t mq_raw_bit(struct mq_decoder *mq)
{
    if (mq->shifts == 0) {
        mq->shifts = mq->last_byte == 0xFF ? 7U : 8U;
        mq_advance(mq);
    }
    return mq->last_byte >> --mq->shifts & 1U;
}

#endif
