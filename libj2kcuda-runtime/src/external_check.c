/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checking that kernels can use memory that belongs to someone else. */
#include "block.h"
#include "call.h"

#include <inttypes.h>

/* What the driver knows about an address. It leaves everything zero for one that it does not know. */
struct pointer_facts {
    j2kcuda_cu_context owner;
    uint32_t memory_type;
    uint64_t device_address;
    int32_t ordinal;
    uint64_t range_start;
    size_t range_size;
};

static j2kcuda_status refuse(uint64_t address, const char *reason, j2kcuda_error *error)
{
    return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT, "the memory at 0x%" PRIx64 " %s", address,
                             reason);
}

static bool contains(j2kcuda_extent extent, uint64_t address, uint64_t size)
{
    return address >= extent.address && size <= extent.size && address - extent.address <= extent.size - size;
}

/* The driver's way of saying that nothing is mapped at an address is to call it an invalid value. */
static j2kcuda_status judge_query(const struct j2kcuda_call *call, uint64_t address, j2kcuda_error *error)
{
    if (call->result == J2KCUDA_CU_ERROR_INVALID_VALUE)
        return refuse(address, "is not mapped on the device", error);
    return call->status;
}

static j2kcuda_status read_facts(j2kcuda_context *context, uint64_t address, struct pointer_facts *facts,
                                 j2kcuda_error *error)
{
    int32_t attributes[] = {J2KCUDA_CU_POINTER_CONTEXT,        J2KCUDA_CU_POINTER_MEMORY_TYPE,
                            J2KCUDA_CU_POINTER_DEVICE_ADDRESS, J2KCUDA_CU_POINTER_ORDINAL,
                            J2KCUDA_CU_POINTER_RANGE_START,    J2KCUDA_CU_POINTER_RANGE_SIZE};
    void *values[] = {(void *)&facts->owner, &facts->memory_type, &facts->device_address,
                      &facts->ordinal,       &facts->range_start, &facts->range_size};
    struct j2kcuda_call call;
    (void)CALL(&call, context, CALL_REQUEST, cuPointerGetAttributes,
               (sizeof attributes / sizeof attributes[0], attributes, values, address), error);
    return judge_query(&call, address, error);
}

static j2kcuda_status read_attribute(j2kcuda_context *context, uint64_t address, int32_t attribute,
                                     void *value, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    (void)CALL(&call, context, CALL_REQUEST, cuPointerGetAttribute, (value, attribute, address), error);
    return judge_query(&call, address, error);
}

/* Finds the mapping around an address, and checks that this context may read and write it. */
static j2kcuda_status read_mapping(j2kcuda_context *context, uint64_t address, j2kcuda_extent *mapping,
                                   j2kcuda_error *error)
{
    uint32_t access = 0;
    size_t size = 0;
    TRY(read_attribute(context, address, J2KCUDA_CU_POINTER_MAPPING_BASE, &mapping->address, error));
    TRY(read_attribute(context, address, J2KCUDA_CU_POINTER_MAPPING_SIZE, &size, error));
    mapping->size = size;
    if (!contains(*mapping, address, 1))
        return refuse(address, "is not mapped on the device", error);
    TRY(read_attribute(context, address, J2KCUDA_CU_POINTER_ACCESS, &access, error));
    if (access != J2KCUDA_CU_ACCESS_READ_WRITE)
        return refuse(address, "is not readable and writable from this context", error);
    return J2KCUDA_OK;
}

/*
 * For memory of no context the allocation may be just a reservation, with holes. Narrows `*extent` to the run
 * of mappings under the range.
 */
static j2kcuda_status narrow_to_mappings(j2kcuda_context *context, uint64_t address, size_t size,
                                         j2kcuda_extent *extent, j2kcuda_error *error)
{
    j2kcuda_extent mapping = {0, 0};
    TRY(read_mapping(context, address, &mapping, error));
    const uint64_t start = mapping.address > extent->address ? mapping.address : extent->address;
    uint64_t end = mapping.address + mapping.size;
    while (end < address + size) {
        TRY(read_mapping(context, end, &mapping, error));
        end = mapping.address + mapping.size;
    }
    if (end > extent->address + extent->size)
        end = extent->address + extent->size;
    *extent = (j2kcuda_extent){start, end - start};
    return J2KCUDA_OK;
}

