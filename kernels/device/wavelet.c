/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The inverse wavelet, a launch for each level of a whole batch. wavelet_strip.h does the filtering. The last
 * level goes straight on to the caller's pixels, which saves writing and rereading the largest plane.
 */
#include "device/wavelet_colour.h"

#define RESIDENT_STRIP_BLOCKS V_LRES /* on a multiprocessor, to hide the loads */

INLINE uint64_t job_of_unit(const struct pixel_launch *launch, uint32_t unit)
{
    return launch->jobs + AT(const uint32_t, launch->unit_jobs)[unit] * sizeof(struct wavelet_job);
}

INLINE bool is_reversible(uint64_t job)
{
    return AT(const struct wavelet_job, job)->flags & WAVELET_REVERSIBLE;
}

/* The host has aligned and padded the rows, so a lane stores its four samples together if any counts. */
INLINE void run_level_strip(uint64_t job, struct strip_place place, struct filter filter)
{
    const struct sink *sink = &AT(const struct wavelet_job, job)[place.job_offset].sink;
    struct strip strip;
    strip_open(&strip, job, place, filter);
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
            store_packed(row_address(short_sink->rows, (uint32_t)(y - strip->rows.start)), way,
                         pack_samples(short_sink, way, type, rows[row]));
        } else {
            finish_samples(sink, type, &rows[row]);
            store_channel(strip, sink, y, &rows[row]);
        }
    }
}

INLINE void run_grey_strip(uint64_t job, struct strip_place place, struct filter filter)
{
    const struct sink *sink = &AT(const struct wavelet_job, job)->sink;
    struct strip strip;
    strip_open(&strip, job, place, filter);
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

INLINE void run_level(uint64_t job, struct strip_place place)
{
    if (is_reversible(job))
        run_level_strip(job, place, filter_5_3());
    else
        run_level_strip(job, place, filter_9_7());
}

/* A level whose output is the next one's LL band. A warp to a strip. */
LEAN_KERNEL(j2kcuda_wavelet_level, struct pixel_launch, PIXEL_KERNEL_THREADS, RESIDENT_STRIP_BLOCKS)
{
    const uint32_t unit = block_index() * PIXEL_KERNEL_WARPS + warp_index();
    if (unit >= args.unit_count)
        return;
    const uint64_t job = job_of_unit(&args, unit);
    const struct strip_place place = place_strip(job, unit);
    if (!is_joint(job, place))
        run_level(job, place);
    else if (AT(const struct wavelet_job, job)->flags & WAVELET_LEADS)
        run_level(job, joined(place));
}

/* The last level of a component that is stored by itself. A warp to a strip. */
LEAN_KERNEL(j2kcuda_wavelet_grey, struct pixel_launch, PIXEL_KERNEL_THREADS, RESIDENT_STRIP_BLOCKS)
{
    const uint32_t unit = block_index() * PIXEL_KERNEL_WARPS + warp_index();
    if (unit >= args.unit_count)
        return;
    const uint64_t job = job_of_unit(&args, unit);
    if (is_reversible(job))
        run_grey_strip(job, place_strip(job, unit), filter_5_3());
    else
        run_grey_strip(job, place_strip(job, unit), filter_9_7());
}

INLINE void run_colour(uint64_t job, struct strip_place place, struct colour_shared *shared)
{
    if (is_reversible(job))
        run_colour_strip(job, place, filter_5_3(), shared);
    else
        run_colour_strip(job, place, filter_9_7(), shared);
}

/* The last level of three components that are stored together. A thread block to a strip. */
LEAN_KERNEL(j2kcuda_wavelet_colour, struct pixel_launch, PIXEL_KERNEL_THREADS, V_RES)
{
    SHARED struct colour_shared shared;
    const uint32_t warp = warp_index();
    const uint64_t job = job_of_unit(&args, block_index()) + warp * sizeof(struct wavelet_job);
    if (thread_index() % WARP_LANES == 0)
        shared.sinks[warp] = AT(const struct wavelet_job, job)->sink;
    sync_block();
    const struct strip_place place = place_strip(job, block_index());
    if (!is_joint(job, place))
        run_colour(job, place, &shared);
    else if (warp == 0)
        run_colour(job, joined(place), &shared);
}
