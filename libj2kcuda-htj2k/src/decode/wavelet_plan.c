/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/wavelet_plan.h"

static struct wavelet_job *add_level(struct plan *plan, const struct component_plan *component,
                                     uint32_t number, struct subband below)
{
    struct wavelet_job *job = &plan->wavelets[plan->size.wavelets++];
    *job = component->pattern->resolutions[number].level;
    job->bands[BAND_LL] = below;
    if (number > 0)
        memcpy(&job->bands[BAND_HL], component->bands[number], sizeof component->bands[number]);
    return job;
}

static bool is_all_zeros(const struct component_plan *component, uint32_t number, struct subband below)
{
    const struct subband *bands = component->bands[number];
    return (below.stride | bands[0].stride | bands[1].stride | bands[2].stride) == 0;
}

/* Plans a level before the last, and returns its output. */
static struct subband plan_lower_level(struct plan *plan, const struct component_plan *component,
                                       uint32_t number, struct subband below)
{
    const struct resolution_pattern *pattern = &component->pattern->resolutions[number];
    const uint64_t offset = size_append(&plan->size.scratch_bytes, pattern->output_bytes, SCRATCH_ALIGNMENT);
    struct wavelet_job *job = add_level(plan, component, number, below);
    job->sink.address += offset;
    plan_take_units(plan, job->stage, &job->units);
    return (struct subband){pattern->output.address + offset, pattern->output.stride, pattern->output.scale};
}

/* Plans all levels but the last, and returns the last one's LL band. */
static struct subband plan_lower_levels(struct plan *plan, const struct component_plan *component)
{
    struct subband below = component->bands[0][0];
    for (uint32_t number = 1; number < component->pattern->top; number++)
        if (!is_all_zeros(component, number, below))
            below = plan_lower_level(plan, component, number, below);
    return below;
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
        levels += max_u32(components[i].pattern->top, 1U);
    if (!ARENA_GROW(planner->arena, plan->wavelets, plan->size.wavelets, levels, &planner->wavelet_capacity))
        return OUT_OF_MEMORY(planner->error);
    for (uint32_t i = 0; i < count; i++)
        below[i] = plan_lower_levels(plan, &components[i]);
    struct wavelet_job *jobs = &plan->wavelets[plan->size.wavelets];
    for (uint32_t i = 0; i < count; i++) {
        const struct component_plan *component = &components[i];
        const uint32_t top = component->pattern->top;
        struct wavelet_job *job = add_level(plan, component, top, below[i]);
        job->sink = sink_of_component(planner, component);
        job->stage = count == 3 ? STAGE_COLOUR : STAGE_GREY;
    }
    plan_take_units(plan, jobs->stage, &jobs->units);
    if (count == 3)
        join_colours(jobs, undoes_transform(planner, components));
    return J2KCUDA_OK;
}
