/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Pinned slots that are uploaded from in turn. Each has an event that proves when it may be written again. */
#ifndef J2KCUDA_BACKEND_GPU_RING_H
#define J2KCUDA_BACKEND_GPU_RING_H

#include "backend/backend.h"

#include <j2kcuda/runtime.h>

/* All zero is a ring without memory. */
struct ring {
    j2kcuda_pinned *memory;
    size_t slot_bytes;
    j2kcuda_event *uploaded[RING_SLOTS];
    bool is_in_use[RING_SLOTS];
};

/* After a failure there is nothing to release. */
j2kcuda_status j2kcuda_ring_allocate(struct ring *ring, j2kcuda_context *context, size_t slot_bytes,
                                     j2kcuda_error *error);

/* The memory lives on until the submissions that upload from it have ended. */
void j2kcuda_ring_release(struct ring *ring);

j2kcuda_status j2kcuda_ring_await(struct ring *ring, uint32_t slot, j2kcuda_error *error);

/* Queues the transfer from its slot. `submission` is on `stream`. After a failure, release the ring. */
j2kcuda_status j2kcuda_ring_upload(struct ring *ring, j2kcuda_submission *submission, j2kcuda_stream *stream,
                                   j2kcuda_buffer *target, const struct transfer *transfer,
                                   j2kcuda_error *error);

#endif
