/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The order of a tile's packets (B.12), one packet at a time. Each resolution of each component gives its own
 * packets in order, and the progression merges those sequences, so no list of precincts is made.
 */
#ifndef J2KCUDA_CODESTREAM_PROGRESSION_H
#define J2KCUDA_CODESTREAM_PROGRESSION_H

#include "codestream/tile.h"

struct packet_name {
    uint32_t component, resolution;
    uint32_t i, j; /* the precinct's indices */
    uint32_t layer;
};

struct progression {
    const struct tile *tile;
    const struct order_change *next_change;
    j2kcuda_progression order;
    uint32_t layer_end;
    struct sequence *sequences; /* for each of the tile's resolutions */
    struct sequence **queue;    /* a binary heap of those that have packets left in the present order */
    uint32_t queue_length;
};

j2kcuda_status j2kcuda_progression_open(struct progression *progression, const struct tile *tile,
                                        struct arena *arena, j2kcuda_error *error);

/* The packet that comes next, or NULL. */
const struct packet_name *j2kcuda_next_packet(const struct progression *progression);
void j2kcuda_pass_packet(struct progression *progression);

/* Whether the progression is past this packet. If so, it is past that layer of all earlier precincts too. */
bool j2kcuda_is_packet_passed(const struct progression *progression, const struct packet_name *packet);

#endif
