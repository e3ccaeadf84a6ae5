/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A strip of three components. Each is filtered by a warp, or in a joint strip by a third of one. These swap
 * rows through shared memory, and each then finishes the whole pixels of every third row.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_WAVELET_COLOUR_H
#define J2KCUDA_KERNELS_DEVICE_WAVELET_COLOUR_H

#include "device/wavelet_store.h"

union colour_row {
    struct words4 components[3][WARP_LANES];
    uint32_t byte_parts[3U * WARP_LANES];
    struct words2 half_parts[3U * WARP_LANES];
};

struct colour_shared {
    union colour_row rounds[2][ROUND_ROWS]; /* two, so that a round needs only one barrier */
    struct sink sinks[3];
};

/*
 * A lane makes three parts that lie side by side. Were it to store those, each store would fill a third of
 * every sector that it touches. So the lanes deal the parts out afresh:
 *
 *     made by lane     | 0 0 0 | 1 1 1 | ... | 10 10 10 | ... | 31 31 31 |
 *     stored by lane   | 0 1 2 | 3 4 5 | ... | 30 31  0 | ... | 29 30 31 |
 */
struct dealt_sink {
    struct short_sink sink; /* its way is the warp's, and its rows are those of this lane's first store */
    uint32_t stores;        /* a bit for each of this lane's stores whose part's maker has the short way */
};

INLINE uint32_t component_lanes(struct strip_place place)
{
    return place.is_joint ? JOINT_LANES : WARP_LANES;
}

INLINE uint32_t part_bytes(enum short_way way)
{
    return way == SHORT_WAY_BYTES ? LANE_COLUMNS : 2U * LANE_COLUMNS;
}

INLINE struct dealt_sink dealt_sink_of(struct short_sink own, struct strip_place place)
{
    const uint32_t lanes = component_lanes(place);
    const uint32_t makers = ballot(own.way != NO_SHORT_WAY) >> place.job_offset * JOINT_LANES;
    const bool is_bytes = ballot(own.way == SHORT_WAY_BYTES);
    const bool is_halves = ballot(own.way == SHORT_WAY_HALVES);
    struct dealt_sink dealt = {own, 0};
    dealt.sink.way = is_bytes ? SHORT_WAY_BYTES : is_halves ? SHORT_WAY_HALVES : NO_SHORT_WAY;
    dealt.sink.rows.address -= (uint64_t)(2U * place.lane * part_bytes(dealt.sink.way));
    UNROLL
    for (uint32_t store = 0; store < 3; store++)
        if (place.lane < lanes && (makers >> (store * lanes + place.lane) / 3U & 1U))
            dealt.stores |= 1U << store;
    return dealt;
}

/* `room` is where the channels came from. */
INLINE void deal_parts(const struct short_sink *sink, enum short_way way, enum sample_type type,
                       uint32_t lane, const struct words4 *channels, union colour_row *room)
{
    sync_warp();
    UNROLL
    for (uint32_t part = 0; part < 3; part++) {
        const struct words2 packed = pack_samples(sink, way, type, interleaved_part(channels, part));
        if (way == SHORT_WAY_BYTES)
            room->byte_parts[3U * lane + part] = packed.word[0];
        else
            room->half_parts[3U * lane + part] = packed;
    }
    sync_warp();
}

INLINE void store_dealt_parts(uint64_t address, enum short_way way, uint32_t stores, struct strip_place place,
                              const union colour_row *room)
{
    UNROLL
    for (uint32_t store = 0; store < 3; store++) {
        const uint32_t first = store * component_lanes(place);
        const struct words2 bytes = {{room->byte_parts[first + place.lane], 0}};
        const struct words2 packed = way == SHORT_WAY_BYTES ? bytes : room->half_parts[first + place.lane];
        if (stores >> store & 1U)
            store_packed(address + (uint64_t)first * part_bytes(way), way, packed);
    }
}

