/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Streams and the events that order them. */
#include "fakecuda/internal.h"

enum {
    MOST_URGENT = -5
};

static struct object *default_stream(struct object *context, bool legacy)
{
    const uint64_t thread = legacy ? 0 : this_thread();
    struct object *stream = NULL;
    for (size_t i = 0; (stream = object_by_index(i)) != NULL; i++)
        if (stream->kind == DEFAULT_STREAM && stream->owner == context && stream->stream.thread == thread)
            return stream;
    stream = object_create(DEFAULT_STREAM, new_handle(), 0, context);
    stream->stream.blocking = true;
    stream->stream.legacy = legacy;
    stream->stream.thread = thread;
    return stream;
}

static struct object *green_stream(const void *handle)
{
    struct object *stream = object_at(as_handle(handle));
    return stream && stream->kind == STREAM && stream->owner->context.green ? stream : NULL;
}

int stream_find(const void *handle, struct object **stream)
{
    if (as_handle(handle) > CU_PER_THREAD_STREAM)
        return object_find_own(STREAM, as_handle(handle), stream);
    struct object *context = NULL;
    TRY(current_context(&context));
    *stream = default_stream(context, as_handle(handle) != CU_PER_THREAD_STREAM);
    return capture_check_stream(*stream, false);
}

int stream_wait(struct object *stream)
{
    TRY(capture_check_stream(stream, true));
    work_finish(work_last(stream));
    return stream->owner->context.sticky_error;
}

static int create(enum kind kind, void **handle, unsigned flags)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    struct object *object = object_create(kind, new_handle(), 0, context);
    if (kind == STREAM)
        object->stream.blocking = !(flags & CU_NON_BLOCKING);
    else
        object->event.timed = !(flags & CU_DISABLE_TIMING);
    *handle = as_pointer(object->handle);
    return CU_OK;
}

static int create_with_priority(void **handle, unsigned flags, int priority)
{
    TRY(create(STREAM, handle, flags));
    const int capped = priority < MOST_URGENT ? MOST_URGENT : priority;
    object_at(as_handle(*handle))->stream.priority = capped > 0 ? 0 : capped;
    return CU_OK;
}

static int get_priority(const void *handle, int *priority)
{
    struct object *stream = NULL;
    TRY(stream_find(handle, &stream));
    *priority = stream->stream.priority;
    return CU_OK;
}

static int create_in_green_context(void **handle, const void *context_handle)
{
    struct object *context = object_at(as_handle(context_handle));
    if (!context || context->kind != OWNED_CONTEXT || !context->context.green)
        return violation(CU_INVALID_CONTEXT, "dead or unknown green context");
    *handle = as_pointer(object_create(STREAM, new_handle(), 0, context)->handle);
    return CU_OK;
}

static int get_green_context(const void *handle, void **context)
{
    const struct object *stream = green_stream(handle);
    *context = stream ? as_pointer(stream->owner->handle) : NULL;
    return CU_OK;
}

static int destroy(enum kind kind, const void *handle)
{
    struct object *object = NULL;
    TRY(object_find_own(kind, as_handle(handle), &object));
    object_release(object);
    return CU_OK;
}

static int poll_result(const struct object *object, bool done)
{
    return done ? object->owner->context.sticky_error : CU_NOT_READY;
}

static int await_stream(const void *handle, bool polling)
{
    struct object *stream = NULL;
    TRY(stream_find(handle, &stream));
    TRY(capture_check_stream(stream, true));
    TRY(capture_check_unsafe_call());
    return polling ? poll_result(stream, work_poll(work_last(stream), &stream->stream.polls))
                   : stream_wait(stream);
}

static int await_event(const void *handle, bool polling)
{
    struct object *event = NULL;
    TRY(object_find_own(EVENT, as_handle(handle), &event));
    if (event->event.captured)
        return CU_CAPTURED_EVENT;
    TRY(capture_check_unsafe_call());
    if (!polling)
        work_finish(event->event.marker);
    return poll_result(event, work_poll(event->event.marker, &event->event.polls));
}

