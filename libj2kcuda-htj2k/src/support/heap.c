/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/heap.h"

#include "support/basics.h"

#include <stdlib.h>

#define SMALLEST_ORDINARY_CAPACITY ((size_t)1 << 10)
#define LARGEST_ORDINARY_CAPACITY ((size_t)256 << 10)
#define FEWEST_CHUNKS_IN_LIMIT 512U /* so that the unused ends of chunks waste little of it */

struct heap j2kcuda_heap(enum heap_kind kind, uint64_t limit, struct usage *usage)
{
    size_t capacity = LARGEST_ORDINARY_CAPACITY;
    while (capacity > SMALLEST_ORDINARY_CAPACITY && capacity > limit / FEWEST_CHUNKS_IN_LIMIT)
        capacity /= 2U;
    return (struct heap){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .kind = kind,
                         .limit = limit,
                         .ordinary_capacity = capacity,
                         .usage = usage};
}

static void count_taken(struct heap *heap, uint64_t bytes)
{
    heap->bytes += bytes;
    heap->has_grown = true;
    if (!heap->usage)
        return;
    const uint64_t now = atomic_fetch_add(&heap->usage->bytes, bytes) + bytes;
    uint64_t peak = atomic_load(&heap->usage->peak_bytes);
    while (peak < now && !atomic_compare_exchange_weak(&heap->usage->peak_bytes, &peak, now))
        continue;
}

static void free_chunks(struct heap *heap, struct chunk *chunks)
{
    while (chunks) {
        struct chunk *next = chunks->next;
        const uint64_t bytes = sizeof *chunks + chunks->capacity;
        heap->bytes -= bytes;
        if (heap->usage)
            atomic_fetch_sub(&heap->usage->bytes, bytes);
        free(chunks);
        chunks = next;
    }
}

static bool has_room(const struct heap *heap, uint64_t capacity)
{
    return size_add(size_add(heap->bytes, sizeof(struct chunk)), capacity) <=
           min_u64(heap->limit, PTRDIFF_MAX);
}

static struct chunk *allocate(struct heap *heap, size_t capacity)
{
    struct chunk *chunk = aligned_alloc(CHUNK_ALIGNMENT, sizeof *chunk + capacity);
    if (!chunk)
        return NULL;
    *chunk = (struct chunk){.capacity = capacity};
    count_taken(heap, sizeof *chunk + capacity);
    return chunk;
}

/* Large chunks come in four sizes to each doubling, so that one suits the next need of its kind. */
static uint64_t reusable_capacity(const struct heap *heap, uint64_t capacity)
{
    uint64_t step = heap->ordinary_capacity;
    while (step < capacity / 8U)
        step *= 2U;
    return size_align(capacity, step);
}

static struct chunk *take_spare(struct heap *heap, uint64_t capacity)
{
    struct chunk **link = &heap->spares;
    while (*link && (*link)->capacity != capacity)
        link = &(*link)->next;
    struct chunk *chunk = *link;
    if (chunk)
        *link = chunk->next;
    return chunk;
}

static void free_spares(struct heap *heap)
{
    free_chunks(heap, heap->spares);
    heap->spares = NULL;
}

/* Spares of other sizes give way, whether it is the limit or the system that has no room. */
static struct chunk *take_new(struct heap *heap, uint64_t capacity)
{
    struct chunk *chunk = has_room(heap, capacity) ? allocate(heap, (size_t)capacity) : NULL;
    if (!chunk && heap->spares) {
        free_spares(heap);
        chunk = has_room(heap, capacity) ? allocate(heap, (size_t)capacity) : NULL;
    }
    if (!chunk && !has_room(heap, capacity))
        atomic_fetch_add(&heap->refusals, 1);
    return chunk;
}

struct chunk *j2kcuda_heap_take(struct heap *heap, uint64_t capacity)
{
    capacity = heap->kind == HEAP_FOR_REUSE ? reusable_capacity(heap, capacity)
                                            : size_align(capacity, CHUNK_ALIGNMENT);
    pthread_mutex_lock(&heap->lock);
    struct chunk *chunk = take_spare(heap, capacity);
    if (!chunk)
        chunk = take_new(heap, capacity);
    if (chunk)
        atomic_fetch_add(&heap->lent_bytes, capacity);
    pthread_mutex_unlock(&heap->lock);
    return chunk;
}

static void add_spares(struct heap *heap, struct chunk *chunks)
{
    while (chunks) {
        struct chunk *next = chunks->next;
        chunks->next = heap->spares;
        heap->spares = chunks;
        chunks = next;
    }
}

void j2kcuda_heap_give_back(struct heap *heap, struct chunk *chunks)
{
    if (!chunks)
        return;
    for (const struct chunk *chunk = chunks; chunk; chunk = chunk->next)
        atomic_fetch_sub(&heap->lent_bytes, chunk->capacity);
    pthread_mutex_lock(&heap->lock);
    if (heap->kind == HEAP_FOR_REUSE)
        add_spares(heap, chunks);
    else
        free_chunks(heap, chunks);
    pthread_mutex_unlock(&heap->lock);
}

void j2kcuda_heap_lay_in_spares(struct heap *heap, size_t count)
{
    pthread_mutex_lock(&heap->lock);
    for (size_t i = 0; heap->has_grown && i < count && has_room(heap, heap->ordinary_capacity); i++)
        add_spares(heap, allocate(heap, heap->ordinary_capacity));
    heap->has_grown = false;
    pthread_mutex_unlock(&heap->lock);
}

void j2kcuda_heap_free_spares(struct heap *heap)
{
    pthread_mutex_lock(&heap->lock);
    free_spares(heap);
    pthread_mutex_unlock(&heap->lock);
}
