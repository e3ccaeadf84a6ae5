/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The layout of the lookup tables, which the host builds from the standards' code tables. */
#ifndef J2KCUDA_KERNELS_JOBS_TABLES_H
#define J2KCUDA_KERNELS_JOBS_TABLES_H

#include "jobs/portable.h"

/*
 * A quad's state is two nibbles with a bit a sample, counted by columns. For each sample:
 *
 *     high  low
 *     0     0     insignificant
 *     0     1     all the bits of its value are in MagSgn
 *     1     b     the top bit of its value is implied: it is b, and is not in MagSgn
 *
 * An entry of the table of quads:
 *
 *     | 31..24 | 11..10 | 9..7    | 6     | 4..0   |
 *     | state  | bottom | context | has u | length |
 */
enum quad_entry {
    QUAD_LENGTH = 0x1F, /* of the codeword */
    QUAD_HAS_U = 0x40,
    QUAD_CONTEXT_SHIFT = 7,
    QUAD_CONTEXT = 7 << QUAD_CONTEXT_SHIFT, /* what the quad adds to the context of the next */
    QUAD_BOTTOM_SHIFT = 10,                 /* significance of its two bottom samples */
    QUAD_STATE_SHIFT = 24
};

/*
 * An entry of the table of residuals, for a pair of quads a and b. A residual is its base plus its suffix.
 *
 *     | 31..24 | 18..16          | 15..8  | 7..5            | 4..0          |
 *     | base b | suffix length b | base a | suffix length a | prefix length |
 */
enum residual_entry {
    RESIDUAL_PREFIX_LENGTH = 0x1F, /* of both quads together */
    RESIDUAL_SUFFIX_A_SHIFT = 5,   /* three bits: the length of the first quad's suffix */
    RESIDUAL_BASE_A_SHIFT = 8,
    RESIDUAL_SUFFIX_B_SHIFT = 16,
    RESIDUAL_BASE_B_SHIFT = 24
};

/*
 * Modes 0 to 3 are which of a pair's quads have a residual. In the first row, both having one means 4 or 5.
 */
enum residual_mode {
    MODE_BOTH = 3,
    MODE_FIRST_ROW_SMALL = 4,
    MODE_FIRST_ROW_LARGE = 5,
    RESIDUAL_MODES
};

struct ALIGNED(16) ht_tables {
    uint32_t quads[2][8 * 128];              /* first or later row; context, then the next 7 bits */
    uint32_t residuals[RESIDUAL_MODES * 64]; /* mode, then the next 6 bits */
};

/*
 * An MQ state holds its probability estimate, its two successors' indices and, lowest, the likelier symbol.
 *
 *     | 31..16 | 14..8 | 7..1 | 0   |
 *     | Qe     | NLPS  | NMPS | MPS |
 */
enum mq_entry {
    MQ_NEXT_MPS_SHIFT = 1,
    MQ_NEXT_LPS_SHIFT = 8,
    MQ_ESTIMATE_SHIFT = 16,
    MQ_STATES = 2 * 47
};

/*
 * The bits of a neighbourhood index, which shows the 3x3 samples around one. They are numbered:
 *
 *     0  6  3
 *     1  7  4
 *     2  8  5
 */
enum neighbour {
    NORTH_WEST = 0x001,
    WEST = 0x002,
    SOUTH_WEST = 0x004,
    NORTH_EAST = 0x008,
    EAST = 0x010,
    SOUTH_EAST = 0x020,
    NORTH = 0x040,
    SOUTH = 0x100,
    NEAREST_FOUR = NORTH | SOUTH | EAST | WEST,
    NEIGHBOURHOODS = 512
};

enum classic_context {
    CONTEXT_SIGN = 9,
    CONTEXT_REFINE = 14,
    CONTEXT_RUN = 17,
    CONTEXT_UNIFORM = 18,
    CLASSIC_CONTEXTS
};

struct ALIGNED(16) classic_tables {
    uint32_t states[MQ_STATES + 2];
    uint8_t significance[4][NEIGHBOURHOODS]; /* by orientation */
    /* By the nearest four's significance, with their signs one bit lower: context * 2 + whether to invert. */
    uint8_t sign[NEIGHBOURHOODS];
};

struct block_tables {
    struct ht_tables ht;
    struct classic_tables classic;
};

#endif
