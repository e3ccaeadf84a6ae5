/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * An image: a file whose headers are read. It is either opened by the caller, or made for one request that
 * came with plain bytes. Only its table of parts, its tiles' indexes and its residences change after that,
 * each under a lock of its own.
 */
#ifndef J2KCUDA_IMAGE_IMAGE_H
#define J2KCUDA_IMAGE_IMAGE_H

#include "image/index.h"

/*
 * A tile whose index outlasts one plan. Readers share the lock, and whoever extends the index has it alone.
 */
struct kept_tile {
    pthread_rwlock_t lock;
    struct arena arena;
    struct tile_index *index; /* or NULL */
    bool doubts_part_lengths, doubts_packet_lengths;
    bool is_damaged; /* its packets cannot be read to the end without PLT */
    bool is_in_list;
    struct kept_tile *next; /* among those that may have an index */
};

struct image {
    struct source source;
    struct codestream stream;
    bool is_opened;
    bool trusts_length_markers;

    struct part_table listed_parts;
    pthread_mutex_t walk_lock;
    struct part_table walked_parts;
    struct part_walk *walk; /* that a failed read may have interrupted, or NULL */
    struct arena walk_arena;

    struct heap *heap;            /* for indexes that are kept */
    struct kept_tile *tiles;      /* NULL if none are */
    pthread_rwlock_t growth_lock; /* shared while an index grows, and taken before the tile's lock */
    _Atomic(struct kept_tile *) indexed_tiles;
    _Atomic uint64_t indexes_made, packets_read;

    pthread_rwlock_t residence_lock; /* only an opened image has these two */
    struct residence *residences;    /* which its decoders keep, and which mean nothing at this level */
};

/* Reads the headers of a file in memory, for one request. The image lives in `arena`. */
j2kcuda_status j2kcuda_image_borrow(struct span file, struct arena *arena, struct image *image,
                                    j2kcuda_error *error);

/* Finds the tile-parts of such an image. */
j2kcuda_status j2kcuda_image_find_parts(struct image *image, struct arena *arena, j2kcuda_error *error);

/* Lets an image keep indexes, in the arena's heap. It must then drop them before the arena goes. */
j2kcuda_status j2kcuda_image_keep_indexes(struct image *image, struct arena *arena, j2kcuda_error *error);

/* Puts a tile whose lock the caller has alone on the list of those with an index. */
void j2kcuda_image_note_index(struct image *image, struct kept_tile *tile);

/* Frees all indexes, each once its readers have left. None may be growing. */
void j2kcuda_image_drop_indexes(struct image *image);

/* Frees an opened image's indexes if they are far larger than its file, and so are cheap to make again. */
void j2kcuda_image_shed_indexes(struct image *image);

/* The true table of parts, which the first call for an opened image has to read. */
j2kcuda_status j2kcuda_image_walked_parts(struct image *image, struct reader *reader,
                                          const struct part_table **parts, j2kcuda_error *error);

/* Turns a lack of memory that an opened image's own limit caused, since it had `refusals`, into LIMIT. */
j2kcuda_status j2kcuda_image_name_limit(const struct image *image, uint64_t refusals, j2kcuda_status status,
                                        j2kcuda_error *error);

#endif
