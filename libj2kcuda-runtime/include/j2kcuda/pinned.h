/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Page-locked host memory, which asynchronous copies need. Each context has one pool of it, charged to the
 * host budget. Any thread may use the pool or a block at any time, up to the block's release.
 * <j2kcuda/runtime.h> lists the statuses and rules that all calls share.
 *
 * A block is active (checked out, or held by a submission), cached, or uncertain (the GPU may still use it).
 * Uncertain blocks stay charged, and once there is one every checkout returns J2KCUDA_ERROR_POISONED.
 */
#ifndef J2KCUDA_PINNED_H
#define J2KCUDA_PINNED_H

#include <j2kcuda/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_pinned j2kcuda_pinned;

/*
 * Gives the smallest cached block that fits, uncleared, or else a new one. The caller releases it, and may
 * keep it through any number of submissions first. Size 0 is J2KCUDA_ERROR_INVALID_ARGUMENT. Before returning
 * J2KCUDA_ERROR_HOST_LIMIT or J2KCUDA_ERROR_HOST_NOMEM it frees the cache and tries once more.
 */
J2KCUDA_API j2kcuda_status j2kcuda_pinned_checkout(j2kcuda_context *context, size_t size,
                                                   j2kcuda_pinned **block, j2kcuda_error *error);

/*
 * Makes a block of memory that is page-locked already, such as a framework's pinned tensor. The range must
 * lie within one allocation; anything else, ordinary memory included, is J2KCUDA_ERROR_INVALID_ARGUMENT. The
 * caller releases the block, which is no part of the pool or the budget. The memory is never freed here: keep
 * it until the submissions that use it are proved complete.
 */
J2KCUDA_API j2kcuda_status j2kcuda_pinned_wrap(j2kcuda_context *context, void *data, size_t size,
                                               j2kcuda_pinned **block, j2kcuda_error *error);

/*
 * Likewise for ordinary, writable memory, which stays page-locked until the block is released and no
 * submission holds it. Keep the memory until then, and for good if the context is quarantined first. Locking
 * takes longer than one copy and may stall the device, so it pays for memory that is used many times. The
 * driver refuses a range that overlaps one which is registered already.
 */
J2KCUDA_API j2kcuda_status j2kcuda_pinned_register(j2kcuda_context *context, void *data, size_t size,
                                                   j2kcuda_pinned **block, j2kcuda_error *error);

/*
 * Tells whether kernels of this context can read and write `size` bytes of host memory at the address that
 * the host uses for them. That is so for a range within one ordinary page-locked allocation. `known` is as
 * for j2kcuda_external_check().
 */
J2KCUDA_API j2kcuda_status j2kcuda_pinned_is_reachable(j2kcuda_context *context, const void *data,
                                                       size_t size, j2kcuda_extent *known, bool *is_reachable,
                                                       j2kcuda_error *error);

/* Gives up the handle. A block of the pool goes back to the cache once no submission holds it. */
J2KCUDA_API void j2kcuda_pinned_release(j2kcuda_pinned *block);

/*
 * Gives up the handle and bypasses the cache: the block is freed now or, if held, when its last holder ends.
 * Returns the failure of that free, after which the block is uncertain.
 */
J2KCUDA_API j2kcuda_status j2kcuda_pinned_free(j2kcuda_pinned *block, j2kcuda_error *error);

/*
 * Gives up the handle and makes the block uncertain. Use it after passing the memory to the driver yourself,
 * if you cannot tell that the driver is done with it. It is freed only when a healthy context is torn down.
 * A registered block stays locked for good.
 */
J2KCUDA_API void j2kcuda_pinned_abandon(j2kcuda_pinned *block);

/* The memory; the size asked for, which bounds copies; and the size allocated. */
J2KCUDA_API void *j2kcuda_pinned_data(const j2kcuda_pinned *block);
J2KCUDA_API size_t j2kcuda_pinned_size(const j2kcuda_pinned *block);
J2KCUDA_API size_t j2kcuda_pinned_capacity(const j2kcuda_pinned *block);

/* Frees every cached block. */
J2KCUDA_API j2kcuda_status j2kcuda_pinned_trim(j2kcuda_context *context, j2kcuda_error *error);

typedef struct j2kcuda_pinned_snapshot {
    j2kcuda_tally limit; /* Of the cache. */
    j2kcuda_gauge active;
    j2kcuda_gauge cached;
    j2kcuda_gauge uncertain;
    j2kcuda_gauge total;
    uint64_t evictions;            /* Cached blocks freed to make room. */
    uint64_t rejections;           /* Returned blocks freed because the cache could never take them. */
    uint64_t bookkeeping_failures; /* Times that the pool and the budget disagreed. */
    uint64_t reserved[8];
} j2kcuda_pinned_snapshot;

/* Takes a consistent copy of the pool's figures. Works on a quarantined context. */
J2KCUDA_API j2kcuda_status j2kcuda_pinned_inspect(j2kcuda_context *context, j2kcuda_pinned_snapshot *snapshot,
                                                  j2kcuda_error *error);

/*
 * Compares the pool's bytes with the budget's pinned total. A difference is J2KCUDA_ERROR_INTERNAL and
 * poisons the budget. Works on a quarantined context.
 */
J2KCUDA_API j2kcuda_status j2kcuda_pinned_audit(j2kcuda_context *context, j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
