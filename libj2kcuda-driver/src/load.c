/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Finding the driver's functions. */
#include "table.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_LIBRARY "libcuda.so.1"

#ifdef __ELF__
#define DLOPEN_NOTE                                                                                          \
    "[{\"feature\":\"cuda\",\"description\":\"NVIDIA GPU support\",\"priority\":\"suggested\","              \
    "\"soname\":[\"" SYSTEM_LIBRARY "\"]}]"

/* Tells packaging tools about the dependency that the dynamic section does not show. */
__attribute__((used, section(".note.dlopen"), aligned(4))) static const struct {
    uint32_t owner_size, text_size, type;
    char owner[4];
    char text[(sizeof DLOPEN_NOTE + 3) / 4 * 4];
} dlopen_note = {4, sizeof DLOPEN_NOTE, 0x407c0c0a, "FDO", DLOPEN_NOTE};
#endif

struct symbol {
    const char *name;
    size_t offset;
    bool required;
};

#define REQUIRED(symbol, parameters) {#symbol, offsetof(j2kcuda_driver, symbol), true},
#define OPTIONAL(symbol, parameters) {#symbol, offsetof(j2kcuda_driver, symbol), false},
static const struct symbol symbols[] = {J2KCUDA_DRIVER_REQUIRED(REQUIRED) J2KCUDA_DRIVER_OPTIONAL(OPTIONAL)};

static j2kcuda_status resolve(void *library, const char *path, j2kcuda_driver *driver, j2kcuda_error *error)
{
    for (size_t i = 0; i < sizeof symbols / sizeof symbols[0]; i++) {
        void *const function = dlsym(library, symbols[i].name);
        if (!function && symbols[i].required)
            return j2kcuda_error_set(error, J2KCUDA_ERROR_UNAVAILABLE,
                                     "the CUDA driver %s has no function %s", path, symbols[i].name);
        /* POSIX lets a function pointer be copied from dlsym's result; ISO C has no cast for it. */
        memcpy((char *)driver + symbols[i].offset, (const void *)&function, sizeof function);
    }
    return J2KCUDA_OK;
}

/* The fields that only a later release's table has stay as they are. */
static void hand_over(j2kcuda_driver *given, const j2kcuda_driver *table)
{
    const size_t size = given->size;
    given->size = size < sizeof *table ? size : sizeof *table;
    j2kcuda_sized_write(given, table);
    given->size = size;
}

j2kcuda_status j2kcuda_driver_open(const char *path, j2kcuda_driver *driver, j2kcuda_error *error)
{
    if (j2kcuda_process_is_forked())
        return j2kcuda_process_check(error);
    if (!path || !path[0] || !driver)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT,
                                 "opening a driver needs a path and a table");
    j2kcuda_status status = check_table_size(driver, error);
    if (status != J2KCUDA_OK)
        return status;

    /* Never closed: the driver starts threads and installs handlers that do not survive an unload. */
    void *const library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        /* NOLINTNEXTLINE(concurrency-mt-unsafe): per thread in glibc and musl */
        const char *const reason = dlerror();
        return j2kcuda_error_set(error, J2KCUDA_ERROR_UNAVAILABLE, "cannot load the CUDA driver: %s",
                                 reason ? reason : path);
    }
    j2kcuda_driver table = {.size = sizeof table};
    status = resolve(library, path, &table, error);
    if (status == J2KCUDA_OK)
        hand_over(driver, &table);
    return status;
}

static j2kcuda_driver system_table;
static atomic_bool system_ready;
static _Atomic pid_t system_writer;

/*
 * Lets one of any racing threads write the table. The claim is a process ID rather than a mutex so that a
 * child forked in the middle can take it over.
 */
static void publish(const j2kcuda_driver *table)
{
    const pid_t self = getpid();
    if (atomic_exchange(&system_writer, self) != self && !atomic_load(&system_ready)) {
        system_table = *table;
        atomic_store(&system_ready, true);
    }
    while (!atomic_load(&system_ready))
        (void)sched_yield();
}

j2kcuda_status j2kcuda_driver_system(const j2kcuda_driver **driver, j2kcuda_error *error)
{
    if (!driver)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT, "there is nowhere to put the driver");
    *driver = NULL;
    if (j2kcuda_process_is_forked())
        return j2kcuda_process_check(error);

    if (!atomic_load(&system_ready)) {
        const char *const path = secure_getenv("J2KCUDA_DRIVER");
        j2kcuda_driver table = {.size = sizeof table};
        const j2kcuda_status status =
            j2kcuda_driver_open(path && path[0] ? path : SYSTEM_LIBRARY, &table, error);
        if (status != J2KCUDA_OK)
            return status;
        table.size = J2KCUDA_DRIVER_BASE_SIZE;
        publish(&table);
    }
    *driver = &system_table;
    return J2KCUDA_OK;
}

/* Looks in the library that holds one of a table's functions. The program itself counts as none. */
static void *find_beside(const j2kcuda_driver *driver, const struct symbol *known, const char *name)
{
    void *function = NULL;
    Dl_info found;
    memcpy((void *)&function, (const char *)driver + known->offset, sizeof function);
    void *const library = dladdr(function, &found) ? dlopen(found.dli_fname, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;
    void *const address = dlsym(library, name);
    (void)dlclose(library); /* only our own reference */
    return address;
}

j2kcuda_status j2kcuda_driver_symbol(const j2kcuda_driver *driver, const char *name,
                                     j2kcuda_cu_symbol *function, j2kcuda_error *error)
{
    if (function)
        *function = NULL;
    if (j2kcuda_process_is_forked())
        return j2kcuda_process_check(error);
    if (!name || !function)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT,
                                 "finding a symbol needs its name and room for the answer");
    const j2kcuda_status status =
        driver ? check_table_size(driver, error) : j2kcuda_driver_system(&driver, error);
    if (status != J2KCUDA_OK || !driver)
        return status;

    /*
     * A table does not say where it came from, and programs copy tables and replace some of their functions.
     */
    void *address = NULL;
    for (const struct symbol *known = symbols; known->required && !address; known++)
        address = find_beside(driver, known, name);
    if (!address)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_UNSUPPORTED, "the CUDA driver has no function %s",
                                 name);
    memcpy((void *)function, (const void *)&address, sizeof address);
    return J2KCUDA_OK;
}
