/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/arena.h"

#define FIRST_CAPACITY 1024U

static void poison(struct chunk *chunks)
{
    for (struct chunk *chunk = chunks; chunk; chunk = chunk->next)
        ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->capacity);
}

/* A large part has a chunk to itself, behind the one in use. */
uint8_t *j2kcuda_arena_take_from_new_chunk(struct arena *arena, uint64_t bytes)
{
    const uint64_t next_capacity = min_u64(arena->chunks ? 2U * arena->chunks->capacity : FIRST_CAPACITY,
                                           arena->heap->ordinary_capacity);
    struct chunk *chunk = j2kcuda_heap_take(arena->heap, max_u64(bytes, next_capacity));
    if (!chunk)
        return NULL;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->capacity);
    const bool is_large = arena->chunks && bytes > arena->heap->ordinary_capacity;
    struct chunk **link = is_large ? &arena->chunks->next : &arena->chunks;
    chunk->next = *link;
    *link = chunk;
    if (!is_large)
        arena->used = (size_t)bytes;
    return chunk->bytes;
}

void *j2kcuda_arena_enlarge(struct arena *arena, void *items, uint64_t count, uint64_t more, size_t size,
                            size_t *capacity)
{
    const uint64_t enlarged = size_add(size_multiply(count, 2), more);
    void *copy = arena_take(arena, enlarged, size);
    if (!copy)
        return items;
    *capacity = (size_t)enlarged;
    return count > 0 ? memcpy(copy, items, (size_t)count * size) : copy;
}

void j2kcuda_arena_reset(struct arena *arena)
{
    struct chunk *kept = arena->chunks;
    if (!kept || kept->capacity > arena->heap->ordinary_capacity) {
        j2kcuda_arena_free(arena);
        return;
    }
    poison(kept);
    j2kcuda_heap_give_back(arena->heap, kept->next);
    kept->next = NULL;
    arena->used = 0;
}

void j2kcuda_arena_free(struct arena *arena)
{
    poison(arena->chunks);
    j2kcuda_heap_give_back(arena->heap, arena->chunks);
    arena->chunks = NULL;
}
