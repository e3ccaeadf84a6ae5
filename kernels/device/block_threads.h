/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the block kernels share, above all how they find their jobs and report on them. */
#ifndef J2KCUDA_KERNELS_DEVICE_BLOCK_THREADS_H
#define J2KCUDA_KERNELS_DEVICE_BLOCK_THREADS_H

#include "common/wide_coefficient.h"
#include "device/primitives.h"
#include "jobs/tables.h"

#define EACH_BYTE 0x01010101U

/*
 * Gives each bit of a nibble a byte of its own, so that one multiplication works on all four samples. Copies
 * of the nibble seven bits apart put its next bit lowest in each byte:
 *
 *     ...dcba  ->  .......d .......c .......b .......a
 */
INLINE uint32_t spread_nibble(uint32_t nibble)
{
    const uint32_t copies = (nibble & 0xFU) * (1U | 1U << 7 | 1U << 14 | 1U << 21);
    return copies & EACH_BYTE;
}

INLINE uint32_t lane_index(void)
{
    return thread_index() % WARP_LANES;
}

INLINE uint32_t block_warp_index(void)
{
    return block_index() * BLOCK_KERNEL_WARPS + thread_index() / WARP_LANES;
}

/*
 * Finds the job of a thread that decodes a block alone. Lanes of a warp wait for one another's branches, so
 * the host puts as few blocks in each warp as still fill the GPU.
 */
INLINE bool take_serial_job(const struct block_launch *launch, struct block_job *job)
{
    const uint32_t index = block_warp_index() * launch->jobs_per_warp + lane_index();
    if (lane_index() >= launch->jobs_per_warp || index >= launch->job_count)
        return false;
    *job = AT(const struct block_job, launch->jobs)[index];
    return true;
}

/* Finds the job of a warp that works on one block. */
INLINE bool take_warp_job(const struct block_launch *launch, struct block_job *job)
{
    if (block_warp_index() >= launch->job_count)
        return false;
    *job = AT(const struct block_job, launch->jobs)[block_warp_index()];
    return true;
}

INLINE const uint8_t *job_bytes(const struct block_job *job)
{
    return AT(const uint8_t, job->data);
}

INLINE uint64_t job_state(const struct block_launch *launch, const struct block_job *job)
{
    return launch->state + (uint64_t)job->state * STATE_UNIT;
}

/* Copies a table to shared memory, in units of 16 bytes. All the thread block's `threads` take part. */
INLINE void copy_table(void *shared, uint64_t address, uint32_t bytes, uint32_t threads)
{
    for (uint32_t i = thread_index(); i < bytes / sizeof(struct words4); i += threads)
        ((struct words4 *)shared)[i] = AT(const struct words4, address)[i];
}

INLINE void write_status(const struct block_launch *launch, const struct block_job *job, uint32_t code,
                         uint32_t faults)
{
    const struct block_status status = {faults ? (uint32_t)STATUS_MALFORMED : code, faults, 0, 0};
    AT(struct block_status, launch->statuses)[job->status] = status;
}

/* Ends the passes of a classic block. */
INLINE void write_verdict(const struct block_launch *launch, const struct block_job *job, uint32_t faults,
                          uint32_t sound_passes)
{
    const struct block_status status = {(uint32_t)(faults ? STATUS_MALFORMED : STATUS_HALF_DONE), faults,
                                        faults ? sound_passes : 0U, 0};
    AT(struct block_status, launch->statuses)[job->status] = status;
}

INLINE const struct block_status *status_of(const struct block_launch *launch, const struct block_job *job)
{
    return AT(const struct block_status, launch->statuses) + job->status;
}

/* Ends a job that an earlier kernel began. If that one failed or never ran, its status stands. */
INLINE void complete_status(const struct block_launch *launch, const struct block_job *job, uint32_t faults)
{
    if (status_of(launch, job)->code == STATUS_HALF_DONE)
        write_status(launch, job, STATUS_DONE, faults);
}

#endif
