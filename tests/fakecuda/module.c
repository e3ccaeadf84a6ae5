/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Modules and the functions in them. */
#include "fakecuda/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ADDED_TWINS = 32
};
enum {
    JIT_ERROR_LOG = 5,
    JIT_ERROR_LOG_SIZE = 6
};
enum {
    FUNCTION_MAX_THREADS = 0
};

static const struct fakecuda_twin *added_twins[MAX_ADDED_TWINS];
static size_t added_twin_count;

void twins_reset(void)
{
    added_twin_count = 0;
}

void control_add_twin(const struct fakecuda_twin *twin)
{
    lock_driver();
    if (added_twin_count < MAX_ADDED_TWINS)
        added_twins[added_twin_count++] = twin;
    else
        (void)violation(CU_OK, "too many twins");
    unlock_driver();
}

const char *control_kernel_name(size_t index)
{
    const struct emulator_kernel *kernel = emulator_kernels();
    for (; kernel && index > 0; index--)
        kernel = kernel->next;
    return kernel ? kernel->name : NULL;
}

static const struct fakecuda_twin *find_twin(const char *name)
{
    for (size_t i = added_twin_count; i > 0; i--)
        if (strcmp(added_twins[i - 1]->name, name) == 0)
            return added_twins[i - 1];
    for (const struct fakecuda_twin *twin = built_in_twins; twin->name; twin++)
        if (strcmp(twin->name, name) == 0)
            return twin;
    return NULL;
}

static bool is_binary(const char *image)
{
    return strncmp(image, "\177ELF", 4) == 0 || strncmp(image, "\x50\xED\x55\xBA", 4) == 0;
}

/* AddressSanitizer's strstr() measures all of the text each time, a byte at a time. */
static const char *find_text(const char *text, size_t length, const char *wanted)
{
    return text ? memmem(text, length, wanted, strlen(wanted)) : NULL;
}

static int load(void **handle, const char *image)
{
    struct object *context = NULL;
    TRY(current_context(&context));
    TRY(capture_check_unsafe_call());
    const size_t length = is_binary(image) ? 0 : strlen(image);
    if (!is_binary(image) && !find_text(image, length, ".entry"))
        return CU_INVALID_PTX;
    struct object *module = object_create(MODULE, new_handle(), 0, context);
    if (!is_binary(image))
        module->module.text = memcpy(new_record(length + 1), image, length);
    module->module.length = length;
    *handle = as_pointer(module->handle);
    return CU_OK;
}

/* A log that fills its buffer is left unterminated: the caller may not count on more. */
static void write_error_log(const char *text, unsigned count, const int *options, void **values)
{
    char *log = NULL;
    void **size = NULL;
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == JIT_ERROR_LOG)
            log = values[i];
        else if (options[i] == JIT_ERROR_LOG_SIZE)
            size = &values[i];
    }
    if (!log || !size)
        return;
    const size_t room = (size_t)as_handle(*size);
    const size_t length = strlen(text);
    memcpy(log, text, length < room ? length + 1 : room);
    *size = as_pointer(length < room ? length : room);
}

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, const int *options, void **values)
{
    const int code = CALL_MAKING(module, load(module, image));
    lock_driver();
    write_error_log(code != CU_OK && settings.jit_log ? settings.jit_log : "", count, options, values);
    unlock_driver();
    return code;
}

static int get_function(void **handle, const void *module_handle, const char *name)
{
    struct object *module = NULL;
    TRY(object_find_own(MODULE, as_handle(module_handle), &module));
    const struct fakecuda_twin *twin = find_twin(name);
    const struct emulator_kernel *kernel = twin ? NULL : emulator_find(name);
    if ((!twin && !kernel) ||
        (module->module.text && !find_text(module->module.text, module->module.length, name)))
        return CU_NOT_FOUND;
    struct object *function = object_create(FUNCTION, new_handle(), 0, module->owner);
    function->function.module = module->handle;
    function->function.kernel = kernel;
    function->function.twin = twin;
    *handle = as_pointer(function->handle);
    return CU_OK;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    return CALL_MAKING(function, get_function(function, module, name));
}

static struct object *find_variable(const char *declaration)
{
    struct object *object = NULL;
    for (size_t i = 0; (object = object_by_index(i)) != NULL; i++)
        if (object->kind == VARIABLE && object->variable.declaration == declaration)
            break;
    return object;
}

static int get_variable(uint64_t *address, size_t *size, const void *module_handle, const char *name)
{
    struct object *module = NULL;
    TRY(object_find_own(MODULE, as_handle(module_handle), &module));
    char pattern[128];
    (void)snprintf(pattern, sizeof pattern, ".b8 %s[", name);
    const char *declaration = find_text(module->module.text, module->module.length, pattern);
    if (!declaration)
        return CU_NOT_FOUND;
    *size = strtoul(declaration + strlen(pattern), NULL, 10);
    struct object *variable = find_variable(declaration);
    if (!variable) {
        variable = memory_create(VARIABLE, *size, module->owner);
        if (!variable)
            return CU_OUT_OF_MEMORY;
        variable->variable.module = module->handle;
        variable->variable.declaration = declaration;
        memset(as_pointer(variable->handle), 0, *size);
    }
    *address = variable->handle;
    return CU_OK;
}

int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *module, const char *name)
{
    return CALL_MAKING(address, get_variable(address, size, module, name));
}

static int unload(uint64_t handle)
{
    struct object *module = NULL;
    TRY(object_find_own(MODULE, handle, &module));
    TRY(capture_check_unsafe_call());
    if (work_uses_module(handle))
        return violation(CU_ILLEGAL_ADDRESS, "the module is unloaded in flight");
    object_release(module);
    struct object *object = NULL;
    for (size_t i = 0; (object = object_by_index(i)) != NULL;) {
        if ((object->kind == FUNCTION && object->function.module == handle) ||
            (object->kind == VARIABLE && object->variable.module == handle))
            object_release(object);
        else
            i++;
    }
    return CU_OK;
}

int cuModuleUnload(void *module)
{
    return CALL(unload(as_handle(module)));
}

static int get_attribute(int *value, int attribute, const void *handle)
{
    struct object *function = NULL;
    TRY(object_find_own(FUNCTION, as_handle(handle), &function));
    const struct emulator_kernel *kernel = function->function.kernel;
    const int max_threads = kernel ? (int)kernel->max_threads : EMULATOR_MAX_THREADS;
    *value = attribute == FUNCTION_MAX_THREADS ? max_threads : 0;
    return CU_OK;
}

int cuFuncGetAttribute(int *value, int attribute, void *function)
{
    return CALL(get_attribute(value, attribute, function));
}

int cuFuncSetAttribute(void *function, int attribute, int value)
{
    struct object *found = NULL;
    (void)attribute;
    (void)value;
    return CALL(object_find_own(FUNCTION, as_handle(function), &found));
}

int cuFuncLoad(void *function)
{
    struct object *found = NULL;
    return CALL(object_find_own(FUNCTION, as_handle(function), &found));
}
