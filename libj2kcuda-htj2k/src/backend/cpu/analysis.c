/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Runs one unit of the forward wavelet on the CPU, a pair of rows at a time. */
#include "backend/cpu/stages.h"

#include <stdatomic.h>
#include <string.h>

#define MARGIN MAX_FILTER_REACH

/* Rows have a margin on each side of the unit's columns. */
struct unit {
    const struct analysis_job *job;
    struct analysis_scratch *scratch;
    int32_t x, first_row, row_end;
    uint32_t columns, length; /* without and with the margins */
};

static uint32_t stored_sample(const uint8_t *bytes, uint32_t sample_bytes)
{
    uint16_t sample = *bytes;
    if (sample_bytes == sizeof sample)
        memcpy(&sample, bytes, sizeof sample);
    return sample;
}

/* The last two are constants. A bad sample is cut to its depth, so that no later conversion overflows. */
INLINE void add_samples(const struct unit *unit, const uint8_t *row, uint32_t weight, uint32_t *sums,
                        uint32_t sample_bytes, bool is_plain)
{
    const struct intake intake = unit->job->intake;
    const uint32_t *offsets = unit->scratch->offsets;
    const uint32_t length = unit->length;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < length; i++) {
        const uint32_t stored = stored_sample(row + offsets[i], sample_bytes);
        const uint32_t value = is_plain ? 0U : offset_sample(&intake, stored);
        sums[i] += weight * (is_plain ? stored : value & low_mask(intake.depth));
        seen |= value;
    }
    if (seen >> intake.depth)
        atomic_store(AT(_Atomic uint32_t, unit->job->has_bad_sample), 1);
}

static void add_plane(const struct unit *unit, const uint8_t *row, uint32_t weight, uint32_t *sums)
{
    const struct intake *intake = &unit->job->intake;
    if (intake->sample_bytes == 2)
        add_samples(unit, row, weight, sums, 2, false);
    else if (intake->is_plain)
        add_samples(unit, row, weight, sums, 1, true);
    else
        add_samples(unit, row, weight, sums, 1, false);
}

INLINE void load_row(struct filter filter, const struct unit *unit, int32_t y, uint32_t *samples)
{
    const struct analysis_job *job = unit->job;
    const uint8_t *row = AT(const uint8_t, job->source + mirrored_index(&job->y, y) * job->row_pitch);
    const uint32_t length = unit->length;
    if (job->level > 0) {
        for (uint32_t i = 0; i < length; i++)
            memcpy(&samples[i], row + unit->scratch->offsets[i], sizeof *samples);
        return;
    }
    const struct intake intake = job->intake;
    for (uint32_t i = 0; i < length; i++)
        samples[i] = intake.offset;
    for (uint32_t plane = 0; plane < intake.planes; plane++)
        add_plane(unit, row + plane * job->plane_pitch, intake.weights[plane], samples);
    for (uint32_t i = 0; i < length; i++)
        samples[i] = component_sample(filter, &intake, samples[i]);
}

INLINE void filter_row(struct filter filter, const struct unit *unit, uint32_t *samples)
{
    const uint32_t length = unit->length;
    for (uint32_t i = 0; is_lone_and_odd(&unit->job->x) && i < length; i += 2U)
        samples[i] = negate_sample(filter, samples[i]);
    UNROLL
    for (int32_t step = 0; step < filter.steps; step++)
        for (size_t i = 1U + (size_t)step; i + 1U < length; i += 2U)
            samples[i] = lift_forwards(filter, step, samples[i], samples[i - 1U], samples[i + 1U]);
}

