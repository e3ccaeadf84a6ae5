/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The forward wavelet, a level to a launch. A warp goes down a strip with four columns to a lane, and filters
 * both directions in registers. Its first and last lane only supply their neighbours. The first level also
 * takes the caller's samples in, and applies the component transform.
 */
#include "common/analysis.h"
#include "device/block_threads.h"

struct lane_row {
    uint32_t samples[ANALYSIS_COLUMNS];
};

/* A lane's part of a unit. */
struct lane_strip {
    int32_t x, first_row, row_end;
    uint32_t offsets[ANALYSIS_COLUMNS]; /* of its columns in a row of the source, in bytes */
    uint32_t seen;                      /* the OR of the samples that it has taken in */
    bool stores;
};

INLINE struct lane_row load_stored_row(const struct lane_strip *strip, uint64_t row, uint32_t sample_bytes)
{
    struct lane_row stored;
    UNROLL
    for (uint32_t i = 0; i < ANALYSIS_COLUMNS; i++) {
        const uint64_t address = row + strip->offsets[i];
        stored.samples[i] = sample_bytes == 1 ? *AT(const uint8_t, address) : *AT(const uint16_t, address);
    }
    return stored;
}

INLINE void offset_row(const struct intake *intake, struct lane_strip *strip, struct lane_row *row)
{
    UNROLL
    for (uint32_t i = 0; i < ANALYSIS_COLUMNS; i++) {
        row->samples[i] = offset_sample(intake, row->samples[i]);
        strip->seen |= row->samples[i];
    }
}

/* `planes` and `sample_bytes` are constants, so that all loads are under way together. */
INLINE struct lane_row take_in_row(const struct analysis_job *job, struct lane_strip *strip, uint64_t row,
                                   uint32_t planes, uint32_t sample_bytes)
{
    const struct intake *intake = &job->intake;
    struct lane_row first = load_stored_row(strip, row, sample_bytes);
    struct lane_row second = ZEROED;
    struct lane_row third = ZEROED;
    if (planes > 1) {
        second = load_stored_row(strip, row + job->plane_pitch, sample_bytes);
        third = load_stored_row(strip, row + 2U * job->plane_pitch, sample_bytes);
    }
    if (!intake->is_plain) {
        offset_row(intake, strip, &first);
        if (planes > 1) {
            offset_row(intake, strip, &second);
            offset_row(intake, strip, &third);
        }
    }
    UNROLL
    for (uint32_t i = 0; i < ANALYSIS_COLUMNS; i++)
        first.samples[i] = intake->offset + intake->weights[0] * first.samples[i] +
                           intake->weights[1] * second.samples[i] + intake->weights[2] * third.samples[i];
    return first;
}

/* What a strip reads. Its kinds are constants too. */
struct source_kind {
    uint32_t planes, sample_bytes; /* no planes: the level before */
};

INLINE struct lane_row load_source_row(struct filter filter, struct source_kind kind,
                                       const struct analysis_job *job, struct lane_strip *strip, int32_t y)
{
    const uint64_t address = job->source + mirrored_index(&job->y, y) * job->row_pitch;
    struct lane_row row;
    if (kind.planes > 0)
        row = take_in_row(job, strip, address, kind.planes, kind.sample_bytes);
    UNROLL
    for (uint32_t i = 0; i < ANALYSIS_COLUMNS; i++)
        row.samples[i] = kind.planes > 0 ? component_sample(filter, &job->intake, row.samples[i])
                                         : *AT(const uint32_t, address + strip->offsets[i]);
    return row;
}

INLINE void filter_lane_row(struct filter filter, const struct analysis_job *job, struct lane_row *row)
{
    uint32_t *x = row->samples;
    if (is_lone_and_odd(&job->x)) {
        x[0] = negate_sample(filter, x[0]);
        x[2] = negate_sample(filter, x[2]);
    }
    UNROLL
    for (int32_t step = 0; step < filter.steps; step += 2) {
        const uint32_t right = shuffle_down(x[0], 1, WARP_LANES);
        x[1] = lift_forwards(filter, step, x[1], x[0], x[2]);
        x[3] = lift_forwards(filter, step, x[3], x[2], right);
        const uint32_t left = shuffle_up(x[3], 1, WARP_LANES);
        x[0] = lift_forwards(filter, step + 1, x[0], left, x[1]);
        x[2] = lift_forwards(filter, step + 1, x[2], x[1], x[3]);
    }
}

/* Stores a lane's two coefficients of a subband, if that wants them. (x, y) is the first one's place. */
INLINE void store_in_band(struct filter filter, const struct analysis_job *job, enum band_orientation which,
                          uint32_t x, uint32_t y, uint32_t first, uint32_t second)
{
    const struct band_store *band = &job->bands[which];
    const bool is_coded = which != BAND_LL || (job->flags & ANALYSIS_CODED_LL);
    if (!is_in_range(x, band->x, band->width) || !is_in_range(y, band->y, band->height))
        return;
    const uint64_t index = add_product(x - band->x, y - band->y, band->width);
    first = band_value(filter, is_coded, first, band->scale);
    second = band_value(filter, is_coded, second, band->scale);
    if (which != BAND_LL && (job->flags & ANALYSIS_NARROW))
        *AT(uint32_t, band->address + 2U * index) = pack_halves(first, second);
    else
        store_words2(band->address + 4U * index, first, second);
}

