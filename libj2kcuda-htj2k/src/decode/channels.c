/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/channels.h"

#include "decode/colour_model.h"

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

/*
 * A map that is absent, or that shows bare indices in place of the later columns, can only mean all columns,
 * and then any other components.
 */
static bool means_all_columns(const struct codestream *stream)
{
    const struct span mappings = stream->container.mappings;
    const size_t columns = stream->container.palette.depths.length;
    const size_t others = stream->parameters.component_count - 1U;
    if (mappings.length != (columns + others) * MAPPING_BYTES || columns == 1)
        return mappings.length == 0 && others == 0;
    for (size_t i = 0; i < columns; i++) {
        const uint8_t *mapping = mappings.data + i * MAPPING_BYTES;
        const bool is_of_another = others > 0 && span_peek((struct span){mapping, 2}, 2) != 0;
        if (is_of_another || (i > 0 && mapping[2] != MAPPING_DIRECT))
            return false;
    }
    return true;
}

static void imply_mapping(size_t channel, size_t columns, uint8_t mapping[MAPPING_BYTES])
{
    const size_t component = channel < columns ? 0 : channel - columns + 1U;
    mapping[0] = (uint8_t)(component >> 8);
    mapping[1] = (uint8_t)component;
    mapping[2] = channel < columns ? MAPPING_PALETTE : MAPPING_DIRECT;
    mapping[3] = (uint8_t)channel;
}

static j2kcuda_status list_mapped(const struct codestream *stream, struct arena *arena,
                                  struct channel_list *list, j2kcuda_error *error)
{
    const struct span mappings = stream->container.mappings;
    const bool is_implied = means_all_columns(stream);
    const size_t columns = stream->container.palette.depths.length;
    const size_t count = is_implied && mappings.length == 0 ? columns : mappings.length / MAPPING_BYTES;
    if (count == 0 || count > MAX_CHANNELS || mappings.length % MAPPING_BYTES != 0)
        return FAIL(error, CORRUPT, "the palette has no valid component mapping box");
    list->count = (uint32_t)count;
    list->channels = ARENA_NEW(arena, struct channel, list->count);
    if (!list->channels)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < list->count; i++) {
        uint8_t implied[MAPPING_BYTES];
        imply_mapping(i, columns, implied);
        TRY(mapped_channel(stream, is_implied ? implied : mappings.data + i * MAPPING_BYTES,
                           &list->channels[i], error));
    }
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

/* Some writers call any fourth channel opacity. */
static void keep_black(const struct codestream *stream, struct channel_list *list)
{
    if (list->count != 4 || j2kcuda_labelled_model(&stream->container.colour, list) != J2KCUDA_MODEL_CMYK)
        return;
    for (uint32_t i = 0; i < list->count; i++) {
        struct channel *channel = &list->channels[i];
        if (channel_has_opacity_role(channel)) {
            channel->role = J2KCUDA_ROLE_COLOUR;
            channel->colour = 4;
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

static j2kcuda_status list_with_roles(const struct codestream *stream, bool applies_palette,
                                      struct arena *arena, struct channel_list *list, j2kcuda_error *error)
{
    const bool has_palette = stream->container.palette.entry_count > 0;
    TRY(applies_palette && has_palette ? list_mapped(stream, arena, list, error)
                                       : list_components(stream, arena, list, error));
    if (applies_palette || !has_palette) { /* definitions count the channels that the palette gives */
        assign_roles(stream->container.definitions, list);
        keep_black(stream, list);
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_list_colours(const struct codestream *stream, struct arena *arena,
                                    struct channel_list *list, j2kcuda_error *error)
{
    TRY(list_with_roles(stream, true, arena, list, error));
    return stream->container.definitions.length > 0 ? order_colours(list, arena, error) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_list_channels(const struct codestream *stream, uint32_t flags, struct arena *arena,
                                     struct channel_list *list, j2kcuda_error *error)
{
    if (!(flags & J2KCUDA_RGB))
        return list_with_roles(stream, false, arena, list, error);
    TRY(j2kcuda_list_colours(stream, arena, list, error));
    if (list->count < 3) /* luma alone is grey */
        return J2KCUDA_OK;
    if ((flags & J2KCUDA_ASSUME_SYCC) || j2kcuda_colour_model_of(stream, list) == J2KCUDA_MODEL_YCC)
        return convert_sycc(list, error);
    const char *name = stream->container.colour.foreign_name;
    return name ? FAIL(error, UNSUPPORTED, "converting the colour space %s to RGB is not supported", name)
                : J2KCUDA_OK;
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
