/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Kernels, their per-context cache, and launch descriptions. Any thread may load and use a kernel.
 * <j2kcuda/runtime.h> lists the statuses and rules that all calls share.
 */
#ifndef J2KCUDA_KERNEL_H
#define J2KCUDA_KERNEL_H

#include <j2kcuda/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_kernel j2kcuda_kernel;

typedef struct j2kcuda_kernel_source {
    const char *label; /* Names the kernel in errors. Not empty; copied. */
    const void *image; /* PTX, cubin or fatbin. It must stay there, unchanged, while the context lives. */
    size_t image_size; /* For PTX, including the terminating NUL. */
    const char *entry; /* Not empty; copied. */
} j2kcuda_kernel_source;

/*
 * Finds a kernel in the context's cache, by label, image address and size, and entry, or else loads it. The
 * kernel belongs to the context, which must outlive any work that runs it. Entries of one image share a
 * module, compiled once however many threads ask. Compiling is slow and may stall the device, so load ahead
 * of time.
 *
 * A refused image or unknown entry is J2KCUDA_ERROR_DRIVER, with the compiler's log in the message; the
 * context stays healthy and the failure is not cached. J2KCUDA_ERROR_RELEASE_FAILED means that the module
 * could not be unloaded afterwards.
 */
J2KCUDA_API j2kcuda_status j2kcuda_kernel_load(j2kcuda_context *context, const j2kcuda_kernel_source *source,
                                               const j2kcuda_kernel **kernel, j2kcuda_error *error);

/* The driver's handle, which still belongs to the context. */
J2KCUDA_API j2kcuda_cu_function j2kcuda_kernel_handle(const j2kcuda_kernel *kernel);

/* Lets launches of the kernel ask for up to `bytes` of dynamic shared memory, beyond the usual 48 KiB. */
J2KCUDA_API j2kcuda_status j2kcuda_kernel_allow_shared(const j2kcuda_kernel *kernel, uint32_t bytes,
                                                       j2kcuda_error *error);

/*
 * Gives a buffer over the __device__ or __constant__ variable `name` of the kernel's module, for copies and
 * fills. The caller releases it; the variable lives as long as the context. An unknown name is
 * J2KCUDA_ERROR_DRIVER, and the context stays healthy.
 */
J2KCUDA_API j2kcuda_status j2kcuda_kernel_global(const j2kcuda_kernel *kernel, const char *name,
                                                 j2kcuda_buffer **buffer, j2kcuda_error *error);

typedef struct j2kcuda_dimensions {
    uint32_t x, y, z;
} j2kcuda_dimensions;

/* Which statistic a launch adds to, besides the count of all dispatches. */
typedef enum j2kcuda_launch_role {
    J2KCUDA_LAUNCH_OTHER = 0,
    J2KCUDA_LAUNCH_COPY,
    J2KCUDA_LAUNCH_DECODE
} j2kcuda_launch_role;

/* One launch. It and the argument values need only last until the launching call returns. */
typedef struct j2kcuda_launch {
    size_t size;
    const j2kcuda_kernel *kernel;
    void **arguments;         /* The address of each argument, in order. */
    j2kcuda_dimensions grid;  /* From 1 to 2^31 - 1 in x, and to 65,535 in y and z. */
    j2kcuda_dimensions block; /* From 1 to 1,024 threads in all, and at most 64 in z. */
    uint32_t shared_bytes;    /* Dynamic shared memory. */
    j2kcuda_launch_role role;
} j2kcuda_launch;

/* Describes a one-dimensional launch of `blocks` blocks of `threads` threads. */
static inline void j2kcuda_launch_init(j2kcuda_launch *launch, const j2kcuda_kernel *kernel, uint32_t blocks,
                                       uint32_t threads, void **arguments)
{
    const j2kcuda_launch defaults = {sizeof defaults, kernel, arguments,           {blocks, 1, 1},
                                     {threads, 1, 1}, 0,      J2KCUDA_LAUNCH_OTHER};
    *launch = defaults;
}

/* What a piece of work ran. All zero is the empty value. */
typedef struct j2kcuda_statistics {
    uint64_t dispatches;
    uint64_t copy_dispatches;
    uint64_t decode_dispatches;
    bool hardware_decode; /* A fixed-function decoder took part. These libraries never set it. */
    uint64_t reserved[4];
} j2kcuda_statistics;

/* Adds `part` to `total`. Counts stop at UINT64_MAX, and the flag is set if either has it. */
J2KCUDA_API void j2kcuda_statistics_merge(j2kcuda_statistics *total, const j2kcuda_statistics *part);

#ifdef __cplusplus
}
#endif

#endif
