/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Devices and contexts. Any number of threads may use a context at once. <j2kcuda/runtime.h> lists the
 * statuses and rules that all calls share.
 *
 * A context is quarantined, for good, when it cannot be made current, when a wait, free, unload or destroy
 * fails, or when the driver reports a fatal error. From then on operations return J2KCUDA_ERROR_POISONED
 * without reaching the driver, and released resources are abandoned instead of freed. A refused allocation or
 * kernel image does not quarantine it.
 */
#ifndef J2KCUDA_CONTEXT_H
#define J2KCUDA_CONTEXT_H

#include <j2kcuda/driver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release of these headers. The last is one number, for comparing: see J2KCUDA_VERSION_OF(). */
#define J2KCUDA_RUNTIME_VERSION_MAJOR 0
#define J2KCUDA_RUNTIME_VERSION_MINOR 2
#define J2KCUDA_RUNTIME_VERSION_PATCH 0
#define J2KCUDA_RUNTIME_VERSION                                                                              \
    J2KCUDA_VERSION_OF(J2KCUDA_RUNTIME_VERSION_MAJOR, J2KCUDA_RUNTIME_VERSION_MINOR,                         \
                       J2KCUDA_RUNTIME_VERSION_PATCH)

/* The release of libj2kcuda-runtime that the program runs with, as such a number. */
J2KCUDA_API uint32_t j2kcuda_runtime_version(void);

typedef struct j2kcuda_context j2kcuda_context;

typedef struct j2kcuda_device_info {
    char name[256];
    uint64_t memory_bytes;
    uint32_t ordinal;
    uint32_t compute_major;
    uint32_t compute_minor;
    uint32_t multiprocessors;
    uint32_t driver_version; /* The newest CUDA release that it supports: 1000 * major + 10 * minor. */
    uint32_t reserved[17];
} j2kcuda_device_info;

/*
 * Counts the devices of `driver` (NULL for the system's) without making a context. With no driver or no
 * device the count is 0 and the status J2KCUDA_ERROR_UNAVAILABLE.
 */
J2KCUDA_API j2kcuda_status j2kcuda_device_count(const j2kcuda_driver *driver, uint32_t *count,
                                                j2kcuda_error *error);

/* Describes a device without making a context. An ordinal out of range is J2KCUDA_ERROR_INVALID_ARGUMENT. */
J2KCUDA_API j2kcuda_status j2kcuda_device_describe(const j2kcuda_driver *driver, int64_t ordinal,
                                                   j2kcuda_device_info *info, j2kcuda_error *error);

typedef enum j2kcuda_context_kind {
    J2KCUDA_CONTEXT_PRIMARY = 0, /* Shares the device's primary context with the rest of the process. */
    J2KCUDA_CONTEXT_OWNED        /* Has a private driver context, destroyed with it. */
} j2kcuda_context_kind;

/*
 * Hooks that mark ranges for a profiler. Each push is matched by a pop on the same thread. Set both or none.
 */
typedef struct j2kcuda_profiler {
    void (*push)(void *user, const char *name);
    void (*pop)(void *user);
    void *user;
} j2kcuda_profiler;

#define J2KCUDA_UNLIMITED SIZE_MAX

typedef struct j2kcuda_context_options {
    size_t size;
    const j2kcuda_driver *driver; /* Copied. Default NULL: the system's. */
    int64_t ordinal;              /* Default 0. */
    j2kcuda_context_kind kind;    /* Default primary. */
    size_t host_cap;              /* The cap of the host budget, or J2KCUDA_UNLIMITED. Default 512 MiB. */
    size_t pinned_cache_bytes;    /* How much idle pinned memory is kept. Default 64 MiB, */
    size_t pinned_cache_blocks;   /* in at most 8 blocks. */
    j2kcuda_profiler profiler;    /* Default none. */
} j2kcuda_context_options;

/* Fills in the defaults, which are not all zero. */
static inline void j2kcuda_context_options_init(j2kcuda_context_options *options)
{
    const j2kcuda_context_options defaults = {
        sizeof defaults,   NULL, 0, J2KCUDA_CONTEXT_PRIMARY, (size_t)512 << 20, (size_t)64 << 20, 8,
        {NULL, NULL, NULL}};
    *options = defaults;
}

/*
 * Makes a context, with one reference that the caller releases. `options` may be NULL for the defaults.
 * Returns J2KCUDA_ERROR_UNAVAILABLE when there is no driver or device, and J2KCUDA_ERROR_INVALID_ARGUMENT for
 * an ordinal out of range. A failure leaves nothing behind.
 */
