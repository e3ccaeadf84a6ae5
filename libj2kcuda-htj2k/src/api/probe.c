/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The calls that only read headers. */
#include "api/sizes.h"
#include "codestream/part_search.h"
#include "decode/colour_model.h"
#include "decode/decoding.h"
#include "image/opened.h"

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
    return (j2kcuda_info){.width = rect_width(picture),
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
                          .reversible = coding->filter.sample_type == INTEGER_SAMPLES,
                          .component_transform = parameters->component_transform,
                          .colour_space = container->colour.space,
                          .colour_space_code = container->colour.code,
                          .palette_entries = container->palette.entry_count,
                          .icc_profile = container->colour.icc_profile.data,
                          .icc_profile_length = container->colour.icc_profile.length,
                          .profile = stream->profile,
                          .has_more_codestreams = container->has_more_codestreams,
                          .has_part2_filter = coding->own_filter != NULL,
                          .has_part2_decomposition = !is_dyadic(coding->decomposition)};
}

/* Memory for the length of one call. */
struct call_memory {
    struct heap heap;
    struct arena arena;
};

static struct arena *open_memory(struct call_memory *memory)
{
    memory->heap = j2kcuda_heap(HEAP_FOR_KEEPING, UINT64_MAX, NULL);
    memory->arena = (struct arena){.heap = &memory->heap};
    return &memory->arena;
}

/* A palette that cannot be applied leaves the model unknown. */
static j2kcuda_status probe_colours(const struct codestream *stream, struct arena *arena, j2kcuda_info *info,
                                    j2kcuda_error *error)
{
    struct channel_list colours;
    const j2kcuda_status status = j2kcuda_list_colours(stream, arena, &colours, NULL);
    if (status == J2KCUDA_OK)
        j2kcuda_describe_colours(stream, &colours, info);
    return status == J2KCUDA_ERROR_HOST_NOMEM ? OUT_OF_MEMORY(error) : J2KCUDA_OK;
}

static j2kcuda_status probe_image(const struct image *image, struct arena *arena, j2kcuda_info *info,
                                  j2kcuda_channel *components, size_t capacity, j2kcuda_error *error)
{
    const struct codestream *stream = &image->stream;
    struct channel_list list;
    TRY(j2kcuda_list_channels(stream, 0, arena, &list, error));
    j2kcuda_info own = describe_stream(stream);
    TRY(probe_colours(stream, arena, &own, error));
    if (info->size > offsetof(j2kcuda_info, has_more_codestreams) && !image->source.read)
        own.has_more_codestreams |= j2kcuda_has_second_codestream(stream, image->source.bytes);
    j2kcuda_sized_write(info, &own);
    for (uint32_t i = 0; i < list.count && i < capacity; i++)
        components[i] = j2kcuda_describe_channel(&list.channels[i], picture_area(stream, stream->area, 0),
                                                 component_step(stream, i));
    return J2KCUDA_OK;
}

static j2kcuda_status check_probe(bool has_file, const j2kcuda_info *info, const j2kcuda_channel *components,
                                  size_t capacity, j2kcuda_error *error)
{
    if (!has_file || !info || (!components && capacity > 0))
        return FAIL(error, INVALID_ARGUMENT, "probing needs the file, and room for the answers");
    return CHECK_SIZE(info, j2kcuda_info, icc_profile_length, error);
}

j2kcuda_status j2kcuda_probe(const uint8_t *bytes, size_t length, j2kcuda_info *info,
                             j2kcuda_channel *components, size_t capacity, j2kcuda_error *error)
{
    TRY(check_probe(bytes || length == 0, info, components, capacity, error));
    struct call_memory memory;
    struct arena *arena = open_memory(&memory);
    struct image image;
    j2kcuda_status status = j2kcuda_image_borrow((struct span){bytes, length}, arena, &image, error);
    if (status == J2KCUDA_OK)
        status = probe_image(&image, arena, info, components, capacity, error);
    j2kcuda_arena_free(arena);
    return status;
}

j2kcuda_status j2kcuda_image_probe(const j2kcuda_image *image, j2kcuda_info *info,
                                   j2kcuda_channel *components, size_t capacity, j2kcuda_error *error)
{
    TRY(check_probe(image != NULL, info, components, capacity, error));
    struct call_memory memory;
    struct arena *arena = open_memory(&memory);
    const j2kcuda_status status = probe_image(&image->image, arena, info, components, capacity, error);
    j2kcuda_arena_free(arena);
    return status;
}

static j2kcuda_status measure_in(struct arena *arena, const j2kcuda_request *request, j2kcuda_shape *shape,
                                 j2kcuda_channel *channels, size_t capacity, j2kcuda_error *error)
{
    struct image borrowed;
    struct image *image;
    struct output output;
    TRY(j2kcuda_request_image(request, arena, &borrowed, &image, error));
    TRY(j2kcuda_describe_output(&image->stream, request, arena, &output, error));
    const j2kcuda_shape own = {.width = rect_width(output.area),
                               .height = rect_height(output.area),
                               .channel_count = output.channel_count,
                               .sample_type = output.sample_type,
                               .sample_bytes = output.sample_bytes,
                               .bytes = (size_t)output.bytes};
    j2kcuda_sized_write(shape, &own);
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
    TRY(check_request_size(request, error));
    TRY(CHECK_SIZE(shape, j2kcuda_shape, bytes, error));
    j2kcuda_request own;
    j2kcuda_sized_read(&own, sizeof own, request);
    struct call_memory memory;
    struct arena *arena = open_memory(&memory);
    const j2kcuda_status status = measure_in(arena, &own, shape, channels, channel_capacity, error);
    j2kcuda_arena_free(arena);
    return status;
}
