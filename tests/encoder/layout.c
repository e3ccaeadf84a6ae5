/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/layout.h"

#include "support/host_memory.h"

struct lattice picture_area(const struct picture *picture)
{
    return (struct lattice){{{.start = picture->x0, .end = picture->x0 + picture->width},
                             {.start = picture->y0, .end = picture->y0 + picture->height}}};
}

static uint32_t tiles_along(const struct picture *picture, const struct recipe *recipe,
                            enum direction direction)
{
    return divide_up(picture_area(picture).axes[direction].end - recipe->tile_origin[direction],
                     recipe->tile_size[direction]);
}

uint32_t tile_count(const struct picture *picture, const struct recipe *recipe)
{
    return tiles_along(picture, recipe, ACROSS) * tiles_along(picture, recipe, DOWN);
}

static struct axis clip(struct axis axis, uint32_t start, uint32_t length)
{
    axis.start = axis.start > start ? axis.start : start;
    axis.end = axis.end < start + length ? axis.end : start + length;
    return axis;
}

struct lattice tile_area(const struct picture *picture, const struct recipe *recipe, uint32_t tile)
{
    const uint32_t across = tiles_along(picture, recipe, ACROSS);
    const uint32_t place[] = {tile % across, tile / across};
    struct lattice area = picture_area(picture);
    for (enum direction d = ACROSS; d < DIRECTIONS; d++)
        area.axes[d] = clip(area.axes[d], recipe->tile_origin[d] + place[d] * recipe->tile_size[d],
                            recipe->tile_size[d]);
    return area;
}

uint32_t split_directions(const struct recipe *recipe, uint32_t component, uint32_t level)
{
    static const uint32_t directions[] = {
        [SPLIT_BOTH] = 1 << ACROSS | 1 << DOWN, [SPLIT_ACROSS] = 1 << ACROSS, [SPLIT_DOWN] = 1 << DOWN};
    if (recipe->split_count == 0 || (component > 0 && recipe->splits_only_first))
        return directions[SPLIT_BOTH];
    return directions[recipe->splits[level < recipe->split_count ? level : recipe->split_count - 1]];
}

uint32_t halvings(const struct recipe *recipe, uint32_t component, uint32_t levels, enum direction direction)
{
    uint32_t count = 0;
    for (uint32_t level = 0; level < levels; level++)
        count += split_directions(recipe, component, level) >> direction & 1;
    return count;
}

struct lattice low_lattice(const struct component *component, struct lattice area, uint32_t levels)
{
    for (enum direction d = ACROSS; d < DIRECTIONS; d++) {
        const uint32_t shift = halvings(component->recipe, component->index, levels, d);
        const uint32_t step = component->subsampling[d] << shift;
        area.axes[d] =
            (struct axis){divide_up(area.axes[d].start, step), divide_up(area.axes[d].end, step), shift, 0};
    }
    return area;
}

struct lattice band_lattice(const struct component *component, struct lattice area, const struct band *band)
{
    const uint32_t level = component->recipe->levels - band->resolution;
    const struct lattice resolution = low_lattice(component, area, level);
    struct lattice lattice = band->resolution ? low_lattice(component, area, level + 1) : resolution;
    for (enum direction d = ACROSS; d < DIRECTIONS; d++) {
        const struct axis axis = resolution.axes[d];
        if (band->orientation >> d & 1)
            lattice.axes[d] = (struct axis){axis.start / 2, axis.end / 2, axis.shift + 1, 1U << axis.shift};
    }
    return lattice;
}

struct component lay_out(const struct picture *picture, const struct recipe *recipe, uint32_t index)
{
    const struct plane plane = picture_plane(picture, index, 0);
    struct component component = {.recipe = recipe,
                                  .index = index,
                                  .depth = plane.depth,
                                  .subsampling = {plane.step_x, plane.step_y},
                                  .band_count = 1};
    component.whole = low_lattice(&component, picture_area(picture), 0);
    component.samples = test_allocate(lattice_size(component.whole) * sizeof *component.samples);
    for (uint32_t r = 1; r <= recipe->levels; r++)
        for (uint32_t orientation = 1; orientation < 4; orientation++)
            if (!(orientation & ~split_directions(recipe, index, recipe->levels - r)))
                component.bands[component.band_count++] =
                    (struct band){.resolution = r, .orientation = orientation};
    return component;
}

double *lattice_sample(const struct component *component, struct lattice lattice, uint32_t index)
{
    const uint32_t width = lattice.axes[ACROSS].end - lattice.axes[ACROSS].start;
    uint32_t place[] = {index % width, index / width};
    for (enum direction d = ACROSS; d < DIRECTIONS; d++) {
        const struct axis axis = lattice.axes[d];
        place[d] = ((axis.start + place[d]) << axis.shift) + axis.phase - component->whole.axes[d].start;
    }
    return &component->samples[place[DOWN] * axis_length(component->whole.axes[ACROSS]) + place[ACROSS]];
}

struct axis cells_of(struct axis axis, uint32_t log_size)
{
    return (struct axis){.start = axis.start >> log_size,
                         .end = axis_length(axis) ? divide_up(axis.end, 1U << log_size) : 0};
}

struct axis within_cell(struct axis axis, uint32_t log_size, uint32_t cell)
{
    return clip(axis, cell << log_size, 1U << log_size);
}
