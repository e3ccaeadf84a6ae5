/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/draft.h"

#include <inttypes.h>

#define MOST_PARTS_IN_A_TILE 255U
#define KNOWN_FLAGS                                                                                          \
    (J2KCUDA_WRITE_TLM | J2KCUDA_WRITE_PLT | J2KCUDA_PARTS_BY_RESOLUTION | J2KCUDA_PARTS_BY_COMPONENT)

struct draft *j2kcuda_draft_create(struct heap *heap)
{
    struct arena arena = {.heap = heap};
    struct draft *draft = ARENA_ZEROED(&arena, struct draft, 1);
    if (draft)
        draft->arena = arena;
    return draft;
}

void j2kcuda_draft_destroy(struct draft *draft)
{
    struct arena arena = draft->arena;
    j2kcuda_arena_free(&arena);
}

/* As many as the tile can have: a resolution without packets starts none. */
static uint32_t count_parts(const struct tile *tile, uint32_t flags)
{
    uint32_t levels = 0;
    for (uint32_t i = 0; i < tile->parameters.component_count; i++)
        levels = max_u32(levels, tile->components[i].levels);
    if (flags & J2KCUDA_PARTS_BY_COMPONENT)
        return tile->parameters.order == J2KCUDA_PROGRESSION_CPRL ? tile->parameters.component_count
                                                                  : tile->resolution_count;
    return flags & J2KCUDA_PARTS_BY_RESOLUTION ? levels + 1U : 1U;
}

j2kcuda_status j2kcuda_check_file_flags(const struct draft *draft, j2kcuda_error *error)
{
    if (draft->flags & ~(uint32_t)KNOWN_FLAGS)
        return FAIL(error, INVALID_ARGUMENT, "the flags %#x are unknown",
                    draft->flags & ~(uint32_t)KNOWN_FLAGS);
    for (uint32_t number = 0; number < tile_count(&draft->image.stream); number++) {
        const struct tile *tile = &draft->tiles[number].tile;
        const j2kcuda_progression order = tile->parameters.order;
        if ((draft->flags & J2KCUDA_PARTS_BY_RESOLUTION) && order > J2KCUDA_PROGRESSION_RPCL)
            return FAIL(error, INVALID_ARGUMENT,
                        "tile-parts by resolution need the progression LRCP, RLCP or RPCL");
        if ((draft->flags & J2KCUDA_PARTS_BY_COMPONENT) &&
            (order == J2KCUDA_PROGRESSION_RPCL || order == J2KCUDA_PROGRESSION_PCRL))
            return FAIL(error, INVALID_ARGUMENT,
                        "tile-parts by component need the progression LRCP, RLCP or CPRL");
        if (count_parts(tile, draft->flags) > MOST_PARTS_IN_A_TILE)
            return FAIL(error, INVALID_ARGUMENT, "a tile would have %u tile-parts, and can have %u",
                        count_parts(tile, draft->flags), MOST_PARTS_IN_A_TILE);
    }
    return J2KCUDA_OK;
}

static uint64_t count_blocks(const struct tile *tile)
{
    uint64_t count = 0;
    for (struct band_walk walk = walk_all_bands(tile); next_band(&walk);)
        count = size_add(count, rect_area(walk.band->block_cells));
    return count;
}

/* A tag tree has a node for each block, if that, and one more for each of its levels. */
static uint64_t packet_room(uint64_t packets, uint64_t blocks)
{
    return size_add(packet_header_room(packets, blocks), size_add(size_multiply(packets, 16U), blocks));
}

