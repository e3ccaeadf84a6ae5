/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Queued work. A submission is a run of copies, fills and launches on one stream, the memory that they use,
 * and a fence behind them. <j2kcuda/runtime.h> lists the statuses and rules that all calls share.
 *
 *     begin -> hold, upload, fill, launch, download ... -> seal -> poll, wait -> finish, end or discard
 *
 * Success from a queueing call means only "submitted". Held memory is not reused or freed, even if its handle
 * is released, until the work is proved complete; without proof it is abandoned. To read a download, keep
 * your handle to the pinned block and wait first.
 *
 * A call refused for its arguments or for memory leaves the submission as it was. When the driver fails one,
 * it waits for the stream before returning, and the submission is failed: every later call returns the same
 * error. Either way, end it with j2kcuda_submission_end().
 *
 * One thread at a time may use a submission, and it may move between threads. Once a context is warm, nothing
 * here allocates.
 */
#ifndef J2KCUDA_SUBMISSION_H
#define J2KCUDA_SUBMISSION_H

#include <j2kcuda/buffer.h>
#include <j2kcuda/kernel.h>
#include <j2kcuda/pinned.h>
#include <j2kcuda/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_submission j2kcuda_submission;

/* Starts a submission, which the caller must end. It keeps the stream alive, and already has its fence. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_begin(j2kcuda_stream *stream, j2kcuda_submission **submission,
                                                    j2kcuda_error *error);

/*
 * Holds memory that a kernel will use; call it before the launch. Copies and fills hold their own operands.
 * Any number of submissions may hold the same memory.
 */
J2KCUDA_API j2kcuda_status j2kcuda_submission_hold(j2kcuda_submission *submission, j2kcuda_buffer *buffer,
                                                   j2kcuda_error *error);
J2KCUDA_API j2kcuda_status j2kcuda_submission_hold_pinned(j2kcuda_submission *submission,
                                                          j2kcuda_pinned *block, j2kcuda_error *error);

/*
 * Queues a copy to the device. Leave the source alone until proof. This and the other copies and fills check
 * their ranges as j2kcuda_buffer_check_range() does, and do nothing more when the size is 0.
 */
J2KCUDA_API j2kcuda_status j2kcuda_submission_upload(j2kcuda_submission *submission, j2kcuda_buffer *target,
                                                     size_t target_offset, j2kcuda_pinned *source,
                                                     size_t source_offset, size_t size, j2kcuda_error *error);

/*
 * Queues a copy from ordinary memory, which is free again on return. Fails as j2kcuda_pinned_checkout() can.
 */
J2KCUDA_API j2kcuda_status j2kcuda_submission_stage(j2kcuda_submission *submission, j2kcuda_buffer *target,
                                                    size_t target_offset, const void *source, size_t size,
                                                    j2kcuda_error *error);

/* Queues a copy from the device. The target is valid after proof. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_download(j2kcuda_submission *submission, j2kcuda_pinned *target,
                                                       size_t target_offset, j2kcuda_buffer *source,
                                                       size_t source_offset, size_t size,
                                                       j2kcuda_error *error);

/* The same, counted in the diagnostics as a status download too. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_download_status(j2kcuda_submission *submission,
                                                              j2kcuda_pinned *target, size_t target_offset,
                                                              j2kcuda_buffer *source, size_t source_offset,
                                                              size_t size, j2kcuda_error *error);

/* Queues a copy within the device. Ranges that overlap are J2KCUDA_ERROR_INVALID_ARGUMENT. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_copy(j2kcuda_submission *submission, j2kcuda_buffer *target,
                                                   size_t target_offset, j2kcuda_buffer *source,
                                                   size_t source_offset, size_t size, j2kcuda_error *error);

/* One end of a copy of rows: a buffer or a pinned block, with NULL for the other. */
typedef struct j2kcuda_rows {
    j2kcuda_buffer *buffer;
    j2kcuda_pinned *pinned;
    size_t offset; /* Of the first row, in bytes. */
    size_t pitch;  /* From one row's start to the next's: at least the width, and below 2^31. */
} j2kcuda_rows;

/*
 * Queues a copy of `height` rows of `width` bytes, to, from or within the device. The bytes between rows are
 * left alone. Two pinned ends are J2KCUDA_ERROR_INVALID_ARGUMENT, and so are ends whose ranges overlap,
 * unless their pitches are equal and their columns are apart.
 */
J2KCUDA_API j2kcuda_status j2kcuda_submission_copy_rows(j2kcuda_submission *submission,
                                                        const j2kcuda_rows *target,
                                                        const j2kcuda_rows *source, size_t width,
                                                        size_t height, j2kcuda_error *error);

