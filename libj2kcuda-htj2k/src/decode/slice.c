/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Which samples and tiles a slice needs, and where its samples go. */
#include "decode/image.h"

#define PLANE_ALIGNMENT 16U
#define BLOCKS_PER_FILE_BYTE 16U /* an empty packet takes a byte, for a precinct and its few blocks */

static struct rect channel_part(const struct slice *slice, const struct stored_channel *channel)
{
    return rect_subsample(slice->area, channel->step.x, channel->step.y);
}

static void aim_at_destination(struct slice *slice)
{
    const struct output *output = &slice->image->output;
    const j2kcuda_request *request = slice->image->request;
    for (uint32_t i = 0; i < output->channel_count; i++) {
        const struct stored_channel *channel = &output->channels[i];
        slice->channel_sinks[i] = sink_moved(channel->sink, channel->area, channel_part(slice, channel));
        slice->channel_sinks[i].address += request->device_pixels | (uintptr_t)request->host_pixels;
    }
}

/* Turns the sinks to tightly packed staging memory, and lists the copies from there to the destination. */
static j2kcuda_status aim_at_staging(struct slice *slice, struct arena *arena, j2kcuda_error *error)
{
    const struct output *output = &slice->image->output;
    const bool is_planar = slice->image->request->layout == J2KCUDA_LAYOUT_PLANAR;
    slice->copies = ARENA_NEW(arena, struct pixel_copy, is_planar ? output->channel_count : 1U);
    if (!slice->copies)
        return OUT_OF_MEMORY(error);
    for (uint32_t i = 0; i < output->channel_count; i++) {
        struct sink *sink = &slice->channel_sinks[i];
        const struct rect part = channel_part(slice, &output->channels[i]);
        const uint64_t row_bytes = (uint64_t)rect_width(part) * sink->pixel_pitch;
        if (is_planar || i == 0) {
            const uint64_t offset =
                size_append(&slice->pixel_bytes, row_bytes * rect_height(part), PLANE_ALIGNMENT);
            slice->copies[slice->copy_count++] = (struct pixel_copy){
                AT(uint8_t, sink->address), sink->row_pitch, offset, row_bytes, rect_height(part)};
        }
        sink->address = is_planar ? slice->copies[i].offset : (uint64_t)i * sink->sample_bytes;
        sink->row_pitch = row_bytes;
    }
    return J2KCUDA_OK;
}

/*
 * The samples that cover the slice's pixels. The picture's first pixels may lie before any, and use the
 * first.
 */
static struct rect covering_samples(const struct slice *slice, struct sample_step step)
{
    const struct rect all = rect_subsample(slice->image->output.picture, step.x, step.y);
    if (rect_is_empty(all))
        return all;
    return (struct rect){clamp_coordinate(slice->area.x0 / step.x, all.x0, all.x1 - 1U),
                         clamp_coordinate(slice->area.y0 / step.y, all.y0, all.y1 - 1U),
                         clamp_coordinate((slice->area.x1 - 1U) / step.x, all.x0, all.x1 - 1U) + 1U,
                         clamp_coordinate((slice->area.y1 - 1U) / step.y, all.y0, all.y1 - 1U) + 1U};
}

/* Widens the slice's range of tiles to hold `samples` of a component. */
static void include_tiles(struct slice *slice, const struct component *component, struct rect samples)
{
    const struct codestream *stream = &slice->image->stream;
    const uint64_t dx = (uint64_t)component->dx << slice->request.reduce;
    const uint64_t dy = (uint64_t)component->dy << slice->request.reduce;
    struct rect tiles = {(uint32_t)((samples.x0 * dx - stream->tile_x0) / stream->tile_width),
                         (uint32_t)((samples.y0 * dy - stream->tile_y0) / stream->tile_height),
                         (uint32_t)(((samples.x1 - 1U) * dx - stream->tile_x0) / stream->tile_width) + 1U,
                         (uint32_t)(((samples.y1 - 1U) * dy - stream->tile_y0) / stream->tile_height) + 1U};
    if (!rect_is_empty(slice->tiles))
        tiles = (struct rect){min_u32(tiles.x0, slice->tiles.x0), min_u32(tiles.y0, slice->tiles.y0),
                              max_u32(tiles.x1, slice->tiles.x1), max_u32(tiles.y1, slice->tiles.y1)};
    slice->tiles = tiles;
}

static struct rect want_component(struct slice *slice, uint32_t index)
{
    const struct image *image = slice->image;
    const struct component *component = &image->stream.components[index];
    const struct sample_step step = component_step(&image->stream, index);
    struct sink *sink = &slice->component_sinks[index];
    *sink = plain_sink(component->depth);
    if (!image->output.uses_component[index]) {
        sink->pixel_pitch = 0;
        slice->request.is_selective = true;
        return (struct rect){0, 0, 0, 0};
    }
    const struct rect samples = image->output.is_composed ? covering_samples(slice, step)
                                                          : rect_subsample(slice->area, step.x, step.y);
    if (image->output.is_composed) {
        sink->row_pitch = (uint64_t)rect_width(samples) * sink->sample_bytes;
        sink->address =
            size_append(&slice->plane_bytes, sink->row_pitch * rect_height(samples), PLANE_ALIGNMENT);
    }
    if (!rect_is_empty(samples))
        include_tiles(slice, component, samples);
    slice->samples += rect_area(samples);
    return samples;
}

j2kcuda_status j2kcuda_open_slice(struct slice *slice, const struct image *image, struct rect area,
                                  const j2kcuda_decoder_options *options, struct arena *arena,
                                  j2kcuda_error *error)
{
    const j2kcuda_request *request = image->request;
    const struct output *output = &image->output;
    const uint32_t component_count = image->stream.parameters.component_count;
    struct rect *wanted = ARENA_NEW(arena, struct rect, component_count);
    *slice = (struct slice){
        .image = image,
        .area = area,
        .request = {.stream = &image->stream,
                    .reduce = request->reduce,
                    .layers = request->layers,
                    .wanted = wanted,
                    .is_selective = request->reduce || request->layers || !rect_equals(area, output->picture),
                    .accept_partial = request->flags & J2KCUDA_ACCEPT_PARTIAL,
                    .blocks = &slice->blocks,
                    .packets = &slice->packets},
        .blocks = {.tile_limit = options->max_blocks,
                   .slice_limit =
                       size_add(options->max_blocks, size_multiply(request->length, BLOCKS_PER_FILE_BYTE))},
        .packets = {.tile_limit = options->max_packets,
                    .slice_limit = size_add(options->max_packets, request->length)},
        .component_sinks = ARENA_NEW(arena, struct sink, component_count),
        .channel_sinks = ARENA_NEW(arena, struct sink, output->channel_count)};
    if (!wanted || !slice->component_sinks || !slice->channel_sinks)
        return OUT_OF_MEMORY(error);
    aim_at_destination(slice);
    if (image->is_staged)
        TRY(aim_at_staging(slice, arena, error));
    for (uint32_t index = 0; index < component_count; index++)
        wanted[index] = want_component(slice, index);
    for (uint32_t i = 0; !output->is_composed && i < output->channel_count; i++)
        slice->component_sinks[output->channels[i].source->component] = slice->channel_sinks[i];
    return J2KCUDA_OK;
}
