/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The limits on blocks and packets. A tile is charged from its headers alone, before any packet is read, so
 * the verdict is the same whatever was read before.
 */
#ifndef J2KCUDA_CODESTREAM_LIMITS_H
#define J2KCUDA_CODESTREAM_LIMITS_H

#include "codestream/tile.h"

/*
 * A limit holds for each tile, which bounds memory. It also holds for all the tiles of a request, which
 * bounds time, but there the file's bytes raise it: a long file has paid for long work.
 */
struct limit {
    uint64_t for_a_tile, for_all;
    _Atomic uint64_t charged;
};

struct limits {
    struct limit blocks, packets;
};

void j2kcuda_limits_init(struct limits *limits, uint64_t most_blocks, uint64_t most_packets,
                         uint64_t file_bytes);

/*
 * Checks a tile that is decoded with `reduce`. Only if it `is_new` to the request is it added to the total.
 */
j2kcuda_status j2kcuda_charge_tile(struct limits *limits, const struct tile *tile, uint32_t reduce,
                                   bool is_new, j2kcuda_error *error);

#endif
