/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The encoder's kernels and their launches. A decoder does not load them. */
#ifndef J2KCUDA_BACKEND_GPU_ENCODING_H
#define J2KCUDA_BACKEND_GPU_ENCODING_H

#include "backend/gpu/launch.h"
#include "work/piece.h"

struct encoding_kernels {
    const j2kcuda_kernel *analyse_pixels, *analyse_level, *encode_blocks;
};

j2kcuda_status j2kcuda_load_encoding_kernels(j2kcuda_context *context, struct encoding_kernels *kernels,
                                             j2kcuda_error *error);

/* Launches each level of the piece's forward wavelet. */
j2kcuda_status j2kcuda_queue_analysis(j2kcuda_submission *submission, const struct encoding_kernels *kernels,
                                      const struct piece *piece, j2kcuda_error *error);

/* Launches the block coder. The piece's upload holds the host memory that it writes to. */
j2kcuda_status j2kcuda_queue_coding(j2kcuda_submission *submission, const struct encoding_kernels *kernels,
                                    j2kcuda_buffer *tables, const struct piece *piece, j2kcuda_error *error);

#endif
