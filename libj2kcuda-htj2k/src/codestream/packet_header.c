/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What a packet header says about each code-block: whether it takes part, with which passes and how many
 * bytes.
 */
#include "codestream/header_bits.h"
#include "codestream/packet.h"

#define FIRST_LENGTH_BITS 3U
#define MAX_LENGTH_BITS 32U
#define MAX_PASSES 255U
#define MAX_MISSING_PLANES 255U
#define RECORDS_AT_A_TIME 128U

struct header_reader {
    struct header_bits bits;
    struct packet_reader *packets;
    struct contribution **link;
    uint32_t layer;
    uint8_t band;
    uint32_t style;
    j2kcuda_error *error;
};

static uint32_t tag_level_width(const struct precinct_band *band, uint32_t level)
{
    return ((rect_width(band->cells) - 1U) >> level) + 1U;
}

static j2kcuda_status open_band(struct tile *tile, struct precinct_band *band, j2kcuda_error *error)
{
    const uint64_t count = rect_area(band->cells);
    if (count == 0)
        return J2KCUDA_OK;
    uint32_t nodes = 0;
    for (band->root_level = 0;; band->root_level++) {
        const uint32_t level = band->root_level;
        const uint32_t size =
            tag_level_width(band, level) * (((rect_height(band->cells) - 1U) >> level) + 1U);
        band->level_starts[level] = nodes;
        nodes += size;
        if (size == 1)
            break;
    }
    band->blocks = ARENA_ZEROED(tile->arena, struct code_block, count);
    band->inclusion = ARENA_ZEROED(tile->arena, struct tag_node, (uint64_t)2 * nodes);
    if (!band->blocks || !band->inclusion)
        return OUT_OF_MEMORY(error);
    band->missing_planes = band->inclusion + nodes;
    return J2KCUDA_OK;
}

static j2kcuda_status open_precinct(struct tile *tile, struct precinct *precinct, j2kcuda_error *error)
{
    const struct resolution *resolution = precinct->resolution;
    struct precinct_band *bands = ARENA_NEW(tile->arena, struct precinct_band, resolution->band_count);
    if (!bands)
        return OUT_OF_MEMORY(error);
    uint64_t blocks = 0;
    for (uint32_t band = 0; band < resolution->band_count; band++) {
        bands[band].cells = precinct_block_cells(precinct, &resolution->bands[band]);
        blocks += rect_area(bands[band].cells);
    }
    TRY(j2kcuda_spend_blocks(tile, blocks, error));
    for (uint32_t band = 0; band < resolution->band_count; band++)
        TRY(open_band(tile, &bands[band], error));
    precinct->bands = bands;
    return J2KCUDA_OK;
}

/* One row of a precinct's blocks, and where the rows of nodes above it start in either tag tree. */
struct block_row {
    struct code_block *blocks;
    uint32_t root_level;
    uint32_t node_starts[MAX_TAG_LEVELS];
};

