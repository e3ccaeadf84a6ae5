/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/pattern.h"

#include "decode/output.h"

#define NARROW_BITS 15
#define ROW_ALIGNMENT 8U       /* in coefficients: sixteen bytes of narrow ones */
#define LEVEL_ROW_ALIGNMENT 4U /* in samples: those that a lane stores together */

static bool has_fraction(const struct pattern *pattern)
{
    return pattern->filter.sample_type == FLOAT_SAMPLES;
}

static bool is_narrow(const struct pattern *pattern, uint32_t number)
{
    const struct resolution *resolution = &pattern->resolutions[number].coded;
    bool narrow = number > 0;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        narrow &= resolution->bands[i].planes + has_fraction(pattern) <= NARROW_BITS;
    return narrow;
}

/* The filters' gains are folded into the quantisation steps, which saves the kernels a multiplication. */
static double band_gain(const struct pattern *pattern, enum band_orientation orientation)
{
    const double low_gain = pattern->filter.low_pass_gain * pattern->filter.low_pass_gain;
    if (orientation == BAND_HH)
        return 1.0 / low_gain;
    return orientation == BAND_LL && pattern->top > 0 ? low_gain : 1.0;
}

/* There is room for whole blocks, with their edges on aligned addresses. */
static void draw_band(const struct pattern *pattern, struct resolution_pattern *parent, uint32_t index,
                      struct rect wanted, uint32_t format)
{
    struct band_pattern *drawn = &parent->bands[index];
    const struct resolution *resolution = &parent->coded;
    const struct band *band = &resolution->bands[index];
    const struct cell_size size = resolution->sizes.block;
    const bool is_whole = rect_equals(wanted, band->area);
    const struct rect cells = is_whole ? band->block_cells : rect_cells(wanted, size);
    drawn->block_count = rect_area(cells);
    if (drawn->block_count == 0)
        return;
    const struct rect area = is_whole ? band->area : rect_of_cells(band->area, cells, size);
    const uint32_t margin = area.x0 % ROW_ALIGNMENT;
    const uint32_t stride = (uint32_t)size_align(margin + rect_width(area), ROW_ALIGNMENT);
    format |= (has_fraction(pattern) ? FORMAT_FRACTION : 0U) | (is_wide_band(band) ? FORMAT_WIDE : 0U);
    const uint64_t bytes = coefficient_bytes(format);
    drawn->coefficient_bytes = (uint64_t)stride * rect_height(area) * bytes;
    drawn->resident_entry = rect_index(band->block_cells, cells.x0, cells.y0);
    drawn->subband = (struct subband){
        ((uint64_t)(wanted.y0 - area.y0) * stride + margin + (wanted.x0 - area.x0)) * bytes, stride,
        (float)(band->step * band_gain(pattern, band->orientation) * (format & FORMAT_FRACTION ? 0.5 : 1.0))};
    drawn->grid =
        (struct grid_job){.output = margin * bytes,
                          .stride = stride,
                          .entry_stride = rect_width(pattern->is_resident ? band->block_cells : cells),
                          .cut_x = area.x0 & low_mask(size.x),
                          .cut_y = area.y0 & low_mask(size.y),
                          .width = rect_width(area),
                          .height = rect_height(area),
                          .style = resolution->block_style,
                          .format = (uint8_t)format,
                          .orientation = (uint8_t)band->orientation,
                          .top_plane = (uint8_t)(band->planes - 1),
                          .across = rect_width(cells),
                          .roi_shift = (uint8_t)min_u32(
                              pattern->roi_shift, is_wide_band(band) ? MAX_WIDE_PLANES : MAX_BLOCK_PLANES),
                          .cell_width_log2 = size.x,
                          .cell_height_log2 = size.y};
    if (!pattern->is_resident)
        j2kcuda_open_band_window(&drawn->window, resolution, index, cells);
}

static struct wavelet_axis axis_of(uint32_t window_start, uint32_t window_end, uint32_t start, uint32_t end)
{
    const uint32_t shift = window_start & ~1U;
    return (struct wavelet_axis){(int32_t)(window_start - shift), (int32_t)(window_end - window_start),
                                 (int32_t)(start - shift), (int32_t)(end - shift)};
}

