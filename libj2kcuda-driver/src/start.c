/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Initialising the driver, and noticing a fork that comes after. */
#include "table.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_bool watching;
static atomic_bool forked;

static void note_fork(void)
{
    atomic_store(&forked, true);
}

bool j2kcuda_process_is_forked(void)
{
    return atomic_load_explicit(&forked, memory_order_relaxed);
}

j2kcuda_status j2kcuda_process_check(j2kcuda_error *error)
{
    if (!j2kcuda_process_is_forked())
        return J2KCUDA_OK;
    return j2kcuda_error_set(error, J2KCUDA_ERROR_UNAVAILABLE,
                             "CUDA cannot be used in a process that was forked after its parent used it; "
                             "start the process with spawn or exec instead");
}

/*
 * Racing threads may each register the handler, which is harmless. The C library drops it when we are
 * unloaded.
 */
static j2kcuda_status watch_for_fork(j2kcuda_error *error)
{
    if (atomic_load(&watching))
        return J2KCUDA_OK;
    if (pthread_atfork(NULL, NULL, note_fork) != 0)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_HOST_NOMEM, "cannot register a fork handler");
    atomic_store(&watching, true);
    return J2KCUDA_OK;
}

static const char *first_missing(const j2kcuda_driver *driver)
{
#define ENTRY(symbol, parameters) {#symbol, driver->symbol != NULL},
    const struct {
        const char *name;
        bool present;
    } functions[] = {J2KCUDA_DRIVER_REQUIRED(ENTRY)};

    for (size_t i = 0; i < sizeof functions / sizeof functions[0]; i++) {
        if (!functions[i].present)
            return functions[i].name;
    }
    return NULL;
}

static j2kcuda_status read_table(j2kcuda_driver *table, const j2kcuda_driver *given, j2kcuda_error *error)
{
    const j2kcuda_status status = check_table_size(given, error);
    if (status != J2KCUDA_OK)
        return status;
    j2kcuda_sized_read(table, sizeof *table, given);
    const char *const missing = first_missing(table);
    if (missing)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT, "the driver table has no %s",
                                 missing);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_driver_start(const j2kcuda_driver *driver, j2kcuda_error *error)
{
    if (j2kcuda_process_is_forked())
        return j2kcuda_process_check(error);
    if (!driver)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT, "there is no driver table to start");

    j2kcuda_driver table;
    j2kcuda_status status = read_table(&table, driver, error);
    if (status == J2KCUDA_OK)
        status = watch_for_fork(error);
    if (status != J2KCUDA_OK)
        return status;
    return j2kcuda_driver_error(&table, "cuInit", table.cuInit(0), error);
}
