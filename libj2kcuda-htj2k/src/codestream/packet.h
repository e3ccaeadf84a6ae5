/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Reads one packet after another. */
#ifndef J2KCUDA_CODESTREAM_PACKET_H
#define J2KCUDA_CODESTREAM_PACKET_H

#include "codestream/tile.h"

/* A place in a tile's bodies, or in its packed headers. A packet never straddles two tile-parts. */
struct part_cursor {
    const struct part_data *part;
    struct span rest;
};

struct packet_reader {
    struct tile *tile;
    struct part_cursor body, packed;
    uint64_t packets_read;
    struct contribution *spare; /* records are taken from the arena many at a time */
    size_t spare_count;
};

void j2kcuda_packet_reader_open(struct packet_reader *reader, struct tile *tile);

/* Reads the precinct's next packet. If it is cut short, the contributions that are whole still count. */
j2kcuda_status j2kcuda_read_packet(struct packet_reader *reader, struct precinct *precinct,
                                   j2kcuda_error *error);

/* After the last packet: bytes left over mean that some header was misread. */
j2kcuda_status j2kcuda_packet_reader_close(struct packet_reader *reader, j2kcuda_error *error);

/*
 * Reads the header at the start of `bytes`, and gives its length and its contributions in order. A length
 * past the end of `bytes` means that the header does not fit, and is reported before anything else wrong with
 * it.
 */
j2kcuda_status j2kcuda_read_packet_header(struct packet_reader *reader, struct precinct *precinct,
                                          struct span bytes, size_t *length, struct contribution **first,
                                          j2kcuda_error *error);

#endif
