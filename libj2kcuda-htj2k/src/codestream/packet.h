/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The framing of packets (B.9): where header and body are, and the markers around them. */
#ifndef J2KCUDA_CODESTREAM_PACKET_H
#define J2KCUDA_CODESTREAM_PACKET_H

#include "codestream/packet_header.h"

/* Some writers declare EPH and never write it. A tile's first packet shows which it is. */
enum eph_use {
    EPH_UNSEEN,
    EPH_WRITTEN,
    EPH_OMITTED
};

/* A place in a tile's bodies, and in its packed headers. A packet never straddles two tile-parts. */
struct packet_cursor {
    const struct part_data *part;
    uint64_t offset;
    const struct part_data *packed_part;
    struct span packed_headers;
    uint64_t number; /* of the next packet in its tile */
    enum eph_use eph;
};

struct packet_reader {
    struct precinct_store *store;
    struct reader *bytes;
    uint64_t packets_begun;               /* one that fails before it is counted here has changed nothing */
    bool checks_counters, checks_padding; /* of SOP segments and of headers, which decoding ignores */
};

/* The cursor at the start of `parts`, which may be NULL. */
struct packet_cursor j2kcuda_first_packet(const struct part_data *parts);

/* Reads the packet at the cursor. If it is cut short, the contributions that are whole still count. */
j2kcuda_status j2kcuda_read_packet(struct packet_reader *reader, struct packet_cursor *cursor,
                                   const struct packet_name *name, j2kcuda_error *error);

/* Whether no byte is left for another packet's header. */
bool j2kcuda_is_out_of_packets(const struct tile *tile, struct packet_cursor *cursor);

/* After the last packet: bytes left over, other than empty packets, mean that some header was misread. */
j2kcuda_status j2kcuda_check_nothing_left(struct reader *bytes, struct packet_cursor *cursor,
                                          j2kcuda_error *error);

#endif
