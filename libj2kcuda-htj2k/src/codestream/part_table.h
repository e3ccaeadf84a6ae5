/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Where each tile's parts lie in the file (A.4.2). */
#ifndef J2KCUDA_CODESTREAM_PART_TABLE_H
#define J2KCUDA_CODESTREAM_PART_TABLE_H

#include "codestream/main_header.h"
#include "codestream/sot.h"

struct tile_part {
    struct tile_part *next;     /* of the same tile */
    struct range bytes;         /* after SOT */
    struct span packed_headers; /* from PPM; no data without it */
    uint64_t declared_end;      /* if the bytes go on past it, up to the next marker; otherwise 0 */
    uint32_t found;             /* of its tile's parts, up to this one in the file */
    uint16_t expected;          /* of them, by those parts' numbers and counts. Counts are often wrong. */
    uint8_t number;
    bool is_open; /* its length is unknown or runs past the data, so `bytes` is the rest of the data */
};

struct part_table {
    struct tile_part **tiles;  /* each tile's first part, or NULL. NULL itself if there is no table. */
    bool is_listed;            /* it is what TLM claims, and each part has yet to be checked */
    bool is_complete;          /* the parts lead to an EOC marker, by their own lengths */
    const j2kcuda_error *loss; /* NULL, or what has probably cost a tile any data that it lacks */
    uint64_t unlisted_offset;  /* 0, or of the first marker that TLM is wrong about */
};

/* Until a table is finished, each tile's list has its newest part first. NULL if memory has run out. */
struct tile_part *j2kcuda_add_part(struct part_table *table, struct sot sot, struct range bytes,
                                   struct arena *arena);

/* Puts each tile's parts in the order of their numbers. */
void j2kcuda_finish_part_table(const struct codestream *stream, struct part_table *table);

#endif
