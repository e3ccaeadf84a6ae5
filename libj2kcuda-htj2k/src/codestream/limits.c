/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/limits.h"

#include <inttypes.h>

#define BLOCKS_PER_RECORD 4U /* a precinct or a resolution takes about as much memory as this many blocks */
#define BLOCKS_PER_FILE_BYTE 16U /* an empty packet takes a byte, for a precinct and its few blocks */
#define HIGHEST_LIMIT (UINT64_C(1) << 46) /* so that the charges of 65,535 tiles cannot overflow */

static void init_limit(struct limit *limit, uint64_t most, uint64_t more_for_all)
{
    limit->for_a_tile = min_u64(most, HIGHEST_LIMIT);
    limit->for_all = size_add(most, more_for_all);
    atomic_init(&limit->charged, 0);
}

void j2kcuda_limits_init(struct limits *limits, uint64_t most_blocks, uint64_t most_packets,
                         uint64_t file_bytes)
{
    init_limit(&limits->blocks, most_blocks, size_multiply(file_bytes, BLOCKS_PER_FILE_BYTE));
    init_limit(&limits->packets, most_packets, file_bytes);
}

/* Whether the packets come a resolution at a time, so that those above the wanted one are never reached. */
static bool rises_by_resolution(const struct parameters *parameters)
{
    return !parameters->changes &&
           (parameters->order == J2KCUDA_PROGRESSION_RLCP || parameters->order == J2KCUDA_PROGRESSION_RPCL ||
            (parameters->order == J2KCUDA_PROGRESSION_LRCP && parameters->layers == 1));
}

static uint32_t highest_reached(const struct tile *tile, uint32_t reduce)
{
    uint32_t levels = 0;
    for (uint32_t index = 0; index < tile->parameters.component_count; index++)
        levels = max_u32(levels, tile->components[index].levels);
    return rises_by_resolution(&tile->parameters) ? levels - min_u32(reduce, levels) : levels;
}

static uint64_t header_bytes(const struct tile *tile)
{
    uint64_t bytes = 0;
    for (const struct part_data *part = tile->parts; part; part = part->next)
        bytes += tile->has_packed_headers ? part->packed_headers.length : range_length(part->body);
    return bytes;
}

/* Blocks cost something only once their precinct has a packet, and each packet takes a byte. */
static uint64_t count_blocks(const struct tile_component *component, uint32_t highest, uint64_t most_packets)
{
    uint64_t count = 0;
    for (uint32_t number = 0; number <= min_u32(component->levels, highest); number++) {
        const struct resolution *resolution = &component->resolutions[number];
        const struct cell_size size = resolution->sizes.precinct_blocks;
        const uint64_t most = size_multiply(UINT64_C(1) << (size.x + size.y), most_packets);
        for (uint32_t i = 0; i < resolution->band_count; i++)
            count = size_add(count, min_u64(rect_area(resolution->bands[i].block_cells), most));
    }
    return count;
}

static uint64_t block_charge(const struct tile *tile, uint32_t reduce)
{
    const uint32_t highest = highest_reached(tile, reduce);
    const uint64_t most_packets = header_bytes(tile);
    const uint64_t records = size_add(tile->resolution_count, tile->precinct_count);
    uint64_t total = size_add(size_multiply(records, BLOCKS_PER_RECORD), tile->parameters.component_count);
    uint64_t blocks = 0;
    for (uint32_t index = 0; index < tile->parameters.component_count; index++) {
        const struct tile_component *component = &tile->components[index];
        if (index == 0 || component->resolutions != component[-1].resolutions)
            blocks = count_blocks(component, highest, most_packets);
        total = size_add(total, blocks);
    }
    return total;
}

/* Every change of order looks at every resolution again. */
static uint64_t packet_charge(const struct tile *tile)
{
    const uint64_t changes = max_u64(tile->parameters.change_count, 1) - 1U;
    return size_add(tile->packet_count, size_multiply(changes, tile->resolution_count));
}

static j2kcuda_status charge(struct limit *limit, uint64_t count, bool is_new, const char *what,
                             j2kcuda_error *error)
{
    if (count > limit->for_a_tile)
        return FAIL(error, LIMIT, "there are more %s than the limit of %" PRIu64, what, limit->for_a_tile);
    /* Later visits check the total too, as the plan that went over it may have been thrown away. */
    const uint64_t added = is_new ? count : 0U;
    if (atomic_fetch_add(&limit->charged, added) + added > limit->for_all)
        return FAIL(error, LIMIT,
                    "the tiles together have more %s than the limit of %" PRIu64 " for a file of this length",
                    what, limit->for_all);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_charge_tile(struct limits *limits, const struct tile *tile, uint32_t reduce,
                                   bool is_new, j2kcuda_error *error)
{
    TRY(charge(&limits->packets, packet_charge(tile), is_new, "packets", error));
    return charge(&limits->blocks, block_charge(tile, reduce), is_new, "code-blocks and precincts", error);
}
