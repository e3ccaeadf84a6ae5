/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Slices that are planned at the same time, a plan to a task, and then go to the pipeline together. */
#ifndef J2KCUDA_DECODE_GROUP_H
#define J2KCUDA_DECODE_GROUP_H

#include "decode/slice_plan.h"
#include "decode/workspace.h"
#include "support/workers.h"

#define GROUP_SLICES 512U

struct plan_result {
    const struct planned_slice *slice;
    j2kcuda_status status;
    const j2kcuda_error *error; /* NULL on success, or if there was no memory for it */
    struct cost cost;
};

struct planned_slice {
    struct slice slice;
    size_t image; /* its number in the batch */
    size_t first_plan;
    struct cost cost; /* set by j2kcuda_group_result() */
    bool is_dropped;
};

struct group {
    struct workspace *workspace;
    uint32_t number; /* of the workers' arenas for its plans */
    struct unit_shape shape;
    bool needs_states; /* of blocks, in its pieces */
    struct planned_slice *slices;
    size_t slice_count, slice_capacity, plan_count;
    uint64_t planning_bytes;
    struct plan *plans;
    struct plan_result *results;                 /* NULL if there was no memory for the plans */
    _Atomic(const struct plan_result *) failure; /* any that there has been, or NULL */
};

/* Returns false if there is no memory for it. */
bool j2kcuda_group_add(struct group *group, const struct slice *slice, size_t image);

/* Prepares for j2kcuda_plan_task(), which shares the group, and returns the number of tasks. */
size_t j2kcuda_group_prepare(struct group *group);
void j2kcuda_plan_task(void *shared, size_t index, uint32_t worker);

/* The first failure among a slice's plans, else the first that is PARTIAL, else OK. */
struct plan_result j2kcuda_group_result(const struct group *group, struct planned_slice *slice);

/* Drops its slices and plans. */
void j2kcuda_group_empty(struct group *group);

#endif
