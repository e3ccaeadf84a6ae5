/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/slices.h"

/* A tile is left whole if this many like it can be under way. Its bytes then go straight to the file. */
#define WHOLE_TILES_IN_BOUNDS 4U
#define COMPONENTS_LEFT_TOGETHER 4U /* which keeps those of a transform, and of a usual pixel */
#define LEAST_SIDE 4U

#define RECORD_BYTES 128U     /* for a block, beside its lines */
#define INPUT_SAMPLE_BYTES 2U /* of pixels, or of coded bytes */
#define COEFFICIENT_BYTES 6U  /* with the levels between */

struct cut {
    const struct draft_tile *tile;
    uint32_t first_component, component_end;
    struct rect area; /* on the reference grid */
};

/* The first of the cells from `first` to `end` that starts at `position` or after it. */
static uint32_t cell_from(uint32_t position, uint32_t step, uint32_t size_log2, uint32_t first, uint32_t end)
{
    return clamp_coordinate(shift_up((uint32_t)divide_up64(position, step), min_u32(size_log2, 32U)), first,
                            end);
}

static struct rect cells_in_cut(const struct cut *cut, const struct band_walk *walk)
{
    const struct rect all = walk->band->block_cells;
    const struct rect tile = walk->tile->area;
    const struct rect area = cut->area;
    if (rect_equals(area, tile))
        return all;
    const struct component *component = &walk->tile->stream->components[walk->component];
    const struct resolution *resolution = walk->resolution;
    const uint32_t x = (uint32_t)resolution->halvings.x + resolution->split.x + resolution->sizes.block.x;
    const uint32_t y = (uint32_t)resolution->halvings.y + resolution->split.y + resolution->sizes.block.y;
    return (struct rect){area.x0 == tile.x0 ? all.x0 : cell_from(area.x0, component->dx, x, all.x0, all.x1),
                         area.y0 == tile.y0 ? all.y0 : cell_from(area.y0, component->dy, y, all.y0, all.y1),
                         area.x1 == tile.x1 ? all.x1 : cell_from(area.x1, component->dx, x, all.x0, all.x1),
                         area.y1 == tile.y1 ? all.y1 : cell_from(area.y1, component->dy, y, all.y0, all.y1)};
}

static struct band_walk walk_cut(const struct cut *cut)
{
    return walk_bands(&cut->tile->tile, cut->first_component, cut->component_end);
}

static struct band_share share_in_cut(const struct cut *cut, const struct band_walk *walk)
{
    return (struct band_share){.resolution = walk->resolution,
                               .component = walk->component,
                               .number = walk->number,
                               .index = walk->index,
                               .cells = cells_in_cut(cut, walk)};
}

struct estimate {
    uint64_t shares, samples;
    struct memory_sizes memory;
};

struct cutting {
    struct draft *draft;
    size_t capacity; /* for slices */
    struct memory_sizes whole_tile, slice;
    uint64_t input_bytes; /* that are staged for a sample */
};

static struct estimate estimate_cut(const struct cutting *cutting, const struct cut *cut)
{
    struct estimate estimate = {0, 0, {0, 0}};
    uint64_t coded = 0;
    for (struct band_walk walk = walk_cut(cut); next_band(&walk);) {
        const struct band_share share = share_in_cut(cut, &walk);
        if (rect_is_empty(share.cells))
            continue;
        const uint64_t lines = band_block_lines(walk.resolution, walk.band, walk.band->planes, false);
        coded += rect_area(share.cells) * (lines * CODED_LINE_BYTES + RECORD_BYTES);
        estimate.samples += rect_area(area_of_share(&share));
        estimate.shares++;
    }
    estimate.memory.host_bytes = coded + estimate.samples * cutting->input_bytes;
    estimate.memory.working_bytes =
        estimate.memory.host_bytes + estimate.samples * COEFFICIENT_BYTES +
        (cutting->draft->picture ? coded : 2U * coded); /* and the blocks' scratch */
    return estimate;
}

