/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The MEL run-length code of an HT cleanup segment, expanded into a queue of one-bit events. */
#ifndef J2KCUDA_KERNELS_COMMON_HT_MEL_H
#define J2KCUDA_KERNELS_COMMON_HT_MEL_H

#include "jobs/portable.h"

#define MEL_TOP_STATE 12U
#define MEL_EXPONENTS UINT64_C(0x5433222111000) /* a nibble for each state */

struct mel_reader {
    uint64_t events; /* the next one lowest */
    uint32_t event_count;
    uint32_t state;
    uint32_t bits, bit_count; /* the next one is bit `bit_count - 1` */
    const uint8_t *next;
    uint32_t remaining; /* bytes from `next` to the segment's last, which counts as 0xFF and is never read */
    uint32_t ahead;     /* the byte at `next` */
    bool after_ff;
};

INLINE void mel_open(struct mel_reader *mel, const uint8_t *suffix, uint32_t length)
{
    mel->events = 0;
    mel->event_count = 0;
    mel->state = 0;
    mel->bits = 0;
    mel->bit_count = 0;
    mel->next = suffix;
    mel->remaining = length - 1U;
    mel->ahead = *suffix;
    mel->after_ff = false;
}

INLINE void mel_take_byte(struct mel_reader *mel)
{
    /* The low nibble of the last byte but one belongs to the suffix length, and reads as ones. */
    const uint32_t byte = mel->ahead | (mel->remaining == 1 ? 0x0FU : 0U);
    const uint32_t width = mel->after_ff ? 7U : 8U;
    mel->bits = mel->bits << width | (byte & low_mask(width));
    mel->bit_count += width;
    mel->after_ff = byte == 0xFF;
    if (mel->remaining > 1) {
        mel->remaining--;
        mel->ahead = *++mel->next;
    } else {
        mel->ahead = 0xFF;
    }
}

/*
 * Makes at least `wanted` events ready, up to 32. Decoding ahead keeps the use of an event free of branches.
 */
INLINE void mel_fill(struct mel_reader *mel, uint32_t wanted)
{
    NO_UNROLL
    while (mel->event_count < wanted) {
        if (mel->bit_count < 6)
            mel_take_byte(mel);
        const uint32_t exponent = (uint32_t)(MEL_EXPONENTS >> (4U * mel->state)) & 7U;
        mel->bit_count--;
        if (mel->bits >> mel->bit_count & 1U) {
            mel->event_count += 1U << exponent;
            mel->state = min_u32(mel->state + 1U, MEL_TOP_STATE);
        } else {
            mel->bit_count -= exponent;
            mel->event_count += mel->bits >> mel->bit_count & low_mask(exponent);
            mel->events |= UINT64_C(1) << mel->event_count++;
            mel->state = max_u32(mel->state, 1U) - 1U;
        }
    }
}

/* Returns the next event, and uses it up if `take` is set. */
INLINE bool mel_event(struct mel_reader *mel, bool take)
{
    const bool event = mel->events & 1U;
    mel->events >>= take ? 1U : 0U;
    mel->event_count -= take ? 1U : 0U;
    return event;
}

#endif
