/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Decodes HT code-blocks (ITU-T T.814) to wavelet coefficients on the GPU, for callers who parse codestreams
 * themselves. It is named after the cleanup pass, and decodes the SigProp and MagRef passes too.
 *
 *     tables_create -> submit -> poll -> finish or discard
 *
 * Jobs are checked before anything is queued, and the bytes that they point to may be anything at all: a
 * block reads only its own bytes and writes only its own area. <j2kcuda/runtime.h> lists the statuses and
 * rules that all calls share.
 */
#ifndef J2KCUDA_CLEANUP_H
#define J2KCUDA_CLEANUP_H

#include <j2kcuda/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The kernels and their lookup tables, resident on a device. Any number of threads may use them at once. */
typedef struct j2kcuda_cleanup_tables j2kcuda_cleanup_tables;

/* A queued batch. One thread at a time may use it, and it may move between threads. */
typedef struct j2kcuda_cleanup j2kcuda_cleanup;

/* Batches whose statuses come back in one transfer. One thread at a time may use it and its members. */
typedef struct j2kcuda_cleanup_group j2kcuda_cleanup_group;

/*
 * Loads the kernels and uploads the tables, which the caller releases. It is slow, so do it once. Fails as
 * j2kcuda_kernel_load() and j2kcuda_stream_upload_new() can, and with J2KCUDA_ERROR_UNAVAILABLE if the GPU or
 * its driver is too old. Any thread may call it.
 */
J2KCUDA_API j2kcuda_status j2kcuda_cleanup_tables_create(j2kcuda_context *context,
                                                         j2kcuda_cleanup_tables **tables,
                                                         j2kcuda_error *error);

/* Gives up the handle, once no other call is using it. Queued batches and groups are unaffected. */
J2KCUDA_API void j2kcuda_cleanup_tables_release(j2kcuda_cleanup_tables *tables);

enum {
    /* The block's style is vertically causal. */
    J2KCUDA_CLEANUP_CAUSAL = 1,
    /* For the irreversible path: coefficients have one bit after the point, so scale by half a step. */
    J2KCUDA_CLEANUP_FRACTION = 2
};

/*
 * One code-block. Its coefficients are 32-bit two's complement, each in the middle of the interval that the
 * decoded bits leave open, with the ROI shift undone.
 *
 * A job whose width or height is 0 writes nothing and succeeds. It needs only an `output_offset` no greater
 * than the target's size, and zeros in `reserved`.
 */
typedef struct j2kcuda_cleanup_job {
    uint64_t payload_offset;    /* Of the cleanup segment, in bytes. Below 2^32. */
    uint64_t output_offset;     /* Of the top left coefficient, in words from the start of the target. */
    uint32_t length;            /* The sum of the next two. Below 2^31. */
    uint32_t cleanup_length;    /* Fewer than 2 bytes make a malformed block. */
    uint32_t refinement_length; /* These bytes follow the cleanup segment. 0 exactly when `passes` is 1. */
    uint32_t stride;        /* Words in a row. Rows start at multiples of it; a block stays within them. */
    uint16_t width;         /* Each side is at most 1,024, */
    uint16_t height;        /* and the area at most 4,096. */
    uint8_t bit_planes;     /* Mb: the guard bits, plus the subband's exponent, less 1. */
    uint8_t roi_shift;      /* With `bit_planes`, at most 31; with a fraction bit, at most 30. */
    uint8_t skipped_planes; /* Missing MSBs, plus one for each earlier set of passes, placeholders too. */
    uint8_t passes;         /* 1: cleanup. 2: and SigProp. 3: and MagRef. */
    uint32_t flags;         /* J2KCUDA_CLEANUP_CAUSAL and J2KCUDA_CLEANUP_FRACTION. */
    uint32_t reserved[5];   /* Zero. */
} j2kcuda_cleanup_job;

/*
 * A buffer of coefficients and the jobs that write it. Jobs of one stride must cover disjoint rectangles.
 * Jobs of different strides must be disjoint from their first words to their last.
 */
typedef struct j2kcuda_cleanup_target {
    /*
     * Your buffer, aligned to 4 bytes; words that no job covers are left alone. Or NULL: a successful submit
     * then stores here a buffer from the pool, which you release, with zeros in those words.
     */
    j2kcuda_buffer *coefficients;
    size_t words;
    const j2kcuda_cleanup_job *jobs;
    size_t job_count;
    uint64_t reserved[2]; /* Zero. */
} j2kcuda_cleanup_target;

/* What to decode, and with what. */
typedef struct j2kcuda_cleanup_request {
    size_t size;
    const j2kcuda_cleanup_tables *tables;
    j2kcuda_pool *pool;              /* For working memory, statuses, and targets without a buffer. */
    j2kcuda_stream *stream;          /* The batch runs here, after whatever was queued before it. */
    j2kcuda_buffer *payload;         /* The blocks' bytes. */
    j2kcuda_cleanup_target *targets; /* Their buffers overlap neither one another nor the payload. */
    size_t target_count;
    /* Your host memory during submit, and during finish. With the call's it must fit the host cap. */
    size_t live_bytes;
    size_t live_bytes_at_finish;
    j2kcuda_cleanup_group *group; /* The group to join, or NULL. */
    size_t first_status;          /* With a group: the slot of the first job's status. */
} j2kcuda_cleanup_request;

/* Empties the description. The tables, pool, stream and payload must then be set. */
static inline void j2kcuda_cleanup_request_init(j2kcuda_cleanup_request *request)
{
    const j2kcuda_cleanup_request defaults = {
        sizeof defaults, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, NULL, 0};
    *request = defaults;
}

