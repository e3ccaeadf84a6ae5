/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The live objects, sorted by handle, and their tallies. */
#include "fakecuda/internal.h"

#include <inttypes.h>
#include <stdlib.h>

static struct object **objects;
static size_t count;
static size_t capacity;

const char *kind_name(enum kind kind)
{
    static const char *const names[] = {[OWNED_CONTEXT] = "context",
                                        [PRIMARY_CONTEXT] = "primary context",
                                        [DEVICE_MEMORY] = "device memory",
                                        [PINNED_MEMORY] = "pinned memory",
                                        [MODULE] = "module",
                                        [STREAM] = "stream",
                                        [EVENT] = "event",
                                        [DEFAULT_STREAM] = "default stream",
                                        [FUNCTION] = "function",
                                        [MAPPED_MEMORY] = "mapped memory",
                                        [VARIABLE] = "variable"};
    return names[kind];
}

uint64_t new_handle(void)
{
    /* Above every heap address, so that handles and memory can share the table. */
    static uint64_t last = UINTPTR_MAX - UINTPTR_MAX / 256;
    return ++last;
}

/* How many objects have a handle of at most `handle`. */
static size_t rank(uint64_t handle)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (objects[middle]->handle <= handle)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Primary contexts are tallied by retain, in context.c. */
static struct fakecuda_tally *tally_of(const struct object *object)
{
    const bool tallied = (int)object->kind < FAKECUDA_OBJECT_KINDS && object->kind != PRIMARY_CONTEXT;
    return tallied ? &books.objects[object->kind] : NULL;
}

static void insert(struct object *object)
{
    if (count == capacity) {
        capacity = 2 * capacity + 64;
        struct object **larger = (struct object **)new_record(capacity * sizeof(void *));
        for (size_t i = 0; i < count; i++)
            larger[i] = objects[i];
        free((void *)objects);
        objects = larger;
    }
    const size_t place = rank(object->handle);
    for (size_t i = count++; i > place; i--)
        objects[i] = objects[i - 1];
    objects[place] = object;
}

struct object *object_create(enum kind kind, uint64_t handle, size_t size, struct object *owner)
{
    struct object *object = new_record(sizeof *object);
    object->kind = kind;
    object->handle = handle;
    object->size = size;
    object->owner = owner;
    object->device = owner ? owner->device : 0;
    insert(object);
    struct fakecuda_tally *tally = tally_of(object);
    if (tally) {
        tally->created++;
        tally->live++;
        tally->live_bytes += size;
        if (tally->live_bytes > tally->peak_bytes)
            tally->peak_bytes = tally->live_bytes;
    }
    return object;
}

static void destroy(size_t index, bool reclaimed)
{
    struct object *object = objects[index];
    struct fakecuda_tally *tally = tally_of(object);
    if (tally) {
        tally->reclaimed += reclaimed;
        tally->released += !reclaimed;
        tally->live--;
        tally->live_bytes -= object->size;
    }
    count--;
    for (size_t i = index; i < count; i++)
        objects[i] = objects[i + 1];
    if (object->size && !(object->kind == PINNED_MEMORY && object->pinned.registered))
        free(as_pointer(object->handle));
    if (object->kind == MODULE)
        free(object->module.text);
    free(object);
}

void object_release(struct object *object)
{
    destroy(rank(object->handle) - 1, false);
}

void objects_reclaim(const struct object *owner)
{
    for (size_t i = count; i > 0; i--)
        if (objects[i - 1]->owner == owner)
            destroy(i - 1, true);
}

void objects_reset(void)
{
    while (count)
        destroy(count - 1, true);
}

struct object *object_at(uint64_t address)
{
    const size_t place = rank(address);
    struct object *object = place ? objects[place - 1] : NULL;
    return object && (address == object->handle || address - object->handle < object->size) ? object : NULL;
}

struct object *object_by_index(size_t index)
{
    return index < count ? objects[index] : NULL;
}

int object_find_own(enum kind kind, uint64_t handle, struct object **object)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    *object = object_at(handle);
    if (!*object || (*object)->handle != handle || (*object)->kind != kind) {
        const bool memory = kind == DEVICE_MEMORY || kind == PINNED_MEMORY;
        return violation(memory ? CU_INVALID_VALUE : CU_INVALID_HANDLE, "dead or unknown %s %#" PRIx64,
                         kind_name(kind), handle);
    }
    if ((*object)->owner != context)
        return violation(CU_INVALID_CONTEXT, "%s of another context", kind_name(kind));
    return CU_OK;
}