INLINE void store_any_pixels(const struct strip *strip, const struct sink *sinks, enum sample_type type,
                             int32_t y, struct words4 *channels)
{
    UNROLL
    for (int32_t c = 0; c < 3; c++)
        finish_samples(&sinks[c], type, &channels[c]);
    if ((strip->flags & WAVELET_INTERLEAVED) && store_interleaved(strip, sinks, y, channels))
        return;
    UNROLL
    for (int32_t c = 0; c < 3; c++)
        store_channel(strip, &sinks[c], y, &channels[c]);
}

/* The thirds of a joint strip's warp come here together, whether or not their rows are stored. */
INLINE void finish_colour_row(const struct strip *strip, struct strip_place place, const struct sink *sinks,
                              const struct dealt_sink *dealt, enum sample_type type, int32_t y,
                              union colour_row *row)
{
    const uint64_t address = row_address(dealt->sink.rows, (uint32_t)(y - strip->rows.start));
    const bool is_stored = !place.is_joint || strip_stores(strip, y);
    struct words4 channels[3];
    UNROLL
    for (int32_t c = 0; c < 3; c++)
        channels[c] = row->components[c][place.lane];
    if (strip->flags & WAVELET_TRANSFORM) {
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++)
            undo_component_transform(type, &channels[0].word[i], &channels[1].word[i], &channels[2].word[i]);
    }
    if (dealt->sink.way == SHORT_WAY_BYTES) {
        deal_parts(&dealt->sink, SHORT_WAY_BYTES, type, place.lane, channels, row);
        store_dealt_parts(address, SHORT_WAY_BYTES, is_stored ? dealt->stores : 0U, place, row);
    } else if (dealt->sink.way == SHORT_WAY_HALVES) {
        deal_parts(&dealt->sink, SHORT_WAY_HALVES, type, place.lane, channels, row);
        store_dealt_parts(address, SHORT_WAY_HALVES, is_stored ? dealt->stores : 0U, place, row);
    }
    if (is_stored && strip->stored)
        store_any_pixels(strip, sinks, type, y, channels);
}

INLINE bool are_alike(const struct sink *a, const struct sink *b)
{
    return a->highest == b->highest && a->level_shift == b->level_shift && a->flags == b->flags;
}

INLINE void run_colour_strip(uint64_t job, struct strip_place place, struct filter filter,
                             struct colour_shared *shared)
{
    const uint32_t component = place.is_joint ? place.job_offset : warp_index();
    const struct sink *sinks = shared->sinks;
    struct strip strip;
    strip_open(&strip, job, place, filter);
    const struct short_sink own = short_sink_of(
        &strip, sinks,
        (strip.flags & WAVELET_INTERLEAVED) && are_alike(sinks, sinks + 1) && are_alike(sinks, sinks + 2));
    const struct dealt_sink dealt = dealt_sink_of(own, place);
    if (own.way != NO_SHORT_WAY)
        strip.stored = 0; /* nothing is left for store_any_pixels() */
    NO_UNROLL
    for (uint32_t side = 0; strip.y < strip.bottom; strip.y += ROUND_ROWS, side ^= 1U) {
        struct words4 rows[ROUND_ROWS];
        strip_round(&strip, filter, rows);
        UNROLL
        for (int32_t row = 0; row < ROUND_ROWS; row++)
            shared->rounds[side][row].components[component][place.lane] = rows[row];
        if (place.is_joint)
            sync_warp();
        else
            sync_block();
        NO_UNROLL
        for (int32_t turn = 0; turn < ROUND_ROWS / 3; turn++) {
            const int32_t row = 3 * turn + (int32_t)component;
            if (place.is_joint || strip_stores(&strip, strip.y + row))
                finish_colour_row(&strip, place, sinks, &dealt, filter.sample_type, strip.y + row,
                                  &shared->rounds[side][row]);
        }
    }
}

#endif
