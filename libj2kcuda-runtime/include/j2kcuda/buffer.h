/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Device memory: plain buffers, pools of them, and views of memory that belongs to someone else. Any thread
 * may use a pool or a buffer at any time, up to its release. <j2kcuda/runtime.h> lists the statuses and rules
 * that all calls share.
 *
 * A buffer may be released while submissions still hold it. It is then deferred: nothing reuses or frees it
 * until all of them have proved that their work is over.
 */
#ifndef J2KCUDA_BUFFER_H
#define J2KCUDA_BUFFER_H

#include <j2kcuda/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_buffer j2kcuda_buffer;
typedef struct j2kcuda_pool j2kcuda_pool;

/*
 * Allocates a buffer with undefined contents, which the caller releases. Size 0 needs no driver memory and
 * has address 0. J2KCUDA_ERROR_DEVICE_NOMEM leaves the context healthy.
 */
J2KCUDA_API j2kcuda_status j2kcuda_buffer_create(j2kcuda_context *context, size_t size,
                                                 j2kcuda_buffer **buffer, j2kcuda_error *error);

/* Gives up the handle. The memory goes back to its pool, or is freed if it has none. */
J2KCUDA_API void j2kcuda_buffer_release(j2kcuda_buffer *buffer);

/*
 * Gives up the handle and bypasses the pool's cache: the memory is freed now or, if held, when its last
 * holder ends. Returns the failure of that free, after which the memory is abandoned.
 */
J2KCUDA_API j2kcuda_status j2kcuda_buffer_free(j2kcuda_buffer *buffer, j2kcuda_error *error);

/* Turns a pooled buffer into a plain one. */
J2KCUDA_API void j2kcuda_buffer_detach(j2kcuda_buffer *buffer);

/* The device address; the size asked for, which bounds copies and fills; and the size allocated. */
J2KCUDA_API uint64_t j2kcuda_buffer_address(const j2kcuda_buffer *buffer);
J2KCUDA_API size_t j2kcuda_buffer_size(const j2kcuda_buffer *buffer);
J2KCUDA_API size_t j2kcuda_buffer_capacity(const j2kcuda_buffer *buffer);

/* The buffer's context. No reference is added. */
J2KCUDA_API j2kcuda_context *j2kcuda_buffer_context(const j2kcuda_buffer *buffer);

/*
 * Checks that `size` bytes at `offset` lie in the buffer. Returns J2KCUDA_ERROR_TOO_LARGE if their end
 * overflows, and J2KCUDA_ERROR_OUTPUT_TOO_SMALL, with the needed and available sizes, if it is past the
 * buffer's.
 */
J2KCUDA_API j2kcuda_status j2kcuda_buffer_check_range(const j2kcuda_buffer *buffer, size_t offset,
                                                      size_t size, j2kcuda_error *error);

/* Counts the buffer as an array. J2KCUDA_ERROR_INVALID_ARGUMENT unless `element_size` divides its size. */
J2KCUDA_API j2kcuda_status j2kcuda_buffer_count(const j2kcuda_buffer *buffer, size_t element_size,
                                                size_t *count, j2kcuda_error *error);

/* Tells whether two buffers share a byte. */
J2KCUDA_API bool j2kcuda_buffer_overlaps(const j2kcuda_buffer *first, const j2kcuda_buffer *second);

/* A range of device addresses. */
typedef struct j2kcuda_extent {
    uint64_t address;
    uint64_t size;
} j2kcuda_extent;

/*
 * Checks that kernels of this context can use `size` bytes of someone else's memory at `address`: it is
 * device memory of this device, not another context's, mapped from end to end, and aligned to `alignment`, a
 * power of two. Anything else, an empty range included, is J2KCUDA_ERROR_INVALID_ARGUMENT. It never waits.
 *
 * `known` may be NULL. Otherwise start it at zero: on success it holds the mapped allocation around the
 * range, and a later range inside it passes without asking the driver. Zero it again once that memory may be
 * freed.
 */
