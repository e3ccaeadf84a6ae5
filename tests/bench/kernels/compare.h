/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Compares what a launch has written with what its twin has, in only the bytes that the jobs define. */
#ifndef J2KCUDA_TESTS_BENCH_KERNELS_COMPARE_H
#define J2KCUDA_TESTS_BENCH_KERNELS_COMPARE_H

#include "backend/gpu/launch.h"
#include "specimen.h"

/* Takes a downloaded specimen and a launch's part. Fails as CORRUPT, saying where the first difference is. */
typedef j2kcuda_status comparison(const struct specimen *specimen, uint32_t part, j2kcuda_error *error);

comparison compare_transfers, compare_jobs, compare_blocks, compare_wavelets, compare_generals,
    compare_composes;

/* The kernel that stores a block's coefficients. */
static inline enum kernel_name last_kernel_of(const struct block_job *job)
{
    if (job->block_class == CLASS_ZERO)
        return KERNEL_ZERO_BLOCKS;
    if (job->block_class == CLASS_HT_WIDE)
        return KERNEL_HT_WIDE;
    return job->block_class < CLASS_CLASSIC ? KERNEL_HT_MAGSGN : KERNEL_CLASSIC_GATHER;
}

#endif
