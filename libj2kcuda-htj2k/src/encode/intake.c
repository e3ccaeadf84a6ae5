/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/intake.h"

/* The weights of red and blue. Green's makes the sum 1 for luma and 0 for chroma, so that grey stays grey. */
static void weigh_colours(const struct picture *picture, uint32_t component, struct intake *intake)
{
    static const double irreversible[3][2] = {{0.299, 0.114}, {-0.299 / 1.772, 0.5}, {0.5, -0.114 / 1.402}};
    static const double reversible[3][2] = {{0.25, 0.25}, {0, 1}, {1, 0}};
    const bool is_reversible = is_lossless(&picture->encoding);
    const double *weights = (is_reversible ? reversible : irreversible)[component];
    const uint32_t bits = is_reversible ? 2U : fraction_bits(picture, component);
    for (size_t i = 0; i < 2; i++)
        intake->weights[2U * i] =
            (uint32_t)(int32_t)(weights[i] * (1U << bits) + (weights[i] < 0 ? -0.5 : 0.5));
    intake->weights[1] = (component == 0 ? 1U << bits : 0U) - intake->weights[0] - intake->weights[2];
    intake->planes = 3;
    intake->shift = bits;
}

static struct intake intake_of(const struct picture *picture, uint32_t index)
{
    const struct component *component = &picture->components[index];
    const j2kcuda_sample_type type = picture->encoding.sample_type;
    const uint32_t bits = 8U * picture->sample_bytes;
    const uint32_t half_range = 1U << (component->depth - 1U);
    const bool is_type_signed = type == J2KCUDA_SAMPLE_I8 || type == J2KCUDA_SAMPLE_I16 || component->has_nlt;
    struct intake intake = {.sample_bytes = picture->sample_bytes,
                            .is_plain = !is_type_signed && !component->is_signed && component->depth == bits,
                            .half_mask = component->has_nlt ? 0x7FFFU : 0U,
                            .sign_bit = is_type_signed ? 1U << (bits - 1U) : 0U,
                            .depth = component->depth,
                            .planes = 1,
                            .weights = {1, 0, 0}};
    intake.lowest = intake.sign_bit - (component->is_signed ? half_range : 0U);
    if (is_transformed(picture, index))
        weigh_colours(picture, index, &intake);
    intake.offset = 0U - half_range * (intake.weights[0] + intake.weights[1] + intake.weights[2]);
    return intake;
}

/* Where the window's first sample of a component is among the pixels. */
static uint64_t window_offset(const struct picture *picture, uint32_t component, struct rect window)
{
    const struct rect area = component_area(&picture->components[component], picture->area);
    const struct plane *plane = &picture->planes[component];
    return plane->offset + (window.y0 - area.y0) * plane->row_pitch +
           (uint64_t)(window.x0 - area.x0) * picture->pixel_pitch;
}

static j2kcuda_status add_run(const struct slice_planner *planner, struct staged_pixels *staged,
                              uint64_t from, uint64_t length)
{
    struct block_table *table = &planner->plan->table;
    if (!ARENA_GROW(planner->arena, table->runs, table->run_count, 1, &staged->run_capacity))
        return OUT_OF_MEMORY(planner->error);
    table->runs[table->run_count++] = (struct run){from, (uint32_t)table->byte_count, (uint32_t)length};
    table->byte_count += length;
    return J2KCUDA_OK;
}

static j2kcuda_status add_rows(const struct slice_planner *planner, struct staged_pixels *staged,
                               uint32_t component, struct rect window)
{
    const struct picture *picture = planner->draft->picture;
    const uint64_t pitch = picture->planes[component].row_pitch;
    const uint64_t offset = window_offset(picture, component, window);
    if (pitch == staged->row_pitch)
        return add_run(planner, staged, offset, pitch * rect_height(window));
    for (uint32_t y = 0; y < rect_height(window); y++)
        TRY(add_run(planner, staged, offset + y * pitch, staged->row_pitch));
    return J2KCUDA_OK;
}

