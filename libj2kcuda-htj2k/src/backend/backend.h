/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What runs pieces: a GPU or the CPU. An engine has a few lanes, each of which keeps its memory and runs one
 * piece at a time, so that staging, upload and kernels of different pieces overlap.
 */
#ifndef J2KCUDA_BACKEND_BACKEND_H
#define J2KCUDA_BACKEND_BACKEND_H

#include "support/workers.h"
#include "work/piece.h"

#define MAX_LANES 4U
#define RING_SLOTS 8U
#define NO_SLOT UINT32_MAX

/* Part of a piece's upload, from a slot of the ring or from the same offset in the lane's memory. */
struct transfer {
    uint64_t offset, bytes;
    uint32_t slot;
};

struct lane_memory {
    uint8_t *host;
    uint64_t address;
    uint64_t host_bytes, working_bytes;
};

struct engine {
    const struct engine_calls *calls;
    j2kcuda_context *context; /* NULL on the CPU */
    uint32_t lane_count;
    struct unit_shape unit_shape;
};

/*
 * An engine that works in host memory, and is done once it has started, has only `allocate`, `release`,
 * `start` and `destroy`.
 */
struct engine_calls {
    /* Brackets the starting of a batch. `status` and `error` bring in its outcome so far. */
    j2kcuda_status (*begin)(struct engine *engine, bool uses_stream, struct CUstream_st *stream,
                            j2kcuda_error *error);
    j2kcuda_status (*end)(struct engine *engine, j2kcuda_status status, j2kcuda_error *error);

    /* For an idle lane. Allocation takes the two sizes from `memory`, and the lane must have none. */
    j2kcuda_status (*allocate)(struct engine *engine, uint32_t lane, struct lane_memory *memory,
                               j2kcuda_error *error);
    void (*release)(struct engine *engine, uint32_t lane);

    /* The ring is pinned memory that all lanes send from. Release it only when they are idle. */
    j2kcuda_status (*allocate_ring)(struct engine *engine, uint64_t slot_bytes, uint8_t **host,
                                    j2kcuda_error *error);
    void (*release_ring)(struct engine *engine);

    /*
     * All that is staged is sent, in any number of parts, and then the piece is started. The lane is busy
     * until it is finished. A slot must be awaited before it is written. If any of these calls fails, the
     * lane's memory and the ring must be released.
     */
    j2kcuda_status (*await_slot)(struct engine *engine, uint32_t lane, uint32_t slot, j2kcuda_error *error);
    j2kcuda_status (*send)(struct engine *engine, uint32_t lane, const struct transfer *transfer,
                           j2kcuda_error *error);
    j2kcuda_status (*start)(struct engine *engine, uint32_t lane, const struct piece *piece,
                            j2kcuda_error *error);
    bool (*is_done)(struct engine *engine, uint32_t lane);
    j2kcuda_status (*finish)(struct engine *engine, uint32_t lane, j2kcuda_decoder_stats *stats,
                             j2kcuda_error *error);

    void (*destroy)(struct engine *engine);
};

j2kcuda_status j2kcuda_gpu_engine_create(const j2kcuda_decoder_options *options, struct engine **engine,
                                         j2kcuda_error *error);

/* `workers` must outlive it. */
j2kcuda_status j2kcuda_cpu_engine_create(struct workers *workers, uint32_t threads, struct engine **engine,
                                         j2kcuda_error *error);

#endif