/* Every `spacing`th of a row's samples belongs to the subband. */
INLINE void store_row(struct filter filter, const struct unit *unit, enum band_orientation which,
                      const uint32_t *samples, uint32_t spacing, int32_t y)
{
    const struct band_store band = unit->job->bands[which];
    const bool is_coded = which != BAND_LL || (unit->job->flags & ANALYSIS_CODED_LL);
    const bool is_narrow = which != BAND_LL && (unit->job->flags & ANALYSIS_NARROW);
    const uint32_t first = (uint32_t)unit->x / spacing;
    const uint32_t end = min_u32(first + unit->columns / spacing, band.x + band.width);
    if (!is_in_range((uint32_t)y / spacing, band.y, band.height))
        return;
    const uint64_t row = (uint64_t)((uint32_t)y / spacing - band.y) * band.width;
    for (uint32_t x = max_u32(first, band.x); x < end; x++) {
        const uint32_t value =
            band_value(filter, is_coded, samples[MARGIN + (x - first) * spacing], band.scale);
        if (is_narrow)
            AT(uint16_t, band.address)[row + (x - band.x)] = (uint16_t)value;
        else
            AT(uint32_t, band.address)[row + (x - band.x)] = value;
    }
}

INLINE void analyse(struct filter filter, const struct unit *unit)
{
    struct column_filter *columns = unit->scratch->columns;
    uint32_t *low = unit->scratch->low;
    uint32_t *high = unit->scratch->high;
    const uint32_t length = unit->length;
    memset(columns, 0, length * sizeof *columns);
    for (int32_t y = unit->first_row - 2 * filter.steps; y < unit->row_end; y += 2) {
        load_row(filter, unit, y + filter.steps - 1, high);
        load_row(filter, unit, y + filter.steps, low);
        for (uint32_t i = 0; is_lone_and_odd(&unit->job->y) && i < length; i++)
            low[i] = negate_sample(filter, low[i]);
        for (uint32_t i = 0; i < length; i++)
            filter_column(filter, &columns[i], &high[i], &low[i]);
        if (y < unit->first_row)
            continue;
        filter_row(filter, unit, low);
        filter_row(filter, unit, high);
        store_row(filter, unit, BAND_LL, low, 2, y);
        store_row(filter, unit, BAND_HL, low + 1, 2, y);
        store_row(filter, unit, BAND_LH, high, 2, y);
        store_row(filter, unit, BAND_HH, high + 1, 2, y);
    }
}

INLINE void run_unit(struct filter filter, const struct unit *unit)
{
    if (!(unit->job->flags & ANALYSIS_NO_FILTER)) {
        analyse(filter, unit);
        return;
    }
    for (int32_t y = unit->first_row; y < unit->row_end; y++) {
        load_row(filter, unit, y, unit->scratch->low);
        store_row(filter, unit, BAND_LL, unit->scratch->low, 1, y);
    }
}

void j2kcuda_cpu_run_analysis(const struct pixel_launch *launch, uint32_t number, struct cpu_scratch *scratch)
{
    const struct analysis_job *job =
        AT(const struct analysis_job, launch->jobs) + AT(const uint32_t, launch->unit_jobs)[number];
    const uint32_t index = number - job->units.first;
    struct unit unit = {.job = job,
                        .scratch = &scratch->analysis,
                        .x = analysis_unit_x(job, index % job->units.across, CPU_UNIT_COLUMNS),
                        .first_row = unit_start(&job->y, index / job->units.across, job->units.rows)};
    unit.row_end = clamp_i32(unit.first_row + (int32_t)job->units.rows, 0, job->y.end);
    unit.columns = min_u32(divide_up((uint32_t)(job->x.end - unit.x), ANALYSIS_COLUMNS) * ANALYSIS_COLUMNS,
                           CPU_UNIT_COLUMNS);
    unit.length = unit.columns + 2U * MARGIN;
    for (uint32_t i = 0; i < unit.length; i++)
        unit.scratch->offsets[i] = mirrored_index(&job->x, unit.x - MARGIN + (int32_t)i) * job->pixel_pitch;
    if (job->flags & ANALYSIS_REVERSIBLE)
        run_unit(filter_5_3(), &unit);
    else
        run_unit(filter_9_7(), &unit);
}
