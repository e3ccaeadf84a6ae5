/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/image.h"

#include <inttypes.h>

/* Working bytes for a decoded sample, generously: its coefficient, the levels below it, and block scratch. */
#define HT_BYTES_PER_SAMPLE 7.0
#define CLASSIC_BYTES_PER_SAMPLE 10.0
#define PLANE_BYTES_PER_SAMPLE 4.0
#define MOST_CODED_BYTES_PER_SAMPLE 4.0

#define LOWEST_BAND_OF_ROWS 512U /* below this, the overlap between slices costs too much */
#define LARGEST_SLICE_SIDE (1U << 24)
#define LARGEST_SLICE_PIXELS 0x1p30 /* so that the kernels can index a plane with 32 bits */

#define MOST_WAVES 3U
#define FEWEST_WAVE_SAMPLES ((uint64_t)16 << 20)

/* Cuts along one axis: every `step` from `origin`, on the reference grid. */
struct cuts {
    uint64_t origin, step;
    uint64_t first, count;
};

/* The component transform needs all of its three components for any one. */
static bool decodes_component(const struct image *image, uint32_t index)
{
    const bool *uses = image->output.uses_component;
    return uses[index] ||
           (image->stream.parameters.component_transform && index < 3 && (uses[0] || uses[1] || uses[2]));
}

static uint64_t decoded_samples(const struct image *image)
{
    uint64_t samples = 0;
    for (uint32_t index = 0; index < image->stream.parameters.component_count; index++) {
        const struct sample_step step = component_step(&image->stream, index);
        if (decodes_component(image, index))
            samples = size_add(samples, rect_area(rect_subsample(image->output.area, step.x, step.y)));
    }
    return samples;
}

static j2kcuda_status check_structure(const struct codestream *stream, const j2kcuda_decoder_options *options,
                                      j2kcuda_error *error)
{
    if (stream->parameters.component_count > options->max_components)
        return FAIL(error, LIMIT, "the image has %u components, and the limit is %u",
                    stream->parameters.component_count, options->max_components);
    if (stream->tiles_across * stream->tiles_down > options->max_tiles)
        return FAIL(error, LIMIT, "the image has %u tiles, and the limit is %u",
                    stream->tiles_across * stream->tiles_down, options->max_tiles);
    return J2KCUDA_OK;
}

static j2kcuda_status check_samples(const struct image *image, uint64_t limit, j2kcuda_error *error)
{
    uint64_t stored = 0;
    for (uint32_t i = 0; i < image->output.channel_count; i++)
        stored = size_add(stored, rect_area(image->output.channels[i].area));
    if (max_u64(stored, decoded_samples(image)) > limit)
        return FAIL(error, LIMIT, "%u x %u pixels of %u channels are over the limit of %" PRIu64 " samples",
                    rect_width(image->output.area), rect_height(image->output.area),
                    image->output.channel_count, limit);
    return J2KCUDA_OK;
}

static j2kcuda_status check_destination(const struct image *image, bool on_device, j2kcuda_error *error)
{
    const j2kcuda_request *request = image->request;
    const uint64_t address = request->device_pixels | (uintptr_t)request->host_pixels;
    if ((request->host_pixels && request->device_pixels) || (address == 0 && image->output.bytes > 0))
        return FAIL(error, INVALID_ARGUMENT, "the request needs either host_pixels or device_pixels");
    if (request->device_pixels && !on_device)
        return FAIL(error, INVALID_ARGUMENT, "the CPU backend cannot store into device memory");
    if (address % image->output.sample_bytes != 0)
        return FAIL(error, INVALID_ARGUMENT, "the destination is not aligned to the sample's %u bytes",
                    image->output.sample_bytes);
    if (request->capacity >= image->output.bytes)
        return J2KCUDA_OK;
    j2kcuda_error_set(error, J2KCUDA_ERROR_OUTPUT_TOO_SMALL,
                      "the pixels need %" PRIu64 " bytes, and the destination has %zu", image->output.bytes,
                      request->capacity);
    error->requested = image->output.bytes;
    error->available = request->capacity;
    return J2KCUDA_ERROR_OUTPUT_TOO_SMALL;
}

/* An estimate: what a slice really needs is known once it is planned, and one that is too large is halved. */
static uint64_t pixels_in_a_slice(const struct image *image, const struct image_rules *rules)
{
    const struct output *output = &image->output;
    const bool is_ht =
        (image->stream.parameters.general.coding.block_style & (STYLE_HT | STYLE_MIXED)) == STYLE_HT;
    const double samples = (double)decoded_samples(image) / (double)rect_area(output->area);
    const double stored = image->is_staged ? (double)output->channel_count * output->sample_bytes : 0.0;
    const double in_file = (double)image->request->length / (double)rect_area(output->picture);
    const double most_coded = samples * MOST_CODED_BYTES_PER_SAMPLE;
    const double staging = stored + (in_file < most_coded ? in_file : most_coded);
    const double working = staging + samples * ((is_ht ? HT_BYTES_PER_SAMPLE : CLASSIC_BYTES_PER_SAMPLE) +
                                                (output->is_composed ? PLANE_BYTES_PER_SAMPLE : 0.0));
    double pixels = LARGEST_SLICE_PIXELS;
    if (working * pixels > (double)rules->slice_working_bytes)
        pixels = (double)rules->slice_working_bytes / working;
    if (staging * pixels > (double)rules->slice_staging_bytes)
        pixels = (double)rules->slice_staging_bytes / staging;
    return (uint64_t)pixels;
}

static uint64_t square_side(uint64_t pixels)
{
    uint64_t side = SMALLEST_SLICE_SIDE;
    while (4U * side * side <= pixels)
        side *= 2U;
    return side;
}

