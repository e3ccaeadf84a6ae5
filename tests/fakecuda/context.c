/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Contexts, and each thread's stack of them. */
#include "fakecuda/internal.h"

#include <string.h>

enum {
    MAX_DEPTH = 32
};

static _Thread_local uint64_t stack[MAX_DEPTH];
static _Thread_local unsigned depth;

/* A primary context keeps its handle from one life to the next. */
static uint64_t primary_handles[FAKECUDA_MAX_DEVICES];

static struct object *other_stream;

void contexts_reset(void)
{
    depth = 0;
    memset(primary_handles, 0, sizeof primary_handles);
}

unsigned control_context_depth(void)
{
    return depth;
}

static uint64_t top(void)
{
    return depth ? stack[depth - 1] : 0;
}

static struct object *find_context(uint64_t handle)
{
    struct object *object = object_at(handle);
    return object && (object->kind == OWNED_CONTEXT || object->kind == PRIMARY_CONTEXT) ? object : NULL;
}

int current_context(struct object **context)
{
    *context = find_context(top());
    if (*context)
        return (*context)->context.sticky_error;
    const int code = top() ? CU_CONTEXT_IS_DESTROYED : CU_INVALID_CONTEXT;
    (void)violation(code, top() ? "the current context is dead" : "no context is current");
    return code;
}

static int push(uint64_t handle)
{
    if (depth == MAX_DEPTH)
        return violation(CU_OUT_OF_MEMORY, "contexts are pushed and never popped");
    stack[depth++] = handle;
    return CU_OK;
}

static void end_context(struct object *context)
{
    work_drop_all(context);
    objects_reclaim(context);
    object_release(context);
}

static int retain_primary(void **handle, int device)
{
    if (!primary_handles[device])
        primary_handles[device] = new_handle();
    struct object *context = find_context(primary_handles[device]);
    if (!context)
        context = object_create(PRIMARY_CONTEXT, primary_handles[device], 0, NULL);
    context->device = device;
    context->context.retains++;
    books.objects[FAKECUDA_PRIMARY_RETAIN].created++;
    books.objects[FAKECUDA_PRIMARY_RETAIN].live++;
    *handle = as_pointer(context->handle);
    return CU_OK;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    return CALL_MAKING_WITH(CALL_DESPITE_NULL, context,
                            is_device(device) ? retain_primary(context, device) : CU_INVALID_DEVICE);
}

static int release_primary(int device)
{
    struct object *context = is_device(device) ? find_context(primary_handles[device]) : NULL;
    if (!context)
        return violation(CU_INVALID_CONTEXT, "the primary context of device %d is not retained", device);
    books.objects[FAKECUDA_PRIMARY_RETAIN].released++;
    books.objects[FAKECUDA_PRIMARY_RETAIN].live--;
    if (--context->context.retains == 0)
        end_context(context);
    return CU_OK;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    return CALL_WITH(CALL_DESPITE_ERROR, release_primary(device));
}

static int create(void **handle, int device)
{
    if (call_is_nulled())
        return push(0);
    struct object *context = object_create(OWNED_CONTEXT, new_handle(), 0, NULL);
    context->device = device;
    *handle = as_pointer(context->handle);
    return push(context->handle);
}

int cuCtxCreate_v2(void **context, unsigned flags, int device)
{
    (void)flags;
    return CALL_MAKING_WITH(CALL_DESPITE_NULL, context,
                            is_device(device) ? create(context, device) : CU_INVALID_DEVICE);
}

static int destroy(uint64_t handle)
{
    struct object *context = find_context(handle);
    if (handle && (!context || context->kind != OWNED_CONTEXT))
        return violation(CU_INVALID_CONTEXT, "the context is dead, unknown or primary");
    if (depth && top() == handle)
        depth--;
    if (!context)
        return CU_INVALID_VALUE;
    end_context(context);
    return CU_OK;
}

int cuCtxDestroy_v2(void *context)
{
    return CALL_WITH(CALL_DESPITE_ERROR, destroy(as_handle(context)));
}

static int create_green(void **handle, int device)
{
    struct object *context = object_create(OWNED_CONTEXT, new_handle(), 0, NULL);
    context->device = device;
    context->context.green = true;
    *handle = as_pointer(context->handle);
    return CU_OK;
}

int cuGreenCtxCreate(void **context, void *resources, int device, unsigned flags)
{
    (void)resources;
    (void)flags;
    return CALL_MAKING(context, is_device(device) ? create_green(context, device) : CU_INVALID_DEVICE);
}

int cuGreenCtxDestroy(void *context)
{
    return CALL(destroy(as_handle(context)));
}

void *control_enter_other_context(void)
{
    void *context = NULL;
    lock_driver();
    (void)create_green(&context, 0);
    (void)push(as_handle(context));
    other_stream = object_create(STREAM, new_handle(), 0, find_context(top()));
    unlock_driver();
    return as_pointer(other_stream->handle);
}

void control_leave_other_context(void)
{
    lock_driver();
    object_release(other_stream);
    (void)destroy(top());
    unlock_driver();
}

int cuCtxPushCurrent_v2(void *context)
{
    return CALL(find_context(as_handle(context)) ? push(as_handle(context))
                                                 : violation(CU_INVALID_CONTEXT, "dead or unknown context"));
}

static int get_current(void **context)
{
    if (context)
        *context = as_pointer(top());
    return CU_OK;
}

static int pop(void **context)
{
    if (depth == 0)
        return violation(CU_INVALID_CONTEXT, "the context stack is empty");
    (void)get_current(context);
    depth--;
    return CU_OK;
}

int cuCtxPopCurrent_v2(void **context)
{
    return CALL_WITH(CALL_DESPITE_ERROR, pop(context));
}

int cuCtxGetCurrent(void **context)
{
    return CALL(get_current(context));
}

static int get_device(int *device)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    *device = context->device;
    return CU_OK;
}

int cuCtxGetDevice(int *device)
{
    return CALL(get_device(device));
}

static int get_id(uint64_t handle, unsigned long long *id)
{
    const struct object *context = find_context(handle ? handle : top());
    if (!context)
        return CU_INVALID_CONTEXT;
    *id = context->handle;
    return CU_OK;
}

int cuCtxGetId(void *context, unsigned long long *id)
{
    return CALL(get_id(as_handle(context), id));
}

static int synchronise(void)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    TRY(capture_check_context(context));
    work_finish_all(context);
    return context->context.sticky_error;
}

int cuCtxSynchronize(void)
{
    return CALL(synchronise());
}
