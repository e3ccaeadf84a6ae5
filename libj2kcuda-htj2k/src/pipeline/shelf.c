/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "pipeline/shelf.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#define SMALLEST_SLAB ((uint64_t)2 << 20)
#define LARGEST_SLAB ((uint64_t)256 << 20) /* but for one that a single berth fills */
#define BINS 64U
#define MOST_TRIES 16U /* among free berths that may be too small, so that taking one is quick */

struct slab {
    struct slab *next;
    struct slab_memory memory;
    uint64_t bytes;
    struct berth *first;
};

/* Berths tile their slab, and no two free ones are neighbours. */
struct berth {
    struct slab *slab;
    uint64_t offset, bytes;
    struct berth *before, *after; /* in the slab */
    struct berth *next;           /* in its bin, or among the retired */
    struct berth **link;          /* what points to it in its bin; NULL unless it is free */
};

struct shelf {
    _Atomic size_t references;
    atomic_bool is_closed;
    struct pipeline *pipeline;
    uint64_t limit;
    _Atomic uint64_t taken, allocated;
    _Atomic(struct berth *) retired;
    pthread_mutex_t reclaim_lock; /* so that whoever needs room waits for any that is being freed */

    pthread_mutex_t lock; /* for the rest, and for the berths */
    struct slab *slabs;
    struct berth *bins[BINS]; /* the free berths, by the highest bit of their size */
    j2kcuda_error failure;    /* of a store that may still be writing; otherwise OK */
};

