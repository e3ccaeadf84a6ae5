/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A sort that is quick for input in a few sorted runs, and unlike qsort() never allocates. */
#ifndef J2KCUDA_SUPPORT_SORT_H
#define J2KCUDA_SUPPORT_SORT_H

#include "support/arena.h"

struct sort_item {
    uint64_t key;
    uint64_t value;
};

/* Returns the items by rising key, in `items` or in memory from `arena`. NULL if that has run out. */
const struct sort_item *j2kcuda_sort(struct sort_item *items, size_t count, struct arena *arena);

#endif
