/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A file's boxes and main header. */
#ifndef J2KCUDA_CODESTREAM_MAIN_HEADER_H
#define J2KCUDA_CODESTREAM_MAIN_HEADER_H

#include "codestream/boxes.h"
#include "codestream/coding_segments.h"
#include "codestream/parameters.h"

struct component {
    uint8_t depth;
    bool is_signed;
    bool has_nlt; /* samples were turned from sign and magnitude to two's complement */
    uint8_t dx, dy;
};

#define MAX_COMPONENTS 16384U
#define MAX_TILES 65535U
#define NLT_ALL_COMPONENTS 0xFFFFU

enum nlt_type {
    NLT_NONE = 0,
    NLT_SIGN_MAGNITUDE = 3
};

#define PROFILE_HAS_NLT 0x0200U
#define PROFILE_HAS_CAP 0x4000U
#define PROFILE_HAS_PART_2 0x8000U

struct codestream {
    struct container container;
    uint32_t profile;        /* Rsiz */
    uint32_t former_profile; /* 0, or from CPF: the Rsiz of the classic stream that this one was made from */
    struct rect area;        /* on the reference grid */
    uint32_t tile_x0, tile_y0, tile_width, tile_height, tiles_across, tiles_down;
    struct component *components;
    uint32_t common_dx, common_dy; /* the subsampling that all components share */
    struct parameters parameters;
    struct coding_segments coding_segments;
    struct span packed_headers;
    struct segment_list comments, part_lengths; /* COM and TLM */
    struct range tile_parts;                    /* from the first SOT on */
    bool is_header_cut_short; /* by bytes that are no marker, where `tile_parts` then starts */
};

/* Reads everything before the first tile-part. What it allocates lives in `arena`. */
j2kcuda_status j2kcuda_read_headers(struct reader *reader, struct arena *arena, struct codestream *stream,
                                    j2kcuda_error *error);

static inline uint32_t tile_count(const struct codestream *stream)
{
    return stream->tiles_across * stream->tiles_down;
}

/* How often a reduction halves the picture in each direction. The first component decides. */
static inline struct cell_size picture_halvings(const struct codestream *stream, uint32_t reduce)
{
    return halvings_of(coding_of(&stream->parameters, 0)->decomposition, reduce);
}

/* The picture: the image on the grid that is left after reduction and the common subsampling. */
static inline struct rect picture_area(const struct codestream *stream, struct rect area, uint32_t reduce)
{
    return rect_reduce(rect_subsample(area, stream->common_dx, stream->common_dy),
                       picture_halvings(stream, reduce));
}

static inline struct rect component_area(const struct component *component, struct rect area)
{
    return rect_subsample(area, component->dx, component->dy);
}

static inline struct rect tile_area(const struct codestream *stream, uint32_t tile)
{
    const uint64_t x = stream->tile_x0 + (uint64_t)(tile % stream->tiles_across) * stream->tile_width;
    const uint64_t y = stream->tile_y0 + (uint64_t)(tile / stream->tiles_across) * stream->tile_height;
    return rect_clip(stream->area, x, y, x + stream->tile_width, y + stream->tile_height);
}

#endif
