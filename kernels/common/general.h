/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The steps of a general job's unit. The threads of a GPU's thread block share each step, with a barrier
 * after it, and the CPU runs the same with one thread.
 *
 * A cell is a sample on its way through the filter: the bits of a 64-bit integer or of a double.
 */
#ifndef J2KCUDA_KERNELS_COMMON_GENERAL_H
#define J2KCUDA_KERNELS_COMMON_GENERAL_H

#include "common/pixels.h"
#include "jobs/general_job.h"

#define GENERAL_PATCH_SIDE (GENERAL_UNIT_SIDE + 2U * MAX_GENERAL_STEPS)

/* A unit's output, and around it as much of the job's window as the filter reaches. */
struct general_patch {
    uint64_t cells[GENERAL_PATCH_SIDE][GENERAL_PATCH_SIDE];
};

/* One direction of a unit, in the coordinates of the job's axis. */
struct patch_axis {
    int32_t origin;      /* of the job's window */
    int32_t first, last; /* of the patch */
    int32_t start, end;  /* of the output */
    bool is_split;
    int32_t thread, threads; /* this thread takes every so many columns or rows, from that one on */
};

struct general_unit {
    const struct general_job *job;
    struct patch_axis x, y;
    struct general_patch *patch;
};

INLINE struct patch_axis patch_axis_of(const struct general_job *job, const struct wavelet_axis *axis,
                                       uint32_t index, bool is_split)
{
    const int32_t reach = is_split ? (int32_t)job->filter.step_count : 0;
    const int32_t last = axis->origin + axis->length - 1;
    struct patch_axis part = ZEROED;
    part.origin = axis->origin;
    part.start = axis->start + (int32_t)(index * GENERAL_UNIT_SIDE);
    part.end = clamp_i32(part.start + (int32_t)GENERAL_UNIT_SIDE, part.start, axis->end);
    part.first = clamp_i32(part.start - reach, axis->origin, last);
    part.last = clamp_i32(part.end - 1 + reach, axis->origin, last);
    part.is_split = is_split;
    part.threads = 1;
    return part;
}

/* For one thread. Returns false if the unit's job is for another launch. */
INLINE bool open_general_unit(struct general_unit *unit, const struct pixel_launch *launch, uint32_t number,
                              struct general_patch *patch)
{
    const struct general_job *job =
        AT(const struct general_job, launch->jobs) + AT(const uint32_t, launch->unit_jobs)[number];
    const uint32_t index = number - job->units.first;
    unit->job = job;
    unit->x = patch_axis_of(job, &job->x, index % job->units.across, job->flags & GENERAL_SPLIT_X);
    unit->y = patch_axis_of(job, &job->y, index / job->units.across, job->flags & GENERAL_SPLIT_Y);
    unit->patch = patch;
    return job->depth == launch->depth;
}

INLINE bool has_integers(const struct general_job *job)
{
    return job->filter.sample_type == INTEGER_SAMPLES;
}

INLINE uint64_t read_cell(const struct general_job *job, uint32_t band, int32_t x, int32_t y)
{
    const struct subband from = job->bands[band].subband;
    const uint32_t bytes = job->bands[band].coefficient_bytes;
    const int64_t index = (int64_t)y * from.stride + x;
    if (from.stride == 0)
        return 0;
    const int64_t stored = bytes == 2   ? AT(const int16_t, from.address)[index]
                           : bytes == 4 ? AT(const int32_t, from.address)[index]
                                        : AT(const int64_t, from.address)[index];
    return bytes == 0 || has_integers(job) ? (uint64_t)stored
                                           : double_bits((double)stored * (double)from.scale);
}

INLINE uint64_t *cell_at(const struct general_unit *unit, int32_t x, int32_t y)
{
    return &unit->patch->cells[y - unit->y.first][x - unit->x.first];
}

INLINE uint32_t is_high_pass(const struct patch_axis *axis, int32_t position)
{
    return axis->is_split ? (uint32_t)position % 2U : 0U;
}

INLINE int32_t index_in_band(const struct patch_axis *axis, int32_t position)
{
    return (position - axis->origin) >> (axis->is_split ? 1 : 0);
}

/* A line of one sample is not filtered, and so has no gain. */
INLINE double with_gain(double value, const struct general_job *job, const struct patch_axis *axis,
                        int32_t position)
{
    if (!axis->is_split || axis->first == axis->last)
        return value;
    return position % 2 ? value / job->filter.low_pass_gain : value * job->filter.low_pass_gain;
}

INLINE void load_patch(const struct general_unit *unit)
{
    const struct general_job *job = unit->job;
    for (int32_t y = unit->y.first + unit->y.thread; y <= unit->y.last; y += unit->y.threads) {
        for (int32_t x = unit->x.first + unit->x.thread; x <= unit->x.last; x += unit->x.threads) {
            const uint32_t band = 2U * is_high_pass(&unit->y, y) + is_high_pass(&unit->x, x);
            uint64_t cell = read_cell(job, band, index_in_band(&unit->x, x), index_in_band(&unit->y, y));
            if (!has_integers(job))
                cell =
                    double_bits(with_gain(with_gain(bits_double(cell), job, &unit->x, x), job, &unit->y, y));
            *cell_at(unit, x, y) = cell;
        }
    }
}

