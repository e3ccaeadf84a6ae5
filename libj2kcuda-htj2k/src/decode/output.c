/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/output.h"

#define KNOWN_FLAGS                                                                                          \
    (J2KCUDA_ACCEPT_PARTIAL | J2KCUDA_UPSAMPLE | J2KCUDA_RGB | J2KCUDA_ASSUME_SYCC | J2KCUDA_KEEPS_BYTES |   \
     J2KCUDA_STRICT | J2KCUDA_UNIT_RANGE)
#define MAX_STORED_CHANNELS 65535U

static const struct sample_format {
    const char *name;
    uint8_t bytes;
    bool is_signed, is_float;
} formats[] = {
    [J2KCUDA_SAMPLE_U8] = {"unsigned 8-bit", 1, false, false},
    [J2KCUDA_SAMPLE_I8] = {"signed 8-bit", 1, true, false},
    [J2KCUDA_SAMPLE_U16] = {"unsigned 16-bit", 2, false, false},
    [J2KCUDA_SAMPLE_I16] = {"signed 16-bit", 2, true, false},
    [J2KCUDA_SAMPLE_U32] = {"unsigned 32-bit", 4, false, false},
    [J2KCUDA_SAMPLE_I32] = {"signed 32-bit", 4, true, false},
    [J2KCUDA_SAMPLE_F16] = {"half", 2, true, true},
    [J2KCUDA_SAMPLE_F32] = {"float", 4, true, true},
};

static j2kcuda_status check_options(const j2kcuda_request *request, j2kcuda_error *error)
{
    if ((uint32_t)request->sample_type > J2KCUDA_SAMPLE_F32 ||
        (uint32_t)request->layout > J2KCUDA_LAYOUT_PLANAR ||
        (uint32_t)request->signedness > J2KCUDA_SIGNEDNESS_SIGNED ||
        (request->flags & ~(uint32_t)KNOWN_FLAGS))
        return FAIL(error, INVALID_ARGUMENT,
                    "the request has an unknown sample type, layout, signedness or flag");
    if ((request->flags & J2KCUDA_ASSUME_SYCC) && !(request->flags & J2KCUDA_RGB))
        return FAIL(error, INVALID_ARGUMENT, "J2KCUDA_ASSUME_SYCC needs J2KCUDA_RGB");
    if (((request->channels || request->scale || request->bias) && request->channel_count == 0) ||
        request->channel_count > MAX_STORED_CHANNELS)
        return FAIL(error, INVALID_ARGUMENT, "channels, scale and bias need a channel_count from 1 to %u",
                    MAX_STORED_CHANNELS);
    if ((request->scale || request->bias || (request->flags & J2KCUDA_UNIT_RANGE)) &&
        !formats[request->sample_type].is_float)
        return FAIL(error, INVALID_ARGUMENT,
                    "scale, bias and the unit range need a half or float destination");
    if (request->reduce > MAX_LEVELS)
        return FAIL(error, INVALID_ARGUMENT, "no image can be reduced %u times", request->reduce);
    return J2KCUDA_OK;
}

static j2kcuda_status place_region(const struct codestream *stream, const j2kcuda_request *request,
                                   struct output *output, j2kcuda_error *error)
{
    const j2kcuda_region region = request->region;
    const struct rect picture = picture_area(stream, stream->area, request->reduce);
    output->picture = output->area = picture;
    if (rect_is_empty(picture))
        return FAIL(error, INVALID_ARGUMENT, "the picture has no pixels when reduced %u times",
                    request->reduce);
    if ((request->width | request->height) != 0 &&
        (request->width != rect_width(picture) || request->height != rect_height(picture)))
        return FAIL(error, INVALID_ARGUMENT, "the picture is %u x %u, and %u x %u is expected",
                    rect_width(picture), rect_height(picture), request->width, request->height);
    if ((region.x | region.y | region.width | region.height) == 0)
        return J2KCUDA_OK;
    if (region.width == 0 || region.height == 0 || (uint64_t)region.x + region.width > rect_width(picture) ||
        (uint64_t)region.y + region.height > rect_height(picture))
        return FAIL(error, INVALID_ARGUMENT,
                    "the region of %u x %u at %u, %u is not inside the picture of %u x %u", region.width,
                    region.height, region.x, region.y, rect_width(picture), rect_height(picture));
    output->area = (struct rect){picture.x0 + region.x, picture.y0 + region.y,
                                 picture.x0 + region.x + region.width, picture.y0 + region.y + region.height};
    return J2KCUDA_OK;
}

