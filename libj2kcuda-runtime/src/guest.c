/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "guest.h"

#include "call.h"

/* Something to do while the guest's context is current. */
typedef j2kcuda_status errand(const j2kcuda_driver *driver, struct j2kcuda_guest *guest,
                              j2kcuda_cu_event ours, j2kcuda_error *error);

/*
 * The scope brings relaxed capture mode. Only a failure to leave quarantines, since ours is then not current.
 */
static j2kcuda_status visit(j2kcuda_context *context, struct j2kcuda_guest *guest, errand *run,
                            j2kcuda_cu_event ours, j2kcuda_error *error)
{
    j2kcuda_scope scope;
    TRY(j2kcuda_scope_enter(context, "another context's stream", &scope, error));
    j2kcuda_status status = ASK(&context->driver, cuCtxPushCurrent_v2, (guest->owner), error);
    if (status == J2KCUDA_OK) {
        j2kcuda_error later;
        status = run(&context->driver, guest, ours, error);
        status = j2kcuda_after_release(status, error, j2kcuda_pop(context, &later), &later);
    }
    return j2kcuda_scope_leave(&scope, status, error);
}

j2kcuda_status j2kcuda_check_capture(j2kcuda_cu_result result, int32_t capture, j2kcuda_error *error)
{
    if (result == J2KCUDA_CU_ERROR_STREAM_CAPTURE_IMPLICIT ||
        (result == J2KCUDA_CU_SUCCESS && capture != J2KCUDA_CU_CAPTURE_NONE))
        return j2kcuda_error_set(error, J2KCUDA_ERROR_UNSUPPORTED,
                                 "work cannot be ordered on a stream during graph capture");
    return J2KCUDA_OK;
}

static j2kcuda_status record_mark(const j2kcuda_driver *driver, struct j2kcuda_guest *guest,
                                  j2kcuda_cu_event unused, j2kcuda_error *error)
{
    (void)unused;
    int32_t capture = J2KCUDA_CU_CAPTURE_NONE;
    const j2kcuda_cu_result result = driver->cuStreamIsCapturing(guest->stream, &capture);
    TRY(j2kcuda_check_capture(result, capture, error));
    TRY(j2kcuda_driver_error(driver, "cuStreamIsCapturing", result, error));

    j2kcuda_cu_event event = NULL;
    TRY(ASK(driver, cuEventCreate, (&event, J2KCUDA_CU_EVENT_DISABLE_TIMING), error));
    if (!event)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INTERNAL,
                                 "cuEventCreate claimed success but gave nothing");
    guest->mark = event;
    return ASK(driver, cuEventRecord, (event, guest->stream), error);
}

static j2kcuda_status wait_for_ours(const j2kcuda_driver *driver, struct j2kcuda_guest *guest,
                                    j2kcuda_cu_event ours, j2kcuda_error *error)
{
    return ASK(driver, cuStreamWaitEvent, (guest->stream, ours, 0), error);
}

static j2kcuda_status destroy_mark(const j2kcuda_driver *driver, struct j2kcuda_guest *guest,
                                   j2kcuda_cu_event unused, j2kcuda_error *error)
{
    (void)unused;
    TRY(ASK(driver, cuEventDestroy_v2, (guest->mark), error));
    guest->mark = NULL;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_guest_mark(j2kcuda_context *context, struct j2kcuda_guest *guest, j2kcuda_error *error)
{
    return visit(context, guest, record_mark, NULL, error);
}

j2kcuda_status j2kcuda_guest_delay(struct j2kcuda_guest *guest, const j2kcuda_event *event,
                                   j2kcuda_error *error)
{
    return visit(event->context, guest, wait_for_ours, event->handle, error);
}

void j2kcuda_guest_release(j2kcuda_context *context, struct j2kcuda_guest *guest)
{
    if (guest->mark)
        (void)visit(context, guest, destroy_mark, NULL, NULL);
    if (guest->mark)
        j2kcuda_count_abandoned(context, 0);
    *guest = (struct j2kcuda_guest){0};
}
