/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Binding a context to the thread, and judging what the driver answers. */
#include "call.h"

#include <stdio.h>

/* The context that this thread's innermost scope made current. */
static _Thread_local j2kcuda_context *current;

j2kcuda_status j2kcuda_judge(j2kcuda_context *context, const char *operation, enum j2kcuda_call_kind kind,
                             j2kcuda_cu_result result, j2kcuda_error *error)
{
    if (result == J2KCUDA_CU_SUCCESS || (kind == CALL_QUERY && result == J2KCUDA_CU_ERROR_NOT_READY))
        return J2KCUDA_OK;

    j2kcuda_error local;
    j2kcuda_error *const failure = error ? error : &local;
    const j2kcuda_status status = j2kcuda_driver_error(&context->driver, operation, result, failure);
    const j2kcuda_result_class class = j2kcuda_result_classify(result);
    if (kind != CALL_REQUEST || class == J2KCUDA_RESULT_FATAL || class == J2KCUDA_RESULT_UNAVAILABLE)
        j2kcuda_quarantine(context, failure);
    failure->context_unusable = atomic_load(&context->quarantined);
    return status;
}

static j2kcuda_status exchange_capture_mode(j2kcuda_context *context, int32_t *mode, j2kcuda_error *error)
{
    return j2kcuda_judge(context, "cuThreadExchangeStreamCaptureMode", CALL_RELEASE,
                         context->driver.cuThreadExchangeStreamCaptureMode(mode), error);
}

j2kcuda_status j2kcuda_pop(j2kcuda_context *context, j2kcuda_error *error)
{
    j2kcuda_cu_context popped = NULL;
    return j2kcuda_judge(context, "cuCtxPopCurrent_v2", CALL_RELEASE,
                         context->driver.cuCtxPopCurrent_v2(&popped), error);
}

/* Relaxed mode keeps our allocations and waits from breaking a graph capture elsewhere in the process. */
static j2kcuda_status bind(j2kcuda_context *context, j2kcuda_scope *scope, j2kcuda_error *error)
{
    TRY(j2kcuda_judge(context, "cuCtxPushCurrent_v2", CALL_RELEASE,
                      context->driver.cuCtxPushCurrent_v2(context->handle), error));
    scope->outer_capture_mode = J2KCUDA_CU_CAPTURE_MODE_RELAXED;
    const j2kcuda_status status = exchange_capture_mode(context, &scope->outer_capture_mode, error);
    if (status != J2KCUDA_OK)
        (void)j2kcuda_pop(context, NULL);
    return status;
}

static j2kcuda_status unbind(j2kcuda_context *context, j2kcuda_scope *scope, j2kcuda_error *error)
{
    const j2kcuda_status restored = exchange_capture_mode(context, &scope->outer_capture_mode, error);
    const j2kcuda_status popped = j2kcuda_pop(context, restored == J2KCUDA_OK ? error : NULL);
    return restored == J2KCUDA_OK ? popped : restored;
}

j2kcuda_status j2kcuda_scope_enter(j2kcuda_context *context, const char *name, j2kcuda_scope *scope,
                                   j2kcuda_error *error)
{
    if (scope)
        *scope = (j2kcuda_scope){.outer = current};
    EXPECT(context && name && scope, error);
    TRY(j2kcuda_context_check(context, error));
    if (current != context)
        TRY(bind(context, scope, error));

    current = context;
    scope->context = j2kcuda_context_retain(context);
    if (context->profiler.push)
        context->profiler.push(context->profiler.user, name);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_scope_leave(j2kcuda_scope *scope, j2kcuda_status status, j2kcuda_error *error)
{
    if (!scope || !scope->context || j2kcuda_process_is_forked())
        return status;
    j2kcuda_context *const context = scope->context;
    if (context->profiler.pop)
        context->profiler.pop(context->profiler.user);

    if (scope->outer != context) {
        /*
         * A context that is already lost may well refuse these too, which says nothing new about a failure.
         */
        const bool explained = status != J2KCUDA_OK && atomic_load(&context->quarantined);
        j2kcuda_error later;
        const j2kcuda_status unbound = unbind(context, scope, &later);
        if (!explained)
            status = j2kcuda_after_release(status, error, unbound, &later);
    }
    current = scope->outer;
    scope->context = NULL;
    j2kcuda_context_release(context);
    return status;
}

static j2kcuda_status conclude(struct j2kcuda_call *call, j2kcuda_status status, j2kcuda_error *error)
{
    if (status != J2KCUDA_OK && error && (call->kind == CALL_WAIT || call->kind == CALL_QUERY))
        error->work_in_flight = true;
    call->status = status;
    return status;
}

bool j2kcuda_call_begin(struct j2kcuda_call *call, j2kcuda_context *context, const char *operation,
                        enum j2kcuda_call_kind kind, j2kcuda_error *error)
{
    *call = (struct j2kcuda_call){.context = context, .operation = operation, .kind = kind};
    return conclude(call, j2kcuda_scope_enter(context, operation, &call->scope, error), error) == J2KCUDA_OK;
}

j2kcuda_status j2kcuda_call_end(struct j2kcuda_call *call, j2kcuda_cu_result result, j2kcuda_error *error)
{
    call->result = result;
    call->done = result == J2KCUDA_CU_SUCCESS;
    const j2kcuda_status status = j2kcuda_judge(call->context, call->operation, call->kind, result, error);
    return conclude(call, j2kcuda_scope_leave(&call->scope, status, error), error);
}

j2kcuda_status j2kcuda_lacking(const char *function, j2kcuda_error *error)
{
    (void)j2kcuda_error_set(error, J2KCUDA_ERROR_UNSUPPORTED, "the driver table has no %s", function);
    return J2KCUDA_ERROR_UNSUPPORTED;
}

j2kcuda_status j2kcuda_call_created(const struct j2kcuda_call *call, bool exists, size_t bytes,
                                    j2kcuda_error *error)
{
    if (call->status != J2KCUDA_OK) {
        if (call->done && exists)
            j2kcuda_count_abandoned(call->context, bytes);
        return call->status;
    }
    if (exists)
        return J2KCUDA_OK;

    j2kcuda_error local;
    j2kcuda_error *const failure = error ? error : &local;
    j2kcuda_error_set(failure, J2KCUDA_ERROR_INTERNAL, "%s claimed success but gave nothing",
                      call->operation);
    (void)snprintf(failure->operation, sizeof failure->operation, "%s", call->operation);
    return j2kcuda_quarantine(call->context, failure);
}

j2kcuda_status j2kcuda_call_released(const struct j2kcuda_call *call, size_t bytes)
{
    if (!call->done)
        j2kcuda_count_abandoned(call->context, bytes);
    return call->status == J2KCUDA_ERROR_POISONED ? J2KCUDA_OK : call->status;
}