static void store_channel(const struct codestream *stream, const j2kcuda_request *request,
                          struct output *output, const struct channel *source, struct stored_channel *stored)
{
    const struct sample_step own = component_step(stream, source->component);
    stored->source = source;
    stored->step = request->flags & (J2KCUDA_UPSAMPLE | J2KCUDA_RGB) ? (struct sample_step){1, 1} : own;
    stored->area = rect_subsample(output->area, stored->step.x, stored->step.y);
    stored->is_signed = request->signedness == J2KCUDA_SIGNEDNESS_AS_CODED
                            ? source->is_signed
                            : request->signedness == J2KCUDA_SIGNEDNESS_SIGNED;
    output->is_composed |= source->mode != COMPOSE_COPY || source->palette_column != NO_COLUMN ||
                           stored->step.x != own.x || stored->step.y != own.y ||
                           output->uses_component[source->component];
    output->uses_component[source->component] = true;
    for (uint32_t i = 0; source->mode != COMPOSE_COPY && i < 3; i++)
        output->uses_component[output->offered.channels[i].component] = true;
}

static j2kcuda_status choose_channels(const struct codestream *stream, const j2kcuda_request *request,
                                      struct arena *arena, struct output *output, j2kcuda_error *error)
{
    TRY(j2kcuda_list_channels(stream, request->flags, arena, &output->offered, error));
    output->channel_count = request->channels ? (uint32_t)request->channel_count : output->offered.count;
    if (request->channel_count > 0 && request->channel_count != output->channel_count)
        return FAIL(error, INVALID_ARGUMENT, "the image has %u channels, and the request is for %zu",
                    output->channel_count, request->channel_count);
    output->channels = ARENA_NEW(arena, struct stored_channel, output->channel_count);
    output->uses_component = ARENA_ZEROED(arena, bool, stream->parameters.component_count);
    if (!output->channels || !output->uses_component)
        return OUT_OF_MEMORY(error);
    for (uint32_t i = 0; i < output->channel_count; i++) {
        const uint32_t chosen = request->channels ? request->channels[i] : i;
        if (chosen >= output->offered.count)
            return FAIL(error, INVALID_ARGUMENT, "there is no channel %u: the image has %u", chosen,
                        output->offered.count);
        store_channel(stream, request, output, &output->offered.channels[chosen], &output->channels[i]);
    }
    output->uses_all_components = !memchr(output->uses_component, false, stream->parameters.component_count);
    return J2KCUDA_OK;
}

static j2kcuda_status check_components(const struct codestream *stream, const j2kcuda_request *request,
                                       const struct output *output, j2kcuda_error *error)
{
    for (uint32_t index = 0; index < stream->parameters.component_count; index++) {
        const uint32_t levels = coding_of(&stream->parameters, index)->levels;
        if (!output->uses_component[index])
            continue;
        if (request->reduce > levels)
            return FAIL(error, INVALID_ARGUMENT,
                        "component %u has %u levels, so it cannot be reduced %u times", index, levels,
                        request->reduce);
        if (output->is_composed &&
            rect_is_empty(rect_reduce(component_area(&stream->components[index], stream->area),
                                      picture_halvings(stream, request->reduce))))
            return FAIL(error, INVALID_ARGUMENT, "component %u has no samples to upsample at this size",
                        index);
    }
    return J2KCUDA_OK;
}

/* The first stored channel that `type` cannot hold, or the number of channels. */
static uint32_t first_misfit(const struct output *output, j2kcuda_sample_type type)
{
    const struct sample_format *format = &formats[type];
    uint32_t i = 0;
    for (; i < output->channel_count; i++) {
        const struct stored_channel *channel = &output->channels[i];
        const uint32_t bits = channel->source->depth + (format->is_signed && !channel->is_signed ? 1U : 0U);
        if (!format->is_float && (bits > 8U * format->bytes || (channel->is_signed && !format->is_signed)))
            break;
    }
    return i;
}

static j2kcuda_status choose_sample_type(const j2kcuda_request *request, struct output *output,
                                         j2kcuda_error *error)
{
    j2kcuda_sample_type type = request->sample_type;
    if (type == J2KCUDA_SAMPLE_NATIVE)
        for (type = J2KCUDA_SAMPLE_U8;
             type < J2KCUDA_SAMPLE_I32 && first_misfit(output, type) < output->channel_count;)
            type++;
    const uint32_t misfit = first_misfit(output, type);
    if (misfit < output->channel_count)
        return FAIL(error, INVALID_ARGUMENT,
                    "channel %u has %s samples of %u bits, which the %s destination cannot hold", misfit,
                    output->channels[misfit].is_signed ? "signed" : "unsigned",
                    output->channels[misfit].source->depth, formats[type].name);
    output->sample_type = type;
    output->sample_bytes = formats[type].bytes;
    return J2KCUDA_OK;
}

