/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/gather.h"

#include "support/sort.h"

/* Where the runs from number `first` on, in the file's order, come to a gap that is worth skipping. */
static uint64_t end_of_cluster(const struct block_table *table, const struct sort_item *order, size_t first,
                               uint64_t gap_bytes)
{
    uint64_t end = order[first].key;
    for (size_t i = first; i < table->run_count && order[i].key <= end + gap_bytes; i++)
        end = max_u64(end, run_range(&table->runs[order[i].value]).end);
    return end;
}

j2kcuda_status j2kcuda_gather_bytes(struct block_table *table, struct reader *reader, struct arena *scratch,
                                    struct arena *arena, j2kcuda_error *error)
{
    if (table->run_count == 0 || table->byte_count > MOST_TABLE_BYTES)
        return J2KCUDA_OK;
    uint8_t *copy = ARENA_NEW(arena, uint8_t, table->byte_count);
    struct sort_item *items = ARENA_NEW(scratch, struct sort_item, table->run_count);
    if (!copy || !items)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < table->run_count; i++)
        items[i] = (struct sort_item){table->runs[i].from, i};
    const struct sort_item *order = j2kcuda_sort(items, table->run_count, scratch);
    if (!order)
        return OUT_OF_MEMORY(error);
    uint64_t cluster_end = 0;
    for (size_t i = 0; i < table->run_count; i++) {
        const struct run *run = &table->runs[order[i].value];
        if (run_range(run).end > cluster_end)
            cluster_end = end_of_cluster(table, order, i, reader->source->gap_bytes);
        TRY(j2kcuda_reader_copy(reader, run_range(run), cluster_end, copy + run->to, error));
    }
    table->source = copy;
    table->runs[0] = (struct run){0, 0, (uint32_t)table->byte_count};
    table->run_count = 1;
    return J2KCUDA_OK;
}
