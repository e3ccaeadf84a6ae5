/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The inverse wavelet, a launch for each level of a whole batch. wavelet_strip.h does the filtering. The last
 * level goes straight on to the caller's pixels, which saves writing and rereading the largest plane.
 */
#include "device/wavelet_store.h"

#define RESIDENT_STRIP_BLOCKS 8 /* on a multiprocessor, to hide the loads */

INLINE uint64_t job_of_unit(const struct pixel_launch *launch, uint32_t unit)
{
    return launch->jobs + AT(const uint32_t, launch->unit_jobs)[unit] * sizeof(struct wavelet_job);
}

INLINE bool is_reversible(uint64_t job)
{
    return AT(const struct wavelet_job, job)->flags & WAVELET_REVERSIBLE;
}

/*
 * The host has aligned and padded the rows, so a lane stores its four samples together if any of them counts.
 */
INLINE void run_level_strip(uint64_t job, uint32_t unit, struct filter filter)
{
    const struct sink *sink = &AT(const struct wavelet_job, job)->sink;
    struct strip strip;
    strip_open(&strip, job, unit, filter);
    const struct column target = {sink->address + (uint64_t)(strip.x * (int64_t)sizeof(uint32_t)),
                                  (uint32_t)sink->row_pitch};
    NO_UNROLL
    for (; strip.y < strip.bottom; strip.y += ROUND_ROWS) {
        struct words4 rows[ROUND_ROWS];
        filtered_round(&strip, filter, rows);
        UNROLL
        for (int32_t row = 0; row < ROUND_ROWS; row++)
            if (strip.stored && strip_stores(&strip, strip.y + row))
                store_words4(row_address(target, (uint32_t)(strip.y + row - strip.rows.start)), rows[row]);
    }
}

INLINE void store_grey_round(const struct strip *strip, const struct sink *sink,
                             const struct short_sink *short_sink, enum short_way way, enum sample_type type,
                             struct words4 *rows)
{
    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++) {
        const int32_t y = strip->y + row;
        if (!strip_stores(strip, y))
            continue;
        if (way != NO_SHORT_WAY) {
            store_short_way(short_sink, way, type, (uint32_t)(y - strip->rows.start), &rows[row], 1);
        } else {
            finish_samples(sink, type, &rows[row]);
            store_channel(strip, sink, y, &rows[row]);
        }
    }
}

INLINE void run_grey_strip(uint64_t job, uint32_t unit, struct filter filter)
{
    const struct sink *sink = &AT(const struct wavelet_job, job)->sink;
    struct strip strip;
    strip_open(&strip, job, unit, filter);
    const struct short_sink short_sink = short_sink_of(&strip, sink, sink->pixel_pitch == sink->sample_bytes);
    NO_UNROLL
    for (; strip.y < strip.bottom; strip.y += ROUND_ROWS) {
        struct words4 rows[ROUND_ROWS];
        strip_round(&strip, filter, rows);
        if (short_sink.way == SHORT_WAY_BYTES) {
            store_grey_round(&strip, sink, &short_sink, SHORT_WAY_BYTES, filter.sample_type, rows);
        } else if (short_sink.way == SHORT_WAY_HALVES) {
            store_grey_round(&strip, sink, &short_sink, SHORT_WAY_HALVES, filter.sample_type, rows);
        } else if (strip.stored) {
            const struct sink whole = *sink;
            store_grey_round(&strip, &whole, &short_sink, NO_SHORT_WAY, filter.sample_type, rows);
        }
    }
}

/* A level whose output is the next one's LL band. A warp to a strip. */
LEAN_KERNEL(j2kcuda_wavelet_level, struct pixel_launch, PIXEL_KERNEL_THREADS, RESIDENT_STRIP_BLOCKS)
{
    const uint32_t unit = block_index() * PIXEL_KERNEL_WARPS + warp_index();
    if (unit >= args.unit_count)
        return;
    const uint64_t job = job_of_unit(&args, unit);
    if (is_reversible(job))
        run_level_strip(job, unit, filter_5_3());
    else
        run_level_strip(job, unit, filter_9_7());
}

