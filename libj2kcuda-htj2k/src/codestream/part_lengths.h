/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the TLM segments (A.7.1) say of the tile-parts. */
#ifndef J2KCUDA_CODESTREAM_PART_LENGTHS_H
#define J2KCUDA_CODESTREAM_PART_LENGTHS_H

#include "codestream/part_table.h"

/* With nothing but its first field set, it is before the first entry. */
struct tlm_cursor {
    const struct listed_segment *next_segment;
    struct span rest;
    uint8_t tile_bytes, length_bytes;
    uint32_t count; /* of entries so far */
};

/* Gives the tile and the length of the next entry. Returns false after the last. */
bool j2kcuda_next_tlm_entry(struct tlm_cursor *cursor, struct sot *entry);

/* Makes the table from TLM, and reads only where the parts end. There is none if TLM is absent or cannot be
 * right.
 */
j2kcuda_status j2kcuda_list_tile_parts(const struct codestream *stream, struct reader *reader,
                                       struct arena *arena, struct part_table *table, j2kcuda_error *error);

/* Checks a listed part of `tile` against the SOT segment that should come just before it. */
j2kcuda_status j2kcuda_check_listed_part(const struct codestream *stream, struct reader *reader,
                                         uint32_t tile, const struct tile_part *part, j2kcuda_error *error);

#endif
