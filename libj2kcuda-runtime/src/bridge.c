/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Ordering our streams against a foreign one. A stream's wait binds to the event's record at the time of the
 * call, so one event can carry every link in turn.
 */
#include "call.h"
#include "guest.h"

enum {
    LAST_DEFAULT_STREAM = 2
};

/* The bridge's size is fixed, so its guest is kept in the reserved words. */
_Static_assert(sizeof(struct j2kcuda_guest) <= sizeof((j2kcuda_bridge *)NULL)->reserved,
               "no room for the guest");

static struct j2kcuda_guest guest_of(const j2kcuda_bridge *bridge)
{
    struct j2kcuda_guest guest;
    memcpy(&guest, bridge->reserved, sizeof guest);
    return guest;
}

static bool is_default(j2kcuda_cu_stream stream)
{
    return (uintptr_t)stream <= LAST_DEFAULT_STREAM;
}

/* Whether the handle names a stream of our context. A default one does, and may name a guest as well. */
static bool names_ours(const j2kcuda_bridge *bridge)
{
    return is_default(bridge->foreign) || !guest_of(bridge).owner;
}

static j2kcuda_status check_green(j2kcuda_context *context, j2kcuda_cu_stream stream, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    j2kcuda_cu_green_context green = NULL;
    if (context->driver.cuStreamGetGreenCtx)
        TRY(CALL(&call, context, CALL_REQUEST, cuStreamGetGreenCtx, (stream, &green), error));
    return green ? J2KCUDA_OK : j2kcuda_invalid(error, "the stream belongs to another CUDA context");
}

/* Finds the context that the caller means by the handle, which is NULL if a default one has none current. */
static j2kcuda_status find_owner(j2kcuda_context *context, j2kcuda_cu_stream stream,
                                 j2kcuda_cu_context *owner, j2kcuda_error *error)
{
    TRY(j2kcuda_context_check(context, error));
    if (is_default(stream)) /* not through CALL(), which would make ours current first */
        return j2kcuda_judge(context, "cuCtxGetCurrent", CALL_RELEASE, context->driver.cuCtxGetCurrent(owner),
                             error);

    struct j2kcuda_call call;
    const j2kcuda_status status = CALL(&call, context, CALL_REQUEST, cuStreamGetCtx, (stream, owner), error);
    if (call.result == J2KCUDA_CU_ERROR_NOT_SUPPORTED)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_UNSUPPORTED,
                                 "this driver is too old to order work on a stream of a green context");
    return status != J2KCUDA_OK || *owner == context->handle ? status : check_green(context, stream, error);
}

static j2kcuda_status mark_ours(j2kcuda_context *context, const j2kcuda_bridge *bridge, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    int32_t capture = J2KCUDA_CU_CAPTURE_NONE;
    (void)CALL(&call, context, CALL_REQUEST, cuStreamIsCapturing, (bridge->foreign, &capture), error);
    TRY(j2kcuda_check_capture(call.result, capture, error));
    TRY(call.status);
    return j2kcuda_event_record_on(bridge->event, bridge->foreign, error);
}

static j2kcuda_status admit_guest(j2kcuda_context *context, j2kcuda_cu_context owner, j2kcuda_bridge *bridge,
                                  j2kcuda_error *error)
{
    struct j2kcuda_guest guest = {.owner = owner, .stream = bridge->foreign};
    j2kcuda_error failure;
    const j2kcuda_status status = j2kcuda_guest_mark(context, &guest, &failure);
    if (status == J2KCUDA_OK) {
        memcpy(bridge->reserved, &guest, sizeof guest);
        return status;
    }
    j2kcuda_guest_release(context, &guest);
    /* A thread may be left with a context that is lost or destroyed, in which nothing runs any more. */
    if (is_default(bridge->foreign) && status == J2KCUDA_ERROR_DRIVER && !failure.context_unusable &&
        j2kcuda_result_classify(failure.driver_code) == J2KCUDA_RESULT_FATAL)
        return J2KCUDA_OK;
    if (error)
        *error = failure;
    return status;
}

static j2kcuda_status mark_foreign(j2kcuda_context *context, j2kcuda_cu_context owner, j2kcuda_bridge *bridge,
                                   j2kcuda_error *error)
{
    TRY(j2kcuda_event_create(context, J2KCUDA_EVENT_FENCE, &bridge->event, error));
    if (owner && owner != context->handle)
        TRY(admit_guest(context, owner, bridge, error));
    return names_ours(bridge) ? mark_ours(context, bridge, error) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_bridge_open(j2kcuda_context *context, j2kcuda_cu_stream foreign,
                                   j2kcuda_bridge *bridge, j2kcuda_error *error)
{
    if (bridge)
        *bridge = (j2kcuda_bridge){.foreign = foreign};
    EXPECT(context && bridge, error);

    j2kcuda_cu_context owner = NULL;
    j2kcuda_scope scope;
    TRY(find_owner(context, foreign, &owner, error));
    TRY(j2kcuda_scope_enter(context, "bridge", &scope, error));
    const j2kcuda_status status =
        j2kcuda_scope_leave(&scope, mark_foreign(context, owner, bridge, error), error);
    return status == J2KCUDA_OK ? status : j2kcuda_bridge_close(bridge, status, error);
}

static j2kcuda_status link_in(const j2kcuda_bridge *bridge, j2kcuda_stream *stream, j2kcuda_error *error)
{
    const struct j2kcuda_guest guest = guest_of(bridge);
    struct j2kcuda_call call;
    TRY(j2kcuda_check_together(stream->context, bridge->event->context, error));
    if (guest.owner)
        TRY(CALL(&call, stream->context, CALL_REQUEST, cuStreamWaitEvent, (stream->handle, guest.mark, 0),
                 error));
    return names_ours(bridge) ? j2kcuda_stream_wait_event(stream, bridge->event, error) : J2KCUDA_OK;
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
    TRY(link_in(bridge, stream, error));
    bridge->joined[bridge->count++] = j2kcuda_stream_reference(stream);
    return J2KCUDA_OK;
}

static j2kcuda_status link_out(const j2kcuda_bridge *bridge, j2kcuda_stream *stream, j2kcuda_error *error)
{
    struct j2kcuda_guest guest = guest_of(bridge);
    TRY(j2kcuda_event_record(bridge->event, stream, error));
    if (guest.owner)
        TRY(j2kcuda_guest_delay(&guest, bridge->event, error));
    return names_ours(bridge) ? j2kcuda_event_delay(bridge->event, bridge->foreign, error) : J2KCUDA_OK;
}

static j2kcuda_status link_out_or_wait(const j2kcuda_bridge *bridge, j2kcuda_stream *stream,
                                       j2kcuda_status status, j2kcuda_error *error)
{
    j2kcuda_error later;
    const j2kcuda_status linked = link_out(bridge, stream, &later);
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
        status = link_out_or_wait(bridge, bridge->joined[i], status, error);
        j2kcuda_stream_unreference(bridge->joined[i]);
    }
    struct j2kcuda_guest guest = guest_of(bridge);
    j2kcuda_guest_release(bridge->event->context, &guest);
    j2kcuda_event_release(bridge->event);
    *bridge = (j2kcuda_bridge){0};
    return status;
}
