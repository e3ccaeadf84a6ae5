/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/picture.h"

#include "codestream/box_writer.h"
#include "jobs/block_job.h"

#include <float.h>

#define MOST_DEPTH 16U
#define MOST_STEP 255U
#define MOST_SIDE (1U << 30) /* jobs have signed 32-bit coordinates */
#define DEFAULT_BLOCK_SIDE 64U
#define MOST_PRECINCT_SIDE 32768U
#define MOST_PROFILE_BYTES ((size_t)1 << 30)

static bool is_power_of_two_in(uint32_t value, uint32_t least, uint32_t most)
{
    return value >= least && value <= most && count_ones(value) == 1;
}

static j2kcuda_status check_size(const j2kcuda_encoding *encoding, j2kcuda_error *error)
{
    if (encoding->width == 0 || encoding->height == 0)
        return FAIL(error, INVALID_ARGUMENT, "the picture's width or height is 0");
    if (encoding->width > MOST_SIDE || encoding->height > MOST_SIDE)
        return FAIL(error, TOO_LARGE, "the width and the height can be up to %u", MOST_SIDE);
    if (encoding->origin_x > UINT32_MAX - encoding->width ||
        encoding->origin_y > UINT32_MAX - encoding->height)
        return FAIL(error, INVALID_ARGUMENT, "the origin puts the picture past coordinate 2^32 - 1");
    if (encoding->channel_count == 0 || encoding->channel_count > MAX_COMPONENTS)
        return FAIL(error, INVALID_ARGUMENT, "the channel count must be 1 to %u", MAX_COMPONENTS);
    return J2KCUDA_OK;
}

static j2kcuda_status check_rate(const j2kcuda_encoding *encoding, j2kcuda_error *error)
{
    if (encoding->quality > 100)
        return FAIL(error, INVALID_ARGUMENT, "the quality must be 1 to 100");
    if (!(encoding->step >= 0 && encoding->step <= FLT_MAX))
        return FAIL(error, INVALID_ARGUMENT, "the step must be a number above 0");
    if ((encoding->quality > 0) + (encoding->step > 0) + (encoding->size_limit > 0) > 1)
        return FAIL(error, INVALID_ARGUMENT, "only one of quality, step and size limit can be set");
    return J2KCUDA_OK;
}

static j2kcuda_status settle_partitions(j2kcuda_encoding *encoding, j2kcuda_error *error)
{
    encoding->block_width = (uint32_t)or_default(encoding->block_width, DEFAULT_BLOCK_SIDE);
    encoding->block_height = (uint32_t)or_default(encoding->block_height, DEFAULT_BLOCK_SIDE);
    encoding->precinct_width = (uint32_t)or_default(encoding->precinct_width, MOST_PRECINCT_SIDE);
    encoding->precinct_height = (uint32_t)or_default(encoding->precinct_height, MOST_PRECINCT_SIDE);
    encoding->tile_width = (uint32_t)or_default(encoding->tile_width, encoding->origin_x + encoding->width);
    encoding->tile_height =
        (uint32_t)or_default(encoding->tile_height, encoding->origin_y + encoding->height);
    if (encoding->levels > MAX_LEVELS)
        return FAIL(error, INVALID_ARGUMENT, "there can be up to %u levels", MAX_LEVELS);
    if (!is_power_of_two_in(encoding->block_width, 4, MAX_BLOCK_SIDE) ||
        !is_power_of_two_in(encoding->block_height, 4, MAX_BLOCK_SAMPLES / encoding->block_width))
        return FAIL(error, INVALID_ARGUMENT,
                    "a block's width and height must be powers of two from 4, with up to %u samples",
                    MAX_BLOCK_SAMPLES);
    if (!is_power_of_two_in(encoding->precinct_width, 2, MOST_PRECINCT_SIDE) ||
        !is_power_of_two_in(encoding->precinct_height, 2, MOST_PRECINCT_SIDE))
        return FAIL(error, INVALID_ARGUMENT,
                    "a precinct's width and height must be powers of two from 2 to %u", MOST_PRECINCT_SIDE);
    if ((uint32_t)encoding->progression > J2KCUDA_PROGRESSION_CPRL)
        return FAIL(error, INVALID_ARGUMENT, "there is no progression %u", (uint32_t)encoding->progression);
    return J2KCUDA_OK;
}

static j2kcuda_status check_tiles(const struct picture *picture, j2kcuda_error *error)
{
    const struct rect area = picture->area;
    const uint32_t width = picture->encoding.tile_width;
    const uint32_t height = picture->encoding.tile_height;
    if ((divide_up64(area.x1, width) - area.x0 / width) * (divide_up64(area.y1, height) - area.y0 / height) >
        MAX_TILES)
        return FAIL(error, INVALID_ARGUMENT, "the tiles are so small that there are more than %u", MAX_TILES);
    return J2KCUDA_OK;
}

