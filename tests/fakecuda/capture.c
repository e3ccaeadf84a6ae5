/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Graph capture, as far as it restricts other calls. Captured work is thrown away. */
#include "fakecuda/internal.h"

static _Thread_local int thread_mode = CU_CAPTURE_GLOBAL;

/* Spares every other call a search. */
static bool any_capture_begun;

void captures_reset(void)
{
    thread_mode = CU_CAPTURE_GLOBAL;
    any_capture_begun = false;
}

int control_capture_mode(void)
{
    return thread_mode;
}

typedef bool conflict_test(const struct object *capturing, const struct object *context);

static struct object *find_conflict(conflict_test *conflicts, const struct object *context)
{
    struct object *object = NULL;
    for (size_t i = 0; any_capture_begun && (object = object_by_index(i)) != NULL; i++)
        if ((object->kind == STREAM || object->kind == DEFAULT_STREAM) &&
            object->stream.capture != NOT_CAPTURING && conflicts(object, context))
            return object;
    return NULL;
}

static int spoil(struct object *capturing, int code)
{
    if (!capturing)
        return CU_OK;
    capturing->stream.capture = CAPTURE_INVALIDATED;
    return code;
}

static bool forbids_unsafe_calls(const struct object *capturing, const struct object *context)
{
    (void)context;
    const int mode = capturing->stream.capture_mode;
    if (mode == CU_CAPTURE_RELAXED || thread_mode == CU_CAPTURE_RELAXED)
        return false;
    return capturing->stream.capture_thread == this_thread() ||
           (mode == CU_CAPTURE_GLOBAL && thread_mode == CU_CAPTURE_GLOBAL);
}

static bool forbids_legacy_stream(const struct object *capturing, const struct object *context)
{
    return capturing->owner == context && capturing->stream.blocking;
}

static bool forbids_context_wait(const struct object *capturing, const struct object *context)
{
    return capturing->owner == context;
}

int capture_check_unsafe_call(void)
{
    return spoil(find_conflict(forbids_unsafe_calls, NULL), CU_CAPTURE_UNSUPPORTED);
}

int capture_check_context(const struct object *context)
{
    return spoil(find_conflict(forbids_context_wait, context), CU_CAPTURE_UNSUPPORTED);
}

int capture_check_stream(struct object *stream, bool waits)
{
    if (stream->stream.legacy)
        return spoil(find_conflict(forbids_legacy_stream, stream->owner), CU_CAPTURE_IMPLICIT);
    return waits && stream->stream.capture != NOT_CAPTURING ? spoil(stream, CU_CAPTURE_UNSUPPORTED) : CU_OK;
}

static int begin_capture(const void *handle, int mode)
{
    struct object *stream = NULL;
    TRY(stream_find(handle, &stream));
    if (stream->stream.legacy)
        return CU_CAPTURE_UNSUPPORTED;
    if (stream->stream.capture != NOT_CAPTURING)
        return CU_ILLEGAL_STATE;
    stream->stream.capture = CAPTURING;
    stream->stream.capture_mode = mode;
    stream->stream.capture_thread = this_thread();
    any_capture_begun = true;
    return CU_OK;
}

static int end_capture(const void *handle, void **graph)
{
    struct object *stream = NULL;
    TRY(stream_find(handle, &stream));
    const enum capture state = stream->stream.capture;
    stream->stream.capture = NOT_CAPTURING;
    *graph = state == CAPTURING ? as_pointer(new_handle()) : NULL;
    if (state == CAPTURE_INVALIDATED)
        return CU_CAPTURE_INVALIDATED;
    return state == CAPTURING ? CU_OK : CU_ILLEGAL_STATE;
}

static int get_capture_status(const void *handle, int *status)
{
    struct object *stream = NULL;
    if (as_handle(handle) > CU_LEGACY_STREAM) {
        TRY(stream_find(handle, &stream));
        *status = (int)stream->stream.capture;
        return CU_OK;
    }
    /* Asking about the legacy stream spoils nothing. */
    struct object *context = NULL;
    TRY(current_context(&context));
    if (find_conflict(forbids_legacy_stream, context))
        return CU_CAPTURE_IMPLICIT;
    *status = NOT_CAPTURING;
    return CU_OK;
}

static int exchange_mode(int *mode)
{
    const int previous = thread_mode;
    if (*mode < CU_CAPTURE_GLOBAL || *mode > CU_CAPTURE_RELAXED)
        return CU_INVALID_VALUE;
    thread_mode = *mode;
    *mode = previous;
    return CU_OK;
}

int cuStreamBeginCapture_v2(void *stream, int mode)
{
    return CALL(begin_capture(stream, mode));
}

int cuStreamEndCapture(void *stream, void **graph)
{
    return CALL(end_capture(stream, graph));
}

int cuGraphDestroy(void *graph)
{
    return CALL(graph ? CU_OK : CU_INVALID_VALUE);
}

int cuStreamIsCapturing(void *stream, int *status)
{
    return CALL(get_capture_status(stream, status));
}

int cuThreadExchangeStreamCaptureMode(int *mode)
{
    const unsigned traits = *mode == CU_CAPTURE_RELAXED ? CALL_PLAIN : CALL_DESPITE_ERROR;
    return CALL_WITH(traits, exchange_mode(mode));
}