enum {
    J2KCUDA_CLEANUP_DECODED = 0,
    J2KCUDA_CLEANUP_MALFORMED = 1,
    J2KCUDA_CLEANUP_UNSUPPORTED = 2 /* No block that passes this release's checks gives it. */
};

/* What became of a job. Statuses are in the order of the targets, and then of their jobs. */
typedef struct j2kcuda_cleanup_status {
    uint32_t code;   /* Any but J2KCUDA_CLEANUP_DECODED is a failure, and the job's area is then undefined. */
    uint32_t detail; /* For bug reports; its meaning may change between releases. */
    uint32_t reserved[2];
} j2kcuda_cleanup_status;

/*
 * Checks a batch and queues it, in a few launches however many jobs it has. The caller ends the handle by
 * finishing or discarding it, or its group. Any number of threads may call this at once.
 *
 * The description, targets and jobs are free again on return, and every handle in them may be released: the
 * batch holds what it needs. Leave the contents of the payload and the targets alone until it is over, except
 * by later work on the same stream. Wrapped memory must stay allocated as long.
 *
 * These refusals come before anything is queued. The message names the job or target at fault, if one is:
 * - J2KCUDA_ERROR_OUTPUT_TOO_SMALL: a job runs past the payload or its target, or a target past its buffer;
 * - J2KCUDA_ERROR_TOO_LARGE: an offset, a length or the whole batch is beyond the limits;
 * - J2KCUDA_ERROR_UNSUPPORTED: a job's coefficients would need more than 32 bits;
 * - J2KCUDA_ERROR_INVALID_ARGUMENT: another rule of this header is broken;
 * - J2KCUDA_ERROR_HOST_LIMIT and J2KCUDA_ERROR_DEVICE_NOMEM.
 * Later failures are those of j2kcuda_submission_end(). No failure changes the array of targets or the
 * group.
 */
J2KCUDA_API j2kcuda_status j2kcuda_cleanup_submit(const j2kcuda_cleanup_request *request,
                                                  j2kcuda_cleanup **cleanup, j2kcuda_error *error);

/* What the batch launched. Never waits. */
J2KCUDA_API j2kcuda_statistics j2kcuda_cleanup_statistics(const j2kcuda_cleanup *cleanup);

/* How many of the pool's buffers the handle owns, its status buffer included. Never waits. */
J2KCUDA_API size_t j2kcuda_cleanup_resource_count(const j2kcuda_cleanup *cleanup);

/* Tells, without waiting, whether the batch is over. A failed query quarantines. The handle stays valid. */
J2KCUDA_API j2kcuda_status j2kcuda_cleanup_poll(j2kcuda_cleanup *cleanup, bool *done, j2kcuda_error *error);

/*
 * Ends the handle, whatever it returns. It waits for this batch and no later one, checks the statuses, and
 * gives the memory back, or abandons it if the wait failed.
 *
 * `statuses` may be NULL. Otherwise it has room for `status_count`, and gets one for each job when the result
 * is J2KCUDA_OK or J2KCUDA_ERROR_KERNEL_STATUS. `statistics` may be NULL, and is zeroed on failure. Returns:
 * - J2KCUDA_ERROR_KERNEL_STATUS, with the index, code and detail of the first job that failed. The other jobs
 *   are decoded, and the context and pool stay usable;
 * - J2KCUDA_ERROR_OUTPUT_TOO_SMALL if `statuses` is too short;
 * - J2KCUDA_ERROR_HOST_LIMIT if `live_bytes_at_finish` and 16 bytes a job exceed the host cap;
 * - J2KCUDA_ERROR_INVALID_ARGUMENT for a group's member that has jobs. It leaves the group unchecked;
 * - the failure of the wait or of a free, alone or combined with one of those as j2kcuda_submission_end()
 *   describes.
 */
J2KCUDA_API j2kcuda_status j2kcuda_cleanup_finish(j2kcuda_cleanup *cleanup, j2kcuda_cleanup_status *statuses,
                                                  size_t status_count, j2kcuda_statistics *statistics,
                                                  j2kcuda_error *error);

/* Ends the handle likewise, but checks and reports nothing. A member leaves its group. Accepts NULL. */
J2KCUDA_API void j2kcuda_cleanup_discard(j2kcuda_cleanup *cleanup);

/*
 * Makes a group with `slots` statuses from the pool, which the caller finishes or discards. A member takes a
 * slot a job from its `first_status` on, which must lie at or after the end of the member before; there may
 * be gaps. Members may be on different streams. Fails as j2kcuda_pool_checkout() can, and with
 * J2KCUDA_ERROR_TOO_LARGE. Any thread may call it.
 */
J2KCUDA_API j2kcuda_status j2kcuda_cleanup_group_create(const j2kcuda_cleanup_tables *tables,
                                                        j2kcuda_pool *pool, size_t slots,
                                                        j2kcuda_cleanup_group **group, j2kcuda_error *error);

/*
 * Ends the group and the handles of all its members, whatever it returns, as j2kcuda_cleanup_finish() ends
 * one batch. `statuses` and a failed job's index go by slot; `statuses` needs room for every slot, and those
 * of no member are left alone. The host cap is checked from the largest `live_bytes_at_finish`. `statistics`
 * are the members' together.
 */
J2KCUDA_API j2kcuda_status j2kcuda_cleanup_group_finish(j2kcuda_cleanup_group *group,
                                                        j2kcuda_cleanup_status *statuses, size_t status_count,
                                                        j2kcuda_statistics *statistics, j2kcuda_error *error);

/* Ends the group and its members likewise, but checks and reports nothing. Accepts NULL. */
J2KCUDA_API void j2kcuda_cleanup_group_discard(j2kcuda_cleanup_group *group);

#ifdef __cplusplus
}
#endif

#endif
