/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The boxes of a JPEG 2000 input, as far as the commands that write new files must know them. */
#ifndef J2KCUDA_TOOLS_BOXES_H
#define J2KCUDA_TOOLS_BOXES_H

#include "input.h"

/* Where the first codestream starts: 0 in a file without boxes. */
uint64_t boxes_codestream_offset(const struct input *input);

/* The losses for the boxes that are not about colour, in an input that has its image. */
uint32_t boxes_losses(const struct input *input);

#endif
