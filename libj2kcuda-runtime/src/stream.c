/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The runtime's own streams. */
#include "stream.h"

#include "call.h"

#include <stdlib.h>

static j2kcuda_status create_handle(j2kcuda_context *context, int32_t priority, j2kcuda_cu_stream *handle,
                                    j2kcuda_error *error)
{
    struct j2kcuda_call call;
    if (priority == 0) {
        (void)CALL(&call, context, CALL_REQUEST, cuStreamCreate, (handle, J2KCUDA_CU_STREAM_NON_BLOCKING),
                   error);
    } else {
        NEED_FUNCTION(context, cuStreamCreateWithPriority, error);
        (void)CALL(&call, context, CALL_REQUEST, cuStreamCreateWithPriority,
                   (handle, J2KCUDA_CU_STREAM_NON_BLOCKING, priority), error);
    }
    return j2kcuda_call_created(&call, *handle != NULL, 0, error);
}

j2kcuda_status j2kcuda_stream_create(j2kcuda_context *context, j2kcuda_stream **stream, j2kcuda_error *error)
{
    return j2kcuda_stream_create_with_priority(context, 0, stream, error);
}

j2kcuda_status j2kcuda_stream_create_with_priority(j2kcuda_context *context, int32_t priority,
                                                   j2kcuda_stream **stream, j2kcuda_error *error)
{
    if (stream)
        *stream = NULL;
    EXPECT(context && stream, error);
    j2kcuda_stream *const created = calloc(1, sizeof *created);
    if (!created)
        return j2kcuda_no_memory(error, sizeof *created);

    const j2kcuda_status status = create_handle(context, priority, &created->handle, error);
    if (status != J2KCUDA_OK) {
        free(created);
        return status;
    }
    created->context = j2kcuda_context_retain(context);
    atomic_init(&created->references, 1);
    *stream = created;
    return J2KCUDA_OK;
}

j2kcuda_stream *j2kcuda_stream_reference(j2kcuda_stream *stream)
{
    atomic_fetch_add_explicit(&stream->references, 1, memory_order_relaxed);
    return stream;
}

void j2kcuda_stream_unreference(j2kcuda_stream *stream)
{
    if (atomic_fetch_sub(&stream->references, 1) != 1)
        return;
    struct j2kcuda_call call;
    (void)CALL(&call, stream->context, CALL_RELEASE, cuStreamDestroy_v2, (stream->handle), NULL);
    (void)j2kcuda_call_released(&call, 0);
    j2kcuda_context_release(stream->context);
    free(stream);
}

void j2kcuda_stream_release(j2kcuda_stream *stream)
{
    if (!stream || j2kcuda_process_is_forked())
        return;
    /* If the wait fails, the quarantine keeps the stream from being destroyed. */
    (void)j2kcuda_stream_synchronize(stream, NULL);
    j2kcuda_stream_unreference(stream);
}

j2kcuda_status j2kcuda_stream_synchronize(j2kcuda_stream *stream, j2kcuda_error *error)
{
    EXPECT(stream, error);
    j2kcuda_context *const context = stream->context;
    struct j2kcuda_call call;
    TRY(CALL(&call, context, CALL_WAIT, cuStreamSynchronize, (stream->handle), error));
    j2kcuda_count(context, &context->diagnostics.stream_waits);
    return J2KCUDA_OK;
}

j2kcuda_cu_stream j2kcuda_stream_handle(const j2kcuda_stream *stream)
{
    return stream ? stream->handle : NULL;
}

j2kcuda_context *j2kcuda_stream_context(const j2kcuda_stream *stream)
{
    return stream ? stream->context : NULL;
}
