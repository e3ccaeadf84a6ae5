/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A tile's resolutions and subbands (B.5), their partitions (B.6, B.7) and their quantisation (E.1). */
#ifndef J2KCUDA_CODESTREAM_GEOMETRY_H
#define J2KCUDA_CODESTREAM_GEOMETRY_H

#include "codestream/tile.h"

/* Finishes a tile whose headers are read. Its memory does not depend on the number of precincts or blocks. */
j2kcuda_status j2kcuda_build_geometry(struct tile *tile, struct arena *arena, j2kcuda_error *error);

#endif
