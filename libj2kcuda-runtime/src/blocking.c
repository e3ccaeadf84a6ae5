/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The calls that wait for their own work. */
#include "relay.h"
#include "submission.h"

j2kcuda_status j2kcuda_stream_upload(j2kcuda_stream *stream, j2kcuda_buffer *target, size_t offset,
                                     const void *source, size_t size, j2kcuda_error *error)
{
    EXPECT(stream && target && (source || size == 0), error);
    TRY(j2kcuda_check_together(stream->context, target->block.context, error));
    TRY(j2kcuda_buffer_check_range(target, offset, size, error));
    return size > 0 ? j2kcuda_relay_upload(stream, target, offset, source, size, error) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_stream_upload_new(j2kcuda_stream *stream, const void *source, size_t size,
                                         j2kcuda_buffer **buffer, j2kcuda_error *error)
{
    if (buffer)
        *buffer = NULL;
    EXPECT(stream && buffer && (source || size == 0), error);

    j2kcuda_buffer *created = NULL;
    TRY(j2kcuda_buffer_create(stream->context, size, &created, error));
    const j2kcuda_status status = j2kcuda_stream_upload(stream, created, 0, source, size, error);
    if (status == J2KCUDA_OK) {
        *buffer = created;
        return J2KCUDA_OK;
    }
    j2kcuda_error later;
    return j2kcuda_after_release(status, error, j2kcuda_buffer_free(created, &later), &later);
}

j2kcuda_status j2kcuda_stream_download(j2kcuda_stream *stream, void *target, size_t target_size,
                                       j2kcuda_buffer *source, size_t offset, size_t size,
                                       j2kcuda_error *error)
{
    EXPECT(stream && source && (target || size == 0), error);
    TRY(j2kcuda_check_together(stream->context, source->block.context, error));
    TRY(j2kcuda_buffer_check_range(source, offset, size, error));
    TRY(j2kcuda_check_range(target_size, 0, size, error));
    return size > 0 ? j2kcuda_relay_download(stream, target, source, offset, size, error) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_stream_run(j2kcuda_stream *stream, const j2kcuda_launch *launch,
                                  j2kcuda_buffer *const *buffers, size_t count, j2kcuda_error *error)
{
    EXPECT(stream && launch && (buffers || count == 0), error);
    j2kcuda_launch own;
    TRY(j2kcuda_launch_read(stream->context, &own, launch, error));
    for (size_t i = 0; i < count; i++) {
        EXPECT(buffers[i], error);
        TRY(j2kcuda_check_together(stream->context, buffers[i]->block.context, error));
    }

    j2kcuda_submission *submission = NULL;
    j2kcuda_status status = j2kcuda_submission_begin(stream, &submission, error);
    for (size_t i = 0; status == J2KCUDA_OK && i < count; i++)
        status = j2kcuda_submission_hold(submission, buffers[i], error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_launch(submission, &own, error);
    return j2kcuda_submission_end(submission, status, error);
}
