/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The embedded kernels, and the launches that run a set of jobs. The image decoder and the block interface
 * share them.
 */
#ifndef J2KCUDA_BACKEND_GPU_LAUNCH_H
#define J2KCUDA_BACKEND_GPU_LAUNCH_H

#include "jobs/general_job.h"
#include "jobs/grid_job.h"
#include "jobs/transfer_job.h"
#include "work/block_jobs.h"

#include <j2kcuda/runtime.h>

enum kernel_name {
    KERNEL_TRANSFER,
    KERNEL_EXPAND_GRIDS,
    KERNEL_HT_VLC,
    KERNEL_HT_REFINE,
    KERNEL_HT_MAGSGN,
    KERNEL_HT_WIDE,
    KERNEL_CLASSIC_PASSES,
    KERNEL_CLASSIC_GATHER,
    KERNEL_ZERO_BLOCKS,
    KERNEL_WAVELET_LEVEL,
    KERNEL_WAVELET_GREY,
    KERNEL_WAVELET_COLOUR,
    KERNEL_GENERAL_LEVEL,
    KERNEL_GENERAL_STORE,
    KERNEL_COMPOSE,
    KERNEL_COUNT
};

struct kernel_set {
    const j2kcuda_kernel *kernels[KERNEL_COUNT];
    j2kcuda_buffer *tables;
    uint32_t multiprocessors;
};

/* A GPU or a driver that refuses the kernel, for whatever reason, is UNAVAILABLE. */
j2kcuda_status j2kcuda_load_embedded_kernel(j2kcuda_context *context, const char *entry,
                                            const j2kcuda_kernel **kernel, j2kcuda_error *error);

/* Launches a kernel with its one argument, unless it has no thread blocks. */
j2kcuda_status j2kcuda_queue_kernel(j2kcuda_submission *submission, const j2kcuda_kernel *kernel,
                                    uint32_t thread_blocks, uint32_t threads, void *argument,
                                    j2kcuda_error *error);

/*
 * Loads the kernels into the stream's context and uploads their tables. After a failure there is nothing to
 * release.
 */
j2kcuda_status j2kcuda_kernel_set_load(j2kcuda_stream *stream, struct kernel_set *set, j2kcuda_error *error);
void j2kcuda_kernel_set_release(struct kernel_set *set);

/* Each of these two launches its kernel, if it has any work. */
j2kcuda_status j2kcuda_queue_transfers(j2kcuda_submission *submission, const struct kernel_set *set,
                                       struct transfer_launch arguments, j2kcuda_error *error);
j2kcuda_status j2kcuda_queue_expansion(j2kcuda_submission *submission, const struct kernel_set *set,
                                       struct grid_launch arguments, j2kcuda_error *error);

/* Block jobs on the device, sorted by class. */
struct block_work {
    struct block_launch arguments; /* all but the tables and the choice of jobs */
    const struct block_totals *totals;
    uint32_t rivals; /* pieces like it that have the GPU at the same time */
};

/* Launches only the kernels that some job needs. The statuses must be STATUS_NOT_RUN. */
j2kcuda_status j2kcuda_queue_blocks(j2kcuda_submission *submission, const struct kernel_set *set,
                                    const struct block_work *work, j2kcuda_error *error);

/* Launches one enum pixel_stage, if it has any units, at each depth from that of `arguments` to 0. */
j2kcuda_status j2kcuda_queue_pixel_stage(j2kcuda_submission *submission, const struct kernel_set *set,
                                         uint32_t stage, struct pixel_launch arguments, j2kcuda_error *error);

#endif
