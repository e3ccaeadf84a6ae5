/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/channels.h"

#include <j2kcuda/request.h>

#define MAX_SYCC_DEPTH 24U
#define MAX_CHANNELS 65535U
#define NO_ASSOCIATION 0xFFFFU

enum mapping_type {
    MAPPING_DIRECT,
    MAPPING_PALETTE
};

static struct channel component_channel(const struct codestream *stream, uint32_t index)
{
    const struct component *component = &stream->components[index];
    return (struct channel){.component = index,
                            .palette_column = NO_COLUMN,
                            .mode = COMPOSE_COPY,
                            .depth = component->depth,
                            .is_signed = component->is_signed,
                            .has_nlt = component->has_nlt};
}

static j2kcuda_status mapped_channel(const struct codestream *stream, const uint8_t *mapping,
                                     struct channel *channel, j2kcuda_error *error)
{
    const struct span depths = stream->container.palette.depths;
    const uint32_t component = span_peek((struct span){mapping, 2}, 2);
    const uint8_t column = mapping[3];
    if (component >= stream->parameters.component_count || mapping[2] > MAPPING_PALETTE ||
        (mapping[2] == MAPPING_PALETTE && column >= depths.length))
        return FAIL(error, CORRUPT,
                    "the component mapping box names a component or column that does not exist");
    *channel = component_channel(stream, component);
    if (mapping[2] == MAPPING_DIRECT)
        return J2KCUDA_OK;
    if (depth_of(depths.data[column]) > 32 || channel->has_nlt)
        return FAIL(error, UNSUPPORTED, "a palette of more than 32 bits, or after an NLT, is not supported");
    channel->palette_column = column;
    channel->depth = depth_of(depths.data[column]);
    channel->is_signed = is_signed_depth(depths.data[column]);
    return J2KCUDA_OK;
}

static j2kcuda_status list_mapped(const struct codestream *stream, struct arena *arena,
                                  struct channel_list *list, j2kcuda_error *error)
{
    const struct span mappings = stream->container.mappings;
    if (mappings.length == 0 || mappings.length % MAPPING_BYTES != 0 ||
        mappings.length / MAPPING_BYTES > MAX_CHANNELS)
        return FAIL(error, CORRUPT, "the palette has no valid component mapping box");
    list->count = (uint32_t)(mappings.length / MAPPING_BYTES);
    list->channels = ARENA_NEW(arena, struct channel, list->count);
    if (!list->channels)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < list->count; i++)
        TRY(mapped_channel(stream, mappings.data + i * MAPPING_BYTES, &list->channels[i], error));
    return J2KCUDA_OK;
}

static j2kcuda_status list_components(const struct codestream *stream, struct arena *arena,
                                      struct channel_list *list, j2kcuda_error *error)
{
    list->count = stream->parameters.component_count;
    list->channels = ARENA_NEW(arena, struct channel, list->count);
    if (!list->channels)
        return OUT_OF_MEMORY(error);
    for (uint32_t i = 0; i < list->count; i++)
        list->channels[i] = component_channel(stream, i);
    return J2KCUDA_OK;
}

static void assign_roles(struct span definitions, struct channel_list *list)
{
    static const j2kcuda_role roles[] = {J2KCUDA_ROLE_COLOUR, J2KCUDA_ROLE_OPACITY,
                                         J2KCUDA_ROLE_PREMULTIPLIED_OPACITY};
    while (definitions.length > 0) {
        const uint32_t index = span_number(&definitions, 2);
        const uint32_t type = span_number(&definitions, 2);
        const uint32_t association = span_number(&definitions, 2);
        if (index < list->count && type < sizeof roles / sizeof *roles) {
            list->channels[index].role = roles[type];
            list->channels[index].colour = association == NO_ASSOCIATION ? 0U : association;
        }
    }
}

