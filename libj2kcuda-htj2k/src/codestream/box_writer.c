/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/box_writer.h"

#define SIGNATURE 0x0D0A870AU
#define JPEG_2000_COMPRESSION 7U
#define DEPTHS_DIFFER 0xFFU
#define UNSPECIFIED_IN_CDEF 0xFFFFU

enum colour_method {
    METHOD_NAMED = 1,
    METHOD_RESTRICTED_ICC,
    METHOD_ANY_ICC,
    METHOD_PARAMETERS = 5
};

/* The codes of ITU-T H.273 for SMPTE ST 428-1. */
#define PRIMARIES_XYZ 10U
#define TRANSFER_CINEMA 17U
#define FULL_RANGE 0x80U

/* Offsets in an ICC profile. */
enum icc_field {
    ICC_CLASS = 12,
    ICC_SPACE = 16,
    ICC_CONNECTION_SPACE = 20,
    ICC_TAGS = 132,
    ICC_TAG_BYTES = 12
};

static bool icc_says(struct span profile, size_t offset, const char *word)
{
    return offset + 4U <= profile.length && memcmp(profile.data + offset, word, 4) == 0;
}

uint32_t j2kcuda_count_colours(j2kcuda_colour_space space, struct span icc_profile)
{
    if (space != J2KCUDA_COLOUR_ICC)
        return space == J2KCUDA_COLOUR_GREY ? 1U : space == J2KCUDA_COLOUR_CMYK ? 4U : 3U;
    if (icc_says(icc_profile, ICC_SPACE, "RGB ") || icc_says(icc_profile, ICC_SPACE, "Lab "))
        return 3;
    return icc_says(icc_profile, ICC_SPACE, "GRAY") ? 1U : icc_says(icc_profile, ICC_SPACE, "CMYK") ? 4U : 0U;
}

/* Readers of JP2 know only grey and matrix profiles for input or display (T.800 I.3.2). */
static bool is_restricted(struct span profile)
{
    if (profile.length < ICC_TAGS)
        return false;
    const uint64_t tags = span_peek((struct span){profile.data + ICC_TAGS - 4, 4}, 4);
    for (size_t at = ICC_TAGS; at < min_u64(ICC_TAGS + tags * ICC_TAG_BYTES, profile.length);
         at += ICC_TAG_BYTES)
        if (icc_says(profile, at, "A2B0"))
            return false;
    return (icc_says(profile, ICC_CLASS, "scnr") || icc_says(profile, ICC_CLASS, "mntr")) &&
           (icc_says(profile, ICC_SPACE, "GRAY") || icc_says(profile, ICC_SPACE, "RGB ")) &&
           icc_says(profile, ICC_CONNECTION_SPACE, "XYZ ");
}

void j2kcuda_put_box_header(struct writer *writer, uint32_t type, uint64_t length)
{
    const bool is_long = length > UINT32_MAX - BOX_HEADER_BYTES;
    put_number(writer, is_long ? 1U : BOX_HEADER_BYTES + length, 4);
    put_number(writer, type, 4);
    if (is_long)
        put_number(writer, 2U * BOX_HEADER_BYTES + length, 8);
}

/* For a box below 4 GiB. Returns what end_box() takes. */
static uint64_t begin_box(struct writer *writer, uint32_t type)
{
    j2kcuda_put_box_header(writer, type, 0);
    return writer->length - BOX_HEADER_BYTES;
}

static void end_box(const struct writer *writer, uint64_t start)
{
    patch_number(writer, start, writer->length - start, 4);
}

static void put_image_header(struct writer *writer, const struct picture_boxes *boxes)
{
    const struct codestream *stream = boxes->stream;
    const uint32_t count = stream->parameters.component_count;
    uint32_t depth = depth_byte(stream->components->depth, stream->components->is_signed);
    for (uint32_t i = 1; i < count; i++)
        if (depth_byte(stream->components[i].depth, stream->components[i].is_signed) != depth)
            depth = DEPTHS_DIFFER;
    const uint64_t start = begin_box(writer, BOX_IMAGE_HEADER);
    put_number(writer, rect_height(stream->area), 4);
    put_number(writer, rect_width(stream->area), 4);
    put_number(writer, count, 2);
    put_number(writer, depth, 1);
    put_number(writer, JPEG_2000_COMPRESSION, 1);
    put_number(writer, boxes->is_space_a_guess, 1);
    put_number(writer, 0, 1); /* no box tells of rights */
    end_box(writer, start);
    if (depth != DEPTHS_DIFFER)
        return;
    j2kcuda_put_box_header(writer, BOX_DEPTHS, count);
    for (uint32_t i = 0; i < count; i++)
        put_number(writer, depth_byte(stream->components[i].depth, stream->components[i].is_signed), 1);
}

