/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The life of a context. */
#include "call.h"
#include "ledger.h"

#include <stdlib.h>

static void free_record(j2kcuda_context *context)
{
    j2kcuda_ledger_detach(context->ledger);
    (void)pthread_cond_destroy(&context->kernels_changed);
    (void)pthread_mutex_destroy(&context->lock);
    free(context);
}

static bool init_locks(j2kcuda_context *context)
{
    if (pthread_mutex_init(&context->lock, NULL) != 0)
        return false;
    if (pthread_cond_init(&context->kernels_changed, NULL) == 0)
        return true;
    (void)pthread_mutex_destroy(&context->lock);
    return false;
}

/*
 * Everything that the host must supply is obtained here, so that nothing of it can fail after the driver's
 * part.
 */
static j2kcuda_context *new_record(const j2kcuda_context_options *options)
{
    j2kcuda_context *const context = calloc(1, sizeof *context);
    if (!context || !init_locks(context)) {
        free(context);
        return NULL;
    }
    context->ledger = j2kcuda_ledger_create(options->host_cap);
    if (!context->ledger) {
        free_record(context);
        return NULL;
    }
    atomic_init(&context->references, 1);
    atomic_init(&context->quarantined, false);
    context->kind = options->kind;
    context->profiler = options->profiler;
    context->pinned.cache = (struct j2kcuda_cache){
        .policy = CACHE_SMALLEST_OLDEST,
        .limit = {options->pinned_cache_blocks, options->pinned_cache_bytes},
        .size_limit = UINT64_MAX,
    };
    return context;
}

/* Nothing can be done about a failure here, and nobody is left to tell. */
static void give_handle_back(const j2kcuda_context *context)
{
    if (context->kind == J2KCUDA_CONTEXT_OWNED)
        (void)context->driver.cuCtxDestroy_v2(context->handle);
    else
        (void)context->driver.cuDevicePrimaryCtxRelease_v2(context->device);
}

static j2kcuda_status obtain_handle(j2kcuda_context *context, j2kcuda_error *error)
{
    const j2kcuda_driver *const driver = &context->driver;
    const bool owned = context->kind == J2KCUDA_CONTEXT_OWNED;
    const char *const operation = owned ? "cuCtxCreate_v2" : "cuDevicePrimaryCtxRetain";
    const j2kcuda_cu_result result =
        owned ? driver->cuCtxCreate_v2(&context->handle, 0, context->device)
              : driver->cuDevicePrimaryCtxRetain(&context->handle, context->device);
    TRY(j2kcuda_driver_error(driver, operation, result, error));

    j2kcuda_status status = J2KCUDA_OK;
    if (!context->handle) {
        status = j2kcuda_error_set(error, J2KCUDA_ERROR_INTERNAL, "%s claimed success but gave nothing",
                                   operation);
    } else if (owned) {
        /* Creating a context also makes it current. */
        j2kcuda_cu_context popped = NULL;
        status =
            j2kcuda_driver_error(driver, "cuCtxPopCurrent_v2", driver->cuCtxPopCurrent_v2(&popped), error);
    }
    if (status != J2KCUDA_OK)
        give_handle_back(context);
    return status;
}

/* Finds the functions that a table of an earlier release has no room for. Those not found stay NULL. */
static void complete_table(j2kcuda_driver *driver, size_t given_size)
{
    j2kcuda_cu_symbol found = NULL;
#define COMPLETE(symbol, parameters)                                                                         \
    if (offsetof(j2kcuda_driver, symbol) >= given_size &&                                                    \
        j2kcuda_driver_symbol(driver, #symbol, &found, NULL) == J2KCUDA_OK)                                  \
        memcpy((void *)&driver->symbol, (const void *)&found, sizeof found);
    J2KCUDA_DRIVER_OPTIONAL(COMPLETE)
}

static j2kcuda_status connect_driver(j2kcuda_context *context, const j2kcuda_context_options *options,
                                     j2kcuda_error *error)
{
    TRY(j2kcuda_device_open(options->driver, &context->driver, options->ordinal, &context->device,
                            &context->info, error));
    complete_table(&context->driver, options->driver ? options->driver->size : J2KCUDA_DRIVER_BASE_SIZE);
    context->driver.size = J2KCUDA_DRIVER_BASE_SIZE; /* as j2kcuda_context_driver() shows it */
    return obtain_handle(context, error);
}

j2kcuda_status j2kcuda_context_create(const j2kcuda_context_options *options, j2kcuda_context **context,
                                      j2kcuda_error *error)
{
    if (context)
        *context = NULL;
    EXPECT(context, error);
    j2kcuda_context_options own;
    j2kcuda_context_options_init(&own);
    if (options)
        TRY(READ_SIZED(j2kcuda_context_options, profiler, &own, options, error));
    EXPECT(own.kind == J2KCUDA_CONTEXT_PRIMARY || own.kind == J2KCUDA_CONTEXT_OWNED, error);
    EXPECT(!own.profiler.push == !own.profiler.pop, error);

    j2kcuda_context *const created = new_record(&own);
    if (!created)
        return j2kcuda_no_memory(error, sizeof *created);
    const j2kcuda_status status = connect_driver(created, &own, error);
    if (status == J2KCUDA_OK)
        *context = created;
    else
        free_record(created);
    return status;
}

/* No work of ours can be running: streams hold references, and are drained before they let go. */
static void tear_down(j2kcuda_context *context)
{
    /* The scope takes a reference and drops it, which must not start a second teardown. */
    atomic_store(&context->references, 1);

    j2kcuda_scope scope;
    const bool bound = j2kcuda_scope_enter(context, "teardown", &scope, NULL) == J2KCUDA_OK;
    j2kcuda_pinned_teardown(context, bound);
    j2kcuda_kernels_teardown(context, bound);
    j2kcuda_events_teardown(context, bound);
    j2kcuda_submissions_teardown(context);
    (void)j2kcuda_scope_leave(&scope, J2KCUDA_OK, NULL);
    give_handle_back(context);
    free_record(context);
}

j2kcuda_context *j2kcuda_context_retain(j2kcuda_context *context)
{
    if (context)
        atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed);
    return context;
}

void j2kcuda_context_release(j2kcuda_context *context)
{
    if (context && !j2kcuda_process_is_forked() && atomic_fetch_sub(&context->references, 1) == 1)
        tear_down(context);
}

const j2kcuda_device_info *j2kcuda_context_device(const j2kcuda_context *context)
{
    return context ? &context->info : NULL;
}

j2kcuda_cu_context j2kcuda_context_handle(const j2kcuda_context *context)
{
    return context ? context->handle : NULL;
}

const j2kcuda_driver *j2kcuda_context_driver(const j2kcuda_context *context)
{
    return context ? &context->driver : NULL;
}

j2kcuda_status j2kcuda_context_available_memory(j2kcuda_context *context, size_t *bytes, j2kcuda_error *error)
{
    EXPECT(context && bytes, error);
    struct j2kcuda_call call;
    size_t total = 0;
    return CALL(&call, context, CALL_REQUEST, cuMemGetInfo_v2, (bytes, &total), error);
}

j2kcuda_status j2kcuda_context_synchronize(j2kcuda_context *context, j2kcuda_error *error)
{
    EXPECT(context, error);
    struct j2kcuda_call call;
    TRY(CALL(&call, context, CALL_WAIT, cuCtxSynchronize, (), error));
    j2kcuda_count(context, &context->diagnostics.context_waits);
    return J2KCUDA_OK;
}
