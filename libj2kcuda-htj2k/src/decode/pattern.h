/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A pattern is the jobs of one tile-component, as far as its geometry and the request decide them. Components
 * that are coded alike share one, and so do the like tiles that a thread plans one after another, which
 * saves a small tile up to a quarter of its planning. Nothing in it comes from packets.
 */
#ifndef J2KCUDA_DECODE_PATTERN_H
#define J2KCUDA_DECODE_PATTERN_H

#include "decode/block_list.h"
#include "work/plan.h"

/* The wanted part of a subband. Its addresses count from the start of its coefficients. */
struct band_pattern {
    uint64_t block_count; /* if this is 0, nothing else is set */
    uint64_t coefficient_bytes;
    uint64_t resident_entry;   /* of its first block, among all of the subband's */
    struct band_window window; /* only if the tile is not resident */
    struct grid_job grid;
    struct subband subband;
};

/* A resolution's subbands, and the wavelet level that gives its samples. */
struct resolution_pattern {
    struct resolution coded;
    bool has_level;
    struct band_pattern bands[3];
    struct wavelet_job level; /* without bands, and without a sink at the top */
    /* Below the top, the sink's and the output's addresses count from the start of these bytes. */
    uint64_t output_bytes;
    struct subband output;
};

/* What is wanted of a tile-component. */
struct pattern_key {
    const struct tile_component *component;
    struct rect samples;
    uint32_t reduce;
    bool is_resident;
};

/* All zero: none yet. */
struct pattern {
    struct resolution_pattern *resolutions;
    size_t capacity;
    uint32_t top; /* the resolution that is output */
    struct rect samples;
    struct filter filter;
    uint8_t roi_shift;
    bool is_resident;
};

/*
 * Makes `pattern` that of `key`, unless it is already. `arena` and `shape` are the same in all calls for one
 * pattern. Returns false if there is no memory.
 */
bool j2kcuda_fit_pattern(struct pattern *pattern, const struct pattern_key *key,
                         const struct unit_shape *shape, struct arena *arena);

#endif
