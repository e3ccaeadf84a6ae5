/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The conversion of CMYK, CIELab and X'Y'Z' to sRGB. */
#ifndef J2KCUDA_TOOLS_SRGB_H
#define J2KCUDA_TOOLS_SRGB_H

#include "picture.h"

/* Leaves a grey or RGB picture as it is. Reports a failure. */
bool srgb_convert(struct picture *picture);

#endif
