/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The headers of a tile's parts. */
#ifndef J2KCUDA_CODESTREAM_TILE_HEADER_H
#define J2KCUDA_CODESTREAM_TILE_HEADER_H

#include "codestream/part_table.h"
#include "codestream/tile.h"

/*
 * Starts `tile`, which has only its stream and number, from its headers, and builds its geometry. A part
 * whose header is cut or damaged counts as lost, with all after it. What it allocates lives in `arena`.
 */
j2kcuda_status j2kcuda_read_tile_headers(struct tile *tile, const struct part_table *table,
                                         struct reader *reader, struct arena *arena, j2kcuda_error *error);

#endif