INLINE void open_row(struct block_row *row, const struct precinct_band *band, uint32_t y)
{
    row->blocks = band->blocks + (size_t)y * rect_width(band->cells);
    row->root_level = band->root_level;
    for (uint32_t level = 0; level <= band->root_level; level++)
        row->node_starts[level] = band->level_starts[level] + (y >> level) * tag_level_width(band, level);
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

/* Records that the block's next `passes` passes have `length` bytes. */
INLINE j2kcuda_status contribute(struct header_reader *reader, struct code_block *block, uint32_t passes,
                                 uint32_t length)
{
    struct packet_reader *packets = reader->packets;
    if (packets->spare_count == 0) {
        packets->spare = ARENA_NEW(packets->tile->arena, struct contribution, RECORDS_AT_A_TIME);
        if (!packets->spare)
            return OUT_OF_MEMORY(reader->error);
        packets->spare_count = RECORDS_AT_A_TIME;
    }
    struct contribution *record = packets->spare++;
    packets->spare_count--;
    *record = (struct contribution){NULL, block, NULL, length, block->passes, (uint8_t)passes, reader->band};
    *reader->link = record;
    reader->link = &record->next;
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
INLINE j2kcuda_status read_block(struct header_reader *reader, const struct precinct_band *band,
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
 * the length. Reading those at one go halves the time for a header. Returns 0, and reads nothing, for any
 * other block.
 */
INLINE uint32_t read_whole_ht_block(struct header_reader *reader, const struct precinct_band *band,
                                    const struct block_row *row, uint32_t x)
{
    const struct tag_node *included = tag_node(row, band->inclusion, 1, x);
    const struct tag_node *missing = tag_node(row, band->missing_planes, 1, x);
    if (!included->is_known || !missing->is_known)
        return 0;
    header_bits_fill(&reader->bits);
    const uint32_t bits = (uint32_t)(reader->bits.bits >> 32);
    const uint32_t zeros = leading_zeros(bits << 1 | 0x400000U);
    const uint32_t after_planes = bits << 2 << zeros;
    const uint32_t ones = leading_zeros(~(after_planes << 1));
    const uint32_t used = zeros + 2U * ones + FIRST_LENGTH_BITS + 4U;
    if (!(bits >> 31) || zeros > 8 || after_planes >> 31 || used > 32 ||
        missing->lowest + zeros >= MAX_MISSING_PLANES)
        return 0;
    const uint32_t length = after_planes << (ones + 2U) >> (32U - FIRST_LENGTH_BITS - ones);
    if (length == 0)
        return 0;
    header_bits_skip(&reader->bits, used);
    row->blocks[x].coder = CODER_HT;
    row->blocks[x].missing_planes = (uint8_t)(missing->lowest + zeros);
    row->blocks[x].length_bits = (uint8_t)(FIRST_LENGTH_BITS + ones);
    return length;
}

/* Steps over whole absent subtrees, or one bit for each of many layers could cost a visit to every block. */
INLINE j2kcuda_status read_band(struct header_reader *reader, const struct precinct_band *band)
{
    const bool may_be_whole = reader->layer == 0 && (reader->style & (STYLE_HT | STYLE_MIXED)) == STYLE_HT &&
                              rect_area(band->cells) > 1;
    for (uint32_t y = 0; y < rect_height(band->cells);) {
        struct block_row row;
        open_row(&row, band, y);
        uint32_t row_level = MAX_TAG_LEVELS;
        for (uint32_t x = 0; x < rect_width(band->cells);) {
            const uint32_t length = may_be_whole ? read_whole_ht_block(reader, band, &row, x) : 0U;
            uint32_t level = 0;
            TRY(length ? contribute(reader, &row.blocks[x], 1, length)
                       : read_block(reader, band, &row, x, &level));
            row_level = min_u32(row_level, level);
            x = (x | low_mask(level)) + 1U;
        }
        y = (y | low_mask(row_level)) + 1U;
    }
    return J2KCUDA_OK;
}

INLINE j2kcuda_status read_bands(struct header_reader *reader, struct precinct *precinct)
{
    if (!header_bits_read(&reader->bits, 1))
        return J2KCUDA_OK;
    if (!precinct->bands)
        TRY(open_precinct(reader->packets->tile, precinct, reader->error));
    for (reader->band = 0; reader->band < precinct->resolution->band_count; reader->band++)
        TRY(read_band(reader, &precinct->bands[reader->band]));
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_packet_header(struct packet_reader *reader, struct precinct *precinct,
                                          struct span bytes, size_t *length, struct contribution **first,
                                          j2kcuda_error *error)
{
    struct header_reader header = {.bits = {.bytes = bytes},
                                   .packets = reader,
                                   .link = first,
                                   .layer = precinct->next_layer,
                                   .style = precinct->resolution->block_style,
                                   .error = error};
    *first = NULL;
    const j2kcuda_status status = read_bands(&header, precinct);
    *length = header_bits_close(&header.bits);
    return status;
}
