/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* How blocks are checked, classed and counted, for whole images and for the code-block interface alike. */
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

static inline uint8_t ht_class(uint32_t width)
{
    return width > 64 ? CLASS_HT_1024 : width > 32 ? CLASS_HT_64 : width > 16 ? CLASS_HT_32 : CLASS_HT_16;
}

/* Refinement passes without bytes do not count. */
static inline uint8_t ht_passes(uint32_t passes, uint32_t refinement_length)
{
    return (uint8_t)(refinement_length > 0 ? passes : 1U);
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

/* `shape` has only the block's size. */
static inline uint8_t classic_class(const struct block_job *shape, uint32_t length, uint32_t passes)
{
    if (warp_group_count(shape) > WARP_BLOCK_GROUPS)
        return CLASS_CLASSIC_TALL;
    const uint32_t estimate = 8U * (min_u32(length, UINT16_MAX) + classic_group_count(shape) * (passes + 1U));
    const uint32_t cost =
        min_u32(max_u32(estimate, 1U << LEAST_COST_BITS), classic_class_cost(CLASS_CLASSIC));
    const uint32_t top = highest_one(cost);
    const uint32_t rank =
        (top - LEAST_COST_BITS) * COST_STEPS + (cost >> (top - COST_STEP_BITS)) % COST_STEPS;
    return (uint8_t)(CLASS_CLASSIC_TALL - 1U - rank);
}

/* All zero: no jobs yet. */
struct block_totals {
    uint64_t jobs;
    uint64_t state_units; /* of scratch */
    uint32_t class_jobs[BLOCK_CLASSES];
    bool has_refinement; /* of an HT block */
};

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
