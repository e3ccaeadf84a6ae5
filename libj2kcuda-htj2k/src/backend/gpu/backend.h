/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The backend that runs pieces on a GPU: a stream, a pinned block and a device buffer to each slot. */
#ifndef J2KCUDA_BACKEND_GPU_BACKEND_H
#define J2KCUDA_BACKEND_GPU_BACKEND_H

#include "backend/backend.h"

/* It works in `context`, or without one in the primary context of GPU `ordinal`. */
j2kcuda_status j2kcuda_gpu_backend_create(j2kcuda_context *context, uint32_t ordinal, bool times_stages,
                                          struct backend **backend, j2kcuda_error *error);

/* Lets such a backend run pieces that code blocks. */
j2kcuda_status j2kcuda_gpu_backend_learn_encoding(struct backend *backend, j2kcuda_error *error);

#endif
