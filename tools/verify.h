/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* `transcode --verify`. */
#ifndef J2KCUDA_TOOLS_VERIFY_H
#define J2KCUDA_TOOLS_VERIFY_H

#include "input.h"

#include <j2kcuda/decoder.h>

/*
 * Whether `source`, which is in memory, and the file at `bytes` decode to the same components, at full size
 * and at every reduction. It holds only a part of each picture at a time. Reports a difference or a failure.
 */
bool verify_same_samples(j2kcuda_decoder *decoder, uint64_t planning_bytes, const struct input *source,
                         const uint8_t *bytes, size_t length);

#endif
