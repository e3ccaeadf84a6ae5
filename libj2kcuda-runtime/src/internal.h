/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The context, and the helpers that every part of the runtime uses. */
#ifndef J2KCUDA_RUNTIME_INTERNAL_H
#define J2KCUDA_RUNTIME_INTERNAL_H

#include <j2kcuda/runtime.h>
#include <j2kcuda/sized.h>

#include <pthread.h>
#include <stdatomic.h>

#include "cache.h"

struct j2kcuda_pinned_pool {
    struct j2kcuda_cache cache;
    j2kcuda_gauge active;
    j2kcuda_gauge uncertain;
    j2kcuda_tally peak;
    size_t bytes_in_transit; /* Charged, but in the driver's hands: being allocated or freed. */
    uint64_t bookkeeping_failures;
    struct j2kcuda_block *given_up; /* The uncertain blocks that a healthy teardown may free. */
};

struct j2kcuda_event_cache {
    j2kcuda_event *first;
    size_t count;
};

struct j2kcuda_context {
    /* Fixed at creation. */
    j2kcuda_driver driver;
    j2kcuda_cu_context handle;
    j2kcuda_cu_device device;
    j2kcuda_context_kind kind;
    j2kcuda_device_info info;
    j2kcuda_profiler profiler;
    struct j2kcuda_ledger *ledger;

    atomic_size_t references;
    atomic_bool quarantined;
    j2kcuda_error cause; /* Written once, before `quarantined` is set. */

    /*
     * Guards what follows, and the context's pools, blocks and sealed submissions. It is never held across a
     * driver call or an allocation. The ledger's lock may be taken inside it.
     */
    pthread_mutex_t lock;
    pthread_cond_t kernels_changed;
    j2kcuda_diagnostics diagnostics;
    struct j2kcuda_pinned_pool pinned;
    struct j2kcuda_module *modules;
    j2kcuda_kernel *kernels;
    struct j2kcuda_event_cache events[2]; /* By kind. */
    j2kcuda_submission *sealed;
    j2kcuda_submission *spare_submissions;
    size_t spare_submission_count;
};

/* Returns from the calling function unless the expression gives J2KCUDA_OK. */
#define TRY(expression)                                                                                      \
    do {                                                                                                     \
        const j2kcuda_status tried = (expression);                                                           \
        if (tried != J2KCUDA_OK)                                                                             \
            return tried;                                                                                    \
    } while (0)

/* Opens a public call: turns away a forked child, and then arguments that fail the condition. */
#define EXPECT(condition, error)                                                                             \
    do {                                                                                                     \
        TRY(j2kcuda_process_check(error));                                                                   \
        if (!(condition)) {                                                                                  \
            j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT, "%s needs %s", __func__, #condition);   \
            return J2KCUDA_ERROR_INVALID_ARGUMENT;                                                           \
        }                                                                                                    \
    } while (0)

/* Calls the driver apart from any context of ours, and gives the status. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `arguments` brings its own. */
#define ASK(driver, function, arguments, error)                                                              \
    j2kcuda_driver_error(driver, #function, (driver)->function arguments, error)

/* Checks the caller's struct and copies it to `own`. `last_field` ended the `type` in its first release. */
#define READ_SIZED(type, last_field, own, given, error)                                                      \
    j2kcuda_read_sized(own, sizeof(type), given, J2KCUDA_SIZE_UP_TO(type, last_field), #type, error)

static inline j2kcuda_status j2kcuda_read_sized(void *own, size_t known, const void *given, size_t oldest,
                                                const char *name, j2kcuda_error *error)
{
    TRY(j2kcuda_sized_check(given, oldest, known, name, error));
    j2kcuda_sized_read(own, known, given);
    return J2KCUDA_OK;
}

static inline j2kcuda_status j2kcuda_invalid(j2kcuda_error *error, const char *message)
{
    j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT, "%s", message);
    return J2KCUDA_ERROR_INVALID_ARGUMENT;
}

static inline j2kcuda_status j2kcuda_no_memory(j2kcuda_error *error, size_t bytes)
{
    j2kcuda_error_set(error, J2KCUDA_ERROR_HOST_NOMEM, "cannot allocate %zu bytes of host memory", bytes);
    if (error)
        error->requested = bytes;
    return J2KCUDA_ERROR_HOST_NOMEM;
}

/* Adds the outcome of a cleanup step to the outcome so far. */
static inline j2kcuda_status j2kcuda_after_release(j2kcuda_status status, j2kcuda_error *error,
                                                   j2kcuda_status released,
                                                   const j2kcuda_error *release_error)
{
    return j2kcuda_error_combine(error, status, release_error, released, J2KCUDA_ERROR_RELEASE_FAILED);
}

/* A valid default mutex cannot fail to lock or unlock. */
static inline void j2kcuda_lock(j2kcuda_context *context)
{
    (void)pthread_mutex_lock(&context->lock);
}

static inline void j2kcuda_unlock(j2kcuda_context *context)
{
    (void)pthread_mutex_unlock(&context->lock);
}

/* device.c: starts the driver `given` (NULL for the system's), copies it to `driver` and finds a device. */
j2kcuda_status j2kcuda_device_open(const j2kcuda_driver *given, j2kcuda_driver *driver, int64_t ordinal,
                                   j2kcuda_cu_device *device, j2kcuda_device_info *info,
                                   j2kcuda_error *error);

/* health.c */

/*
 * Quarantines the context for the failure in `cause`, marks that error accordingly, and returns its status.
 */
j2kcuda_status j2kcuda_quarantine(j2kcuda_context *context, j2kcuda_error *cause);

/* Checks that an object of `other` may be used in a call on `context`. */
j2kcuda_status j2kcuda_check_together(const j2kcuda_context *context, const j2kcuda_context *other,
                                      j2kcuda_error *error);

/* Adds the outcome of a wait for proof to the outcome of the work that it waited for. */
j2kcuda_status j2kcuda_after_proof(j2kcuda_status status, j2kcuda_error *error, j2kcuda_status proof,
                                   const j2kcuda_error *proof_error);

/* counters.c: these take the lock. */
void j2kcuda_count(j2kcuda_context *context, uint64_t *counter);
void j2kcuda_count_bytes(j2kcuda_context *context, j2kcuda_tally *tally, size_t bytes);
void j2kcuda_count_abandoned(j2kcuda_context *context, size_t bytes);

/* The steps of teardown. Each abandons what it cannot free, which is everything unless `bound`. */
void j2kcuda_pinned_teardown(j2kcuda_context *context, bool bound);
void j2kcuda_kernels_teardown(j2kcuda_context *context, bool bound);
void j2kcuda_events_teardown(j2kcuda_context *context, bool bound);
void j2kcuda_submissions_teardown(j2kcuda_context *context);

#endif
