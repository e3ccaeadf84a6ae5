/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "image/places.h"

#include "codestream/packet_lengths.h"
#include "support/sort.h"

#include <inttypes.h>

#define LONGEST_WHOLE_PACKET ((uint32_t)256 << 10)

struct packet_place {
    uint64_t offset;
    uint32_t length;
    uint16_t number; /* in its tile, as far as SOP counts */
    bool is_read;
};

static struct packet_place *place_of(const struct place_table *table, const struct tile *tile,
                                     const struct packet_name *name)
{
    const struct tile_component *component = &tile->components[name->component];
    const uint64_t precinct =
        rect_index(component->resolutions[name->resolution].precinct_cells, name->i, name->j);
    return table->resolutions[component->first_resolution + name->resolution] +
           precinct * tile->parameters.layers + name->layer;
}

static uint64_t count_lengths(const struct tile *tile)
{
    uint64_t count = 0;
    for (const struct part_data *part = tile->parts; part; part = part->next)
        for (const struct listed_segment *plt = part->packet_lengths.first; plt; plt = plt->next)
            for (size_t at = 1; at < plt->body.length; at++) /* after Zplt */
                count += plt->body.data[at] & MORE_FOLLOWS ? 0U : 1U;
    return count;
}

static bool allocate_places(const struct tile *tile, struct arena *arena, struct place_table *table)
{
    struct packet_place *places = ARENA_NEW(arena, struct packet_place, tile->packet_count);
    table->resolutions = ARENA_NEW(arena, struct packet_place *, tile->resolution_count);
    if (!places || !table->resolutions)
        return false;
    for (uint32_t index = 0; index < tile->parameters.component_count; index++) {
        const struct tile_component *component = &tile->components[index];
        for (uint32_t number = 0; number <= component->levels; number++) {
            table->resolutions[component->first_resolution + number] = places;
            places += rect_area(component->resolutions[number].precinct_cells) * tile->parameters.layers;
        }
    }
    return true;
}

struct placing {
    struct place_table table;
    struct progression progression;
    struct range rest; /* of the present part */
    uint16_t number;
};

static bool place_next(struct placing *placing, uint64_t length)
{
    const struct packet_name *name = j2kcuda_next_packet(&placing->progression);
    if (!name || length == 0 || length > min_u64(range_length(placing->rest), UINT32_MAX))
        return false;
    *place_of(&placing->table, placing->progression.tile, name) =
        (struct packet_place){placing->rest.start, (uint32_t)length, placing->number++, false};
    placing->rest.start += length;
    j2kcuda_pass_packet(&placing->progression);
    return true;
}

static bool place_part(struct placing *placing, const struct part_data *part)
{
    uint64_t length = 0;
    placing->rest = part->body;
    for (const struct listed_segment *plt = part->packet_lengths.first; plt; plt = plt->next) {
        for (size_t at = 1; at < plt->body.length; at++) {
            length = size_add(size_multiply(length, MORE_FOLLOWS), plt->body.data[at] % MORE_FOLLOWS);
            if (plt->body.data[at] & MORE_FOLLOWS)
                continue;
            if (!place_next(placing, length))
                return false;
            length = 0;
        }
    }
    return range_length(placing->rest) == 0;
}

j2kcuda_status j2kcuda_place_packets(const struct tile *tile, struct arena *arena, struct arena *scratch,
                                     struct place_table *table, j2kcuda_error *error)
{
    struct placing placing = {.number = 0};
    if (tile->damage || tile->has_packed_headers || tile->packet_count == 0 ||
        count_lengths(tile) != tile->packet_count)
        return J2KCUDA_OK;
    if (!allocate_places(tile, arena, &placing.table))
        return OUT_OF_MEMORY(error);
    TRY(j2kcuda_progression_open(&placing.progression, tile, scratch, error));
    for (const struct part_data *part = tile->parts; part; part = part->next)
        if (!place_part(&placing, part))
            return J2KCUDA_OK;
    *table = placing.table;
    return J2KCUDA_OK;
}

struct unread_packet {
    struct packet_name name;
    struct packet_place *place;
    bool is_all_wanted; /* so its body is worth reading along with its header */
};

