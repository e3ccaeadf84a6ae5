/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/wavelet_plan.h"

static struct wavelet_axis axis_of(uint32_t window_start, uint32_t window_end, uint32_t start, uint32_t end)
{
    const uint32_t shift = window_start & ~1U;
    return (struct wavelet_axis){(int32_t)(window_start - shift), (int32_t)(window_end - window_start),
                                 (int32_t)(start - shift), (int32_t)(end - shift)};
}

static struct wavelet_job *add_level(struct plan *plan, const struct component_plan *component,
                                     uint32_t number, struct subband below)
{
    const struct rect window = component->wanted->resolutions[number].window;
    const struct rect samples = component->wanted->resolutions[number].samples;
    static const struct subband none[3];
    const struct subband *details = number > 0 ? component->bands[number] : none;
    struct wavelet_job *job = &plan->wavelets[plan->size.wavelets++];
    *job = (struct wavelet_job){
        .bands = {below, details[0], details[1], details[2]},
        .x = axis_of(window.x0, window.x1, samples.x0, samples.x1),
        .y = axis_of(window.y0, window.y1, samples.y0, samples.y1),
        .flags = (component->coded->filter.sample_type == INTEGER_SAMPLES ? WAVELET_REVERSIBLE : 0U) |
                 (number == 0 ? WAVELET_NO_FILTER : 0U) | (number == 1 ? WAVELET_CODED_LL : 0U) |
                 (component->narrow_resolutions >> number & 1U ? WAVELET_NARROW : 0U)};
    return job;
}

static void cut_into_units(const struct planner *planner, struct wavelet_job *job, uint32_t depth)
{
    job->units = j2kcuda_plan_units(planner->plan, planner->shape, job->stage, depth,
                                    (uint32_t)(job->x.end - (job->x.start & ~1)),
                                    (uint32_t)(job->y.end - (job->y.start & ~1)));
}

static bool is_all_zeros(const struct component_plan *component, uint32_t number, struct subband below)
{
    const struct subband *bands = component->bands[number];
    return (below.stride | bands[0].stride | bands[1].stride | bands[2].stride) == 0;
}

/* Plans a level before the last, and returns its output. */
static struct subband plan_lower_level(const struct planner *planner, const struct component_plan *component,
                                       uint32_t number, struct subband below)
{
    struct plan *plan = planner->plan;
    const uint32_t depth = component->wanted->top - number;
    const struct rect samples = component->wanted->resolutions[number].samples;
    struct wavelet_job *job = add_level(plan, component, number, below);
    const uint32_t margin = samples.x0 % 2U; /* aligns the even columns, where a lane's four start */
    const uint32_t stride = (uint32_t)size_align(margin + rect_width(samples), 4);
    job->sink = plain_sink(32);
    job->sink.row_pitch = (uint64_t)stride * sizeof(uint32_t);
    job->sink.address =
        size_append(&plan->size.scratch_bytes, job->sink.row_pitch * rect_height(samples), SCRATCH_ALIGNMENT) +
        margin * sizeof(uint32_t);
    job->stage = STAGE_GREY - depth;
    cut_into_units(planner, job, depth);
    return (struct subband){job->sink.address, stride, (float)low_band_gain(component->coded)};
}

static bool have_like_bands(const struct wavelet_job *a, const struct wavelet_job *b)
{
    for (uint32_t i = 0; i < BAND_COUNT; i++)
        if (a->bands[i].stride != b->bands[i].stride ||
            float_bits(a->bands[i].scale) != float_bits(b->bands[i].scale))
            return false;
    return a->flags == b->flags;
}

/* Marks the jobs of one level of three components, if a warp can do parts of all of them at once. */
static void choose_leader(struct wavelet_job *jobs, const struct component_plan *components)
{
    for (uint32_t i = 1; i < 3; i++)
        if (components[i].wanted != components[0].wanted || !have_like_bands(&jobs[i], &jobs[0]))
            return;
    jobs[0].flags |= WAVELET_LEADS;
    jobs[1].flags |= WAVELET_FOLLOWS;
    jobs[2].flags |= WAVELET_FOLLOWS;
}

/* Plans all levels but the last, and leaves the last one's LL bands in `below`. */
static void plan_lower_levels(const struct planner *planner, const struct component_plan *components,
                              uint32_t count, struct subband *below)
{
    struct plan *plan = planner->plan;
    uint32_t top = 0;
    for (uint32_t i = 0; i < count; i++) {
        below[i] = components[i].bands[0][0];
        top = max_u32(top, components[i].wanted->top);
    }
    for (uint32_t number = 1; number < top; number++) {
        const uint64_t first = plan->size.wavelets;
        for (uint32_t i = 0; i < count; i++)
            if (number < components[i].wanted->top && !is_all_zeros(&components[i], number, below[i]))
                below[i] = plan_lower_level(planner, &components[i], number, below[i]);
        if (plan->size.wavelets - first == 3)
            choose_leader(&plan->wavelets[first], components);
    }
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

static void join_colours(struct wavelet_job *jobs, bool has_transform)
{
    const uint32_t flags =
        (has_transform ? WAVELET_TRANSFORM : 0U) | (are_interleaved(jobs) ? WAVELET_INTERLEAVED : 0U);
    for (uint32_t i = 0; i < 3; i++) {
        jobs[i].flags |= flags;
        jobs[i].units = jobs[0].units;
    }
    jobs[1].units.count = jobs[2].units.count = 0;
}

j2kcuda_status j2kcuda_plan_wavelets(struct planner *planner, const struct component_plan *components,
                                     uint32_t count)
{
    struct plan *plan = planner->plan;
    struct subband below[3];
    uint32_t levels = 0;
    for (uint32_t i = 0; i < count; i++)
        levels += max_u32(components[i].wanted->top, 1U);
    if (!ARENA_GROW(planner->arena, plan->wavelets, plan->size.wavelets, levels, &planner->wavelet_capacity))
        return OUT_OF_MEMORY(planner->error);
    plan_lower_levels(planner, components, count, below);
    struct wavelet_job *jobs = &plan->wavelets[plan->size.wavelets];
    for (uint32_t i = 0; i < count; i++) {
        const struct component_plan *component = &components[i];
        const uint32_t top = component->wanted->top;
        struct wavelet_job *job = add_level(plan, component, top, below[i]);
        job->sink =
            sink_moved(planner->aim->component_sinks[component->number],
                       planner->aim->samples[component->number], component->wanted->resolutions[top].samples);
        job->stage = count == 3 ? STAGE_COLOUR : STAGE_GREY;
    }
    cut_into_units(planner, jobs, 0);
    if (count == 3) {
        join_colours(jobs, components->number == 0 && planner->tile->parameters.component_transform);
        choose_leader(jobs, components);
    }
    return J2KCUDA_OK;
}
