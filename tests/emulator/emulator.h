/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Runs kernels compiled as host C, a block's threads as fibres. One launch at a time: the caller locks. */
#ifndef J2KCUDA_TESTS_EMULATOR_H
#define J2KCUDA_TESTS_EMULATOR_H

#include <stddef.h>
#include <stdint.h>

enum {
    EMULATOR_LANES = 32,
    EMULATOR_MAX_THREADS = 1024
};

struct emulator_kernel {
    const char *name;
    void (*run_thread)(const void *argument);
    size_t argument_size;
    uint32_t max_threads;
    struct emulator_kernel *next;
};

void emulator_register(struct emulator_kernel *kernel);

/* The first of the list. */
const struct emulator_kernel *emulator_kernels(void);

/* Null if no KERNEL has that name. */
const struct emulator_kernel *emulator_find(const char *name);

/* Returns null, or says which rule the kernel broke, in text that lasts until the next launch. */
const char *emulator_launch(const struct emulator_kernel *kernel, uint32_t blocks, uint32_t threads,
                            const void *argument);

#endif
