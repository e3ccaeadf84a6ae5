/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Runs one block job of any class on the CPU. */
#include "backend/cpu/stages.h"

#include <string.h>

static void clear_block(const struct block_job *job)
{
    const size_t bytes = coefficient_bytes(job->format);
    for (size_t y = 0; y < job->height; y++)
        memset(AT(uint8_t, job->output) + y * job->stride * bytes, 0, job->width * bytes);
}

void j2kcuda_cpu_decode_block(const struct grid_launch *launch, const struct block_tables *tables,
                              uint32_t index, struct cpu_scratch *scratch)
{
    const struct block_job job = job_of_block(launch, index);
    uint32_t faults = 0;
    if (job.block_class == CLASS_ZERO)
        clear_block(&job);
    else if (job.block_class < CLASS_CLASSIC)
        faults = j2kcuda_cpu_decode_ht(&job, AT(const uint8_t, job.data), &tables->ht, scratch->ht_state);
    else
        j2kcuda_cpu_decode_classic(job, &tables->classic, scratch->classic_state);
    struct block_status *statuses = AT(struct block_status, launch->statuses);
    statuses[job.status] =
        (struct block_status){.code = faults ? STATUS_MALFORMED : STATUS_DONE, .detail = faults};
}
