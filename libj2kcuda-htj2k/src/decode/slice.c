/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/slice.h"

#include "work/plan.h"

/* Working bytes for a decoded sample, generously: its coefficient, the levels below it, and block scratch. */
#define HT_BYTES_PER_SAMPLE 7.0
#define CLASSIC_BYTES_PER_SAMPLE 10.0
#define PLANE_BYTES_PER_SAMPLE 4.0
#define MOST_CODED_BYTES_PER_SAMPLE 4.0
#define UNEVENNESS 1.25 /* how much more than its even part of the file a slice may have */

#define STAGED_BYTES_PER_BLOCK ((double)(sizeof(struct block_entry) + sizeof(struct block_status)))
#define PLANNED_BYTES_PER_BLOCK                                                                              \
    (3.0 * (sizeof(struct block_entry) + sizeof(struct run))) /* in growing arrays */

#define SMALLEST_SIDE 64U
#define LAST_RESORT_SIDE 32U /* up to four times the work, so only in place of a refusal */
#define LOWEST_BAND 512U     /* below this, the overlap between slices costs too much */
#define LARGEST_SIDE (1U << 24)
#define MOST_PIXELS 0x1p30 /* so that the kernels can index a plane with 32 bits */

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

/* How far apart a picture's pixels are on the reference grid, and where its tiles are, along one axis. */
struct axis {
    uint64_t unit;
    uint32_t tile_origin, tile_size;
};

static struct axis axis_across(const struct decoding *decoding)
{
    const struct codestream *stream = &decoding->image->stream;
    return (struct axis){(uint64_t)stream->common_dx << picture_halvings(stream, decoding->request.reduce).x,
                         stream->tile_x0, stream->tile_width};
}

static struct axis axis_down(const struct decoding *decoding)
{
    const struct codestream *stream = &decoding->image->stream;
    return (struct axis){(uint64_t)stream->common_dy << picture_halvings(stream, decoding->request.reduce).y,
                         stream->tile_y0, stream->tile_height};
}

/* The first pixel of the tile that holds `pixel`, or of the one so many tiles `later`. */
static uint64_t tile_start(struct axis axis, uint64_t pixel, uint32_t later)
{
    const uint64_t tile = (pixel * axis.unit - axis.tile_origin) / axis.tile_size + later;
    return divide_up64(axis.tile_origin + tile * axis.tile_size, axis.unit);
}

/* The most pixels that a tile has of an area `length` long. */
static uint64_t tile_length(struct axis axis, uint32_t length)
{
    return min_u64(divide_up64(axis.tile_size, axis.unit), length);
}

/* Where a slice from `start` ends: after at most `most` pixels, and at a tile's edge if there is one. */
static uint32_t cut_position(const struct cutter *cutter, struct axis axis, uint32_t start, uint32_t end,
                             uint64_t most)
{
    const uint64_t furthest = start + min_u64(max_u64(most, cutter->smallest_side), LARGEST_SIDE);
    if (end <= furthest)
        return end;
    const uint64_t edge = tile_start(axis, furthest, 0);
    return (uint32_t)(edge > start ? edge : furthest);
}

static uint64_t square_side(uint64_t pixels)
{
    uint64_t side = SMALLEST_SIDE;
    while (4U * side * side <= pixels)
        side *= 2U;
    return side;
}

static void set_most_pixels(struct cutter *cutter, uint64_t most_pixels)
{
    const struct decoding *decoding = cutter->next.decoding;
    const uint64_t width = tile_length(axis_across(decoding), rect_width(decoding->output.area));
    const uint64_t height = tile_length(axis_down(decoding), rect_height(decoding->output.area));
    const uint64_t side = max_u64(width, height);
    cutter->most_pixels = most_pixels;
    cutter->splits_tiles =
        side > LARGEST_SIDE || (side > cutter->smallest_side && width * height > most_pixels);
}

