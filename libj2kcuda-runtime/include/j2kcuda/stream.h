/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Streams, events, and ordering against a stream of the host program. Any number of threads may use a stream
 * at once; an event or a bridge is for one thread at a time. A wait or query that fails quarantines the
 * context. <j2kcuda/runtime.h> lists the statuses and rules that all calls share.
 */
#ifndef J2KCUDA_STREAM_H
#define J2KCUDA_STREAM_H

#include <j2kcuda/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_stream j2kcuda_stream;
typedef struct j2kcuda_event j2kcuda_event;

/* Makes a stream that is not ordered against the default stream. The caller releases it. */
J2KCUDA_API j2kcuda_status j2kcuda_stream_create(j2kcuda_context *context, j2kcuda_stream **stream,
                                                 j2kcuda_error *error);

/*
 * Makes one whose kernels start before those of streams with a higher number. As in CUDA, 0 is the default
 * and the least urgent, and a number outside the device's range counts as the nearest inside it.
 */
J2KCUDA_API j2kcuda_status j2kcuda_stream_create_with_priority(j2kcuda_context *context, int32_t priority,
                                                               j2kcuda_stream **stream, j2kcuda_error *error);

/* Waits for the stream's work and gives up the handle. Submissions begun on it stay valid. */
J2KCUDA_API void j2kcuda_stream_release(j2kcuda_stream *stream);

/* Waits for everything submitted to the stream so far. */
J2KCUDA_API j2kcuda_status j2kcuda_stream_synchronize(j2kcuda_stream *stream, j2kcuda_error *error);

/* The driver's handle, which still belongs to the stream; and the context, with no reference added. */
J2KCUDA_API j2kcuda_cu_stream j2kcuda_stream_handle(const j2kcuda_stream *stream);
J2KCUDA_API j2kcuda_context *j2kcuda_stream_context(const j2kcuda_stream *stream);

typedef enum j2kcuda_event_kind {
    J2KCUDA_EVENT_FENCE = 0, /* Only orders work, and is cheaper. */
    J2KCUDA_EVENT_TIMING     /* Also notes the time. */
} j2kcuda_event_kind;

/* Gives an unrecorded event, from the context's cache if it can. The caller releases it. */
J2KCUDA_API j2kcuda_status j2kcuda_event_create(j2kcuda_context *context, j2kcuda_event_kind kind,
                                                j2kcuda_event **event, j2kcuda_error *error);

/* Gives up the handle without waiting. Streams that wait for the event are unaffected. */
J2KCUDA_API void j2kcuda_event_release(j2kcuda_event *event);

/*
 * Marks the present end of the stream, replacing any earlier mark. The four calls below return
 * J2KCUDA_ERROR_INVALID_ARGUMENT for an event whose latest record did not succeed.
 */
J2KCUDA_API j2kcuda_status j2kcuda_event_record(j2kcuda_event *event, j2kcuda_stream *stream,
                                                j2kcuda_error *error);

/* Tells, without waiting, whether the stream has reached the mark. */
J2KCUDA_API j2kcuda_status j2kcuda_event_poll(j2kcuda_event *event, bool *done, j2kcuda_error *error);

/* Waits until it has. */
J2KCUDA_API j2kcuda_status j2kcuda_event_wait(j2kcuda_event *event, j2kcuda_error *error);

/* Makes later work on `stream` wait for the mark. The host does not wait. */
J2KCUDA_API j2kcuda_status j2kcuda_stream_wait_event(j2kcuda_stream *stream, j2kcuda_event *event,
                                                     j2kcuda_error *error);

/*
 * Gives the time between two completed timing events, rounded up and at least 1. If both are NULL, timing is
 * taken to be off and the result is 0. Other events are J2KCUDA_ERROR_INVALID_ARGUMENT.
 */
J2KCUDA_API j2kcuda_status j2kcuda_event_elapsed(j2kcuda_event *start, j2kcuda_event *end,
                                                 uint64_t *microseconds, j2kcuda_error *error);

#define J2KCUDA_BRIDGE_STREAMS 16

/*
 * Makes work on the runtime's streams behave as if it had been put on a foreign stream, with no host wait.
 * Open it, join each stream before giving it work, and close it. The caller owns it; its fields are private.
 */
typedef struct j2kcuda_bridge {
    j2kcuda_event *event;
    j2kcuda_cu_stream foreign;
    size_t count;
    j2kcuda_stream *joined[J2KCUDA_BRIDGE_STREAMS];
    uint64_t reserved[4];
} j2kcuda_bridge;

/*
 * Marks the present end of `foreign`: a stream of the same driver context or of a green context, or one of
 * the default handles 0, 1 and 2 (with 2, close on the same thread). Another context's stream is
 * J2KCUDA_ERROR_INVALID_ARGUMENT. One that is capturing a graph is J2KCUDA_ERROR_UNSUPPORTED, and its capture
 * is unharmed.
 *
 * A default handle means that stream of this context. If another is current in the calling thread, as it
 * never is inside a scope, the handle means that context's stream as well. Keep such a context until the
 * bridge is closed.
 */
J2KCUDA_API j2kcuda_status j2kcuda_bridge_open(j2kcuda_context *context, j2kcuda_cu_stream foreign,
                                               j2kcuda_bridge *bridge, j2kcuda_error *error);

/*
 * Makes later work on `stream` wait for that mark. Joining a stream again does nothing; joining more than
 * J2KCUDA_BRIDGE_STREAMS is J2KCUDA_ERROR_INVALID_ARGUMENT.
 */
J2KCUDA_API j2kcuda_status j2kcuda_bridge_join(j2kcuda_bridge *bridge, j2kcuda_stream *stream,
                                               j2kcuda_error *error);

/*
 * Makes the foreign stream wait for all that the joined streams were given, and forgets it. Call it even if
 * the work failed: `status` and `error` are the outcome so far, and the combined outcome is returned. If a
 * link cannot be made, the host waits for that stream instead. A zeroed bridge, or one that failed to open,
 * is left alone.
 */
J2KCUDA_API j2kcuda_status j2kcuda_bridge_close(j2kcuda_bridge *bridge, j2kcuda_status status,
                                                j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