J2KCUDA_API j2kcuda_status j2kcuda_external_check(j2kcuda_context *context, uint64_t address, size_t size,
                                                  size_t alignment, j2kcuda_extent *known,
                                                  j2kcuda_error *error);

/*
 * Checks a range likewise and wraps it as a buffer, which the caller releases. The memory is never freed
 * here. Keep it allocated, and other work off it, until the submissions that use it are proved complete.
 */
J2KCUDA_API j2kcuda_status j2kcuda_buffer_wrap(j2kcuda_context *context, uint64_t address, size_t size,
                                               size_t alignment, j2kcuda_buffer **buffer,
                                               j2kcuda_error *error);

typedef enum j2kcuda_pool_fit {
    J2KCUDA_POOL_BEST_FIT =
        0, /* Reuses the smallest that fits, newest first; evicts the largest, oldest first. */
    J2KCUDA_POOL_FIRST_FIT /* Reuses the oldest that fits; evicts the oldest. */
} j2kcuda_pool_fit;

/* The limits apply to idle buffers only, never to how much may be checked out. */
typedef struct j2kcuda_pool_options {
    size_t size;
    j2kcuda_pool_fit fit; /* Default best fit. */
    size_t cache_bytes;   /* Default 512 MiB. */
    size_t cache_buffers; /* Default 128. */
    size_t cache_sizes;   /* Distinct sizes, for best fit. Default 64. */
} j2kcuda_pool_options;

/* Fills in the defaults. */
static inline void j2kcuda_pool_options_init(j2kcuda_pool_options *options)
{
    const j2kcuda_pool_options defaults = {sizeof defaults, J2KCUDA_POOL_BEST_FIT, (size_t)512 << 20, 128,
                                           64};
    *options = defaults;
}

/* Makes an empty pool, which the caller releases. `options` may be NULL for the defaults. */
J2KCUDA_API j2kcuda_status j2kcuda_pool_create(j2kcuda_context *context, const j2kcuda_pool_options *options,
                                               j2kcuda_pool **pool, j2kcuda_error *error);

/* Gives up the handle. The pool and its cache go when the last of its buffers has come back. */
J2KCUDA_API void j2kcuda_pool_release(j2kcuda_pool *pool);

/* The pool's context. No reference is added. */
J2KCUDA_API j2kcuda_context *j2kcuda_pool_context(const j2kcuda_pool *pool);

/*
 * Gives a cached buffer, uncleared, or else a new one; the caller releases it. When the device is full, it
 * trims the pool and tries once more before returning J2KCUDA_ERROR_DEVICE_NOMEM.
 */
J2KCUDA_API j2kcuda_status j2kcuda_pool_checkout(j2kcuda_pool *pool, size_t size, j2kcuda_buffer **buffer,
                                                 j2kcuda_error *error);

/* Takes back the deferred buffers whose work has finished, and frees the whole cache. */
J2KCUDA_API j2kcuda_status j2kcuda_pool_trim(j2kcuda_pool *pool, j2kcuda_error *error);

/* A tally now, and the most that each of its two figures has been. */
typedef struct j2kcuda_gauge {
    j2kcuda_tally now;
    j2kcuda_tally peak;
} j2kcuda_gauge;

typedef struct j2kcuda_pool_snapshot {
    j2kcuda_tally limit; /* Of the cache. */
    uint64_t size_limit;
    j2kcuda_gauge cached;
    j2kcuda_gauge deferred;
    uint64_t sizes; /* Distinct sizes in the cache. */
    uint64_t peak_sizes;
    uint64_t holds;      /* Claims of submissions on the pool's buffers, including those never proved. */
    uint64_t evictions;  /* Cached buffers freed to make room. */
    uint64_t rejections; /* Returned buffers freed because the cache could never take them. */
    uint64_t reserved[8];
} j2kcuda_pool_snapshot;

/* Takes a consistent copy of the pool's figures. Works on a quarantined context. */
J2KCUDA_API j2kcuda_status j2kcuda_pool_inspect(j2kcuda_pool *pool, j2kcuda_pool_snapshot *snapshot,
                                                j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