/* Queues a fill of `size` bytes. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_fill(j2kcuda_submission *submission, j2kcuda_buffer *target,
                                                   size_t offset, uint8_t value, size_t size,
                                                   j2kcuda_error *error);

/* Queues a fill of `count` 32-bit words, from a byte offset that gives an address divisible by 4. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_fill_words(j2kcuda_submission *submission,
                                                         j2kcuda_buffer *target, size_t offset,
                                                         uint32_t value, size_t count, j2kcuda_error *error);

/* Queues a launch. Dimensions out of range are J2KCUDA_ERROR_INVALID_ARGUMENT. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_launch(j2kcuda_submission *submission,
                                                     const j2kcuda_launch *launch, j2kcuda_error *error);

/*
 * Records the fence; queueing more is then J2KCUDA_ERROR_INVALID_ARGUMENT. Poll, wait and finish seal if you
 * have not, but then they also cover whatever others have put on the stream since. Sealing again does
 * nothing.
 */
J2KCUDA_API j2kcuda_status j2kcuda_submission_seal(j2kcuda_submission *submission, j2kcuda_error *error);

/* Tells, without waiting, whether the work is proved complete. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_poll(j2kcuda_submission *submission, bool *done,
                                                   j2kcuda_error *error);

/* Waits for this submission's fence, and no later work. J2KCUDA_OK is proof; a failed wait quarantines. */
J2KCUDA_API j2kcuda_status j2kcuda_submission_wait(j2kcuda_submission *submission, j2kcuda_error *error);

/* What has been launched so far. Never waits. */
J2KCUDA_API j2kcuda_statistics j2kcuda_submission_statistics(const j2kcuda_submission *submission);

/*
 * Ends the submission, whatever it returns: waits unless there is proof already, then lets go of the held
 * memory, or abandons it if the wait failed. Returns the first failure of the work, the wait or a free. NULL
 * is J2KCUDA_OK.
 */
J2KCUDA_API j2kcuda_status j2kcuda_submission_finish(j2kcuda_submission *submission, j2kcuda_error *error);

/*
 * Ends it likewise after a failure, yours or the runtime's, which `status` and `error` describe. Returns:
 * - that failure, if the work is proved over and the memory was let go, or if `submission` is NULL;
 * - J2KCUDA_ERROR_RELEASE_FAILED, with both failures, if a free failed;
 * - J2KCUDA_ERROR_COMPLETION_FAILED, with both, if the wait failed;
 * - if quarantine forbade the wait: a driver, poisoned or compound failure as it is, and any other as the
 *   `primary` of a J2KCUDA_ERROR_POISONED.
 * The error's two flags then tell how things stand. With J2KCUDA_OK as `status`, this is
 * j2kcuda_submission_finish(), so one call can end every path.
 */
J2KCUDA_API j2kcuda_status j2kcuda_submission_end(j2kcuda_submission *submission, j2kcuda_status status,
                                                  j2kcuda_error *error);

/* Ends it likewise, waiting if need be, and reports nothing. */
J2KCUDA_API void j2kcuda_submission_discard(j2kcuda_submission *submission);

/*
 * The calls below wait for their work: J2KCUDA_OK is proof, and failures are those of
 * j2kcuda_submission_end(). Any number of threads may make them at once.
 *
 * Host memory may be of any kind and size. It passes in parts through at most 4 MiB of the pinned pool, or
 * less if the budget is short, and the GPU never touches it. After a failure, the target may be partly
 * written.
 */

/* Copies `size` bytes to the device. */
J2KCUDA_API j2kcuda_status j2kcuda_stream_upload(j2kcuda_stream *stream, j2kcuda_buffer *target,
                                                 size_t offset, const void *source, size_t size,
                                                 j2kcuda_error *error);

/* Makes a plain buffer that holds a copy of `source`. The caller releases it. */
J2KCUDA_API j2kcuda_status j2kcuda_stream_upload_new(j2kcuda_stream *stream, const void *source, size_t size,
                                                     j2kcuda_buffer **buffer, j2kcuda_error *error);

/* Copies `size` bytes from the device into the `target_size` bytes at `target`. */
J2KCUDA_API j2kcuda_status j2kcuda_stream_download(j2kcuda_stream *stream, void *target, size_t target_size,
                                                   j2kcuda_buffer *source, size_t offset, size_t size,
                                                   j2kcuda_error *error);

/* Runs a kernel that uses the `count` buffers listed. */
J2KCUDA_API j2kcuda_status j2kcuda_stream_run(j2kcuda_stream *stream, const j2kcuda_launch *launch,
                                              j2kcuda_buffer *const *buffers, size_t count,
                                              j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
