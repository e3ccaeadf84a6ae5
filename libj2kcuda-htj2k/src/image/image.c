/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "image/image.h"

#include <inttypes.h>

#define ALWAYS_KEPT_BYTES ((uint64_t)1 << 20)
#define KEPT_BYTES_PER_FILE_BYTE 64U

j2kcuda_status j2kcuda_image_borrow(struct span file, struct arena *arena, struct image *image,
                                    j2kcuda_error *error)
{
    *image = (struct image){.source = {.bytes = file.data, .length = file.length}};
    return j2kcuda_read_headers(&(struct reader){.source = &image->source}, arena, &image->stream, error);
}

j2kcuda_status j2kcuda_image_find_parts(struct image *image, struct arena *arena, j2kcuda_error *error)
{
    struct part_walk walk = {.stream = &image->stream, .arena = arena};
    return j2kcuda_walk_tile_parts(&walk, &(struct reader){.source = &image->source}, &image->walked_parts,
                                   error);
}

j2kcuda_status j2kcuda_image_keep_indexes(struct image *image, struct arena *arena, j2kcuda_error *error)
{
    if (image->tiles)
        return J2KCUDA_OK;
    image->heap = arena->heap;
    image->growth_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    image->tiles = ARENA_NEW(arena, struct kept_tile, tile_count(&image->stream));
    if (!image->tiles)
        return OUT_OF_MEMORY(error);
    for (uint32_t i = 0; i < tile_count(&image->stream); i++)
        image->tiles[i] = (struct kept_tile){.lock = PTHREAD_RWLOCK_INITIALIZER,
                                             .arena = {.heap = image->heap},
                                             .doubts_part_lengths = !image->listed_parts.tiles,
                                             .doubts_packet_lengths = !image->trusts_length_markers};
    return J2KCUDA_OK;
}

void j2kcuda_image_note_index(struct image *image, struct kept_tile *tile)
{
    atomic_fetch_add(&image->indexes_made, 1);
    if (!tile->is_in_list)
        tile->next = atomic_exchange(&image->indexed_tiles, tile);
    tile->is_in_list = true;
}

void j2kcuda_image_drop_indexes(struct image *image)
{
    for (struct kept_tile *tile = atomic_exchange(&image->indexed_tiles, NULL); tile; tile = tile->next) {
        pthread_rwlock_wrlock(&tile->lock);
        j2kcuda_arena_free(&tile->arena);
        tile->index = NULL;
        tile->is_in_list = false;
        pthread_rwlock_unlock(&tile->lock);
    }
}

void j2kcuda_image_shed_indexes(struct image *image)
{
    const uint64_t most =
        size_add(ALWAYS_KEPT_BYTES, size_multiply(image->source.length, KEPT_BYTES_PER_FILE_BYTE));
    /* A thread that is growing an index comes here later itself. */
    if (atomic_load(&image->heap->lent_bytes) <= most || pthread_rwlock_trywrlock(&image->growth_lock) != 0)
        return;
    j2kcuda_image_drop_indexes(image);
    pthread_rwlock_unlock(&image->growth_lock);
}

static struct part_walk *begin_walk(struct image *image)
{
    struct part_walk *walk = ARENA_NEW(&image->walk_arena, struct part_walk, 1);
    if (walk)
        *walk = (struct part_walk){.stream = &image->stream, .arena = &image->walk_arena};
    return walk;
}

static j2kcuda_status walk_once(struct image *image, struct reader *reader, j2kcuda_error *error)
{
    if (image->walked_parts.tiles)
        return J2KCUDA_OK;
    if (!image->walk)
        image->walk = begin_walk(image);
    if (!image->walk)
        return OUT_OF_MEMORY(error);
    const j2kcuda_status status = j2kcuda_walk_tile_parts(image->walk, reader, &image->walked_parts, error);
    if (status == J2KCUDA_OK || status == J2KCUDA_ERROR_READ)
        return status;
    j2kcuda_arena_free(&image->walk_arena);
    image->walk = NULL;
    return status;
}

j2kcuda_status j2kcuda_image_walked_parts(struct image *image, struct reader *reader,
                                          const struct part_table **parts, j2kcuda_error *error)
{
    *parts = &image->walked_parts;
    if (!image->is_opened)
        return J2KCUDA_OK;
    pthread_mutex_lock(&image->walk_lock);
    const j2kcuda_status status = walk_once(image, reader, error);
    pthread_mutex_unlock(&image->walk_lock);
    return status;
}

j2kcuda_status j2kcuda_image_name_limit(const struct image *image, uint64_t refusals, j2kcuda_status status,
                                        j2kcuda_error *error)
{
    if (status != J2KCUDA_ERROR_HOST_NOMEM || !image->is_opened ||
        atomic_load(&image->heap->refusals) == refusals)
        return status;
    return FAIL(error, LIMIT,
                "the image's headers and index need more memory than its limit of %" PRIu64 " bytes",
                image->heap->limit);
}
