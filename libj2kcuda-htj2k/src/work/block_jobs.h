/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * How block jobs are made, counted and sorted, for whole images and for the code-block interface alike.
 *
 * Jobs are made in any order, and each is counted, which gives it its status, its scratch and a rank in its
 * class. Once all are counted, a job's place in the launch is the start of its class plus its rank.
 */
#ifndef J2KCUDA_WORK_BLOCK_JOBS_H
#define J2KCUDA_WORK_BLOCK_JOBS_H

#include "jobs/block_job.h"

/* The rules on bit planes. The kernels rely on them. */

/* Whether magnitudes of this many planes, and any bit after the point, fit a coefficient beside its sign. */
static inline bool planes_fit(int32_t planes, bool has_fraction)
{
    return planes + (has_fraction ? 1 : 0) <= (int32_t)MAX_BLOCK_PLANES;
}

/* Whether an HT block has room for its passes, with the cleanup pass in `plane` and refinement below it. */
static inline bool ht_passes_fit(int32_t plane, uint32_t passes)
{
    return plane >= (passes > 1 ? 1 : 0);
}

/* The same for a classic block whose first pass is in `plane`. Each plane after it takes three passes. */
static inline bool classic_passes_fit(int32_t plane, uint32_t passes)
{
    return plane >= (int32_t)((passes + 1U) / 3U);
}

/* Makes `job`, which has its width, that of an HT block. Refinement passes without bytes do not count. */
static inline void make_ht_job(struct block_job *job, int32_t plane, uint32_t cleanup_length,
                               uint32_t refinement_length, uint32_t passes)
{
    job->length = cleanup_length;
    job->refinement_length = refinement_length;
    job->passes = (uint8_t)(refinement_length > 0 ? passes : 1U);
    job->plane = (uint8_t)plane;
    job->block_class = job->width > 64   ? CLASS_HT_WIDE
                       : job->width > 32 ? CLASS_HT_64
                       : job->width > 16 ? CLASS_HT_32
                                         : CLASS_HT_16;
}

/*
 * A classic block's cost is about the symbols that it has, with a visit to a group counted as eight. Its
 * class has the cost's highest bits, as a floating-point number would.
 */
#define LEAST_COST_BITS 9U
#define COST_STEP_BITS 2U
#define COST_STEPS (1U << COST_STEP_BITS) /* classes in a doubling */

static inline uint32_t classic_class_cost(uint32_t block_class)
{
    const uint32_t rank = CLASS_CLASSIC_TALL - 1U - block_class;
    return (COST_STEPS + rank % COST_STEPS) << (LEAST_COST_BITS - COST_STEP_BITS + rank / COST_STEPS);
}

static inline uint32_t classic_class(const struct block_job *job)
{
    if (warp_group_count(job) > WARP_BLOCK_GROUPS)
        return CLASS_CLASSIC_TALL;
    const uint32_t estimate =
        8U * (min_u32(job->length, UINT16_MAX) + classic_group_count(job) * (job->passes + 1U));
    const uint32_t cost =
        min_u32(max_u32(estimate, 1U << LEAST_COST_BITS), classic_class_cost(CLASS_CLASSIC));
    const uint32_t top = highest_one(cost);
    const uint32_t rank =
        (top - LEAST_COST_BITS) * COST_STEPS + (cost >> (top - COST_STEP_BITS)) % COST_STEPS;
    return CLASS_CLASSIC_TALL - 1U - rank;
}

/* Makes `job`, which has its size, that of a classic block. */
static inline void make_classic_job(struct block_job *job, int32_t plane, uint32_t length,
                                    uint32_t first_segment, uint32_t passes)
{
    job->length = length;
    job->first_segment = first_segment;
    job->passes = (uint8_t)passes;
    job->plane = (uint8_t)plane;
    job->block_class = (uint8_t)classic_class(job);
}

/* All zero: no jobs yet. */
struct block_totals {
    uint64_t jobs;
    uint64_t state_units; /* of scratch */
    uint32_t class_jobs[BLOCK_CLASSES];
    bool has_refinement; /* of an HT block */
};

/* Gives a finished job the next status and the next scratch, and returns its rank in its class. */
static inline uint32_t count_block_job(struct block_totals *totals, struct block_job *job)
{
    job->status = (uint32_t)totals->jobs++;
    job->state = (uint32_t)totals->state_units;
    if (job->block_class < CLASS_CLASSIC) {
        totals->state_units += divide_up(ht_state_bytes(job), STATE_UNIT);
        totals->has_refinement |= job->passes > 1;
    } else if (job->block_class < CLASS_ZERO) {
        totals->state_units += divide_up(classic_state_bytes(job), STATE_UNIT);
    }
    return totals->class_jobs[job->block_class]++;
}

static inline void add_block_totals(struct block_totals *totals, const struct block_totals *more)
{
    totals->jobs += more->jobs;
    totals->state_units += more->state_units;
    totals->has_refinement |= more->has_refinement;
    for (uint32_t block_class = 0; block_class < BLOCK_CLASSES; block_class++)
        totals->class_jobs[block_class] += more->class_jobs[block_class];
}

/* Where each class starts among the sorted jobs. */
struct class_starts {
    uint32_t of[BLOCK_CLASSES];
};

static inline struct class_starts sort_classes(const struct block_totals *totals)
{
    struct class_starts starts = {{0}};
    for (uint32_t block_class = 1; block_class < BLOCK_CLASSES; block_class++)
        starts.of[block_class] = starts.of[block_class - 1U] + totals->class_jobs[block_class - 1U];
    return starts;
}

#endif
