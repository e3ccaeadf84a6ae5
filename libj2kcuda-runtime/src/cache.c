/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "cache.h"

#include "block.h"
#include "counters.h"

static bool has_size(const struct j2kcuda_cache *cache, size_t capacity)
{
    for (const struct j2kcuda_block *block = cache->oldest; block; block = block->next) {
        if (block->capacity == capacity)
            return true;
    }
    return false;
}

static struct j2kcuda_block *unlink_block(struct j2kcuda_cache *cache, struct j2kcuda_block **link)
{
    struct j2kcuda_block *const block = *link;
    *link = block->next;
    block->next = NULL;
    j2kcuda_tally_remove(&cache->contents.now, block->capacity);
    if (!has_size(cache, block->capacity))
        cache->sizes--;
    return block;
}

static void append(struct j2kcuda_cache *cache, struct j2kcuda_block *block)
{
    if (!has_size(cache, block->capacity))
        j2kcuda_raise(&cache->peak_sizes, ++cache->sizes);
    j2kcuda_gauge_add(&cache->contents, block->capacity);
    struct j2kcuda_block **link = &cache->oldest;
    while (*link)
        link = &(*link)->next;
    *link = block;
}

static bool beats_older(enum j2kcuda_cache_policy policy, size_t capacity, size_t older_capacity)
{
    if (capacity == older_capacity)
        return policy == CACHE_SMALLEST_NEWEST;
    return policy != CACHE_OLDEST && capacity < older_capacity;
}

struct j2kcuda_block *j2kcuda_cache_take(struct j2kcuda_cache *cache, size_t size)
{
    struct j2kcuda_block **best = NULL;
    for (struct j2kcuda_block **link = &cache->oldest; *link; link = &(*link)->next) {
        const size_t capacity = (*link)->capacity;
        if (capacity >= size && (!best || beats_older(cache->policy, capacity, (*best)->capacity)))
            best = link;
    }
    return best ? unlink_block(cache, best) : NULL;
}

static struct j2kcuda_block *evict(struct j2kcuda_cache *cache)
{
    struct j2kcuda_block **victim = &cache->oldest;
    for (struct j2kcuda_block **link = victim; *link; link = &(*link)->next) {
        if (cache->policy != CACHE_OLDEST && (*link)->capacity > (*victim)->capacity)
            victim = link;
    }
    j2kcuda_increment(&cache->evictions);
    return unlink_block(cache, victim);
}

static bool has_room(const struct j2kcuda_cache *cache, size_t capacity)
{
    const j2kcuda_tally now = cache->contents.now;
    return now.count < cache->limit.count && capacity <= cache->limit.bytes - now.bytes &&
           (cache->sizes < cache->size_limit || has_size(cache, capacity));
}

struct j2kcuda_block *j2kcuda_cache_offer(struct j2kcuda_cache *cache, struct j2kcuda_block *block)
{
    if (block->capacity > cache->limit.bytes || cache->limit.count == 0 || cache->size_limit == 0) {
        j2kcuda_increment(&cache->rejections);
        return block;
    }
    struct j2kcuda_block *evicted = NULL;
    while (cache->oldest && !has_room(cache, block->capacity)) {
        struct j2kcuda_block *const victim = evict(cache);
        victim->next = evicted;
        evicted = victim;
    }
    append(cache, block);
    return evicted;
}

struct j2kcuda_block *j2kcuda_cache_drain(struct j2kcuda_cache *cache)
{
    struct j2kcuda_block *const all = cache->oldest;
    cache->oldest = NULL;
    cache->contents.now = (j2kcuda_tally){0, 0};
    cache->sizes = 0;
    return all;
}
