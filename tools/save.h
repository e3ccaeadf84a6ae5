/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From a decoded picture to its output. Failures are reported. */
#ifndef J2KCUDA_TOOLS_SAVE_H
#define J2KCUDA_TOOLS_SAVE_H

#include "conversion.h"
#include "plan.h"

/* Converts `picture` as the options and the format require, and writes it. */
bool save_picture(const struct conversion *conversion, const struct source *source, struct picture *picture);

/* Warns of what the input has and no output carries. It may open the input's image. */
void warn_of_losses(struct input *input, const struct plan *plan);

#endif
