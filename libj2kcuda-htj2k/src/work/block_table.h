/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What grids refer to: entries for code-blocks of one tile, their segments' lengths, and their coded bytes.
 */
#ifndef J2KCUDA_WORK_BLOCK_TABLE_H
#define J2KCUDA_WORK_BLOCK_TABLE_H

#include "jobs/grid_job.h"

/* Bytes that go from offset `from` of the table's source to offset `to` of its coded bytes. */
struct run {
    uint64_t from;
    uint32_t to, length;
};

/* Offsets in it have 32 bits, and are not to be used if a count has passed this. */
#define MOST_TABLE_BYTES ((uint64_t)INT32_MAX)

/* All zero: empty. */
struct block_table {
    struct block_entry *entries;
    uint32_t *segment_lengths;
    const uint8_t *source;
    struct run *runs; /* none is empty, and together they make up the coded bytes, in order */
    uint64_t entry_count, segment_count, run_count, byte_count;
};

/* Where a table's three parts are, once a backend has them. */
struct table_addresses {
    uint64_t entries, segment_lengths, bytes;
};

#endif
