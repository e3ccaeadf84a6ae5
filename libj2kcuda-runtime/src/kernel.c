/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The kernel and module caches. An entry is listed before it is ready, so that racing requests wait for it
 * instead of loading it again, and is unlisted if it fails.
 */
#include "kernel.h"

#include "block.h"
#include "call.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    JIT_LOG_SIZE = 320
};

struct j2kcuda_module {
    struct j2kcuda_module *next;
    const void *image;
    size_t image_size;
    j2kcuda_cu_module handle; /* NULL while it loads. */
    size_t users;             /* Kernels in it, and lookups under way. */
};

/* The driver takes no length, so it would read past the end of PTX that is not terminated. */
static bool image_is_delimited(const void *image, size_t size)
{
    static const uint8_t cubin[4] = {0x7f, 'E', 'L', 'F'};
    static const uint8_t fatbin[4] = {0x50, 0xed, 0x55, 0xba};
    if (size >= sizeof cubin &&
        (!memcmp(image, cubin, sizeof cubin) || !memcmp(image, fatbin, sizeof fatbin)))
        return true;
    return size > 1 && ((const char *)image)[size - 1] == '\0';
}

static bool matches(const j2kcuda_kernel *kernel, const j2kcuda_kernel_source *source)
{
    return kernel->source.image == source->image && kernel->source.image_size == source->image_size &&
           strcmp(kernel->source.entry, source->entry) == 0 &&
           strcmp(kernel->source.label, source->label) == 0;
}

/*
 * Gives the ready kernel with this key, waiting while it loads. If there is none, lists `claim`, unless NULL.
 */
static j2kcuda_kernel *find_kernel(j2kcuda_context *context, const j2kcuda_kernel_source *source,
                                   j2kcuda_kernel *claim)
{
    j2kcuda_lock(context);
    j2kcuda_kernel *kernel = context->kernels;
    while (kernel) {
        if (!matches(kernel, source)) {
            kernel = kernel->next;
            continue;
        }
        if (kernel->handle)
            break;
        (void)pthread_cond_wait(&context->kernels_changed, &context->lock);
        kernel = context->kernels;
    }
    if (!kernel && claim) {
        claim->next = context->kernels;
        context->kernels = claim;
    }
    j2kcuda_unlock(context);
    return kernel;
}

/* Adds a user to the ready module with the image of `claim`, or else to `claim`, which it lists. */
static struct j2kcuda_module *use_module(j2kcuda_context *context, struct j2kcuda_module *claim)
{
    j2kcuda_lock(context);
    struct j2kcuda_module *module = context->modules;
    while (module) {
        if (module->image != claim->image || module->image_size != claim->image_size) {
            module = module->next;
            continue;
        }
        if (module->handle)
            break;
        (void)pthread_cond_wait(&context->kernels_changed, &context->lock);
        module = context->modules;
    }
    if (!module) {
        module = claim;
        module->next = context->modules;
        context->modules = module;
    }
    module->users++;
    j2kcuda_unlock(context);
    return module;
}

/* Takes a user from the module, and unloads it if that was the last. */
static j2kcuda_status leave_module(j2kcuda_context *context, struct j2kcuda_module *module,
                                   j2kcuda_error *error)
{
    j2kcuda_lock(context);
    const bool unused = --module->users == 0;
    if (unused) {
        struct j2kcuda_module **link = &context->modules;
        while (*link != module)
            link = &(*link)->next;
        *link = module->next;
        (void)pthread_cond_broadcast(&context->kernels_changed);
    }
    j2kcuda_unlock(context);
    if (!unused)
        return J2KCUDA_OK;

    j2kcuda_status status = J2KCUDA_OK;
    if (module->handle) {
        struct j2kcuda_call call;
        status = CALL(&call, context, CALL_RELEASE, cuModuleUnload, (module->handle), error);
        (void)j2kcuda_call_released(&call, 0);
    }
    free(module);
    return status;
}

static void explain_refusal(const j2kcuda_device_info *device, const char *log, j2kcuda_error *error)
{
    if (!error || error->later_offset)
        return;
    const size_t length = strlen(error->message);
    (void)snprintf(error->message + length, sizeof error->message - length,
                   " on compute capability %" PRIu32 ".%" PRIu32 " with a CUDA %" PRIu32 ".%" PRIu32
                   " driver%s%s",
                   device->compute_major, device->compute_minor, device->driver_version / 1000,
                   device->driver_version % 1000 / 10, log[0] ? ": " : "", log);
}

