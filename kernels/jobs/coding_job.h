/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What the host tells the HT block coder, and what that gives back. The coder takes its blocks from grids,
 * and writes its results straight into the piece's host memory.
 */
#ifndef J2KCUDA_KERNELS_JOBS_CODING_JOB_H
#define J2KCUDA_KERNELS_JOBS_CODING_JOB_H

#include "jobs/grid_job.h"

enum coded_status {
    CODED_NOT_RUN, /* as the host presets it */
    CODED_DONE,
    CODED_OVERFLOW /* a magnitude is beyond the subband's bit planes */
};

#define MOST_CLEANUP_BYTES 65534U
#define MOST_REFINEMENT_BYTES 2046U

struct ALIGNED(16) coded_block {
    uint64_t bytes;  /* address of the cleanup segment, which the refinement segment follows */
    uint32_t length; /* of the cleanup segment; 0 if the block is left out */
    uint32_t refinement_length : 16;
    uint32_t plane : 8; /* of the cleanup pass's lowest bit */
    uint32_t passes : 4;
    uint32_t status : 4; /* enum coded_status */
};

INLINE uint32_t coded_length(const struct coded_block *block)
{
    return block->length + block->refinement_length;
}

/* A pass without bytes does not count. */
INLINE void note_sigprop(struct coded_block *block, uint32_t length)
{
    block->refinement_length = length & 0xFFFFU;
    block->passes = length > 0 ? 2U : 1U;
}

/* The result for a block that is HT already. */
INLINE struct coded_block kept_block(const struct block_job *job)
{
    const struct coded_block block = {0,          job->length,        job->refinement_length & 0xFFFFU,
                                      job->plane, job->passes & 0xFU, CODED_DONE};
    return block;
}

/* Each block's bytes start a line, so that the link carries whole ones. */
#define CODED_LINE_BYTES 128U
#define CODING_KERNEL_THREADS 32U

struct coding_launch {
    struct grid_launch grids;
    uint64_t state; /* a block is put together in its scratch, which has as much room as its lines */
    uint64_t tables;
    uint64_t results, lines;
    uint64_t lines_taken; /* address of a 32-bit count, which starts at 0 */
    uint32_t transcodes;  /* the grids have entries, and their blocks have just been decoded */
};

/* A pair of quads has up to 30 bits of VLC, and three MEL events, which take 1.5 bits each in the long run.
 */
#define MOST_PAIR_BITS 35U
#define MOST_SIGPROP_BITS 2U /* for a sample */
#define MOST_TERMINATION_BYTES 16U

/* The most lines for a block whose cleanup magnitudes have `bits` bits. Stuffing adds one bit to fifteen. */
INLINE uint32_t most_coded_lines(uint32_t width, uint32_t height, uint32_t bits, bool has_sigprop)
{
    const uint32_t sample_bits = bits + 1U + (has_sigprop ? MOST_SIGPROP_BITS : 0U);
    const uint32_t pairs = divide_up(width, 4U) * divide_up(height, 2U);
    const uint32_t bytes = divide_up(2U * (width * height * sample_bits + pairs * MOST_PAIR_BITS), 15U);
    return divide_up(bytes + MOST_TERMINATION_BYTES, CODED_LINE_BYTES);
}

/*
 * Makes a classic block's job that of the HT block with the same coefficients. After a refinement pass, as
 * after a cleanup pass, every sample that is not 0 is known down to the same plane, so one cleanup pass says
 * it all. After a significance pass only the new samples are, and SigProp finds just those.
 */
INLINE void recast_classic_job(struct block_job *job)
{
    const bool ends_on_significance = (job->passes - 1U) % 3U == PASS_SIGNIFICANCE;
    job->top_plane = job->plane;
    job->plane = (uint8_t)(job->plane + 1U - classic_plane_count(job) + (ends_on_significance ? 1U : 0U));
    job->passes = ends_on_significance ? 2U : 1U;
}

/* The class says what to do: keep an HT block's bytes, leave an empty block out, and code any other. */
INLINE struct block_job coding_job_of_block(const struct coding_launch *launch, uint32_t block)
{
    const struct grid_job grid = *grid_of_block(&launch->grids, block);
    struct block_job job = job_in_grid(&grid, block);
    job.block_class = CLASS_CLASSIC;
    job.passes = 1;
    if (launch->transcodes) {
        take_entry(&job, &grid, block);
        if (job.block_class >= CLASS_CLASSIC && job.block_class != CLASS_ZERO)
            recast_classic_job(&job);
    }
    return job;
}

#endif
