/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/arena.h"

#include "support/basics.h"

#include <stdlib.h>

/* Under AddressSanitizer each piece gets a poisoned gap after it, or overruns would go unseen. */
#if !defined(__has_feature)
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define GAP 16U
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#define GAP 0U
#endif

#define ALIGNMENT 16U
#define SMALLEST_CHUNK ((size_t)64 << 10)
#define MOST_KEPT ((size_t)32 << 20)

struct arena_chunk {
    struct arena_chunk *older;
    _Alignas(ALIGNMENT) uint8_t bytes[];
};

static bool add_chunk(struct arena *arena, uint64_t needed)
{
    if (needed > SIZE_MAX / 4)
        return false;
    const size_t capacity =
        (size_t)max_u64(max_u64(needed, SMALLEST_CHUNK), min_u64(arena->total, MOST_KEPT));
    struct arena_chunk *chunk = aligned_alloc(ALIGNMENT, sizeof *chunk + capacity);
    if (!chunk)
        return false;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, capacity);
    chunk->older = arena->chunks;
    arena->total = (chunk->older ? arena->total : 0) + capacity;
    arena->chunks = chunk;
    arena->used = 0;
    arena->capacity = capacity;
    return true;
}

void *j2kcuda_arena_take(struct arena *arena, uint64_t count, size_t size)
{
    const uint64_t bytes = size_multiply(count, size);
    const uint64_t padded = size_align(size_add(bytes, GAP), ALIGNMENT);
    if ((!arena->chunks || padded > arena->capacity - arena->used) && !add_chunk(arena, padded))
        return NULL;
    uint8_t *piece = arena->chunks->bytes + arena->used;
    arena->used += (size_t)padded;
    ASAN_UNPOISON_MEMORY_REGION(piece, (size_t)bytes);
    return piece;
}

void *j2kcuda_arena_take_zeroed(struct arena *arena, uint64_t count, size_t size)
{
    void *piece = j2kcuda_arena_take(arena, count, size);
    return piece ? memset(piece, 0, (size_t)count * size) : NULL;
}

void j2kcuda_arena_reset(struct arena *arena)
{
    if (!arena->chunks)
        return;
    if (arena->chunks->older || arena->capacity > MOST_KEPT) {
        j2kcuda_arena_free(arena); /* `total` stays, so the next chunk is large enough by itself */
        return;
    }
    ASAN_POISON_MEMORY_REGION(arena->chunks->bytes, arena->used);
    arena->used = 0;
}

void j2kcuda_arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        free(chunk);
    }
}