static int record(const void *event_handle, const void *stream_handle)
{
    struct object *event = NULL;
    struct object *stream = NULL;
    TRY(object_find_own(EVENT, as_handle(event_handle), &event));
    TRY(stream_find(stream_handle, &stream));
    event->event.marker = work_submit(stream, new_record(sizeof(struct work)));
    event->event.captured = stream->stream.capture != NOT_CAPTURING;
    event->event.polls = 0;
    return CU_OK;
}

static int order_after(const void *stream_handle, const void *event_handle)
{
    struct object *stream = NULL;
    TRY(stream_find(stream_handle, &stream));
    const struct object *event = object_at(as_handle(event_handle)); /* may be another context's */
    if (!event || event->kind != EVENT)
        return violation(CU_INVALID_HANDLE, "dead or unknown event");
    struct work *work = new_record(sizeof *work);
    work->awaited = event->event.marker;
    (void)work_submit(stream, work);
    return CU_OK;
}

static int get_context(const void *handle, void **result)
{
    struct object *context = NULL;
    const struct object *stream = object_at(as_handle(handle));
    if (as_handle(handle) <= CU_PER_THREAD_STREAM)
        TRY(current_context(&context));
    else if (stream && stream->kind == STREAM)
        context = stream->owner;
    else
        return violation(CU_INVALID_HANDLE, "dead or unknown stream");
    *result = as_pointer(context->handle);
    return CU_OK;
}

static int check_timed(const void *handle)
{
    struct object *event = NULL;
    TRY(object_find_own(EVENT, as_handle(handle), &event));
    if (!event->event.timed || event->event.marker.number == 0)
        return CU_INVALID_HANDLE;
    return work_is_done(event->event.marker) ? CU_OK : CU_NOT_READY;
}

static int get_elapsed(float *milliseconds, const void *start, const void *end)
{
    TRY(check_timed(start));
    TRY(check_timed(end));
    *milliseconds = settings.elapsed_ms;
    return CU_OK;
}

int cuStreamCreate(void **stream, unsigned flags)
{
    return CALL_MAKING(stream, create(STREAM, stream, flags));
}

int cuStreamCreateWithPriority(void **stream, unsigned flags, int priority)
{
    return CALL_MAKING(stream, create_with_priority(stream, flags, priority));
}

int cuStreamGetPriority(void *stream, int *priority)
{
    return CALL(get_priority(stream, priority));
}

int cuGreenCtxStreamCreate(void **stream, void *context, unsigned flags, int priority)
{
    (void)priority;
    return CALL_MAKING(stream, flags == CU_NON_BLOCKING ? create_in_green_context(stream, context)
                                                        : CU_INVALID_VALUE);
}

int cuStreamGetGreenCtx(void *stream, void **context)
{
    return CALL(get_green_context(stream, context));
}

int cuStreamDestroy_v2(void *stream)
{
    return CALL(destroy(STREAM, stream));
}

int cuStreamQuery(void *stream)
{
    return CALL(await_stream(stream, true));
}

int cuStreamSynchronize(void *stream)
{
    return CALL(await_stream(stream, false));
}

int cuStreamWaitEvent(void *stream, void *event, unsigned flags)
{
    return CALL(flags ? CU_INVALID_VALUE : order_after(stream, event));
}

int cuStreamGetCtx(void *stream, void **context)
{
    return CALL(get_context(stream, context));
}

int cuEventCreate(void **event, unsigned flags)
{
    return CALL_MAKING(event, create(EVENT, event, flags));
}

int cuEventDestroy_v2(void *event)
{
    return CALL(destroy(EVENT, event));
}

int cuEventRecord(void *event, void *stream)
{
    return CALL(record(event, stream));
}

int cuEventQuery(void *event)
{
    return CALL(await_event(event, true));
}

int cuEventSynchronize(void *event)
{
    return CALL(await_event(event, false));
}

int cuEventElapsedTime(float *milliseconds, void *start, void *end)
{
    return CALL(get_elapsed(milliseconds, start, end));
}
