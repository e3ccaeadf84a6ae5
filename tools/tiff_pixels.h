/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From a TIFF file's strips or tiles to the pixels of a described raster. Failures are reported. */
#ifndef J2KCUDA_TOOLS_TIFF_PIXELS_H
#define J2KCUDA_TOOLS_TIFF_PIXELS_H

#include "raster.h"
#include "tiff_input.h"

/* The samples as they are stored, interleaved. */
bool tiff_read_samples(struct tiff_input *file, struct raster *raster);

/* Three channels of 8 bits, as libtiff converts them to RGB. */
bool tiff_read_as_rgb(struct tiff_input *file, struct raster *raster);

#endif