static j2kcuda_status allocate_places(struct draft *draft, const j2kcuda_decoder_options *options,
                                      uint8_t **headers, j2kcuda_error *error)
{
    uint64_t blocks = 0, packets = 0, parts = 0;
    for (uint32_t number = 0; number < tile_count(&draft->image.stream); number++) {
        const struct tile *tile = &draft->tiles[number].tile;
        const uint64_t own_blocks = count_blocks(tile);
        if (own_blocks > min_u64(options->max_blocks, UINT32_MAX))
            return FAIL(error, LIMIT, "a tile has more code-blocks than the limit of %" PRIu64,
                        min_u64(options->max_blocks, UINT32_MAX));
        if (tile->precinct_count > options->max_packets)
            return FAIL(error, LIMIT, "a tile has more packets than the limit of %" PRIu64,
                        options->max_packets);
        blocks += own_blocks;
        packets = size_add(packets, tile->precinct_count);
        parts += count_parts(tile, draft->flags);
    }
    draft->packets = ARENA_NEW(&draft->arena, struct packet, packets);
    draft->parts = ARENA_NEW(&draft->arena, struct draft_part, parts);
    *headers = ARENA_NEW(&draft->arena, uint8_t, packet_room(packets, blocks));
    if (draft->packets && draft->parts && *headers)
        draft->blocks = ARENA_ZEROED(&draft->arena, struct draft_block, blocks);
    return draft->blocks ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

static j2kcuda_status place_blocks(struct draft *draft, struct draft_tile *tile, j2kcuda_error *error)
{
    tile->bands = ARENA_NEW(&draft->arena, struct draft_block *, (uint64_t)3 * tile->tile.resolution_count);
    if (!tile->bands)
        return OUT_OF_MEMORY(error);
    for (struct band_walk walk = walk_all_bands(&tile->tile); next_band(&walk);) {
        tile->bands[band_number(walk.tile, walk.component, walk.number, walk.index)] =
            draft->blocks + draft->block_count;
        draft->block_count += (size_t)rect_area(walk.band->block_cells);
    }
    return J2KCUDA_OK;
}

static uint32_t count_packet_blocks(const struct tile *tile, const struct packet_name *name)
{
    const struct resolution *resolution = &tile->components[name->component].resolutions[name->resolution];
    uint64_t count = 0;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        count +=
            rect_area(blocks_in_precinct(resolution, resolution->bands[i].block_cells, name->i, name->j));
    return (uint32_t)count;
}

static bool starts_part(const struct packet *packet, uint32_t flags)
{
    const bool is_new_resolution = packet->name.resolution != packet[-1].name.resolution;
    if (flags & J2KCUDA_PARTS_BY_COMPONENT)
        return packet->name.component != packet[-1].name.component ||
               (is_new_resolution && packet->tile->tile.parameters.order != J2KCUDA_PROGRESSION_CPRL);
    return (flags & J2KCUDA_PARTS_BY_RESOLUTION) && is_new_resolution;
}

static j2kcuda_status list_packets(struct draft *draft, const struct draft_tile *tile, uint8_t **headers,
                                   j2kcuda_error *error)
{
    struct progression progression;
    struct draft_part *parts = draft->parts + draft->part_count;
    uint32_t last = 0;
    TRY(j2kcuda_progression_open(&progression, &tile->tile, &draft->arena, error));
    *parts = (struct draft_part){.tile = tile, .packets = draft->packets + draft->packet_count};
    for (const struct packet_name *name; (name = j2kcuda_next_packet(&progression));
         j2kcuda_pass_packet(&progression)) {
        struct packet *packet = &draft->packets[draft->packet_count++];
        *packet = (struct packet){.tile = tile,
                                  .name = *name,
                                  .block_count = count_packet_blocks(&tile->tile, name),
                                  .header = *headers};
        *headers += packet_room(1, packet->block_count);
        if (packet > parts->packets && starts_part(packet, draft->flags)) {
            last++;
            parts[last] = (struct draft_part){.tile = tile, .packets = packet, .number = last};
        }
        parts[last].packet_count++;
    }
    for (uint32_t i = 0; i <= last; i++)
        parts[i].count = last + 1U;
    draft->part_count += last + 1U;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_furnish_draft(struct draft *draft, const j2kcuda_decoder_options *options,
                                     j2kcuda_error *error)
{
    uint8_t *headers;
    TRY(allocate_places(draft, options, &headers, error));
    for (uint32_t number = 0; number < tile_count(&draft->image.stream); number++) {
        TRY(place_blocks(draft, &draft->tiles[number], error));
        TRY(list_packets(draft, &draft->tiles[number], &headers, error));
    }
    return J2KCUDA_OK;
}