/* Some of each pixel's samples are too short for runs, and so are copied together first. */
static j2kcuda_status gather_pixels(const struct slice_planner *planner, struct staged_pixels *staged,
                                    struct rect window)
{
    const struct picture *picture = planner->draft->picture;
    struct block_table *table = &planner->plan->table;
    const uint8_t *row = table->source + window_offset(picture, staged->first_component, window);
    uint8_t *to = ARENA_NEW(planner->arena, uint8_t, rect_area(window) * staged->pixel_pitch);
    if (!to)
        return OUT_OF_MEMORY(planner->error);
    table->source = to;
    for (uint64_t y = 0; y < rect_height(window); y++)
        for (uint64_t x = 0; x < rect_width(window); x++, to += staged->pixel_pitch)
            memcpy(to, row + y * picture->planes->row_pitch + x * picture->pixel_pitch, staged->pixel_pitch);
    return add_run(planner, staged, 0, rect_area(window) * staged->pixel_pitch);
}

static j2kcuda_status stage_planes(const struct slice_planner *planner, struct staged_pixels *staged,
                                   uint32_t component, struct rect window)
{
    const struct picture *picture = planner->draft->picture;
    staged->first_component = component;
    staged->component_end = component + (is_transformed(picture, component) ? 3U : 1U);
    staged->pixel_pitch = picture->sample_bytes;
    staged->row_pitch = (uint64_t)rect_width(window) * staged->pixel_pitch;
    staged->plane_pitch = staged->row_pitch * rect_height(window);
    for (; component < staged->component_end; component++)
        TRY(add_rows(planner, staged, component, window));
    return J2KCUDA_OK;
}

static j2kcuda_status stage_interleaved(const struct slice_planner *planner, struct staged_pixels *staged,
                                        struct rect window)
{
    const struct picture *picture = planner->draft->picture;
    staged->first_component = planner->slice->first_component;
    staged->component_end = planner->slice->component_end;
    staged->pixel_pitch = (staged->component_end - staged->first_component) * picture->sample_bytes;
    staged->row_pitch = (uint64_t)rect_width(window) * staged->pixel_pitch;
    staged->plane_pitch = picture->sample_bytes;
    return staged->pixel_pitch == picture->pixel_pitch ? add_rows(planner, staged, 0, window)
                                                       : gather_pixels(planner, staged, window);
}

/* An odd byte more would misalign the 16-bit samples of the piece's next plan. */
static j2kcuda_status stage_pixels(const struct slice_planner *planner, struct staged_pixels *staged,
                                   uint32_t component, struct rect window)
{
    const j2kcuda_encoding *encoding = &planner->draft->picture->encoding;
    struct block_table *table = &planner->plan->table;
    table->source = encoding->host_pixels;
    staged->offset = table->byte_count;
    TRY(encoding->layout == J2KCUDA_LAYOUT_PLANAR ? stage_planes(planner, staged, component, window)
                                                  : stage_interleaved(planner, staged, window));
    return table->byte_count % 2U ? add_run(planner, staged, table->runs->from, 1) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_plan_intake(const struct slice_planner *planner, struct staged_pixels *staged,
                                   uint32_t component, struct rect window, struct analysis_job *job)
{
    const struct picture *picture = planner->draft->picture;
    const uint32_t first = is_transformed(picture, component) ? 0U : component;
    job->intake = intake_of(picture, component);
    if (planner->draft->is_read_in_place) {
        job->source = picture->address + window_offset(picture, first, window);
        job->row_pitch = picture->planes[first].row_pitch;
        job->plane_pitch = picture->has_transform ? picture->planes[1].offset : 0U;
        job->pixel_pitch = picture->pixel_pitch;
        return J2KCUDA_OK;
    }
    if (component >= staged->component_end)
        TRY(stage_pixels(planner, staged, first, window));
    job->source = staged->offset + (first - staged->first_component) * staged->plane_pitch;
    job->row_pitch = staged->row_pitch;
    job->plane_pitch = staged->plane_pitch;
    job->pixel_pitch = staged->pixel_pitch;
    return J2KCUDA_OK;
}
