/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The symbols of a lane that decodes a classic block alone. One piece of code decodes a symbol of any kind,
 * and a table says what follows from it, so the lanes of a warp stay together whatever pass each is in.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_CLASSIC_LANE_SYMBOLS_H
#define J2KCUDA_KERNELS_DEVICE_CLASSIC_LANE_SYMBOLS_H

#include "common/classic_checks.h"
#include "common/classic_window.h"
#include "device/mq_decision.h"

/* A lane's contexts lie a warp apart in shared memory, so that each lane has a bank. */
#define WARP_STATES (CLASSIC_CONTEXTS * WARP_LANES)

/*
 * The code word holds C, and below it some bits that are fed ahead of time:
 *
 *     | 31..16 | `spare` bits | zeros |
 *
 * While `spare` is negative, C itself lacks bits, and the lane waits for a byte.
 */
struct lane_coder {
    uint32_t interval, code;
    int32_t spare;
    uint32_t *states;
    uint32_t significant_mask, other_mask; /* of the last action */
    uint32_t own_table; /* an offset; in a raw pass, that of the last table, which overrules all */

    /* Windows of the present group. */
    uint64_t significant;
    uint64_t other;   /* the signs; or, in refinement, the samples refined before, one bit higher */
    uint64_t pending; /* the lowest is being decoded */
    uint64_t dormant; /* those that a significance pass has found no reason to visit */
};

#define PAST_THE_END 0xFFFFFFFFU

/* A codeword segment. */
struct lane_source {
    const uint8_t *bytes; /* of the block */
    uint32_t next, end;   /* `next` goes on counting past the end */
    uint32_t ahead;       /* the byte at `next`, or PAST_THE_END */
    uint32_t last_byte;
    uint32_t stuffed_mask; /* what counts of a byte that follows 0xFF */
};

INLINE void open_lane_segment(struct lane_coder *coder, struct lane_source *source, uint32_t length,
                              bool is_raw)
{
    coder->interval = FULL_INTERVAL;
    coder->code = 0;
    coder->spare = -15;
    source->next = source->end;
    source->end += length;
    source->last_byte = 0;
    source->stuffed_mask = is_raw ? ~0x80U : ~0U;
}

INLINE void load_ahead(struct lane_source *source)
{
    source->ahead = PAST_THE_END;
    if (source->next < source->end)
        source->ahead = source->bytes[source->next];
}

/*
 * BYTEIN (C.3.4), if there is room for a byte. Returns whether the source has moved on. A byte after 0xFF
 * overlaps it by a bit. If that bit is set it carries into C, so it is held back until the standard's decoder
 * would add it.
 */
INLINE bool feed_byte(struct lane_coder *coder, struct lane_source *source)
{
    const uint32_t byte = source->ahead & (source->last_byte == 0xFF ? source->stuffed_mask : ~0U);
    const uint32_t pair = source->last_byte << 8 | byte;
    const bool is_marker = pair > 0xFF8F; /* or the end: ones from here on */
    const bool has_room = coder->spare <= (pair >> 4 == 0xFF8 ? -1 : 8);
    const bool moves_on = has_room && !is_marker;
    coder->spare += !has_room ? 0 : is_in_range(pair, 0xFF00, 0x90) ? 7 : 8;
    coder->code += (!has_room ? 0U : is_marker ? 0xFFU : byte) << ((16 - coder->spare) & 31);
    source->last_byte = moves_on ? source->ahead : source->last_byte;
    source->next += has_room && !is_in_range(pair, 0xFF90, 0x70);
    return moves_on;
}

INLINE void renormalise_lane(struct lane_coder *coder)
{
    const uint32_t shift = normalising_shift(coder->interval);
    coder->interval <<= shift;
    coder->code <<= shift;
    coder->spare -= (int32_t)shift;
}

/*
 * `sum` plus `halves` times `factor`, with no carry between the two halves. It stands for setting and
 * clearing bits: logic keeps the integer unit busy, while multiplication has a unit of its own.
 */
