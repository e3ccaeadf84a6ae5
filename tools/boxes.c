/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "boxes.h"

#include "big_endian.h"
#include "georeferencing.h"
#include "losses.h"

enum {
    HEADER_BYTES = 8,
    LONG_HEADER_BYTES = 16
};

/* Part of a file. */
struct extent {
    uint64_t start, end;
};

/* The content of the first box of `type` among those in `within`; all zero if there is none. */
static struct extent find_box(const struct input *input, struct extent within, const char *type)
{
    for (uint64_t at = within.start; within.end - at >= HEADER_BYTES;) {
        uint8_t header[LONG_HEADER_BYTES] = {0};
        (void)input_peek(input, at, header, sizeof header);
        const bool is_long = big_endian(header, 4) == 1;
        const uint64_t header_bytes = is_long ? LONG_HEADER_BYTES : HEADER_BYTES;
        uint64_t length = is_long ? (uint64_t)big_endian(header + 8, 4) << 32 | big_endian(header + 12, 4)
                                  : big_endian(header, 4);
        if (length < header_bytes || length > within.end - at)
            length = within.end - at;
        if (length >= header_bytes && memcmp(header + 4, type, 4) == 0)
            return (struct extent){at + header_bytes, at + length};
        at += length;
    }
    return (struct extent){0};
}

static struct extent find_outer_box(const struct input *input, const char *type)
{
    const uint64_t end = input_kind(input) == FILE_BOXES ? input_length(input) : 0;
    return find_box(input, (struct extent){0, end}, type);
}

uint64_t boxes_codestream_offset(const struct input *input)
{
    return find_outer_box(input, "jp2c").start;
}

static uint32_t loss_of(const j2kcuda_box *box)
{
    if (strcmp(box->type, "xml ") == 0)
        return LOSS_XML;
    if (strcmp(box->type, "uuid") == 0)
        return LOSS_UUID;
    /* These only pad the file, or say what a reader needs for it. */
    return strcmp(box->type, "free") == 0 || strcmp(box->type, "rreq") == 0 ? LOSS_NONE : LOSS_OTHER_BOXES;
}

uint32_t boxes_losses(const struct input *input)
{
    uint32_t losses = georeferencing_kind(input) ? LOSS_GEOREFERENCING : LOSS_NONE;
    if (find_box(input, find_outer_box(input, "jp2h"), "res ").end)
        losses |= LOSS_RESOLUTION;
    size_t count = 0;
    const j2kcuda_box *boxes = j2kcuda_image_boxes(input->image, &count);
    for (size_t i = 0; i < count; i++)
        losses |= loss_of(&boxes[i]);
    return losses;
}
