/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The wavelet jobs of a tile: one for each level of each wanted component, the last aimed at its sink. */
#include "work/plan.h"

#define LOW_PASS_GAIN                                                                                        \
    1.230174104914001 /* of the 9/7 filter in each direction; the high-pass one is its inverse */

/*
 * A GPU strip has rounds of rows, less those that warm the filter up. Longer is cheaper, if there are enough.
 */
#define FEWEST_ROUNDS 2U
#define MOST_ROUNDS 20U
#define WARPS_TO_FILL_A_GPU 4096U

static uint32_t gpu_unit_rows(uint64_t samples, uint32_t height)
{
    const uint32_t round = 2U * ROUND_PAIRS;
    const uint64_t filling = samples / ((uint64_t)WARP_UNIT_COLUMNS * WARPS_TO_FILL_A_GPU);
    const uint32_t most =
        clamp_coordinate((filling + WARM_UP_ROWS) / round, FEWEST_ROUNDS, MOST_ROUNDS) * round - WARM_UP_ROWS;
    const uint32_t even_share = divide_up(height, divide_up(height, most));
    return divide_up(even_share + WARM_UP_ROWS, round) * round - WARM_UP_ROWS;
}

struct unit_grid j2kcuda_plan_units(struct plan *plan, const struct unit_shape *shape, uint32_t stage,
                                    uint32_t depth, uint32_t width, uint32_t height)
{
    struct unit_grid units = {.first = plan->size.stage_units[stage],
                              .across = divide_up(width, shape->columns),
                              .rows = shape->rows ? shape->rows
                                                  : gpu_unit_rows(shape->samples >> 2U * depth, height)};
    units.count = units.across * divide_up(height, units.rows);
    plan->size.stage_units[stage] += units.count;
    return units;
}

static struct wavelet_axis axis_of(uint32_t window_start, uint32_t window_end, uint32_t start, uint32_t end)
{
    const uint32_t shift = window_start & ~1U;
    return (struct wavelet_axis){(int32_t)(window_start - shift), (int32_t)(window_end - window_start),
                                 (int32_t)(start - shift), (int32_t)(end - shift)};
}

/* The filters' gains are folded into the quantisation step, which saves the kernels a multiplication. */
static struct subband coded_band(const struct band *band, double gain)
{
    if (band->stride == 0)
        return (struct subband){0, 0, 0.0F};
    return (struct subband){coefficient_offset(band, band->wanted.x0, band->wanted.y0), band->stride,
                            (float)(band->step * gain * (band->format & FORMAT_FRACTION ? 0.5 : 1.0))};
}

static struct wavelet_job *add_level(struct plan *plan, const struct tile_component *component,
                                     uint32_t number, struct subband below)
{
    const struct resolution *resolution = &component->resolutions[number];
    const struct rect window = resolution->window;
    const struct rect wanted = resolution->wanted;
    struct wavelet_job *job = &plan->wavelets[plan->size.wavelets++];
    *job = (struct wavelet_job){.bands = {below},
                                .x = axis_of(window.x0, window.x1, wanted.x0, wanted.x1),
                                .y = axis_of(window.y0, window.y1, wanted.y0, wanted.y1),
                                .flags = (component->reversible ? WAVELET_REVERSIBLE : 0U) |
                                         (number == 0 ? WAVELET_NO_FILTER : 0U) |
                                         (number == 1 ? WAVELET_CODED_LL : 0U) |
                                         (resolution->bands[0].format & FORMAT_NARROW ? WAVELET_NARROW : 0U)};
    for (uint32_t i = 0; number > 0 && i < resolution->band_count; i++) {
        const struct band *band = &resolution->bands[i];
        job->bands[band->orientation] =
            coded_band(band, band->orientation == BAND_HH ? 1.0 / (LOW_PASS_GAIN * LOW_PASS_GAIN) : 1.0);
    }
    return job;
}

static void cut_into_units(struct plan *plan, const struct unit_shape *shape, struct wavelet_job *job,
                           uint32_t depth)
{
    job->units =
        j2kcuda_plan_units(plan, shape, job->stage, depth, (uint32_t)(job->x.end - (job->x.start & ~1)),
                           (uint32_t)(job->y.end - (job->y.start & ~1)));
}

