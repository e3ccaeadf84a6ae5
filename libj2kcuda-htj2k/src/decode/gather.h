/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Gets a table's coded bytes from a read function, in few reads. */
#ifndef J2KCUDA_DECODE_GATHER_H
#define J2KCUDA_DECODE_GATHER_H

#include "support/source.h"
#include "work/block_table.h"

static inline struct range run_range(const struct run *run)
{
    return (struct range){run->from, run->from + run->length};
}

/* Turns the table's runs of the file into one run of a copy in `arena`. */
j2kcuda_status j2kcuda_gather_bytes(struct block_table *table, struct reader *reader, struct arena *scratch,
                                    struct arena *arena, j2kcuda_error *error);

#endif
