/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From an HT block's streams of bits to its bytes: stuffing, MEL and termination (T.814 Annex F). */
#ifndef J2KCUDA_KERNELS_COMMON_HT_CODE_BYTES_H
#define J2KCUDA_KERNELS_COMMON_HT_CODE_BYTES_H

#include "common/ht_code_pair.h"

/* VLC starts with four ones, in the place of the low bits of Scup. */
#define VLC_PLACEHOLDER 0xFU
#define VLC_PLACEHOLDER_BITS 4U

/* A block's streams, in words: 30 bits of VLC a pair with stuffing, and up to 1,280 events. */
#define MOST_VLC_WORDS 528U
#define MOST_EVENT_WORDS 48U

enum direction {
    FORWARDS, /* MagSgn and SigProp */
    BACKWARDS /* VLC */
};

/* How far a stream has been cut into bytes. */
struct cutter {
    uint32_t position; /* in its bits */
    uint32_t length;   /* of the bytes */
    uint32_t previous; /* the last of them */
};

INLINE struct cutter first_cutter(enum direction direction)
{
    const struct cutter cutter = {0, 0, direction == BACKWARDS ? 0xFFU : 0U};
    return cutter;
}

/* How many of `bits` the byte after `previous` takes. */
INLINE uint32_t byte_width(enum direction direction, uint32_t previous, uint32_t bits)
{
    const bool is_stuffed =
        direction == FORWARDS ? previous == 0xFFU : previous > 0x8FU && (bits & 0x7FU) == 0x7FU;
    return is_stuffed ? 7U : 8U;
}

/* The next four bytes, and how many of the 32 `bits` they take. */
INLINE struct field cut_word(enum direction direction, uint32_t previous, uint32_t bits)
{
    struct field word = {0, 0};
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t width = byte_width(direction, previous, bits);
        previous = bits & low_mask(width);
        bits >>= width;
        word.bits |= previous << 8U * i;
        word.length += width;
    }
    return word;
}

/* Cuts a stream's last bits, which are fewer than 32. Returns those that fill no byte. */
INLINE struct field cut_last_bytes(enum direction direction, struct cutter *cutter, struct field rest,
                                   uint8_t *bytes)
{
    rest.bits &= low_mask(rest.length);
    NO_UNROLL
    for (uint32_t width; rest.length >= (width = byte_width(direction, cutter->previous, rest.bits));) {
        cutter->previous = rest.bits & low_mask(width);
        bytes[cutter->length++] = (uint8_t)cutter->previous;
        rest.bits >>= width;
        rest.length -= width;
    }
    return rest;
}

/* These two return the stream's length. A decoder reads ones after MagSgn, and zeros after SigProp. */
INLINE uint32_t end_magsgn(struct cutter cutter, struct field rest, uint8_t *bytes)
{
    const struct field open = cut_last_bytes(FORWARDS, &cutter, rest, bytes);
    if (open.length > 0) {
        cutter.previous =
            (open.bits | 0xFFU << open.length) & low_mask(byte_width(FORWARDS, cutter.previous, 0));
        bytes[cutter.length++] = (uint8_t)cutter.previous;
    }
    return cutter.length - (cutter.previous == 0xFFU ? 1U : 0U);
}

INLINE uint32_t end_sigprop(struct cutter cutter, struct field rest, uint8_t *bytes)
{
    const struct field open = cut_last_bytes(FORWARDS, &cutter, rest, bytes);
    if (open.length > 0 || cutter.previous == 0xFFU)
        bytes[cutter.length++] = (uint8_t)open.bits;
    return cutter.length;
}

/* MEL's bits come highest first. A stuffed bit counts among those of the open byte. */
struct mel_writer {
    uint8_t *bytes;
    uint32_t length;
    struct field open; /* its last bit is the lowest */
};

INLINE void put_mel_bits(struct mel_writer *mel, uint32_t bits, uint32_t count)
{
    mel->open.bits = mel->open.bits << count | bits;
    mel->open.length += count;
    if (mel->open.length < 8)
        return;
    mel->open.length -= 8U;
    const uint32_t byte = mel->open.bits >> mel->open.length;
    mel->open.bits &= low_mask(mel->open.length);
    mel->open.length += byte == 0xFFU ? 1U : 0U;
    mel->bytes[mel->length++] = (uint8_t)byte;
}

#define MEL_TOP_STATE 12U

INLINE uint32_t mel_run_bits(uint32_t state)
{
    return (uint32_t)(UINT64_C(0x5433222111000) >> 4U * state) & 0xFU;
}

/* The words of `events` are 0 from its last event to the end of the word after that. */
INLINE void code_mel(struct mel_writer *mel, const uint32_t *events, uint32_t count)
{
    NO_UNROLL
    for (uint32_t position = 0, state = 0; position < count;) {
        const uint32_t bits = mel_run_bits(state);
        const uint32_t next = funnel_right(events[position / 32U], events[position / 32U + 1U], position);
        const bool is_cut_short = next & low_mask(1U << bits);
        const uint32_t zeros = is_cut_short ? lowest_one(next) : 0U;
        put_mel_bits(mel, is_cut_short ? zeros : 1U, is_cut_short ? bits + 1U : 1U);
        position += is_cut_short ? zeros + 1U : 1U << bits;
        state = is_cut_short ? max_u32(state, 1U) - 1U : min_u32(state + 1U, MEL_TOP_STATE);
    }
}

/* Adds the open bytes of MEL and VLC, as one if they can share it. VLC has `vlc_length` other bytes. */
INLINE void end_mel_and_vlc(struct mel_writer *mel, struct field vlc, uint32_t vlc_length)
{
    const uint32_t mel_byte = mel->open.bits << (8U - mel->open.length);
    const uint32_t mel_mask = 0xFF00U >> mel->open.length & 0xFFU;
    const uint32_t fused = mel_byte | vlc.bits;
    const bool agree = !((mel_byte ^ vlc.bits) & mel_mask & low_mask(vlc.length));
    if (mel->open.length > 0 && vlc.length > 0 && agree && fused != 0xFFU && vlc_length > 0) {
        mel->bytes[mel->length++] = (uint8_t)fused;
        return;
    }
    if (mel->open.length > 0)
        mel->bytes[mel->length++] = (uint8_t)mel_byte;
    if (vlc.length > 0)
        mel->bytes[mel->length++] = (uint8_t)vlc.bits;
}

/* Ends a cleanup segment of `length` bytes with Scup, the length of all but MagSgn. */
INLINE void store_suffix_length(uint8_t *bytes, uint32_t length, uint32_t scup)
{
    bytes[length - 1U] = (uint8_t)(scup >> 4);
    bytes[length - 2U] = (uint8_t)((bytes[length - 2U] & 0xF0U) | (scup & 0xFU));
}

#endif
