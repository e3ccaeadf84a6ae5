/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* One tile while it is parsed: its geometry, which of it is wanted, and where each code-block's bytes are. */
#ifndef J2KCUDA_CODESTREAM_TILE_H
#define J2KCUDA_CODESTREAM_TILE_H

#include "codestream/codestream.h"
#include "jobs/block_job.h"

#include <stdatomic.h>

/*
 * One of the decoder's limits. It holds for each tile, which bounds memory. It also holds for a slice's tiles
 * together, which bounds time, but there the file's bytes raise it: a long file has paid for long work.
 */
struct allowance {
    uint64_t tile_limit, slice_limit;
    _Atomic uint64_t spent; /* by the slice's tiles, on any threads */
};

/* What one tile has taken from an allowance. */
struct spending {
    uint64_t total;
    uint64_t unreported; /* not yet in the allowance's `spent` */
};

/* A precinct's or a resolution's record is about as large as this many blocks'. */
#define BLOCKS_PER_RECORD 4U

struct tile_request {
    const struct codestream *stream;
    uint32_t reduce;
    uint32_t layers;           /* 0 for all */
    const struct rect *wanted; /* for each component, on its reduced grid; may be empty */
    bool is_selective;         /* something is left out, so the tile need not be read to its end */
    bool accept_partial;
    struct allowance *blocks, *packets;
};

/* Consecutive passes of a block whose bytes come in one packet and belong to one codeword segment. */
struct contribution {
    struct contribution *next; /* within its packet at first, and then the block's next older one */
    struct code_block *block;
    const uint8_t *data;
    uint32_t length;
    uint8_t first_pass, passes;
    uint8_t band; /* of its resolution */
};

enum block_coder {
    CODER_ABSENT, /* not in any packet yet */
    CODER_UNDECIDED,
    CODER_HT,
    CODER_CLASSIC
};

struct code_block {
    struct contribution *newest; /* of those that are wanted and complete */
    uint8_t coder;               /* enum block_coder */
    uint8_t missing_planes;
    uint8_t length_bits;
    uint8_t passes;
};

struct tag_node {
    uint16_t lowest; /* the value is at least this */
    bool is_known;
};

#define MAX_TAG_LEVELS 16U

/* The blocks of one subband in one precinct. */
struct precinct_band {
    struct rect cells; /* the blocks' indices in the subband */
    struct code_block *blocks;
    struct tag_node *inclusion, *missing_planes;
    uint32_t root_level;
    uint32_t level_starts[MAX_TAG_LEVELS];
};

struct precinct {
    struct resolution *resolution;
    struct precinct_band *bands; /* NULL until a packet is not empty */
    uint32_t i, j;               /* its indices */
    uint32_t x, y;               /* its position on the reference grid, for the progression */
    uint16_t next_layer;
    bool is_wanted;
};

struct band {
    struct rect area;
    struct rect wanted;
    enum band_orientation orientation;
    int32_t planes; /* of magnitude, the region of interest's included */
    float step;

    /* Set when its jobs are planned. */
    uint8_t format;  /* enum block_format */
    uint32_t stride; /* 0 if nothing is stored */
    uint32_t x0, y0; /* the coordinates of the coefficient at `offset` */
    uint64_t offset;
};

struct resolution {
    struct rect area;
    struct rect wanted; /* of its samples; empty above the wanted resolution */
    struct rect window; /* of interleaved coefficients that those depend on */
    struct rect precinct_cells;
    struct cell_size precinct_size, band_precinct_size, block_size;
    struct precinct *precincts;
    uint32_t band_count;
    struct band bands[3];
    uint16_t component;
    uint8_t number;
    uint8_t block_style;
    uint8_t bands_with_data; /* a bit for each */
};

struct tile_component {
    struct resolution *resolutions;
    uint32_t resolution_count;
    uint32_t top; /* the resolution that is output */
    uint8_t roi_shift;
    bool reversible;
};

/* What is left of a tile-part once its header is read. */
struct part_data {
    struct part_data *next;
    struct span body, packed_headers;
    bool is_open;
};

struct tile {
    const struct tile_request *request;
    struct arena *arena;
    uint32_t index;
    struct rect area;
    struct parameters parameters;
    struct part_data *parts;
    bool has_packed_headers;
    struct tile_component *components;
    struct precinct *precincts;
    size_t precinct_count;
    uint64_t wanted_packets; /* that have not been read yet */
    struct spending blocks_spent, packets_spent;
    size_t contribution_count;
    bool is_partial;
};

/*
 * Reads tile `index` as far as the request needs. If it is truncated and that is accepted, what there is of
 * it stands and `is_partial` is set. Everything lives in `arena`.
 */
j2kcuda_status j2kcuda_read_tile(const struct tile_request *request, uint32_t index, struct arena *arena,
                                 struct tile *tile, j2kcuda_error *error);

/* Its steps after the headers. */
j2kcuda_status j2kcuda_build_geometry(struct tile *tile, j2kcuda_error *error);
j2kcuda_status j2kcuda_read_packets(struct tile *tile, j2kcuda_error *error);

j2kcuda_status j2kcuda_spend_blocks(struct tile *tile, uint64_t count, j2kcuda_error *error);
j2kcuda_status j2kcuda_spend_packets(struct tile *tile, uint64_t count, j2kcuda_error *error);

static inline uint32_t wanted_layers(const struct tile *tile)
{
    return tile->request->layers ? min_u32(tile->request->layers, tile->parameters.layers)
                                 : tile->parameters.layers;
}

/* The indices of a subband's blocks that lie in a precinct. */
static inline struct rect precinct_block_cells(const struct precinct *precinct, const struct band *band)
{
    const struct resolution *resolution = precinct->resolution;
    return rect_cells(rect_of_cell(band->area, precinct->i, precinct->j, resolution->band_precinct_size),
                      resolution->block_size);
}

#endif
