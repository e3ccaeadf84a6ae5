/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef J2KCUDA_RUNTIME_KERNEL_H
#define J2KCUDA_RUNTIME_KERNEL_H

#include <j2kcuda/kernel.h>

struct j2kcuda_kernel {
    j2kcuda_kernel *next;
    j2kcuda_context *context;
    j2kcuda_cu_function handle; /* NULL while it loads. */
    j2kcuda_cu_module module;
    j2kcuda_kernel_source source; /* The cache key. Its strings are in `names`. */
    char names[];
};

/* Puts a kernel's label on a failure, if `status` is one, and returns `status`. */
j2kcuda_status j2kcuda_kernel_blame(const char *label, j2kcuda_status status, j2kcuda_error *error);

#endif
