/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/analysis_plan.h"

#include "encode/intake.h"

/* The subbands that one level is to store. */
struct level_outputs {
    struct band_share *shares[BAND_COUNT]; /* NULL where the slice has no blocks */
    struct analysis_job *deeper;           /* NULL, or the job that reads LL, */
    struct rect deeper_window;             /* in this window */
};

struct level_planner {
    const struct slice_planner *planner;
    const struct tile_component *component;
    uint32_t component_number, resolution;
    uint32_t halving; /* 1, or 0 if the component has no levels */
    struct analysis_job *job;
    uint32_t shift_x, shift_y; /* from the resolution's coordinates to the job's */
};

static struct rect area_of_output(const struct level_outputs *outputs, enum band_orientation band)
{
    if (outputs->shares[band])
        return area_of_share(outputs->shares[band]);
    return band == BAND_LL && outputs->deeper ? outputs->deeper_window : (struct rect){0, 0, 0, 0};
}

static struct rect interleave(struct rect area, enum band_orientation band, uint32_t halving)
{
    const uint32_t x = band == BAND_HL || band == BAND_HH;
    const uint32_t y = band == BAND_LH || band == BAND_HH;
    if (halving == 0 || rect_is_empty(area))
        return area;
    return (struct rect){2U * area.x0 + x, 2U * area.y0 + y, 2U * area.x1 + x - 1U, 2U * area.y1 + y - 1U};
}

static struct rect widen(struct rect area, uint32_t reach, struct rect bounds)
{
    return rect_clip(bounds, area.x0 - min_u32(area.x0, reach), area.y0 - min_u32(area.y0, reach),
                     (uint64_t)area.x1 + reach, (uint64_t)area.y1 + reach);
}

static struct wavelet_axis axis_of(uint32_t shift, uint32_t window_start, uint32_t window_end, uint32_t start,
                                   uint32_t end)
{
    return (struct wavelet_axis){(int32_t)(window_start - shift), (int32_t)(window_end - window_start),
                                 (int32_t)(start - shift), (int32_t)(end - shift)};
}

/* The filters' gains, and for the first level the intake's fixed point. */
static double band_gain(const struct level_planner *level, enum band_orientation band)
{
    const double k = level->halving ? level->component->filter.low_pass_gain : 1.0;
    const double gain = band == BAND_LL ? 1 / (k * k) : band == BAND_HH ? k * k : 1.0;
    const uint32_t bits = fraction_bits(level->planner->draft->picture, level->component_number);
    return level->job->level == 0 ? gain / (1U << bits) : gain;
}

static void plan_band(const struct level_planner *level, const struct level_outputs *outputs,
                      enum band_orientation band)
{
    struct plan *plan = level->planner->plan;
    struct band_share *share = outputs->shares[band];
    const struct rect area = area_of_output(outputs, band);
    const uint32_t format = band != BAND_LL && (level->job->flags & ANALYSIS_NARROW) ? FORMAT_NARROW : 0U;
    if (rect_is_empty(area))
        return;
    const struct coefficient_store store = take_coefficient_store(plan, area, format);
    const float step = share ? band_of_share(share)->step : 0;
    level->job->bands[band] =
        (struct band_store){.address = store.offset,
                            .x = area.x0 - store.margin - (level->shift_x >> level->halving),
                            .y = area.y0 - (level->shift_y >> level->halving),
                            .width = store.stride,
                            .height = rect_height(area),
                            .scale = (float)(band_gain(level, band) / (step > 0 ? step : 1))};
    if (!share) {
        outputs->deeper->source = store.offset + store.margin * sizeof(uint32_t);
        outputs->deeper->row_pitch = store.stride * sizeof(uint32_t);
        return;
    }
    const uint32_t lines =
        band_block_lines(share->resolution, band_of_share(share), band_of_share(share)->planes, false);
    (void)add_share_grid(plan, share, store, format, lines * STATE_UNITS_IN_A_LINE);
    plan->size.coded_lines += lines * rect_area(share->cells);
}

