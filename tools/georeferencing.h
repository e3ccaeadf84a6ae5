/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The boxes that place a picture on the Earth. */
#ifndef J2KCUDA_TOOLS_GEOREFERENCING_H
#define J2KCUDA_TOOLS_GEOREFERENCING_H

#include "input.h"

/* The name of the first such kind in an input that has its image, or NULL. */
const char *georeferencing_kind(const struct input *input);

#endif
