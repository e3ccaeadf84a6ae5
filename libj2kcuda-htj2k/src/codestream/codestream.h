/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A file's boxes and main header, and the index of its tile-parts. */
#ifndef J2KCUDA_CODESTREAM_CODESTREAM_H
#define J2KCUDA_CODESTREAM_CODESTREAM_H

#include "codestream/boxes.h"
#include "codestream/parameters.h"

struct component {
    uint8_t depth;
    bool is_signed;
    bool has_nlt; /* samples were turned from sign and magnitude to two's complement */
    uint8_t dx, dy;
};

struct tile_part {
    struct tile_part *next;     /* of the same tile */
    struct span bytes;          /* after SOT */
    struct span packed_headers; /* from PPM; no data without it */
    uint8_t number;
    uint8_t declared_count; /* of its tile's parts: 0 if not told, and often wrong */
    bool is_open; /* its length is unknown or runs past the file, so `bytes` is the rest of the file */
};

struct codestream {
    const uint8_t *file;
    struct container container;
    struct rect area; /* on the reference grid */
    uint32_t tile_x0, tile_y0, tile_width, tile_height, tiles_across, tiles_down;
    struct component *components;
    uint32_t common_dx, common_dy; /* the subsampling that all components share */
    struct parameters parameters;
    struct span packed_headers;
    struct span tile_parts; /* from the first SOT on */

    struct tile_part **tiles; /* each tile's first part, or NULL */
    size_t cut_at;            /* the file's length if a tile-part runs past its end, otherwise 0 */
    bool has_eoc;             /* the tile-parts lead to an EOC marker */
};

/* Reads everything before the first tile-part. What it allocates lives in `arena`. */
j2kcuda_status j2kcuda_read_headers(struct span file, struct arena *arena, struct codestream *stream,
                                    j2kcuda_error *error);

/* Finds the tile-parts, without looking inside them. */
j2kcuda_status j2kcuda_index_tile_parts(struct codestream *stream, struct arena *arena, j2kcuda_error *error);

/* The picture: the image on the grid that is left after reduction and the common subsampling. */
static inline struct rect picture_area(const struct codestream *stream, struct rect area, uint32_t reduce)
{
    return rect_reduce(rect_subsample(area, stream->common_dx, stream->common_dy), reduce);
}

static inline struct rect component_area(const struct component *component, struct rect area, uint32_t reduce)
{
    return rect_reduce(rect_subsample(area, component->dx, component->dy), reduce);
}

static inline struct rect tile_area(const struct codestream *stream, uint32_t tile)
{
    const uint64_t x = stream->tile_x0 + (uint64_t)(tile % stream->tiles_across) * stream->tile_width;
    const uint64_t y = stream->tile_y0 + (uint64_t)(tile / stream->tiles_across) * stream->tile_height;
    return rect_clip(stream->area, x, y, x + stream->tile_width, y + stream->tile_height);
}

#endif