static j2kcuda_status load_module(j2kcuda_context *context, struct j2kcuda_module *module,
                                  j2kcuda_error *error)
{
    /* The last byte is withheld from the driver, so that the log is always terminated. */
    char log[JIT_LOG_SIZE] = "";
    int32_t options[] = {J2KCUDA_CU_JIT_ERROR_LOG, J2KCUDA_CU_JIT_ERROR_LOG_SIZE};
    void *values[] = {log, (void *)(uintptr_t)(sizeof log - 1)};
    j2kcuda_cu_module handle = NULL;

    struct j2kcuda_call call;
    (void)CALL(&call, context, CALL_REQUEST, cuModuleLoadDataEx, (&handle, module->image, 2, options, values),
               error);
    if (call.result != J2KCUDA_CU_SUCCESS)
        explain_refusal(&context->info, log, error);
    TRY(j2kcuda_call_created(&call, handle != NULL, 0, error));

    j2kcuda_lock(context);
    module->handle = handle;
    (void)pthread_cond_broadcast(&context->kernels_changed);
    j2kcuda_unlock(context);
    return J2KCUDA_OK;
}

static j2kcuda_status look_up(j2kcuda_context *context, const struct j2kcuda_module *module,
                              const char *entry, j2kcuda_cu_function *function, j2kcuda_error *error)
{
    struct j2kcuda_call call;
    j2kcuda_status status =
        CALL(&call, context, CALL_REQUEST, cuModuleGetFunction, (function, module->handle, entry), error);
    if (status == J2KCUDA_OK && !*function)
        status = j2kcuda_error_set(error, J2KCUDA_ERROR_INTERNAL,
                                   "cuModuleGetFunction claimed success but gave nothing");
    if (status != J2KCUDA_OK)
        j2kcuda_error_prefix(error, "entry %s: ", entry);
    return status;
}

static j2kcuda_status obtain_function(j2kcuda_kernel *kernel, j2kcuda_cu_function *function,
                                      j2kcuda_error *error)
{
    j2kcuda_context *const context = kernel->context;
    const j2kcuda_kernel_source *const source = &kernel->source;
    struct j2kcuda_module *const claim = malloc(sizeof *claim);
    if (!claim)
        return j2kcuda_no_memory(error, sizeof *claim);
    *claim = (struct j2kcuda_module){.image = source->image, .image_size = source->image_size};

    struct j2kcuda_module *const module = use_module(context, claim);
    j2kcuda_status status = J2KCUDA_OK;
    if (module == claim)
        status = load_module(context, module, error);
    else
        free(claim);
    if (status == J2KCUDA_OK)
        status = look_up(context, module, source->entry, function, error);
    kernel->module = module->handle;
    if (status == J2KCUDA_OK)
        return J2KCUDA_OK;

    j2kcuda_error later;
    return j2kcuda_after_release(status, error, leave_module(context, module, &later), &later);
}

/* Makes a claimed kernel ready, or unlists it. */
static j2kcuda_status fill_claim(j2kcuda_kernel *kernel, j2kcuda_error *error)
{
    j2kcuda_context *const context = kernel->context;
    j2kcuda_cu_function function = NULL;
    const j2kcuda_status status = obtain_function(kernel, &function, error);

    j2kcuda_lock(context);
    if (status == J2KCUDA_OK) {
        kernel->handle = function;
    } else {
        j2kcuda_kernel **link = &context->kernels;
        while (*link != kernel)
            link = &(*link)->next;
        *link = kernel->next;
    }
    (void)pthread_cond_broadcast(&context->kernels_changed);
    j2kcuda_unlock(context);
    return status;
}

