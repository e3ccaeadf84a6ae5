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

/* One column of a subband. */
struct column {
    uint64_t address;
    uint32_t pitch; /* in bytes; 0 for a band that is not stored */
};

struct strip {
    /* For an even row and an odd one, those that hold this lane's samples. Each has its band's pitch. */
    struct column columns[2][LANE_COLUMNS];
    float scales[BAND_COUNT];
    /*
     * The column, and the pair of a round, that this lane asks the cache for. A warp's lanes cover the round.
     */
    struct column lookahead;
    uint32_t lookahead_pair;
    struct wavelet_axis rows;
    uint32_t flags;
    /* For each vertical step, the row that awaits its lower neighbour. */
    struct words4 held[MAX_LIFTING_STEPS];
    int32_t x;           /* of this lane's first column, from the output's left edge */
    uint32_t stored;     /* a bit for each of its columns that is part of the output */
    int32_t y;           /* of the first row that the next round gives */
    int32_t top, bottom; /* the rows that this strip stores */
};

/* The subband of a round's row and a lane's column: both start at even coordinates. */
INLINE uint32_t band_at(uint32_t row, uint32_t column)
{
    return row % 2U * 2U + column % 2U;
}

/* A band that is not stored is read from its own stride, which is a zero. So no load needs a condition. */
INLINE struct column column_of(const struct wavelet_job *job, uint64_t job_address, uint32_t orientation,
                               uint32_t index)
{
    const struct subband band = job->bands[orientation];
    const uint32_t bytes = orientation != BAND_LL && (job->flags & WAVELET_NARROW) ? 2U : 4U;
    const uint64_t zero = job_address + orientation * sizeof band + offsetof(struct subband, stride);
    const struct column column = {band.stride ? band.address + (uint64_t)index * bytes : zero,
                                  band.stride * bytes};
    return column;
}

INLINE uint64_t row_address(struct column column, uint32_t row)
{
    return add_product(column.address, row, column.pitch);
}

/* `position` is that of the round's first row. Rows near the window's ends are left to the loads. */
INLINE void look_ahead(const struct strip *strip, int32_t position)
{
    const uint32_t row = (uint32_t)(position - strip->rows.origin) / 2U + strip->lookahead_pair;
    if (row < (uint32_t)strip->rows.length / 2U)
        prefetch(AT(const uint8_t, row_address(strip->lookahead, row)));
}

INLINE void strip_open(struct strip *strip, uint64_t job_address, uint32_t unit, struct filter filter)
{
    const struct wavelet_job *job = AT(const struct wavelet_job, job_address);
    const struct wavelet_axis across = job->x;
    const uint32_t lane = thread_index() % WARP_LANES;
    const uint32_t index = unit - job->units.first;
    const int32_t left = unit_start(&across, index % job->units.across, WARP_UNIT_COLUMNS);
    const int32_t x = left + LANE_COLUMNS * ((int32_t)lane - 1);
    const bool is_filtered = !(job->flags & WAVELET_NO_FILTER);
    const struct words4 zeros = {{0, 0, 0, 0}};
    strip->rows = job->y;
    strip->flags = job->flags;
    strip->x = x - across.start;
    strip->stored = 0;
    uint32_t indices[LANE_COLUMNS];
    UNROLL
    for (int32_t i = 0; i < LANE_COLUMNS; i++) {
        const bool inside = lane > 0 && lane < WARP_LANES - 1U && x + i >= across.start && x + i < across.end;
        indices[i] = is_filtered ? band_index(&across, x + i) : nearest_index(&across, x + i);
        strip->columns[0][i] =
            column_of(job, job_address, is_filtered ? band_at(0, (uint32_t)i) : 0U, indices[i]);
        strip->columns[1][i] = column_of(job, job_address, band_at(1, (uint32_t)i), indices[i]);
        strip->scales[i] = job->bands[i].scale;
        strip->held[i] = zeros;
        strip->stored |= inside ? 1U << i : 0U;
    }
    const uint32_t even = indices[0], odd = indices[1]; /* a choice within the array would put it in memory */
    strip->lookahead = column_of(job, job_address, lane % BAND_COUNT, lane % 2U ? odd : even);
    strip->lookahead_pair = lane / BAND_COUNT % ROUND_PAIRS;
    const int32_t top = unit_start(&strip->rows, index / job->units.across, job->units.rows);
    strip->y = top - 2 * filter.reach;
    strip->top = clamp_i32(top, strip->rows.start, strip->rows.end);
    strip->bottom = clamp_i32(top + (int32_t)job->units.rows, strip->rows.start, strip->rows.end);
}

/* Starts all of a round's loads before any is used, which is what hides the memory's latency. */
INLINE void load_round(const struct strip *strip, bool narrow, const uint32_t *indices, struct words4 *rows)
{
    UNROLL
    for (uint32_t row = 0; row < ROUND_ROWS; row++) {
        UNROLL
        for (uint32_t i = 0; i < LANE_COLUMNS; i++) {
            const struct column column = {strip->columns[row % 2U][i].address,
                                          strip->columns[row % 2U][i % 2U].pitch};
            const uint64_t address = row_address(column, indices[row]);
            rows[row].word[i] = narrow && band_at(row, i) != BAND_LL
                                    ? (uint32_t)(int32_t)*AT(const int16_t, address)
                                    : *AT(const uint32_t, address);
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
    /* A lane finds each row's index, which costs less than even asking whether any is mirrored. */
    const uint32_t index = band_index(&strip->rows, first + (int32_t)(thread_index() % 8U));
    uint32_t indices[ROUND_ROWS];
    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++)
        indices[row] = shuffle(index, row, WARP_LANES);
    if (strip->flags & WAVELET_NARROW)
        load_round(strip, true, indices, rows);
    else
        load_round(strip, false, indices, rows);
    look_ahead(strip, first + ROUND_ROWS);

    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++) {
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++) {
            const uint32_t band = band_at((uint32_t)row, (uint32_t)i);
            const bool is_float = band == BAND_LL && !(strip->flags & WAVELET_CODED_LL);
            rows[row].word[i] = dequantise(filter, is_float, rows[row].word[i], strip->scales[band]);
        }
        filter_row(filter, &rows[row]);
        if (row % 2)
            filter_columns(strip, filter, &rows[row - 1], &rows[row]);
    }
}

INLINE void unfiltered_round(const struct strip *strip, struct filter filter, struct words4 *rows)
{
    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++) {
        const uint32_t index = nearest_index(&strip->rows, strip->y + row);
        UNROLL
        for (int32_t i = 0; i < LANE_COLUMNS; i++) {
            const struct column column = {strip->columns[0][i].address, strip->columns[0][0].pitch};
            rows[row].word[i] = dequantise(filter, false, *AT(const uint32_t, row_address(column, index)),
                                           strip->scales[BAND_LL]);
        }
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

INLINE bool strip_stores(const struct strip *strip, int32_t y)
{
    return y >= strip->top && y < strip->bottom;
}

#endif
