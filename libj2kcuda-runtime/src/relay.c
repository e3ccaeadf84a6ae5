/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A copy is cut into parts, which take turns in the slots of one pinned block. The GPU moves some parts while
 * the host copies another.
 */
#include "relay.h"

#include "submission.h"

#include <j2kcuda/host_copy.h>

enum {
    SLOTS = 4,
    /* Parts this large hide the cost of queueing them, and still pass through the processor's cache. */
    LARGEST_PART = 1 << 20,
    /* A part that is smaller gains less by overlapping than it costs. */
    SMALLEST_PART = 128 << 10,
    /*
     * A copy starts through the cache, which is quicker while it lasts, and gives the GPU its first part
     * sooner.
     */
    CACHED_BYTES = 512 << 10,
    /* Under a budget that cannot spare this much, a copy is refused rather than left to crawl. */
    LEAST_STAGING = 4096
};

struct relay {
    j2kcuda_stream *stream;
    j2kcuda_buffer *buffer;
    size_t offset; /* in the buffer */
    size_t size;

    j2kcuda_scope scope;
    j2kcuda_pinned *staging;
    size_t part_size;
    j2kcuda_submission *running[SLOTS]; /* by slot */
};

struct part {
    size_t start, size; /* within the whole copy */
    size_t staging_offset;
    uint8_t *staged;
    j2kcuda_submission **work;
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The largest block that the budget allows, if the pinned cache makes way. */
static size_t room_for_staging(j2kcuda_context *context)
{
    j2kcuda_budget_snapshot budget = {0};
    j2kcuda_pinned_snapshot pool = {0};
    (void)j2kcuda_budget_inspect(context, &budget, NULL); /* the checkout reports a failure */
    (void)j2kcuda_pinned_inspect(context, &pool, NULL);
    const size_t in_use = budget.pinned - smaller((size_t)pool.cached.now.bytes, budget.pinned);
    const size_t room = budget.cap - budget.external - budget.provisional - in_use;
    return room > LEAST_STAGING ? room : LEAST_STAGING;
}

static j2kcuda_status obtain_staging(struct relay *relay, j2kcuda_error *error)
{
    j2kcuda_context *const context = relay->stream->context;
    const size_t size =
        smaller(smaller(relay->size, (size_t)SLOTS * LARGEST_PART), room_for_staging(context));
    if (size < relay->size)
        relay->part_size = size / SLOTS;
    else /* no slot is used twice, so the last may be short */
        relay->part_size = size > (size_t)SLOTS * SMALLEST_PART ? (size - 1) / SLOTS + 1 : SMALLEST_PART;
    return j2kcuda_pinned_checkout(context, size, &relay->staging, error);
}

static j2kcuda_status open_relay(struct relay *relay, const char *name, j2kcuda_error *error)
{
    TRY(j2kcuda_scope_enter(relay->stream->context, name, &relay->scope, error));
    return obtain_staging(relay, error);
}

static size_t part_count(const struct relay *relay)
{
    return (relay->size - 1) / relay->part_size + 1;
}

static struct part part_at(struct relay *relay, size_t index)
{
    const size_t start = index * relay->part_size;
    const size_t staging_offset = index % SLOTS * relay->part_size;
    return (struct part){start, smaller(relay->part_size, relay->size - start), staging_offset,
                         relay->staging->block.data + staging_offset, &relay->running[index % SLOTS]};
}

static void copy_on_host(uint8_t *target, const uint8_t *source, struct part part)
{
    if (part.start + part.size <= CACHED_BYTES) {
        memcpy(target, source, part.size);
    } else {
        j2kcuda_host_copy(target, source, part.size);
        j2kcuda_host_copy_fence();
    }
}

static j2kcuda_status end_work(j2kcuda_submission **work, j2kcuda_status status, j2kcuda_error *error)
{
    status = j2kcuda_submission_end(*work, status, error);
    *work = NULL;
    return status;
}

static j2kcuda_status close_relay(struct relay *relay, j2kcuda_status status, j2kcuda_error *error)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        status = end_work(&relay->running[slot], status, error);
    if (relay->staging) {
        j2kcuda_error later;
        const j2kcuda_status released = j2kcuda_block_release(&relay->staging->block, FATE_CACHE, &later);
        status = j2kcuda_after_release(status, error, released, &later);
    }
    return j2kcuda_scope_leave(&relay->scope, status, error);
}

static j2kcuda_status upload_parts(struct relay *relay, const uint8_t *source, j2kcuda_error *error)
{
    TRY(open_relay(relay, "upload", error));
    for (size_t index = 0; index < part_count(relay); index++) {
        const struct part part = part_at(relay, index);
        TRY(end_work(part.work, J2KCUDA_OK, error));
        copy_on_host(part.staged, source + part.start, part);
        TRY(j2kcuda_submission_begin(relay->stream, part.work, error));
        TRY(j2kcuda_submission_upload(*part.work, relay->buffer, relay->offset + part.start, relay->staging,
                                      part.staging_offset, part.size, error));
        TRY(j2kcuda_submission_seal(*part.work, error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status request_part(struct relay *relay, struct part part, j2kcuda_error *error)
{
    TRY(j2kcuda_submission_begin(relay->stream, part.work, error));
    TRY(j2kcuda_submission_download(*part.work, relay->staging, part.staging_offset, relay->buffer,
                                    relay->offset + part.start, part.size, error));
    return j2kcuda_submission_seal(*part.work, error);
}

static j2kcuda_status download_parts(struct relay *relay, uint8_t *target, j2kcuda_error *error)
{
    TRY(open_relay(relay, "download", error));
    const size_t count = part_count(relay);
    for (size_t index = 0, requested = 0; index < count; index++) {
        for (; requested < smaller(index + SLOTS, count); requested++)
            TRY(request_part(relay, part_at(relay, requested), error));
        const struct part part = part_at(relay, index);
        TRY(end_work(part.work, J2KCUDA_OK, error));
        copy_on_host(target + part.start, part.staged, part);
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_relay_upload(j2kcuda_stream *stream, j2kcuda_buffer *target, size_t offset,
                                    const uint8_t *source, size_t size, j2kcuda_error *error)
{
    struct relay relay = {.stream = stream, .buffer = target, .offset = offset, .size = size};
    return close_relay(&relay, upload_parts(&relay, source, error), error);
}

j2kcuda_status j2kcuda_relay_download(j2kcuda_stream *stream, uint8_t *target, j2kcuda_buffer *source,
                                      size_t offset, size_t size, j2kcuda_error *error)
{
    struct relay relay = {.stream = stream, .buffer = source, .offset = offset, .size = size};
    return close_relay(&relay, download_parts(&relay, target, error), error);
}
