/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The TIFF tags that say what a picture's channels mean. */
#ifndef J2KCUDA_TOOLS_TIFF_COLOUR_H
#define J2KCUDA_TOOLS_TIFF_COLOUR_H

#include "rows.h"

#include <tiffio.h>

/* For rows in that encoding. A failure is reported, here or through libtiff's handler. */
bool tiff_describe_colour(TIFF *tiff, const struct picture *picture, const struct row_encoding *encoding);

#endif