INLINE void analyse_strip(struct filter filter, struct source_kind kind, const struct analysis_job *job,
                          struct lane_strip *strip)
{
    struct column_filter columns[ANALYSIS_COLUMNS] = ZEROED;
    const uint32_t x = strip->stores ? (uint32_t)strip->x / 2U : ~0U;
    NO_UNROLL
    for (int32_t y = strip->first_row - 2 * filter.steps; y < strip->row_end; y += 2) {
        struct lane_row high = load_source_row(filter, kind, job, strip, y + filter.steps - 1);
        struct lane_row low = load_source_row(filter, kind, job, strip, y + filter.steps);
        UNROLL
        for (uint32_t i = 0; i < ANALYSIS_COLUMNS; i++) {
            if (is_lone_and_odd(&job->y))
                low.samples[i] = negate_sample(filter, low.samples[i]);
            filter_column(filter, &columns[i], &high.samples[i], &low.samples[i]);
        }
        if (y < strip->first_row)
            continue;
        filter_lane_row(filter, job, &low);
        filter_lane_row(filter, job, &high);
        store_in_band(filter, job, BAND_LL, x, (uint32_t)y / 2U, low.samples[0], low.samples[2]);
        store_in_band(filter, job, BAND_HL, x, (uint32_t)y / 2U, low.samples[1], low.samples[3]);
        store_in_band(filter, job, BAND_LH, x, (uint32_t)y / 2U, high.samples[0], high.samples[2]);
        store_in_band(filter, job, BAND_HH, x, (uint32_t)y / 2U, high.samples[1], high.samples[3]);
    }
}

INLINE void quantise_strip(struct filter filter, struct source_kind kind, const struct analysis_job *job,
                           struct lane_strip *strip)
{
    NO_UNROLL
    for (int32_t y = strip->first_row; strip->stores && y < strip->row_end; y++) {
        const struct lane_row row = load_source_row(filter, kind, job, strip, y);
        UNROLL
        for (uint32_t i = 0; i < ANALYSIS_COLUMNS; i += 2U)
            store_in_band(filter, job, BAND_LL, (uint32_t)strip->x + i, (uint32_t)y, row.samples[i],
                          row.samples[i + 1U]);
    }
}

INLINE void run_strip(struct filter filter, struct source_kind kind, const struct analysis_job *job,
                      struct lane_strip *strip)
{
    if (kind.planes > 0 && (job->flags & ANALYSIS_NO_FILTER))
        quantise_strip(filter, kind, job, strip);
    else
        analyse_strip(filter, kind, job, strip);
}

INLINE void run_analysis(const struct analysis_job *job, struct lane_strip *strip, uint32_t planes,
                         uint32_t sample_bytes)
{
    const struct source_kind kind = {planes, sample_bytes};
    if (job->flags & ANALYSIS_REVERSIBLE)
        run_strip(filter_5_3(), kind, job, strip);
    else
        run_strip(filter_9_7(), kind, job, strip);
}

INLINE bool take_lane_strip(const struct pixel_launch *launch, struct analysis_job *job,
                            struct lane_strip *strip)
{
    const uint32_t unit = block_index() * ANALYSIS_KERNEL_WARPS + warp_index();
    const uint32_t lane = lane_index();
    if (unit >= launch->unit_count)
        return false;
    *job = AT(const struct analysis_job, launch->jobs)[AT(const uint32_t, launch->unit_jobs)[unit]];
    const uint32_t number = unit - job->units.first;
    strip->x = analysis_unit_x(job, number % job->units.across, WARP_UNIT_COLUMNS) +
               ((int32_t)lane - 1) * (int32_t)ANALYSIS_COLUMNS;
    strip->first_row = unit_start(&job->y, number / job->units.across, job->units.rows);
    strip->row_end = clamp_i32(strip->first_row + (int32_t)job->units.rows, 0, job->y.end);
    UNROLL
    for (uint32_t i = 0; i < ANALYSIS_COLUMNS; i++)
        strip->offsets[i] = mirrored_index(&job->x, strip->x + (int32_t)i) * job->pixel_pitch;
    strip->seen = 0;
    strip->stores = lane > 0 && lane < WARP_LANES - 1U;
    return true;
}

KERNEL(j2kcuda_analyse_pixels, struct pixel_launch, ANALYSIS_KERNEL_THREADS)
{
    struct analysis_job job;
    struct lane_strip strip;
    if (!take_lane_strip(&args, &job, &strip))
        return;
    if (job.intake.planes == 1 && job.intake.sample_bytes == 1)
        run_analysis(&job, &strip, 1, 1);
    else if (job.intake.planes == 1)
        run_analysis(&job, &strip, 1, 2);
    else if (job.intake.sample_bytes == 1)
        run_analysis(&job, &strip, 3, 1);
    else
        run_analysis(&job, &strip, 3, 2);
    if (ballot(strip.seen >> job.intake.depth) && lane_index() == 0)
        *AT(uint32_t, job.has_bad_sample) = 1;
}

KERNEL(j2kcuda_analyse_level, struct pixel_launch, ANALYSIS_KERNEL_THREADS)
{
    struct analysis_job job;
    struct lane_strip strip;
    if (take_lane_strip(&args, &job, &strip))
        run_analysis(&job, &strip, 0, 0);
}
