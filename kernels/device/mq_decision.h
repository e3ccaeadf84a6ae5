/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * One decision of the MQ decoder (C.3.2), for both classic kernels. A and C are in the high halves of words.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_MQ_DECISION_H
#define J2KCUDA_KERNELS_DEVICE_MQ_DECISION_H

#include "device/primitives.h"
#include "jobs/tables.h"

#define FULL_INTERVAL 0x80000000U

/* Below this, the decoder renormalises and the context's state moves on. */
INLINE bool is_short(uint32_t interval)
{
    return (int32_t)interval >= 0;
}

/*
 * Narrows the interval, short of renormalising, and returns the symbol. `likely` is not 0 if the likelier one
 * is 1. `*chosen` is the first of `choices` if that one came, and else the second.
 */
INLINE bool mq_decide(uint32_t *interval, uint32_t *code, uint32_t state, uint32_t likely,
                      struct words2 choices, uint32_t *chosen)
{
    const uint32_t estimate = state & ~(uint32_t)MQ_OFFSET;
    const uint32_t rest = *interval - estimate;
    uint32_t symbol;
#if defined(ON_DEVICE) /* the compiler makes more instructions of the same in C */
    asm("{ .reg .pred in_estimate, unlikely, one;"
        "  setp.lt.u32 in_estimate, %3, %4;"
        "  setp.lt.xor.u32 unlikely, %5, %4, in_estimate;"
        "  selp.b32 %0, %4, %5, in_estimate;"
        "  selp.b32 %1, %8, %7, unlikely;"
        "  setp.ne.xor.u32 one, %6, 0, unlikely;"
        "  selp.b32 %2, 1, 0, one; }"
        : "=r"(*interval), "=r"(*chosen), "=r"(symbol)
        : "r"(*code), "r"(estimate), "r"(rest), "r"(likely), "r"(choices.word[0]), "r"(choices.word[1]));
#else
    const bool in_estimate = *code < estimate;
    const bool unlikely = in_estimate != (rest < estimate); /* the larger part goes to the likelier symbol */
    *interval = in_estimate ? estimate : rest;
    *chosen = choices.word[unlikely];
    symbol = unlikely != (likely != 0);
#endif
    *code = min_u32(*code, *code - estimate); /* inside the estimate, the difference wraps */
    return symbol != 0;
}

#endif
