/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The caller's memory that kernels would touch for a request. A wrong address ends all CUDA work in the
 * process.
 */
#ifndef J2KCUDA_DECODE_CALLER_MEMORY_H
#define J2KCUDA_DECODE_CALLER_MEMORY_H

#include "decode/decoding.h"

/* Each range may be empty. */
struct caller_memory {
    j2kcuda_extent device_pixels, host_pixels, kept_bytes;
    uint32_t sample_bytes;
};

/* The allocations that a batch's last ranges of each kind were in. All zero at first. */
struct known_memory {
    j2kcuda_extent device_pixels, host_pixels, kept_bytes;
};

struct caller_memory j2kcuda_caller_memory(const struct decoding *decoding);

/*
 * Refuses a bad device destination as INVALID_ARGUMENT, and tells the decoding which host memory is pinned.
 */
j2kcuda_status j2kcuda_check_caller_memory(j2kcuda_context *context, const struct caller_memory *memory,
                                           struct known_memory *known, struct decoding *decoding,
                                           j2kcuda_error *error);

#endif
