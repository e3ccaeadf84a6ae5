/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * One wavelet level on the CPU. As on the GPU, rows are filtered as they are read and then stream through the
 * vertical filter. The loops are plain ones over whole rows, for the compiler to vectorise.
 */
#include "backend/cpu/stages.h"
#include "common/pixels.h"

#include <string.h>

/* One component's part of a unit, as its rows pass through the filter from the top down. */
struct strip {
    const struct wavelet_job *job;
    int32_t left;                      /* the column of a row's first sample: even, and left of the unit */
    uint32_t pairs;                    /* of columns in a row */
    uint32_t *held[MAX_LIFTING_STEPS]; /* for each step, the row that awaits its lower neighbour */
    uint32_t *even, *odd;
    struct cpu_row *halves;
};

INLINE void lift_row(struct filter filter, int32_t step, uint32_t *out, const uint32_t *restrict a,
                     const uint32_t *restrict b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = lift(filter, step, out[i], a[i], b[i]);
}

static uint32_t coefficient_at(const struct subband *band, bool narrow, size_t index)
{
    return narrow ? (uint32_t)(int32_t)AT(const int16_t, band->address)[index]
                  : AT(const uint32_t, band->address)[index];
}

/*
 * Copies the coefficients of one parity's columns from a row of their band, mirroring at the window's ends.
 */
static void gather_half(const struct strip *strip, const struct subband *band, bool narrow, uint32_t row,
                        int32_t parity, uint32_t *restrict out)
{
    const struct wavelet_axis *axis = &strip->job->x;
    const int32_t first = strip->left + parity;
    const size_t base = (size_t)row * band->stride;
    const int32_t pairs = (int32_t)strip->pairs;
    const int32_t inside = clamp_i32((axis->origin - first + 1) / 2, 0, pairs);
    const int32_t outside = clamp_i32((axis->origin + axis->length - first + 1) / 2, inside, pairs);
    const size_t start = base + band_index(axis, first + 2 * inside);
    for (int32_t i = 0; i < inside; i++)
        out[i] = coefficient_at(band, narrow, base + band_index(axis, first + 2 * i));
    for (size_t i = 0; i < (size_t)(outside - inside); i++)
        out[(size_t)inside + i] = coefficient_at(band, narrow, start + i);
    for (int32_t i = outside; i < pairs; i++)
        out[i] = coefficient_at(band, narrow, base + band_index(axis, first + 2 * i));
}

INLINE void load_half(const struct strip *strip, struct filter filter, int32_t y, int32_t parity,
                      uint32_t *out)
{
    const struct wavelet_job *job = strip->job;
    const int32_t orientation = (y & 1) * 2 + parity;
    const struct subband band = job->bands[orientation];
    const size_t pairs = strip->pairs;
    if (band.stride == 0) {
        memset(out, 0, pairs * sizeof *out);
        return;
    }
    gather_half(strip, &band, orientation != BAND_LL && (job->flags & WAVELET_NARROW), band_index(&job->y, y),
                parity, out);
    if (orientation == BAND_LL && !(job->flags & WAVELET_CODED_LL))
        for (size_t i = 0; i < pairs; i++)
            out[i] = dequantise(filter, true, out[i], band.scale);
    else
        for (size_t i = 0; i < pairs; i++)
            out[i] = dequantise(filter, false, out[i], band.scale);
}

/* The samples at the two ends come out wrong, but they lie outside the unit. */
INLINE void load_filtered_row(const struct strip *strip, struct filter filter, int32_t y,
                              uint32_t *restrict out)
{
    uint32_t *low = strip->halves[0].samples;
    uint32_t *high = strip->halves[1].samples;
    const size_t pairs = strip->pairs;
    load_half(strip, filter, y, 0, low);
    load_half(strip, filter, y, 1, high);
    UNROLL
    for (int32_t step = 0; step < filter.steps; step += 2) {
        lift_row(filter, step, low + 1, high, high + 1, pairs - 1U);
        lift_row(filter, step + 1, high, low, low + 1, pairs - 1U);
    }
    for (size_t i = 0; i < pairs; i++) {
        out[2 * i] = low[i];
        out[2 * i + 1] = high[i];
    }
}

/* Reads the rows that finish rows y and y + 1, and leaves those in `even` and `odd`. */
INLINE void filter_pair(struct strip *strip, struct filter filter, int32_t y)
{
    load_filtered_row(strip, filter, y + filter.reach, strip->even);
    load_filtered_row(strip, filter, y + filter.reach + 1, strip->odd);
    UNROLL
    for (int32_t step = 0; step < filter.steps; step++) {
        uint32_t *held = strip->held[step];
        lift_row(filter, step, strip->even, held, strip->odd, (size_t)2 * strip->pairs);
        strip->held[step] = strip->odd;
        strip->odd = strip->even;
        strip->even = held;
    }
}

static void load_unfiltered_row(const struct strip *strip, struct filter filter, int32_t y, uint32_t *out)
{
    const struct wavelet_job *job = strip->job;
    const struct subband *band = &job->bands[BAND_LL];
    const size_t base = (size_t)nearest_index(&job->y, y) * band->stride;
    for (int32_t i = 0; i < 2 * (int32_t)strip->pairs; i++) {
        const size_t index = base + nearest_index(&job->x, strip->left + i);
        out[i] =
            dequantise(filter, false, band->stride ? coefficient_at(band, false, index) : 0U, band->scale);
    }
}

