/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The launches that the library makes for a specimen, recorded so that they can be run one by one. */
#ifndef J2KCUDA_TESTS_BENCH_KERNELS_LAUNCHES_H
#define J2KCUDA_TESTS_BENCH_KERNELS_LAUNCHES_H

#include "backend/gpu/launch.h"
#include "specimen.h"

#define MOST_LAUNCHES (TRANSFER_KINDS + KERNEL_COUNT + 2 * PIXEL_STAGES)

struct launch {
    enum kernel_name kernel;
    uint32_t
        part; /* an enum transfer_kind or pixel_stage, the depth of general jobs, or for blocks the kernel */
    j2kcuda_launch description;
    union {
        struct transfer_launch transfers;
        struct grid_launch grids;
        struct block_launch blocks;
        struct pixel_launch pixels;
    } argument;
    j2kcuda_event *end;
};

struct launches {
    const struct specimen *specimen;
    struct kernel_set set;
    struct launch of[MOST_LAUNCHES]; /* in the order of the GPU backend */
    size_t count;
    j2kcuda_event *start;
};

/* `launches` starts zeroed. Call launches_release() whatever the result. */
j2kcuda_status launches_record(struct launches *launches, const struct specimen *specimen,
                               j2kcuda_error *error);
void launches_release(struct launches *launches);

/* Runs those from `first` to just before `end`, one after the other, and waits. */
j2kcuda_status launches_run(const struct launches *launches, size_t first, size_t end, j2kcuda_error *error);

/* How long one launch took, after a run of them all. */
j2kcuda_status launches_elapsed(const struct launches *launches, size_t index, uint64_t *microseconds,
                                j2kcuda_error *error);

#endif
