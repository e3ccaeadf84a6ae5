/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A backend's slots, shared between threads and kept within the bounds on memory.
 *
 *     idle --claim--> in hand --let run--> running --claim or wait--> in hand --put back--> idle
 *
 * The lock guards only those changes. A thread fills, waits for or reallocates a slot while it has it in
 * hand, and never waits for one slot while it has another.
 */
#ifndef J2KCUDA_PIPELINE_PIPELINE_H
#define J2KCUDA_PIPELINE_PIPELINE_H

#include <pthread.h>

#include "backend/backend.h"
#include "pipeline/completion.h"

enum slot_state {
    SLOT_IDLE,
    SLOT_IN_HAND,
    SLOT_RUNNING
};

struct memory_sizes {
    uint64_t host_bytes, working_bytes;
};

struct slot {
    uint32_t number;
    enum slot_state state;
    struct client *client; /* of its piece, until that is complete */
    uint64_t serial;       /* of its piece */
    struct slot_memory memory;
    struct memory_sizes sizes, last_sizes; /* what it is charged for, and what it had before that */
    struct completions completions;
};

struct pipeline_counts {
    _Atomic uint64_t blocks, staged_bytes, fetched_bytes, delivered_bytes, launches;
    _Atomic uint64_t stage_ns, launch_ns, wait_ns;
    _Atomic uint64_t upload_ns, blocks_ns, wavelet_ns, download_ns;
};

struct pipeline {
    struct backend *backend;
    struct workers *workers;
    struct memory_sizes bounds, share; /* for all slots, and a slot's even part of that */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct slot slots[MAX_SLOTS];
    uint64_t pieces_started;
    struct memory_sizes peak;

    struct pipeline_counts counts;
};

/* The pipeline takes the backend over. */
void j2kcuda_pipeline_init(struct pipeline *pipeline, struct backend *backend, struct workers *workers,
                           struct memory_sizes bounds);
void j2kcuda_pipeline_destroy(struct pipeline *pipeline);

/* Takes a slot in hand with at least this much memory, which is within the bounds. It may have to wait. */
j2kcuda_status j2kcuda_claim_slot(struct pipeline *pipeline, struct memory_sizes needed, struct slot **slot,
                                  j2kcuda_error *error);

/* These end a claim: after the slot's piece has started, or after a failure, which frees its memory. */
void j2kcuda_let_slot_run(struct pipeline *pipeline, struct slot *slot, struct client *client);
void j2kcuda_give_up_slot(struct pipeline *pipeline, struct slot *slot);

/* Whether no piece is waiting to be completed. */
bool j2kcuda_pipeline_is_idle(struct pipeline *pipeline);

/* Whether the client's pieces have all run, so that waiting for them would be brief. */
bool j2kcuda_pipeline_is_done(struct pipeline *pipeline, const struct client *client);

/* Waits for the client's pieces, and completes them. */
void j2kcuda_pipeline_wait(struct pipeline *pipeline, const struct client *client);

/* The same for all pieces that have been started. */
void j2kcuda_pipeline_drain(struct pipeline *pipeline);

/* The same for the oldest pieces, until fewer than this many are running. */
void j2kcuda_pipeline_wait_below(struct pipeline *pipeline, uint32_t most_running);

/* Waits for each slot's piece, and frees the slot's memory. */
void j2kcuda_pipeline_empty(struct pipeline *pipeline);

void j2kcuda_pipeline_memory(struct pipeline *pipeline, struct memory_sizes *now, struct memory_sizes *peak);

#endif
