/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Where the PLT segments (A.7.3) say that a tile's packets are, so that the wanted ones can be read alone.
 * The lengths must add up to each tile-part, and each packet that is read must fill its place exactly.
 */
#ifndef J2KCUDA_IMAGE_PLACES_H
#define J2KCUDA_IMAGE_PLACES_H

#include "codestream/packet.h"
#include "image/need.h"

struct place_table {
    struct packet_place **resolutions; /* each one's places, by precinct and then by layer. NULL: no table. */
};

/* Leaves the table empty if the segments are absent, or cannot be right. */
j2kcuda_status j2kcuda_place_packets(const struct tile *tile, struct arena *arena, struct arena *scratch,
                                     struct place_table *table, j2kcuda_error *error);

/* How many of the first `layers` packets of the listed precincts have not been read. */
uint64_t j2kcuda_count_unread(const struct place_table *table, const struct tile *tile,
                              const struct precinct_list *list, uint32_t layers);

/* Reads those, and adds their number to `*packets`. A failure inside a packet spoils its precinct. */
j2kcuda_status j2kcuda_read_placed(struct place_table *table, struct packet_reader *reader,
                                   const struct precinct_list *list, uint32_t layers, struct arena *scratch,
                                   uint64_t *packets, j2kcuda_error *error);

#endif
