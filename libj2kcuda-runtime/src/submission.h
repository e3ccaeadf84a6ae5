/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef J2KCUDA_RUNTIME_SUBMISSION_H
#define J2KCUDA_RUNTIME_SUBMISSION_H

#include "block.h"
#include "stream.h"

struct j2kcuda_submission {
    j2kcuda_context *context;
    j2kcuda_stream *stream;
    j2kcuda_event *fence;
    bool sealed;
    bool unproved; /* The GPU may be using what is held. */
    j2kcuda_statistics statistics;
    j2kcuda_error failure; /* Its status is J2KCUDA_OK until the driver fails the submission. */

    /* Once sealed, a pool that is short of memory may visit, and the context's lock guards these. */
    j2kcuda_submission *next;
    j2kcuda_submission **link; /* What points to this one in the context's list of the sealed. */
    size_t users;              /* The owner, and visitors. */
    struct j2kcuda_block **held;
    size_t held_count;
    size_t held_capacity;
};

/* Checks that more may be queued. */
j2kcuda_status j2kcuda_submission_check_open(j2kcuda_submission *submission, j2kcuda_error *error);

/* Holds a block for a submission that is open. */
j2kcuda_status j2kcuda_submission_add_hold(j2kcuda_submission *submission, struct j2kcuda_block *block,
                                           j2kcuda_error *error);

/*
 * Takes the status of a driver call that queued work and reported into `submission->failure`. After a failure
 * it seeks proof for what may be running, and passes the outcome on.
 */
j2kcuda_status j2kcuda_submission_queued(j2kcuda_submission *submission, j2kcuda_status status,
                                         j2kcuda_error *error);

/* Makes a driver call that adds work to the submission's stream. */
#define QUEUE(call, submission, function, arguments, error)                                                  \
    j2kcuda_submission_queued(                                                                               \
        submission,                                                                                          \
        CALL(call, (submission)->context, CALL_REQUEST, function, arguments, &(submission)->failure), error)

/* Copies the caller's description to `launch`, and checks it for a stream of `context`. */
j2kcuda_status j2kcuda_launch_read(const j2kcuda_context *context, j2kcuda_launch *launch,
                                   const j2kcuda_launch *given, j2kcuda_error *error);

/* Ends the holds that finished submissions have on the pool's deferred buffers. */
j2kcuda_status j2kcuda_submissions_collect(j2kcuda_pool *pool, j2kcuda_error *error);

#endif
