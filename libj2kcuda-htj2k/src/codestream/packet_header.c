/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/packet_header.h"

#include "codestream/sole_layer.h"

#define MAX_TAG_LEVELS 16U

/* A node of a tag tree (B.10.2). A tree's nodes lie level by level from the leaves, and row by row. */
struct tag_node {
    uint16_t lowest; /* the value is at least this */
    bool is_known;
};

/* One subband of a precinct while its part of a header is read. */
struct band_reader {
    struct code_block *blocks;
    struct tag_node *inclusion, *missing_planes;
    uint32_t width, height; /* in blocks */
    uint32_t root_level, node_count;
    uint32_t level_starts[MAX_TAG_LEVELS];
};

static uint32_t tag_level_side(uint32_t blocks, uint32_t level)
{
    return ((blocks - 1U) >> level) + 1U;
}

static void measure_tag_tree(struct band_reader *band)
{
    band->node_count = 0;
    for (band->root_level = 0;; band->root_level++) {
        const uint32_t nodes =
            tag_level_side(band->width, band->root_level) * tag_level_side(band->height, band->root_level);
        band->level_starts[band->root_level] = band->node_count;
        band->node_count += nodes;
        if (nodes == 1)
            return;
    }
}

/* One row of a precinct's blocks, and where the rows of nodes above it start in either tag tree. */
struct block_row {
    struct code_block *blocks;
    uint32_t root_level;
    uint32_t node_starts[MAX_TAG_LEVELS];
};

INLINE void open_row(struct block_row *row, const struct band_reader *band, uint32_t y)
{
    row->blocks = band->blocks + (size_t)y * band->width;
    row->root_level = band->root_level;
    for (uint32_t level = 0; level <= band->root_level; level++)
        row->node_starts[level] =
            band->level_starts[level] + (y >> level) * tag_level_side(band->width, level);
}

INLINE struct tag_node *tag_node(const struct block_row *row, struct tag_node *tree, uint32_t level,
                                 uint32_t x)
{
    return tree + (row->node_starts[level] + (x >> level));
}

/*
 * Reads a tag tree until it shows whether the value in column `x` is below `bound`, and gives the value if
 * so. If not, `*result` is the level of the node that rules it out, together with all other blocks under that
 * node.
 */
INLINE bool read_tag(struct header_bits *bits, const struct block_row *row, struct tag_node *tree, uint32_t x,
                     uint32_t bound, uint32_t *result)
{
    uint32_t level = 0;
    uint32_t lowest = 0;
    for (; level < row->root_level; level++) {
        const struct tag_node *parent = tag_node(row, tree, level + 1U, x);
        if (parent->is_known) {
            lowest = parent->lowest;
            break;
        }
    }
    for (;; level--) {
        struct tag_node *node = tag_node(row, tree, level, x);
        lowest = max_u32(lowest, node->lowest);
        lowest += header_bits_run(bits, false, bound - lowest);
        *node = (struct tag_node){(uint16_t)lowest, lowest < bound};
        if (lowest == bound || level == 0) {
            *result = lowest == bound ? level : lowest;
            return lowest < bound;
        }
    }
}

/* Gives the level of the tag tree's node that keeps the block out of this packet, or 0. */
INLINE j2kcuda_status read_block(struct header_reader *reader, const struct band_reader *band,
                                 const struct block_row *row, uint32_t x, uint32_t *absent_level)
{
    struct code_block *block = &row->blocks[x];
    uint32_t value;
    *absent_level = 0;
    if (block->coder != CODER_ABSENT) {
        if (!header_bits_read(&reader->bits, 1))
            return J2KCUDA_OK;
    } else if (!read_tag(&reader->bits, row, band->inclusion, x, reader->layer + 1U, &value)) {
        *absent_level = value;
        return J2KCUDA_OK;
    } else {
        const bool is_known =
            read_tag(&reader->bits, row, band->missing_planes, x, MAX_MISSING_PLANES, &value);
        TRY(open_block(reader, block, is_known ? value : MAX_MISSING_PLANES));
    }
    return read_included_block(reader, block);
}

/* Steps over whole absent subtrees, or one bit for each of many layers could cost a visit to every block. */
INLINE j2kcuda_status read_blocks(struct header_reader *reader, const struct band_reader *band)
{
    for (uint32_t y = 0; y < band->height;) {
        struct block_row row;
        open_row(&row, band, y);
        uint32_t row_level = MAX_TAG_LEVELS;
        for (uint32_t x = 0; x < band->width;) {
            uint32_t level = 0;
            TRY(read_block(reader, band, &row, x, &level));
            row_level = min_u32(row_level, level);
            x = (x | low_mask(level)) + 1U;
        }
        y = (y | low_mask(row_level)) + 1U;
    }
    return J2KCUDA_OK;
}

