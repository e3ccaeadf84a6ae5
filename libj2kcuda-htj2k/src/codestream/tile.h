/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the headers say of one tile: its parameters, where its packets are, and its geometry (B.3 to B.7). */
#ifndef J2KCUDA_CODESTREAM_TILE_H
#define J2KCUDA_CODESTREAM_TILE_H

#include "codestream/main_header.h"
#include "jobs/standard.h"

/* What is left of a tile-part once its header is read. */
struct part_data {
    struct part_data *next;
    struct range body;
    uint64_t declared_end; /* 0, or where its length says that it ends, if that is earlier */
    struct span packed_headers;
    struct segment_list packet_lengths; /* PLT */
    bool is_open;
};

struct band {
    struct rect area;
    struct rect block_cells;
    enum band_orientation orientation;
    int32_t planes; /* of magnitude, the region of interest's included */
    float step;     /* 0 if it is not quantised */
};

/* A quantised coefficient has one more bit, for the middle of its step. */
static inline bool is_wide_band(const struct band *band)
{
    return band->planes + (band->step > 0 ? 1 : 0) > (int32_t)MAX_BLOCK_PLANES;
}

struct resolution {
    struct rect area;
    struct rect precinct_cells;
    struct partitions sizes;
    struct cell_size halvings; /* from the full resolution to this one */
    struct cell_size split;    /* from this one to its subbands */
    uint8_t band_count;
    uint8_t block_style;
    struct band bands[3];
};

struct tile_component {
    const struct resolution *resolutions; /* lowest first. Components that are coded alike share them. */
    struct filter filter;
    const struct general_filter *general; /* NULL unless it takes the general path */
    uint32_t levels;
    uint32_t first_resolution; /* its number among the resolutions of all components */
    uint8_t roi_shift;
};

struct tile {
    const struct codestream *stream;
    uint32_t number;
    struct rect area;

    /* From the headers. */
    struct parameters parameters;
    struct part_data *parts;
    bool has_packed_headers, has_packet_lengths;
    bool may_lack_parts;
    const j2kcuda_error *damage; /* NULL, or what is wrong with its headers. `parts` are those before that. */
    const j2kcuda_error *loss;   /* NULL, or what has probably cost it any data that it lacks */

    /* From the geometry. */
    struct tile_component *components;
    uint32_t resolution_count;
    uint64_t precinct_count, packet_count;
};

/* In a direction that is split, low-pass samples come from even coordinates, and high-pass from odd ones. */
static inline struct rect band_part(struct rect interleaved, enum band_orientation orientation,
                                    struct cell_size split)
{
    const uint64_t x = orientation == BAND_HL || orientation == BAND_HH ? 0U : split.x;
    const uint64_t y = orientation == BAND_LH || orientation == BAND_HH ? 0U : split.y;
    return (struct rect){
        (uint32_t)((interleaved.x0 + x) >> split.x), (uint32_t)((interleaved.y0 + y) >> split.y),
        (uint32_t)((interleaved.x1 + x) >> split.x), (uint32_t)((interleaved.y1 + y) >> split.y)};
}

/* Resolutions are zeroed before they are set, so their bytes can be compared. */
static inline bool are_same_resolutions(const struct resolution *a, const struct resolution *b)
{
    return memcmp((const uint8_t *)a, (const uint8_t *)b, sizeof *a) == 0;
}

static inline bool has_one_precinct(const struct resolution *resolution)
{
    return rect_area(resolution->precinct_cells) == 1;
}

/* Those of a subband's blocks, by their indices, that lie in the precinct (i, j). */
static inline struct rect blocks_in_precinct(const struct resolution *resolution, struct rect cells,
                                             uint32_t i, uint32_t j)
{
    return has_one_precinct(resolution) ? cells
                                        : rect_of_cell(cells, i, j, resolution->sizes.precinct_blocks);
}

#endif
