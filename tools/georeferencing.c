/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "georeferencing.h"

enum {
    UUID_BYTES = 16
};

/* A box is known by its type and by how its content starts. */
static const struct kind {
    const char *name;
    const char *type;
    const char *start;
    size_t length;
} kinds[] = {
    {"GeoJP2", "uuid", "\xB1\x4B\xF8\xBD\x08\x3D\x4B\x43\xA5\xAE\x8C\xD7\xD5\xA6\xCE\x03", UUID_BYTES},
    {"world file", "uuid", "\x96\xA9\xF1\xF1\xDC\x98\x40\x2D\xA7\xAE\xD6\x8E\x34\x45\x18\x09", UUID_BYTES},
    {"GMLJP2", "lbl ", "gml.data", sizeof "gml.data" - 1}};

static bool is_of_kind(const struct input *input, const j2kcuda_box *box, const struct kind *kind)
{
    uint8_t start[UUID_BYTES];
    return strcmp(box->type, kind->type) == 0 && box->length >= kind->length &&
           input_peek(input, box->offset, start, kind->length) == kind->length &&
           memcmp(start, kind->start, kind->length) == 0;
}

const char *georeferencing_kind(const struct input *input)
{
    size_t count = 0;
    const j2kcuda_box *boxes = j2kcuda_image_boxes(input->image, &count);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++)
            if (is_of_kind(input, &boxes[i], &kinds[k]))
                return kinds[k].name;
    return NULL;
}