/* Plans all levels but the last, and returns the last one's LL band. */
static struct subband plan_lower_levels(struct plan *plan, const struct tile_component *component,
                                        const struct unit_shape *shape)
{
    const double gain = component->top > 0 ? LOW_PASS_GAIN * LOW_PASS_GAIN : 1.0;
    struct subband below = coded_band(&component->resolutions[0].bands[0], gain);
    for (uint32_t number = 1; number < component->top; number++) {
        const struct rect wanted = component->resolutions[number].wanted;
        if (rect_is_empty(wanted)) /* so are all below it, and `below` is still all zeros */
            continue;
        struct wavelet_job *job = add_level(plan, component, number, below);
        const uint32_t margin =
            wanted.x0 % 2U; /* puts even columns, where a lane's four start, on aligned addresses */
        const uint32_t stride = (uint32_t)size_align(margin + rect_width(wanted), 4);
        job->sink = plain_sink(32);
        job->sink.row_pitch = (uint64_t)stride * sizeof(uint32_t);
        job->sink.address = size_append(&plan->size.scratch_bytes, job->sink.row_pitch * rect_height(wanted),
                                        SCRATCH_ALIGNMENT) +
                            margin * sizeof(uint32_t);
        job->stage = STAGE_GREY - (component->top - number);
        cut_into_units(plan, shape, job, component->top - number);
        below = (struct subband){job->sink.address, stride, (float)gain};
    }
    return below;
}

static struct rect output_area(const struct tile_component *component)
{
    return component->resolutions[component->top].wanted;
}

/*
 * Whether the three components from `first` on have the very same last level, and so can be stored together.
 */
static bool are_colour_triple(const struct tile *tile, uint32_t first)
{
    const struct tile_component *components = tile->components + first;
    const struct component *described = tile->request->stream->components + first;
    if (first + 3U > tile->parameters.component_count)
        return false;
    for (uint32_t i = 1; i < 3; i++)
        if (described[i].dx != described[0].dx || described[i].dy != described[0].dy ||
            components[i].reversible != components[0].reversible ||
            !rect_equals(output_area(&components[i]), output_area(&components[0])))
            return false;
    return true;
}

static bool are_interleaved(const struct wavelet_job *jobs)
{
    const uint32_t bytes = jobs[0].sink.sample_bytes;
    for (uint32_t i = 0; i < 3; i++)
        if (jobs[i].sink.pixel_pitch != 3U * bytes ||
            jobs[i].sink.address != jobs[0].sink.address + (uint64_t)i * bytes)
            return false;
    return true;
}

/* Plans `count` components whose last levels run together. */
static void plan_components(struct plan *plan, const struct tile *tile, const struct unit_shape *shape,
                            uint32_t first, uint32_t count)
{
    struct subband below[3];
    for (uint32_t i = 0; i < count; i++)
        below[i] = plan_lower_levels(plan, &tile->components[first + i], shape);
    struct wavelet_job *jobs = &plan->wavelets[plan->size.wavelets];
    for (uint32_t i = 0; i < count; i++) {
        const struct tile_component *component = &tile->components[first + i];
        struct wavelet_job *job = add_level(plan, component, component->top, below[i]);
        job->sink = sink_moved(plan->slice->component_sinks[first + i], tile->request->wanted[first + i],
                               output_area(component));
        job->stage = count == 3 ? STAGE_COLOUR : STAGE_GREY;
    }
    cut_into_units(plan, shape, jobs, 0);
    if (count < 3)
        return;
    const uint32_t flags = (first == 0 && tile->parameters.component_transform ? WAVELET_TRANSFORM : 0U) |
                           (are_interleaved(jobs) ? WAVELET_INTERLEAVED : 0U);
    for (uint32_t i = 0; i < 3; i++) {
        jobs[i].flags |= flags;
        jobs[i].units = jobs[0].units;
    }
    jobs[1].units.count = jobs[2].units.count = 0;
}

j2kcuda_status j2kcuda_plan_wavelets(struct plan *plan, const struct tile *tile,
                                     const struct unit_shape *shape, struct arena *arena,
                                     j2kcuda_error *error)
{
    uint64_t levels = 0;
    for (uint32_t index = 0; index < tile->parameters.component_count; index++)
        levels += max_u32(tile->components[index].top, 1U);
    plan->wavelets = ARENA_NEW(arena, struct wavelet_job, levels);
    if (!plan->wavelets)
        return OUT_OF_MEMORY(error);
    for (uint32_t index = 0; index < tile->parameters.component_count;) {
        const uint32_t count = are_colour_triple(tile, index) ? 3U : 1U;
        if (!rect_is_empty(output_area(&tile->components[index])))
            plan_components(plan, tile, shape, index, count);
        index += count;
    }
    return J2KCUDA_OK;
}
