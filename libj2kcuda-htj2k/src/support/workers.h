/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A decoder's threads. They run a parallel loop, in which the caller works too, and one more in the
 * background.
 */
#ifndef J2KCUDA_SUPPORT_WORKERS_H
#define J2KCUDA_SUPPORT_WORKERS_H

#include <j2kcuda/error.h>

struct workers;

/* `worker` is below the number of threads, and no two tasks run at once with the same one. */
typedef void worker_task(void *shared, size_t index, uint32_t worker);

/* `threads` counts the caller. */
j2kcuda_status j2kcuda_workers_create(uint32_t threads, struct workers **workers, j2kcuda_error *error);
void j2kcuda_workers_destroy(struct workers *workers);

/* Calls `task` for each index below `count`, and returns when all have run. */
void j2kcuda_workers_run(struct workers *workers, size_t count, worker_task *task, void *shared);

/*
 * Starts a loop that the threads turn to when they have nothing else to do. Finish it before starting
 * another: that runs whatever is left of it, and does nothing if there is none.
 */
void j2kcuda_workers_start_background(struct workers *workers, size_t count, worker_task *task, void *shared);
void j2kcuda_workers_finish_background(struct workers *workers);

/* The number of cores that this thread may run on. */
uint32_t j2kcuda_usable_cores(void);

#endif