/* For decisions outside the loops over samples. Those loops need their filter as a constant. */
static struct filter filter_of(const struct wavelet_job *job)
{
    return job->flags & WAVELET_REVERSIBLE ? filter_5_3() : filter_9_7();
}

static void next_pair(struct strip *strip, int32_t y)
{
    const struct wavelet_job *job = strip->job;
    if (job->flags & WAVELET_NO_FILTER) {
        load_unfiltered_row(strip, filter_of(job), y, strip->even);
        load_unfiltered_row(strip, filter_of(job), y + 1, strip->odd);
    } else if (job->flags & WAVELET_REVERSIBLE) {
        filter_pair(strip, filter_5_3(), y);
    } else {
        filter_pair(strip, filter_9_7(), y);
    }
}

/* A unit's place, in pixels from the first of its job's output. Its first column and row may be -1. */
struct unit_area {
    int32_t left, top, right, bottom;
};

static struct unit_area place_unit(const struct wavelet_job *job, uint32_t index)
{
    const int32_t left = unit_start(&job->x, index % job->units.across, CPU_UNIT_COLUMNS) - job->x.start;
    const int32_t top = unit_start(&job->y, index / job->units.across, job->units.rows) - job->y.start;
    return (struct unit_area){left, top,
                              clamp_i32(left + (int32_t)CPU_UNIT_COLUMNS, 0, job->x.end - job->x.start),
                              clamp_i32(top + (int32_t)job->units.rows, 0, job->y.end - job->y.start)};
}

static struct strip open_strip(const struct wavelet_job *job, struct unit_area area, struct cpu_row *rows,
                               struct cpu_row *halves)
{
    struct strip strip = {.job = job,
                          .left = job->x.start + area.left - MAX_FILTER_REACH,
                          .pairs = divide_up((uint32_t)(area.right - area.left), 2U) + MAX_FILTER_REACH,
                          .even = rows[MAX_LIFTING_STEPS].samples,
                          .odd = rows[MAX_LIFTING_STEPS + 1].samples,
                          .halves = halves};
    for (size_t step = 0; step < MAX_LIFTING_STEPS; step++)
        strip.held[step] = memset(rows[step].samples, 0, (size_t)2 * strip.pairs * sizeof(uint32_t));
    return strip;
}

INLINE void transform_row(enum sample_type type, uint32_t *restrict first, uint32_t *restrict second,
                          uint32_t *restrict third, size_t count)
{
    for (size_t i = 0; i < count; i++)
        undo_component_transform(type, &first[i], &second[i], &third[i]);
}

/* Stores a finished row of each component. The strips have no more use for these rows. */
static void store_rows(const struct strip *strips, uint32_t components, struct unit_area area, int32_t y,
                       bool is_odd)
{
    const struct wavelet_job *job = strips[0].job;
    const enum sample_type type = filter_of(job).sample_type;
    const int32_t x = area.left < 0 ? 0 : area.left;
    const uint32_t count = (uint32_t)(area.right - x);
    uint32_t *rows[3];
    if (y < 0 || y < area.top || y >= area.bottom)
        return;
    for (uint32_t c = 0; c < components; c++)
        rows[c] = (is_odd ? strips[c].odd : strips[c].even) + MAX_FILTER_REACH + (x - area.left);
    if (job->stage < STAGE_GREY) {
        memcpy(AT(uint32_t, sample_address(&job->sink, x, y)), rows[0], count * sizeof(uint32_t));
        return;
    }
    if (components == 3 && (job->flags & WAVELET_TRANSFORM) && type == INTEGER_SAMPLES)
        transform_row(INTEGER_SAMPLES, rows[0], rows[1], rows[2], count);
    else if (components == 3 && (job->flags & WAVELET_TRANSFORM))
        transform_row(FLOAT_SAMPLES, rows[0], rows[1], rows[2], count);
    for (uint32_t c = 0; c < components; c++)
        j2kcuda_cpu_store_row(&strips[c].job->sink, type, rows[c], count, x, y);
}

void j2kcuda_cpu_run_wavelet(const struct pixel_launch *launch, uint32_t unit, struct cpu_scratch *scratch)
{
    const struct wavelet_job *job =
        AT(const struct wavelet_job, launch->jobs) + AT(const uint32_t, launch->unit_jobs)[unit];
    const uint32_t components = job->stage == STAGE_COLOUR ? 3U : 1U;
    const struct unit_area area = place_unit(job, unit - job->units.first);
    struct strip strips[3];
    for (uint32_t c = 0; c < components; c++)
        strips[c] = open_strip(job + c, area, scratch->rows[c], scratch->halves);
    for (int32_t y = area.top - 2 * filter_of(job).reach; y < area.bottom; y += 2) {
        for (uint32_t c = 0; c < components; c++)
            next_pair(&strips[c], job[c].y.start + y);
        store_rows(strips, components, area, y, false);
        store_rows(strips, components, area, y + 1, true);
    }
}