static j2kcuda_status find_extent(j2kcuda_context *context, uint64_t address, size_t size,
                                  j2kcuda_extent *extent, j2kcuda_error *error)
{
    struct pointer_facts facts = {0};
    TRY(read_facts(context, address, &facts, error));
    if (facts.memory_type != J2KCUDA_CU_MEMORY_TYPE_DEVICE)
        return refuse(address, "is not device memory", error);
    if (facts.ordinal != (int32_t)context->info.ordinal)
        return refuse(address, "is on another device", error);
    if (facts.owner && facts.owner != context->handle)
        return refuse(address, "belongs to another CUDA context", error);
    if (facts.device_address != address)
        return refuse(address, "is not at that address for this context's kernels", error);

    *extent = (j2kcuda_extent){facts.range_start, facts.range_size};
    if (!contains(*extent, address, size))
        return refuse(address, "ends before the range does", error);
    return facts.owner ? J2KCUDA_OK : narrow_to_mappings(context, address, size, extent, error);
}

j2kcuda_status j2kcuda_external_check(j2kcuda_context *context, uint64_t address, size_t size,
                                      size_t alignment, j2kcuda_extent *known, j2kcuda_error *error)
{
    EXPECT(context, error);
    if (alignment == 0 || (alignment & (alignment - 1)) != 0)
        return j2kcuda_invalid(error, "an alignment must be a power of two");
    if (address == 0 || size == 0 || size > UINT64_MAX - address)
        return refuse(address, "is null, empty or wraps around", error);
    if ((address & (alignment - 1)) != 0)
        return refuse(address, "is not aligned", error);
    TRY(j2kcuda_context_check(context, error));
    if (known && contains(*known, address, size))
        return J2KCUDA_OK;

    j2kcuda_scope scope;
    j2kcuda_extent extent = {0, 0};
    TRY(j2kcuda_scope_enter(context, "external memory check", &scope, error));
    TRY(j2kcuda_scope_leave(&scope, find_extent(context, address, size, &extent, error), error));
    if (known)
        *known = extent;
    return J2KCUDA_OK;
}

/* Leaves `*extent` alone for any other memory. */
static j2kcuda_status find_pinned_extent(j2kcuda_context *context, uint64_t address, j2kcuda_extent *extent,
                                         j2kcuda_error *error)
{
    struct pointer_facts facts = {0};
    uint32_t access = 0;
    TRY(read_facts(context, address, &facts, error));
    if (facts.memory_type != J2KCUDA_CU_MEMORY_TYPE_HOST || facts.device_address != address)
        return J2KCUDA_OK;
    TRY(read_attribute(context, address, J2KCUDA_CU_POINTER_ACCESS, &access, error));
    if (access == J2KCUDA_CU_ACCESS_READ_WRITE)
        *extent = (j2kcuda_extent){facts.range_start, facts.range_size};
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_pinned_is_reachable(j2kcuda_context *context, const void *data, size_t size,
                                           j2kcuda_extent *known, bool *is_reachable, j2kcuda_error *error)
{
    EXPECT(context && is_reachable, error);
    *is_reachable = known && size > 0 && contains(*known, (uintptr_t)data, size);
    if (*is_reachable || size == 0)
        return j2kcuda_context_check(context, error);

    j2kcuda_scope scope;
    j2kcuda_extent extent = {0, 0};
    TRY(j2kcuda_scope_enter(context, "pinned memory check", &scope, error));
    const j2kcuda_status status = find_pinned_extent(context, (uintptr_t)data, &extent, error);
    TRY(j2kcuda_scope_leave(&scope, status == J2KCUDA_ERROR_INVALID_ARGUMENT ? J2KCUDA_OK : status, error));
    *is_reachable = contains(extent, (uintptr_t)data, size);
    if (known && *is_reachable)
        *known = extent;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_buffer_wrap(j2kcuda_context *context, uint64_t address, size_t size, size_t alignment,
                                   j2kcuda_buffer **buffer, j2kcuda_error *error)
{
    if (buffer)
        *buffer = NULL;
    EXPECT(buffer, error);
    TRY(j2kcuda_external_check(context, address, size, alignment, NULL, error));
    return j2kcuda_buffer_view(context, address, size, buffer, error);
}
