/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* --stretch. */
#ifndef J2KCUDA_TOOLS_STRETCH_H
#define J2KCUDA_TOOLS_STRETCH_H

#include "picture.h"

/*
 * Maps the picture's own range to 8 bits. All channels share one range, which keeps the hues; but opacity
 * keeps its meaning, and with `guesses_alpha` so does a lone channel after the colours. Reports a failure.
 */
bool stretch_picture(struct picture *picture, bool guesses_alpha);

#endif
