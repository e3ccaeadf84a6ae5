/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/decoding.h"

#include "image/opened.h"

#include <inttypes.h>

#define SMALL_FRACTION 8U /* up to one in so many tiles may be read twice */

j2kcuda_status j2kcuda_request_image(const j2kcuda_request *request, struct arena *arena,
                                     struct image *borrowed, struct image **image, j2kcuda_error *error)
{
    if (request->image && (request->bytes || request->length > 0))
        return FAIL(error, INVALID_ARGUMENT, "the request has both bytes and an opened image");
    if (!request->bytes && request->length > 0)
        return FAIL(error, INVALID_ARGUMENT, "the request has a length but no bytes");
    *image = request->image ? &request->image->image : borrowed;
    return request->image
               ? J2KCUDA_OK
               : j2kcuda_image_borrow((struct span){request->bytes, request->length}, arena, borrowed, error);
}

/* The picture's first pixels may lie before any sample, and use the first. */
static struct rect covering_samples(struct rect picture, struct rect area, struct sample_step step)
{
    const struct rect all = rect_subsample(picture, step.x, step.y);
    if (rect_is_empty(all))
        return all;
    return (struct rect){clamp_coordinate(area.x0 / step.x, all.x0, all.x1 - 1U),
                         clamp_coordinate(area.y0 / step.y, all.y0, all.y1 - 1U),
                         clamp_coordinate((area.x1 - 1U) / step.x, all.x0, all.x1 - 1U) + 1U,
                         clamp_coordinate((area.y1 - 1U) / step.y, all.y0, all.y1 - 1U) + 1U};
}

struct rect j2kcuda_component_samples(const struct decoding *decoding, struct rect area, uint32_t component)
{
    const struct output *output = &decoding->output;
    if (!output->uses_component[component])
        return (struct rect){0, 0, 0, 0};
    const struct sample_step step = component_step(&decoding->image->stream, component);
    return output->is_composed ? covering_samples(output->picture, area, step)
                               : rect_subsample(area, step.x, step.y);
}

struct rect j2kcuda_tiles_under(const struct decoding *decoding, struct rect area)
{
    const struct codestream *stream = &decoding->image->stream;
    const struct cell_size halvings = picture_halvings(stream, decoding->request.reduce);
    struct rect grid = {0, 0, 0, 0}; /* around the samples, on the reference grid */
    for (uint32_t index = 0; index < stream->parameters.component_count; index++) {
        const struct rect samples = j2kcuda_component_samples(decoding, area, index);
        const uint64_t dx = (uint64_t)stream->components[index].dx << halvings.x;
        const uint64_t dy = (uint64_t)stream->components[index].dy << halvings.y;
        if (!rect_is_empty(samples))
            grid = rect_around(grid, rect_clip(stream->area, samples.x0 * dx, samples.y0 * dy,
                                               (samples.x1 - 1U) * dx + 1U, (samples.y1 - 1U) * dy + 1U));
    }
    if (rect_is_empty(grid))
        return (struct rect){0, 0, 0, 0};
    return (struct rect){(grid.x0 - stream->tile_x0) / stream->tile_width,
                         (grid.y0 - stream->tile_y0) / stream->tile_height,
                         (grid.x1 - 1U - stream->tile_x0) / stream->tile_width + 1U,
                         (grid.y1 - 1U - stream->tile_y0) / stream->tile_height + 1U};
}

/* The component transform needs all of its three components for any one. */
static bool decodes_component(const struct decoding *decoding, uint32_t index)
{
    const bool *uses = decoding->output.uses_component;
    return uses[index] || (decoding->image->stream.parameters.component_transform && index < 3 &&
                           (uses[0] || uses[1] || uses[2]));
}

static uint64_t decoded_samples(const struct decoding *decoding)
{
    const struct codestream *stream = &decoding->image->stream;
    uint64_t samples = 0;
    for (uint32_t index = 0; index < stream->parameters.component_count; index++) {
        const struct sample_step step = component_step(stream, index);
        if (decodes_component(decoding, index))
            samples = size_add(samples, rect_area(rect_subsample(decoding->output.area, step.x, step.y)));
    }
    return samples;
}

j2kcuda_status j2kcuda_check_structure(const struct codestream *stream,
                                       const j2kcuda_decoder_options *options, j2kcuda_error *error)
{
    if (stream->parameters.component_count > options->max_components)
        return FAIL(error, LIMIT, "the image has %u components, and the limit is %u",
                    stream->parameters.component_count, options->max_components);
    if (tile_count(stream) > options->max_tiles)
        return FAIL(error, LIMIT, "the image has %u tiles, and the limit is %u", tile_count(stream),
                    options->max_tiles);
    return J2KCUDA_OK;
}