static struct wavelet_job level_of(const struct pattern *pattern, uint32_t number,
                                   const struct wanted_resolution *wanted, const struct unit_shape *shape)
{
    const struct rect window = wanted->window;
    const struct rect samples = wanted->samples;
    const uint32_t depth = pattern->top - number;
    return (struct wavelet_job){
        .x = axis_of(window.x0, window.x1, samples.x0, samples.x1),
        .y = axis_of(window.y0, window.y1, samples.y0, samples.y1),
        .units =
            j2kcuda_cut_units(shape, depth, samples.x1 - (samples.x0 & ~1U), samples.y1 - (samples.y0 & ~1U)),
        .flags = (pattern->filter.sample_type == INTEGER_SAMPLES ? WAVELET_REVERSIBLE : 0U) |
                 (number == 0 ? WAVELET_NO_FILTER : 0U) | (number == 1 ? WAVELET_CODED_LL : 0U),
        .stage = STAGE_GREY - depth};
}

static void draw_output(const struct pattern *pattern, struct resolution_pattern *drawn, struct rect samples)
{
    const uint32_t margin = samples.x0 % 2U; /* aligns the even columns, where a lane's four start */
    const uint32_t stride = (uint32_t)size_align(margin + rect_width(samples), LEVEL_ROW_ALIGNMENT);
    struct sink *sink = &drawn->level.sink;
    *sink = plain_sink(32);
    sink->address = margin * sizeof(uint32_t);
    sink->row_pitch = (uint64_t)stride * sizeof(uint32_t);
    drawn->output_bytes = sink->row_pitch * rect_height(samples);
    drawn->output = (struct subband){sink->address, stride, (float)band_gain(pattern, BAND_LL)};
}

static void draw_resolution(struct pattern *pattern, uint32_t number, const struct wanted_resolution *wanted,
                            const struct unit_shape *shape)
{
    struct resolution_pattern *drawn = &pattern->resolutions[number];
    const bool narrow = is_narrow(pattern, number);
    for (uint32_t i = 0; i < drawn->coded.band_count; i++)
        draw_band(pattern, drawn, i, wanted->bands[i], narrow ? FORMAT_NARROW : 0U);
    /* An empty resolution is all zeros, and so gets no level. The lowest needs one only if it is the top. */
    drawn->has_level = !rect_is_empty(wanted->samples) && (number > 0 || pattern->top == 0);
    if (!drawn->has_level)
        return;
    drawn->level = level_of(pattern, number, wanted, shape);
    drawn->level.flags |= narrow ? WAVELET_NARROW : 0U;
    if (number < pattern->top)
        draw_output(pattern, drawn, wanted->samples);
}

/* In all that a pattern takes from them. */
static bool are_alike(struct filter a, struct filter b)
{
    return a.sample_type == b.sample_type && a.reach == b.reach && a.low_pass_gain == b.low_pass_gain;
}

static bool fits(const struct pattern *pattern, const struct pattern_key *key)
{
    const struct tile_component *component = key->component;
    if (!rect_equals(pattern->samples, key->samples) || pattern->top != component->levels - key->reduce ||
        pattern->is_resident != key->is_resident || pattern->roi_shift != component->roi_shift ||
        !are_alike(pattern->filter, component->filter))
        return false;
    for (uint32_t number = 0; number <= pattern->top; number++)
        if (!are_same_resolutions(&pattern->resolutions[number].coded, &component->resolutions[number]))
            return false;
    return true;
}

bool j2kcuda_fit_pattern(struct pattern *pattern, const struct pattern_key *key,
                         const struct unit_shape *shape, struct arena *arena)
{
    const struct tile_component *component = key->component;
    struct wanted_component wanted;
    if (fits(pattern, key))
        return true;
    j2kcuda_want_component(component, key->samples, key->reduce, &wanted);
    if (pattern->capacity <= wanted.top) {
        struct resolution_pattern *larger = ARENA_NEW(arena, struct resolution_pattern, wanted.top + 1U);
        if (!larger)
            return false;
        pattern->resolutions = larger;
        pattern->capacity = wanted.top + 1U;
    }
    pattern->top = wanted.top;
    pattern->samples = key->samples;
    pattern->filter = component->filter;
    pattern->roi_shift = component->roi_shift;
    pattern->is_resident = key->is_resident;
    for (uint32_t number = 0; number <= wanted.top; number++) {
        memcpy(&pattern->resolutions[number].coded, &component->resolutions[number],
               sizeof(struct resolution));
        draw_resolution(pattern, number, &wanted.resolutions[number], shape);
    }
    return true;
}
