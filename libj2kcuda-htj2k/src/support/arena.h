/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Memory that one thread takes in many small parts and gives back all at once. */
#ifndef J2KCUDA_SUPPORT_ARENA_H
#define J2KCUDA_SUPPORT_ARENA_H

#include "support/heap.h"

#include <j2kcuda/error.h>

/* An arena with nothing but its heap set is empty. */
struct arena {
    struct heap *heap;
    struct chunk *chunks; /* the first is the one in use */
    size_t used;          /* of that one */
};

/* Both return memory for `count` items, aligned for any job record, or NULL. */
void *j2kcuda_arena_take(struct arena *arena, uint64_t count, size_t size);
void *j2kcuda_arena_take_zeroed(struct arena *arena, uint64_t count, size_t size);

#define ARENA_NEW(arena, type, count) ((type *)j2kcuda_arena_take(arena, count, sizeof(type)))
#define ARENA_ZEROED(arena, type, count) ((type *)j2kcuda_arena_take_zeroed(arena, count, sizeof(type)))

/* Returns a copy of `count` items with room for `more` and to spare, or the items as they are if that fails.
 */
void *j2kcuda_arena_enlarge(struct arena *arena, void *items, uint64_t count, uint64_t more, size_t size,
                            size_t *capacity);

/* Makes room in the array `items`, which holds `count` of `*capacity`, for `more`. False if there is none. */
#define ARENA_GROW(arena, items, count, more, capacity)                                                      \
    ((count) + (more) <= *(capacity) ||                                                                      \
     ((items) = j2kcuda_arena_enlarge(arena, items, count, more, sizeof *(items), capacity),                 \
      (count) + (more) <= *(capacity)))

/* A copy of the error that goes with `status`. NULL on success, without an error, or if there is no memory.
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