static uint32_t level_flags(const struct level_planner *level)
{
    const struct resolution *resolution = &level->component->resolutions[level->resolution];
    bool is_narrow = true;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        is_narrow &= fits_narrow(&resolution->bands[i]);
    return (level->component->filter.sample_type == INTEGER_SAMPLES ? ANALYSIS_REVERSIBLE : 0U) |
           (level->halving ? 0U : ANALYSIS_NO_FILTER) | (level->resolution <= 1 ? ANALYSIS_CODED_LL : 0U) |
           (is_narrow ? ANALYSIS_NARROW : 0U);
}

/* Adds the level's job, if it has any output, and makes that the deeper one for the next level. */
static void plan_level(struct level_planner *level, struct level_outputs *outputs)
{
    struct plan *plan = level->planner->plan;
    struct rect output = {0, 0, 0, 0};
    for (enum band_orientation band = 0; band < BAND_COUNT; band++)
        output = rect_around(output, interleave(area_of_output(outputs, band), band, level->halving));
    if (rect_is_empty(output))
        return;
    const struct rect window = widen(output, level->halving * (uint32_t)level->component->filter.reach,
                                     level->component->resolutions[level->resolution].area);
    struct analysis_job *job = level->job = &plan->analyses[plan->size.analyses++];
    level->shift_x = window.x0 & ~(2U * GRID_ALIGNMENT - 1U);
    level->shift_y = window.y0 & ~1U;
    *job = (struct analysis_job){.x = axis_of(level->shift_x, window.x0, window.x1, output.x0, output.x1),
                                 .y = axis_of(level->shift_y, window.y0, window.y1, output.y0, output.y1),
                                 .pixel_pitch = sizeof(uint32_t),
                                 .flags = level_flags(level),
                                 .level = level->component->levels - level->resolution};
    job->units =
        j2kcuda_cut_units(level->planner->shape, job->level,
                          output.x1 - (output.x0 & ~(ANALYSIS_COLUMNS - 1U)), output.y1 - (output.y0 & ~1U));
    plan_take_units(plan, job->level, &job->units);
    for (enum band_orientation band = 0; band < BAND_COUNT; band++)
        plan_band(level, outputs, band);
    *outputs = (struct level_outputs){.deeper = job, .deeper_window = window};
}

/* Takes the shares of one component from `*next`. */
static j2kcuda_status plan_component(const struct slice_planner *planner, struct staged_pixels *staged,
                                     struct band_share **next)
{
    const struct band_share *end = planner->slice->shares + planner->slice->share_count;
    const uint32_t number = (*next)->component;
    const struct tile_component *component = &planner->slice->tile->tile.components[number];
    struct level_planner level = {.planner = planner,
                                  .component = component,
                                  .component_number = number,
                                  .halving = min_u32(component->levels, 1U)};
    struct level_outputs outputs = {.deeper = NULL};
    for (level.resolution = level.halving; level.resolution <= component->levels; level.resolution++) {
        for (; *next < end && (*next)->component == number && (*next)->number <= level.resolution; (*next)++)
            outputs.shares[band_of_share(*next)->orientation] = *next;
        plan_level(&level, &outputs);
    }
    return j2kcuda_plan_intake(planner, staged, number, outputs.deeper_window, outputs.deeper);
}

j2kcuda_status j2kcuda_plan_analysis(const struct slice_planner *planner)
{
    const struct draft_slice *slice = planner->slice;
    const j2kcuda_encoding *encoding = &planner->draft->picture->encoding;
    struct plan *plan = planner->plan;
    struct staged_pixels staged = {.component_end = 0};
    plan->kind = PLAN_ENCODES;
    plan->reads_device_pixels = encoding->device_pixels != 0;
    plan->analyses =
        ARENA_NEW(planner->arena, struct analysis_job,
                  (uint64_t)(slice->component_end - slice->first_component) * max_u32(encoding->levels, 1U));
    if (!plan->analyses)
        return OUT_OF_MEMORY(planner->error);
    for (struct band_share *next = slice->shares; next < slice->shares + slice->share_count;)
        TRY(plan_component(planner, &staged, &next));
    j2kcuda_plan_take_table(plan, false);
    return J2KCUDA_OK;
}