/* Colours go first, by their number. Everything else follows in the file's order. */
static j2kcuda_status order_colours(struct channel_list *list, struct arena *arena, j2kcuda_error *error)
{
    const struct channel **by_colour = ARENA_ZEROED(arena, const struct channel *, list->count + 1U);
    struct channel *ordered = ARENA_NEW(arena, struct channel, list->count);
    if (!by_colour || !ordered)
        return OUT_OF_MEMORY(error);
    const struct channel *const end = list->channels + list->count;
    for (const struct channel *channel = list->channels; channel < end; channel++)
        if (channel->role == J2KCUDA_ROLE_COLOUR && channel->colour - 1U < list->count &&
            !by_colour[channel->colour])
            by_colour[channel->colour] = channel;
    uint32_t placed = 0;
    for (uint32_t colour = 1; colour <= list->count; colour++)
        if (by_colour[colour])
            ordered[placed++] = *by_colour[colour];
    for (const struct channel *channel = list->channels; channel < end; channel++)
        if (channel->colour > list->count || by_colour[channel->colour] != channel)
            ordered[placed++] = *channel;
    list->channels = ordered;
    return J2KCUDA_OK;
}

static bool looks_like_sycc(const struct codestream *stream)
{
    const struct component *components = stream->components;
    return stream->container.colour_space == J2KCUDA_COLOUR_UNSPECIFIED &&
           stream->parameters.component_count == 3 && components[0].dx == stream->common_dx &&
           components[0].dy == stream->common_dy && components[1].dx == components[2].dx &&
           components[1].dy == components[2].dy &&
           (components[1].dx != components[0].dx || components[1].dy != components[0].dy) &&
           components[1].depth == components[0].depth && components[2].depth == components[0].depth;
}

/* Passing these on unconverted would show wrong colours. */
static j2kcuda_status check_viewable(const struct container *container, j2kcuda_error *error)
{
    static const char *const names[] = {
        [1] = "YCbCr(1)", [3] = "YCbCr(2)", [4] = "YCbCr(3)", [9] = "PhotoYCC", [11] = "CMY",   [13] = "YCCK",
        [14] = "CIELab",  [19] = "CIEJab",  [22] = "YPbPr",   [23] = "YPbPr",   [24] = "e-sYCC"};
    const uint32_t code = container->colour_space_code;
    const char *name = container->has_colour_matrix          ? "YCbCr"
                       : code < sizeof names / sizeof *names ? names[code]
                                                             : NULL;
    return name ? FAIL(error, UNSUPPORTED, "converting the colour space %s to RGB is not supported", name)
                : J2KCUDA_OK;
}

static j2kcuda_status convert_sycc(struct channel_list *list, j2kcuda_error *error)
{
    for (enum compose_mode mode = COMPOSE_RED; mode <= COMPOSE_BLUE; mode++) {
        struct channel *channel = &list->channels[mode];
        if (channel->depth != list->channels[0].depth || channel->depth > MAX_SYCC_DEPTH || channel->has_nlt)
            return FAIL(error, UNSUPPORTED, "sYCC is supported only with one integer depth of up to %u bits",
                        MAX_SYCC_DEPTH);
        channel->mode = mode;
        channel->is_signed = list->channels[0].is_signed;
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_list_channels(const struct codestream *stream, uint32_t flags, struct arena *arena,
                                     struct channel_list *list, j2kcuda_error *error)
{
    const struct container *container = &stream->container;
    const bool for_viewing = flags & J2KCUDA_RGB;
    const bool has_palette = container->palette.entry_count > 0;
    TRY(for_viewing && has_palette ? list_mapped(stream, arena, list, error)
                                   : list_components(stream, arena, list, error));
    if (for_viewing || !has_palette) /* definitions count the channels that the palette gives */
        assign_roles(container->definitions, list);
    if (!for_viewing)
        return J2KCUDA_OK;
    if (container->definitions.length > 0)
        TRY(order_colours(list, arena, error));
    const bool is_sycc = (flags & J2KCUDA_ASSUME_SYCC) || container->colour_space == J2KCUDA_COLOUR_SYCC ||
                         looks_like_sycc(stream);
    if (list->count < 3) /* luma alone is grey */
        return J2KCUDA_OK;
    return is_sycc ? convert_sycc(list, error) : check_viewable(container, error);
}

j2kcuda_channel j2kcuda_describe_channel(const struct channel *channel, struct rect area,
                                         struct sample_step step)
{
    const struct rect samples = rect_subsample(area, step.x, step.y);
    return (j2kcuda_channel){.width = rect_width(samples),
                             .height = rect_height(samples),
                             .depth = channel->depth,
                             .step_x = step.x,
                             .step_y = step.y,
                             .role = channel->role,
                             .colour = channel->colour,
                             .is_signed = channel->is_signed,
                             .is_float = channel_is_float(channel)};
}
