/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The handles of the code-block interface: what the public header keeps opaque. */
#ifndef J2KCUDA_CODEBLOCKS_HANDLES_H
#define J2KCUDA_CODEBLOCKS_HANDLES_H

#include "backend/gpu/launch.h"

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

#endif
