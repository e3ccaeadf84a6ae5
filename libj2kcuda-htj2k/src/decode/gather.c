/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/gather.h"

#include "support/sort.h"

static struct range range_of(const struct run *run)
{
    return (struct range){run->from, run->from + run->length};
}

/* Where the runs from number `first` on, in the file's order, come to a gap that is worth skipping. */
static uint64_t end_of_cluster(const struct plan *plan, const struct sort_item *order, size_t first,
                               uint64_t gap_bytes)
{
    uint64_t end = order[first].key;
    for (size_t i = first; i < plan->run_count && order[i].key <= end + gap_bytes; i++)
        end = max_u64(end, range_of(&plan->runs[order[i].value]).end);
    return end;
}

j2kcuda_status j2kcuda_gather_payload(struct plan *plan, struct reader *reader, struct arena *scratch,
                                      struct arena *arena, j2kcuda_error *error)
{
    /* A plan whose offsets have overflowed fits no piece, and is never staged. */
    if (plan->run_count == 0 || plan->size.payload_bytes > MOST_UPLOAD_BYTES)
        return J2KCUDA_OK;
    uint8_t *payload = ARENA_NEW(arena, uint8_t, plan->size.payload_bytes);
    struct sort_item *items = ARENA_NEW(scratch, struct sort_item, plan->run_count);
    if (!payload || !items)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < plan->run_count; i++)
        items[i] = (struct sort_item){plan->runs[i].from, i};
    const struct sort_item *order = j2kcuda_sort(items, plan->run_count, scratch);
    if (!order)
        return OUT_OF_MEMORY(error);
    uint64_t cluster_end = 0;
    for (size_t i = 0; i < plan->run_count; i++) {
        const struct run *run = &plan->runs[order[i].value];
        if (range_of(run).end > cluster_end)
            cluster_end = end_of_cluster(plan, order, i, reader->source->gap_bytes);
        TRY(j2kcuda_reader_copy(reader, range_of(run), cluster_end, payload + run->to, error));
    }
    plan->source = payload;
    plan->runs[0] = (struct run){0, 0, (uint32_t)plan->size.payload_bytes};
    plan->run_count = 1;
    return J2KCUDA_OK;
}