/* The area around a pixel that is cut into bands: its tile's part of the output, or all of the output. */
static struct rect frame_around(const struct cutter *cutter, uint32_t x, uint32_t y)
{
    if (!cutter->splits_tiles)
        return cutter->whole;
    const struct axis across = axis_across(cutter->next.decoding);
    const struct axis down = axis_down(cutter->next.decoding);
    return rect_clip(cutter->whole, tile_start(across, x, 0), tile_start(down, y, 0),
                     tile_start(across, x, 1), tile_start(down, y, 1));
}

static uint64_t slice_width(const struct cutter *cutter, struct rect frame)
{
    const struct decoding *decoding = cutter->next.decoding;
    uint64_t lowest = min_u64(min_u64(rect_height(frame), LOWEST_BAND), square_side(cutter->most_pixels));
    uint64_t narrowest = min_u64(max_u64(rect_width(frame), 1), cutter->smallest_side);
    if (!cutter->splits_tiles) {
        lowest = max_u64(lowest, tile_length(axis_down(decoding), rect_height(frame)));
        narrowest = tile_length(axis_across(decoding), rect_width(frame));
    }
    return max_u64(min_u64(rect_width(frame), cutter->most_pixels / max_u64(lowest, 1)), narrowest);
}

static void cut_at(struct cutter *cutter, uint32_t x, uint32_t y)
{
    struct decoding *decoding = cutter->next.decoding;
    const struct rect whole = cutter->whole;
    if (y == whole.y1) {
        cutter->next.area = (struct rect){0, 0, 0, 0};
        return;
    }
    const struct rect frame = frame_around(cutter, x, y);
    const uint64_t width = slice_width(cutter, frame);
    const uint64_t height = min_u64(cutter->most_pixels / width, cutter->most_rows);
    const struct rect area = {x, y, cut_position(cutter, axis_across(decoding), x, frame.x1, width),
                              cut_position(cutter, axis_down(decoding), y, frame.y1, height)};
    const struct rect tiles =
        rect_equals(area, whole) ? decoding->tiles : j2kcuda_tiles_under(decoding, area);
    const double pixels = (double)rect_area(area);
    cutter->next =
        (struct slice){.decoding = decoding,
                       .area = area,
                       .tiles = tiles,
                       .plan_count = (uint32_t)rect_area(tiles) + (decoding->output.is_composed ? 1U : 0U),
                       .samples = (uint64_t)(pixels * cutter->samples_per_pixel),
                       .planning_bytes = (uint64_t)(pixels * cutter->planning_per_pixel +
                                                    (double)rect_area(tiles) * cutter->planning_per_tile)};
}

/* The samples in a code-block of the largest wanted resolution, by the main header. */
static double block_samples(const struct decoding *decoding)
{
    const struct coding_style *coding = coding_of(&decoding->image->stream.parameters, 0);
    const struct partitions sizes =
        j2kcuda_partitions(coding, coding->levels - min_u32(coding->levels, decoding->request.reduce));
    return (double)(1U << (sizes.block.x + sizes.block.y));
}

/* A tile has a wavelet job for each level, and a grid and at least one block for each subband. */
static double record_bytes_per_tile(const struct decoding *decoding, double bytes_per_block)
{
    const struct parameters *parameters = &decoding->image->stream.parameters;
    const double resolutions =
        (double)min_u32(parameters->component_count, 3U * decoding->output.channel_count) *
        (coding_of(parameters, 0)->levels + 1U);
    return resolutions * (sizeof(struct wavelet_job) + 3.0 * (sizeof(struct grid_job) + bytes_per_block));
}

