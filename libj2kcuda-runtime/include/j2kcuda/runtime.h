/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * libj2kcuda-runtime: contexts, kernels, memory pools and streams for any CUDA work, on the display driver
 * alone. This header includes all the others but <j2kcuda/host_copy.h>.
 *
 * The library never frees or reuses memory that the GPU might still touch. It needs proof that work is over:
 * a successful wait on, or query of, the work's own fence or stream. When it cannot get proof it quarantines
 * the context, leaks the memory, counts the leak and reports it.
 *
 * These hold for every call, and are not repeated:
 * - A call that returns a status may return J2KCUDA_ERROR_INVALID_ARGUMENT for a NULL it needs or for objects
 *   of different driver contexts, J2KCUDA_ERROR_HOST_NOMEM, and J2KCUDA_ERROR_UNAVAILABLE in a forked child.
 * - One that works on a context may also return the driver's failure (see j2kcuda_driver_error()),
 *   J2KCUDA_ERROR_INTERNAL if the driver claims success but gives nothing, and J2KCUDA_ERROR_POISONED once
 *   the context is quarantined.
 * - One that needs an optional function which the driver lacks returns J2KCUDA_ERROR_UNSUPPORTED.
 * - Release calls accept NULL and work on a quarantined context. Handles keep their context alive, so they
 *   may be released in any order. Accessors answer 0 or NULL for a NULL handle.
 * - The calling thread's CUDA context stack and capture mode are left as they were found.
 * - A struct that starts with `size` is set up by its _init function, so that later releases can extend it.
 *   One from an earlier release's header is accepted. One from a later release's is
 *   J2KCUDA_ERROR_INVALID_ARGUMENT, since its options would be ignored; only a driver table may be longer.
 */
#ifndef J2KCUDA_RUNTIME_H
#define J2KCUDA_RUNTIME_H

#include <j2kcuda/budget.h>
#include <j2kcuda/buffer.h>
#include <j2kcuda/context.h>
#include <j2kcuda/kernel.h>
#include <j2kcuda/pinned.h>
#include <j2kcuda/stream.h>
#include <j2kcuda/submission.h>

#endif
