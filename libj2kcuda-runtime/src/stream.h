/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef J2KCUDA_RUNTIME_STREAM_H
#define J2KCUDA_RUNTIME_STREAM_H

#include "internal.h"

struct j2kcuda_stream {
    j2kcuda_context *context;
    j2kcuda_cu_stream handle;
    atomic_size_t references;
};

struct j2kcuda_event {
    j2kcuda_event *next;      /* While cached. */
    j2kcuda_context *context; /* A reference, except while cached. */
    j2kcuda_cu_event handle;
    j2kcuda_event_kind kind;
    bool recorded; /* The driver calls an unrecorded event complete, and a stale one may be so too. */
};

/* References for those that outlast the user's handle, and that see to their own work's completion. */
j2kcuda_stream *j2kcuda_stream_reference(j2kcuda_stream *stream);
void j2kcuda_stream_unreference(j2kcuda_stream *stream);

/* Recording and waiting on any stream of the event's driver context, ours or not. */
j2kcuda_status j2kcuda_event_record_on(j2kcuda_event *event, j2kcuda_cu_stream stream, j2kcuda_error *error);
j2kcuda_status j2kcuda_event_delay(j2kcuda_event *event, j2kcuda_cu_stream stream, j2kcuda_error *error);

#endif
