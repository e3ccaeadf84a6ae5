/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/general_plan.h"

static struct general_job *add_job(struct plan *plan, const struct general_filter *filter,
                                   struct wavelet_axis x, struct wavelet_axis y, uint32_t depth)
{
    static const struct unit_shape shape = {.columns = GENERAL_UNIT_SIDE, .rows = GENERAL_UNIT_SIDE};
    struct general_job *job = &plan->generals[plan->size.generals++];
    *job = (struct general_job){
        .filter = *filter,
        .x = x,
        .y = y,
        .units = j2kcuda_cut_units(&shape, 0, (uint32_t)(x.end - x.start), (uint32_t)(y.end - y.start)),
        .depth = depth};
    plan_take_units(plan, STAGE_GENERAL, &job->units);
    plan->size.general_depth = max_u32(plan->size.general_depth, depth);
    return job;
}

static struct general_band coded_band(const struct component_plan *component, uint32_t resolution,
                                      uint32_t index)
{
    const struct subband subband = component->bands[resolution][index];
    const struct band_pattern *pattern = &component->pattern->resolutions[resolution].bands[index];
    return (struct general_band){subband, subband.stride ? coefficient_bytes(pattern->grid.format) : 0U};
}

/*
 * Plans a level and returns its output. One that is empty or splits nothing gives `below`. Zeros are filtered
 * like all else, since a filter's offsets may change them.
 */
static struct general_band plan_level(struct planner *planner, const struct component_plan *component,
                                      uint32_t number, struct general_band below)
{
    const struct resolution_pattern *pattern = &component->pattern->resolutions[number];
    const struct resolution *coded = &pattern->coded;
    if (!pattern->has_level || coded->band_count == 0)
        return below;
    struct general_job *job =
        add_job(planner->plan, planner->tile->components[component->number].general, pattern->level.x,
                pattern->level.y, component->pattern->top + 1U - number);
    const uint32_t width = (uint32_t)(job->x.end - job->x.start);
    job->bands[BAND_LL] = below;
    for (uint32_t i = 0; i < coded->band_count; i++)
        job->bands[coded->bands[i].orientation] = coded_band(component, number, i);
    job->flags = (coded->split.x ? GENERAL_SPLIT_X : 0U) | (coded->split.y ? GENERAL_SPLIT_Y : 0U);
    job->sink.pixel_pitch = job->sink.sample_bytes = sizeof(uint64_t);
    job->sink.row_pitch = width * sizeof(uint64_t);
    job->sink.address =
        size_append(&planner->plan->size.scratch_bytes,
                    job->sink.row_pitch * (uint32_t)(job->y.end - job->y.start), SCRATCH_ALIGNMENT);
    return (struct general_band){{job->sink.address, width, 1.0F}, 0};
}

static struct wavelet_axis whole_axis(uint32_t length)
{
    return (struct wavelet_axis){0, (int32_t)length, 0, (int32_t)length};
}

/* OpenJPH codes unsigned 32-bit samples from 2^31 up as 2^32 less. Other lossless streams lose nothing by it.
 */
static bool wraps(const struct tile *tile, uint32_t component)
{
    const struct component *described = &tile->stream->components[component];
    return described->depth == 32 && !described->is_signed;
}

j2kcuda_status j2kcuda_plan_general(struct planner *planner, const struct component_plan *components,
                                    uint32_t count)
{
    struct plan *plan = planner->plan;
    struct general_band planes[BAND_COUNT] = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!ARENA_GROW(planner->arena, plan->generals, plan->size.generals,
                        components[i].pattern->top + count, &planner->general_capacity))
            return OUT_OF_MEMORY(planner->error);
        planes[i] = coded_band(&components[i], 0, 0);
        for (uint32_t number = 1; number <= components[i].pattern->top; number++)
            planes[i] = plan_level(planner, &components[i], number, planes[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct sink sink = sink_of_component(planner, &components[i]);
        const struct rect samples = components[i].pattern->samples;
        if (sink.pixel_pitch == 0)
            continue;
        struct general_job *job =
            add_job(plan, planner->tile->components[components[i].number].general,
                    whole_axis(rect_width(samples)), whole_axis(rect_height(samples)), 0);
        memcpy(job->bands, planes, sizeof planes);
        job->sink = sink;
        job->component = i;
        job->flags = (undoes_transform(planner, components) ? GENERAL_TRANSFORM : 0U) |
                     (wraps(planner->tile, components[i].number) ? GENERAL_WRAPS : 0U);
    }
    return J2KCUDA_OK;
}
