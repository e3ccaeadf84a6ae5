/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/packet.h"

#include "encoder/blocks.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"

/* With one layer, each node is coded whole when a leaf first needs it. */
struct tag_tree {
    uint32_t width, height;
    struct leaf {
        uint32_t value;
        uint32_t sent_levels; /* a bit for each node whose corner this is */
    } * leaves;
};

static uint32_t node_value(const struct tag_tree *tree, uint32_t left, uint32_t top, uint32_t level)
{
    uint32_t least = UINT32_MAX;
    for (uint32_t y = top; y < top + (1U << level) && y < tree->height; y++)
        for (uint32_t x = left; x < left + (1U << level) && x < tree->width; x++)
            if (tree->leaves[y * tree->width + x].value < least)
                least = tree->leaves[y * tree->width + x].value;
    return least;
}

/* Says no more of a value than that it has reached `limit`. */
static void put_tag(struct header_writer *writer, const struct tag_tree *tree, uint32_t x, uint32_t y,
                    uint32_t limit)
{
    uint32_t levels = 1;
    while (((tree->width - 1) | (tree->height - 1)) >> (levels - 1))
        levels++;
    for (uint32_t known = 0, level = levels; level-- > 0 && known < limit;) {
        const uint32_t left = x >> level << level;
        const uint32_t top = y >> level << level;
        const uint32_t value = node_value(tree, left, top, level);
        struct leaf *corner = &tree->leaves[top * tree->width + left];
        if (!(corner->sent_levels >> level & 1))
            put_header_bits(writer, value < limit, value - known + (value < limit));
        corner->sent_levels |= 1U << level;
        known = value;
    }
}

static void put_block(struct header_writer *writer, const struct coded_block *block, bool is_classic)
{
    const size_t first_size = block->data.size - block->refinement_size;
    const uint32_t first_passes = is_classic ? block->passes : 1;
    const struct packet pieces = {
        {{first_passes, {NULL, first_size}}, {block->passes - first_passes, {NULL, block->refinement_size}}}};
    put_lengths(writer, &pieces, !is_classic, &(uint32_t){3});
}

static void put_blocks(struct header_writer *writer, const struct coded_block *blocks, struct lattice cells,
                       bool is_classic)
{
    const uint32_t count = lattice_size(cells);
    struct leaf *leaves = test_allocate(2 * (size_t)count * sizeof *leaves);
    const struct tag_tree layers = {axis_length(cells.axes[ACROSS]), axis_length(cells.axes[DOWN]), leaves};
    const struct tag_tree planes = {layers.width, layers.height, leaves + count};
    for (uint32_t i = 0; i < count; i++) {
        layers.leaves[i].value = blocks[i].passes == 0;
        planes.leaves[i].value = blocks[i].missing_planes;
    }
    for (uint32_t y = 0; y < layers.height; y++) {
        for (uint32_t x = 0; x < layers.width; x++, blocks++) {
            put_tag(writer, &layers, x, y, 1);
            if (blocks->passes == 0)
                continue;
            put_tag(writer, &planes, x, y, UINT32_MAX);
            put_block(writer, blocks, is_classic);
        }
    }
    test_free(leaves);
}

static struct lattice part_of_band(const struct precinct *precinct, const struct band *band)
{
    const struct component *component = precinct->component;
    const struct recipe *recipe = component->recipe;
    const uint32_t halved =
        band->resolution ? split_directions(recipe, component->index, recipe->levels - band->resolution) : 0;
    struct lattice part = band_lattice(component, precinct->tile, band);
    for (enum direction d = ACROSS; d < DIRECTIONS; d++)
        part.axes[d] =
            within_cell(part.axes[d], log_precinct_at(recipe, band->resolution, d) - (halved >> d & 1),
                        precinct->cell[d]);
    return part;
}

static void put_band(struct header_writer *writer, struct bytes *body, const struct precinct *precinct,
                     const struct band *band)
{
    const struct recipe *recipe = precinct->component->recipe;
    const struct lattice part = part_of_band(precinct, band);
    const struct axis columns = cells_of(part.axes[ACROSS], recipe->log_block[ACROSS]);
    const struct axis rows = cells_of(part.axes[DOWN], recipe->log_block[DOWN]);
    const struct lattice cells = {{columns, rows}};
    struct coded_block *blocks = test_allocate(lattice_size(cells) * sizeof *blocks);
    struct coded_block *next = blocks;
    for (uint32_t y = rows.start; y < rows.end; y++)
        for (uint32_t x = columns.start; x < columns.end; x++)
            *next++ =
                code_block(precinct->component, band,
                           (struct lattice){{within_cell(part.axes[ACROSS], recipe->log_block[ACROSS], x),
                                             within_cell(part.axes[DOWN], recipe->log_block[DOWN], y)}});
    put_blocks(writer, blocks, cells, recipe->is_classic);
    for (struct coded_block *block = blocks; block < next; block++) {
        bytes_append(body, block->data.data, block->data.size);
        bytes_free(&block->data);
    }
    test_free(blocks);
}

void append_packet(struct bytes *packets, const struct precinct *precinct)
{
    const struct component *component = precinct->component;
    struct bytes header = bytes_copy(NULL, 1);
    struct bytes body = {0};
    struct header_writer writer = {&header, 8};
    put_header_bits(&writer, 1, 1); /* not empty */
    for (uint32_t b = 0; b < component->band_count; b++)
        if (component->bands[b].resolution == precinct->resolution)
            put_band(&writer, &body, precinct, &component->bands[b]);
    bytes_append(&header, NULL, header.data[header.size - 1] == 0xFF);
    bytes_append(&header, body.data, body.size);
    bytes_append(packets, header.data, header.size);
    bytes_free(&body);
    bytes_free(&header);
}
