/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What a packet header says about each code-block (B.10): whether it takes part, with which passes and bytes.
 */
#ifndef J2KCUDA_CODESTREAM_PACKET_HEADER_H
#define J2KCUDA_CODESTREAM_PACKET_HEADER_H

#include "codestream/header_bits.h"
#include "codestream/precinct.h"
#include "codestream/progression.h"

/* Where headers leave what they say. */
struct precinct_store {
    const struct tile *tile;
    struct precinct_table *tables; /* for each of the tile's resolutions */
    struct arena *arena;           /* for the records */
    uint64_t block_count, contribution_count;
};

struct packet_header {
    size_t length; /* past the end of its bytes if it does not fit, which matters more than any other fault */
    bool is_padded_with_zeros;
    uint64_t body_length;
    struct packet_body *body; /* for the caller to fill in; NULL if the packet is empty */
};

j2kcuda_status j2kcuda_read_packet_header(struct precinct_store *store, const struct packet_name *name,
                                          struct header_bits bits, struct packet_header *header,
                                          j2kcuda_error *error);

#endif
