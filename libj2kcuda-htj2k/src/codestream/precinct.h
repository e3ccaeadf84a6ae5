/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What packet headers have said of a precinct's code-blocks: where their bytes are, and what those hold. */
#ifndef J2KCUDA_CODESTREAM_PRECINCT_H
#define J2KCUDA_CODESTREAM_PRECINCT_H

#include "codestream/tile.h"

#define MAX_PASSES 255U
#define NO_LAYER UINT32_MAX

struct packet_body {
    uint64_t offset; /* in the file */
    uint32_t length; /* of what the file has of it */
    uint32_t layer;  /* NO_LAYER if the header was cut or damaged, so that nothing in it counts */
};

/* Consecutive passes of a block whose bytes come in one packet and belong to one codeword segment. */
struct contribution {
    const struct contribution *older;
    const struct packet_body *packet;
    uint32_t offset, length; /* in the packet's body */
    uint8_t first_pass, passes;
};

enum block_coder {
    CODER_ABSENT, /* not in any packet yet */
    CODER_UNDECIDED,
    CODER_HT,
    CODER_CLASSIC
};

/* Most blocks have one contribution, in their precinct's first packet, and hold it themselves. */
struct code_block {
    union {
        struct {
            uint32_t offset, length;
        } sole;
        const struct contribution *newest;
    };
    uint8_t sole_first_pass;
    uint8_t sole_passes; /* 0 if `newest` is in use instead */
    uint8_t coder;       /* enum block_coder */
    uint8_t missing_planes;
    uint8_t length_bits; /* Lblock */
    uint8_t passes;
};

_Static_assert(sizeof(struct code_block) == 16, "an index takes 16 bytes a block");

struct precinct_band {
    struct code_block *blocks; /* row by row; NULL until a packet includes one */
    struct tag_node *tags;     /* NULL too if the tile has one layer */
    uint32_t first_layer;      /* no earlier layer includes a block */
};

/* A precinct has a record once it has a packet that is not empty. */
struct precinct {
    struct packet_body first_packet;
    struct precinct_band bands[3];
};

/* The records of one resolution of one component. */
struct precinct_table {
    struct precinct **precincts; /* row by row; NULL until there is one */
};

static inline const struct precinct *
find_precinct(const struct precinct_table *table, const struct resolution *resolution, uint32_t i, uint32_t j)
{
    return table->precincts ? table->precincts[rect_index(resolution->precinct_cells, i, j)] : NULL;
}

static inline struct contribution sole_contribution(const struct precinct *precinct,
                                                    const struct code_block *block)
{
    return (struct contribution){.packet = &precinct->first_packet,
                                 .offset = block->sole.offset,
                                 .length = block->sole.length,
                                 .first_pass = block->sole_first_pass,
                                 .passes = block->sole_passes};
}

/* Whether it belongs to the first `layers` layers, and the file has all of its bytes. */
static inline bool is_usable(const struct contribution *contribution, uint32_t layers)
{
    return contribution->packet->layer < layers &&
           (uint64_t)contribution->offset + contribution->length <= contribution->packet->length;
}

#endif
