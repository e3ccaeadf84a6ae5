/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Runs one block job of any class on the CPU. */
#include "backend/cpu/stages.h"
#include "common/ht_wide.h"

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
    struct block_status status = {.code = STATUS_DONE};
    if (job.block_class == CLASS_HT_WIDE)
        status.detail = ht_decode_wide(&job, AT(const uint8_t, job.data), &tables->ht, scratch->ht_state);
    else if (job.block_class < CLASS_CLASSIC)
        status.detail =
            j2kcuda_cpu_decode_ht(&job, AT(const uint8_t, job.data), &tables->ht, scratch->ht_state);
    else if (job.block_class != CLASS_ZERO)
        status = j2kcuda_cpu_decode_classic(job, &tables->classic, scratch->classic_state);
    if (status.detail)
        status.code = STATUS_MALFORMED;
    if (job.block_class == CLASS_ZERO || (status.detail && status.sound_passes == 0))
        clear_block(&job);
    AT(struct block_status, launch->statuses)[job.status] = status;
}
