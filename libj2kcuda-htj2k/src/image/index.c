/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "image/index.h"

#include "codestream/tile_header.h"

#include <inttypes.h>

static j2kcuda_status blame_tlm(struct tile *tile, uint64_t offset, struct arena *arena, j2kcuda_error *error)
{
    const j2kcuda_status status = FAIL(
        error, CORRUPT, "the TLM segments are wrong about the tile-parts, from byte %" PRIu64 " on", offset);
    tile->damage = keep_error(arena, status, error);
    return tile->damage ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

j2kcuda_status j2kcuda_index_create(const struct codestream *stream, const struct part_table *parts,
                                    uint32_t tile, enum index_kind kind, struct reader *reader,
                                    struct arena *arena, struct tile_index **index, j2kcuda_error *error)
{
    struct tile_index *made = ARENA_NEW(arena, struct tile_index, 1);
    if (!made)
        return OUT_OF_MEMORY(error);
    *made = (struct tile_index){.tile = {.stream = stream, .number = tile},
                                .kind = kind,
                                .first_part = parts->tiles[tile],
                                .store = {.tile = &made->tile, .arena = arena}};
    TRY(j2kcuda_read_tile_headers(&made->tile, parts, reader, arena, error));
    if (kind == INDEX_STRICT && parts->unlisted_offset && !made->tile.damage)
        TRY(blame_tlm(&made->tile, parts->unlisted_offset, arena, error));
    *index = made;
    return J2KCUDA_OK;
}

static j2kcuda_status start(struct tile_index *index, const struct index_tools *tools, j2kcuda_error *error)
{
    struct arena *arena = index->store.arena;
    index->store.tables = ARENA_ZEROED(arena, struct precinct_table, index->tile.resolution_count);
    if (!index->store.tables)
        return OUT_OF_MEMORY(error);
    if (tools->trusts_packet_lengths && index->kind == INDEX_QUICK)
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
    if (tile->damage)
        return false;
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

/* Some writers declare more layers than they write. */
static bool ends_after_a_layer(struct tile_index *index, const struct packet_name *next)
{
    const struct tile *tile = &index->tile;
    if (tile->may_lack_parts || next->layer == 0 ||
        index->packets_read != next->layer * tile->precinct_count ||
        !j2kcuda_is_out_of_packets(tile, &index->cursor))
        return false;
    for (uint32_t number = 0; number < tile->parameters.component_count; number++) {
        const struct tile_component *component = &tile->components[number];
        for (uint32_t resolution = 0; resolution <= component->levels; resolution++) {
            const struct rect cells = component->resolutions[resolution].precinct_cells;
            const struct packet_name last = {number, resolution, cells.x1 - 1U, cells.y1 - 1U,
                                             next->layer - 1U};
            if (!rect_is_empty(cells) && !j2kcuda_is_packet_passed(&index->progression, &last))
                return false;
        }
    }
    return true;
}

static j2kcuda_status read_checked_packet(struct tile_index *index, struct packet_reader *reader,
                                          const struct packet_name *name, j2kcuda_error *error)
{
    const struct packet_cursor before = index->cursor;
    const struct packet_cursor *after = &index->cursor;
    TRY(j2kcuda_read_packet(reader, &index->cursor, name, error));
    const struct range bytes = {before.part == after->part ? before.offset : after->part->body.start,
                                after->offset};
    return j2kcuda_check_packet_length(&index->lengths, &index->tile, after->part, bytes, error);
}

/* The tile's very last packet counts as read only if nothing is left after it. */
static j2kcuda_status read_next_packet(struct tile_index *index, struct packet_reader *reader,
                                       j2kcuda_error *error)
{
    const bool is_strict = index->kind == INDEX_STRICT;
    const struct packet_name *name = j2kcuda_next_packet(&index->progression);
    if (name && ends_after_a_layer(index, name))
        name = NULL;
    if (name)
        TRY(is_strict ? read_checked_packet(index, reader, name, error)
                      : j2kcuda_read_packet(reader, &index->cursor, name, error));
    if (!name || index->packets_read + 1U == index->tile.packet_count) {
        TRY(j2kcuda_check_nothing_left(reader->bytes, &index->cursor, error));
        if (is_strict)
            TRY(j2kcuda_check_no_length_left(&index->lengths, &index->tile, error));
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

static j2kcuda_status name_cause(const struct tile *tile, j2kcuda_status status, j2kcuda_error *error)
{
    const j2kcuda_error *cause = status == J2KCUDA_ERROR_TRUNCATED ? tile->loss : NULL;
    if (tile->damage && (status == J2KCUDA_OK || is_damage(status)))
        cause = tile->damage;
    if (!cause)
        return status;
    *error = *cause;
    return error->status;
}

j2kcuda_status j2kcuda_index_extend(struct tile_index *index, const struct tile_need *need,
                                    struct index_tools *tools, j2kcuda_error *error)
{
    struct packet_reader reader = {
        .store = &index->store, .bytes = tools->reader, .checks_counters = index->kind == INDEX_STRICT};
    const uint64_t packets_before = index->packets_read;
    index->is_spoiled = true;
    if (!index->is_started)
        TRY(start(index, tools, error));
    const j2kcuda_status status = read_wanted(index, need, &reader, tools->scratch, error);
    const uint64_t packets = index->packets_read - packets_before;
    index->is_spoiled = !is_damage(status) && reader.packets_begun != packets;
    tools->packets_read += packets;
    return name_cause(&index->tile, status, error);
}
