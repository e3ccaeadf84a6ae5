/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The order of a tile's packets. Each of the five is a sort of the precincts, with the layers looped
 * somewhere.
 */
#include "codestream/packet.h"

struct sorted_precinct {
    uint64_t major, minor;
    struct precinct *precinct;
};

struct packet_walk {
    struct packet_reader reader;
    struct sorted_precinct *order, *spare;
    size_t count;
    uint64_t unread; /* packets of the tile */
};

/* Within a resolution of a component, position order is raster order. */
static struct sorted_precinct keyed(struct precinct *precinct, j2kcuda_progression order)
{
    const uint64_t resolution = precinct->resolution->number;
    const uint64_t component = precinct->resolution->component;
    const uint64_t x = precinct->x;
    const uint64_t y = precinct->y;
    switch (order) {
    case J2KCUDA_PROGRESSION_RPCL:
        return (struct sorted_precinct){resolution << 32 | y, x << 32 | component, precinct};
    case J2KCUDA_PROGRESSION_PCRL:
        return (struct sorted_precinct){y << 32 | x, component << 32 | resolution, precinct};
    case J2KCUDA_PROGRESSION_CPRL:
        return (struct sorted_precinct){component << 32 | y, x << 32 | resolution, precinct};
    default:
        return (struct sorted_precinct){resolution << 32 | component, y << 32 | x, precinct};
    }
}

static bool comes_before(const struct sorted_precinct *a, const struct sorted_precinct *b)
{
    return a->major != b->major ? a->major < b->major : a->minor < b->minor;
}

static size_t sorted_run_end(const struct sorted_precinct *items, size_t start, size_t count)
{
    size_t end = start + (start < count);
    while (end < count && !comes_before(&items[end], &items[end - 1]))
        end++;
    return end;
}

/* Each resolution's precincts arrive sorted, so merging runs takes few rounds; and qsort() would allocate. */
static void sort_precincts(struct packet_walk *walk)
{
    while (sorted_run_end(walk->order, 0, walk->count) < walk->count) {
        struct sorted_precinct *from = walk->order;
        for (size_t out = 0; out < walk->count;) {
            const size_t middle = sorted_run_end(from, out, walk->count);
            const size_t end = sorted_run_end(from, middle, walk->count);
            for (size_t left = out, right = middle; out < end; out++) {
                const bool take_right =
                    left == middle || (right < end && comes_before(&from[right], &from[left]));
                walk->spare[out] = from[take_right ? right++ : left++];
            }
        }
        walk->order = walk->spare;
        walk->spare = from;
    }
}

static void select_precincts(struct packet_walk *walk, const struct progression *progression,
                             uint32_t layer_end)
{
    const struct tile *tile = walk->reader.tile;
    walk->count = 0;
    for (size_t i = 0; i < tile->precinct_count; i++) {
        struct precinct *precinct = &tile->precincts[i];
        const struct resolution *resolution = precinct->resolution;
        if (resolution->number >= progression->first_resolution &&
            resolution->number < progression->resolution_end &&
            resolution->component >= progression->first_component &&
            resolution->component < progression->component_end && precinct->next_layer < layer_end)
            walk->order[walk->count++] = keyed(precinct, progression->order);
    }
}

/* The end of the precincts, from `first` on, that share one loop over the layers. */
static size_t layer_group_end(const struct packet_walk *walk, j2kcuda_progression order, size_t first)
{
    if (order == J2KCUDA_PROGRESSION_LRCP)
        return walk->count;
    size_t end = first + 1;
    while (order == J2KCUDA_PROGRESSION_RLCP && end < walk->count &&
           walk->order[end].precinct->resolution->number == walk->order[first].precinct->resolution->number)
        end++;
    return end;
}

/*
 * Whether the request needs none of the packets that are left. A whole decode reads all, to check the last.
 */
static bool can_stop_early(const struct packet_walk *walk)
{
    return walk->reader.tile->wanted_packets == 0 && walk->unread > 0 &&
           walk->reader.tile->request->is_selective;
}

static j2kcuda_status read_layer_group(struct packet_walk *walk, size_t first, size_t end, uint32_t layer_end,
                                       j2kcuda_error *error)
{
    uint32_t layer = layer_end;
    for (size_t i = first; i < end; i++)
        layer = min_u32(layer, walk->order[i].precinct->next_layer);
    for (; layer < layer_end; layer++) {
        for (size_t i = first; i < end; i++) {
            if (can_stop_early(walk))
                return J2KCUDA_OK;
            if (walk->order[i].precinct->next_layer != layer)
                continue;
            TRY(j2kcuda_read_packet(&walk->reader, walk->order[i].precinct, error));
            walk->unread--;
        }
    }
    return J2KCUDA_OK;
}

static j2kcuda_status follow_progression(struct packet_walk *walk, const struct progression *progression,
                                         j2kcuda_error *error)
{
    const uint32_t layer_end = min_u32(progression->layer_end, walk->reader.tile->parameters.layers);
    select_precincts(walk, progression, layer_end);
    sort_precincts(walk);
    for (size_t first = 0; first < walk->count && !can_stop_early(walk);) {
        const size_t end = layer_group_end(walk, progression->order, first);
        TRY(read_layer_group(walk, first, end, layer_end, error));
        first = end;
    }
    return J2KCUDA_OK;
}

/*
 * Later tile-parts bring their own changes of order, so a lost one looks like a progression that ends early.
 */
static bool may_lack_parts(const struct tile *tile)
{
    uint32_t found = 0;
    uint32_t declared = 0;
    for (const struct tile_part *part = tile->request->stream->tiles[tile->index]; part; part = part->next) {
        found++;
        declared = max_u32(declared, part->declared_count);
    }
    return found == 0 || found < declared || !tile->request->stream->has_eoc;
}

j2kcuda_status j2kcuda_read_packets(struct tile *tile, j2kcuda_error *error)
{
    const struct parameters *parameters = &tile->parameters;
    const struct progression everything = {.order = parameters->order,
                                           .resolution_end = MAX_LEVELS + 1U,
                                           .component_end = parameters->component_count,
                                           .layer_end = parameters->layers};
    struct packet_walk walk = {.order = ARENA_NEW(tile->arena, struct sorted_precinct, tile->precinct_count),
                               .spare = ARENA_NEW(tile->arena, struct sorted_precinct, tile->precinct_count),
                               .unread = (uint64_t)tile->precinct_count * parameters->layers};
    if (!walk.order || !walk.spare)
        return OUT_OF_MEMORY(error);
    j2kcuda_packet_reader_open(&walk.reader, tile);
    const struct progression *next = parameters->progressions ? parameters->progressions : &everything;
    for (; next && walk.unread > 0 && !can_stop_early(&walk); next = next->next) {
        TRY(follow_progression(&walk, next, error));
        if (next->next) /* every change of order looks at every precinct again */
            TRY(j2kcuda_spend_packets(tile, tile->precinct_count, error));
    }
    if (can_stop_early(&walk))
        return J2KCUDA_OK;
    TRY(j2kcuda_packet_reader_close(&walk.reader, error));
    if (tile->wanted_packets > 0 && may_lack_parts(tile))
        return FAIL(error, TRUNCATED, "the data ends before its progression has reached all packets");
    return J2KCUDA_OK;
}
