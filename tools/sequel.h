/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Codestreams after a file's first. The library does not look for them in a raw file that it reads in ranges.
 */
#ifndef J2KCUDA_TOOLS_SEQUEL_H
#define J2KCUDA_TOOLS_SEQUEL_H

#include "input.h"

/*
 * Whether one follows. Unless `reads_all` is set, it gives up on a large raw file whose first codestream has
 * thousands of tile-parts, or one of no stated length.
 */
bool sequel_exists(const struct input *input, const j2kcuda_info *info, bool reads_all);

#endif