/* Counts them, and lists them too unless `unread` is NULL. */
static uint64_t find_unread(const struct place_table *table, const struct tile *tile,
                            const struct wanted_precincts *wanted, uint32_t layers,
                            struct unread_packet *unread)
{
    const struct resolution *resolution =
        &tile->components[wanted->component].resolutions[wanted->resolution];
    struct packet_name name = {.component = wanted->component, .resolution = wanted->resolution};
    uint64_t count = 0;
    for (name.j = wanted->cells.y0; name.j < wanted->cells.y1; name.j++) {
        for (name.i = wanted->cells.x0; name.i < wanted->cells.x1; name.i++) {
            const struct rect area =
                rect_of_cell(resolution->area, name.i, name.j, resolution->sizes.precinct);
            for (name.layer = layers; name.layer-- > 0 && !place_of(table, tile, &name)->is_read; count++)
                if (unread)
                    unread[count] = (struct unread_packet){name, place_of(table, tile, &name),
                                                           rect_contains(wanted->window, area)};
        }
    }
    return count;
}

uint64_t j2kcuda_count_unread(const struct place_table *table, const struct tile *tile,
                              const struct precinct_list *list, uint32_t layers)
{
    uint64_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += find_unread(table, tile, &list->items[i], layers, NULL);
    return count;
}

struct packet_queue {
    const struct unread_packet *packets;
    const struct sort_item *order; /* by offset, which also puts each precinct's layers in order */
    size_t count;
};

static uint64_t wanted_length(const struct unread_packet *packet, const struct reader *reader)
{
    const uint32_t length = packet->place->length;
    const bool is_whole =
        packet->is_all_wanted && length <= min_u64(LONGEST_WHOLE_PACKET, longest_read(reader));
    return is_whole ? length : min_u64(length, reader_gap(reader));
}

/* Where a read that starts at packet number `first` should end: at the first wide gap in what is wanted. */
static uint64_t wanted_end(const struct packet_queue *queue, size_t first, const struct reader *reader)
{
    const uint64_t start = queue->order[first].key;
    uint64_t end = start;
    for (size_t i = first; i < queue->count && queue->order[i].key - end <= reader_gap(reader); i++) {
        const uint64_t next_end =
            queue->order[i].key + wanted_length(&queue->packets[queue->order[i].value], reader);
        if (next_end - start > longest_read(reader))
            break;
        end = next_end;
    }
    return end;
}

static j2kcuda_status read_in_place(struct packet_reader *reader, const struct unread_packet *packet,
                                    j2kcuda_error *error)
{
    struct packet_place *place = packet->place;
    const struct part_data alone = {.body = {place->offset, place->offset + place->length}};
    struct packet_cursor cursor = j2kcuda_first_packet(&alone);
    cursor.number = place->number;
    TRY(j2kcuda_read_packet(reader, &cursor, &packet->name, error));
    if (cursor.offset != alone.body.end)
        return FAIL(error, CORRUPT, "the packet at byte %" PRIu64 " is shorter than its PLT segment says",
                    place->offset);
    place->is_read = true;
    return J2KCUDA_OK;
}

static j2kcuda_status read_queue(struct packet_reader *reader, const struct packet_queue *queue,
                                 uint64_t *packets, j2kcuda_error *error)
{
    uint64_t end = 0;
    reader->checks_counters = reader->checks_padding = true;
    for (size_t i = 0; i < queue->count; i++, ++*packets) {
        const struct unread_packet *packet = &queue->packets[queue->order[i].value];
        const uint64_t offset = packet->place->offset;
        struct span bytes;
        if (offset >= end)
            end = wanted_end(queue, i, reader->bytes);
        TRY(reader_look(reader->bytes, (struct range){offset, end}, wanted_length(packet, reader->bytes),
                        UINT64_MAX, &bytes, error));
        TRY(read_in_place(reader, packet, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_placed(struct place_table *table, struct packet_reader *reader,
                                   const struct precinct_list *list, uint32_t layers, struct arena *scratch,
                                   uint64_t *packets, j2kcuda_error *error)
{
    const struct tile *tile = reader->store->tile;
    const size_t count = (size_t)j2kcuda_count_unread(table, tile, list, layers);
    struct unread_packet *unread = ARENA_NEW(scratch, struct unread_packet, count);
    struct sort_item *items = ARENA_NEW(scratch, struct sort_item, count);
    if (!unread || !items)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0, found = 0; i < list->count; i++)
        found += (size_t)find_unread(table, tile, &list->items[i], layers, unread + found);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct sort_item){unread[i].place->offset, i};
    const struct packet_queue queue = {unread, j2kcuda_sort(items, count, scratch), count};
    return queue.order ? read_queue(reader, &queue, packets, error) : OUT_OF_MEMORY(error);
}