INLINE uint64_t lift_cell(const struct general_job *job, struct lifting_step step, uint64_t cell, uint64_t a,
                          uint64_t b)
{
    if (!has_integers(job))
        return double_bits(bits_double(cell) - step.weight * (bits_double(a) + bits_double(b)));
    const uint64_t product = (uint64_t)(int64_t)step.weight * (a + b) + (uint64_t)(int64_t)step.offset;
    return cell - (uint64_t)((int64_t)product >> step.shift);
}

INLINE uint64_t halve_cell(const struct general_job *job, uint64_t cell)
{
    return has_integers(job) ? (uint64_t)((int64_t)cell >> 1) : double_bits(bits_double(cell) * 0.5);
}

/* A step on this thread's share of a line, whose cells are `pitch` apart and mirrored at both ends (F.3.6).
 */
INLINE void lift_line(const struct general_job *job, uint32_t number, const struct patch_axis *axis,
                      uint64_t *cells, ptrdiff_t pitch)
{
    const struct lifting_step step = job->filter.steps[number];
    const int32_t last = axis->last - axis->first;
    if (last == 0 && number == 0 && axis->first % 2 && axis->thread == 0)
        cells[0] = halve_cell(job, cells[0]);
    for (int32_t i = (axis->first + (int32_t)number) % 2 + 2 * axis->thread; last > 0 && i <= last;
         i += 2 * axis->threads) {
        uint64_t *cell = &cells[i * pitch];
        *cell = lift_cell(job, step, *cell, cell[i > 0 ? -pitch : pitch], cell[i < last ? pitch : -pitch]);
    }
}

INLINE uint32_t patch_step_count(const struct general_job *job)
{
    return 2U * job->filter.step_count;
}

/* The filter's steps along the rows come first, and then those down the columns. */
INLINE void lift_patch(const struct general_unit *unit, uint32_t step)
{
    const struct general_job *job = unit->job;
    if (step < job->filter.step_count && unit->x.is_split)
        for (int32_t y = unit->y.first + unit->y.thread; y <= unit->y.last; y += unit->y.threads)
            lift_line(job, step, &unit->x, cell_at(unit, unit->x.first, y), 1);
    if (step >= job->filter.step_count && unit->y.is_split)
        for (int32_t x = unit->x.start + unit->x.thread; x < unit->x.end; x += unit->x.threads)
            lift_line(job, step - job->filter.step_count, &unit->y, cell_at(unit, x, unit->y.first),
                      GENERAL_PATCH_SIDE);
}

INLINE void store_patch(const struct general_unit *unit)
{
    const struct general_job *job = unit->job;
    for (int32_t y = unit->y.start + unit->y.thread; y < unit->y.end; y += unit->y.threads)
        for (int32_t x = unit->x.start + unit->x.thread; x < unit->x.end; x += unit->x.threads)
            *AT(uint64_t, sample_address(&job->sink, x - job->x.start, y - job->y.start)) =
                *cell_at(unit, x, y);
}

/* The RCT or the ICT (G.2, G.3). The ICT's weights follow from those of red and blue in luma. */
INLINE uint64_t transformed_cell(const struct general_job *job, uint64_t luma, uint64_t blue, uint64_t red)
{
    if (has_integers(job)) {
        const uint64_t green = luma - (uint64_t)((int64_t)(blue + red) >> 2);
        return green + (job->component == 0 ? red : job->component == 2 ? blue : 0U);
    }
    const double more_red = 1.402 * bits_double(red);
    const double more_blue = 1.772 * bits_double(blue);
    const double less_green = 0.299 / 0.587 * more_red + 0.114 / 0.587 * more_blue;
    return double_bits(bits_double(luma) + (job->component == 0   ? more_red
                                            : job->component == 2 ? more_blue
                                                                  : -less_green));
}

/* The nearest 32-bit integer. Damage can make a double that is no number, which counts as the lowest. */
INLINE uint32_t word_of_cell(const struct general_job *job, uint64_t cell)
{
    if (has_integers(job)) {
        const int64_t value = (int64_t)cell;
        const bool is_kept = value == (int32_t)cell || (job->flags & GENERAL_WRAPS);
        return is_kept ? (uint32_t)cell : (uint32_t)(value < 0 ? INT32_MIN : INT32_MAX);
    }
    const double value = bits_double(cell);
    const double clamped = value > INT32_MAX ? INT32_MAX : value > INT32_MIN ? value : INT32_MIN;
    return (uint32_t)double_bits(clamped + 6755399441055744.0); /* 1.5 * 2^52 leaves it in the low bits */
}

INLINE void store_general_channel(const struct general_unit *unit)
{
    const struct general_job *job = unit->job;
    const struct sink sink = job->sink;
    for (int32_t y = unit->y.start + unit->y.thread; y < unit->y.end; y += unit->y.threads) {
        for (int32_t x = unit->x.start + unit->x.thread; x < unit->x.end; x += unit->x.threads) {
            const uint64_t cell = job->flags & GENERAL_TRANSFORM
                                      ? transformed_cell(job, read_cell(job, 0, x, y),
                                                         read_cell(job, 1, x, y), read_cell(job, 2, x, y))
                                      : read_cell(job, job->component, x, y);
            const uint32_t sample = integer_sample(&sink, INTEGER_SAMPLES, word_of_cell(job, cell));
            store_sample(sample_address(&sink, x, y), sink.sample_bytes, convert_sample(&sink, sample));
        }
    }
}

#endif
