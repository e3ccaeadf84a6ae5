/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "image/index.h"

#include "codestream/geometry.h"
#include "codestream/tile_header.h"

j2kcuda_status j2kcuda_index_create(const struct codestream *stream, const struct part_table *parts,
                                    uint32_t tile, struct reader *reader, struct arena *arena,
                                    struct tile_index **index, j2kcuda_error *error)
{
    struct tile_index *made = ARENA_NEW(arena, struct tile_index, 1);
    if (!made)
        return OUT_OF_MEMORY(error);
    *made = (struct tile_index){.tile = {.stream = stream, .number = tile},
                                .first_part = parts->tiles[tile],
                                .store = {.tile = &made->tile, .arena = arena}};
    TRY(j2kcuda_read_tile_headers(&made->tile, parts, reader, arena, error));
    TRY(j2kcuda_build_geometry(&made->tile, arena, error));
    *index = made;
    return J2KCUDA_OK;
}

static j2kcuda_status start(struct tile_index *index, const struct index_tools *tools, j2kcuda_error *error)
{
    struct arena *arena = index->store.arena;
    index->store.tables = ARENA_ZEROED(arena, struct precinct_table, index->tile.resolution_count);
    if (!index->store.tables)
        return OUT_OF_MEMORY(error);
    if (tools->trusts_packet_lengths)
        TRY(j2kcuda_place_packets(&index->tile, arena, tools->scratch, &index->places, error));
    if (!index->places.resolutions)
        TRY(j2kcuda_progression_open(&index->progression, &index->tile, arena, error));
    index->cursor = j2kcuda_first_packet(index->tile.parts);
    index->is_started = true;
    /* Each header says where the next is, and the first packets are short. */
    if (index->tile.parts && tools->reader->source->bytes)
        prefetch_bytes(tools->reader->source->bytes + index->cursor.offset,
                       range_length(index->tile.parts->body));
    return J2KCUDA_OK;
}

static struct packet_name last_packet(const struct wanted_precincts *wanted, uint32_t layers)
{
    return (struct packet_name){wanted->component, wanted->resolution, wanted->last_i, wanted->last_j,
                                layers - 1U};
}

bool j2kcuda_index_serves(const struct tile_index *index, const struct tile_need *need, struct arena *scratch)
{
    const struct tile *tile = &index->tile;
    const uint32_t layers = wanted_layers(tile, need);
    struct precinct_list list;
    if (index->packets_read > 0 && index->packets_read == tile->packet_count)
        return true;
    if (index->is_at_end && !tile->may_lack_parts)
        return true;
    if (!index->is_started || (need->is_for_whole_image && !index->places.resolutions) ||
        j2kcuda_list_wanted_precincts(tile, need, scratch, &list, NULL) != J2KCUDA_OK)
        return false;
    if (index->places.resolutions)
        return j2kcuda_count_unread(&index->places, tile, &list, layers) == 0;
    for (size_t i = 0; i < list.count; i++) {
        const struct packet_name last = last_packet(&list.items[i], layers);
        if (!j2kcuda_is_packet_passed(&index->progression, &last))
            return false;
    }
    return true;
}

/* The tile's very last packet counts as read only if nothing is left after it. */
static j2kcuda_status read_next_packet(struct tile_index *index, struct packet_reader *reader,
                                       j2kcuda_error *error)
{
    const struct packet_name *name = j2kcuda_next_packet(&index->progression);
    if (name)
        TRY(j2kcuda_read_packet(reader, &index->cursor, name, error));
    if (!name || index->packets_read + 1U == index->tile.packet_count) {
        TRY(j2kcuda_check_nothing_left(reader->bytes, &index->cursor, error));
        index->is_at_end = true;
    }
    if (name) {
        j2kcuda_pass_packet(&index->progression);
        index->packets_read++;
    }
    return J2KCUDA_OK;
}

static bool has_reached(const struct tile_index *index, const struct packet_name *goal)
{
    return goal ? j2kcuda_is_packet_passed(&index->progression, goal)
                : index->is_at_end && index->packets_read == index->tile.packet_count;
}

/* Reads in the file's order up to `goal`, or with NULL to the end. */
static j2kcuda_status read_up_to(struct tile_index *index, struct packet_reader *reader,
                                 const struct packet_name *goal, j2kcuda_error *error)
{
    while (!has_reached(index, goal)) {
        if (index->damage) {
            *error = *index->damage;
            return error->status;
        }
        /* Later parts bring their own changes of order, so a lost one looks like an early end. */
        if (index->is_at_end)
            return index->tile.may_lack_parts
                       ? FAIL(error, TRUNCATED,
                              "the data ends before its progression has reached all packets")
                       : J2KCUDA_OK;
        const j2kcuda_status status = read_next_packet(index, reader, error);
        if (!is_damage(status))
            TRY(status);
        index->damage = keep_error(index->store.arena, status, error);
        if (status != J2KCUDA_OK && !index->damage)
            return OUT_OF_MEMORY(error);
    }
    return J2KCUDA_OK;
}

static j2kcuda_status read_wanted(struct tile_index *index, const struct tile_need *need,
                                  struct packet_reader *reader, struct arena *scratch, j2kcuda_error *error)
{
    const uint32_t layers = wanted_layers(&index->tile, need);
    struct precinct_list list;
    if (need->is_for_whole_image && !index->places.resolutions)
        return read_up_to(index, reader, NULL, error);
    TRY(j2kcuda_list_wanted_precincts(&index->tile, need, scratch, &list, error));
    if (index->places.resolutions)
        return j2kcuda_read_placed(&index->places, reader, &list, layers, scratch, &index->packets_read,
                                   error);
    for (size_t i = 0; i < list.count; i++) {
        const struct packet_name last = last_packet(&list.items[i], layers);
        TRY(read_up_to(index, reader, &last, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_index_extend(struct tile_index *index, const struct tile_need *need,
                                    struct index_tools *tools, j2kcuda_error *error)
{
    struct packet_reader reader = {.store = &index->store, .bytes = tools->reader};
    const uint64_t packets_before = index->packets_read;
    index->is_spoiled = true;
    if (!index->is_started)
        TRY(start(index, tools, error));
    const j2kcuda_status status = read_wanted(index, need, &reader, tools->scratch, error);
    const uint64_t packets = index->packets_read - packets_before;
    index->is_spoiled = !is_damage(status) && reader.packets_begun != packets;
    tools->packets_read += packets;
    return status;
}
