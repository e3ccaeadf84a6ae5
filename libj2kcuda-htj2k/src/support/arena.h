/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Memory that one thread takes in many small parts and gives back all at once. */
#ifndef J2KCUDA_SUPPORT_ARENA_H
#define J2KCUDA_SUPPORT_ARENA_H

#include "support/basics.h"
#include "support/heap.h"

/* Under AddressSanitizer each part gets a poisoned gap after it, or overruns would go unseen. */
#if !defined(__has_feature)
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define ARENA_GAP 16U
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#define ARENA_GAP 0U
#endif

/* An arena with nothing but its heap set is empty. */
struct arena {
    struct heap *heap;
    struct chunk *chunks; /* the first is the one in use */
    size_t used;          /* of that one */
};

uint8_t *j2kcuda_arena_take_from_new_chunk(struct arena *arena, uint64_t bytes);

/* Both return memory for `count` items, aligned for any job record, or NULL. */
static inline void *arena_take(struct arena *arena, uint64_t count, size_t size)
{
    const uint64_t bytes = size_multiply(count, size);
    const uint64_t padded = size_align(size_add(bytes, ARENA_GAP), CHUNK_ALIGNMENT);
    uint8_t *part;
    if (arena->chunks && padded <= arena->chunks->capacity - arena->used) {
        part = arena->chunks->bytes + arena->used;
        arena->used += (size_t)padded;
    } else {
        part = j2kcuda_arena_take_from_new_chunk(arena, padded);
    }
    if (part)
        ASAN_UNPOISON_MEMORY_REGION(part, (size_t)bytes);
    return part;
}

static inline void *arena_take_zeroed(struct arena *arena, uint64_t count, size_t size)
{
    void *part = arena_take(arena, count, size);
    return part ? memset(part, 0, (size_t)count * size) : NULL;
}

#define ARENA_NEW(arena, type, count) ((type *)arena_take(arena, count, sizeof(type)))
#define ARENA_ZEROED(arena, type, count) ((type *)arena_take_zeroed(arena, count, sizeof(type)))

/*
 * Returns a copy of `count` items with room for `more` and to spare, or the items as they are if that fails.
 */
void *j2kcuda_arena_enlarge(struct arena *arena, void *items, uint64_t count, uint64_t more, size_t size,
                            size_t *capacity);

/* Makes room in the array `items`, which holds `count` of `*capacity`, for `more`. False if there is none. */
#define ARENA_GROW(arena, items, count, more, capacity)                                                      \
    ((count) + (more) <= *(capacity) ||                                                                      \
     ((items) = j2kcuda_arena_enlarge(arena, items, count, more, sizeof *(items), capacity),                 \
      (count) + (more) <= *(capacity)))

/*
 * A copy of the error that goes with `status`. NULL on success, without an error, or if there is no memory.
 */
static inline const j2kcuda_error *keep_error(struct arena *arena, j2kcuda_status status,
                                              const j2kcuda_error *error)
{
    j2kcuda_error *copy = status != J2KCUDA_OK && error ? ARENA_NEW(arena, j2kcuda_error, 1) : NULL;
    if (copy)
        *copy = *error;
    return copy;
}

/* Takes everything back, and keeps one ordinary chunk, which is likely to be in this thread's cache. */
void j2kcuda_arena_reset(struct arena *arena);

/* Gives everything back to the heap. The arena can be used again. */
void j2kcuda_arena_free(struct arena *arena);

#endif
