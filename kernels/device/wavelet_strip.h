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

#ifndef NO_JOINT
#define NO_JOINT 0
#endif
#ifndef V_RES
#define V_RES 8
#endif
#ifndef V_LRES
#define V_LRES 7
#endif
#define LANE_COLUMNS 4
#define ROUND_ROWS (2 * ROUND_PAIRS)

/*
 * A strip at the right edge may be narrow. If three components have it alike, it is a joint strip, which the
 * leading job's warp does for all of them:
 *
 *     lanes    | 0 | 1 .. 8 | 9 | 10 | 11 .. 18 | 19 | 20 | 21 .. 28 | 29 .. 31 |
 *     output   |   | first  |   |    |  second  |    |    |  third   |          |
 */
#define JOINT_LANES (WARP_LANES / 3U)
#define JOINT_COLUMNS ((JOINT_LANES - 2U) * LANE_COLUMNS)

/* Where a lane works. `is_joint` is a compile-time constant wherever it is used. */
struct strip_place {
    int32_t left, top;
    bool is_joint;
    uint32_t job_offset; /* from the warp's job to this lane's */
    uint32_t lane;       /* among those that have this lane's job */
};

/* A lane's two columns of a subband. At a mirrored edge, the second is not to the right of the first. */
struct band_columns {
    struct subband band;
    uint32_t indices[2];
};

struct strip {
    struct band_columns columns[BAND_COUNT];
    struct wavelet_axis rows;
    uint32_t flags;
    /* For each vertical step, the row that awaits its lower neighbour. */
    struct words4 held[MAX_LIFTING_STEPS];
    int32_t x;           /* of this lane's first column, from the output's left edge */
    uint32_t stored;     /* a bit for each of its columns that is part of the output */
    int32_t y;           /* of the first row that the next round gives */
    int32_t top, bottom; /* the rows that this strip stores */
};

INLINE struct strip_place place_strip(uint64_t job_address, uint32_t unit)
{
    const struct wavelet_job *job = AT(const struct wavelet_job, job_address);
    const uint32_t index = unit - job->units.first;
    const struct strip_place place = {unit_start(&job->x, index % job->units.across, WARP_UNIT_COLUMNS),
                                      unit_start(&job->y, index / job->units.across, job->units.rows), false,
                                      0, thread_index() % WARP_LANES};
    return place;
}

INLINE bool is_joint(uint64_t job_address, struct strip_place place)
{
    const struct wavelet_job *job = AT(const struct wavelet_job, job_address);
    return !NO_JOINT && (job->flags & (WAVELET_LEADS | WAVELET_FOLLOWS)) &&
           job->x.end - place.left <= (int32_t)JOINT_COLUMNS;
}

INLINE struct strip_place joined(struct strip_place place)
{
    place.is_joint = true;
    place.job_offset = min_u32(place.lane / JOINT_LANES, 2U);
    place.lane -= place.job_offset * JOINT_LANES;
    return place;
}

/* The subband of a round's row and a lane's column: both start at even coordinates. */
INLINE uint32_t band_at(uint32_t row, uint32_t column)
{
    return row % 2U * 2U + column % 2U;
}

/* A band that is not stored is read from its own stride, which is a zero. So no load needs a condition. */
INLINE struct band_columns columns_of(uint64_t job_address, uint32_t job_offset, uint32_t orientation,
                                      uint32_t first, uint32_t second)
{
    const struct wavelet_job *job = AT(const struct wavelet_job, job_address);
    const struct subband band = job->bands[orientation];
    const uint64_t zero = job_address + orientation * sizeof band + offsetof(struct subband, stride);
    const struct band_columns columns = {
        {band.stride ? job[job_offset].bands[orientation].address : zero, band.stride, band.scale},
        {band.stride ? first : 0U, band.stride ? second : 0U}};
    return columns;
}

/* Without a filter, the LL band stands in for the other three. */
INLINE void open_columns(struct strip *strip, uint64_t job, const struct wavelet_axis *across, int32_t x,
                         struct strip_place place)
{
    const bool is_filtered = !(strip->flags & WAVELET_NO_FILTER);
    uint32_t indices[LANE_COLUMNS];
    UNROLL
    for (int32_t i = 0; i < LANE_COLUMNS; i++)
        indices[i] = is_filtered ? band_index(across, x + i) : nearest_index(across, x + i);
    UNROLL
    for (uint32_t band = 0; band < BAND_COUNT; band++)
        strip->columns[band] = columns_of(job, place.job_offset, is_filtered ? band : (uint32_t)BAND_LL,
                                          indices[band % 2U], indices[band % 2U + 2U]);
}

