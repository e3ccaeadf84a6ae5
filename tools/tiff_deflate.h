/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* libtiff stops inflating when it has enough bytes, so it overlooks the checksum that would show damage. */
#ifndef J2KCUDA_TOOLS_TIFF_DEFLATE_H
#define J2KCUDA_TOOLS_TIFF_DEFLATE_H

#include "tiff_input.h"

/* How many bytes a strip or tile inflates to. 0 if it is damaged, or gives more than `most`. */
uint64_t tiff_inflated_bytes(const struct tiff_input *file, uint64_t offset, uint64_t size, uint64_t most);

#endif
