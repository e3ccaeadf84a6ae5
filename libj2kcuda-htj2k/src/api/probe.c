/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The calls that only read headers. */
#include "decode/output.h"

static j2kcuda_coder coder_of(const struct coding_style *coding)
{
    if (coding->block_style & STYLE_MIXED)
        return J2KCUDA_CODER_MIXED;
    return coding->block_style & STYLE_HT ? J2KCUDA_CODER_HT : J2KCUDA_CODER_CLASSIC;
}

static j2kcuda_info describe_stream(const struct codestream *stream)
{
    const struct parameters *parameters = &stream->parameters;
    const struct container *container = &stream->container;
    const struct coding_style *coding = coding_of(parameters, 0);
    const struct rect picture = picture_area(stream, stream->area, 0);
    uint32_t levels = coding->levels;
    for (uint32_t index = 1; index < parameters->component_count; index++)
        levels = min_u32(levels, coding_of(parameters, index)->levels);
    return (j2kcuda_info){.size = sizeof(j2kcuda_info),
                          .width = rect_width(picture),
                          .height = rect_height(picture),
                          .component_count = parameters->component_count,
                          .tile_width = stream->tile_width,
                          .tile_height = stream->tile_height,
                          .tiles_across = stream->tiles_across,
                          .tiles_down = stream->tiles_down,
                          .levels = levels,
                          .layers = parameters->layers,
                          .block_width = 1U << coding->block.x,
                          .block_height = 1U << coding->block.y,
                          .container = container->kind,
                          .coder = coder_of(coding),
                          .progression = parameters->order,
                          .reversible = coding->reversible,
                          .component_transform = parameters->component_transform,
                          .colour_space = container->colour_space,
                          .colour_space_code = container->colour_space_code,
                          .palette_entries = container->palette.entry_count,
                          .icc_profile = container->icc_profile.data,
                          .icc_profile_length = container->icc_profile.length};
}

static j2kcuda_status probe_in(struct arena *arena, struct span file, j2kcuda_info *info,
                               j2kcuda_channel *components, size_t capacity, j2kcuda_error *error)
{
    struct codestream stream;
    struct channel_list list;
    TRY(j2kcuda_read_headers(file, arena, &stream, error));
    TRY(j2kcuda_list_channels(&stream, 0, arena, &list, error));
    *info = describe_stream(&stream);
    for (uint32_t i = 0; i < list.count && i < capacity; i++)
        components[i] = j2kcuda_describe_channel(&list.channels[i], picture_area(&stream, stream.area, 0),
                                                 component_step(&stream, i));
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_probe(const uint8_t *bytes, size_t length, j2kcuda_info *info,
                             j2kcuda_channel *components, size_t capacity, j2kcuda_error *error)
{
    if ((!bytes && length > 0) || !info || (!components && capacity > 0))
        return FAIL(error, INVALID_ARGUMENT, "probing needs the bytes, and room for the answers");
    TRY(check_struct_size(info->size, sizeof *info, "j2kcuda_info", error));
    struct arena arena = {0};
    const j2kcuda_status status =
        probe_in(&arena, (struct span){bytes, length}, info, components, capacity, error);
    j2kcuda_arena_free(&arena);
    return status;
}

static j2kcuda_status measure_in(struct arena *arena, const j2kcuda_request *request, j2kcuda_shape *shape,
                                 j2kcuda_channel *channels, size_t capacity, j2kcuda_error *error)
{
    struct codestream stream;
    struct output output;
    TRY(j2kcuda_read_headers((struct span){request->bytes, request->length}, arena, &stream, error));
    TRY(j2kcuda_describe_output(&stream, request, arena, &output, error));
    *shape = (j2kcuda_shape){.size = sizeof *shape,
                             .width = rect_width(output.area),
                             .height = rect_height(output.area),
                             .channel_count = output.channel_count,
                             .sample_type = output.sample_type,
                             .sample_bytes = output.sample_bytes,
                             .bytes = (size_t)output.bytes};
    for (uint32_t i = 0; i < output.channel_count && i < capacity; i++) {
        channels[i] =
            j2kcuda_describe_channel(output.channels[i].source, output.area, output.channels[i].step);
        channels[i].is_signed = output.channels[i].is_signed;
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_request_measure(const j2kcuda_request *request, j2kcuda_shape *shape,
                                       j2kcuda_channel *channels, size_t channel_capacity,
                                       j2kcuda_error *error)
{
    if (!request || !shape || (!channels && channel_capacity > 0))
        return FAIL(error, INVALID_ARGUMENT, "measuring needs a request, and room for the answers");
    TRY(check_struct_size(request->size, sizeof *request, "j2kcuda_request", error));
    TRY(check_struct_size(shape->size, sizeof *shape, "j2kcuda_shape", error));
    if (!request->bytes && request->length > 0)
        return FAIL(error, INVALID_ARGUMENT, "the request has a length but no bytes");
    struct arena arena = {0};
    const j2kcuda_status status = measure_in(&arena, request, shape, channels, channel_capacity, error);
    j2kcuda_arena_free(&arena);
    return status;
}
