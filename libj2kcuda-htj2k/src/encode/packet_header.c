/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/packet_header.h"

#define FIRST_LBLOCK 3U
#define MOST_TREE_LEVELS 16U

/* A node has the fewest missing planes of its blocks, and so serves both tag trees. */
enum node {
    NODE_ABSENT = 0x7F,
    NODE_SENT = 0x80 /* in the tree of missing planes */
};

struct bit_writer {
    uint8_t *next;
    uint64_t bits; /* the newest is the lowest */
    uint32_t count;
    uint32_t width; /* of the next byte: 7 after 0xFF */
};

/* Up to 48. */
INLINE void put_bits(struct bit_writer *writer, uint64_t bits, uint32_t count)
{
    writer->bits = writer->bits << count | bits;
    for (writer->count += count; writer->count >= writer->width;) {
        writer->count -= writer->width;
        const uint8_t byte = (uint8_t)(writer->bits >> writer->count & low_mask(writer->width));
        *writer->next++ = byte;
        writer->width = byte == 0xFF ? 7U : 8U;
    }
}

/* A precinct's blocks in one subband, which are the leaves at level 0. */
struct tag_tree {
    struct draft_block *blocks;
    size_t stride;
    uint32_t across, down;
    int32_t top_plane;
    uint32_t root_level;
    uint8_t *nodes[MOST_TREE_LEVELS + 1U];
};

INLINE uint8_t *node_at(const struct tag_tree *tree, uint32_t level, uint32_t x, uint32_t y)
{
    return tree->nodes[level] + (size_t)(y >> level) * (((tree->across - 1U) >> level) + 1U) + (x >> level);
}

INLINE uint32_t leaf_value(const struct tag_tree *tree, const struct draft_block *block)
{
    return block->coded.length > 0 ? (uint32_t)(tree->top_plane - (int32_t)block->coded.plane) : NODE_ABSENT;
}

static void grow_tree(struct tag_tree *tree, uint8_t *room)
{
    uint8_t *next = room;
    tree->root_level = highest_one(2U * max_u32(tree->across, tree->down) - 1U);
    for (uint32_t level = 1; level <= tree->root_level; level++) {
        tree->nodes[level] = next;
        next += (size_t)shift_up(tree->across, level) * shift_up(tree->down, level);
    }
    if (next == room)
        return;
    memset(room, NODE_ABSENT, (size_t)(next - room));
    for (uint32_t y = 0; y < tree->down; y++) {
        for (uint32_t x = 0; x < tree->across; x++) {
            const uint32_t value = leaf_value(tree, &tree->blocks[y * tree->stride + x]);
            for (uint32_t level = 1; level <= tree->root_level && *node_at(tree, level, x, y) > value;
                 level++)
                *node_at(tree, level, x, y) = (uint8_t)value;
        }
    }
}

/* A node's turn comes with its top left block, unless its parent has said that it is empty. */
INLINE void put_inclusion(struct bit_writer *writer, const struct tag_tree *tree, uint32_t x, uint32_t y,
                          uint32_t leaf)
{
    uint32_t level = lowest_one(x | y | 1U << tree->root_level);
    if (level < tree->root_level && *node_at(tree, level + 1U, x, y) == NODE_ABSENT)
        return;
    for (; level > 0 && *node_at(tree, level, x, y) != NODE_ABSENT; level--)
        put_bits(writer, 1, 1);
    put_bits(writer, level == 0 && leaf != NODE_ABSENT, 1);
}

INLINE void put_increase(struct bit_writer *writer, uint32_t zeros)
{
    if (zeros >= 32)
        put_bits(writer, 0, 32);
    put_bits(writer, 1, zeros % 32U + 1U);
}

INLINE void put_missing_planes(struct bit_writer *writer, const struct tag_tree *tree, uint32_t x, uint32_t y,
                               uint32_t leaf)
{
    uint32_t level = 1;
    while (level <= tree->root_level && !(*node_at(tree, level, x, y) & NODE_SENT))
        level++;
    uint32_t known = level <= tree->root_level ? *node_at(tree, level, x, y) & NODE_ABSENT : 0U;
    while (--level > 0) {
        uint8_t *node = node_at(tree, level, x, y);
        put_increase(writer, *node - known);
        known = *node;
        *node |= NODE_SENT;
    }
    put_increase(writer, leaf - known);
}

/* The refinement segment's length has a bit more if it holds two passes. */
INLINE void put_passes_and_lengths(struct bit_writer *writer, const struct coded_block *block)
{
    const uint32_t passes = block->passes;
    const uint32_t extra_bit = passes == 3;
    const uint32_t lblock = max_u32(
        highest_one(block->length | (uint32_t)block->refinement_length >> extra_bit) + 1U, FIRST_LBLOCK);
    const uint64_t passes_code = passes == 1 ? 0x0U : passes == 2 ? 0x2U : 0xCU;
    const uint32_t raise_bits = lblock - FIRST_LBLOCK + 1U;
    put_bits(writer, ((passes_code << raise_bits | (low_mask(raise_bits) - 1U)) << lblock) | block->length,
             passes + extra_bit + raise_bits + lblock);
    if (passes > 1)
        put_bits(writer, block->refinement_length, lblock + extra_bit);
}

INLINE void put_band(struct bit_writer *writer, const struct tag_tree *tree, struct packet *packet)
{
    uint64_t body_length = packet->body_length;
    for (uint32_t y = 0; y < tree->down; y++) {
        for (uint32_t x = 0; x < tree->across; x++) {
            struct draft_block *block = &tree->blocks[y * tree->stride + x];
            const uint32_t leaf = leaf_value(tree, block);
            put_inclusion(writer, tree, x, y, leaf);
            if (leaf == NODE_ABSENT)
                continue;
            put_missing_planes(writer, tree, x, y, leaf);
            put_passes_and_lengths(writer, &block->coded);
            block->packet = packet;
            block->offset = body_length;
            body_length += coded_length(&block->coded);
        }
    }
    packet->body_length = body_length;
}

void j2kcuda_write_packet_header(struct packet *packet)
{
    const struct packet_name *name = &packet->name;
    const struct tile *tile = &packet->tile->tile;
    const struct resolution *resolution = &tile->components[name->component].resolutions[name->resolution];
    struct bit_writer writer = {.next = packet->header, .width = 8};
    put_bits(&writer, 1, 1);
    for (uint32_t i = 0; i < resolution->band_count; i++) {
        const struct band *band = &resolution->bands[i];
        const struct rect cells = blocks_in_precinct(resolution, band->block_cells, name->i, name->j);
        struct tag_tree tree;
        if (rect_is_empty(cells))
            continue;
        tree.blocks = packet->tile->bands[band_number(tile, name->component, name->resolution, i)] +
                      rect_index(band->block_cells, cells.x0, cells.y0);
        tree.stride = rect_width(band->block_cells);
        tree.across = rect_width(cells);
        tree.down = rect_height(cells);
        tree.top_plane = band->planes - 1;
        grow_tree(&tree, packet->header + packet_header_room(1, packet->block_count));
        put_band(&writer, &tree, packet);
    }
    if (writer.count > 0 || writer.width < 8)
        put_bits(&writer, 0, writer.width - writer.count);
    packet->header_length = (uint64_t)(writer.next - packet->header);
    if (packet->body_length == 0) { /* the first bit says that it is empty */
        packet->header[0] = 0;
        packet->header_length = 1;
    }
}
