/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A tile's index: its geometry, and the code-blocks of the packets that have been read so far. It depends on
 * no request. A need only makes it read further, and no packet is read twice.
 */
#ifndef J2KCUDA_IMAGE_INDEX_H
#define J2KCUDA_IMAGE_INDEX_H

#include "codestream/packet_lengths.h"
#include "codestream/tile_parts.h"
#include "image/places.h"

enum index_kind {
    INDEX_QUICK, /* led by TLM and PLT, if the image trusts them and they prove true */
    INDEX_PLAIN, /* what plain bytes would get */
    INDEX_STRICT /* the same, with TLM, PLT and the counters of SOP checked */
};

struct tile_index {
    struct tile tile;
    enum index_kind kind;
    const struct tile_part *first_part;
    struct precinct_store store;
    uint64_t packets_read;
    bool is_spoiled; /* by a failure halfway through a packet, or through the start */
    bool is_started; /* on packets, in one of these two ways */

    struct place_table places;

    struct progression progression;
    struct packet_cursor cursor;
    struct plt_cursor lengths;
    bool is_at_end;
    const j2kcuda_error *damage; /* that reading has stopped at, or NULL */
};

/* What one thread brings to an index. */
struct index_tools {
    struct reader *reader;
    struct arena *scratch;
    bool trusts_packet_lengths;
    uint64_t packets_read; /* by this thread */
};

/* Makes an index of no packets yet. It lives in `arena`, which must stay where it is. */
j2kcuda_status j2kcuda_index_create(const struct codestream *stream, const struct part_table *parts,
                                    uint32_t tile, enum index_kind kind, struct reader *reader,
                                    struct arena *arena, struct tile_index **index, j2kcuda_error *error);

/* Whether it has every packet for the need. Changes nothing. */
bool j2kcuda_index_serves(const struct tile_index *index, const struct tile_need *need,
                          struct arena *scratch);

/*
 * Reads the packets that the need lacks. After CORRUPT, TRUNCATED or the tile's own damage it still has the
 * packets before that, unless it was led by PLT. After any other failure it can go on, unless it is spoiled.
 */
j2kcuda_status j2kcuda_index_extend(struct tile_index *index, const struct tile_need *need,
                                    struct index_tools *tools, j2kcuda_error *error);

#endif
