/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The driver's copies fill the link and leave the multiprocessors alone, but each costs as much as moving
 * 200 KiB. So they take transfers that are long, or that join up to be, and the kernel takes the others.
 */
#include "backend/gpu/transfers.h"

#define LEAST_MEAN_COPY_BYTES ((uint64_t)512 << 10)

/* The transfers of one kind that are still to be looked at. */
struct transfer_list {
    const struct transfer_job *next, *end;
    enum transfer_kind kind;
    j2kcuda_stream *stream;
    j2kcuda_extent known; /* the last pinned allocation that was asked about */
};

/* Joins the next transfers as far as they continue on both sides. A copy must lie in one allocation. */
static j2kcuda_status take_copy(struct transfer_list *list, struct transfer_job *copy, j2kcuda_error *error)
{
    *copy = *list->next++;
    const uint8_t *host = AT(const uint8_t, list->kind == TRANSFER_FETCH ? copy->from : copy->to);
    for (; list->next < list->end; copy->bytes += list->next++->bytes) {
        bool joins = list->next->from == copy->from + copy->bytes && list->next->to == copy->to + copy->bytes;
        if (joins)
            TRY(j2kcuda_pinned_is_reachable(j2kcuda_stream_context(list->stream), host,
                                            (size_t)(copy->bytes + list->next->bytes), &list->known, &joins,
                                            error));
        if (!joins)
            break;
    }
    return J2KCUDA_OK;
}

/* The runtime's own copies need a block for the caller's memory, which a warm decoder could not allocate. */
static j2kcuda_status queue_copy(const struct transfer_list *list, struct transfer_job copy,
                                 j2kcuda_error *error)
{
    const j2kcuda_driver *driver = j2kcuda_context_driver(j2kcuda_stream_context(list->stream));
    j2kcuda_cu_stream stream = j2kcuda_stream_handle(list->stream);
    const size_t bytes = (size_t)copy.bytes;
    if (list->kind == TRANSFER_FETCH)
        return j2kcuda_driver_error(
            driver, "cuMemcpyHtoDAsync_v2",
            driver->cuMemcpyHtoDAsync_v2(copy.to, AT(const uint8_t, copy.from), bytes, stream), error);
    return j2kcuda_driver_error(driver, "cuMemcpyDtoHAsync_v2",
                                driver->cuMemcpyDtoHAsync_v2(AT(uint8_t, copy.to), copy.from, bytes, stream),
                                error);
}

j2kcuda_status j2kcuda_queue_piece_transfers(j2kcuda_submission *submission, j2kcuda_stream *stream,
                                             const struct kernel_set *set, const struct piece *piece,
                                             enum transfer_kind kind, j2kcuda_error *error)
{
    const struct transfer_totals *totals = &piece->size.transfers[kind];
    const struct transfer_job *jobs = (const struct transfer_job *)(piece->host + piece->at.transfers[kind]);
    struct transfer_list list = {.next = jobs, .end = jobs + totals->jobs, .kind = kind, .stream = stream};
    struct transfer_job copy;
    for (uint64_t left = totals->bytes / LEAST_MEAN_COPY_BYTES; left > 0 && list.next < list.end; left--)
        TRY(take_copy(&list, &copy, error));
    if (list.next < list.end)
        return j2kcuda_queue_transfers(submission, set, j2kcuda_piece_transfer_launch(piece, kind), error);
    for (list.next = jobs; list.next < list.end;) {
        TRY(take_copy(&list, &copy, error));
        TRY(queue_copy(&list, copy, error));
    }
    return J2KCUDA_OK;
}
