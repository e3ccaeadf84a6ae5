/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A group of lanes unstuffs a MagSgn stream together, a word a lane, into a ring that any of them can read.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_MAGSGN_RING_H
#define J2KCUDA_KERNELS_DEVICE_MAGSGN_RING_H

#include "common/bit_readers.h"
#include "device/primitives.h"
#include "jobs/block_job.h"

/* A quad takes at most four words, one more arrives with each fill, and the size must be a power of two. */
#define RING_WORDS_PER_LANE 8U

/* Consecutive lanes that work on one block. `lanes` is a compile-time constant wherever it is used. */
struct lane_group {
    uint32_t lanes;
    uint32_t lane;
};

/*
 * Offsets count from the aligned address at or before the stream. All but `ahead` are alike across the group.
 */
struct magsgn_ring {
    uint32_t *words; /* in shared memory */
    const uint8_t *base;
    uint32_t start, end; /* the stream's bytes */
    uint32_t loaded;     /* bytes that have been unstuffed */
    uint32_t filled;     /* bits that they gave */
    uint32_t position;   /* bits used */
    uint32_t ahead;      /* this lane's word for the next fill */
    uint32_t last_byte;
};

/* The sum of `value` over this lane and those before it in the group. */
INLINE uint32_t sum_through_lane(struct lane_group group, uint32_t value)
{
    UNROLL
    for (uint32_t step = 0; step < WARP_LANES_LOG2; step++)
        if (1U << step < group.lanes)
            value = add_lower_lane(value, 1U << step, group.lanes);
    return value;
}

INLINE uint32_t from_last_lane(struct lane_group group, uint32_t value)
{
    return shuffle(value, group.lanes - 1U, group.lanes);
}

/*
 * Bytes before the stream read as zeros, which are skipped, and bytes after it as ones, as the code requires.
 */
INLINE uint32_t ring_load_word(const struct magsgn_ring *ring, uint32_t offset)
{
    if (offset >= ring->start && offset + 4U <= ring->end)
        return load_word(ring->base + offset);
    uint32_t word = 0xFFFFFFFFU;
    NO_UNROLL
    for (uint32_t at = min_u32(offset + 4U, ring->end); at > offset; at--)
        word = word << 8 | (at > ring->start ? ring->base[at - 1U] : 0U);
    return word;
}

INLINE void ring_open(struct magsgn_ring *ring, struct lane_group group, uint64_t address, uint32_t length)
{
    ring->start = (uint32_t)(address & 3U);
    ring->base = AT(const uint8_t, address - ring->start);
    ring->end = ring->start + length;
    ring->loaded = 0;
    ring->filled = 0;
    ring->position = 8U * ring->start;
    ring->last_byte = 0;
    ring->ahead = ring_load_word(ring, 4U * group.lane);
}

INLINE uint32_t *ring_word(const struct magsgn_ring *ring, struct lane_group group, uint32_t index)
{
    return ring->words + index % (group.lanes * RING_WORDS_PER_LANE);
}

/* ORs a word into the ring from bit `at` on. */
INLINE void ring_put(const struct magsgn_ring *ring, struct lane_group group, uint32_t at, uint32_t word)
{
    const uint64_t bits = (uint64_t)word << at % 32U;
    shared_or(ring_word(ring, group, at / 32U), (uint32_t)bits);
    shared_or(ring_word(ring, group, at / 32U + 1U), (uint32_t)(bits >> 32));
}

/*
 * Adds a word a lane. Every group of the warp comes here together, and those with a full ring only look on.
 */
INLINE void ring_fill(struct magsgn_ring *ring, struct lane_group group)
{
    const uint32_t capacity = 32U * group.lanes * RING_WORDS_PER_LANE;
    const bool has_room =
        group.lanes == WARP_LANES || ring->filled + 32U * (group.lanes + 2U) <= ring->position + capacity;
    const uint32_t offset = ring->loaded + 4U * group.lane;
    const uint32_t word = ring->ahead;
    const uint32_t neighbour = shuffle_up(word >> 24, 1, group.lanes);
    const uint32_t bytes_left = max_u32(ring->end, offset) - offset;
    const uint32_t real_bits = 8U * min_u32(bytes_left, 4U);
    const uint32_t stuffing =
        forward_stuffing(word, group.lane ? neighbour : ring->last_byte) & low_mask(real_bits);
    const uint32_t width = 32U - count_ones(stuffing);
    const uint32_t through = sum_through_lane(group, width);
    /* One shuffle brings two things:  | 31..24: the group's last byte | 15..0: the bits that it adds | */
    const uint32_t last = from_last_lane(group, through | (word & 0xFF000000U));

    sync_warp();
    if (has_room)
        *ring_word(ring, group, divide_up(ring->filled, 32U) + group.lane) = 0;
    sync_warp();
    if (has_room) {
        const uint32_t at = ring->filled + through - width;
        ring_put(ring, group, at, remove_bits(word, stuffing));
        ring->filled += last & 0xFFFFU;
        ring->last_byte = last >> 24;
        ring->loaded += 4U * group.lanes;
        ring->ahead = ring_load_word(ring, offset + 4U * group.lanes);
    }
    sync_warp();
}

/* Takes `bits` for this lane, after those of the lanes before it, and returns where they start. */
INLINE uint32_t ring_take(struct magsgn_ring *ring, struct lane_group group, uint32_t bits)
{
    const uint32_t through = ring->position + sum_through_lane(group, bits);
    const uint32_t end = from_last_lane(group, through);
    NO_UNROLL
    while (ballot(ring->filled < end))
        ring_fill(ring, group);
    ring->position = end;
    return through - bits;
}

/* The 32 bits from `position` on. Those past what was taken are arbitrary. */
INLINE uint32_t ring_peek(const struct magsgn_ring *ring, struct lane_group group, uint32_t position)
{
    const uint32_t index = position / 32U;
    return funnel_right(*ring_word(ring, group, index), *ring_word(ring, group, index + 1U), position);
}

/* An encoder may leave out one last byte of ones, and no more. */
INLINE bool ring_overran(const struct magsgn_ring *ring)
{
    const uint32_t stuffed = 8U * ring->loaded - ring->filled;
    return ring->position + stuffed > 8U * ring->end + 8U;
}

#endif
