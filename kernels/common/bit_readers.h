/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Serial readers of an HT block's bit streams. None touches a byte outside the range that it is given. */
#ifndef J2KCUDA_KERNELS_COMMON_BIT_READERS_H
#define J2KCUDA_KERNELS_COMMON_BIT_READERS_H

#include "jobs/portable.h"

#define BYTE_TOP_BITS 0x80808080U

/* Marks, in its top bit, each byte of `word` whose low seven bits are all set: only those carry. */
INLINE uint32_t bytes_ending_in_ones(uint32_t word)
{
    return ((word & 0x7F7F7F7FU) + 0x01010101U) & BYTE_TOP_BITS;
}

/* Marks the stuffed bits in four bytes of a forward stream: the top one of each byte that follows 0xFF. */
INLINE uint32_t forward_stuffing(uint32_t word, uint32_t byte_before)
{
    const uint32_t before = word << 8 | byte_before;
    return bytes_ending_in_ones(before) & before;
}

/*
 * The same for a backward stream: the top bit of each byte that ends in seven ones and follows one over 0x8F.
 */
INLINE uint32_t backward_stuffing(uint32_t word, uint32_t byte_before)
{
    const uint32_t before = word << 8 | byte_before;
    const uint32_t candidates = bytes_ending_in_ones(word) & before;
    /* A byte with its top bit is over 0x8F if it has one of the next three, which then carry into the top. */
    const uint32_t next_three = 0x70707070U;
    return candidates & ((before & next_three) + next_three);
}

/* Closes up `word` over the bits marked in `stuffing`, which are rare. */
INLINE uint32_t remove_bits(uint32_t word, uint32_t stuffing)
{
    NO_UNROLL
    while (stuffing) {
        const uint32_t below = low_mask(highest_one(stuffing));
        word = (word & below) | (word >> 1 & ~below);
        stuffing &= below;
    }
    return word;
}

/* Reads VLC or MagRef bits, from high addresses to low, and then zeros. */
struct backward_reader {
    uint64_t bits;
    uint32_t count;
    const uint8_t *start;
    int32_t remaining;    /* bytes not yet in `bits`; negative once zeros have been supplied */
    uint32_t ahead;       /* the next bytes, loaded early so that the wait for them overlaps decoding */
    uint32_t ahead_bytes; /* 4, or 1 near an unaligned end */
    uint32_t last_byte;
};

INLINE void backward_load_ahead(struct backward_reader *reader)
{
    const int32_t remaining = reader->remaining;
    if (remaining >= 4 && ((uintptr_t)(reader->start + remaining) & 3U) == 0) {
        reader->ahead = load_word(reader->start + remaining - 4);
        reader->ahead_bytes = 4;
    } else {
        reader->ahead = remaining > 0 ? (uint32_t)reader->start[remaining - 1] << 24 : 0U;
        reader->ahead_bytes = 1;
    }
}

INLINE void backward_open(struct backward_reader *reader, const uint8_t *start, uint32_t length)
{
    reader->bits = 0;
    reader->count = 0;
    reader->start = start;
    reader->remaining = (int32_t)length;
    reader->last_byte = 0xFF;
    backward_load_ahead(reader);
}

/* Makes at least `wanted` bits ready, up to 32. */
INLINE void backward_fill(struct backward_reader *reader, uint32_t wanted)
{
    NO_UNROLL
    while (reader->count < wanted) {
        const uint32_t word = swap_bytes(reader->ahead);
        const uint32_t width = reader->ahead_bytes * 8U;
        const uint32_t stuffing = backward_stuffing(word, reader->last_byte);
        reader->last_byte = word >> (width - 8U);
        reader->remaining -= (int32_t)reader->ahead_bytes;
        backward_load_ahead(reader);
        reader->bits |= (uint64_t)remove_bits(word, stuffing) << reader->count;
        reader->count += width - count_ones(stuffing);
    }
}

INLINE void backward_skip(struct backward_reader *reader, uint32_t bits)
{
    reader->bits >>= bits;
    reader->count -= bits;
}

/* Whether more bits have been used than the stream holds. */
INLINE bool backward_overran(const struct backward_reader *reader)
{
    return (int32_t)reader->count + 8 * reader->remaining < 0;
}

/* Reads SigProp bits, forwards, and then zeros. */
struct forward_reader {
    uint64_t bits;
    uint32_t count;
    const uint8_t *next, *end;
    bool after_ff;
};

INLINE void forward_open(struct forward_reader *reader, const uint8_t *start, uint32_t length)
{
    reader->bits = 0;
    reader->count = 0;
    reader->next = start;
    reader->end = start + length;
    reader->after_ff = false;
}

/* Makes at least 32 bits ready. */
INLINE void forward_fill(struct forward_reader *reader)
{
    NO_UNROLL
    while (reader->count < 32) {
        const uint32_t byte = reader->next < reader->end ? *reader->next++ : 0U;
        reader->bits |= (uint64_t)(reader->after_ff ? byte & 0x7FU : byte) << reader->count;
        reader->count += reader->after_ff ? 7U : 8U;
        reader->after_ff = byte == 0xFF;
    }
}

#endif