INLINE uint64_t add_halves(uint64_t sum, uint64_t halves, uint32_t factor)
{
    const uint32_t high = (uint32_t)(sum >> 32) + (uint32_t)(halves >> 32) * factor;
    return (uint64_t)high << 32 | ((uint32_t)sum + (uint32_t)halves * factor);
}

/* The position of a window's only bit. */
INLINE uint32_t only_bit(uint64_t sample)
{
    const uint32_t high = (uint32_t)(sample >> 32);
    return highest_one((uint32_t)sample + high) + (high ? 32U : 0U);
}

/* Decodes with an entry of the context tables. */
INLINE bool decode_lane_symbol(struct lane_coder *coder, const struct classic_tables *tables, uint32_t entry)
{
    const struct words2 successor_offsets = {{0, sizeof(uint32_t)}};
    uint32_t *place = (uint32_t *)((char *)coder->states + opaque(entry & ~1U) * (WARP_LANES * 2U));
    const uint32_t state = *place;
    uint32_t offset;
    const bool one = mq_decide(&coder->interval, &coder->code, state, (state ^ entry * MQ_LIKELY) & MQ_LIKELY,
                               successor_offsets, &offset);
    if (is_short(coder->interval))
        *place = *(const uint32_t *)((const char *)tables->successors + ((state & MQ_OFFSET) | offset));
    renormalise_lane(coder);
    return one;
}

INLINE void wait_for_bits(struct lane_coder *coder, struct lane_source *source)
{
    NO_UNROLL
    while (coder->spare < 0) {
        load_ahead(source);
        (void)feed_byte(coder, source);
    }
}

INLINE struct segment_end lane_segment_end(struct lane_coder *coder, struct lane_source *source)
{
    wait_for_bits(coder, source);
    const struct segment_end end = {source->next >= source->end,
                                    CODE_BITS + coder->spare - (int32_t)(8U * (source->next - source->end)),
                                    coder->code >> 16};
    return end;
}

INLINE void expect_symbol(struct lane_coder *coder, const struct symbol_action *action)
{
    coder->significant_mask = action->significant_mask;
    coder->other_mask = action->other_mask;
}

INLINE void take_action(struct lane_coder *coder, struct symbol_action action, uint64_t sample)
{
    const uint32_t becomes_significant = opaque(action.marks & 1U);
    const uint64_t woken = sample * opaque(becomes_significant * LATER_NEIGHBOURS) & coder->dormant;
    expect_symbol(coder, &action);
    coder->pending = add_halves(add_halves(coder->pending, sample, action.minus_done), woken, 1);
    coder->dormant = add_halves(coder->dormant, woken, ~0U);
    coder->significant = add_halves(coder->significant, sample, becomes_significant);
    coder->other ^= add_halves(0, sample, action.marks >> 1);
}

/* Decodes one symbol for the first pending sample. */
INLINE void step_lane(struct lane_coder *coder, const struct classic_tables *tables)
{
    const uint32_t four_rows = 0xFU << NORTH_WEST_BITS;
    const uint64_t sample = coder->pending & (0U - coder->pending);
    const uint32_t bit = only_bit(sample);
    const uint32_t significant = around(coder->significant, bit);
    const uint32_t table = coder->significant_mask >> ACTION_OFFSET_SHIFT;
    const uint32_t index = neighbourhood((significant & coder->significant_mask) |
                                         (around(coder->other, bit + 1U) & coder->other_mask));
    const uint32_t entry = tables->contexts[max_u32(table, coder->own_table) + index];

    /* One symbol stands for a whole column that is pending, with nothing around it. */
    const bool is_run =
        ((significant & AROUND_COLUMNS) | (~around(coder->pending, bit) & four_rows) | table) == 0;
    const uint32_t actions =
        is_run ? SYMBOL_RUN * (uint32_t)sizeof tables->actions[0] : coder->other_mask >> ACTION_OFFSET_SHIFT;
    const bool one = decode_lane_symbol(coder, tables, is_run ? 2U * CONTEXT_RUN : entry);
    const uint32_t action = actions + opaque(one ? (uint32_t)sizeof(struct symbol_action) : 0U);
    take_action(coder, *(const struct symbol_action *)((const char *)tables->actions + action), sample);
}

#endif