INLINE void strip_open(struct strip *strip, uint64_t job_address, struct strip_place place,
                       struct filter filter)
{
    const struct wavelet_job *job = AT(const struct wavelet_job, job_address);
    const struct wavelet_axis across = job->x;
    const int32_t x = place.left + LANE_COLUMNS * ((int32_t)place.lane - 1);
    const bool is_inner_lane = place.lane > 0 && place.lane < WARP_LANES - 1U;
    const struct words4 zeros = {{0, 0, 0, 0}};
    strip->rows = job->y;
    strip->flags = job->flags;
    open_columns(strip, job_address, &across, x, place);
    strip->x = x - across.start;
    strip->stored = 0;
    UNROLL
    for (int32_t i = 0; i < LANE_COLUMNS; i++)
        strip->stored |= is_inner_lane && x + i >= across.start && x + i < across.end ? 1U << i : 0U;
    UNROLL
    for (int32_t step = 0; step < MAX_LIFTING_STEPS; step++)
        strip->held[step] = zeros;
    strip->y = place.top - 2 * filter.reach;
    strip->top = clamp_i32(place.top, strip->rows.start, strip->rows.end);
    strip->bottom = clamp_i32(place.top + (int32_t)job->units.rows, strip->rows.start, strip->rows.end);
}

/* Starts all of a round's loads before any is used, which is what hides the memory's latency. */
INLINE void load_round(const struct strip *strip, bool narrow, const uint32_t *indices, struct words4 *rows)
{
    UNROLL
    for (uint32_t row = 0; row < ROUND_ROWS; row++) {
        UNROLL
        for (uint32_t i = 0; i < LANE_COLUMNS; i++) {
            const struct band_columns *columns = &strip->columns[band_at(row, i)];
            const uint32_t index = indices[row] * columns->band.stride + columns->indices[i / 2U];
            rows[row].word[i] = narrow && band_at(row, i) != BAND_LL
                                    ? (uint32_t)(int32_t)AT(const int16_t, columns->band.address)[index]
                                    : AT(const uint32_t, columns->band.address)[index];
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

INLINE void dequantise_row(const struct strip *strip, struct filter filter, uint32_t row, bool has_float_ll,
                           struct words4 *samples)
{
    UNROLL
    for (uint32_t i = 0; i < LANE_COLUMNS; i++) {
        const uint32_t band = band_at(row, i);
        samples->word[i] = dequantise(filter, band == BAND_LL && has_float_ll, samples->word[i],
                                      strip->columns[band].band.scale);
    }
}

/* Filters the rows of one parity across. */
INLINE void filter_rows(const struct strip *strip, struct filter filter, uint32_t parity, struct words4 *rows)
{
    UNROLL
    for (uint32_t row = parity; row < ROUND_ROWS; row += 2U) {
        dequantise_row(strip, filter, row, !(strip->flags & WAVELET_CODED_LL), &rows[row]);
        filter_row(filter, &rows[row]);
    }
}

/* In lossy files, the last levels' odd rows are mostly zeros, which filter to zeros. */
INLINE bool may_skip_odd_rows(struct filter filter, const struct words4 *rows)
{
    uint32_t any = 0;
    UNROLL
    for (uint32_t row = 1; row < ROUND_ROWS; row += 2U)
        any |= rows[row].word[0] | rows[row].word[1] | rows[row].word[2] | rows[row].word[3];
    return filter.sample_type == FLOAT_SAMPLES && !ballot(any != 0);
}

INLINE void filtered_round(struct strip *strip, struct filter filter, struct words4 *rows)
{
    /* A lane finds each row's index, which costs less than even asking whether any is mirrored. */
    const uint32_t index = band_index(&strip->rows, strip->y + filter.reach + (int32_t)(thread_index() % 8U));
    uint32_t indices[ROUND_ROWS];
    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++)
        indices[row] = shuffle(index, row, WARP_LANES);
    if (strip->flags & WAVELET_NARROW)
        load_round(strip, true, indices, rows);
    else
        load_round(strip, false, indices, rows);

    filter_rows(strip, filter, 0, rows);
    if (!may_skip_odd_rows(filter, rows))
        filter_rows(strip, filter, 1, rows);
    UNROLL
    for (uint32_t row = 0; row < ROUND_ROWS; row += 2U)
        filter_columns(strip, filter, &rows[row], &rows[row + 1U]);
}

INLINE void unfiltered_round(const struct strip *strip, struct filter filter, struct words4 *rows)
{
    uint32_t indices[ROUND_ROWS];
    UNROLL
    for (int32_t row = 0; row < ROUND_ROWS; row++)
        indices[row] = nearest_index(&strip->rows, strip->y + row);
    load_round(strip, false, indices, rows);
    UNROLL
    for (uint32_t row = 0; row < ROUND_ROWS; row++)
        dequantise_row(strip, filter, row, false, &rows[row]);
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
