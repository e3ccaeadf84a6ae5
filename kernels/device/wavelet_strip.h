/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A warp undoes one wavelet level on a strip of 120 columns, from the top down, with no shared memory.
 *
 * A lane holds four neighbouring columns. Rows are filtered across lanes by shuffle, and columns as the rows
 * stream through each lane's registers, so a coefficient is read once and nothing in between is stored.
 * `filter` is a compile-time constant throughout.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_WAVELET_STRIP_H
#define J2KCUDA_KERNELS_DEVICE_WAVELET_STRIP_H

#include "common/lifting.h"
#include "device/primitives.h"

#define LANE_COLUMNS 4
#define ROUND_ROWS (2 * ROUND_PAIRS)

/*
 * A column of one subband that a lane asks the cache for, a round ahead. A warp's lanes cover all of a round.
 */
struct lookahead {
    uint64_t address;
    uint32_t pitch; /* 0 for a band that is not stored */
    uint32_t row;   /* of the round's pairs */
};

struct strip {
    struct lookahead lookahead;
    struct subband bands[BAND_COUNT];
    struct wavelet_axis rows;
    uint32_t flags;
    uint32_t columns[LANE_COLUMNS]; /* where this lane's columns are in their subbands */
    /* For each vertical step, the row that awaits its lower neighbour. */
    struct words4 held[MAX_LIFTING_STEPS];
    int32_t x;           /* of this lane's first column, from the output's left edge */
    uint32_t stored;     /* a bit for each of its columns that is part of the output */
    int32_t y;           /* of the first row that the next round gives */
    int32_t top, bottom; /* the rows that this strip stores */
};

/*
 * The columns come by value: a choice between two of the strip's would make clang 14 keep it all in memory.
 */
INLINE struct lookahead plan_lookahead(const struct wavelet_job *job, uint32_t lane, uint32_t even_column,
                                       uint32_t odd_column)
{
    const uint32_t orientation = lane % BAND_COUNT;
    const struct subband band = job->bands[orientation];
    const uint32_t bytes = orientation != BAND_LL && (job->flags & WAVELET_NARROW) ? 2U : 4U;
    const uint32_t column = lane % 2U ? odd_column : even_column; /* HL and HH have the odd ones */
    const struct lookahead lookahead = {band.address + (uint64_t)column * bytes, band.stride * bytes,
                                        lane / BAND_COUNT % ROUND_PAIRS};
    return lookahead;
}

/* `position` is that of the round's first row. Rows near the window's ends are left to the loads. */
INLINE void look_ahead(const struct strip *strip, int32_t position)
{
    const uint32_t row = (uint32_t)(position - strip->rows.origin) / 2U + strip->lookahead.row;
    if (strip->lookahead.pitch && row < (uint32_t)strip->rows.length / 2U)
        prefetch(AT(const uint8_t, strip->lookahead.address + (uint64_t)row * strip->lookahead.pitch));
}

INLINE void strip_open(struct strip *strip, const struct wavelet_job *job, uint32_t unit,
                       struct filter filter)
{
    const struct wavelet_axis across = job->x;
    const uint32_t lane = thread_index() % WARP_LANES;
    const uint32_t index = unit - job->units.first;
    const int32_t left = unit_start(&across, index % job->units.across, WARP_UNIT_COLUMNS);
    const int32_t x = left + LANE_COLUMNS * ((int32_t)lane - 1);
    const struct words4 zeros = {{0, 0, 0, 0}};
    strip->rows = job->y;
    strip->flags = job->flags;
    strip->x = x - across.start;
    strip->stored = 0;
    UNROLL
    for (int32_t i = 0; i < LANE_COLUMNS; i++) {
        const bool inside = lane > 0 && lane < WARP_LANES - 1U && x + i >= across.start && x + i < across.end;
        strip->bands[i] = job->bands[i];
        strip->held[i] = zeros;
        strip->columns[i] =
            strip->flags & WAVELET_NO_FILTER ? nearest_index(&across, x + i) : band_index(&across, x + i);
        strip->stored |= inside ? 1U << i : 0U;
    }
    strip->lookahead = plan_lookahead(job, lane, strip->columns[0], strip->columns[1]);
    const int32_t top = unit_start(&strip->rows, index / job->units.across, job->units.rows);
    strip->y = top - 2 * filter.reach;
    strip->top = clamp_i32(top, strip->rows.start, strip->rows.end);
    strip->bottom = clamp_i32(top + (int32_t)job->units.rows, strip->rows.start, strip->rows.end);
}

