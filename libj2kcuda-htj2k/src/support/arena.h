/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Memory that is taken in many small pieces and given back all at once. A warm arena does not call malloc. */
#ifndef J2KCUDA_SUPPORT_ARENA_H
#define J2KCUDA_SUPPORT_ARENA_H

#include <stddef.h>
#include <stdint.h>

struct arena_chunk;

/* All zero is an empty arena. */
struct arena {
    struct arena_chunk *chunks;
    size_t used, capacity; /* of the newest chunk */
    size_t total;          /* of all chunks, or of those that the last reset merged */
};

/* Both return memory for `count` items, aligned for any job record, or NULL. */
void *j2kcuda_arena_take(struct arena *arena, uint64_t count, size_t size);
void *j2kcuda_arena_take_zeroed(struct arena *arena, uint64_t count, size_t size);

#define ARENA_NEW(arena, type, count) ((type *)j2kcuda_arena_take(arena, count, sizeof(type)))
#define ARENA_ZEROED(arena, type, count) ((type *)j2kcuda_arena_take_zeroed(arena, count, sizeof(type)))

/* Takes everything back, and keeps a bounded amount for next time. */
void j2kcuda_arena_reset(struct arena *arena);
void j2kcuda_arena_free(struct arena *arena);

#endif