static j2kcuda_status add_kernel(j2kcuda_context *context, const j2kcuda_kernel_source *source,
                                 const j2kcuda_kernel **kernel, j2kcuda_error *error)
{
    const size_t label_size = strlen(source->label) + 1;
    const size_t entry_size = strlen(source->entry) + 1;
    const size_t size = sizeof(j2kcuda_kernel) + label_size + entry_size;
    j2kcuda_kernel *const claim = malloc(size);
    if (!claim)
        return j2kcuda_no_memory(error, size);
    *claim = (j2kcuda_kernel){.context = context, .source = *source};
    claim->source.label = memcpy(claim->names, source->label, label_size);
    claim->source.entry = memcpy(claim->names + label_size, source->entry, entry_size);

    *kernel = find_kernel(context, source, claim);
    const j2kcuda_status status = *kernel ? J2KCUDA_OK : fill_claim(claim, error);
    if (*kernel || status != J2KCUDA_OK)
        free(claim);
    else
        *kernel = claim;
    return status;
}

j2kcuda_status j2kcuda_kernel_blame(const char *label, j2kcuda_status status, j2kcuda_error *error)
{
    if (status != J2KCUDA_OK && error) {
        j2kcuda_error_prefix(error, "kernel %s: ", label);
        (void)snprintf(error->label, sizeof error->label, "%s", label);
    }
    return status;
}

j2kcuda_status j2kcuda_kernel_load(j2kcuda_context *context, const j2kcuda_kernel_source *source,
                                   const j2kcuda_kernel **kernel, j2kcuda_error *error)
{
    if (kernel)
        *kernel = NULL;
    EXPECT(context && source && kernel, error);
    if (!source->label || !source->label[0] || !source->entry || !source->entry[0])
        return j2kcuda_invalid(error, "a kernel needs a label and an entry name");
    if (!source->image || !image_is_delimited(source->image, source->image_size))
        return j2kcuda_invalid(error,
                               "a kernel image must be a cubin, a fatbin, or PTX with its terminating NUL");
    TRY(j2kcuda_context_check(context, error));

    *kernel = find_kernel(context, source, NULL);
    if (*kernel)
        return J2KCUDA_OK;
    return j2kcuda_kernel_blame(source->label, add_kernel(context, source, kernel, error), error);
}

j2kcuda_cu_function j2kcuda_kernel_handle(const j2kcuda_kernel *kernel)
{
    return kernel ? kernel->handle : NULL;
}

j2kcuda_status j2kcuda_kernel_allow_shared(const j2kcuda_kernel *kernel, uint32_t bytes, j2kcuda_error *error)
{
    EXPECT(kernel && bytes <= INT32_MAX, error);
    struct j2kcuda_call call;
    const j2kcuda_status status =
        CALL(&call, kernel->context, CALL_REQUEST, cuFuncSetAttribute,
             (kernel->handle, J2KCUDA_CU_FUNCTION_MAX_DYNAMIC_SHARED, (int32_t)bytes), error);
    return j2kcuda_kernel_blame(kernel->source.label, status, error);
}

j2kcuda_status j2kcuda_kernel_global(const j2kcuda_kernel *kernel, const char *name, j2kcuda_buffer **buffer,
                                     j2kcuda_error *error)
{
    if (buffer)
        *buffer = NULL;
    EXPECT(kernel && name && buffer, error);
    NEED_FUNCTION(kernel->context, cuModuleGetGlobal_v2, error);

    uint64_t address = 0;
    size_t size = 0;
    struct j2kcuda_call call;
    const j2kcuda_status status = CALL(&call, kernel->context, CALL_REQUEST, cuModuleGetGlobal_v2,
                                       (&address, &size, kernel->module, name), error);
    if (status != J2KCUDA_OK) {
        j2kcuda_error_prefix(error, "variable %s: ", name);
        return j2kcuda_kernel_blame(kernel->source.label, status, error);
    }
    TRY(j2kcuda_call_created(&call, address != 0, 0, error));
    return j2kcuda_buffer_view(kernel->context, address, size, buffer, error);
}

void j2kcuda_kernels_teardown(j2kcuda_context *context, bool bound)
{
    while (context->kernels) {
        j2kcuda_kernel *const kernel = context->kernels;
        context->kernels = kernel->next;
        free(kernel);
    }
    while (context->modules) {
        struct j2kcuda_module *const module = context->modules;
        context->modules = module->next;
        if (!bound || context->driver.cuModuleUnload(module->handle) != J2KCUDA_CU_SUCCESS)
            j2kcuda_count_abandoned(context, 0);
        free(module);
    }
}
