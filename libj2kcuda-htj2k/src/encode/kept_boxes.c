/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/kept_boxes.h"

#include "codestream/box_writer.h"
#include "decode/channels.h"
#include "decode/colour_model.h"

/* JPX's fragment tables and JPIP's indexes. */
static const char boxes_with_offsets[][5] = {"ftbl", "cref", "iptr", "cidx", "fidx"};

static j2kcuda_status check_movable(const struct box *box, j2kcuda_error *error)
{
    for (size_t i = 0; i < sizeof boxes_with_offsets / sizeof *boxes_with_offsets; i++)
        if (box->type == span_peek((struct span){(const uint8_t *)boxes_with_offsets[i], 4}, 4))
            return FAIL(error, UNSUPPORTED,
                        "the file's %s box points into the codestream, and so cannot be kept",
                        boxes_with_offsets[i]);
    return J2KCUDA_OK;
}

/* A reader of JP2 can no longer decode the file. Its brand and every entry of its list are four bytes. */
static void rebrand(struct writer body)
{
    for (uint64_t at = 0; at + 4U <= body.length; at += 4U)
        if (span_peek((struct span){body.bytes + at, 4}, 4) == BRAND_JP2)
            patch_number(&body, at, BRAND_JPH, 4);
}

/*
 * Copies the bytes in `range`, as far as the codestream's box if that is among them. Bytes that are no box
 * stay as they are.
 */
static j2kcuda_status copy_boxes(struct draft *draft, struct range range, struct span *copy,
                                 j2kcuda_error *error)
{
    struct reader reader = {.source = &draft->image.source};
    uint8_t *bytes = ARENA_NEW(&draft->arena, uint8_t, range_length(range) + 1U);
    if (!bytes)
        return OUT_OF_MEMORY(error);
    *copy = (struct span){memcpy(bytes, reader.source->bytes + range.start, (size_t)range_length(range)),
                          (size_t)range_length(range)};
    for (struct range rest = range; range_length(rest) > 0;) {
        const uint64_t start = rest.start;
        struct box box = {.type = 0};
        bool is_whole;
        TRY(j2kcuda_take_whole_box(&reader, &rest, &box, &is_whole, error));
        if (range.start == 0 && (!is_whole || box.type == BOX_CODESTREAM))
            copy->length = (size_t)start;
        else if (box.is_cut && j2kcuda_is_box_type(box.type))
            return FAIL(error, TRUNCATED, "the file ends inside a box that follows its codestream");
        if (!is_whole)
            break;
        TRY(check_movable(&box, error));
        if (box.type == BOX_FILE_TYPE)
            rebrand((struct writer){bytes + (box.body.start - range.start), range_length(box.body)});
    }
    return J2KCUDA_OK;
}

/* The colour box says what a decoder takes the bare stream for. */
static j2kcuda_status make_boxes(struct draft *draft, j2kcuda_error *error)
{
    struct picture_boxes boxes = {.stream = &draft->image.stream};
    struct channel_list colours;
    TRY(j2kcuda_list_colours(boxes.stream, &draft->arena, &colours, error));
    const j2kcuda_colour_model model = j2kcuda_colour_model_of(boxes.stream, &colours);
    boxes.is_cinema = model == J2KCUDA_MODEL_CINEMA_XYZ;
    boxes.is_space_a_guess = !boxes.is_cinema;
    boxes.colour_space = model == J2KCUDA_MODEL_YCC   ? J2KCUDA_COLOUR_SYCC
                         : model == J2KCUDA_MODEL_RGB ? J2KCUDA_COLOUR_SRGB
                                                      : J2KCUDA_COLOUR_GREY;
    return j2kcuda_make_picture_boxes(&boxes, &draft->arena, &draft->boxes_before, error);
}

j2kcuda_status j2kcuda_keep_boxes(struct draft *draft, j2kcuda_error *error)
{
    const struct container *container = &draft->image.stream.container;
    draft->has_boxes = true;
    if (container->kind == J2KCUDA_CONTAINER_NONE)
        return make_boxes(draft, error);
    TRY(copy_boxes(draft, (struct range){0, container->codestream.start}, &draft->boxes_before, error));
    return copy_boxes(draft, (struct range){container->codestream.end, draft->image.source.length},
                      &draft->boxes_after, error);
}
