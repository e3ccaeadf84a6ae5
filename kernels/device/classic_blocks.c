/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Classic (Part 1) block decoding: the serial passes, then the gathering of their bit planes. */
#include "common/classic_passes.h"
#include "device/block_threads.h"

/*
 * A thread to a block, since every symbol depends on the last. Lanes move through passes and groups in step,
 * and the host sorts blocks by length, so that those of a warp have about as many symbols to decode. Contexts
 * lie side by side in shared memory, a bank to a lane.
 */
KERNEL(j2kcuda_classic_passes, struct block_launch, BLOCK_KERNEL_THREADS)
{
    SHARED uint32_t contexts[CLASSIC_CONTEXTS * BLOCK_KERNEL_THREADS];
    SHARED union {
        struct classic_tables classic;
        struct words4 words[sizeof(struct classic_tables) / sizeof(struct words4)];
    } tables;
    share_table(tables.words, args.tables + offsetof(struct block_tables, classic), sizeof tables);

    struct block_job job;
    if (!take_serial_job(&args, &job))
        return;
    classic_decode_passes(mq_with_contexts(contexts + thread_index(), BLOCK_KERNEL_THREADS), &job,
                          job_bytes(&args, &job),
                          AT(const uint32_t, args.segment_lengths) + job.first_segment, &tables.classic,
                          AT(struct classic_group, job_state(&args, &job)));
    write_status(&args, &job, STATUS_HALF_DONE, 0);
}

/* A warp to a block and a lane to a sample of a group, so that all lanes read the same words. */
KERNEL(j2kcuda_classic_gather, struct block_launch, BLOCK_KERNEL_THREADS)
{
    struct block_job job;
    if (!take_warp_job(&args, &job))
        return;
    const struct classic_group *state = AT(const struct classic_group, job_state(&args, &job));
    for (uint32_t y = lane_index() / 8U; y < job.height; y += 4U)
        for (uint32_t x = lane_index() % 8U; x < job.width; x += 8U)
            store_coefficient(&job, x, y, classic_coefficient(&job, state, x, y));
    if (lane_index() == 0)
        complete_status(&args, &job, 0);
}
