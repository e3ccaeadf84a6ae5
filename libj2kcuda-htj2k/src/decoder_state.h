/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a decoder and its batches hold, and the calls between the files that make up the pipeline. */
#ifndef J2KCUDA_DECODER_STATE_H
#define J2KCUDA_DECODER_STATE_H

#include "backend/backend.h"

#include <pthread.h>
#include <sys/types.h>

/* A piece stops growing here, so that the GPU can work on it while the next is staged. */
#define PIECE_UPLOAD_BYTES ((uint64_t)64 << 20)

struct outcome {
    j2kcuda_status status;
    j2kcuda_error *error; /* NULL on success, or if there was no memory for it */
};

struct j2kcuda_batch {
    j2kcuda_decoder *decoder;
    j2kcuda_batch *next_spare;
    j2kcuda_status gpu_status; /* of the first piece that the GPU failed */
    j2kcuda_error gpu_error;
    size_t count, capacity;
    struct outcome outcomes[];
};

/* What remains to be done for one plan, or for some rows of staged pixels, once its piece has run. */
struct loose_end {
    size_t image;
    uint32_t tile;
    const struct block_status *statuses;
    size_t status_count, first_failure;
    struct pixel_copy copy; /* with its offset in the lane's host memory */
};

struct lane {
    struct lane_memory memory;
    j2kcuda_batch *batch; /* NULL while it is idle */
    uint64_t serial;      /* of its piece */
    struct arena arena;
    struct loose_end *loose_ends;
    size_t loose_end_count;
};

/* One thread's memory, by how long it is needed. */
struct thread_memory {
    /* Two of each, since one window is planned while the last is staged. */
    _Alignas(64) struct arena images[2];
    struct arena plans[2];
    struct arena tile;
};

struct j2kcuda_decoder {
    pthread_mutex_t lock;
    size_t references; /* the caller's, and one for each batch */
    pid_t process;
    j2kcuda_decoder_options options; /* with the defaults filled in */
    struct workers *workers;
    struct thread_memory *threads;
    struct engine *engine;
    struct lane lanes[MAX_LANES];
    uint8_t *ring; /* `options.cache_bytes` of pinned memory, or NULL until it is needed */
    uint32_t next_slot;
    bool ring_was_refused; /* since memory was last freed */
    uint64_t pieces_started;
    j2kcuda_batch *spare_batches;
    j2kcuda_decoder_stats stats;
};

/* Fails in a forked child. */
j2kcuda_status j2kcuda_decoder_check_process(const j2kcuda_decoder *decoder, j2kcuda_error *error);

/* Takes the decoder's lock, unless this is a forked child. */
j2kcuda_status j2kcuda_decoder_lock(j2kcuda_decoder *decoder, j2kcuda_error *error);

/* Gives up the lock, and with it a reference if `release` is set. */
void j2kcuda_decoder_unlock(j2kcuda_decoder *decoder, bool release);

/* The rest are called with the lock held. */

/* Keeps an image's first failure, which replaces PARTIAL. `error` may be NULL. */
void j2kcuda_batch_note(j2kcuda_batch *batch, size_t image, j2kcuda_status status,
                        const j2kcuda_error *error);

static inline bool is_failure(j2kcuda_status status)
{
    return status != J2KCUDA_OK && status != J2KCUDA_PARTIAL;
}

/* Parses the requests and starts all their pieces. Only a failure that is no one image's is returned. */
j2kcuda_status j2kcuda_start_requests(j2kcuda_batch *batch, const j2kcuda_request *requests,
                                      j2kcuda_error *error);

/* Whether a planned slice is within the bounds on memory, as a piece by itself. */
bool j2kcuda_slice_fits(const j2kcuda_decoder *decoder, const struct slice *slice);

/* Starts planned slices, as however many pieces they need. */
j2kcuda_status j2kcuda_start_slices(j2kcuda_batch *batch, struct slice **slices, size_t count,
                                    j2kcuda_error *error);

/* Writes a piece to its lane's memory or the ring, and sends it. */
j2kcuda_status j2kcuda_stage_piece(j2kcuda_decoder *decoder, uint32_t lane, const struct piece *piece,
                                   j2kcuda_error *error);

bool j2kcuda_lanes_are_idle(const j2kcuda_decoder *decoder);

/*
 * Finds an idle lane with room for the piece, and sets the piece's memory. It may have to finish other
 * pieces.
 */
j2kcuda_status j2kcuda_claim_lane(j2kcuda_decoder *decoder, struct piece *piece, uint32_t *index,
                                  j2kcuda_error *error);

/* Waits for a lane's piece, if it has one, and gives the results to the piece's batch. */
void j2kcuda_finish_lane(j2kcuda_decoder *decoder, uint32_t index);

/* Frees an idle lane's memory. */
void j2kcuda_empty_lane(j2kcuda_decoder *decoder, uint32_t index);

/* Allocates the ring, unless there is one. It only adds speed, so a lack of memory just leaves it NULL. */
j2kcuda_status j2kcuda_claim_ring(j2kcuda_decoder *decoder, j2kcuda_error *error);

/* Frees the ring, if there is one, after finishing all pieces. */
void j2kcuda_empty_ring(j2kcuda_decoder *decoder);

static inline uint64_t ring_slot_bytes(const j2kcuda_decoder *decoder)
{
    return decoder->options.cache_bytes / RING_SLOTS;
}

/* A lane's even share of the bounds on memory. */
static inline uint64_t lane_working_bytes(const j2kcuda_decoder *decoder)
{
    return decoder->options.working_bytes / decoder->engine->lane_count;
}

static inline uint64_t lane_staging_bytes(const j2kcuda_decoder *decoder)
{
    return (decoder->options.staging_bytes - decoder->options.cache_bytes) / decoder->engine->lane_count;
}

#endif
