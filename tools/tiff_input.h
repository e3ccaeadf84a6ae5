/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An input as libtiff sees it, and libtiff's complaints about it. One at a time. Failures are reported. */
#ifndef J2KCUDA_TOOLS_TIFF_INPUT_H
#define J2KCUDA_TOOLS_TIFF_INPUT_H

#include "input.h"

#include <tiffio.h>

/* It must not move while it is open. */
struct tiff_input {
    const struct input *input;
    TIFF *tiff;
    uint64_t offset;
    bool reads_pixels; /* a warning then means that libtiff has made some up */
    bool is_damaged;
    char complaint[256];
};

/* Reads the first page's tags. Call tiff_input_close() either way. */
bool tiff_input_open(struct tiff_input *file, const struct input *input);

/* Whether the calls so far found no damage, given whether the last said that it worked. */
bool tiff_input_succeeded(const struct tiff_input *file, bool worked);

/* A tag of one 16-bit value, or `otherwise` if it is absent. */
uint16_t tiff_input_short(const struct tiff_input *file, uint32_t tag, uint16_t otherwise);

void tiff_input_close(struct tiff_input *file);

#endif
