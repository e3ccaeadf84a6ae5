/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoded image in host memory, and its rows in the encodings that file formats want. */
#ifndef J2KCUDA_TOOLS_PICTURE_H
#define J2KCUDA_TOOLS_PICTURE_H

#include <j2kcuda/request.h>

struct picture {
    const char *name; /* of the input, for messages */
    j2kcuda_info info;
    j2kcuda_shape shape;
    j2kcuda_channel *channels; /* shape.channel_count of them */
    bool rearranged; /* the user chose the channels, so what the file says of colour does not apply */
    uint8_t *pixels; /* with no gaps */
};

/* How many channels, from the first, are colours: 1 for grey, 3 for RGB, 4 for CMYK. */
uint32_t picture_colours(const struct picture *picture);

/* Whether the only channel after the colours is opacity, or has no stated purpose. */
bool picture_has_alpha(const struct picture *picture);

uint32_t picture_greatest_depth(const struct picture *picture);
uint32_t picture_float_channels(const struct picture *picture);

/* 1, 2 or 4. */
size_t bytes_for_depth(uint32_t depth);

struct row_encoding {
    uint32_t depth;
    bool stretch;        /* map each channel's range to 0 .. 2^depth - 1; otherwise keep the values */
    bool straight_alpha; /* with `stretch`: undo premultiplied opacity */
    bool big_endian;     /* otherwise the machine's order */
};

struct rows {
    const struct picture *picture;
    struct row_encoding encoding;
    size_t samples; /* in a row */
    size_t bytes;
    uint32_t *values;
    uint8_t *encoded;
};

/* Prepares for rows of `samples` samples. Reports a failure; call rows_close() either way. */
bool rows_open(struct rows *rows, const struct picture *picture, size_t samples,
               struct row_encoding encoding);

/* Encodes the row that starts `first` samples into the picture. The result lasts until the next call. */
uint8_t *rows_encode(struct rows *rows, size_t first);

void rows_close(struct rows *rows);

#endif
