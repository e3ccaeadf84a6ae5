/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Holds a tile's PLT segments (A.7.3) against its packets, as those are read in the file's order. */
#ifndef J2KCUDA_CODESTREAM_PACKET_LENGTHS_H
#define J2KCUDA_CODESTREAM_PACKET_LENGTHS_H

#include "codestream/tile.h"

#define MORE_FOLLOWS 0x80U /* a length is in groups of seven bits, highest first */

/* A part's header may also list the packets of later parts. All zero: before the first length. */
struct plt_cursor {
    const struct part_data *part;
    const struct listed_segment *next_segment;
    struct span rest;
};

/* Checks the next packet, which has `bytes` of `part`. */
j2kcuda_status j2kcuda_check_packet_length(struct plt_cursor *cursor, const struct tile *tile,
                                           const struct part_data *part, struct range bytes,
                                           j2kcuda_error *error);

/* After the last packet. */
j2kcuda_status j2kcuda_check_no_length_left(struct plt_cursor *cursor, const struct tile *tile,
                                            j2kcuda_error *error);

#endif
