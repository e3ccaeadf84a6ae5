/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/progression.h"

/* The packets of one resolution of one component. */
struct sequence {
    uint64_t major, minor;   /* the place of `next` in the present order */
    struct packet_name next; /* between orders: the first precinct, and the layer that all have reached */
    uint32_t first_layer;    /* in the present order */
};

static bool loops_over_layers_outside(j2kcuda_progression order)
{
    return order == J2KCUDA_PROGRESSION_LRCP || order == J2KCUDA_PROGRESSION_RLCP;
}

static const struct resolution *resolution_of(const struct tile *tile, const struct packet_name *packet)
{
    return &tile->components[packet->component].resolutions[packet->resolution];
}

/* A precinct comes at its top left corner on the reference grid, or at the tile's edge if that is later. */
static void place_by_position(const struct progression *progression, struct sequence *sequence)
{
    const struct tile *tile = progression->tile;
    const struct packet_name *next = &sequence->next;
    const struct component *component = &tile->stream->components[next->component];
    const struct cell_size size = resolution_of(tile, next)->sizes.precinct;
    const struct cell_size halvings = resolution_of(tile, next)->halvings;
    const uint64_t x = clamp_coordinate(((uint64_t)next->i << (size.x + halvings.x)) * component->dx,
                                        tile->area.x0, tile->area.x1);
    const uint64_t y = clamp_coordinate(((uint64_t)next->j << (size.y + halvings.y)) * component->dy,
                                        tile->area.y0, tile->area.y1);
    const uint64_t r = next->resolution;
    const uint64_t c = next->component;
    if (progression->order == J2KCUDA_PROGRESSION_RPCL) {
        sequence->major = r << 32 | y;
        sequence->minor = x << 32 | c;
    } else if (progression->order == J2KCUDA_PROGRESSION_PCRL) {
        sequence->major = y << 32 | x;
        sequence->minor = c << 32 | r;
    } else {
        sequence->major = c << 32 | y;
        sequence->minor = x << 32 | r;
    }
}

static void place(const struct progression *progression, struct sequence *sequence)
{
    const uint64_t l = sequence->next.layer;
    const uint64_t r = sequence->next.resolution;
    if (!loops_over_layers_outside(progression->order)) {
        place_by_position(progression, sequence);
        return;
    }
    sequence->major = progression->order == J2KCUDA_PROGRESSION_LRCP ? l << 32 | r : r << 32 | l;
    sequence->minor = sequence->next.component;
}

static bool comes_before(const struct sequence *a, const struct sequence *b)
{
    return a->major != b->major ? a->major < b->major : a->minor < b->minor;
}

static void sift_down(struct progression *progression, uint32_t at)
{
    struct sequence **queue = progression->queue;
    struct sequence *moving = queue[at];
    for (uint32_t child; (child = 2U * at + 1U) < progression->queue_length; at = child) {
        if (child + 1U < progression->queue_length && comes_before(queue[child + 1U], queue[child]))
            child++;
        if (!comes_before(queue[child], moving))
            break;
        queue[at] = queue[child];
    }
    queue[at] = moving;
}

static void start_order(struct progression *progression, const struct order_change *change)
{
    const struct tile *tile = progression->tile;
    const uint32_t component_end = min_u32(change->component_end, tile->parameters.component_count);
    progression->order = change->order;
    progression->layer_end = min_u32(change->layer_end, tile->parameters.layers);
    for (uint32_t c = change->first_component; c < component_end; c++) {
        const struct tile_component *component = &tile->components[c];
        for (uint32_t r = change->first_resolution; r < change->resolution_end && r <= component->levels;
             r++) {
            struct sequence *sequence = &progression->sequences[component->first_resolution + r];
            if (sequence->first_layer >= progression->layer_end ||
                rect_is_empty(component->resolutions[r].precinct_cells))
                continue;
            place(progression, sequence);
            progression->queue[progression->queue_length++] = sequence;
        }
    }
    for (uint32_t at = progression->queue_length / 2U; at-- > 0;)
        sift_down(progression, at);
}

static void follow_changes(struct progression *progression)
{
    for (; progression->queue_length == 0 && progression->next_change;
         progression->next_change = progression->next_change->next)
        start_order(progression, progression->next_change);
}

j2kcuda_status j2kcuda_progression_open(struct progression *progression, const struct tile *tile,
                                        struct arena *arena, j2kcuda_error *error)
{
    const struct parameters *parameters = &tile->parameters;
    *progression =
        (struct progression){.tile = tile,
                             .next_change = parameters->changes,
                             .sequences = ARENA_NEW(arena, struct sequence, tile->resolution_count),
                             .queue = ARENA_NEW(arena, struct sequence *, tile->resolution_count)};
    if (!progression->sequences || !progression->queue)
        return OUT_OF_MEMORY(error);
    struct sequence *sequence = progression->sequences;
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        for (uint32_t r = 0; r <= tile->components[c].levels; r++) {
            const struct rect cells = tile->components[c].resolutions[r].precinct_cells;
            *sequence++ = (struct sequence){.next = {c, r, cells.x0, cells.y0, 0}};
        }
    }
    if (!parameters->changes)
        start_order(progression, &(struct order_change){.order = parameters->order,
                                                        .resolution_end = MAX_LEVELS + 1U,
                                                        .component_end = parameters->component_count,
                                                        .layer_end = parameters->layers});
    follow_changes(progression);
    return J2KCUDA_OK;
}

const struct packet_name *j2kcuda_next_packet(const struct progression *progression)
{
    return progression->queue_length > 0 ? &progression->queue[0]->next : NULL;
}

/* Goes on to the next precinct, row by row. After the last it goes back to the first, and returns false. */
static bool step_precinct(struct packet_name *packet, struct rect cells)
{
    if (++packet->i < cells.x1)
        return true;
    packet->i = cells.x0;
    if (++packet->j < cells.y1)
        return true;
    packet->j = cells.y0;
    return false;
}

/* Returns false if the sequence has no more packets in the present order. */
static bool step(const struct progression *progression, struct sequence *sequence)
{
    struct packet_name *next = &sequence->next;
    const struct rect cells = resolution_of(progression->tile, next)->precinct_cells;
    if (loops_over_layers_outside(progression->order))
        return step_precinct(next, cells) || ++next->layer < progression->layer_end;
    if (++next->layer < progression->layer_end)
        return true;
    if (!step_precinct(next, cells))
        return false;
    next->layer = sequence->first_layer;
    return true;
}

void j2kcuda_pass_packet(struct progression *progression)
{
    struct sequence *sequence = progression->queue[0];
    if (step(progression, sequence)) {
        place(progression, sequence);
    } else {
        sequence->first_layer = progression->layer_end;
        progression->queue[0] = progression->queue[--progression->queue_length];
    }
    sift_down(progression, 0);
    follow_changes(progression);
}

bool j2kcuda_is_packet_passed(const struct progression *progression, const struct packet_name *packet)
{
    const struct sequence *sequence =
        &progression->sequences[progression->tile->components[packet->component].first_resolution +
                                packet->resolution];
    const struct packet_name *next = &sequence->next;
    const uint64_t precinct = (uint64_t)packet->j << 32 | packet->i;
    const uint64_t next_precinct = (uint64_t)next->j << 32 | next->i;
    if (loops_over_layers_outside(progression->order))
        return packet->layer < next->layer + (precinct < next_precinct ? 1U : 0U);
    if (precinct == next_precinct)
        return packet->layer < next->layer;
    return packet->layer < (precinct < next_precinct ? progression->layer_end : sequence->first_layer);
}
