/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A picture's rows in the encodings that file formats want. */
#ifndef J2KCUDA_TOOLS_ROWS_H
#define J2KCUDA_TOOLS_ROWS_H

#include "picture.h"

struct row_encoding {
    uint32_t depth;
    bool full_range;     /* map each channel's range to 0 .. 2^depth - 1; otherwise keep the values */
    bool straight_alpha; /* with `full_range`: undo premultiplied opacity */
    bool widens_halves;  /* for a picture of floats: write them all in 32 bits */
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
