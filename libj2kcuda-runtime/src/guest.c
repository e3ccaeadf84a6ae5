/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "guest.h"

#include "call.h"

/* A stretch in which the guest's context is current. Calls inside a scope bind nothing, so they act on it. */
struct visit {
    j2kcuda_scope scope;
    bool pushed;
};

static j2kcuda_status begin_visit(j2kcuda_context *context, const struct j2kcuda_guest *guest,
                                  struct visit *visit, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    TRY(j2kcuda_scope_enter(context, "another context's stream", &visit->scope, error));
    TRY(CALL(&call, context, CALL_RELEASE, cuCtxPushCurrent_v2, (guest->owner), error));
    visit->pushed = true;
    return J2KCUDA_OK;
}

static j2kcuda_status end_visit(struct visit *visit, j2kcuda_status status, j2kcuda_error *error)
{
    if (visit->pushed) {
        j2kcuda_error later;
        status = j2kcuda_after_release(status, error, j2kcuda_pop(visit->scope.context, &later), &later);
    }
    return j2kcuda_scope_leave(&visit->scope, status, error);
}

j2kcuda_status j2kcuda_check_not_capturing(j2kcuda_context *context, j2kcuda_cu_stream stream,
                                           j2kcuda_error *error)
{
    struct j2kcuda_call call;
    int32_t capture = J2KCUDA_CU_CAPTURE_NONE;
    const j2kcuda_status status =
        CALL(&call, context, CALL_REQUEST, cuStreamIsCapturing, (stream, &capture), error);
    if (call.result == J2KCUDA_CU_ERROR_STREAM_CAPTURE_IMPLICIT ||
        (status == J2KCUDA_OK && capture != J2KCUDA_CU_CAPTURE_NONE))
        return j2kcuda_error_set(error, J2KCUDA_ERROR_UNSUPPORTED,
                                 "work cannot be ordered on a stream during graph capture");
    return status;
}

static j2kcuda_status record_mark(j2kcuda_context *context, struct j2kcuda_guest *guest, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    j2kcuda_cu_event event = NULL;
    TRY(j2kcuda_check_not_capturing(context, guest->stream, error));
    (void)CALL(&call, context, CALL_REQUEST, cuEventCreate, (&event, J2KCUDA_CU_EVENT_DISABLE_TIMING), error);
    TRY(j2kcuda_call_created(&call, event != NULL, 0, error));
    guest->mark = event;
    return CALL(&call, context, CALL_REQUEST, cuEventRecord, (event, guest->stream), error);
}

j2kcuda_status j2kcuda_guest_mark(j2kcuda_context *context, struct j2kcuda_guest *guest, j2kcuda_error *error)
{
    struct visit visit = {0};
    j2kcuda_status status = begin_visit(context, guest, &visit, error);
    if (status == J2KCUDA_OK)
        status = record_mark(context, guest, error);
    return end_visit(&visit, status, error);
}

j2kcuda_status j2kcuda_guest_delay(const struct j2kcuda_guest *guest, j2kcuda_event *event,
                                   j2kcuda_error *error)
{
    struct visit visit = {0};
    j2kcuda_status status = begin_visit(event->context, guest, &visit, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_event_delay(event, guest->stream, error);
    return end_visit(&visit, status, error);
}

j2kcuda_status j2kcuda_guest_release(j2kcuda_context *context, const struct j2kcuda_guest *guest,
                                     j2kcuda_error *error)
{
    if (!guest->mark)
        return J2KCUDA_OK;
    struct visit visit = {0};
    struct j2kcuda_call call = {.context = context};
    j2kcuda_status status = begin_visit(context, guest, &visit, error);
    if (status == J2KCUDA_OK)
        status = CALL(&call, context, CALL_RELEASE, cuEventDestroy_v2, (guest->mark), error);
    call.status = end_visit(&visit, status, error);
    return j2kcuda_call_released(&call, 0);
}