/*
 * A band without memory is just the root of its inclusion tree. Reads that root's zeros, and tells whether a
 * 1 follows them, which is left for the tree.
 */
INLINE bool has_first_block(struct header_reader *reader, struct precinct_band *kept)
{
    const uint32_t bound = reader->layer + 1U;
    kept->first_layer += header_bits_run(&reader->bits, false, bound - kept->first_layer);
    if (kept->first_layer == bound)
        return false;
    header_bits_unread_one(&reader->bits);
    return true;
}

/* The tag trees are kept for the layers to come. */
static j2kcuda_status read_layer(struct header_reader *shared, struct precinct_band *kept, struct rect cells)
{
    struct band_reader band;
    band.width = rect_width(cells);
    band.height = rect_height(cells);
    measure_tag_tree(&band);
    if (!kept->tags) {
        kept->tags = ARENA_ZEROED(shared->arena, struct tag_node, (uint64_t)2 * band.node_count);
        if (!kept->tags)
            return OUT_OF_MEMORY(shared->error);
        kept->tags[band.node_count - 1U].lowest = (uint16_t)kept->first_layer;
    }
    band.blocks = kept->blocks;
    band.inclusion = kept->tags;
    band.missing_planes = kept->tags + band.node_count;
    struct header_reader reader = *shared; /* a copy can stay in registers */
    const j2kcuda_status status = read_blocks(&reader, &band);
    *shared = reader;
    return status;
}

INLINE j2kcuda_status read_band(struct header_reader *reader, struct precinct_store *store,
                                struct precinct_band *kept, struct rect cells)
{
    if (rect_is_empty(cells) || (!kept->blocks && !has_first_block(reader, kept)))
        return J2KCUDA_OK;
    if (!kept->blocks) {
        kept->blocks = ARENA_ZEROED(store->arena, struct code_block, rect_area(cells));
        if (!kept->blocks)
            return OUT_OF_MEMORY(reader->error);
        store->block_count += rect_area(cells);
    }
    if (store->tile->parameters.layers > 1)
        return read_layer(reader, kept, cells);
    return rect_area(cells) == 1
               ? j2kcuda_read_lone_block(reader, kept->blocks)
               : j2kcuda_read_sole_layer(reader, kept->blocks, rect_width(cells), rect_height(cells));
}

/* Returns the record for a packet that is not empty, and sets `*precinct`. NULL if memory has run out. */
static struct packet_body *open_packet(struct precinct_store *store, const struct packet_name *name,
                                       struct precinct **precinct)
{
    const struct tile_component *component = &store->tile->components[name->component];
    const struct rect cells = component->resolutions[name->resolution].precinct_cells;
    struct precinct_table *table = &store->tables[component->first_resolution + name->resolution];
    if (!table->precincts)
        table->precincts = ARENA_ZEROED(store->arena, struct precinct *, rect_area(cells));
    if (!table->precincts)
        return NULL;
    struct precinct **entry = &table->precincts[rect_index(cells, name->i, name->j)];
    struct packet_body *packet;
    if (*entry) {
        packet = ARENA_NEW(store->arena, struct packet_body, 1);
    } else {
        *entry = ARENA_ZEROED(store->arena, struct precinct, 1);
        packet = *entry ? &(*entry)->first_packet : NULL;
    }
    if (packet)
        *packet = (struct packet_body){.layer = NO_LAYER};
    *precinct = *entry;
    return packet;
}

INLINE j2kcuda_status read_bands(struct header_reader *reader, struct precinct_store *store,
                                 const struct packet_name *name)
{
    const struct resolution *resolution =
        &store->tile->components[name->component].resolutions[name->resolution];
    struct precinct *precinct;
    reader->packet = open_packet(store, name, &precinct);
    if (!reader->packet)
        return OUT_OF_MEMORY(reader->error);
    reader->precinct = precinct;
    reader->style = resolution->block_style;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        TRY(read_band(reader, store, &precinct->bands[i],
                      blocks_in_precinct(resolution, resolution->bands[i].block_cells, name->i, name->j)));
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_packet_header(struct precinct_store *store, const struct packet_name *name,
                                          struct header_bits bits, struct packet_header *header,
                                          j2kcuda_error *error)
{
    struct header_reader reader = {.bits = bits, .arena = store->arena, .layer = name->layer, .error = error};
    const bool is_empty = !header_bits_read(&reader.bits, 1);
    const j2kcuda_status status = is_empty ? J2KCUDA_OK : read_bands(&reader, store, name);
    const struct header_end end = header_bits_end(&reader.bits);
    *header = (struct packet_header){end.length, end.padding == 0, reader.body_length, reader.packet};
    store->contribution_count += reader.contribution_count;
    return status;
}
