/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A block is device or pinned memory with up to two kinds of claim on it: its handle, and the holds of
 * submissions. When the last claim goes, it retires to a cache, is freed, or is abandoned.
 */
#ifndef J2KCUDA_RUNTIME_BLOCK_H
#define J2KCUDA_RUNTIME_BLOCK_H

#include "internal.h"

enum j2kcuda_block_kind {
    BLOCK_DEVICE,
    BLOCK_PINNED,
    BLOCK_REGISTERED, /* The caller's host memory, which we have page-locked. */
    BLOCK_VIEW        /* Nothing to free: someone else's memory, or none. */
};

/* What retiring will do. A fate only ever moves down this list. */
enum j2kcuda_fate {
    FATE_CACHE,
    FATE_FREE,
    FATE_GIVEN_UP, /* Pinned memory that its user abandoned. */
    FATE_LOST      /* The GPU may use it for ever. */
};

struct j2kcuda_block {
    j2kcuda_context *context; /* A reference, except while cached. */
    enum j2kcuda_block_kind kind;
    uint64_t address;
    uint8_t *data;
    size_t size;
    size_t capacity;

    /* Guarded by the context's lock. */
    j2kcuda_pool *pool; /* Likewise a reference, or NULL. */
    struct j2kcuda_block *next;
    size_t holds;
    bool released;
    enum j2kcuda_fate fate;
};

struct j2kcuda_buffer {
    struct j2kcuda_block block;
};

struct j2kcuda_pinned {
    struct j2kcuda_block block;
};

struct j2kcuda_pool {
    j2kcuda_context *context;
    atomic_size_t references;

    /* Guarded by the context's lock. */
    struct j2kcuda_cache cache;
    j2kcuda_gauge deferred;
    uint64_t holds;
};

/* block.c */

/* Gives a new or cached block a handle for `size` bytes. */
void j2kcuda_block_hand_out(struct j2kcuda_block *block, size_t size);
j2kcuda_status j2kcuda_block_release(struct j2kcuda_block *block, enum j2kcuda_fate fate,
                                     j2kcuda_error *error);
void j2kcuda_block_hold(struct j2kcuda_block *block);

/* Ends a hold. Without proof that the holder's work is over, the block is lost. */
j2kcuda_status j2kcuda_block_unhold(struct j2kcuda_block *block, bool proved, j2kcuda_error *error);

/* Frees or abandons a list of blocks that nothing claims, carrying on past failures. */
j2kcuda_status j2kcuda_blocks_dispose(struct j2kcuda_block *list, j2kcuda_error *error);

/* Checks that `size` bytes at `offset` lie within `available`. */
j2kcuda_status j2kcuda_check_range(size_t available, size_t offset, size_t size, j2kcuda_error *error);

/* Tells whether two ranges that do not wrap share a byte. */
bool j2kcuda_extents_overlap(j2kcuda_extent first, j2kcuda_extent second);

/* buffer.c */
j2kcuda_status j2kcuda_buffer_view(j2kcuda_context *context, uint64_t address, size_t size,
                                   j2kcuda_buffer **buffer, j2kcuda_error *error);
j2kcuda_status j2kcuda_buffer_dispose(struct j2kcuda_block *block, j2kcuda_error *error);

/* external_host.c */
j2kcuda_status j2kcuda_registered_dispose(struct j2kcuda_block *block, j2kcuda_error *error);

/* pool.c: drops a reference. Accepts NULL. */
j2kcuda_status j2kcuda_pool_unreference(j2kcuda_pool *pool, j2kcuda_error *error);

/* pinned.c: the first needs the lock, and gives the list to dispose of. */
struct j2kcuda_block *j2kcuda_pinned_retire(struct j2kcuda_block *block);
j2kcuda_status j2kcuda_pinned_dispose(struct j2kcuda_block *block, j2kcuda_error *error);

#endif
