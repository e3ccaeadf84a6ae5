/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The MQ arithmetic decoder of classic blocks, and the raw bits that replace it in bypass mode. */
#ifndef J2KCUDA_BACKEND_CPU_MQ_H
#define J2KCUDA_BACKEND_CPU_MQ_H

#include "common/classic_checks.h"
#include "jobs/tables.h"

#include <string.h>

struct mq_decoder {
    uint32_t interval; /* A */
    uint32_t code;     /* C */
    uint32_t shifts;   /* CT: left before `code` needs another byte */
    uint32_t last_byte;
    uint32_t ahead;        /* the byte at `next`, loaded early; 0xFF past the end */
    uint32_t next, length; /* `next` goes on counting past the end */
    const uint8_t *bytes;
    const struct classic_tables *tables;
    uint32_t *contexts; /* each holds its state */
};

INLINE void mq_reset_contexts(struct mq_decoder *mq)
{
    memcpy(mq->contexts, mq->tables->first_states, CLASSIC_CONTEXTS * sizeof *mq->contexts);
}

INLINE void mq_advance(struct mq_decoder *mq)
{
    mq->last_byte = mq->ahead;
    mq->next++;
    mq->ahead = mq->next < mq->length ? mq->bytes[mq->next] : 0xFFU;
}

INLINE void mq_feed(struct mq_decoder *mq)
{
    const bool stuffed = mq->last_byte == 0xFF;
    if (stuffed && mq->ahead > 0x8F) { /* a marker or the end: ones from here on */
        mq->code += 0xFF00U;
        mq->shifts = 8;
        mq->next += mq->next >= mq->length ? 1U : 0U;
        return;
    }
    mq->code += mq->ahead << (stuffed ? 9 : 8);
    mq->shifts = stuffed ? 7U : 8U;
    mq_advance(mq);
}

INLINE void mq_open_segment(struct mq_decoder *mq, const uint8_t *start, uint32_t length, bool raw)
{
    mq->bytes = start;
    mq->next = 0;
    mq->length = length;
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
    uint32_t *entry = mq->contexts + context;
    const uint32_t state = *entry;
    const uint32_t estimate = state >> MQ_ESTIMATE_SHIFT;
    const uint32_t rest = mq->interval - estimate;
    const bool in_estimate = mq->code >> 16 < estimate;
    const bool unlikely = in_estimate != (rest < estimate); /* the larger part goes to the likelier symbol */
    mq->interval = in_estimate ? estimate : rest;
    mq->code -= in_estimate ? 0U : estimate << 16;
    if (mq->interval < 0x8000) {
        *entry = mq->tables->successors[(state & MQ_OFFSET) / sizeof(struct words2)].word[unlikely];
        mq_renormalise(mq);
    }
    return (state >> MQ_LIKELY_SHIFT & 1U) ^ (unlikely ? 1U : 0U);
}

INLINE void mq_feed_raw(struct mq_decoder *mq)
{
    if (mq->shifts == 0) {
        mq->shifts = mq->last_byte == 0xFF && mq->next < mq->length ? 7U : 8U;
        mq_advance(mq);
    }
}

INLINE uint32_t mq_raw_bit(struct mq_decoder *mq)
{
    mq_feed_raw(mq);
    return mq->last_byte >> --mq->shifts & 1U;
}

INLINE struct segment_end mq_segment_end(struct mq_decoder *mq, bool raw)
{
    if (raw)
        mq_feed_raw(mq);
    const uint32_t held = raw ? mq->shifts : CODE_BITS + mq->shifts;
    return (struct segment_end){mq->next >= mq->length, (int32_t)(held - 8U * (mq->next - mq->length)),
                                raw ? (mq->last_byte & low_mask(held)) << (CODE_BITS - held)
                                    : mq->code >> 16};
}

#endif