INLINE uint32_t load_coefficient(const struct subband *band, bool narrow, uint32_t row, uint32_t column)
{
    const uint32_t index = row * band->stride + column;
    if (band->stride == 0)
        return 0;
    return narrow ? (uint32_t)(int32_t)AT(const int16_t, band->address)[index]
                  : AT(const uint32_t, band->address)[index];
}

/* The subband of a round's row and a lane's column: both start at even coordinates. */
INLINE int32_t band_at(int32_t row, int32_t column)
{
    return row % 2 * 2 + column % 2;
}

/* Starts all of a round's loads before any is used, which is what hides the memory's latency. */
INLINE void load_round(const struct strip *strip, bool narrow, const uint32_t *indices, struct words4 *rows)
{
    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++) {
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++) {
            const int32_t band = band_at(row, i);
            rows[row].word[i] = load_coefficient(&strip->bands[band], narrow && band != BAND_LL, indices[row],
                                                 strip->columns[i]);
        }
    }
}

/*
 * A lane's columns alternate between the bands, and each step needs one sample of a neighbouring lane:
 *
 *     lane before |  this lane              | lane after
 *            s[3] |  s[0]  s[1]  s[2]  s[3] | s[0]
 *            odd  |  even  odd   even  odd  | even
 */
INLINE void filter_row(struct filter filter, struct words4 *row)
{
    uint32_t *s = row->word;
    UNROLL
    for (int32_t step = 0; step < filter.steps; step += 2) {
        s[0] = lift(filter, step, s[0], shuffle_up(s[3], 1, WARP_LANES), s[1]);
        s[2] = lift(filter, step, s[2], s[1], s[3]);
        s[1] = lift(filter, step + 1, s[1], s[0], s[2]);
        s[3] = lift(filter, step + 1, s[3], s[2], shuffle_down(s[0], 1, WARP_LANES));
    }
}

/* Takes an even and an odd row, and returns in their place the finished pair from a row a step higher up. */
INLINE void filter_columns(struct strip *strip, struct filter filter, struct words4 *even, struct words4 *odd)
{
    UNROLL
    for (int32_t step = 0; step < filter.steps; step++) {
        const struct words4 held = strip->held[step];
        strip->held[step] = *odd;
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++)
            odd->word[i] = lift(filter, step, even->word[i], held.word[i], odd->word[i]);
        *even = held;
    }
}

INLINE void filtered_round(struct strip *strip, struct filter filter, struct words4 *rows)
{
    const int32_t first = strip->y + filter.reach;
    const bool mirrored =
        first < strip->rows.origin || first + ROUND_ROWS > strip->rows.origin + strip->rows.length;
    uint32_t indices[ROUND_ROWS];
    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++)
        indices[row] = (uint32_t)(first + row - strip->rows.origin) / 2U;
    if (mirrored) {
        UNROLL
        for (int32_t row = 0; row < ROUND_ROWS; row++)
            indices[row] = band_index(&strip->rows, first + row);
    }
    if (strip->flags & WAVELET_NARROW)
        load_round(strip, true, indices, rows);
    else
        load_round(strip, false, indices, rows);
    look_ahead(strip, first + ROUND_ROWS);

    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++) {
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++) {
            const int32_t band = band_at(row, i);
            const bool is_float = band == BAND_LL && !(strip->flags & WAVELET_CODED_LL);
            rows[row].word[i] = dequantise(filter, is_float, rows[row].word[i], strip->bands[band].scale);
        }
        filter_row(filter, &rows[row]);
        if (row % 2)
            filter_columns(strip, filter, &rows[row - 1], &rows[row]);
    }
}

INLINE void unfiltered_round(const struct strip *strip, struct filter filter, struct words4 *rows)
{
    const struct subband *band = &strip->bands[BAND_LL];
    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++) {
        const uint32_t index = nearest_index(&strip->rows, strip->y + row);
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++)
            rows[row].word[i] = dequantise(
                filter, false, load_coefficient(band, false, index, strip->columns[i]), band->scale);
    }
}

/* Gives this lane's part of the ROUND_ROWS rows from strip->y down. The caller then moves strip->y on. */
INLINE void strip_round(struct strip *strip, struct filter filter, struct words4 *rows)
{
    if (strip->flags & WAVELET_NO_FILTER)
        unfiltered_round(strip, filter, rows);
    else
        filtered_round(strip, filter, rows);
}

/* Whether this lane stores anything in row `y`. */
INLINE bool strip_stores(const struct strip *strip, int32_t y)
{
    return strip->stored && y >= strip->top && y < strip->bottom;
}

#endif
