/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a TIFF file has besides its first picture and that picture's profile. */
#ifndef J2KCUDA_TOOLS_TIFF_LOSSES_H
#define J2KCUDA_TOOLS_TIFF_LOSSES_H

#include "tiff_input.h"

/* A profile overrules the tags for gamma and primaries. */
uint32_t tiff_losses(const struct tiff_input *file, bool has_profile);

#endif
