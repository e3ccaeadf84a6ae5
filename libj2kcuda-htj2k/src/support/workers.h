/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoder's threads. They run parallel loops, in which the caller works too. */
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
 * Loops that run while the caller does something else. The two in the foreground take turns, so that threads
 * move on to one while the last tasks of the other end. The background gets the time that is left.
 */
enum loop_name {
    LOOP_EVEN, /* also the one that j2kcuda_workers_run() uses */
    LOOP_ODD,
    LOOP_BACKGROUND,
    LOOP_COUNT
};

/* Finish a loop before starting it again: that runs whatever is left of it, if anything. */
void j2kcuda_workers_start(struct workers *workers, enum loop_name name, size_t count, worker_task *task,
                           void *shared);
void j2kcuda_workers_finish(struct workers *workers, enum loop_name name);

#endif
