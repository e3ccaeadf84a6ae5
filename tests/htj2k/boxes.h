/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Puts a codestream into a JP2 or JPH file. */
#ifndef J2KCUDA_TESTS_BOXES_H
#define J2KCUDA_TESTS_BOXES_H

#include "fixtures/bytes.h"
#include "fixtures/picture.h"

#define COLOUR_BOX(space) "\0\0\0\17colr\1\0\0\0\0\0" space
#define SRGB_BOX COLOUR_BOX("\20")
#define GREY_BOX COLOUR_BOX("\21")
#define SYCC_BOX COLOUR_BOX("\22")

void append_box(struct bytes *file, const char *type, const void *contents, size_t size);

/* `boxes` follow the image header box, which describes `picture`. The codestream's box comes last. */
struct bytes wrap_in_boxes(struct bytes stream, const char *brand, const struct picture *picture,
                           const void *boxes, size_t size);

enum {
    PALETTE_ENTRIES = 200
};

/* A palette of three columns, mapped from component 0 to the channels in reverse. */
struct bytes palette_boxes(uint32_t depth);
uint32_t palette_entry(uint32_t depth, uint32_t index, uint32_t column);

#define PALETTE_FIXTURE "ht-blocks-4x4.j2c"

/* Each is an expected_sample. The first is of that fixture under such a palette. */
double palette_value(const void *depth, uint32_t channel, uint32_t x, uint32_t y);
double upsampled_value(const void *picture, uint32_t channel, uint32_t x, uint32_t y);
double sycc_value(const void *picture, uint32_t channel, uint32_t x, uint32_t y);

#endif
