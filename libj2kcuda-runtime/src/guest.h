/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A guest is a stream of another driver context that takes part in a bridge. Any stream can wait for any
 * context's event, but only an event of its own context can mark it, and a default handle names it only while
 * that context is current. A failure there is reported, and does not quarantine our context.
 */
#ifndef J2KCUDA_RUNTIME_GUEST_H
#define J2KCUDA_RUNTIME_GUEST_H

#include "stream.h"

struct j2kcuda_guest {
    j2kcuda_cu_context owner; /* NULL if there is no guest */
    j2kcuda_cu_stream stream;
    j2kcuda_cu_event mark;
};

/* Refuses a stream, ours or a guest, of which cuStreamIsCapturing has said that it is capturing a graph. */
j2kcuda_status j2kcuda_check_capture(j2kcuda_cu_result result, int32_t capture, j2kcuda_error *error);

/* Sets `mark` at the present end of the stream. Release the guest even after a failure. */
j2kcuda_status j2kcuda_guest_mark(j2kcuda_context *context, struct j2kcuda_guest *guest,
                                  j2kcuda_error *error);

/* Makes later work on the guest wait for one of our events. */
j2kcuda_status j2kcuda_guest_delay(struct j2kcuda_guest *guest, const j2kcuda_event *event,
                                   j2kcuda_error *error);

/* Destroys the mark, or counts it as abandoned, and forgets the guest. */
void j2kcuda_guest_release(j2kcuda_context *context, struct j2kcuda_guest *guest);

#endif
