/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Claims on memory, and the one place that decides between reusing, freeing and abandoning it. */
#include "block.h"

#include "counters.h"

#include <stdlib.h>

void j2kcuda_block_hand_out(struct j2kcuda_block *block, size_t size)
{
    j2kcuda_context_retain(block->context);
    block->size = size;
    block->released = false;
}

static j2kcuda_status dispose(struct j2kcuda_block *block, j2kcuda_error *error)
{
    switch (block->kind) {
    case BLOCK_DEVICE:
        return j2kcuda_buffer_dispose(block, error);
    case BLOCK_PINNED:
        return j2kcuda_pinned_dispose(block, error);
    case BLOCK_REGISTERED:
        return j2kcuda_registered_dispose(block, error);
    case BLOCK_VIEW:
        break;
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_blocks_dispose(struct j2kcuda_block *list, j2kcuda_error *error)
{
    j2kcuda_status status = J2KCUDA_OK;
    while (list) {
        struct j2kcuda_block *const block = list;
        list = block->next;
        j2kcuda_error later;
        status = j2kcuda_after_release(status, error, dispose(block, &later), &later);
        free(block);
    }
    return status;
}

/* Retires the block if nothing claims it any more. Entered with the lock held, which it releases. */
static j2kcuda_status retire_and_unlock(struct j2kcuda_block *block, j2kcuda_error *error)
{
    j2kcuda_context *const context = block->context;
    if (!block->released || block->holds > 0) {
        j2kcuda_unlock(context);
        return J2KCUDA_OK;
    }
    if (atomic_load(&context->quarantined))
        block->fate = FATE_LOST;

    j2kcuda_pool *const pool = block->pool;
    struct j2kcuda_block *unwanted = block;
    if (block->kind == BLOCK_PINNED)
        unwanted = j2kcuda_pinned_retire(block);
    else if (pool && block->fate == FATE_CACHE)
        unwanted = j2kcuda_cache_offer(&pool->cache, block);
    j2kcuda_unlock(context);

    j2kcuda_error later;
    j2kcuda_status status = j2kcuda_blocks_dispose(unwanted, error);
    status = j2kcuda_after_release(status, error, j2kcuda_pool_unreference(pool, &later), &later);
    j2kcuda_context_release(context);
    return status;
}

j2kcuda_status j2kcuda_block_release(struct j2kcuda_block *block, enum j2kcuda_fate fate,
                                     j2kcuda_error *error)
{
    if (j2kcuda_process_is_forked())
        return J2KCUDA_OK;
    j2kcuda_lock(block->context);
    block->released = true;
    if (block->fate < fate)
        block->fate = fate;
    if (block->pool && block->holds > 0)
        j2kcuda_gauge_add(&block->pool->deferred, block->capacity);
    return retire_and_unlock(block, error);
}

void j2kcuda_block_hold(struct j2kcuda_block *block)
{
    j2kcuda_lock(block->context);
    block->holds++;
    if (block->pool)
        block->pool->holds++;
    j2kcuda_unlock(block->context);
}

j2kcuda_status j2kcuda_block_unhold(struct j2kcuda_block *block, bool proved, j2kcuda_error *error)
{
    j2kcuda_lock(block->context);
    block->holds--;
    if (!proved)
        block->fate = FATE_LOST;
    if (block->pool && proved)
        block->pool->holds--;
    if (block->pool && block->released && block->holds == 0)
        j2kcuda_tally_remove(&block->pool->deferred.now, block->capacity);
    return retire_and_unlock(block, error);
}

j2kcuda_status j2kcuda_check_range(size_t available, size_t offset, size_t size, j2kcuda_error *error)
{
    if (size > SIZE_MAX - offset)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_TOO_LARGE,
                                 "the end of %zu bytes at offset %zu overflows", size, offset);
    if (offset + size <= available)
        return J2KCUDA_OK;
    if (error) {
        j2kcuda_error_set(error, J2KCUDA_ERROR_OUTPUT_TOO_SMALL,
                          "%zu bytes at offset %zu do not fit in a buffer of %zu", size, offset, available);
        error->requested = offset + size;
        error->available = available;
    }
    return J2KCUDA_ERROR_OUTPUT_TOO_SMALL;
}

bool j2kcuda_extents_overlap(j2kcuda_extent first, j2kcuda_extent second)
{
    return first.size > 0 && second.size > 0 && first.address < second.address + second.size &&
           second.address < first.address + first.size;
}
