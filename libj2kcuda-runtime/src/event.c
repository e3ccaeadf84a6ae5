/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Events and their cache. */
#include "call.h"
#include "counters.h"
#include "stream.h"

#include <stdlib.h>

enum {
    CACHED_EVENTS_PER_KIND = 256
};

static j2kcuda_event *take_cached(j2kcuda_context *context, j2kcuda_event_kind kind)
{
    struct j2kcuda_event_cache *const cache = &context->events[kind];
    j2kcuda_lock(context);
    j2kcuda_event *const event = cache->first;
    if (event) {
        cache->first = event->next;
        cache->count--;
        j2kcuda_increment(&context->diagnostics.events_reused);
    }
    j2kcuda_unlock(context);
    return event;
}

static bool offer_to_cache(j2kcuda_event *event)
{
    j2kcuda_context *const context = event->context;
    struct j2kcuda_event_cache *const cache = &context->events[event->kind];
    j2kcuda_lock(context);
    const bool taken = cache->count < CACHED_EVENTS_PER_KIND && !atomic_load(&context->quarantined);
    if (taken) {
        event->next = cache->first;
        cache->first = event;
        cache->count++;
    }
    j2kcuda_unlock(context);
    return taken;
}

static j2kcuda_status add_event(j2kcuda_context *context, j2kcuda_event_kind kind, j2kcuda_event **event,
                                j2kcuda_error *error)
{
    j2kcuda_event *const created = malloc(sizeof *created);
    if (!created)
        return j2kcuda_no_memory(error, sizeof *created);
    *created = (j2kcuda_event){.context = context, .kind = kind};

    const uint32_t flags = kind == J2KCUDA_EVENT_FENCE ? J2KCUDA_CU_EVENT_DISABLE_TIMING : 0;
    struct j2kcuda_call call;
    (void)CALL(&call, context, CALL_REQUEST, cuEventCreate, (&created->handle, flags), error);
    const j2kcuda_status status = j2kcuda_call_created(&call, created->handle != NULL, 0, error);
    if (status != J2KCUDA_OK) {
        free(created);
        return status;
    }
    j2kcuda_count(context, &context->diagnostics.events_created);
    *event = created;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_event_create(j2kcuda_context *context, j2kcuda_event_kind kind, j2kcuda_event **event,
                                    j2kcuda_error *error)
{
    if (event)
        *event = NULL;
    EXPECT(context && event && (kind == J2KCUDA_EVENT_FENCE || kind == J2KCUDA_EVENT_TIMING), error);
    TRY(j2kcuda_context_check(context, error));
    *event = take_cached(context, kind);
    if (!*event)
        TRY(add_event(context, kind, event, error));
    j2kcuda_context_retain(context);
    return J2KCUDA_OK;
}

void j2kcuda_event_release(j2kcuda_event *event)
{
    if (!event || j2kcuda_process_is_forked())
        return;
    j2kcuda_context *const context = event->context;
    event->recorded = false;
    if (!offer_to_cache(event)) {
        struct j2kcuda_call call;
        (void)CALL(&call, context, CALL_RELEASE, cuEventDestroy_v2, (event->handle), NULL);
        (void)j2kcuda_call_released(&call, 0);
        free(event);
    }
    j2kcuda_context_release(context);
}

void j2kcuda_events_teardown(j2kcuda_context *context, bool bound)
{
    for (size_t kind = 0; kind < sizeof context->events / sizeof context->events[0]; kind++) {
        while (context->events[kind].first) {
            j2kcuda_event *const event = context->events[kind].first;
            context->events[kind].first = event->next;
            if (!bound || context->driver.cuEventDestroy_v2(event->handle) != J2KCUDA_CU_SUCCESS)
                j2kcuda_count_abandoned(context, 0);
            free(event);
        }
    }
}

j2kcuda_status j2kcuda_event_record_on(j2kcuda_event *event, j2kcuda_cu_stream stream, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    const j2kcuda_status status =
        CALL(&call, event->context, CALL_REQUEST, cuEventRecord, (event->handle, stream), error);
    event->recorded = status == J2KCUDA_OK;
    return status;
}

j2kcuda_status j2kcuda_event_delay(j2kcuda_event *event, j2kcuda_cu_stream stream, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    return CALL(&call, event->context, CALL_REQUEST, cuStreamWaitEvent, (stream, event->handle, 0), error);
}

j2kcuda_status j2kcuda_event_record(j2kcuda_event *event, j2kcuda_stream *stream, j2kcuda_error *error)
{
    EXPECT(event && stream, error);
    event->recorded = false;
    TRY(j2kcuda_check_together(event->context, stream->context, error));
    return j2kcuda_event_record_on(event, stream->handle, error);
}

j2kcuda_status j2kcuda_stream_wait_event(j2kcuda_stream *stream, j2kcuda_event *event, j2kcuda_error *error)
{
    EXPECT(stream && event && event->recorded, error);
    TRY(j2kcuda_check_together(event->context, stream->context, error));
    return j2kcuda_event_delay(event, stream->handle, error);
}

j2kcuda_status j2kcuda_event_poll(j2kcuda_event *event, bool *done, j2kcuda_error *error)
{
    if (done)
        *done = false;
    EXPECT(event && event->recorded && done, error);
    struct j2kcuda_call call;
    TRY(CALL(&call, event->context, CALL_QUERY, cuEventQuery, (event->handle), error));
    *done = call.done;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_event_wait(j2kcuda_event *event, j2kcuda_error *error)
{
    EXPECT(event && event->recorded, error);
    j2kcuda_context *const context = event->context;
    struct j2kcuda_call call;
    TRY(CALL(&call, context, CALL_WAIT, cuEventSynchronize, (event->handle), error));
    j2kcuda_count(context, &context->diagnostics.event_waits);
    return J2KCUDA_OK;
}

static bool is_timed(const j2kcuda_event *event)
{
    return event && event->kind == J2KCUDA_EVENT_TIMING && event->recorded;
}

static uint64_t round_up_to_microseconds(float milliseconds)
{
    const double exact = (double)milliseconds * 1000;
    if (!(exact > 1))
        return 1;
    if (exact >= (double)UINT64_MAX)
        return UINT64_MAX;
    const uint64_t whole = (uint64_t)exact;
    return (double)whole < exact ? whole + 1 : whole;
}

j2kcuda_status j2kcuda_event_elapsed(j2kcuda_event *start, j2kcuda_event *end, uint64_t *microseconds,
                                     j2kcuda_error *error)
{
    EXPECT(microseconds, error);
    *microseconds = 0;
    if (!start && !end)
        return J2KCUDA_OK;
    if (!is_timed(start) || !is_timed(end))
        return j2kcuda_invalid(error, "elapsed time needs two timing events that have been recorded");
    TRY(j2kcuda_check_together(start->context, end->context, error));

    float milliseconds = 0;
    struct j2kcuda_call call;
    const j2kcuda_status status = CALL(&call, start->context, CALL_REQUEST, cuEventElapsedTime,
                                       (&milliseconds, start->handle, end->handle), error);
    if (status == J2KCUDA_ERROR_DRIVER && call.result == J2KCUDA_CU_ERROR_NOT_READY)
        return j2kcuda_invalid(error, "elapsed time needs two events that have completed");
    if (status == J2KCUDA_OK)
        *microseconds = round_up_to_microseconds(milliseconds);
    return status;
}
