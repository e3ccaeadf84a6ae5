/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * One pass of a warp over one group. Each lane has a sample, and works out its context while the others do
 * theirs. Scan order runs down from lane 31, so in a set of samples, as a ballot gives it, the highest bit
 * comes first:
 *
 *     31 27 23 19 15 11  7  3
 *     30 26 22 18 14 10  6  2
 *     29 25 21 17 13  9  5  1
 *     28 24 20 16 12  8  4  0
 *
 * Each lane links to the first pending sample after its own, and the decoder follows the links. A link is:
 *
 *     | 31           | 23..16             | 15..8 | 7..0    |
 *     | is lane 31's | bit in the window  | lane  | context |
 *
 * No sample comes before lane 31's, so a link to it stands for the end.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_CLASSIC_WARP_GROUP_H
#define J2KCUDA_KERNELS_DEVICE_CLASSIC_WARP_GROUP_H

#include "common/classic_window.h"
#include "device/classic_warp_symbols.h"

/* What a lane needs for its sample. */
struct warp_sample {
    uint32_t link; /* without a context */
    const uint8_t *significance_contexts, *sign_contexts;
    uint32_t inversion_mask; /* 0 in a raw pass, and else 1 */
};

INLINE uint32_t bit_of_lane(uint32_t lane)
{
    return sample_bit(7, 3) - lane - (COLUMN_BITS - 4U) * (lane / 4U);
}

INLINE uint32_t link_of_lane(uint32_t lane)
{
    return opaque((lane == WARP_LANES - 1U ? 1U << 31 : 0U) | bit_of_lane(lane) << 16 | lane << 8);
}

INLINE uint32_t link_to_first(uint32_t samples, uint32_t own_link)
{
    return shuffle(own_link, highest_or_none(samples), WARP_LANES);
}

struct cursor {
    uint32_t done, next; /* links */
    uint32_t state;      /* of the next one's context */
    uint32_t onward;     /* this lane's link */
};

/* Two steps, so that a sign can be decoded while the shuffles of the first are under way. */
INLINE struct cursor link_up(uint32_t pending, uint32_t own_link)
{
    const struct cursor cursor = {0, link_to_first(pending, own_link), 0,
                                  link_to_first(pending & low_mask(lane_index()), own_link)};
    return cursor;
}

INLINE void fetch_state(const struct warp_coder *coder, struct cursor *cursor)
{
    cursor->state = shuffle(coder->state, cursor->next, WARP_LANES);
}

/*
 * Decodes the next sample. The state after it is fetched before anything branches, so that the two waits
 * overlap.
 */
INLINE bool follow_link(struct warp_coder *coder, struct cursor *cursor)
{
    cursor->done = cursor->next;
    cursor->next = shuffle(cursor->onward, cursor->done >> 8, WARP_LANES);
    const bool one = decode_warp_symbol(coder, cursor->state, cursor->done);
    fetch_state(coder, cursor);
    return one;
}

/* Whether to follow the link after a symbol. */
INLINE bool goes_on(bool one, uint32_t link)
{
#if defined(ON_DEVICE) /* the compiler would make two branches of it */
    uint32_t both;
    asm("{ .reg .pred p; setp.eq.u32 p, %1, 0; setp.ge.and.s32 p, %2, 0, p; selp.u32 %0, 1, 0, p; }"
        : "=r"(both)
        : "r"((uint32_t)one), "r"(link));
    return both;
#else
    return !one && (int32_t)link >= 0;
#endif
}

