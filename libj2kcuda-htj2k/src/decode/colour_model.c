/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/colour_model.h"

#define FIRST_CINEMA_PROFILE 3U /* 2K, 4K, and their scalable forms */
#define LAST_CINEMA_PROFILE 6U
#define CINEMA_DEPTH 12U

static bool has_channels_for(j2kcuda_colour_model model, uint32_t channel_count)
{
    return channel_count >= (model == J2KCUDA_MODEL_CMYK ? 4U : model == J2KCUDA_MODEL_GREY ? 1U : 3U);
}

static bool has_opacity(const struct channel_list *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (channel_has_opacity_role(&list->channels[i]))
            return true;
    return false;
}

/* Unlike RGB and grey, these are nobody's fallback or default. */
static bool is_special(j2kcuda_colour_model model)
{
    return model == J2KCUDA_MODEL_YCC || model == J2KCUDA_MODEL_CMYK || model == J2KCUDA_MODEL_CIELAB;
}

j2kcuda_colour_model j2kcuda_labelled_model(const struct colour_boxes *boxes, const struct channel_list *list)
{
    const uint32_t channel_count = list->count;
    const j2kcuda_colour_model model = boxes->profile_model;
    if (is_special(boxes->leading_model) && has_channels_for(boxes->leading_model, channel_count))
        return boxes->leading_model;
    if (boxes->mentions_cmyk && channel_count == 4 &&
        !has_opacity(list)) /* nothing else explains the fourth */
        return J2KCUDA_MODEL_CMYK;
    if (model && has_channels_for(model, channel_count) && (model != J2KCUDA_MODEL_GREY || channel_count < 3))
        return model;
    /* A profile that is not understood still overrules a later box's call for a conversion. */
    if (boxes->space == J2KCUDA_COLOUR_ICC && boxes->named_model == J2KCUDA_MODEL_YCC)
        return J2KCUDA_MODEL_UNKNOWN;
    return has_channels_for(boxes->named_model, channel_count) ? boxes->named_model : J2KCUDA_MODEL_UNKNOWN;
}

/* No writer subsamples green and blue. */
static bool has_subsampled_chroma(const struct codestream *stream, const struct channel *colours)
{
    const struct component *luma = &stream->components[colours[0].component];
    const struct component *blue = &stream->components[colours[1].component];
    const struct component *red = &stream->components[colours[2].component];
    return stream->container.palette.entry_count == 0 && luma->dx == stream->common_dx &&
           luma->dy == stream->common_dy && blue->dx == red->dx && blue->dy == red->dy &&
           (blue->dx != luma->dx || blue->dy != luma->dy) && blue->depth == luma->depth &&
           red->depth == luma->depth;
}

static bool is_cinema(const struct codestream *stream, const struct channel_list *colours)
{
    const uint32_t profile = (uint32_t)or_default(stream->profile & ~PROFILE_HAS_CAP, stream->former_profile);
    return profile >= FIRST_CINEMA_PROFILE && profile <= LAST_CINEMA_PROFILE && colours->count == 3 &&
           colours->channels[0].depth == CINEMA_DEPTH;
}

static j2kcuda_colour_model guess_model(const struct codestream *stream, const struct channel_list *colours)
{
    const struct colour_boxes *boxes = &stream->container.colour;
    if (boxes->foreign_name || colours->count > 4)
        return J2KCUDA_MODEL_UNKNOWN;
    if (colours->count == 3 && has_subsampled_chroma(stream, colours->channels))
        return J2KCUDA_MODEL_YCC;
    return is_cinema(stream, colours) ? J2KCUDA_MODEL_CINEMA_XYZ : J2KCUDA_MODEL_RGB;
}

j2kcuda_colour_model j2kcuda_colour_model_of(const struct codestream *stream,
                                             const struct channel_list *colours)
{
    if (colours->count < 3)
        return J2KCUDA_MODEL_GREY;
    const j2kcuda_colour_model model = j2kcuda_labelled_model(&stream->container.colour, colours);
    if (model == J2KCUDA_MODEL_RGB && has_subsampled_chroma(stream, colours->channels))
        return J2KCUDA_MODEL_YCC;
    if (model == J2KCUDA_MODEL_GREY && stream->container.palette.entry_count > 0) /* said of the indices */
        return J2KCUDA_MODEL_RGB;
    return model ? model : guess_model(stream, colours);
}

/* So many eighths of the way up a channel's samples. Signed ones lie around zero by themselves. */
static uint32_t default_offset(const struct channel *channel, uint32_t eighths)
{
    return channel->is_signed ? 0U : (uint32_t)(((uint64_t)eighths << channel->depth) / 8U);
}

/* The defaults are those of ITU-T T.801, or the ICC's encoding where only a profile tells of CIELab. */
static void describe_lab(const struct colour_boxes *boxes, const struct channel *colours, j2kcuda_info *info)
{
    const bool is_named = boxes->lab_parameters.data != NULL;
    struct span given = is_named ? boxes->lab_parameters : (struct span){NULL, 0};
    info->lab_ranges[0] = 100;
    info->lab_ranges[1] = is_named ? 170 : 255;
    info->lab_ranges[2] = is_named ? 200 : 255;
    info->lab_offsets[1] = default_offset(&colours[1], 4);
    info->lab_offsets[2] = default_offset(&colours[2], is_named ? 3 : 4);
    for (uint32_t i = 0; i < 3 && given.length >= 8; i++) {
        info->lab_ranges[i] = span_number(&given, 4);
        info->lab_offsets[i] = span_number(&given, 4);
    }
    info->lab_illuminant = given.length >= 4 ? span_peek(given, 4) : J2KCUDA_ILLUMINANT_D50;
}

void j2kcuda_describe_colours(const struct codestream *stream, const struct channel_list *colours,
                              j2kcuda_info *info)
{
    const struct colour_boxes *boxes = &stream->container.colour;
    info->colour_model = j2kcuda_colour_model_of(stream, colours);
    if (info->colour_model == J2KCUDA_MODEL_CMYK && boxes->cmyk_profile.data) {
        info->icc_profile = boxes->cmyk_profile.data;
        info->icc_profile_length = boxes->cmyk_profile.length;
    }
    if (info->colour_model == J2KCUDA_MODEL_CIELAB)
        describe_lab(boxes, colours->channels, info);
}
