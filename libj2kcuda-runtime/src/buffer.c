/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Device buffers. */
#include "block.h"
#include "call.h"
#include "counters.h"

#include <stdlib.h>

j2kcuda_status j2kcuda_buffer_view(j2kcuda_context *context, uint64_t address, size_t size,
                                   j2kcuda_buffer **buffer, j2kcuda_error *error)
{
    *buffer = malloc(sizeof **buffer);
    if (!*buffer)
        return j2kcuda_no_memory(error, sizeof **buffer);
    (*buffer)->block =
        (struct j2kcuda_block){.context = context, .kind = BLOCK_VIEW, .address = address, .capacity = size};
    j2kcuda_block_hand_out(&(*buffer)->block, size);
    return J2KCUDA_OK;
}

static void count_allocation(j2kcuda_context *context, size_t size)
{
    j2kcuda_diagnostics *const diagnostics = &context->diagnostics;
    j2kcuda_lock(context);
    j2kcuda_tally_add(&diagnostics->device_allocated, size);
    j2kcuda_tally_add(&diagnostics->device_live, size);
    j2kcuda_tally_raise(&diagnostics->device_peak, diagnostics->device_live);
    j2kcuda_unlock(context);
}

/* Turns an empty view into the owner of new memory. */
static j2kcuda_status allocate(struct j2kcuda_block *block, j2kcuda_error *error)
{
    j2kcuda_context *const context = block->context;
    struct j2kcuda_call call;
    (void)CALL(&call, context, CALL_REQUEST, cuMemAlloc_v2, (&block->address, block->size), error);
    if (call.done && block->address != 0)
        count_allocation(context, block->size);
    if (call.status == J2KCUDA_ERROR_DEVICE_NOMEM && error) {
        j2kcuda_error_prefix(error, "cannot allocate %zu bytes of device memory: ", block->size);
        error->requested = block->size;
    }
    TRY(j2kcuda_call_created(&call, block->address != 0, block->size, error));
    block->kind = BLOCK_DEVICE;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_buffer_create(j2kcuda_context *context, size_t size, j2kcuda_buffer **buffer,
                                     j2kcuda_error *error)
{
    if (buffer)
        *buffer = NULL;
    EXPECT(context && buffer, error);
    TRY(j2kcuda_context_check(context, error));
    TRY(j2kcuda_buffer_view(context, 0, size, buffer, error));

    const j2kcuda_status status = size > 0 ? allocate(&(*buffer)->block, error) : J2KCUDA_OK;
    if (status != J2KCUDA_OK) {
        j2kcuda_buffer_release(*buffer);
        *buffer = NULL;
    }
    return status;
}

j2kcuda_status j2kcuda_buffer_dispose(struct j2kcuda_block *block, j2kcuda_error *error)
{
    j2kcuda_context *const context = block->context;
    if (block->fate == FATE_LOST) {
        j2kcuda_count_abandoned(context, block->capacity);
        return J2KCUDA_OK;
    }
    struct j2kcuda_call call;
    (void)CALL(&call, context, CALL_RELEASE, cuMemFree_v2, (block->address), error);
    if (call.done) {
        j2kcuda_lock(context);
        j2kcuda_tally_remove(&context->diagnostics.device_live, block->capacity);
        j2kcuda_unlock(context);
    }
    return j2kcuda_call_released(&call, block->capacity);
}

void j2kcuda_buffer_release(j2kcuda_buffer *buffer)
{
    if (buffer)
        (void)j2kcuda_block_release(&buffer->block, FATE_CACHE, NULL);
}

j2kcuda_status j2kcuda_buffer_free(j2kcuda_buffer *buffer, j2kcuda_error *error)
{
    return buffer ? j2kcuda_block_release(&buffer->block, FATE_FREE, error) : J2KCUDA_OK;
}

uint64_t j2kcuda_buffer_address(const j2kcuda_buffer *buffer)
{
    return buffer ? buffer->block.address : 0;
}

size_t j2kcuda_buffer_size(const j2kcuda_buffer *buffer)
{
    return buffer ? buffer->block.size : 0;
}

size_t j2kcuda_buffer_capacity(const j2kcuda_buffer *buffer)
{
    return buffer ? buffer->block.capacity : 0;
}

j2kcuda_context *j2kcuda_buffer_context(const j2kcuda_buffer *buffer)
{
    return buffer ? buffer->block.context : NULL;
}

j2kcuda_status j2kcuda_buffer_check_range(const j2kcuda_buffer *buffer, size_t offset, size_t size,
                                          j2kcuda_error *error)
{
    EXPECT(buffer, error);
    return j2kcuda_check_range(buffer->block.size, offset, size, error);
}

j2kcuda_status j2kcuda_buffer_count(const j2kcuda_buffer *buffer, size_t element_size, size_t *count,
                                    j2kcuda_error *error)
{
    EXPECT(buffer && element_size > 0 && count, error);
    if (buffer->block.size % element_size != 0)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT,
                                 "a buffer of %zu bytes is no array of %zu-byte elements", buffer->block.size,
                                 element_size);
    *count = buffer->block.size / element_size;
    return J2KCUDA_OK;
}

bool j2kcuda_buffer_overlaps(const j2kcuda_buffer *first, const j2kcuda_buffer *second)
{
    return j2kcuda_extents_overlap(
        (j2kcuda_extent){j2kcuda_buffer_address(first), j2kcuda_buffer_size(first)},
        (j2kcuda_extent){j2kcuda_buffer_address(second), j2kcuda_buffer_size(second)});
}
