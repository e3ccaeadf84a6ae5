/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Pools of device buffers. */
#include "block.h"
#include "submission.h"

#include <stdlib.h>

j2kcuda_status j2kcuda_pool_create(j2kcuda_context *context, const j2kcuda_pool_options *options,
                                   j2kcuda_pool **pool, j2kcuda_error *error)
{
    if (pool)
        *pool = NULL;
    EXPECT(context && pool, error);
    j2kcuda_pool_options own;
    j2kcuda_pool_options_init(&own);
    if (options)
        TRY(READ_SIZED(j2kcuda_pool_options, cache_sizes, &own, options, error));
    EXPECT(own.fit == J2KCUDA_POOL_BEST_FIT || own.fit == J2KCUDA_POOL_FIRST_FIT, error);
    TRY(j2kcuda_context_check(context, error));

    j2kcuda_pool *const created = calloc(1, sizeof *created);
    if (!created)
        return j2kcuda_no_memory(error, sizeof *created);
    const bool best_fit = own.fit == J2KCUDA_POOL_BEST_FIT;
    created->context = j2kcuda_context_retain(context);
    atomic_init(&created->references, 1);
    created->cache = (struct j2kcuda_cache){
        .policy = best_fit ? CACHE_SMALLEST_NEWEST : CACHE_OLDEST,
        .limit = {own.cache_buffers, own.cache_bytes},
        .size_limit = best_fit ? own.cache_sizes : UINT64_MAX,
    };
    *pool = created;
    return J2KCUDA_OK;
}

static j2kcuda_status free_cache(j2kcuda_pool *pool, j2kcuda_error *error)
{
    j2kcuda_lock(pool->context);
    struct j2kcuda_block *const cached = j2kcuda_cache_drain(&pool->cache);
    j2kcuda_unlock(pool->context);
    return j2kcuda_blocks_dispose(cached, error);
}

j2kcuda_status j2kcuda_pool_unreference(j2kcuda_pool *pool, j2kcuda_error *error)
{
    if (!pool || atomic_fetch_sub(&pool->references, 1) != 1)
        return J2KCUDA_OK;
    const j2kcuda_status status = free_cache(pool, error);
    j2kcuda_context_release(pool->context);
    free(pool);
    return status;
}

void j2kcuda_pool_release(j2kcuda_pool *pool)
{
    if (!j2kcuda_process_is_forked())
        (void)j2kcuda_pool_unreference(pool, NULL);
}

j2kcuda_context *j2kcuda_pool_context(const j2kcuda_pool *pool)
{
    return pool ? pool->context : NULL;
}

j2kcuda_status j2kcuda_pool_trim(j2kcuda_pool *pool, j2kcuda_error *error)
{
    EXPECT(pool, error);
    TRY(j2kcuda_context_check(pool->context, error));
    TRY(j2kcuda_submissions_collect(pool, error));
    return free_cache(pool, error);
}

static j2kcuda_status allocate(j2kcuda_pool *pool, size_t size, j2kcuda_buffer **buffer, j2kcuda_error *error)
{
    const j2kcuda_status status = j2kcuda_buffer_create(pool->context, size, buffer, error);
    if (status != J2KCUDA_ERROR_DEVICE_NOMEM || atomic_load(&pool->context->quarantined))
        return status;

    j2kcuda_error later;
    const j2kcuda_status trimmed = j2kcuda_pool_trim(pool, &later);
    if (trimmed != J2KCUDA_OK)
        return j2kcuda_after_release(status, error, trimmed, &later);
    return j2kcuda_buffer_create(pool->context, size, buffer, error);
}

j2kcuda_status j2kcuda_pool_checkout(j2kcuda_pool *pool, size_t size, j2kcuda_buffer **buffer,
                                     j2kcuda_error *error)
{
    if (buffer)
        *buffer = NULL;
    EXPECT(pool && buffer, error);
    TRY(j2kcuda_context_check(pool->context, error));
    if (size == 0)
        return j2kcuda_buffer_create(pool->context, 0, buffer, error);

    j2kcuda_lock(pool->context);
    struct j2kcuda_block *const cached = j2kcuda_cache_take(&pool->cache, size);
    j2kcuda_unlock(pool->context);
    if (cached) {
        j2kcuda_block_hand_out(cached, size);
        *buffer = (j2kcuda_buffer *)cached;
    } else {
        TRY(allocate(pool, size, buffer, error));
        (*buffer)->block.pool = pool;
    }
    atomic_fetch_add(&pool->references, 1);
    return J2KCUDA_OK;
}

void j2kcuda_buffer_detach(j2kcuda_buffer *buffer)
{
    if (!buffer || j2kcuda_process_is_forked())
        return;
    struct j2kcuda_block *const block = &buffer->block;
    j2kcuda_lock(block->context);
    j2kcuda_pool *const pool = block->pool;
    block->pool = NULL;
    if (pool)
        pool->holds -= block->holds;
    j2kcuda_unlock(block->context);
    (void)j2kcuda_pool_unreference(pool, NULL);
}

j2kcuda_status j2kcuda_pool_inspect(j2kcuda_pool *pool, j2kcuda_pool_snapshot *snapshot, j2kcuda_error *error)
{
    EXPECT(pool && snapshot, error);
    const struct j2kcuda_cache *const cache = &pool->cache;
    j2kcuda_lock(pool->context);
    *snapshot = (j2kcuda_pool_snapshot){
        .limit = cache->limit,
        .size_limit = cache->size_limit,
        .cached = cache->contents,
        .deferred = pool->deferred,
        .sizes = cache->sizes,
        .peak_sizes = cache->peak_sizes,
        .holds = pool->holds,
        .evictions = cache->evictions,
        .rejections = cache->rejections,
    };
    j2kcuda_unlock(pool->context);
    return J2KCUDA_OK;
}