/* The last level of a component that is stored by itself. A warp to a strip. */
LEAN_KERNEL(j2kcuda_wavelet_grey, struct pixel_launch, PIXEL_KERNEL_THREADS, RESIDENT_STRIP_BLOCKS)
{
    const uint32_t unit = block_index() * PIXEL_KERNEL_WARPS + warp_index();
    if (unit >= args.unit_count)
        return;
    const uint64_t job = job_of_unit(&args, unit);
    if (is_reversible(job))
        run_grey_strip(job, unit, filter_5_3());
    else
        run_grey_strip(job, unit, filter_9_7());
}

struct colour_shared {
    struct words4 rounds[2][ROUND_ROWS][3][WARP_LANES]; /* two, so that a round needs only one barrier */
    struct sink sinks[3];
};

INLINE void store_colour_row(const struct strip *strip, const struct sink *sinks, enum sample_type type,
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

INLINE void finish_colour_row(const struct strip *strip, const struct sink *sinks,
                              const struct short_sink *short_sink, enum sample_type type, int32_t y,
                              struct words4 *channels)
{
    const uint32_t row = (uint32_t)(y - strip->rows.start);
    if (strip->flags & WAVELET_TRANSFORM) {
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++)
            undo_component_transform(type, &channels[0].word[i], &channels[1].word[i], &channels[2].word[i]);
    }
    if (short_sink->way == SHORT_WAY_BYTES)
        store_short_way(short_sink, SHORT_WAY_BYTES, type, row, channels, 3);
    else if (short_sink->way == SHORT_WAY_HALVES)
        store_short_way(short_sink, SHORT_WAY_HALVES, type, row, channels, 3);
    else if (strip->stored)
        store_colour_row(strip, sinks, type, y, channels);
}

INLINE bool are_alike(const struct sink *a, const struct sink *b)
{
    return a->highest == b->highest && a->level_shift == b->level_shift && a->flags == b->flags;
}

INLINE void run_colour_strip(uint64_t job, struct filter filter, struct colour_shared *shared)
{
    const uint32_t warp = warp_index();
    const uint32_t lane = thread_index() % WARP_LANES;
    const struct sink *sinks = shared->sinks;
    struct strip strip;
    strip_open(&strip, job, block_index(), filter);
    sync_block();
    const struct short_sink short_sink = short_sink_of(
        &strip, sinks,
        (strip.flags & WAVELET_INTERLEAVED) && are_alike(sinks, sinks + 1) && are_alike(sinks, sinks + 2));
    NO_UNROLL
    for (uint32_t side = 0; strip.y < strip.bottom; strip.y += ROUND_ROWS, side ^= 1U) {
        struct words4 rows[ROUND_ROWS];
        strip_round(&strip, filter, rows);
        UNROLL
        for (int32_t row = 0; row < ROUND_ROWS; row++)
            shared->rounds[side][row][warp][lane] = rows[row];
        sync_block();
        NO_UNROLL
        for (int32_t row = (int32_t)warp; row < ROUND_ROWS; row += 3) {
            if (!strip_stores(&strip, strip.y + row))
                continue;
            struct words4 channels[3];
            UNROLL
            for (int32_t c = 0; c < 3; c++)
                channels[c] = shared->rounds[side][row][c][lane];
            finish_colour_row(&strip, sinks, &short_sink, filter.sample_type, strip.y + row, channels);
        }
    }
}

/*
 * The last level of three components that are stored together. A thread block to a strip: each warp filters
 * one component, they swap rows through shared memory, and each then finishes whole pixels.
 */
LEAN_KERNEL(j2kcuda_wavelet_colour, struct pixel_launch, PIXEL_KERNEL_THREADS, RESIDENT_STRIP_BLOCKS)
{
    SHARED struct colour_shared shared;
    const uint32_t warp = warp_index();
    const uint64_t job = job_of_unit(&args, block_index()) + warp * sizeof(struct wavelet_job);
    if (thread_index() % WARP_LANES == 0)
        shared.sinks[warp] = AT(const struct wavelet_job, job)->sink;
    if (is_reversible(job))
        run_colour_strip(job, filter_5_3(), &shared);
    else
        run_colour_strip(job, filter_9_7(), &shared);
}
