/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/boxes.h"

#include "htj2k/expect.h"

#include <math.h>

void append_box(struct bytes *file, const char *type, const void *contents, size_t size)
{
    bytes_append_number(file, 4, 8 + size);
    bytes_append(file, type, 4);
    bytes_append(file, contents, size);
}

static void move_into_box(struct bytes *file, const char *type, struct bytes *contents)
{
    append_box(file, type, contents->data, contents->size);
    bytes_free(contents);
}

struct bytes wrap_in_boxes(struct bytes stream, const char *brand, const struct picture *picture,
                           const void *boxes, size_t size)
{
    struct bytes file = {0};
    struct bytes header = {0};
    struct bytes fields = bytes_copy(brand, 4);
    append_box(&file, "jP  ", LITERAL("\r\n\x87\n"));
    bytes_append_number(&fields, 4, 0);
    bytes_append(&fields, brand, 4);
    move_into_box(&file, "ftyp", &fields);

    bytes_append_number(&fields, 4, picture->height);
    bytes_append_number(&fields, 4, picture->width);
    bytes_append_number(&fields, 2, picture->components);
    bytes_append_number(&fields, 1, picture->depth - 1);
    bytes_append(&fields, LITERAL("\7\0\0"));
    move_into_box(&header, "ihdr", &fields);
    bytes_append(&header, boxes, size);
    move_into_box(&file, "jp2h", &header);
    append_box(&file, "jp2c", stream.data, stream.size);
    return file;
}

uint32_t palette_entry(uint32_t depth, uint32_t index, uint32_t column)
{
    return (index * (37 + 54 * column) + 11 * column) % (1U << depth);
}

struct bytes palette_boxes(uint32_t depth)
{
    struct bytes boxes = {0};
    struct bytes palette = {0};
    bytes_append_number(&palette, 2, PALETTE_ENTRIES);
    bytes_append_number(&palette, 1, 3);
    bytes_append_number(&palette, 3, (depth - 1) * 0x010101);
    for (uint32_t i = 0; i < 3 * PALETTE_ENTRIES; i++)
        bytes_append_number(&palette, (depth + 7) / 8, palette_entry(depth, i / 3, i % 3));
    move_into_box(&boxes, "pclr", &palette);
    append_box(&boxes, "cmap",
               LITERAL("\0\0\1\2"
                       "\0\0\1\1"
                       "\0\0\1\0"));
    bytes_append(&boxes, LITERAL(SRGB_BOX));
    return boxes;
}

double palette_value(const void *depth, uint32_t channel, uint32_t x, uint32_t y)
{
    const uint32_t index = (uint32_t)picture_sample(&fixture_named(PALETTE_FIXTURE)->picture, 0, x, y);
    return palette_entry(*(const uint32_t *)depth, index < PALETTE_ENTRIES ? index : PALETTE_ENTRIES - 1,
                         2 - channel);
}

double upsampled_value(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct plane plane = picture_plane(picture, channel, 0);
    return picture_value(picture, channel, x / plane.step_x, y / plane.step_y);
}

/* IEC 61966-2-1, amendment 1. */
double sycc_value(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    static const double weights[3][2] = {{0, 1.402}, {-0.344136, -0.714136}, {1.772, 0}};
    const double middle = 1 << (((const struct picture *)picture)->depth - 1);
    const double value = upsampled_value(picture, 0, x, y) +
                         weights[channel][0] * (upsampled_value(picture, 1, x, y) - middle) +
                         weights[channel][1] * (upsampled_value(picture, 2, x, y) - middle);
    return fmin(fmax(value, 0), 2 * middle - 1);
}