struct shelf *j2kcuda_shelf_create(struct pipeline *pipeline, uint64_t limit)
{
    struct shelf *shelf = malloc(sizeof *shelf);
    if (shelf)
        *shelf = (struct shelf){.references = 1,
                                .pipeline = pipeline,
                                .limit = limit,
                                .reclaim_lock = PTHREAD_MUTEX_INITIALIZER,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    return shelf;
}

void j2kcuda_shelf_close(struct shelf *shelf)
{
    for (const struct slab *slab = shelf->slabs; slab; slab = slab->next)
        shelf->pipeline->backend->calls->release_slab(slab->memory);
    atomic_store(&shelf->is_closed, true);
    j2kcuda_shelf_release(shelf);
}

bool j2kcuda_shelf_is_closed(const struct shelf *shelf)
{
    return atomic_load(&shelf->is_closed);
}

struct shelf *j2kcuda_shelf_retain(struct shelf *shelf)
{
    atomic_fetch_add(&shelf->references, 1);
    return shelf;
}

/* Frees the records of the slab at `*link`, and takes it off the list. */
static void forget_slab(struct slab **link)
{
    struct slab *slab = *link;
    for (struct berth *berth = slab->first, *after; berth; berth = after) {
        after = berth->after;
        free(berth);
    }
    *link = slab->next;
    free(slab);
}

void j2kcuda_shelf_release(struct shelf *shelf)
{
    if (atomic_fetch_sub(&shelf->references, 1) > 1)
        return;
    while (shelf->slabs)
        forget_slab(&shelf->slabs);
    pthread_mutex_destroy(&shelf->reclaim_lock);
    pthread_mutex_destroy(&shelf->lock);
    free(shelf);
}

struct shelf_sizes j2kcuda_shelf_sizes(const struct shelf *shelf)
{
    return (struct shelf_sizes){shelf->taken, shelf->allocated, shelf->limit};
}

static j2kcuda_status refuse(const struct shelf *shelf, uint64_t bytes, j2kcuda_error *error)
{
    return FAIL(error, LIMIT,
                "there is no room for %" PRIu64 " more resident bytes: %" PRIu64 " are taken, of %" PRIu64
                " that are allocated, and the bound is %" PRIu64,
                bytes, atomic_load(&shelf->taken), atomic_load(&shelf->allocated), shelf->limit);
}

j2kcuda_status j2kcuda_shelf_check_room(const struct shelf *shelf, uint64_t bytes, j2kcuda_error *error)
{
    return size_add(shelf->taken, bytes) <= shelf->limit ? J2KCUDA_OK : refuse(shelf, bytes, error);
}

static uint32_t bin_of(uint64_t bytes)
{
    return BINS - 1U - (uint32_t)__builtin_clzll(bytes);
}

static void put_in_bin(struct shelf *shelf, struct berth *berth)
{
    berth->link = &shelf->bins[bin_of(berth->bytes)];
    berth->next = *berth->link;
    if (berth->next)
        berth->next->link = &berth->next;
    *berth->link = berth;
}

static void take_from_bin(struct berth *berth)
{
    *berth->link = berth->next;
    if (berth->next)
        berth->next->link = berth->link;
    berth->link = NULL;
}

static struct berth *find_free_berth(const struct shelf *shelf, uint64_t bytes)
{
    for (uint32_t bin = bin_of(bytes); bin < BINS; bin++) {
        struct berth *berth = shelf->bins[bin];
        for (uint32_t tries = 0; berth && tries < MOST_TRIES; tries++, berth = berth->next)
            if (berth->bytes >= bytes)
                return berth;
    }
    return NULL;
}

/* Settles for less than `slab->bytes`, down to `needed`, if that is all that the device has left. */
static j2kcuda_status allocate_slab(struct backend *backend, struct slab *slab, uint64_t needed,
                                    j2kcuda_error *error)
{
    for (;;) {
        const j2kcuda_status status =
            backend->calls->allocate_slab(backend, slab->bytes, &slab->memory, error);
        if (status != J2KCUDA_ERROR_DEVICE_NOMEM || slab->bytes == needed)
            return status;
        slab->bytes = max_u64(size_align(slab->bytes / 4U, BERTH_ALIGNMENT), needed);
    }
}

/*
 * Each slab is about as large as all before it, so that a small shelf stays small and a large one has few. It
 * is a multiple of the berth that needs it, since more like that one are likely to follow.
 */
static j2kcuda_status add_slab(struct shelf *shelf, uint64_t needed, struct berth **berth,
                               j2kcuda_error *error)
{
    const uint64_t left = (shelf->limit - shelf->allocated) / BERTH_ALIGNMENT * BERTH_ALIGNMENT;
    const uint64_t usual = min_u64(max_u64(shelf->allocated, SMALLEST_SLAB), LARGEST_SLAB);
    if (left < needed)
        return refuse(shelf, needed, error);
    struct slab *slab = malloc(sizeof *slab);
    struct berth *whole = malloc(sizeof *whole);
    if (slab)
        *slab = (struct slab){.next = shelf->slabs,
                              .bytes = min_u64(max_u64(usual / needed, 1) * needed, left),
                              .first = whole};
    const j2kcuda_status status =
        slab && whole ? allocate_slab(shelf->pipeline->backend, slab, needed, error) : OUT_OF_MEMORY(error);
    if (status != J2KCUDA_OK) {
        free(slab);
        free(whole);
        return status;
    }
    *whole = (struct berth){.slab = slab, .bytes = slab->bytes};
    shelf->slabs = slab;
    shelf->allocated += slab->bytes;
    put_in_bin(shelf, whole);
    *berth = whole;
    return J2KCUDA_OK;
}

/* Cuts a berth down to `bytes`, and makes `rest` a free one of what is left. */
static void split(struct shelf *shelf, struct berth *berth, uint64_t bytes, struct berth *rest)
{
    *rest = (struct berth){
        berth->slab, berth->offset + bytes, berth->bytes - bytes, berth, berth->after, NULL, NULL};
    if (rest->after)
        rest->after->before = rest;
    berth->after = rest;
    berth->bytes = bytes;
    put_in_bin(shelf, rest);
}

static j2kcuda_status take_berth(struct shelf *shelf, uint64_t bytes, struct berth **taken,
                                 j2kcuda_error *error)
{
    if (shelf->failure.status != J2KCUDA_OK) {
        *error = shelf->failure;
        return error->status;
    }
    struct berth *berth = find_free_berth(shelf, bytes);
    struct berth *rest = malloc(sizeof *rest);
    const j2kcuda_status status = !rest   ? OUT_OF_MEMORY(error)
                                  : berth ? J2KCUDA_OK
                                          : add_slab(shelf, bytes, &berth, error);
    if (status != J2KCUDA_OK) {
        free(rest);
        return status;
    }
    take_from_bin(berth);
    if (berth->bytes > bytes)
        split(shelf, berth, bytes, rest);
    else
        free(rest);
    shelf->taken += bytes;
    *taken = berth;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_shelf_take(struct shelf *shelf, uint64_t bytes, struct berth **berth,
                                  j2kcuda_error *error)
{
    pthread_mutex_lock(&shelf->lock);
    const j2kcuda_status status =
        take_berth(shelf, size_align(max_u64(bytes, 1), BERTH_ALIGNMENT), berth, error);
    pthread_mutex_unlock(&shelf->lock);
    return status;
}

uint64_t j2kcuda_berth_address(const struct berth *berth)
{
    return berth->slab->memory.address + berth->offset;
}

j2kcuda_status j2kcuda_shelf_store(struct shelf *shelf, const struct berth *berth, uint64_t offset,
                                   const uint8_t *bytes, size_t length, j2kcuda_error *error)
{
    struct backend *backend = shelf->pipeline->backend;
    const j2kcuda_status status =
        backend->calls->store(backend, berth->slab->memory, berth->offset + offset, bytes, length, error);
    if (status != J2KCUDA_OK && error->work_in_flight) {
        pthread_mutex_lock(&shelf->lock);
        shelf->failure = *error;
        pthread_mutex_unlock(&shelf->lock);
    }
    return status;
}

void j2kcuda_shelf_retire(struct shelf *shelf, struct berth *berth)
{
    shelf->taken -= berth->bytes;
    berth->next = atomic_load(&shelf->retired);
    while (!atomic_compare_exchange_weak(&shelf->retired, &berth->next, berth))
        continue;
}

/* Makes one berth of two neighbours that are in no bin. */
static struct berth *join(struct berth *first, struct berth *second)
{
    first->bytes += second->bytes;
    first->after = second->after;
    if (first->after)
        first->after->before = first;
    free(second);
    return first;
}

static void free_berth(struct shelf *shelf, struct berth *berth)
{
    if (berth->after && berth->after->link) {
        take_from_bin(berth->after);
        berth = join(berth, berth->after);
    }
    if (berth->before && berth->before->link) {
        take_from_bin(berth->before);
        berth = join(berth->before, berth);
    }
    put_in_bin(shelf, berth);
}

static void free_empty_slabs(struct shelf *shelf)
{
    for (struct slab **link = &shelf->slabs; *link;) {
        struct slab *slab = *link;
        if (!slab->first->link || slab->first->after) {
            link = &slab->next;
            continue;
        }
        take_from_bin(slab->first);
        shelf->pipeline->backend->calls->release_slab(slab->memory);
        shelf->allocated -= slab->bytes;
        forget_slab(link);
    }
}

static void free_berths(struct shelf *shelf, struct berth *berth)
{
    pthread_mutex_lock(&shelf->lock);
    for (struct berth *next; berth; berth = next) {
        next = berth->next;
        free_berth(shelf, berth);
    }
    free_empty_slabs(shelf);
    pthread_mutex_unlock(&shelf->lock);
}

void j2kcuda_shelf_reclaim(struct shelf *shelf)
{
    pthread_mutex_lock(&shelf->reclaim_lock);
    struct berth *retired = atomic_exchange(&shelf->retired, NULL);
    if (retired) {
        j2kcuda_pipeline_drain(shelf->pipeline);
        free_berths(shelf, retired);
    }
    pthread_mutex_unlock(&shelf->reclaim_lock);
}