/* What a sample of the type is, unless its channel says more. */
static j2kcuda_status describe_type(j2kcuda_sample_type type, j2kcuda_channel *channel, j2kcuda_error *error)
{
    const bool is_byte = type == J2KCUDA_SAMPLE_U8 || type == J2KCUDA_SAMPLE_I8;
    if (!is_byte && type != J2KCUDA_SAMPLE_U16 && type != J2KCUDA_SAMPLE_I16 && type != J2KCUDA_SAMPLE_F16)
        return FAIL(error, INVALID_ARGUMENT, "the sample type must be U8, I8, U16, I16 or F16");
    *channel = (j2kcuda_channel){.depth = is_byte ? 8U : 16U,
                                 .is_signed = type != J2KCUDA_SAMPLE_U8 && type != J2KCUDA_SAMPLE_U16,
                                 .is_float = type == J2KCUDA_SAMPLE_F16};
    return J2KCUDA_OK;
}

static j2kcuda_status describe_component(struct picture *picture, const j2kcuda_channel *type, uint32_t index,
                                         j2kcuda_error *error)
{
    const j2kcuda_channel *channel = picture->encoding.channels ? &picture->encoding.channels[index] : type;
    const bool is_float = channel->is_float || type->is_float;
    if (channel->depth == 0 || channel->depth > type->depth)
        return FAIL(error, INVALID_ARGUMENT,
                    "channel %u has a depth of %u bits, and its sample type holds 1 to %u", index,
                    channel->depth, type->depth);
    if (is_float && (channel->depth != MOST_DEPTH || !channel->is_signed))
        return FAIL(error, INVALID_ARGUMENT,
                    "channel %u has floats, and so must be signed with a depth of 16", index);
    if (channel->step_x > MOST_STEP || channel->step_y > MOST_STEP)
        return FAIL(error, INVALID_ARGUMENT, "channel %u has a step of more than %u", index, MOST_STEP);
    if ((uint32_t)channel->role > J2KCUDA_ROLE_PREMULTIPLIED_OPACITY || channel->colour >= UINT16_MAX)
        return FAIL(error, INVALID_ARGUMENT, "channel %u has an unknown role or colour", index);
    picture->components[index] =
        (struct component){(uint8_t)channel->depth, channel->is_signed, is_float,
                           (uint8_t)max_u32(channel->step_x, 1U), (uint8_t)max_u32(channel->step_y, 1U)};
    return J2KCUDA_OK;
}

static j2kcuda_status place_plane(struct picture *picture, uint32_t index, uint64_t *offset,
                                  j2kcuda_error *error)
{
    const j2kcuda_encoding *encoding = &picture->encoding;
    const struct component *component = &picture->components[index];
    const struct rect area = component_area(component, picture->area);
    const bool is_planar = encoding->layout == J2KCUDA_LAYOUT_PLANAR;
    const uint64_t row_bytes = (uint64_t)rect_width(area) * picture->pixel_pitch;
    const uint64_t row_pitch = or_default(encoding->row_pitch, row_bytes);
    if (!is_planar && (component->dx != picture->components->dx || component->dy != picture->components->dy))
        return FAIL(error, INVALID_ARGUMENT, "channels with different steps need the planar layout");
    if (row_bytes > INT32_MAX)
        return FAIL(error, TOO_LARGE, "a row of pixels can have up to 2 GiB");
    if (row_pitch < row_bytes || (is_planar && encoding->channel_count > 1 &&
                                  or_default(encoding->plane_pitch, row_bytes) < row_bytes))
        return FAIL(error, INVALID_ARGUMENT, "the pitches are too small for the rows of channel %u", index);
    picture->planes[index] = (struct plane){*offset, row_pitch};
    if (!rect_is_empty(area))
        picture->bytes = max_u64(picture->bytes, size_add(size_multiply(rect_height(area) - 1U, row_pitch),
                                                          size_add(is_planar ? *offset : 0U, row_bytes)));
    *offset = size_add(
        *offset, is_planar ? or_default(encoding->plane_pitch, size_multiply(rect_height(area), row_pitch))
                           : picture->sample_bytes);
    return J2KCUDA_OK;
}

static j2kcuda_status describe_channels(struct picture *picture, j2kcuda_error *error)
{
    const j2kcuda_encoding *encoding = &picture->encoding;
    j2kcuda_channel type;
    uint64_t offset = 0;
    TRY(describe_type(encoding->sample_type, &type, error));
    if ((uint32_t)encoding->layout > J2KCUDA_LAYOUT_PLANAR)
        return FAIL(error, INVALID_ARGUMENT, "there is no layout %u", (uint32_t)encoding->layout);
    picture->sample_bytes = type.depth / 8U;
    picture->pixel_pitch =
        picture->sample_bytes * (encoding->layout == J2KCUDA_LAYOUT_PLANAR ? 1U : encoding->channel_count);
    if ((encoding->row_pitch | encoding->plane_pitch) % picture->sample_bytes != 0)
        return FAIL(error, INVALID_ARGUMENT, "the pitches are not multiples of the sample's %u bytes",
                    picture->sample_bytes);
    for (uint32_t index = 0; index < encoding->channel_count; index++) {
        TRY(describe_component(picture, &type, index, error));
        TRY(place_plane(picture, index, &offset, error));
    }
    if (picture->bytes > PTRDIFF_MAX)
        return FAIL(error, TOO_LARGE, "the pixels would take more bytes than an address can reach");
    return J2KCUDA_OK;
}

