/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Puts one tile of an opened image on a shelf. */
#ifndef J2KCUDA_DECODE_TILE_LOAD_H
#define J2KCUDA_DECODE_TILE_LOAD_H

#include "codestream/limits.h"
#include "decode/residence.h"
#include "decode/workspace.h"

struct tile_load {
    struct image *image;
    uint32_t tile;
    struct shelf *shelf;
    struct limits *limits;
    struct worker_memory *memory; /* to be reset afterwards */
    uint64_t reader_capacity;
    uint64_t store_capacity; /* a store pins what it takes, so this is the thread's part of the staging */
};

/* Sets `*loaded` only on success. */
j2kcuda_status j2kcuda_load_tile(const struct tile_load *load, const struct resident_tile **loaded,
                                 j2kcuda_error *error);

#endif
