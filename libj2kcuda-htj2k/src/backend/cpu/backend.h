/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The backend that runs pieces on the decoder's threads. It has one slot. */
#ifndef J2KCUDA_BACKEND_CPU_BACKEND_H
#define J2KCUDA_BACKEND_CPU_BACKEND_H

#include "backend/backend.h"
#include "support/workers.h"

/* `workers` must outlive it. */
j2kcuda_status j2kcuda_cpu_backend_create(struct workers *workers, uint32_t threads, struct backend **backend,
                                          j2kcuda_error *error);

#endif
