/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/packet_header.h"

#define FIRST_LENGTH_BITS 3U
#define MAX_LENGTH_BITS 32U
#define MAX_MISSING_PLANES 255U
#define MAX_TAG_LEVELS 16U

/* A node of a tag tree (B.10.2). A tree's nodes lie level by level from the leaves, and row by row. */
struct tag_node {
    uint16_t lowest; /* the value is at least this */
    bool is_known;
};

struct header_reader {
    struct header_bits bits;
    struct precinct_store *store;
    struct precinct *precinct;
    struct packet_body *packet;
    uint64_t body_length;
    uint32_t contribution_count;
    uint32_t layer;
    uint32_t style;
    j2kcuda_error *error;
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

static struct tag_node *borrow_tags(struct spare_tags *spare, uint64_t count)
{
    if (count > spare->capacity) {
        spare->capacity = max_u64(count, 2U * spare->capacity);
        spare->nodes = ARENA_NEW(spare->arena, struct tag_node, spare->capacity);
    }
    return spare->nodes ? memset(spare->nodes, 0, (size_t)count * sizeof *spare->nodes) : NULL;
}

/* Gives a band its memory, in the packet of `layer`, which is the first to include one of its blocks. */
static bool open_band(struct precinct_store *store, struct spare_tags *spare, struct precinct_band *kept,
                      const struct band_reader *band, uint32_t layer)
{
    const uint64_t block_count = (uint64_t)band->width * band->height;
    const uint64_t tag_count = (uint64_t)2 * band->node_count;
    kept->tags = layer + 1U == store->tile->parameters.layers
                     ? borrow_tags(spare, tag_count)
                     : ARENA_ZEROED(store->arena, struct tag_node, tag_count);
    kept->blocks = kept->tags ? ARENA_ZEROED(store->arena, struct code_block, block_count) : NULL;
    if (!kept->blocks)
        return false;
    kept->tags[band->node_count - 1U].lowest = (uint16_t)kept->first_layer;
    store->block_count += block_count;
    return true;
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

INLINE uint32_t read_pass_count(struct header_bits *bits)
{
    const uint32_t ones = header_bits_run(bits, true, 2);
    if (ones < 2)
        return 1U + ones;
    uint32_t value = header_bits_read(bits, 2);
    if (value < 3)
        return 3U + value;
    value = header_bits_read(bits, 5);
    return value < 31 ? 6U + value : 37U + header_bits_read(bits, 7);
}

static bool add_to_list(struct arena *arena, const struct precinct *precinct, struct code_block *block,
                        struct contribution contribution)
{
    struct contribution *records = ARENA_NEW(arena, struct contribution, block->sole_passes > 0 ? 2U : 1U);
    if (!records)
        return false;
    if (block->sole_passes > 0) {
        records[1] = sole_contribution(precinct, block);
        contribution.older = &records[1];
    } else {
        contribution.older = block->newest;
    }
    records[0] = contribution;
    block->newest = records;
    block->sole_passes = 0;
    return true;
}

/* Returns where in the packet's body the next `length` bytes start. */
INLINE uint32_t take_body_bytes(struct header_reader *reader, uint32_t length)
{
    const uint32_t offset = (uint32_t)min_u64(reader->body_length, UINT32_MAX);
    reader->body_length += length;
    reader->contribution_count++;
    return offset;
}

/* Records that the block's next `passes` passes have `length` bytes. */
INLINE j2kcuda_status contribute(struct header_reader *reader, struct code_block *block, uint32_t passes,
                                 uint32_t length)
{
    const uint32_t offset = take_body_bytes(reader, length);
    if (reader->packet == &reader->precinct->first_packet && block->sole_passes == 0 && !block->newest) {
        block->sole.offset = offset;
        block->sole.length = length;
        block->sole_first_pass = block->passes;
        block->sole_passes = (uint8_t)passes;
    } else if (!add_to_list(reader->store->arena, reader->precinct, block,
                            (struct contribution){NULL, reader->packet, offset, length, block->passes,
                                                  (uint8_t)passes})) {
        return OUT_OF_MEMORY(reader->error);
    }
    block->passes = (uint8_t)(block->passes + passes);
    return J2KCUDA_OK;
}

INLINE bool starts_segment(const struct code_block *block, uint32_t style, uint32_t pass)
{
    return block->coder == CODER_HT ? pass % 3 != 2 : classic_starts_segment(style, pass);
}

/* Reads a length for each codeword segment that the passes up to number `end` touch. */
INLINE j2kcuda_status read_lengths(struct header_reader *reader, struct code_block *block, uint32_t end)
{
    while (block->passes < end) {
        uint32_t passes = 1;
        while (block->passes + passes < end && !starts_segment(block, reader->style, block->passes + passes))
            passes++;
        const uint32_t length = header_bits_read(&reader->bits, block->length_bits + highest_one(passes));
        TRY(contribute(reader, block, passes, length));
    }
    return J2KCUDA_OK;
}

/*
 * Before its first cleanup pass with bytes, an HT block may get placeholder passes, and in a mixed stream it
 * may turn out to be classic. Only the last cleanup among the new passes can be the real one. An HT encoder
 * marks it by a length that is not zero and, in a mixed stream, by wasting the top bit of a widened length
 * field.
 */
INLINE j2kcuda_status read_undecided_length(struct header_reader *reader, struct code_block *block,
                                            uint32_t end)
{
    const uint32_t passes = end - block->passes;
    const uint32_t cleanup = (end - 1U) / 3U * 3U;
    const bool has_cleanup = cleanup >= block->passes;
    const bool is_mixed = reader->style & STYLE_MIXED;
    const uint32_t width =
        block->length_bits + highest_one(has_cleanup ? cleanup - block->passes + 1U : passes);
    uint32_t length = header_bits_read(&reader->bits, width);
    const bool marked = length >= 2 && block->length_bits > FIRST_LENGTH_BITS && length >> (width - 1U) == 0;
    if (has_cleanup && (is_mixed ? marked : length != 0)) {
        block->coder = CODER_HT;
        block->passes = (uint8_t)cleanup;
        return contribute(reader, block, 1, length);
    }
    const uint32_t further = block->length_bits + highest_one(passes) - width;
    length = length << further | header_bits_read(&reader->bits, further);
    if (length != 0 && !is_mixed)
        return FAIL(reader->error, CORRUPT, "a code-block has refinement bytes before any cleanup pass");
    if (length != 0)
        block->coder = CODER_CLASSIC;
    return contribute(reader, block, passes, length);
}

INLINE j2kcuda_status read_included_block(struct header_reader *reader, struct code_block *block)
{
    const uint32_t passes = read_pass_count(&reader->bits);
    const uint32_t end = block->passes + passes;
    const uint32_t length_bits = block->length_bits + header_bits_run(&reader->bits, true, MAX_LENGTH_BITS);
    if (end > MAX_PASSES || length_bits + highest_one(passes) > MAX_LENGTH_BITS)
        return FAIL(reader->error, CORRUPT, "a code-block has impossibly many passes or bytes");
    block->length_bits = (uint8_t)length_bits;
    if (block->coder == CODER_UNDECIDED)
        TRY(read_undecided_length(reader, block, end));
    return read_lengths(reader, block, end);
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
        if (!read_tag(&reader->bits, row, band->missing_planes, x, MAX_MISSING_PLANES, &value))
            return FAIL(reader->error, CORRUPT, "a code-block lacks impossibly many bit planes");
        block->missing_planes = (uint8_t)value;
        block->length_bits = FIRST_LENGTH_BITS;
        block->coder = reader->style & STYLE_HT ? CODER_UNDECIDED : CODER_CLASSIC;
    }
    return read_included_block(reader, block);
}

/*
 * Most HT blocks arrive whole: included at once, with one cleanup pass. If the nodes above the block are
 * known, that is a 1, zeros and a 1 for the missing planes, a 0, ones and a 0 to widen the length field, and
 * the length. Reading those at one go halves the time for a header. Returns false, and reads nothing, for
 * any other block.
 */
INLINE bool read_whole_ht_block(struct header_reader *reader, const struct band_reader *band,
                                const struct block_row *row, uint32_t x)
{
    const struct tag_node *included = tag_node(row, band->inclusion, 1, x);
    const struct tag_node *missing = tag_node(row, band->missing_planes, 1, x);
    if (!included->is_known || !missing->is_known)
        return false;
    header_bits_fill(&reader->bits);
    const uint32_t bits = (uint32_t)(reader->bits.bits >> 32);
    const uint32_t zeros = leading_zeros(bits << 1 | 0x400000U);
    const uint32_t after_planes = bits << 2 << zeros;
    const uint32_t ones = leading_zeros(~(after_planes << 1));
    const uint32_t used = zeros + 2U * ones + FIRST_LENGTH_BITS + 4U;
    if (!(bits >> 31) || zeros > 8 || after_planes >> 31 || used > 32 ||
        missing->lowest + zeros >= MAX_MISSING_PLANES)
        return false;
    const uint32_t length = after_planes << (ones + 2U) >> (32U - FIRST_LENGTH_BITS - ones);
    if (length == 0)
        return false;
    header_bits_skip(&reader->bits, used);
    row->blocks[x] = (struct code_block){.sole = {take_body_bytes(reader, length), length},
                                         .sole_passes = 1,
                                         .coder = CODER_HT,
                                         .missing_planes = (uint8_t)(missing->lowest + zeros),
                                         .length_bits = (uint8_t)(FIRST_LENGTH_BITS + ones),
                                         .passes = 1};
    return true;
}

/* Steps over whole absent subtrees, or one bit for each of many layers could cost a visit to every block. */
INLINE j2kcuda_status read_blocks(struct header_reader *reader, const struct band_reader *band)
{
    const bool may_be_whole =
        reader->layer == 0 && (reader->style & (STYLE_HT | STYLE_MIXED)) == STYLE_HT && band->root_level > 0;
    for (uint32_t y = 0; y < band->height;) {
        struct block_row row;
        open_row(&row, band, y);
        uint32_t row_level = MAX_TAG_LEVELS;
        for (uint32_t x = 0; x < band->width;) {
            uint32_t level = 0;
            if (!may_be_whole || !read_whole_ht_block(reader, band, &row, x))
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

INLINE j2kcuda_status read_band(struct header_reader *reader, struct spare_tags *spare,
                                struct precinct_band *kept, struct rect cells)
{
    if (rect_is_empty(cells) || (!kept->blocks && !has_first_block(reader, kept)))
        return J2KCUDA_OK;
    struct band_reader band;
    band.width = rect_width(cells);
    band.height = rect_height(cells);
    measure_tag_tree(&band);
    if (!kept->blocks && !open_band(reader->store, spare, kept, &band, reader->layer))
        return OUT_OF_MEMORY(reader->error);
    band.blocks = kept->blocks;
    band.inclusion = kept->tags;
    band.missing_planes = kept->tags + band.node_count;
    return read_blocks(reader, &band);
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

INLINE j2kcuda_status read_bands(struct header_reader *reader, struct spare_tags *spare,
                                 const struct packet_name *name)
{
    const struct resolution *resolution =
        &reader->store->tile->components[name->component].resolutions[name->resolution];
    struct precinct *precinct;
    reader->packet = open_packet(reader->store, name, &precinct);
    if (!reader->packet)
        return OUT_OF_MEMORY(reader->error);
    reader->precinct = precinct;
    reader->style = resolution->block_style;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        TRY(read_band(reader, spare, &precinct->bands[i],
                      blocks_in_precinct(resolution, resolution->bands[i].block_cells, name->i, name->j)));
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_packet_header(struct precinct_store *store, struct spare_tags *spare,
                                          const struct packet_name *name, struct header_bits bits,
                                          struct packet_header *header, j2kcuda_error *error)
{
    struct header_reader reader = {.bits = bits, .store = store, .layer = name->layer, .error = error};
    const bool is_empty = !header_bits_read(&reader.bits, 1);
    const j2kcuda_status status = is_empty ? J2KCUDA_OK : read_bands(&reader, spare, name);
    const struct header_end end = header_bits_end(&reader.bits);
    *header = (struct packet_header){end.length, end.padding == 0, reader.body_length, reader.packet};
    store->contribution_count += reader.contribution_count;
    return status;
}
