/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What needs Little CMS, and so exists only with HAVE_LCMS. */
#ifndef J2KCUDA_TOOLS_CMS_H
#define J2KCUDA_TOOLS_CMS_H

#include "picture.h"

/* To sRGB of `depth` bits, by the picture's profile. If that is of no use, it only warns. Reports a failure.
 */
bool cms_convert_cmyk(struct picture *picture, uint32_t depth);

/* To sRGB of `depth` bits. Reports a failure. */
bool cms_convert_lab(struct picture *picture, uint32_t depth);

/* An ICC profile for cinema samples that peak at the level `peak`, or NULL. The caller frees it. */
uint8_t *cms_cinema_profile(double peak, uint32_t *length);

#endif
