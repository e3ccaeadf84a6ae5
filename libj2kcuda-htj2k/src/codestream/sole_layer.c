/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * With one layer, a node of the inclusion tree is read once, at its top left block, and no later packet needs
 * either tree. So one record serves a node of both, and only those above the present row of blocks are kept.
 * With `side` a power of two, block x is under the nodes (side + x) >> level:
 *
 *     level 3   |               1               |    Node 0, above the root, says that
 *     level 2   |       2       |       3       |    no planes are missing yet.
 *     level 1   |   4   |   5   |   6   |   7   |
 *     x         | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 |
 */
#include "codestream/sole_layer.h"

/* In blocks: a precinct has up to 2^15 samples, and its blocks then at least 4. */
#define LONGEST_SIDE 8192U

/* A node holds its missing planes, or else one of these. */
#define PLANES_UNKNOWN 0x100U
#define EXCLUDED 0x200U /* plus the level of the node that leaves its blocks out of the packet */

struct tag_rows {
    uint32_t side;
    uint16_t nodes[LONGEST_SIDE];
};

/*
 * Later rows come to an excluded node at its left edge, and must find that out at whatever level they look.
 */
INLINE void note_exclusion(struct tag_rows *rows, uint32_t leaf, uint32_t level, uint32_t top_level)
{
    for (uint32_t above = 1; above <= top_level; above++)
        rows->nodes[leaf >> above] = (uint16_t)(above <= level ? EXCLUDED + level : PLANES_UNKNOWN);
}

/* The nodes up to `level` are unknown, and so may be those above them. */
INLINE uint32_t read_missing_planes(struct header_bits *bits, struct tag_rows *rows, uint32_t leaf,
                                    uint32_t level)
{
    while (rows->nodes[leaf >> level >> 1] == PLANES_UNKNOWN)
        level++;
    uint32_t planes = rows->nodes[leaf >> level >> 1];
    for (;; level--) {
        planes += header_bits_run(bits, false, MAX_MISSING_PLANES - planes);
        if (level == 0)
            return planes;
        rows->nodes[leaf >> level] = (uint16_t)planes;
    }
}

/*
 * Most HT blocks have one cleanup pass. Returns false, and reads nothing, for any other.
 *
 *     | 0: one pass | n ones, and a 0 | a length of 3 + n bits, which is not 0 |
 */
INLINE bool read_lone_cleanup(struct header_reader *reader, struct code_block *block, uint32_t missing_planes)
{
    header_bits_fill(&reader->bits);
    const uint32_t bits = (uint32_t)(reader->bits.bits >> 32);
    const uint32_t ones = leading_zeros(~(bits << 1));
    const uint32_t used = 2U * ones + 2U + FIRST_LENGTH_BITS;
    if (bits >> 31 || used > 32 || missing_planes == MAX_MISSING_PLANES)
        return false;
    const uint32_t length = bits << (ones + 2U) >> (32U - FIRST_LENGTH_BITS - ones);
    if (length == 0)
        return false;
    header_bits_skip(&reader->bits, used);
    *block = (struct code_block){.sole = {take_body_bytes(reader, length), length},
                                 .sole_passes = 1,
                                 .coder = CODER_HT,
                                 .missing_planes = (uint8_t)missing_planes};
    return true;
}

static j2kcuda_status read_any_block(struct header_reader *reader, struct code_block *block,
                                     uint32_t missing_planes)
{
    TRY(open_block(reader, block, missing_planes));
    return read_included_block(reader, block);
}

INLINE j2kcuda_status read_passes(struct header_reader *reader, struct code_block *block,
                                  uint32_t missing_planes)
{
    const bool is_ht = (reader->style & (STYLE_HT | STYLE_MIXED)) == STYLE_HT;
    return is_ht && read_lone_cleanup(reader, block, missing_planes)
               ? J2KCUDA_OK
               : read_any_block(reader, block, missing_planes);
}

/* Gives the level of the node that keeps the block out of the packet, or 0. */
INLINE j2kcuda_status read_block(struct header_reader *reader, struct tag_rows *rows,
                                 struct code_block *block, uint32_t x, uint32_t y, uint32_t *absent_level)
{
    const uint32_t leaf = rows->side + x;
    const uint32_t top_level = lowest_one(leaf | y); /* of the nodes whose top left block this is */
    const uint32_t above = rows->nodes[leaf >> top_level >> 1];
    if (above >= EXCLUDED) {
        *absent_level = above - EXCLUDED;
        return J2KCUDA_OK;
    }
    const uint32_t included = header_bits_run(&reader->bits, true, top_level + 1U);
    if (included <= top_level) {
        *absent_level = top_level - included;
        note_exclusion(rows, leaf, *absent_level, top_level);
        return J2KCUDA_OK;
    }
    *absent_level = 0;
    return read_passes(reader, block, read_missing_planes(&reader->bits, rows, leaf, top_level));
}

j2kcuda_status j2kcuda_read_sole_layer(struct header_reader *reader, struct code_block *blocks,
                                       uint32_t width, uint32_t height)
{
    struct tag_rows rows;
    const uint32_t root_level = highest_one(2U * max_u32(width, height) - 1U);
    rows.side = 1U << root_level;
    rows.nodes[0] = 0;
    for (uint32_t y = 0; y < height;) {
        uint32_t row_level = root_level;
        for (uint32_t x = 0, level = 0; x < width; x = (x | low_mask(level)) + 1U) {
            TRY(read_block(reader, &rows, &blocks[(size_t)y * width + x], x, y, &level));
            row_level = min_u32(row_level, level);
        }
        y = (y | low_mask(row_level)) + 1U;
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_lone_block(struct header_reader *reader, struct code_block *block)
{
    (void)header_bits_read(&reader->bits, 1);
    return read_passes(reader, block, header_bits_run(&reader->bits, false, MAX_MISSING_PLANES));
}
