/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The inverse wavelet, a launch for each level of a whole batch. wavelet_strip.h does the filtering. The last
 * level goes straight on to the caller's pixels, which saves writing and rereading the largest plane.
 */
#include "device/wavelet_store.h"

INLINE const struct wavelet_job *job_of_unit(const struct pixel_launch *launch, uint32_t unit)
{
    return AT(const struct wavelet_job, launch->jobs) + AT(const uint32_t, launch->unit_jobs)[unit];
}

INLINE void run_lone_strip(const struct wavelet_job *job, uint32_t unit, struct filter filter, bool is_last)
{
    struct sink sink = job->sink;
    if (!is_last) /* constants let the compiler drop the other layouts */
        sink.pixel_pitch = sink.sample_bytes = sizeof(uint32_t);
    struct strip strip;
    strip_open(&strip, job, unit, filter);
    NO_UNROLL
    for (; strip.y < strip.bottom; strip.y += ROUND_ROWS) {
        struct words4 rows[ROUND_ROWS];
        if (is_last)
            strip_round(&strip, filter, rows);
        else
            filtered_round(&strip, filter, rows);
        UNROLL
        for (int32_t row = 0; row < ROUND_ROWS; row++) {
            if (!strip_stores(&strip, strip.y + row))
                continue;
            if (is_last)
                finish_samples(&sink, filter.sample_type, &rows[row]);
            store_channel(&strip, &sink, strip.y + row, &rows[row]);
        }
    }
}

INLINE void run_lone_unit(const struct pixel_launch *launch, bool is_last)
{
    const uint32_t unit = block_index() * PIXEL_KERNEL_WARPS + thread_index() / WARP_LANES;
    if (unit >= launch->unit_count)
        return;
    const struct wavelet_job *job = job_of_unit(launch, unit);
    if (job->flags & WAVELET_REVERSIBLE)
        run_lone_strip(job, unit, filter_5_3(), is_last);
    else
        run_lone_strip(job, unit, filter_9_7(), is_last);
}

/* A level whose output is the next one's LL band. A warp to a strip. */
KERNEL(j2kcuda_wavelet_level, struct pixel_launch, PIXEL_KERNEL_THREADS)
{
    run_lone_unit(&args, false);
}

/* The last level of a component that is stored by itself. A warp to a strip. */
KERNEL(j2kcuda_wavelet_grey, struct pixel_launch, PIXEL_KERNEL_THREADS)
{
    run_lone_unit(&args, true);
}

struct colour_shared {
    struct words4 rounds[2][ROUND_ROWS][3][WARP_LANES]; /* two, so that a round needs only one barrier */
    struct sink sinks[3];
};

INLINE void store_colour_row(const struct strip *strip, const struct sink *sinks, enum sample_type type,
                             int32_t y, struct words4 *channels)
{
    if (strip->flags & WAVELET_TRANSFORM) {
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++)
            undo_component_transform(type, &channels[0].word[i], &channels[1].word[i], &channels[2].word[i]);
    }
    UNROLL
    for (int32_t c = 0; c < 3; c++)
        finish_samples(&sinks[c], type, &channels[c]);
    if ((strip->flags & WAVELET_INTERLEAVED) && store_interleaved(strip, sinks, y, channels))
        return;
    UNROLL
    for (int32_t c = 0; c < 3; c++)
        store_channel(strip, &sinks[c], y, &channels[c]);
}

INLINE void run_colour_strip(const struct wavelet_job *job, struct filter filter,
                             struct colour_shared *shared)
{
    const uint32_t warp = thread_index() / WARP_LANES;
    const uint32_t lane = thread_index() % WARP_LANES;
    struct strip strip;
    strip_open(&strip, job, block_index(), filter);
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
            store_colour_row(&strip, shared->sinks, filter.sample_type, strip.y + row, channels);
        }
    }
}

/*
 * The last level of three components that are stored together. A thread block to a strip: each warp filters
 * one component, they swap rows through shared memory, and each then finishes whole pixels.
 */
KERNEL(j2kcuda_wavelet_colour, struct pixel_launch, PIXEL_KERNEL_THREADS)
{
    SHARED struct colour_shared shared;
    const struct wavelet_job *job = job_of_unit(&args, block_index()) + thread_index() / WARP_LANES;
    if (thread_index() % WARP_LANES == 0)
        shared.sinks[thread_index() / WARP_LANES] = job->sink;
    if (job->flags & WAVELET_REVERSIBLE)
        run_colour_strip(job, filter_5_3(), &shared);
    else
        run_colour_strip(job, filter_9_7(), &shared);
}