static void put_cinema_colour(struct writer *writer)
{
    const uint64_t start = begin_box(writer, BOX_COLOUR);
    put_number(writer, METHOD_PARAMETERS, 1);
    put_number(writer, 0, 2); /* precedence and accuracy */
    put_number(writer, PRIMARIES_XYZ, 2);
    put_number(writer, TRANSFER_CINEMA, 2);
    put_number(writer, 0, 2); /* no matrix */
    put_number(writer, FULL_RANGE, 1);
    end_box(writer, start);
}

static void put_colour(struct writer *writer, const struct picture_boxes *boxes)
{
    static const uint8_t codes[] = {[J2KCUDA_COLOUR_SRGB] = 16,
                                    [J2KCUDA_COLOUR_GREY] = 17,
                                    [J2KCUDA_COLOUR_SYCC] = 18,
                                    [J2KCUDA_COLOUR_CMYK] = 12};
    const bool is_named = boxes->colour_space != J2KCUDA_COLOUR_ICC;
    const uint64_t start = begin_box(writer, BOX_COLOUR);
    put_number(writer,
               is_named                            ? METHOD_NAMED
               : is_restricted(boxes->icc_profile) ? METHOD_RESTRICTED_ICC
                                                   : METHOD_ANY_ICC,
               1);
    put_number(writer, 0, 2); /* precedence and accuracy */
    if (is_named)
        put_number(writer, codes[boxes->colour_space], 4);
    else
        put_span(writer, boxes->icc_profile);
    end_box(writer, start);
}

/* Where the channels do not say otherwise, the first are the colours, in order. */
static j2kcuda_channel defined_channel(const struct picture_boxes *boxes, uint32_t index, bool names_colours)
{
    j2kcuda_channel channel = boxes->channels[index];
    if (!names_colours && channel.role == J2KCUDA_ROLE_UNSPECIFIED &&
        index < j2kcuda_count_colours(boxes->colour_space, boxes->icc_profile))
        channel.role = J2KCUDA_ROLE_COLOUR;
    if (channel.role == J2KCUDA_ROLE_COLOUR && channel.colour == 0)
        channel.colour = index + 1U;
    return channel;
}

/* The standard forbids a box that says only what holds without it. */
static void put_definitions(struct writer *writer, const struct picture_boxes *boxes)
{
    const uint32_t count = boxes->stream->parameters.component_count;
    bool names_colours = false;
    bool says_more = false;
    for (uint32_t i = 0; boxes->channels && i < count; i++) {
        const j2kcuda_channel channel = defined_channel(boxes, i, true);
        names_colours |= channel.role == J2KCUDA_ROLE_COLOUR;
        says_more |= channel.role == J2KCUDA_ROLE_COLOUR ? channel.colour != i + 1U
                                                         : channel.role != J2KCUDA_ROLE_UNSPECIFIED;
    }
    if (!says_more)
        return;
    j2kcuda_put_box_header(writer, BOX_DEFINITIONS, 2U + (uint64_t)count * DEFINITION_BYTES);
    put_number(writer, count, 2);
    for (uint32_t i = 0; i < count; i++) {
        const j2kcuda_channel channel = defined_channel(boxes, i, names_colours);
        const bool has_role = channel.role != J2KCUDA_ROLE_UNSPECIFIED;
        put_number(writer, i, 2);
        put_number(writer, has_role ? (uint32_t)channel.role - J2KCUDA_ROLE_COLOUR : UNSPECIFIED_IN_CDEF, 2);
        put_number(writer, has_role ? channel.colour : UNSPECIFIED_IN_CDEF, 2);
    }
}

static void put_boxes(struct writer *writer, const struct picture_boxes *boxes)
{
    j2kcuda_put_box_header(writer, BOX_SIGNATURE, 4);
    put_number(writer, SIGNATURE, 4);
    j2kcuda_put_box_header(writer, BOX_FILE_TYPE, 12);
    put_number(writer, BRAND_JPH, 4);
    put_number(writer, 0, 4); /* its version */
    put_number(writer, BRAND_JPH, 4);
    const uint64_t start = begin_box(writer, BOX_HEADER);
    put_image_header(writer, boxes);
    if (boxes->is_cinema)
        put_cinema_colour(writer);
    else
        put_colour(writer, boxes);
    put_definitions(writer, boxes);
    end_box(writer, start);
}

j2kcuda_status j2kcuda_make_picture_boxes(const struct picture_boxes *boxes, struct arena *arena,
                                          struct span *made, j2kcuda_error *error)
{
    struct writer writer = {NULL, 0};
    put_boxes(&writer, boxes);
    if (!give_writer_room(&writer, arena))
        return OUT_OF_MEMORY(error);
    put_boxes(&writer, boxes);
    *made = written_span(&writer);
    return J2KCUDA_OK;
}
