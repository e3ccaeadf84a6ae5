/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The pinned pool. Its figures and the budget's pinned total change together under the context's lock, so
 * they agree whenever that lock is free.
 */
#include "block.h"
#include "call.h"
#include "counters.h"
#include "ledger.h"

#include <stdlib.h>

static const char label[] = "pinned staging";

/* Moves bytes into or out of transit, and the budget with them. Takes the lock. */
static j2kcuda_status exchange_charge(j2kcuda_context *context, size_t returned, size_t charged,
                                      j2kcuda_error *error)
{
    struct j2kcuda_ledger *const ledger = context->ledger;
    j2kcuda_lock(context);
    j2kcuda_ledger_lock(ledger);
    const j2kcuda_status status =
        j2kcuda_ledger_exchange(ledger, &ledger->pinned, returned, charged, label, error);
    j2kcuda_ledger_unlock(ledger);
    context->pinned.bytes_in_transit -= returned;
    if (status == J2KCUDA_OK)
        context->pinned.bytes_in_transit += charged;
    if (status == J2KCUDA_ERROR_INTERNAL)
        j2kcuda_increment(&context->pinned.bookkeeping_failures);
    j2kcuda_unlock(context);
    return status;
}

static j2kcuda_tally total_of(const struct j2kcuda_pinned_pool *pool)
{
    const j2kcuda_tally cached = pool->cache.contents.now;
    return (j2kcuda_tally){pool->active.now.count + cached.count + pool->uncertain.now.count,
                           pool->active.now.bytes + cached.bytes + pool->uncertain.now.bytes};
}

/* Moves a block out of transit and into one of the pool's states. Takes the lock. */
static void arrive(j2kcuda_context *context, j2kcuda_gauge *state, size_t bytes)
{
    struct j2kcuda_pinned_pool *const pool = &context->pinned;
    j2kcuda_lock(context);
    pool->bytes_in_transit -= bytes;
    j2kcuda_gauge_add(state, bytes);
    j2kcuda_tally_raise(&pool->peak, total_of(pool));
    j2kcuda_unlock(context);
}

/* Puts a list of blocks in transit, on their way to be freed. Needs the lock. */
static struct j2kcuda_block *depart(struct j2kcuda_pinned_pool *pool, struct j2kcuda_block *list)
{
    for (const struct j2kcuda_block *block = list; block; block = block->next)
        pool->bytes_in_transit += block->capacity;
    return list;
}

struct j2kcuda_block *j2kcuda_pinned_retire(struct j2kcuda_block *block)
{
    struct j2kcuda_pinned_pool *const pool = &block->context->pinned;
    j2kcuda_tally_remove(&pool->active.now, block->capacity);
    if (block->fate == FATE_GIVEN_UP) {
        j2kcuda_gauge_add(&pool->uncertain, block->capacity);
        block->next = pool->given_up;
        pool->given_up = block;
        return NULL;
    }
    return depart(pool, block->fate == FATE_CACHE ? j2kcuda_cache_offer(&pool->cache, block) : block);
}

j2kcuda_status j2kcuda_pinned_dispose(struct j2kcuda_block *block, j2kcuda_error *error)
{
    j2kcuda_context *const context = block->context;
    struct j2kcuda_call call = {.context = context};
    if (block->fate != FATE_LOST)
        (void)CALL(&call, context, CALL_RELEASE, cuMemFreeHost, (block->data), error);
    if (call.done)
        (void)exchange_charge(context, block->capacity, 0, NULL);
    else
        arrive(context, &context->pinned.uncertain, block->capacity);
    return j2kcuda_call_released(&call, block->capacity);
}

static j2kcuda_status allocate(struct j2kcuda_block *block, j2kcuda_error *error)
{
    j2kcuda_context *const context = block->context;
    const size_t size = block->capacity;
    TRY(exchange_charge(context, 0, size, error));

    void *data = NULL;
    struct j2kcuda_call call;
    (void)CALL(&call, context, CALL_REQUEST, cuMemHostAlloc, (&data, size, 0), error);
    if (call.status == J2KCUDA_ERROR_HOST_NOMEM && error) {
        j2kcuda_error_prefix(error, "cannot allocate %zu bytes of pinned memory: ", size);
        error->requested = size;
    }
    const j2kcuda_status status = j2kcuda_call_created(&call, data != NULL, size, error);
    if (call.done && data) {
        block->data = data;
        arrive(context, status == J2KCUDA_OK ? &context->pinned.active : &context->pinned.uncertain, size);
        j2kcuda_count_bytes(context, &context->diagnostics.pinned_allocated, size);
    } else {
        (void)exchange_charge(context, size, 0, NULL);
    }
    return status;
}

static j2kcuda_status allocate_making_room(struct j2kcuda_block *block, j2kcuda_error *error)
{
    j2kcuda_context *const context = block->context;
    const j2kcuda_status status = allocate(block, error);
    const bool short_of_memory = status == J2KCUDA_ERROR_HOST_LIMIT || status == J2KCUDA_ERROR_HOST_NOMEM;
    if (!short_of_memory || block->capacity > context->ledger->cap)
        return status;

    j2kcuda_error later;
    const j2kcuda_status trimmed = j2kcuda_pinned_trim(context, &later);
    return trimmed == J2KCUDA_OK ? allocate(block, error)
                                 : j2kcuda_after_release(status, error, trimmed, &later);
}

