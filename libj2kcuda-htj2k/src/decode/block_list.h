/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checks code-blocks of a tile's index, and lists them in a table for the kernels. */
#ifndef J2KCUDA_DECODE_BLOCK_LIST_H
#define J2KCUDA_DECODE_BLOCK_LIST_H

#include "image/index.h"
#include "work/block_table.h"

struct block_lister {
    const struct tile_index *index;
    uint32_t layers;
    struct block_table *table;
    struct arena *arena; /* for the table's arrays, which have room for this many: */
    size_t entry_capacity, segment_capacity, run_capacity;
    bool is_verbatim;   /* the table's bytes are one stretch of the file, packet headers and all */
    const char *damage; /* NULL, or why some block was listed without all of its passes */
    j2kcuda_error *error;
};

/* Call this first if all of the tile's blocks will be listed. */
j2kcuda_status j2kcuda_expect_whole_tile(struct block_lister *lister, bool may_be_verbatim);

/* The wanted blocks of a subband. It serves all components that share the resolution. */
struct band_window {
    const struct resolution *resolution;
    uint32_t index;
    struct rect cells, precincts;
    struct block_job shape; /* only the size of the subband's largest block, and the style of all */
    int32_t planes;
    uint16_t plain_state_units; /* for an HT block without refinement */
    uint8_t ht_class;
    bool is_lone; /* the subband is one block, and is not wide */
};

/* `cells` is not empty. */
void j2kcuda_open_band_window(struct band_window *window, const struct resolution *resolution, uint32_t index,
                              struct rect cells);

/* If no block has data, nothing is listed, and there are no state units. */
struct listed_band {
    uint32_t first_entry; /* the others follow it row by row */
    uint16_t state_units; /* enough for any one block */
    bool has_refinement;
};

j2kcuda_status j2kcuda_list_band(struct block_lister *lister, const struct band_window *window,
                                 const struct precinct_table *precincts, struct listed_band *listed);

#endif