J2KCUDA_API j2kcuda_status j2kcuda_context_create(const j2kcuda_context_options *options,
                                                  j2kcuda_context **context, j2kcuda_error *error);

/* Adds a reference, and returns `context`. */
J2KCUDA_API j2kcuda_context *j2kcuda_context_retain(j2kcuda_context *context);

/* Drops a reference. The thread that drops the last, directly or through a handle, tears the context down. */
J2KCUDA_API void j2kcuda_context_release(j2kcuda_context *context);

/* Returns J2KCUDA_OK, or J2KCUDA_ERROR_POISONED with the cause of the quarantine as the error's `primary`. */
J2KCUDA_API j2kcuda_status j2kcuda_context_check(const j2kcuda_context *context, j2kcuda_error *error);

/* The context's device. The result lives as long as the context. */
J2KCUDA_API const j2kcuda_device_info *j2kcuda_context_device(const j2kcuda_context *context);

/* The driver's handle, and the table that the context calls. Both still belong to the context. */
J2KCUDA_API j2kcuda_cu_context j2kcuda_context_handle(const j2kcuda_context *context);
J2KCUDA_API const j2kcuda_driver *j2kcuda_context_driver(const j2kcuda_context *context);

/* Asks the driver how much device memory is free. */
J2KCUDA_API j2kcuda_status j2kcuda_context_available_memory(j2kcuda_context *context, size_t *bytes,
                                                            j2kcuda_error *error);

/*
 * Waits for everything in the driver context, including other users' work; a failure quarantines. No other
 * call waits this widely.
 */
J2KCUDA_API j2kcuda_status j2kcuda_context_synchronize(j2kcuda_context *context, j2kcuda_error *error);

/*
 * A stretch of one thread's time in which a context stays current. The caller owns it; its fields are
 * private.
 */
typedef struct j2kcuda_scope {
    j2kcuda_context *context;
    j2kcuda_context *outer;
    int32_t outer_capture_mode;
    uint32_t reserved[3];
} j2kcuda_scope;

/*
 * Makes the context current on this thread, in relaxed capture mode, until j2kcuda_scope_leave(). Every call
 * does this for itself; inside a scope they skip it, which saves four driver calls each. Scopes nest. Do not
 * change the current context in between by other means. `name` labels the profiler range.
 */
J2KCUDA_API j2kcuda_status j2kcuda_scope_enter(j2kcuda_context *context, const char *name,
                                               j2kcuda_scope *scope, j2kcuda_error *error);

/*
 * Ends this thread's innermost scope; does nothing if entering it failed. `status` and `error` are the
 * outcome of the work done inside, which is returned, combined with any failure to restore the thread.
 */
J2KCUDA_API j2kcuda_status j2kcuda_scope_leave(j2kcuda_scope *scope, j2kcuda_status status,
                                               j2kcuda_error *error);

/* A number of things and their total size. */
typedef struct j2kcuda_tally {
    uint64_t count;
    uint64_t bytes;
} j2kcuda_tally;

/* Counts of operations that succeeded. They stop at UINT64_MAX. */
typedef struct j2kcuda_diagnostics {
    j2kcuda_tally uploads;
    j2kcuda_tally downloads;
    j2kcuda_tally status_downloads; /* Also counted in `downloads`. */
    j2kcuda_tally device_allocated; /* Ever allocated from the driver. */
    j2kcuda_tally device_live;      /* Not freed yet: in use, cached or abandoned. */
    j2kcuda_tally device_peak;
    j2kcuda_tally pinned_allocated; /* Ever allocated from the driver. */
    j2kcuda_tally abandoned;        /* Memory, modules, streams and events that were leaked for safety. */
    uint64_t launches;
    uint64_t events_created;
    uint64_t events_reused;
    uint64_t event_waits;
    uint64_t stream_waits;
    uint64_t context_waits;
    uint64_t reserved[10];
} j2kcuda_diagnostics;

/* Takes a consistent copy of the counters. Works on a quarantined context. */
J2KCUDA_API j2kcuda_status j2kcuda_context_diagnostics(j2kcuda_context *context,
                                                       j2kcuda_diagnostics *diagnostics,
                                                       j2kcuda_error *error);

/* What all contexts of this process have abandoned, including at their teardown. Any thread may ask. */
J2KCUDA_API j2kcuda_tally j2kcuda_process_abandoned(void);

#ifdef __cplusplus
}
#endif

#endif
