/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/sort.h"

static size_t sorted_run_end(const struct sort_item *items, size_t start, size_t count)
{
    size_t end = start < count ? start + 1U : start;
    while (end < count && items[end].key >= items[end - 1U].key)
        end++;
    return end;
}

static void merge_pairs_of_runs(const struct sort_item *from, struct sort_item *to, size_t count)
{
    for (size_t out = 0; out < count;) {
        const size_t middle = sorted_run_end(from, out, count);
        const size_t end = sorted_run_end(from, middle, count);
        for (size_t left = out, right = middle; out < end; out++) {
            const bool takes_right = left == middle || (right < end && from[right].key < from[left].key);
            to[out] = from[takes_right ? right++ : left++];
        }
    }
}

const struct sort_item *j2kcuda_sort(struct sort_item *items, size_t count, struct arena *arena)
{
    struct sort_item *spare = ARENA_NEW(arena, struct sort_item, count);
    if (!spare)
        return NULL;
    while (sorted_run_end(items, 0, count) < count) {
        struct sort_item *merged = spare;
        merge_pairs_of_runs(items, merged, count);
        spare = items;
        items = merged;
    }
    return items;
}
