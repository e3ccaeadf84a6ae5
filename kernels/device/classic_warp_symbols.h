/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The MQ decoder of a warp that has one classic block. All lanes run the same decoder, and lane n also holds
 * the state of context n. Bytes are unstuffed ahead of time, 32 at once, so a symbol never waits for one.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_CLASSIC_WARP_SYMBOLS_H
#define J2KCUDA_KERNELS_DEVICE_CLASSIC_WARP_SYMBOLS_H

#include "common/classic_checks.h"
#include "device/block_threads.h"
#include "device/mq_decision.h"

#define RING_WORDS 64U
#define FIRST_SHIFT 31U /* brings a segment's first bit to the top of C */

/* More than a pass over one group can use: 15 for each of 64 symbols, and a few. */
#define GROUP_MOST_BITS 1152U

/*
 * The code word takes its bits from the ring:
 *
 *     | 31..16 | 15..0            |
 *     | C      | bits that follow |  <- the ring, from `position` on
 *
 * A stuffed bit that is set carries into the bit before it. The standard's decoder adds it when that one
 * moves up from C's lowest place, and so when a bit this much later comes in.
 */
#define CARRY_DELAY 17U

/*
 * Bits run from each word's highest. An entry is a word and the next, so one load gives any 32 bits:
 *
 *                 word[0]   word[1]
 *     entry 0   |  0..31  | 32..63  |
 *     entry 1   | 32..63  | 64..95  |
 */
struct ALIGNED(16) code_ring {
    struct words2 bits[RING_WORDS], carries[RING_WORDS];
};

struct warp_source {
    const uint8_t *bytes;
    uint32_t next, length; /* of the segment */
    uint32_t ahead;        /* this lane's byte of the next 32 */
    uint32_t last_byte;
    uint32_t filled, carries_end; /* positions in the ring, in bits */
    bool is_raw, has_ended;
};

struct warp_coder {
    uint32_t interval, code;
    uint32_t shift;    /* still to be made, which overlaps the search for the next context */
    uint32_t position; /* of the next bit to come in */
    struct words2 bits;
    bool may_carry; /* constant wherever a group is decoded, so that most pay nothing for carries */
    uint32_t state; /* of this lane's context */
    struct words2 successors;
    const struct words2 *all_successors;
    struct code_ring *ring;
};

INLINE uint32_t ring_index(uint32_t position)
{
    return position / 32U % RING_WORDS;
}

/* Sets the eight `bits` from `position` on. */
INLINE void put_in_ring(struct words2 *ring, uint32_t position, uint32_t bits)
{
    const uint64_t placed = (uint64_t)bits << (56U - position % 32U);
    shared_or(&ring[ring_index(position - 32U)].word[1], (uint32_t)(placed >> 32));
    shared_or(&ring[ring_index(position)].word[0], (uint32_t)(placed >> 32));
    shared_or(&ring[ring_index(position)].word[1], (uint32_t)placed);
    shared_or(&ring[ring_index(position + 32U)].word[0], (uint32_t)placed);
}

INLINE void clear_ring(struct code_ring *ring, uint32_t position, uint32_t words)
{
    const struct words2 zeros = {{0, 0}};
    sync_warp();
    if (lane_index() < words) {
        ring->bits[ring_index(position + 32U * lane_index())] = zeros;
        ring->carries[ring_index(position + 32U * lane_index())] = zeros;
    }
    sync_warp();
}

INLINE uint32_t load_lane_byte(const struct warp_source *source)
{
    return source->next + lane_index() < source->length ? source->bytes[source->next + lane_index()] : 0xFFU;
}

/*
 * BYTEIN (C.3.4) for 32 bytes. A byte after 0xFF overlaps it by a bit. From a marker or the end on, all bits
 * are ones.
 */
INLINE void append_bytes(struct warp_source *source, struct code_ring *ring)
{
    const uint32_t lane = lane_index();
    const uint32_t byte = source->ahead;
    const uint32_t lower = shuffle_up(byte, 1, WARP_LANES);
    const bool is_stuffed = (lane > 0 ? lower : source->last_byte) == 0xFF;
    const uint32_t markers = ballot(source->has_ended || (is_stuffed && byte > 0x8F && !source->is_raw));
    const bool is_past_end = markers & low_mask(lane + 1U);
    const uint32_t overlaps = ballot(is_stuffed && !is_past_end);
    const uint32_t carries = ballot(byte > 0x7F && !source->is_raw) & overlaps;
    const uint32_t position = source->filled + 8U * lane - count_ones(overlaps & low_mask(lane + 1U));
    source->next += WARP_LANES;
    source->ahead = load_lane_byte(source);
    source->last_byte = shuffle(byte, WARP_LANES - 1U, WARP_LANES);
    source->has_ended = markers != 0;

    clear_ring(ring, source->filled + 2U * 32U, 10); /* earlier bytes have reached two words at most */
    put_in_ring(ring->bits, position, is_past_end ? 0xFFU : is_stuffed ? byte & 0x7FU : byte);
    source->filled += 8U * WARP_LANES - count_ones(overlaps);
    if (carries) {
        put_in_ring(ring->carries, position + CARRY_DELAY, carries >> lane & 1U ? 0x80U : 0U);
        source->carries_end = source->filled + CARRY_DELAY;
    }
}

