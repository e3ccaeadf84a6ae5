/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What each kernel is checked against: the CPU backend's code, on the same jobs and on one thread. */
#ifndef J2KCUDA_TESTS_BENCH_KERNELS_TWINS_H
#define J2KCUDA_TESTS_BENCH_KERNELS_TWINS_H

#include "compare.h"
#include "launches.h"

struct twin {
    const char *kernel;
    /* If several kernels make one C function, the last of them has the name of their group and the rest. */
    const char *group;
    void (*run)(const struct piece *piece, uint32_t part); /* NULL for a plain copy; may be repeated */
    comparison *compare;
};

extern const struct twin twins[KERNEL_COUNT];

#endif