static j2kcuda_status add_block(j2kcuda_context *context, size_t size, struct j2kcuda_block **block,
                                j2kcuda_error *error)
{
    j2kcuda_pinned *const created = malloc(sizeof *created);
    if (!created)
        return j2kcuda_no_memory(error, sizeof *created);
    created->block = (struct j2kcuda_block){.context = context, .kind = BLOCK_PINNED, .capacity = size};
    const j2kcuda_status status = allocate_making_room(&created->block, error);
    if (status == J2KCUDA_OK)
        *block = &created->block;
    else
        free(created);
    return status;
}

/* Leaves `*block` NULL on a miss. */
static j2kcuda_status take_cached(j2kcuda_context *context, size_t size, struct j2kcuda_block **block,
                                  j2kcuda_error *error)
{
    struct j2kcuda_pinned_pool *const pool = &context->pinned;
    j2kcuda_lock(context);
    const bool trusted = pool->uncertain.now.count == 0;
    *block = trusted ? j2kcuda_cache_take(&pool->cache, size) : NULL;
    if (*block)
        j2kcuda_gauge_add(&pool->active, (*block)->capacity);
    j2kcuda_unlock(context);
    if (trusted)
        return J2KCUDA_OK;
    return j2kcuda_error_set(error, J2KCUDA_ERROR_POISONED,
                             "the pinned pool is disabled because the GPU may still use one of its blocks");
}

j2kcuda_status j2kcuda_pinned_checkout(j2kcuda_context *context, size_t size, j2kcuda_pinned **block,
                                       j2kcuda_error *error)
{
    if (block)
        *block = NULL;
    EXPECT(context && size > 0 && block, error);
    TRY(j2kcuda_context_check(context, error));

    struct j2kcuda_block *found = NULL;
    TRY(take_cached(context, size, &found, error));
    if (!found)
        TRY(add_block(context, size, &found, error));
    j2kcuda_block_hand_out(found, size);
    *block = (j2kcuda_pinned *)found;
    return J2KCUDA_OK;
}

void j2kcuda_pinned_release(j2kcuda_pinned *block)
{
    if (block)
        (void)j2kcuda_block_release(&block->block, FATE_CACHE, NULL);
}

j2kcuda_status j2kcuda_pinned_free(j2kcuda_pinned *block, j2kcuda_error *error)
{
    return block ? j2kcuda_block_release(&block->block, FATE_FREE, error) : J2KCUDA_OK;
}

void j2kcuda_pinned_abandon(j2kcuda_pinned *block)
{
    if (block)
        (void)j2kcuda_block_release(&block->block, FATE_GIVEN_UP, NULL);
}

void *j2kcuda_pinned_data(const j2kcuda_pinned *block)
{
    return block ? block->block.data : NULL;
}

size_t j2kcuda_pinned_size(const j2kcuda_pinned *block)
{
    return block ? block->block.size : 0;
}

size_t j2kcuda_pinned_capacity(const j2kcuda_pinned *block)
{
    return block ? block->block.capacity : 0;
}

j2kcuda_status j2kcuda_pinned_trim(j2kcuda_context *context, j2kcuda_error *error)
{
    TRY(j2kcuda_context_check(context, error));
    j2kcuda_lock(context);
    struct j2kcuda_block *const cached =
        depart(&context->pinned, j2kcuda_cache_drain(&context->pinned.cache));
    j2kcuda_unlock(context);
    return j2kcuda_blocks_dispose(cached, error);
}

j2kcuda_status j2kcuda_pinned_inspect(j2kcuda_context *context, j2kcuda_pinned_snapshot *snapshot,
                                      j2kcuda_error *error)
{
    EXPECT(context && snapshot, error);
    const struct j2kcuda_pinned_pool *const pool = &context->pinned;
    j2kcuda_lock(context);
    *snapshot = (j2kcuda_pinned_snapshot){
        .limit = pool->cache.limit,
        .active = pool->active,
        .cached = pool->cache.contents,
        .uncertain = pool->uncertain,
        .total = {total_of(pool), pool->peak},
        .evictions = pool->cache.evictions,
        .rejections = pool->cache.rejections,
        .bookkeeping_failures = pool->bookkeeping_failures,
    };
    j2kcuda_unlock(context);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_pinned_audit(j2kcuda_context *context, j2kcuda_error *error)
{
    EXPECT(context, error);
    struct j2kcuda_pinned_pool *const pool = &context->pinned;
    struct j2kcuda_ledger *const ledger = context->ledger;
    j2kcuda_lock(context);
    j2kcuda_ledger_lock(ledger);
    j2kcuda_status status = j2kcuda_ledger_check(ledger, error);
    if (status == J2KCUDA_OK && total_of(pool).bytes + pool->bytes_in_transit != ledger->pinned) {
        j2kcuda_increment(&pool->bookkeeping_failures);
        status = j2kcuda_ledger_poison(ledger, error);
    }
    j2kcuda_ledger_unlock(ledger);
    j2kcuda_unlock(context);
    return status;
}

static void tear_down_list(j2kcuda_context *context, struct j2kcuda_block *list, bool bound)
{
    while (list) {
        struct j2kcuda_block *const block = list;
        list = block->next;
        if (!bound || context->driver.cuMemFreeHost(block->data) != J2KCUDA_CU_SUCCESS)
            j2kcuda_count_abandoned(context, block->capacity);
        free(block);
    }
}

void j2kcuda_pinned_teardown(j2kcuda_context *context, bool bound)
{
    tear_down_list(context, j2kcuda_cache_drain(&context->pinned.cache), bound);
    tear_down_list(context, context->pinned.given_up, bound);
}
