/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * An image's residence in one decoder. Each tile has a berth on the decoder's shelf,
 *
 *     | an entry for each block | segment lengths | coded bytes |
 *
 * and the host keeps what it needs to plan any part of it: the geometry, and each block's class.
 */
#ifndef J2KCUDA_DECODE_RESIDENCE_H
#define J2KCUDA_DECODE_RESIDENCE_H

#include "decode/block_list.h"
#include "image/image.h"
#include "pipeline/shelf.h"

struct resident_tile {
    struct berth *berth; /* NULL until it has one */
    struct table_addresses addresses;
    const struct listed_band *bands; /* by resident_band_number() */
    const uint8_t *classes;          /* for each entry */
    struct tile tile;                /* only its geometry, layers and component transform */
};

struct residence {
    struct residence *next; /* of the same image */
    struct shelf *shelf;
    const struct resident_tile *tiles[]; /* NULL until they are loaded */
};

/* `resolution` counts through all components. */
static inline size_t resident_band_number(uint32_t resolution, uint32_t band)
{
    return (size_t)resolution * 3U + band;
}

/* A residence of no tiles yet, in the image's memory. NULL if there is none. */
struct residence *j2kcuda_residence_create(struct image *image, struct shelf *shelf);
void j2kcuda_residence_destroy(struct image *image, struct residence *residence);

/* Copies what the host keeps of a tile into the image's memory, or returns NULL. It has no berth yet. */
struct resident_tile *j2kcuda_resident_tile_create(struct image *image, const struct tile *tile,
                                                   const struct listed_band *bands,
                                                   const struct block_table *table);
void j2kcuda_resident_tile_destroy(struct image *image, struct shelf *shelf,
                                   const struct resident_tile *tile);

/* Gives a complete residence to its image, which destroys it if it has one on that shelf already. */
void j2kcuda_add_residence(struct image *image, struct residence *residence);

/* NULL if there is none. It lasts as long as both the image and the open shelf. */
const struct residence *j2kcuda_find_residence(struct image *image, const struct shelf *shelf);

/* Frees those of decoders that are gone, which would pile up and take the image's room. */
void j2kcuda_drop_dead_residences(struct image *image);

/* Before the image is destroyed. */
void j2kcuda_drop_residences(struct image *image);

#endif