static j2kcuda_status check_samples(struct decoding *decoding, uint64_t limit, j2kcuda_error *error)
{
    const struct output *output = &decoding->output;
    uint64_t stored = 0;
    for (uint32_t i = 0; i < output->channel_count; i++)
        stored = size_add(stored, rect_area(output->channels[i].area));
    decoding->samples = decoded_samples(decoding);
    if (max_u64(stored, decoding->samples) > limit)
        return FAIL(error, LIMIT, "%u x %u pixels of %u channels are over the limit of %" PRIu64 " samples",
                    rect_width(output->area), rect_height(output->area), output->channel_count, limit);
    return J2KCUDA_OK;
}

static j2kcuda_status check_destination(const j2kcuda_request *request, const struct output *output,
                                        bool on_device, j2kcuda_error *error)
{
    const uint64_t address = destination_address(request);
    if ((request->host_pixels && request->device_pixels) || (address == 0 && output->bytes > 0))
        return FAIL(error, INVALID_ARGUMENT, "the request needs either host_pixels or device_pixels");
    if (request->device_pixels && !on_device)
        return FAIL(error, INVALID_ARGUMENT, "the CPU backend cannot store into device memory");
    if (address % output->sample_bytes != 0)
        return FAIL(error, INVALID_ARGUMENT, "the destination is not aligned to the sample's %u bytes",
                    output->sample_bytes);
    if (request->capacity >= output->bytes)
        return J2KCUDA_OK;
    j2kcuda_error_set(error, J2KCUDA_ERROR_OUTPUT_TOO_SMALL,
                      "the pixels need %" PRIu64 " bytes, and the destination has %zu", output->bytes,
                      request->capacity);
    error->requested = output->bytes;
    error->available = request->capacity;
    return J2KCUDA_ERROR_OUTPUT_TOO_SMALL;
}

j2kcuda_status j2kcuda_decoding_open(struct decoding *decoding, const j2kcuda_decoder_options *options,
                                     bool on_device, struct arena *arena, j2kcuda_error *error)
{
    const j2kcuda_request *request = &decoding->request;
    TRY(j2kcuda_request_image(request, arena, &decoding->borrowed, &decoding->image, error));
    struct image *image = decoding->image;
    TRY(j2kcuda_check_structure(&image->stream, options, error));
    const j2kcuda_status described =
        j2kcuda_describe_output(&image->stream, request, arena, &decoding->output, error);
    if (described == J2KCUDA_OK || described == J2KCUDA_ERROR_TOO_LARGE) /* the limit is the clearer reason */
        TRY(check_samples(decoding, options->max_samples, error));
    TRY(described);
    TRY(check_destination(request, &decoding->output, on_device, error));
    if (!image->is_opened)
        TRY(j2kcuda_image_find_parts(image, arena, error));
    j2kcuda_limits_init(&decoding->limits, options->max_blocks, options->max_packets, image->source.length);
    decoding->walk_reader = NULL;
    decoding->residence = NULL;
    decoding->is_copied_to_host = on_device && request->host_pixels;
    decoding->has_pinned_source = decoding->has_pinned_destination = false;
    decoding->tiles = j2kcuda_tiles_under(decoding, decoding->output.area);
    decoding->progress = ARENA_ZEROED(arena, struct tile_progress, rect_area(decoding->tiles));
    return decoding->progress ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

j2kcuda_status j2kcuda_decoding_walk(struct decoding *decoding, uint64_t room, struct arena *arena,
                                     j2kcuda_error *error)
{
    struct image *image = decoding->image;
    if (!image->source.read || decoding->residence || image->listed_parts.tiles ||
        image->source.length >= room ||
        rect_area(decoding->tiles) <= max_u32(tile_count(&image->stream) / SMALL_FRACTION, 1))
        return J2KCUDA_OK;
    struct arena *buffers = ARENA_NEW(arena, struct arena, 1);
    struct reader *reader = ARENA_NEW(arena, struct reader, 1);
    if (!buffers || !reader)
        return OUT_OF_MEMORY(error);
    *buffers = (struct arena){.heap = arena->heap};
    *reader = (struct reader){.source = &image->source, .buffers = buffers, .capacity = room};
    decoding->walk_reader = reader;
    const struct part_table *parts;
    const j2kcuda_status status = j2kcuda_image_walked_parts(image, reader, &parts, error);
    return status == J2KCUDA_ERROR_READ ? status : J2KCUDA_OK; /* the plans deal with any other failure */
}

void j2kcuda_decoding_close(struct decoding *decoding)
{
    if (decoding->walk_reader)
        j2kcuda_reader_free(decoding->walk_reader);
    j2kcuda_image_shed_indexes(decoding->image);
}