static bool is_opacity(const j2kcuda_encoding *encoding, uint32_t index)
{
    return encoding->channels && encoding->channels[index].role >= J2KCUDA_ROLE_OPACITY;
}

static uint32_t count_colours(const j2kcuda_encoding *encoding)
{
    return j2kcuda_count_colours(encoding->colour_space,
                                 (struct span){encoding->icc_profile, encoding->icc_profile_length});
}

static j2kcuda_status settle_colours(j2kcuda_encoding *encoding, j2kcuda_error *error)
{
    const bool has_profile = encoding->icc_profile_length > 0;
    uint32_t channels = 0;
    for (uint32_t index = 0; index < encoding->channel_count; index++)
        channels += is_opacity(encoding, index) ? 0U : 1U;
    if (encoding->container != J2KCUDA_CONTAINER_NONE && encoding->container != J2KCUDA_CONTAINER_JPH)
        return FAIL(error, INVALID_ARGUMENT, "the container must be JPH or none: JP2 cannot hold HT blocks");
    if (encoding->colour_space == J2KCUDA_COLOUR_UNSPECIFIED)
        encoding->colour_space = has_profile     ? J2KCUDA_COLOUR_ICC
                                 : channels >= 3 ? J2KCUDA_COLOUR_SRGB
                                                 : J2KCUDA_COLOUR_GREY;
    if ((uint32_t)encoding->colour_space > J2KCUDA_COLOUR_ICC)
        return FAIL(error, INVALID_ARGUMENT, "the colour space %u cannot be written",
                    (uint32_t)encoding->colour_space);
    if (has_profile != (encoding->colour_space == J2KCUDA_COLOUR_ICC) ||
        (has_profile && !encoding->icc_profile))
        return FAIL(error, INVALID_ARGUMENT,
                    "an ICC profile goes with the colour space ICC, which needs one");
    if (encoding->icc_profile_length > MOST_PROFILE_BYTES)
        return FAIL(error, TOO_LARGE, "an ICC profile can have up to 1 GiB");
    if (count_colours(encoding) > channels)
        return FAIL(error, INVALID_ARGUMENT, "the colour space has %u colours, and the picture has %u",
                    count_colours(encoding), channels);
    return J2KCUDA_OK;
}

static j2kcuda_status choose_transform(struct picture *picture, j2kcuda_error *error)
{
    const j2kcuda_encoding *encoding = &picture->encoding;
    const struct component *first = picture->components;
    bool are_alike = encoding->channel_count >= 3;
    bool may_be_rgb = encoding->colour_space != J2KCUDA_COLOUR_SYCC && count_colours(encoding) == 3;
    for (uint32_t i = 0; are_alike && i < 3; i++) {
        are_alike = memcmp(&first[i], first, sizeof *first) == 0;
        may_be_rgb &= !is_opacity(encoding, i);
    }
    if ((uint32_t)encoding->transform > J2KCUDA_TRANSFORM_ON)
        return FAIL(error, INVALID_ARGUMENT, "there is no transform %u", (uint32_t)encoding->transform);
    if (encoding->transform == J2KCUDA_TRANSFORM_ON && !are_alike)
        return FAIL(error, INVALID_ARGUMENT,
                    "the component transform needs three channels of one depth, sign and step");
    picture->has_transform = encoding->transform == J2KCUDA_TRANSFORM_AUTO
                                 ? are_alike && may_be_rgb
                                 : encoding->transform == J2KCUDA_TRANSFORM_ON;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_describe_picture(const j2kcuda_encoding *encoding, struct arena *arena,
                                        struct picture *picture, j2kcuda_error *error)
{
    TRY(check_size(encoding, error));
    TRY(check_rate(encoding, error));
    *picture = (struct picture){
        .encoding = *encoding,
        .area = {encoding->origin_x, encoding->origin_y, encoding->origin_x + encoding->width,
                 encoding->origin_y + encoding->height},
        .components = ARENA_NEW(arena, struct component, encoding->channel_count),
        .planes = ARENA_NEW(arena, struct plane, encoding->channel_count),
        .address = or_default(encoding->device_pixels, (uintptr_t)encoding->host_pixels)};
    if (!picture->components || !picture->planes)
        return OUT_OF_MEMORY(error);
    TRY(settle_partitions(&picture->encoding, error));
    TRY(check_tiles(picture, error));
    TRY(describe_channels(picture, error));
    TRY(settle_colours(&picture->encoding, error));
    return choose_transform(picture, error);
}
