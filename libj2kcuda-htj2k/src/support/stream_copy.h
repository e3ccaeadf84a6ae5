/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Copies for bytes that this core will not read again. They bypass the cache where the processor can, which
 * saves reading the target first. memcpy() does that only for copies far larger than a packet.
 */
#ifndef J2KCUDA_SUPPORT_STREAM_COPY_H
#define J2KCUDA_SUPPORT_STREAM_COPY_H

#include <stddef.h>
#include <stdint.h>

void j2kcuda_stream_copy(uint8_t *target, const uint8_t *source, size_t length);

/* Call it on the same thread before anyone else is told that the bytes are there. */
void j2kcuda_stream_copy_fence(void);

#endif
