/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A bounded list of idle blocks, for device pools and the pinned pool alike. The context's lock guards it. */
#ifndef J2KCUDA_RUNTIME_CACHE_H
#define J2KCUDA_RUNTIME_CACHE_H

#include <j2kcuda/buffer.h>

struct j2kcuda_block;

/* Which block a request takes. The first policy evicts the oldest; the others, the oldest of the largest. */
enum j2kcuda_cache_policy {
    CACHE_OLDEST,
    CACHE_SMALLEST_OLDEST,
    CACHE_SMALLEST_NEWEST
};

struct j2kcuda_cache {
    enum j2kcuda_cache_policy policy;
    j2kcuda_tally limit;
    uint64_t size_limit;
    struct j2kcuda_block *oldest;
    j2kcuda_gauge contents;
    uint64_t sizes;
    uint64_t peak_sizes;
    uint64_t evictions;
    uint64_t rejections;
};

/* Removes a block of at least `size` bytes, or gives NULL. */
struct j2kcuda_block *j2kcuda_cache_take(struct j2kcuda_cache *cache, size_t size);

/*
 * Offers a block. Gives the list of blocks that the caller must now free: those evicted, or the one offered.
 */
struct j2kcuda_block *j2kcuda_cache_offer(struct j2kcuda_cache *cache, struct j2kcuda_block *block);

/* Removes every block, and gives them as a list. */
struct j2kcuda_block *j2kcuda_cache_drain(struct j2kcuda_cache *cache);

#endif