INLINE void load_bits(struct warp_coder *coder)
{
    const uint32_t offset = (ring_index(coder->position) * (uint32_t)sizeof coder->bits);
    coder->bits = *(const struct words2 *)((const char *)coder->ring->bits + offset);
}

/* Makes sure of the bits for one pass over a group. */
INLINE void refill(struct warp_coder *coder, struct warp_source *source)
{
    if (source->filled >= coder->position + GROUP_MOST_BITS)
        return;
    NO_UNROLL
    do
        append_bytes(source, coder->ring);
    while (source->filled < coder->position + GROUP_MOST_BITS);
    sync_warp();
    load_bits(coder);
}

/* INITDEC (C.3.5), for the segment that follows the last. */
INLINE void open_warp_segment(struct warp_coder *coder, struct warp_source *source, uint32_t length,
                              bool is_raw)
{
    source->bytes += source->length;
    source->length = length;
    source->next = source->last_byte = source->filled = source->carries_end = 0;
    source->is_raw = is_raw;
    source->has_ended = false;
    source->ahead = load_lane_byte(source);
    clear_ring(coder->ring, 0, 2);
    coder->position = coder->code = 0;
    coder->interval = 1;
    coder->shift = FIRST_SHIFT;
}

INLINE void set_state(struct warp_coder *coder, uint32_t state)
{
    coder->state = state;
    coder->successors = *(const struct words2 *)((const char *)coder->all_successors + (state & MQ_OFFSET));
}

INLINE void renormalise_warp(struct warp_coder *coder)
{
    const uint32_t bits = funnel_left(coder->bits.word[1], coder->bits.word[0], coder->position);
    coder->code = funnel_left(bits, coder->code, coder->shift);
    if (coder->may_carry) {
        const struct words2 pair = coder->ring->carries[ring_index(coder->position)];
        const uint32_t carries = funnel_left(pair.word[1], pair.word[0], coder->position);
        coder->code += funnel_left(carries, 0, coder->shift) << CARRY_DELAY;
    }
    coder->interval <<= coder->shift;
    coder->position += coder->shift;
    load_bits(coder);
}

INLINE uint32_t next_state(const struct warp_coder *coder, uint32_t successor, uint32_t context)
{
    const uint32_t is_others = (context ^ lane_index()) % WARP_LANES;
    uint32_t state = coder->state;
#if defined(ON_DEVICE) /* the compiler would put two more instructions between one symbol and the next */
    asm("{ .reg .pred p; setp.eq.u32 p, %1, 0; setp.ge.and.s32 p, %2, 0, p; @p mov.b32 %0, %3; }"
        : "+r"(state)
        : "r"(is_others), "r"(coder->interval), "r"(successor));
#else
    if (!is_others && is_short(coder->interval))
        state = successor;
#endif
    return state;
}

/* Decodes with `state`, which is that of lane `context` mod 32, and moves that on. */
INLINE bool decode_warp_symbol(struct warp_coder *coder, uint32_t state, uint32_t context)
{
    uint32_t successor;
    renormalise_warp(coder);
    const bool one =
        mq_decide(&coder->interval, &coder->code, state, state & MQ_LIKELY, coder->successors, &successor);
    coder->shift = normalising_shift(coder->interval);
    set_state(coder, next_state(coder, successor, context));
    return one;
}

INLINE uint32_t decode_uniform_pair(struct warp_coder *coder)
{
    const uint32_t high = decode_warp_symbol(coder, MQ_UNIFORM, CONTEXT_UNIFORM) ? 2U : 0U;
    return high + (decode_warp_symbol(coder, MQ_UNIFORM, CONTEXT_UNIFORM) ? 1U : 0U);
}

/* The ring does not tell where the segment's own bits end, so its stuffing is counted anew. */
INLINE struct segment_end warp_segment_end(struct warp_coder *coder, struct warp_source *source)
{
    uint32_t stuffed = 0;
    uint32_t markers = 0;
    NO_UNROLL
    for (uint32_t first = 1; first < source->length; first += WARP_LANES) {
        const uint32_t at = first + lane_index();
        const bool is_stuffed = at < source->length && source->bytes[at - 1U] == 0xFF;
        stuffed += count_ones(ballot(is_stuffed));
        markers |= ballot(is_stuffed && !source->is_raw && source->bytes[at] > 0x8F);
    }
    refill(coder, source);
    coder->may_carry = true;
    renormalise_warp(coder);
    const struct segment_end end = {
        markers == 0 && source->next >= source->length,
        (int32_t)(8U * source->length - stuffed - (coder->position - FIRST_SHIFT)), coder->code >> 16};
    return end;
}

#endif
