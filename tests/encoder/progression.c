/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/progression.h"

#include "encoder/packet.h"

#include <stdlib.h>

struct entry {
    uint64_t key;
    struct precinct precinct;
};

/* On the reference grid. */
static uint32_t position(const struct precinct *precinct, enum direction direction)
{
    const struct component *component = precinct->component;
    const struct recipe *recipe = component->recipe;
    const uint32_t shift =
        log_precinct_at(recipe, precinct->resolution, direction) +
        halvings(recipe, component->index, recipe->levels - precinct->resolution, direction);
    const uint32_t corner = precinct->cell[direction] * component->subsampling[direction] << shift;
    return corner > precinct->tile.axes[direction].start ? corner : precinct->tile.axes[direction].start;
}

/* Each of the four fields has 16 bits. */
static uint64_t sort_key(const struct precinct *precinct)
{
    const uint64_t place = (uint64_t)position(precinct, DOWN) << 16 | position(precinct, ACROSS);
    const uint64_t component = precinct->component->index;
    const uint64_t resolution = precinct->resolution;
    switch (precinct->component->recipe->order) {
    case J2KCUDA_PROGRESSION_RPCL:
        return resolution << 48 | place << 16 | component;
    case J2KCUDA_PROGRESSION_PCRL:
        return place << 32 | component << 16 | resolution;
    case J2KCUDA_PROGRESSION_CPRL:
        return component << 48 | place << 16 | resolution;
    default:
        return resolution << 48 | component << 32 | place;
    }
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *first = a, *second = b;
    return (first->key > second->key) - (first->key < second->key);
}

static void list_precincts(struct bytes *list, const struct component *component, struct lattice tile,
                           uint32_t resolution)
{
    const struct recipe *recipe = component->recipe;
    const struct lattice lattice = low_lattice(component, tile, recipe->levels - resolution);
    const struct axis columns = cells_of(lattice.axes[ACROSS], log_precinct_at(recipe, resolution, ACROSS));
    const struct axis rows = cells_of(lattice.axes[DOWN], log_precinct_at(recipe, resolution, DOWN));
    for (uint32_t y = rows.start; y < rows.end; y++) {
        for (uint32_t x = columns.start; x < columns.end; x++) {
            const struct precinct precinct = {component, tile, resolution, {x, y}};
            bytes_append(list, &(struct entry){sort_key(&precinct), precinct}, sizeof(struct entry));
        }
    }
}

struct bytes tile_packets(const struct component *components, uint32_t count, struct lattice tile)
{
    struct bytes list = bytes_copy(NULL, 0);
    struct bytes packets = {0};
    for (uint32_t c = 0; c < count; c++)
        for (uint32_t resolution = 0; resolution <= components->recipe->levels; resolution++)
            list_precincts(&list, &components[c], tile, resolution);
    struct entry *entries = (void *)list.data;
    qsort(entries, list.size / sizeof *entries, sizeof *entries, compare_entries);
    for (size_t i = 0; i < list.size / sizeof *entries; i++)
        append_packet(&packets, &entries[i].precinct);
    bytes_free(&list);
    return packets;
}
