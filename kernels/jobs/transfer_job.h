/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Bytes that a kernel moves between the device and the caller's pinned memory. The driver's copies cost
 * microseconds each, which is more than a small image takes.
 *
 * A transfer is cut into units that are aligned on the host's side, so that the link carries whole lines:
 *
 *     |<- lead ->|<------------------ bytes ------------------>|
 *     |        unit 0        |        unit 1        |        unit 2        |
 */
#ifndef J2KCUDA_KERNELS_JOBS_TRANSFER_JOB_H
#define J2KCUDA_KERNELS_JOBS_TRANSFER_JOB_H

#include "jobs/portable.h"

#define TRANSFER_LINE_BYTES 128U
#define TRANSFER_UNIT_BYTES 4096U
#define TRANSFER_KERNEL_THREADS 32U

struct ALIGNED(16) transfer_job {
    uint64_t from, to, bytes;
    uint32_t first_unit; /* among those of the launch */
    uint32_t lead;
};

struct transfer_launch {
    uint64_t jobs;
    uint32_t job_count, unit_count;
    uint32_t warps; /* of the launch */
};

INLINE uint32_t transfer_lead(uint64_t host_address)
{
    return (uint32_t)(host_address % TRANSFER_LINE_BYTES);
}

INLINE uint64_t transfer_units(uint64_t host_address, uint64_t bytes)
{
    return (transfer_lead(host_address) + bytes + TRANSFER_UNIT_BYTES - 1U) / TRANSFER_UNIT_BYTES;
}

#endif
