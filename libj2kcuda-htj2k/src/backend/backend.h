/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What runs pieces: a GPU or the CPU. A backend has a few slots, each of which keeps its memory and runs one
 * piece at a time, so that staging, upload and kernels of different pieces overlap. One thread at a time may
 * use a slot.
 */
#ifndef J2KCUDA_BACKEND_BACKEND_H
#define J2KCUDA_BACKEND_BACKEND_H

#include "work/piece.h"

#include <j2kcuda/runtime.h>

#define MAX_SLOTS 8U

struct slot_memory {
    uint8_t *host;
    uint64_t address;
    uint64_t host_bytes, working_bytes;
};

/* Memory outside the slots, for what stays from piece to piece. */
struct slab_memory {
    j2kcuda_buffer *buffer; /* NULL on the CPU */
    uint64_t address;
};

/* What ties one thread's pieces to the caller's stream, from the start of a batch's submission to its end. */
struct stream_link {
    j2kcuda_scope scope;
    j2kcuda_bridge bridge;
};

/* What the GPU did for a piece. */
struct piece_report {
    uint64_t launches;
    uint64_t upload_ns, blocks_ns, wavelet_ns, download_ns;
};

struct backend {
    const struct backend_calls *calls;
    j2kcuda_context *context; /* NULL on the CPU */
    uint32_t slot_count;
    struct unit_shape unit_shape;
    bool has_own_states; /* for each thread, so a piece needs none for each block */
};

/*
 * A backend that works in host memory, and is done once it has started, lacks `link`, `unlink`, `send`,
 * `is_done` and `finish`.
 */
struct backend_calls {
    /* `status` and `error` bring in the outcome of what was done in between. */
    j2kcuda_status (*link)(struct backend *backend, bool uses_stream, struct CUstream_st *stream,
                           struct stream_link *link, j2kcuda_error *error);
    j2kcuda_status (*unlink)(struct stream_link *link, j2kcuda_status status, j2kcuda_error *error);

    /* For an idle slot. Allocation takes the two sizes from `memory`, and the slot must have none. */
    j2kcuda_status (*allocate)(struct backend *backend, uint32_t slot, struct slot_memory *memory,
                               j2kcuda_error *error);
    void (*release)(struct backend *backend, uint32_t slot);

    /*
     * All that is staged is sent, in any number of parts, and then the piece is started. The slot is busy
     * until it is finished. If any of these calls fails, the slot's memory must be released.
     */
    j2kcuda_status (*send)(struct backend *backend, uint32_t slot, uint64_t offset, uint64_t bytes,
                           j2kcuda_error *error);
    j2kcuda_status (*start)(struct backend *backend, uint32_t slot, const struct piece *piece,
                            struct stream_link *link, j2kcuda_error *error);
    bool (*is_done)(struct backend *backend, uint32_t slot);
    j2kcuda_status (*finish)(struct backend *backend, uint32_t slot, struct piece_report *report,
                             j2kcuda_error *error);

    /* Any threads may store into a slab at once. The bytes are there on return. */
    j2kcuda_status (*allocate_slab)(struct backend *backend, uint64_t bytes, struct slab_memory *slab,
                                    j2kcuda_error *error);
    j2kcuda_status (*store)(struct backend *backend, struct slab_memory slab, uint64_t offset,
                            const uint8_t *bytes, size_t length, j2kcuda_error *error);
    void (*release_slab)(struct slab_memory slab);

    void (*destroy)(struct backend *backend);
};

#endif
