/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A stream of bits in shared memory, which a warp's lanes write together and then cut into bytes. */
#ifndef J2KCUDA_KERNELS_DEVICE_BIT_RING_H
#define J2KCUDA_KERNELS_DEVICE_BIT_RING_H

#include "common/ht_code_bytes.h"
#include "device/block_threads.h"

/* Holds all of a block's VLC or SigProp, and twice what the lanes add to MagSgn at once. */
#define BIT_RING_WORDS 512U

/* Clears the words that hold no bit before `start`, up to the one after that of `end`. */
INLINE void clear_ring_ahead(uint32_t *ring, uint32_t start, uint32_t end)
{
    NO_UNROLL
    for (uint32_t word = divide_up(start, 32U) + lane_index(); word <= end / 32U + 1U; word += WARP_LANES)
        ring[word % BIT_RING_WORDS] = 0;
}

INLINE void put_in_ring(uint32_t *ring, uint32_t position, uint32_t bits)
{
    const uint32_t low = bits << position % 32U;
    const uint32_t high = funnel_left(bits, 0, position);
    if (low)
        shared_or(&ring[position / 32U % BIT_RING_WORDS], low);
    if (high)
        shared_or(&ring[(position / 32U + 1U) % BIT_RING_WORDS], high);
}

INLINE uint32_t ring_bits_at(const uint32_t *ring, uint32_t position)
{
    return funnel_right(ring[position / 32U % BIT_RING_WORDS], ring[(position / 32U + 1U) % BIT_RING_WORDS],
                        position);
}

/* The sum of `value` over this lane and all lower ones. */
INLINE uint32_t running_sum(uint32_t value)
{
    UNROLL
    for (uint32_t by = 1; by < WARP_LANES; by *= 2U)
        value = add_lower_lane(value, by, WARP_LANES);
    return value;
}

/*
 * Cuts words off a stream that has `end` bits, while at least `least` are left, which is 32 or more. A
 * stuffed bit moves all later borders, but is rare. So each lane cuts a word as if there were none before it,
 * and the words up to the first that has one are kept.
 */
INLINE void cut_ring(enum direction direction, const uint32_t *ring, uint32_t end, uint32_t least,
                     struct cutter *cutter, uint32_t *words)
{
    const uint32_t lane = lane_index();
    NO_UNROLL
    while (end - cutter->position >= least) {
        const uint32_t last_whole = min_u32((end - cutter->position) / 32U - 1U, WARP_LANES - 1U);
        const uint32_t bits = lane <= last_whole ? ring_bits_at(ring, cutter->position + 32U * lane) : 0U;
        const uint32_t before = shuffle_up(bits >> 24, 1, WARP_LANES);
        const struct field word = cut_word(direction, lane > 0 ? before : cutter->previous, bits);
        const uint32_t last = lowest_one(ballot(word.length < 32U) | 1U << last_whole);
        const uint32_t ending = shuffle((word.bits & 0xFF000000U) | word.length, last, WARP_LANES);
        if (lane <= last)
            words[cutter->length / 4U + lane] = word.bits;
        cutter->position += 32U * last + byte_of(ending, 0);
        cutter->length += 4U * (last + 1U);
        cutter->previous = byte_of(ending, 3);
    }
}

/* Cuts all the words that are left, and returns the bits after them. */
INLINE struct field drain_ring(enum direction direction, const uint32_t *ring, uint32_t end,
                               struct cutter *cutter, uint32_t *words)
{
    cut_ring(direction, ring, end, 32U, cutter, words);
    const struct field rest = {ring_bits_at(ring, cutter->position), end - cutter->position};
    return rest;
}

#endif
