/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Reads and writes the TLM and PLT segments of a well-formed raw codestream, truthfully or not. */
#ifndef J2KCUDA_TESTS_LENGTHS_H
#define J2KCUDA_TESTS_LENGTHS_H

#include "htj2k/edit.h"

enum {
    MAX_LENGTHS = 4096
};

struct lengths {
    size_t count;
    struct length {
        uint32_t bytes;
        uint32_t tile; /* only for TLM */
    } entries[MAX_LENGTHS];
};

/* How entries are spread over segments. All zero: one segment. */
struct spread {
    size_t entries; /* in each */
    enum segment_order {
        IN_ORDER,
        REVERSED,   /* as the standard allows: their indices tell the true order */
        MISNUMBERED /* reversed, and numbered as they come */
    } order;
};

/* The true lengths of the tile-parts. */
void get_part_lengths(struct bytes stream, struct lengths *lengths);

/* Those of a part's packets: from its PLT segments, or else from its SOP markers. */
void get_packet_lengths(struct bytes stream, size_t part, struct lengths *lengths);

/* Both replace the segments that are there. */
void set_part_lengths(struct bytes *stream, const struct lengths *lengths, struct spread spread);
void set_packet_lengths(struct bytes *stream, size_t part, const struct lengths *lengths,
                        struct spread spread);

/* Gives the stream a true TLM. */
void renew_part_lengths(struct bytes *stream, struct spread spread);

/* Also gives every part a PLT, which is true if get_packet_lengths() can tell its packets apart. */
void renew_length_markers(struct bytes *stream, struct spread spread);

/* Makes one part of all those in a stream of one tile, with no TLM or PLT. */
void join_tile_parts(struct bytes *stream);

#endif