static uint64_t pixels_in_a_slice(struct cutter *cutter, const struct decoding *decoding,
                                  const struct slice_bounds *bounds)
{
    const struct output *output = &decoding->output;
    const struct image *image = decoding->image;
    const bool is_ht =
        (image->stream.parameters.general.coding.block_style & (STYLE_HT | STYLE_MIXED)) == STYLE_HT;

    /* All of these are for one pixel. */
    const double samples = (double)decoding->samples / (double)rect_area(output->area);
    const double blocks = samples / block_samples(decoding);
    const double tiles = (tile_count(&image->stream) - 1U) / (double)rect_area(output->picture);
    const double coded =
        lesser(UNEVENNESS * (double)image->source.length / (double)rect_area(output->picture),
               samples * MOST_CODED_BYTES_PER_SAMPLE);
    const double staging =
        coded + blocks * STAGED_BYTES_PER_BLOCK +
        tiles * record_bytes_per_tile(decoding, STAGED_BYTES_PER_BLOCK) +
        (decoding->is_copied_to_host ? (double)output->channel_count * output->sample_bytes : 0.0);
    const double working = staging + blocks * sizeof(struct block_job) +
                           samples * ((is_ht ? HT_BYTES_PER_SAMPLE : CLASSIC_BYTES_PER_SAMPLE) +
                                      (output->is_composed ? PLANE_BYTES_PER_SAMPLE : 0.0));
    cutter->samples_per_pixel = samples;
    cutter->planning_per_pixel = blocks * PLANNED_BYTES_PER_BLOCK + (image->source.read ? coded : 0.0);
    cutter->planning_per_tile =
        sizeof(struct plan) + record_bytes_per_tile(decoding, PLANNED_BYTES_PER_BLOCK);
    const double planning = cutter->planning_per_pixel + tiles * cutter->planning_per_tile;

    const double pixels =
        lesser(lesser((double)bounds->working_bytes / working, (double)bounds->staging_bytes / staging),
               (double)bounds->planning_bytes / planning);
    return (uint64_t)lesser(pixels, MOST_PIXELS);
}

/* Whole rows of tiles, so many that they have at least `samples`. */
static uint32_t rows_of_tiles(const struct decoding *decoding, uint64_t samples)
{
    const uint32_t height = rect_height(decoding->output.area);
    if (decoding->samples <= samples || rect_height(decoding->tiles) < 2)
        return height;
    const struct axis down = axis_down(decoding);
    const uint64_t rows = samples / divide_up64(decoding->samples, height);
    return (uint32_t)min_u64(rows + divide_up64(down.tile_size, down.unit), height);
}

void j2kcuda_cutter_start(struct cutter *cutter, struct decoding *decoding, const struct slice_bounds *bounds)
{
    const struct rect whole = decoding->output.area;
    *cutter = (struct cutter){.next = {.decoding = decoding}, .whole = whole, .smallest_side = SMALLEST_SIDE};
    if (decoding->output.bytes == 0 || decoding->samples == 0) {
        set_most_pixels(cutter, (uint64_t)MOST_PIXELS);
        cutter->most_rows = rect_height(whole);
    } else {
        set_most_pixels(cutter, pixels_in_a_slice(cutter, decoding, bounds));
        cutter->most_rows = rows_of_tiles(decoding, bounds->tiled_samples);
    }
    cut_at(cutter, whole.x0, decoding->output.bytes == 0 ? whole.y1 : whole.y0);
}

void j2kcuda_cutter_advance(struct cutter *cutter)
{
    const struct rect whole = cutter->whole;
    const struct rect last = cutter->next.area;
    const struct rect frame = frame_around(cutter, last.x0, last.y0);
    cutter->has_left_a_tile = last.x1 == frame.x1 && last.y1 == frame.y1;
    if (last.x1 < frame.x1)
        cut_at(cutter, last.x1, last.y0);
    else if (last.y1 < frame.y1)
        cut_at(cutter, frame.x0, last.y1);
    else if (frame.x1 < whole.x1)
        cut_at(cutter, frame.x1, frame.y0);
    else
        cut_at(cutter, whole.x0, frame.y1);
}

bool j2kcuda_cutter_refine(struct cutter *cutter, const struct slice *too_large, uint32_t factor)
{
    if (max_u32(rect_width(too_large->area), rect_height(too_large->area)) <= cutter->smallest_side)
        return false;
    const struct rect frame = frame_around(cutter, too_large->area.x0, too_large->area.y0);
    set_most_pixels(cutter, min_u64(cutter->most_pixels, rect_area(too_large->area)) / factor);
    cutter->has_left_a_tile = false;
    cut_at(cutter, frame.x0, too_large->area.y0);
    return true;
}

void j2kcuda_cutter_allow_last_resort(struct cutter *cutter)
{
    cutter->smallest_side = LAST_RESORT_SIDE;
}