/* Links up those of the `open` samples that the pass would code as things stand, and returns them. */
INLINE uint32_t link_candidates(const struct warp_sample *own, enum pass_kind kind, uint64_t significant,
                                uint32_t open, uint32_t column_gaps, struct cursor *cursor)
{
    const uint32_t lane = lane_index();
    const uint32_t neighbours = around(significant, bit_of_lane(lane)) & AROUND_ALL;
    uint32_t context = own->significance_contexts[neighbourhood(neighbours)] / 2U;
    bool is_coded = neighbours != 0;
    if (kind == PASS_CLEANUP) { /* the top sample of a column with nothing around it stands for a run */
        const uint32_t breaks_run =
            (around(significant, bit_of_lane(lane | 3U)) & AROUND_COLUMNS) | column_gaps;
        is_coded = (breaks_run | (lane % 4U == 3U)) != 0;
        context = breaks_run ? context : (uint32_t)CONTEXT_RUN;
    }
    const uint32_t pending = ballot(is_coded) & open;
    *cursor = link_up(pending, own->link + context);
    return pending;
}

/* A significance or cleanup pass over the `open` samples. Returns those that it visited. */
INLINE uint32_t find_samples(struct warp_coder *coder, const struct warp_sample *own, enum pass_kind kind,
                             struct group_signs *signs, uint32_t open)
{
    const uint32_t column_gaps = opaque(~open >> (lane_index() & ~3U) & 0xFU);
    struct cursor cursor;
    uint32_t pending = link_candidates(own, kind, signs->significant, open, column_gaps, &cursor);
    uint32_t visited = pending;
    NO_UNROLL
    while (pending) {
        bool one;
        fetch_state(coder, &cursor);
        NO_UNROLL
        do
            one = follow_link(coder, &cursor);
        while (goes_on(one, cursor.next));
        if (!one)
            break;

        const bool ends_run = kind == PASS_CLEANUP && cursor.done % WARP_LANES == CONTEXT_RUN;
        const uint32_t row = ends_run ? decode_uniform_pair(coder) : 0U;
        const uint32_t lane = byte_of(cursor.done, 1) - row;
        const uint32_t bit = byte_of(cursor.done, 2) + row;
        const uint32_t entry =
            own->sign_contexts[sign_neighbourhood(signs->significant, signs->negative, bit)];
        signs->significant |= UINT64_C(1) << bit;
        pending = link_candidates(own, kind, signs->significant, open & low_mask(lane), column_gaps, &cursor);
        visited |= pending;
        const uint32_t state = shuffle(coder->state, entry / 2U, WARP_LANES);
        if (decode_warp_symbol(coder, state, entry / 2U) != ((entry & own->inversion_mask) != 0))
            signs->negative |= UINT64_C(1) << bit;
    }
    return visited;
}

/*
 * Symbols that all have one context, which every lane can follow for itself. The last is returned as bit 0.
 */
INLINE uint32_t decode_in_one_context(struct warp_coder *coder, uint32_t context, uint32_t count)
{
    const uint32_t own_state = coder->state;
    uint32_t symbols = 0;
    set_state(coder, shuffle(own_state, context, WARP_LANES));
    NO_UNROLL
    do
        symbols = 2U * symbols + decode_warp_symbol(coder, coder->state, lane_index());
    while (--count);
    set_state(coder, lane_index() == context ? coder->state : own_state);
    return symbols;
}

/* A refinement pass over the `due` samples, of which there are some. Returns those whose next bit is 1. */
INLINE uint32_t refine_samples(struct warp_coder *coder, const struct warp_sample *own, uint64_t significant,
                               uint32_t due, uint32_t refined)
{
    const uint32_t lane = lane_index();
    uint32_t symbols = 0;
    uint32_t count = count_ones(due);
    if (due == refined) {
        symbols = decode_in_one_context(coder, CONTEXT_REFINE + 2U, count);
    } else {
        const bool has_neighbour = around(significant, bit_of_lane(lane)) & AROUND_ALL;
        const uint32_t context = CONTEXT_REFINE + (refined >> lane & 1U ? 2U : has_neighbour ? 1U : 0U);
        struct cursor cursor = link_up(due, own->link + context);
        fetch_state(coder, &cursor);
        NO_UNROLL
        do
            symbols = 2U * symbols + follow_link(coder, &cursor);
        while (--count);
    }
    return ballot(symbols >> count_ones(due & low_mask(lane)) & 1U) & due;
}

#endif
