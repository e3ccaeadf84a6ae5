/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Device, pinned and mapped memory, and what the driver knows about a pointer. */
#include "fakecuda/internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 256,
    JUNK = 0xA7
};

enum pointer_attribute {
    POINTER_CONTEXT = 1,
    POINTER_MEMORY_TYPE = 2,
    POINTER_DEVICE_ADDRESS = 3,
    POINTER_HOST_ADDRESS = 4,
    POINTER_IS_MANAGED = 8,
    POINTER_ORDINAL = 9,
    POINTER_RANGE_START = 11,
    POINTER_RANGE_SIZE = 12,
    POINTER_IS_MAPPED = 13,
    POINTER_ACCESS = 16,
    POINTER_POOL = 17,
    POINTER_MAPPING_SIZE = 18,
    POINTER_MAPPING_BASE = 19
};

struct object *memory_create(enum kind kind, size_t size, struct object *owner)
{
    void *block = NULL;
    if (posix_memalign(&block, ALIGNMENT, size) != 0)
        return NULL;
    memset(block, JUNK, size);
    return object_create(kind, as_handle(block), size, owner);
}

static size_t available_bytes(enum kind kind, int device)
{
    size_t left = kind == DEVICE_MEMORY ? settings.device_memory : settings.pinned_memory;
    const struct object *object = NULL;
    for (size_t i = 0; (object = object_by_index(i)) != NULL; i++)
        if (object->kind == kind && (kind == PINNED_MEMORY || object->device == device))
            left -= object->size < left ? object->size : left;
    return left;
}

static int allocate(enum kind kind, uint64_t *address, size_t size)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    TRY(capture_check_unsafe_call());
    if (size == 0)
        return CU_INVALID_VALUE;
    const struct object *memory =
        size <= available_bytes(kind, context->device) ? memory_create(kind, size, context) : NULL;
    if (!memory)
        return CU_OUT_OF_MEMORY;
    *address = memory->handle;
    return CU_OK;
}

static int allocate_pinned(void **pointer, size_t size)
{
    uint64_t address = 0;
    TRY(allocate(PINNED_MEMORY, &address, size));
    *pointer = as_pointer(address);
    return CU_OK;
}

static int register_memory(uint64_t address, size_t size, unsigned flags)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    TRY(capture_check_unsafe_call());
    if (!address || size == 0)
        return CU_INVALID_VALUE;
    const struct object *other = NULL;
    for (size_t i = 0; (other = object_by_index(i)) != NULL; i++)
        if (other->size && other->handle < address + size && address < other->handle + other->size)
            return CU_ALREADY_REGISTERED;
    if (size > available_bytes(PINNED_MEMORY, context->device))
        return CU_OUT_OF_MEMORY;
    struct object *memory = object_create(PINNED_MEMORY, address, size, context);
    memory->pinned.registered = true;
    memory->pinned.read_only = flags & CU_REGISTER_READ_ONLY;
    return CU_OK;
}

static int release(enum kind kind, uint64_t address, bool registered)
{
    struct object *memory = NULL;
    TRY(object_find_own(kind, address, &memory));
    if (kind == PINNED_MEMORY && memory->pinned.registered != registered)
        return violation(CU_INVALID_VALUE, "allocated and registered memory are confused");
    TRY(capture_check_unsafe_call());
    if (work_touches(address, memory->size, false))
        return violation(CU_ILLEGAL_ADDRESS, "%s of %zu bytes is freed in flight", kind_name(kind),
                         memory->size);
    object_release(memory);
    return CU_OK;
}

int cuMemAlloc_v2(uint64_t *address, size_t size)
{
    return CALL_MAKING(address, allocate(DEVICE_MEMORY, address, size));
}

int cuMemFree_v2(uint64_t address)
{
    return CALL(release(DEVICE_MEMORY, address, false));
}

int cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    (void)flags;
    return CALL_MAKING(pointer, allocate_pinned(pointer, size));
}

int cuMemFreeHost(void *pointer)
{
    return CALL(release(PINNED_MEMORY, as_handle(pointer), false));
}

int cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags)
{
    return CALL(register_memory(as_handle(pointer), size, flags));
}

int cuMemHostUnregister(void *pointer)
{
    return CALL(release(PINNED_MEMORY, as_handle(pointer), true));
}

static int get_info(size_t *available, size_t *total)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    *available = available_bytes(DEVICE_MEMORY, context->device);
    *total = settings.device_memory;
    return CU_OK;
}

int cuMemGetInfo_v2(size_t *available, size_t *total)
{
    return CALL(get_info(available, total));
}

