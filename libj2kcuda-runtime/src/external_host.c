/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Blocks of host memory that belongs to the caller: page-locked already, or by us for a while. */
#include "block.h"
#include "call.h"

#include <stdlib.h>

static j2kcuda_status create_view(j2kcuda_context *context, void *data, size_t size, j2kcuda_pinned **block,
                                  j2kcuda_error *error)
{
    *block = malloc(sizeof **block);
    if (!*block)
        return j2kcuda_no_memory(error, sizeof **block);
    (*block)->block =
        (struct j2kcuda_block){.context = context, .kind = BLOCK_VIEW, .data = data, .capacity = size};
    j2kcuda_block_hand_out(&(*block)->block, size);
    return J2KCUDA_OK;
}

/* Gives the start of the page-locked allocation around a byte. */
static j2kcuda_status find_allocation(j2kcuda_context *context, const void *byte, uint64_t *start,
                                      j2kcuda_error *error)
{
    uint32_t memory_type = 0;
    int32_t attributes[] = {J2KCUDA_CU_POINTER_MEMORY_TYPE, J2KCUDA_CU_POINTER_RANGE_START};
    void *values[] = {&memory_type, start};
    struct j2kcuda_call call;
    TRY(CALL(&call, context, CALL_REQUEST, cuPointerGetAttributes, (2, attributes, values, (uintptr_t)byte),
             error));
    if (memory_type != J2KCUDA_CU_MEMORY_TYPE_HOST)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT,
                                 "the byte at %p is not page-locked host memory", byte);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_pinned_wrap(j2kcuda_context *context, void *data, size_t size, j2kcuda_pinned **block,
                                   j2kcuda_error *error)
{
    if (block)
        *block = NULL;
    EXPECT(context && data && size > 0 && size <= UINTPTR_MAX - (uintptr_t)data && block, error);

    uint64_t of_first = 0;
    uint64_t of_last = 0;
    TRY(find_allocation(context, data, &of_first, error));
    TRY(find_allocation(context, (const uint8_t *)data + size - 1, &of_last, error));
    if (of_first != of_last)
        return j2kcuda_invalid(error, "the range covers more than one page-locked allocation");
    return create_view(context, data, size, block, error);
}

j2kcuda_status j2kcuda_pinned_register(j2kcuda_context *context, void *data, size_t size,
                                       j2kcuda_pinned **block, j2kcuda_error *error)
{
    if (block)
        *block = NULL;
    EXPECT(context && data && size > 0 && size <= UINTPTR_MAX - (uintptr_t)data && block, error);
    NEED_FUNCTION(context, cuMemHostRegister_v2, error);
    NEED_FUNCTION(context, cuMemHostUnregister, error);
    TRY(create_view(context, data, size, block, error));

    struct j2kcuda_call call;
    const j2kcuda_status status = CALL(&call, context, CALL_REQUEST, cuMemHostRegister_v2,
                                       (data, size, J2KCUDA_CU_REGISTER_PORTABLE), error);
    if (call.done)
        (*block)->block.kind = BLOCK_REGISTERED;
    if (status != J2KCUDA_OK) {
        j2kcuda_error_prefix(error, "cannot page-lock %zu bytes at %p: ", size, data);
        j2kcuda_pinned_release(*block);
        *block = NULL;
    }
    return status;
}

j2kcuda_status j2kcuda_registered_dispose(struct j2kcuda_block *block, j2kcuda_error *error)
{
    struct j2kcuda_call call = {.context = block->context};
    if (block->fate < FATE_GIVEN_UP)
        (void)CALL(&call, block->context, CALL_RELEASE, cuMemHostUnregister, (block->data), error);
    return j2kcuda_call_released(&call, block->capacity);
}
