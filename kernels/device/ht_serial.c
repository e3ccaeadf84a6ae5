/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The parts of HT block decoding that are one long chain of dependent steps: a thread to a block. */
#include "common/ht_wide.h"
#include "device/block_threads.h"

/* Each codeword's position and context depend on the one before, so the only parallelism is across blocks. */
KERNEL(j2kcuda_ht_vlc, struct block_launch, BLOCK_KERNEL_THREADS)
{
    SHARED struct ht_tables tables;
    copy_table(&tables, args.tables + offsetof(struct block_tables, ht), sizeof tables, BLOCK_KERNEL_THREADS);
    sync_block();

    struct block_job job;
    if (!take_serial_job(&args, &job))
        return;
    const uint32_t faults =
        ht_decode_quads(&job, job_bytes(&job), &tables, false, AT(struct words4, job_state(&args, &job)));
    write_status(&args, &job, STATUS_HALF_DONE, faults);
}

/* Each SigProp bit can create candidates and so move all later bits. Runs only if some block needs it. */
KERNEL(j2kcuda_ht_refine, struct block_launch, BLOCK_KERNEL_THREADS)
{
    struct block_job job;
    if (take_serial_job(&args, &job) && job.passes > 1)
        ht_decode_refinement(&job, job_bytes(&job), AT(uint32_t, job_state(&args, &job)));
}

/* All the passes of the rare wide blocks. */
KERNEL(j2kcuda_ht_wide, struct block_launch, BLOCK_KERNEL_THREADS)
{
    struct block_job job;
    if (!take_serial_job(&args, &job))
        return;
    const uint32_t faults =
        ht_decode_wide(&job, job_bytes(&job), &AT(const struct block_tables, args.tables)->ht,
                       AT(struct words4, job_state(&args, &job)));
    if (faults)
        clear_coefficients(&job, 0, 1);
    write_status(&args, &job, STATUS_DONE, faults);
}
