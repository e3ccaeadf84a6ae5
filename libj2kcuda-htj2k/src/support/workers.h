/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoder's threads. They help with parallel loops, which any number of callers may run at once. */
#ifndef J2KCUDA_SUPPORT_WORKERS_H
#define J2KCUDA_SUPPORT_WORKERS_H

#include <j2kcuda/error.h>

struct workers;
struct loop;

/* `worker` is 0 for the loop's caller, and below the number of threads. A worker runs one task at a time. */
typedef void worker_task(void *shared, size_t index, uint32_t worker);

/* What a thread does when it has no task. Under a CPU quota, time spent spinning is taken from the work. */
enum idling {
    SPIN_FIRST,
    SLEEP_AT_ONCE
};

/* `threads` counts the caller. */
j2kcuda_status j2kcuda_workers_create(uint32_t threads, enum idling idling, struct workers **workers,
                                      j2kcuda_error *error);
void j2kcuda_workers_destroy(struct workers *workers);

/* Calls `task` for each index below `count`, and returns when all have run. */
void j2kcuda_workers_run(struct workers *workers, size_t count, worker_task *task, void *shared);

enum urgency {
    URGENT,
    IN_SPARE_TIME
};

/*
 * Starts such a loop, and leaves the caller free until it finishes it. NULL is a loop that has already run.
 */
struct loop *j2kcuda_workers_start(struct workers *workers, enum urgency urgency, size_t count,
                                   worker_task *task, void *shared);
void j2kcuda_workers_finish(struct workers *workers, struct loop *loop);

/* Runs the tasks in order on the calling thread, as worker 0. */
void j2kcuda_run_alone(size_t count, worker_task *task, void *shared);

#endif
