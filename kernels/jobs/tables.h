/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The layout of the lookup tables, which the host builds from the standards' code tables. */
#ifndef J2KCUDA_KERNELS_JOBS_TABLES_H
#define J2KCUDA_KERNELS_JOBS_TABLES_H

#include "jobs/standard.h"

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
 * An MQ state is the standard's index I with the likelier symbol, and its estimate. The low half is also the
 * offset in bytes of its two successors.
 *
 *     | 31..16 | 9..4 | 3   | 2..0 |
 *     | Qe     | I    | MPS | 0    |
 *
 * One more state splits the interval in even halves, and never changes. Decoding with it reads raw bits.
 */
enum mq_state {
    MQ_LIKELY_SHIFT = 3,
    MQ_LIKELY = 1 << MQ_LIKELY_SHIFT,
    MQ_INDEX_SHIFT = 4,
    MQ_OFFSET = 0xFFFF,
    MQ_ESTIMATE_SHIFT = 16,
    MQ_STATES = 2 * 48,
    MQ_UNIFORM = 0x5601 << MQ_ESTIMATE_SHIFT | 46 << MQ_INDEX_SHIFT,
    MQ_RAW = 0x4000 << MQ_ESTIMATE_SHIFT | 47 << MQ_INDEX_SHIFT | MQ_LIKELY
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
    CENTRE = 0x080,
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

/*
 * Tables from a neighbourhood to twice its context, plus 1 if the symbol is to be inverted. Those for
 * significance come first, by orientation.
 */
enum context_table {
    TABLE_SIGN = BAND_COUNT, /* by the nearest four's significance, with their signs one bit lower */
    TABLE_REFINE,            /* CENTRE says that the sample has been refined before */
    TABLE_UNIFORM,           /* whatever the neighbourhood */
    CONTEXT_TABLES
};

/* The same neighbours in a window (classic_window.h) that is shifted to have the north-west one as bit 0. */
enum around {
    AROUND_ALL = 0x7147,
    AROUND_NEAREST = 0x2142,
    AROUND_CENTRE = 0x80,
    AROUND_COLUMNS = 0x3FFFF /* three whole ones */
};

/* The kinds of symbol, for a lane that decodes a block alone. */
enum symbol_kind {
    SYMBOL_SIGNIFICANCE,
    SYMBOL_SIGN,
    SYMBOL_REFINEMENT,
    SYMBOL_RUN,
    SYMBOL_ROW_HIGH, /* the two bits that say where a run ends */
    SYMBOL_ROW_LOW,
    SYMBOL_KINDS
};

/*
 * What such a lane does after a symbol. The first two words say how to decode the next:
 *
 *                        | 31..18                                     | 17..0                            |
 *     significant_mask   | offset of its table; 0 for the block's own | neighbours that pick its context |
 *     other_mask         | offset of its two actions                  | likewise, in the other window    |
 *
 *                        | 1                                          | 0                                |
 *     marks              | the sample is negative, or its bit is 1    | the sample becomes significant   |
 */
#define ACTION_OFFSET_SHIFT 18U
struct ALIGNED(16) symbol_action {
    uint32_t significant_mask, other_mask;
    uint32_t minus_done; /* the samples that are done with, as bits from the present one on, negated */
    uint32_t marks;
};

struct ALIGNED(16) classic_tables {
    struct words2 successors[MQ_STATES]; /* after the likelier symbol, and after the other */
    uint8_t contexts[CONTEXT_TABLES * NEIGHBOURHOODS];
    struct symbol_action actions[SYMBOL_KINDS][2]; /* by the symbol's value */
    uint32_t first_states[CLASSIC_CONTEXTS + 1];
};

/*
 * An entry of the coder's table of quads:
 *
 *     | 15..12 | 10..8  | 6..0     |
 *     | e_k    | length | codeword |
 */
enum codeword_entry {
    CODEWORD_BITS = 0x7F,
    CODEWORD_LENGTH_SHIFT = 8,
    CODEWORD_IMPLIED_SHIFT = 12
};

struct ALIGNED(16) coder_tables {
    /* First or later row; context, rho, and the samples that reach the bound on exponents if u is not 0. */
    uint16_t codewords[2][8 * 16 * 16];
};

struct block_tables {
    struct ht_tables ht;
    struct classic_tables classic;
    struct coder_tables coder;
};

#endif