uint64_t control_map_memory(int device, size_t mapping_size, unsigned count, uint64_t holes)
{
    lock_driver();
    struct object *memory = memory_create(MAPPED_MEMORY, mapping_size * count, NULL);
    if (memory) {
        memory->device = device;
        memory->mappings.size = mapping_size;
        memory->mappings.holes = holes;
    }
    const uint64_t address = memory ? memory->handle : 0;
    unlock_driver();
    return address;
}

void control_unmap_memory(uint64_t address)
{
    lock_driver();
    struct object *memory = object_at(address);
    if (!memory || memory->kind != MAPPED_MEMORY || work_touches(memory->handle, memory->size, false))
        (void)violation(CU_OK, "the memory to unmap is unknown or in flight");
    else
        object_release(memory);
    unlock_driver();
}

struct object *memory_at(uint64_t address)
{
    struct object *object = object_at(address);
    return object && object->size ? object : NULL;
}

bool memory_covers(const struct object *memory, uint64_t address, size_t size)
{
    const uint64_t offset = address - memory->handle;
    if (offset > memory->size || size > memory->size - offset)
        return false;
    if (memory->kind != MAPPED_MEMORY)
        return true;
    for (uint64_t i = offset / memory->mappings.size; i * memory->mappings.size < offset + size; i++)
        if (memory->mappings.holes >> i & 1)
            return false;
    return true;
}

static struct range mapping_of(const struct object *memory, uint64_t address)
{
    const size_t size = memory->kind == MAPPED_MEMORY ? memory->mappings.size : memory->size;
    return (struct range){.address = address - (address - memory->handle) % size, .size = size};
}

static int get_address_range(uint64_t *base, size_t *size, uint64_t address)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    const struct object *memory = memory_at(address);
    if (!memory || !memory_covers(memory, address, 1))
        return CU_NOT_FOUND;
    const struct range mapping = mapping_of(memory, address);
    if (base)
        *base = mapping.address;
    if (size)
        *size = mapping.size;
    return CU_OK;
}

int cuMemGetAddressRange_v2(uint64_t *base, size_t *size, uint64_t address)
{
    return CALL(get_address_range(base, size, address));
}

static uint64_t attribute_of(const struct object *memory, int attribute, uint64_t address)
{
    switch (attribute) {
    case POINTER_CONTEXT:
        return memory->owner ? memory->owner->handle : 0;
    case POINTER_MEMORY_TYPE:
        return memory->kind == PINNED_MEMORY ? 1 : 2;
    case POINTER_DEVICE_ADDRESS:
        return address;
    case POINTER_HOST_ADDRESS:
        return memory->kind == PINNED_MEMORY ? address : 0;
    case POINTER_ORDINAL:
        return (uint64_t)memory->device;
    case POINTER_RANGE_START:
        return memory->handle;
    case POINTER_RANGE_SIZE:
        return memory->size;
    case POINTER_IS_MAPPED:
        return 1;
    case POINTER_ACCESS:
        return memory->kind == PINNED_MEMORY && memory->pinned.read_only ? 1 : 3; /* 3: read and write */
    case POINTER_MAPPING_SIZE:
        return mapping_of(memory, address).size;
    case POINTER_MAPPING_BASE:
        return mapping_of(memory, address).address;
    default:
        return 0;
    }
}

static int store_attribute(void *value, int attribute, uint64_t answer)
{
    switch (attribute) {
    case POINTER_MEMORY_TYPE:
    case POINTER_IS_MANAGED:
    case POINTER_ORDINAL:
    case POINTER_IS_MAPPED:
    case POINTER_ACCESS:
        *(unsigned *)value = (unsigned)answer;
        return CU_OK;
    case POINTER_CONTEXT:
    case POINTER_HOST_ADDRESS:
    case POINTER_POOL:
        *(void **)value = as_pointer(answer);
        return CU_OK;
    case POINTER_RANGE_SIZE:
    case POINTER_MAPPING_SIZE:
        *(size_t *)value = (size_t)answer;
        return CU_OK;
    case POINTER_DEVICE_ADDRESS:
    case POINTER_RANGE_START:
    case POINTER_MAPPING_BASE:
        *(uint64_t *)value = answer;
        return CU_OK;
    default:
        return CU_INVALID_VALUE;
    }
}

static int get_attributes(unsigned count, const int *attributes, void **values, uint64_t address,
                          bool must_exist)
{
    const struct object *memory = memory_at(address);
    const bool known = memory && memory_covers(memory, address, 1);
    if (!known && must_exist)
        return CU_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++)
        TRY(store_attribute(values[i], attributes[i],
                            known ? attribute_of(memory, attributes[i], address) : 0));
    return CU_OK;
}

int cuPointerGetAttribute(void *value, int attribute, uint64_t address)
{
    return CALL(get_attributes(1, &attribute, &value, address, true));
}

int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, uint64_t address)
{
    return CALL(get_attributes(count, attributes, values, address, false));
}