static struct sink channel_sink(const j2kcuda_request *request, const struct output *output, uint32_t index)
{
    const struct stored_channel *channel = &output->channels[index];
    const struct channel *source = channel->source;
    uint32_t flags = source->has_nlt ? SINK_UNDO_NLT : 0U;
    if (channel->is_signed != source->is_signed)
        flags |= channel->is_signed ? SINK_TO_SIGNED : SINK_TO_UNSIGNED;
    if (formats[output->sample_type].is_float)
        flags |= SINK_TO_FLOAT | (channel->is_signed ? 0U : SINK_FROM_UNSIGNED) |
                 (channel_is_float(source) ? SINK_FROM_FLOAT_BITS : 0U);
    struct sink sink = plain_sink(source->depth);
    sink.level_shift = level_shift(source->depth, source->is_signed);
    sink.sample_bytes = output->sample_bytes;
    sink.pixel_pitch =
        output->sample_bytes * (request->layout == J2KCUDA_LAYOUT_PLANAR ? 1U : output->channel_count);
    sink.flags = (uint8_t)flags;
    sink.scale = request->scale ? request->scale[index] : 1.0F;
    if ((request->flags & J2KCUDA_UNIT_RANGE) && !channel_is_float(source))
        sink.scale /= (float)low_mask(source->depth);
    sink.bias = request->bias ? request->bias[index] : -0.0F; /* adding +0 would turn -0 into +0 */
    return sink;
}

/* Planes may follow one another, or take turns row by row. */
static bool planes_are_apart(const j2kcuda_request *request, const struct output *output, uint64_t row_bytes,
                             uint64_t extent)
{
    return request->plane_pitch == 0 || output->channel_count == 1 || request->plane_pitch >= extent ||
           (request->plane_pitch >= row_bytes &&
            request->row_pitch >= size_multiply(request->plane_pitch, output->channel_count));
}

static j2kcuda_status place_channel(const j2kcuda_request *request, struct output *output, uint32_t index,
                                    uint64_t *next_offset, j2kcuda_error *error)
{
    struct stored_channel *channel = &output->channels[index];
    struct sink *sink = &channel->form;
    const bool is_planar = request->layout == J2KCUDA_LAYOUT_PLANAR;
    *sink = channel_sink(request, output, index);
    const uint64_t row_bytes = (uint64_t)rect_width(channel->area) * sink->pixel_pitch;
    sink->row_pitch = request->row_pitch ? request->row_pitch : row_bytes;
    channel->offset = *next_offset;
    const uint64_t extent =
        rect_is_empty(channel->area)
            ? 0
            : size_add(size_multiply(rect_height(channel->area) - 1U, sink->row_pitch), row_bytes);
    if (!is_planar &&
        (channel->step.x != output->channels[0].step.x || channel->step.y != output->channels[0].step.y))
        return FAIL(error, INVALID_ARGUMENT,
                    "channels of different sizes cannot be interleaved without J2KCUDA_UPSAMPLE");
    if (sink->row_pitch < row_bytes || (is_planar && !planes_are_apart(request, output, row_bytes, extent)))
        return FAIL(error, INVALID_ARGUMENT, "the pitches are too small for the rows or planes of channel %u",
                    index);
    if (extent > 0)
        output->bytes = max_u64(output->bytes, is_planar ? size_add(channel->offset, extent) : extent);
    const uint64_t plane = request->plane_pitch ? request->plane_pitch
                                                : size_multiply(rect_height(channel->area), sink->row_pitch);
    *next_offset = size_add(*next_offset, is_planar ? plane : output->sample_bytes);
    return J2KCUDA_OK;
}

static j2kcuda_status place_channels(const j2kcuda_request *request, struct output *output,
                                     j2kcuda_error *error)
{
    if ((request->row_pitch | request->plane_pitch) % output->sample_bytes != 0)
        return FAIL(error, INVALID_ARGUMENT, "the pitches are not multiples of the sample's %u bytes",
                    output->sample_bytes);
    uint64_t offset = 0;
    for (uint32_t index = 0; index < output->channel_count; index++)
        TRY(place_channel(request, output, index, &offset, error));
    if (output->bytes > PTRDIFF_MAX)
        return FAIL(error, TOO_LARGE, "the pixels would take more bytes than an address can reach");
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_describe_output(const struct codestream *stream, const j2kcuda_request *request,
                                       struct arena *arena, struct output *output, j2kcuda_error *error)
{
    *output = (struct output){.is_composed = false};
    TRY(check_options(request, error));
    TRY(place_region(stream, request, output, error));
    TRY(choose_channels(stream, request, arena, output, error));
    TRY(check_components(stream, request, output, error));
    TRY(choose_sample_type(request, output, error));
    return place_channels(request, output, error);
}