static j2kcuda_status add_slice(struct cutting *cutting, const struct cut *cut,
                                const struct estimate *estimate, j2kcuda_error *error)
{
    struct draft *draft = cutting->draft;
    struct band_share *shares = ARENA_NEW(&draft->arena, struct band_share, estimate->shares + 1U);
    if (!shares || !ARENA_GROW(&draft->arena, draft->slices, draft->slice_count, 1, &cutting->capacity))
        return OUT_OF_MEMORY(error);
    const struct tile *tile = &cut->tile->tile;
    draft->slices[draft->slice_count++] = (struct draft_slice){
        .tile = cut->tile,
        .first_component = cut->first_component,
        .component_end = cut->component_end,
        .shares = shares,
        .share_count = (size_t)estimate->shares,
        .samples = estimate->samples,
        .is_whole_tile = cut->component_end - cut->first_component == tile->parameters.component_count &&
                         rect_equals(cut->area, tile->area)};
    for (struct band_walk walk = walk_cut(cut); next_band(&walk);) {
        *shares = share_in_cut(cut, &walk);
        shares += rect_is_empty(shares->cells) ? 0 : 1;
    }
    return J2KCUDA_OK;
}

/* The roundest coordinate between the two, so that as few blocks as possible lie across it. */
static uint32_t roundest_between(uint32_t start, uint32_t end)
{
    return (end - 1U) & ~low_mask(highest_one(start ^ (end - 1U)));
}

/* Leaves the first half in `cut`, and returns the second. */
static struct cut split_cut(struct cut *cut)
{
    const uint32_t components = cut->component_end - cut->first_component;
    struct cut second = *cut;
    if (components > COMPONENTS_LEFT_TOGETHER)
        cut->component_end = second.first_component = cut->first_component + (components + 1U) / 2U;
    else if (rect_width(cut->area) > rect_height(cut->area))
        cut->area.x1 = second.area.x0 = roundest_between(cut->area.x0, cut->area.x1);
    else
        cut->area.y1 = second.area.y0 = roundest_between(cut->area.y0, cut->area.y1);
    return second;
}

static bool is_final(const struct cut *cut, struct memory_sizes memory, struct memory_sizes most)
{
    return (memory.host_bytes <= most.host_bytes && memory.working_bytes <= most.working_bytes) ||
           (cut->component_end - cut->first_component <= COMPONENTS_LEFT_TOGETHER &&
            max_u32(rect_width(cut->area), rect_height(cut->area)) <= LEAST_SIDE);
}

/* Each split settles a bit of a coordinate or of the component's number, which bounds the stack. */
static j2kcuda_status cut_tile(struct cutting *cutting, const struct draft_tile *tile, j2kcuda_error *error)
{
    struct cut stack[32 + 32 + 16];
    struct memory_sizes most = cutting->whole_tile;
    stack[0] = (struct cut){tile, 0, tile->tile.parameters.component_count, tile->tile.area};
    for (size_t count = 1; count > 0; most = cutting->slice) {
        struct cut cut = stack[--count];
        const struct estimate estimate = estimate_cut(cutting, &cut);
        if (!is_final(&cut, estimate.memory, most) && estimate.shares > 0) {
            stack[count++] = split_cut(&cut);
            stack[count++] = cut;
        } else if (estimate.shares > 0 || cutting->draft->slice_count == 0) {
            TRY(add_slice(cutting, &cut, &estimate, error));
        }
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_cut_draft(struct draft *draft, const struct pipeline *pipeline, j2kcuda_error *error)
{
    const struct memory_sizes whole = {
        min_u64(pipeline->bounds.host_bytes / WHOLE_TILES_IN_BOUNDS, MOST_UPLOAD_BYTES),
        min_u64(pipeline->bounds.working_bytes, MOST_WORKING_BYTES) / WHOLE_TILES_IN_BOUNDS};
    struct cutting cutting = {.draft = draft,
                              .whole_tile = whole,
                              .slice = {min_u64(whole.host_bytes, pipeline->share.host_bytes),
                                        min_u64(whole.working_bytes, pipeline->share.working_bytes)},
                              .input_bytes = draft->is_read_in_place ? 0U : INPUT_SAMPLE_BYTES};
    for (uint32_t number = 0; number < tile_count(&draft->image.stream); number++)
        TRY(cut_tile(&cutting, &draft->tiles[number], error));
    draft->slices_left = draft->slice_count;
    return J2KCUDA_OK;
}
