/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Ordering our streams against a foreign one. A stream's wait binds to the event's record at the time of the
 * call, so one event can carry every link in turn.
 */
#include "call.h"
#include "stream.h"

enum {
    LAST_DEFAULT_STREAM = 2
};

static j2kcuda_status check_foreign(j2kcuda_context *context, j2kcuda_cu_stream foreign, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    /* The default handles mean a stream of whichever context is current, which is ours. */
    if ((uintptr_t)foreign > LAST_DEFAULT_STREAM) {
        j2kcuda_cu_context owner = NULL;
        TRY(CALL(&call, context, CALL_REQUEST, cuStreamGetCtx, (foreign, &owner), error));
        if (owner != context->handle)
            return j2kcuda_invalid(error, "the stream belongs to another CUDA context");
    }

    int32_t capture = J2KCUDA_CU_CAPTURE_NONE;
    const j2kcuda_status status =
        CALL(&call, context, CALL_REQUEST, cuStreamIsCapturing, (foreign, &capture), error);
    if (call.result == J2KCUDA_CU_ERROR_STREAM_CAPTURE_IMPLICIT ||
        (status == J2KCUDA_OK && capture != J2KCUDA_CU_CAPTURE_NONE))
        return j2kcuda_error_set(error, J2KCUDA_ERROR_UNSUPPORTED,
                                 "work cannot be ordered on a stream during graph capture");
    return status;
}

static j2kcuda_status mark_foreign(j2kcuda_context *context, j2kcuda_bridge *bridge, j2kcuda_error *error)
{
    TRY(check_foreign(context, bridge->foreign, error));
    TRY(j2kcuda_event_create(context, J2KCUDA_EVENT_FENCE, &bridge->event, error));
    return j2kcuda_event_record_on(bridge->event, bridge->foreign, error);
}

j2kcuda_status j2kcuda_bridge_open(j2kcuda_context *context, j2kcuda_cu_stream foreign,
                                   j2kcuda_bridge *bridge, j2kcuda_error *error)
{
    if (bridge)
        *bridge = (j2kcuda_bridge){.foreign = foreign};
    EXPECT(context && bridge, error);

    j2kcuda_scope scope;
    TRY(j2kcuda_scope_enter(context, "bridge", &scope, error));
    const j2kcuda_status status = j2kcuda_scope_leave(&scope, mark_foreign(context, bridge, error), error);
    return status == J2KCUDA_OK ? status : j2kcuda_bridge_close(bridge, status, error);
}

j2kcuda_status j2kcuda_bridge_join(j2kcuda_bridge *bridge, j2kcuda_stream *stream, j2kcuda_error *error)
{
    EXPECT(bridge && bridge->event && stream, error);
    for (size_t i = 0; i < bridge->count; i++) {
        if (bridge->joined[i] == stream)
            return J2KCUDA_OK;
    }
    if (bridge->count == J2KCUDA_BRIDGE_STREAMS)
        return j2kcuda_invalid(error, "the bridge has no room for another stream");
    TRY(j2kcuda_stream_wait_event(stream, bridge->event, error));
    bridge->joined[bridge->count++] = j2kcuda_stream_reference(stream);
    return J2KCUDA_OK;
}

static j2kcuda_status link_back(j2kcuda_bridge *bridge, j2kcuda_stream *stream, j2kcuda_status status,
                                j2kcuda_error *error)
{
    j2kcuda_error later;
    j2kcuda_status linked = j2kcuda_event_record(bridge->event, stream, &later);
    if (linked == J2KCUDA_OK)
        linked = j2kcuda_event_delay(bridge->event, bridge->foreign, &later);
    if (linked == J2KCUDA_OK)
        return status;

    /* Nothing now keeps the caller's next work off ours, so ours has to be over before we return. */
    if (linked != J2KCUDA_ERROR_POISONED || status == J2KCUDA_OK)
        status = j2kcuda_after_release(status, error, linked, &later);
    return j2kcuda_after_proof(status, error, j2kcuda_stream_synchronize(stream, &later), &later);
}

j2kcuda_status j2kcuda_bridge_close(j2kcuda_bridge *bridge, j2kcuda_status status, j2kcuda_error *error)
{
    if (!bridge || !bridge->event)
        return status;
    if (j2kcuda_process_is_forked())
        return j2kcuda_process_check(error);

    for (size_t i = 0; i < bridge->count; i++) {
        status = link_back(bridge, bridge->joined[i], status, error);
        j2kcuda_stream_unreference(bridge->joined[i]);
    }
    j2kcuda_event_release(bridge->event);
    *bridge = (j2kcuda_bridge){0};
    return status;
}
