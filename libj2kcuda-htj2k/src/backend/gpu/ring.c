/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "backend/gpu/ring.h"

j2kcuda_status j2kcuda_ring_allocate(struct ring *ring, j2kcuda_context *context, size_t slot_bytes,
                                     j2kcuda_error *error)
{
    ring->slot_bytes = slot_bytes;
    j2kcuda_status status = j2kcuda_pinned_checkout(context, slot_bytes * RING_SLOTS, &ring->memory, error);
    for (uint32_t slot = 0; status == J2KCUDA_OK && slot < RING_SLOTS; slot++)
        status = j2kcuda_event_create(context, J2KCUDA_EVENT_FENCE, &ring->uploaded[slot], error);
    if (status != J2KCUDA_OK)
        j2kcuda_ring_release(ring);
    return status;
}

/* A free that fails quarantines the context, so the next call reports it. */
void j2kcuda_ring_release(struct ring *ring)
{
    if (ring->memory)
        (void)j2kcuda_pinned_free(ring->memory, NULL);
    for (uint32_t slot = 0; slot < RING_SLOTS; slot++)
        j2kcuda_event_release(ring->uploaded[slot]);
    *ring = (struct ring){0};
}

j2kcuda_status j2kcuda_ring_await(struct ring *ring, uint32_t slot, j2kcuda_error *error)
{
    if (ring->is_in_use[slot])
        TRY(j2kcuda_event_wait(ring->uploaded[slot], error));
    ring->is_in_use[slot] = false;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_ring_upload(struct ring *ring, j2kcuda_submission *submission, j2kcuda_stream *stream,
                                   j2kcuda_buffer *target, const struct transfer *transfer,
                                   j2kcuda_error *error)
{
    ring->is_in_use[transfer->slot] = true;
    TRY(j2kcuda_submission_upload(submission, target, (size_t)transfer->offset, ring->memory,
                                  transfer->slot * ring->slot_bytes, (size_t)transfer->bytes, error));
    return j2kcuda_event_record(ring->uploaded[transfer->slot], stream, error);
}
