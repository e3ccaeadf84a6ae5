/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The handles of the code-block interface, and the steps of ending one, which batches and groups share. */
#ifndef J2KCUDA_CODEBLOCKS_HANDLES_H
#define J2KCUDA_CODEBLOCKS_HANDLES_H

#include "backend/gpu/launch.h"
#include "support/basics.h"

#include <j2kcuda/cleanup.h>

struct j2kcuda_cleanup_tables {
    struct kernel_set kernels;
    j2kcuda_stream *stream; /* no batch runs here, so a group's readback is never behind one */
};

struct j2kcuda_cleanup {
    j2kcuda_context *context;
    j2kcuda_submission *submission; /* NULL if there was nothing to queue */
    j2kcuda_buffer *statuses;       /* NULL without jobs, and in a group */
    j2kcuda_buffer *working;        /* the jobs, then their scratch */
    j2kcuda_pinned *staging;        /* takes the jobs up, and then brings `statuses` back */
    size_t job_count;
    size_t live_bytes_at_finish;
    const char *kernel_name;

    j2kcuda_cleanup_group *group;
    j2kcuda_cleanup *next_member;
    size_t first_status;
};

struct j2kcuda_cleanup_group {
    j2kcuda_context *context;
    j2kcuda_submission *readback; /* begun with the group, which keeps the tables' stream alive */
    j2kcuda_buffer *statuses;
    j2kcuda_pinned *host_statuses;
    size_t slots;
    size_t slots_passed; /* where the latest span ends */
    j2kcuda_cleanup *members;
    j2kcuda_cleanup **members_end;
};

/* Checks that `other` is healthy, and the same driver context as `context`. */
j2kcuda_status j2kcuda_cleanup_check_context(const j2kcuda_context *context, const j2kcuda_context *other,
                                             j2kcuda_error *error);

/* Checks that the caller's array, if there is one, has room for `needed` statuses. */
j2kcuda_status j2kcuda_cleanup_check_room(const j2kcuda_cleanup_status *statuses, size_t status_count,
                                          size_t needed, j2kcuda_error *error);

/* Checks that `count` statuses on the host, on top of `live_bytes`, fit the context's cap. */
j2kcuda_status j2kcuda_cleanup_charge_statuses(const j2kcuda_context *context, size_t live_bytes,
                                               size_t count, j2kcuda_error *error);

/* Waits for the batch. Returns only how that went. */
j2kcuda_status j2kcuda_cleanup_wait(j2kcuda_cleanup *cleanup, j2kcuda_error *error);

/*
 * Copies the batch's span of `read_back` to the same slots of `statuses`, which may be NULL. Returns `status`
 * if that is a failure already, and otherwise the first job's that failed.
 */
j2kcuda_status j2kcuda_cleanup_report(const j2kcuda_cleanup *cleanup, const j2kcuda_pinned *read_back,
                                      j2kcuda_cleanup_status *statuses, j2kcuda_status status,
                                      j2kcuda_error *error);

/* Takes the batch out of its group and frees it. Adds to the outcome as j2kcuda_submission_end() does. */
j2kcuda_status j2kcuda_cleanup_end(j2kcuda_cleanup *cleanup, j2kcuda_status status, j2kcuda_error *error);

void j2kcuda_cleanup_group_join(j2kcuda_cleanup_group *group, j2kcuda_cleanup *member);
void j2kcuda_cleanup_group_leave(j2kcuda_cleanup *member);

#endif