/*
 * Cuts [start, end) of the picture into pieces of at most `most`, along tile edges if tiles are small enough.
 */
static struct cuts place_cuts(uint32_t start, uint32_t end, uint64_t most, uint64_t unit,
                              uint32_t tile_origin, uint32_t tile_size)
{
    most = min_u64(max_u64(most, SMALLEST_SLICE_SIDE), LARGEST_SLICE_SIDE);
    if (end - start <= most)
        return (struct cuts){0, (uint64_t)end * unit, 0, 1};
    const uint64_t step = most * unit >= tile_size ? most * unit / tile_size * tile_size : most * unit;
    const uint64_t origin = start * unit - (start * unit - tile_origin) % tile_size; /* of the first tile */
    const uint64_t first = (start * unit - origin) / step;
    return (struct cuts){origin, step, first, ((end - 1U) * unit - origin) / step + 1U - first};
}

static uint64_t count_tiles(uint32_t start, uint32_t end, uint64_t unit, uint32_t tile_origin,
                            uint32_t tile_size)
{
    return ((end - 1U) * unit - tile_origin) / tile_size + 1U - (start * unit - tile_origin) / tile_size;
}

static uint64_t cut_position(const struct cuts *cuts, uint64_t index, uint64_t unit)
{
    return divide_up64(cuts->origin + (cuts->first + index) * cuts->step, unit);
}

/*
 * An idle GPU can start on the first rows of tiles while the threads plan the rest. Returns the height of
 * such a wave, or UINT64_MAX if that does not pay, as when the threads can plan all tiles at once.
 */
static uint64_t wave_height(const struct image *image, const struct image_rules *rules, uint64_t unit_x,
                            uint64_t unit_y)
{
    if (!rules->is_alone)
        return UINT64_MAX;
    const struct codestream *stream = &image->stream;
    const struct rect area = image->output.area;
    const uint64_t across = count_tiles(area.x0, area.x1, unit_x, stream->tile_x0, stream->tile_width);
    const uint64_t down = count_tiles(area.y0, area.y1, unit_y, stream->tile_y0, stream->tile_height);
    const uint64_t waves = min_u64(min_u64(divide_up64(across * down, rules->options->threads), MOST_WAVES),
                                   min_u64(decoded_samples(image) / FEWEST_WAVE_SAMPLES, down));
    if (waves < 2)
        return UINT64_MAX;
    return divide_up64(divide_up64(down, waves) * stream->tile_height, unit_y);
}

static j2kcuda_status cut_slices(struct image *image, const struct image_rules *rules, struct arena *arena,
                                 j2kcuda_error *error)
{
    const struct codestream *stream = &image->stream;
    const struct rect area = image->output.area;
    const uint64_t pixels = pixels_in_a_slice(image, rules);
    const uint64_t unit_x = (uint64_t)stream->common_dx << image->request->reduce;
    const uint64_t unit_y = (uint64_t)stream->common_dy << image->request->reduce;
    const uint64_t lowest = min_u64(min_u64(rect_height(area), LOWEST_BAND_OF_ROWS), square_side(pixels));
    const uint64_t width = max_u64(min_u64(rect_width(area), pixels / lowest), 1);
    const struct cuts across =
        place_cuts(area.x0, area.x1, width, unit_x, stream->tile_x0, stream->tile_width);
    const uint64_t wave = wave_height(image, rules, unit_x, unit_y);
    image->is_in_waves = wave <= pixels / width;
    const struct cuts down = place_cuts(area.y0, area.y1, min_u64(pixels / width, wave), unit_y,
                                        stream->tile_y0, stream->tile_height);

    image->slices = ARENA_NEW(arena, struct slice, across.count * down.count);
    if (!image->slices)
        return OUT_OF_MEMORY(error);
    for (uint64_t j = 0; j < down.count; j++) {
        for (uint64_t i = 0; i < across.count; i++) {
            const struct rect part =
                rect_clip(area, cut_position(&across, i, unit_x), cut_position(&down, j, unit_y),
                          cut_position(&across, i + 1U, unit_x), cut_position(&down, j + 1U, unit_y));
            TRY(j2kcuda_open_slice(&image->slices[image->slice_count++], image, part, rules->options, arena,
                                   error));
        }
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_open_image(struct image *image, const struct image_rules *rules, struct arena *arena,
                                  j2kcuda_error *error)
{
    const j2kcuda_request *request = image->request;
    TRY(check_struct_size(request->size, sizeof *request, "j2kcuda_request", error));
    if (!request->bytes && request->length > 0)
        return FAIL(error, INVALID_ARGUMENT, "the request has a length but no bytes");
    TRY(j2kcuda_read_headers((struct span){request->bytes, request->length}, arena, &image->stream, error));
    TRY(check_structure(&image->stream, rules->options, error));
    const j2kcuda_status described =
        j2kcuda_describe_output(&image->stream, request, arena, &image->output, error);
    if (described == J2KCUDA_OK || described == J2KCUDA_ERROR_TOO_LARGE) /* the limit is the clearer reason */
        TRY(check_samples(image, rules->options->max_samples, error));
    TRY(described);
    TRY(check_destination(image, rules->on_device, error));
    TRY(j2kcuda_index_tile_parts(&image->stream, arena, error));
    if (image->stream.cut_at && !(request->flags & J2KCUDA_ACCEPT_PARTIAL))
        return FAIL(error, TRUNCATED, "the data ends inside a tile-part, at byte %zu", image->stream.cut_at);
    image->is_staged = rules->on_device && request->host_pixels;
    return cut_slices(image, rules, arena, error);
}
