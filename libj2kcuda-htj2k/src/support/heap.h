/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Host memory that is counted and bounded. Arenas take it in chunks, from any threads. */
#ifndef J2KCUDA_SUPPORT_HEAP_H
#define J2KCUDA_SUPPORT_HEAP_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CHUNK_ALIGNMENT 16U

struct chunk {
    struct chunk *next;
    size_t capacity;
    _Alignas(CHUNK_ALIGNMENT) uint8_t bytes[];
};

/* What one or more heaps hold. */
struct usage {
    _Atomic uint64_t bytes, peak_bytes;
};

enum heap_kind {
    HEAP_FOR_KEEPING, /* memory is held for long: chunks start small, and are freed when given back */
    HEAP_FOR_REUSE    /* the same work comes again: chunks are of one size, and are kept when given back */
};

struct heap {
    pthread_mutex_t lock;
    enum heap_kind kind;
    uint64_t limit, bytes;
    _Atomic uint64_t lent_bytes; /* in chunks that have been taken, and not given back */
    size_t ordinary_capacity;    /* only a single larger item gets a larger chunk */
    struct chunk *spares;
    struct usage *usage;       /* may be NULL */
    _Atomic uint64_t refusals; /* how often the limit, and not the system, has said no */
    bool has_grown;            /* since spares were last laid in */
};

struct heap j2kcuda_heap(enum heap_kind kind, uint64_t limit, struct usage *usage);

/* A chunk of at least `capacity` bytes, or NULL. */
struct chunk *j2kcuda_heap_take(struct heap *heap, uint64_t capacity);

/* Takes back a list of chunks. */
void j2kcuda_heap_give_back(struct heap *heap, struct chunk *chunks);

/* If the heap has grown, adds `count` spare chunks, so that the same work in another order needs no more. */
void j2kcuda_heap_lay_in_spares(struct heap *heap, size_t count);

/* Once every chunk is given back, this is all that it takes to end a heap. */
void j2kcuda_heap_free_spares(struct heap *heap);

#endif
