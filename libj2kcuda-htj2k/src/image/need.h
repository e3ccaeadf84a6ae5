/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a request needs of a tile, and the parts of its subbands and precincts that this comes to. */
#ifndef J2KCUDA_IMAGE_NEED_H
#define J2KCUDA_IMAGE_NEED_H

#include "codestream/tile.h"

struct tile_need {
    uint32_t reduce;
    uint32_t layers;            /* 0 for all */
    const struct rect *samples; /* for each component, on its reduced grid; may be empty */
    bool is_for_whole_image;    /* the request leaves nothing out, so the tile is checked to its end */
    bool covers_tile;           /* most of the tile's bytes are wanted */
    bool accepts_partial, is_strict;
};

struct wanted_resolution {
    struct rect samples;
    struct rect window;   /* of interleaved coefficients that those depend on */
    struct rect bands[3]; /* the same coefficients, in their subbands */
};

struct wanted_component {
    uint32_t top; /* the resolution that is output */
    struct wanted_resolution resolutions[MAX_LEVELS + 1U];
};

static inline uint32_t wanted_layers(const struct tile *tile, const struct tile_need *need)
{
    return need->layers ? min_u32(need->layers, tile->parameters.layers) : tile->parameters.layers;
}

/* Refuses a reduction for which a wanted component of this tile has too few levels. */
j2kcuda_status j2kcuda_check_need(const struct tile *tile, const struct tile_need *need,
                                  j2kcuda_error *error);

/* The samples of a component that are needed from this tile. */
struct rect j2kcuda_wanted_samples(const struct tile *tile, const struct tile_need *need, uint32_t component);

/* Fills in the resolutions up to the top. The samples are not empty, and the need is checked. */
void j2kcuda_want_component(const struct tile_component *component, struct rect samples, uint32_t reduce,
                            struct wanted_component *wanted);

/* The precincts that are wanted of one resolution of one component. */
struct wanted_precincts {
    uint32_t component, resolution;
    struct rect cells;       /* around them all */
    uint32_t last_i, last_j; /* the last of them, row by row */
    struct rect window;
};

struct precinct_list {
    struct wanted_precincts *items;
    size_t count, capacity;
};

j2kcuda_status j2kcuda_list_wanted_precincts(const struct tile *tile, const struct tile_need *need,
                                             struct arena *arena, struct precinct_list *list,
                                             j2kcuda_error *error);

#endif
