/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Where each tile's parts lie in the file (A.4.2), found from one SOT to the next or from TLM (A.7.1). */
#ifndef J2KCUDA_CODESTREAM_TILE_PARTS_H
#define J2KCUDA_CODESTREAM_TILE_PARTS_H

#include "codestream/main_header.h"

#define SOT_BYTES 12U

struct tile_part {
    struct tile_part *next;     /* of the same tile */
    struct range bytes;         /* after SOT */
    struct span packed_headers; /* from PPM; no data without it */
    uint8_t number;
    uint8_t declared_count; /* of its tile's parts: 0 if not told, and often wrong */
    bool is_open; /* its length is unknown or runs past the file, so `bytes` is the rest of the file */
};

struct part_table {
    struct tile_part **tiles; /* each tile's first part, or NULL. NULL itself if there is no table. */
    bool is_listed;           /* it is what TLM claims, and each part has yet to be checked */
    bool is_complete;         /* the parts lead to an EOC marker */
};

/* A walk from one SOT to the next. With nothing but its first two fields set, it has not begun. */
struct part_walk {
    const struct codestream *stream;
    struct arena *arena;
    struct part_table table;
    struct range rest;
    struct span packed_headers; /* what is left of them */
    bool is_cut;
};

/*
 * Finds the tile-parts, without looking inside them. After READ, another call goes on where this one stopped.
 */
j2kcuda_status j2kcuda_walk_tile_parts(struct part_walk *walk, struct reader *reader,
                                       struct part_table *table, j2kcuda_error *error);

/* Whether another codestream follows the EOC that the parts lead to, in a file that is in memory. */
bool j2kcuda_has_second_codestream(const struct codestream *stream, const uint8_t *file);

/* Makes the table from TLM, without reading. There is none if TLM is absent or cannot be right. */
j2kcuda_status j2kcuda_list_tile_parts(const struct codestream *stream, struct arena *arena,
                                       struct part_table *table, j2kcuda_error *error);

/* Checks a listed part of `tile` against the SOT segment that should come just before it. */
j2kcuda_status j2kcuda_check_listed_part(const struct codestream *stream, struct reader *reader,
                                         uint32_t tile, const struct tile_part *part, j2kcuda_error *error);

#endif
