/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The host memory in which one thread's batch is planned. A decoder has one for each thread that submits. */
#ifndef J2KCUDA_DECODE_WORKSPACE_H
#define J2KCUDA_DECODE_WORKSPACE_H

#include "decode/pattern.h"
#include "support/arena.h"
#include "support/basics.h"

/* One worker's memory, by how long it is needed. */
struct worker_memory {
    _Alignas(64) struct arena images; /* until the requests that were opened together are all planned */
    struct arena plans[2];            /* until they are staged, which is while the next are made */
    struct pattern patterns[2][3];    /* in those */
    struct arena scratch, buffers;    /* for one plan */
    uint64_t packets_read;
};

struct workspace {
    struct workspace *next; /* among those not in use */
    struct heap heap;
    uint64_t reader_capacity; /* for each worker */
    uint32_t worker_count;
    struct worker_memory workers[];
};

/* NULL if there is no memory. */
struct workspace *j2kcuda_workspace_create(uint32_t worker_count, uint64_t limit, struct usage *usage);
void j2kcuda_workspace_destroy(struct workspace *workspace);

/* Gives all that it holds back to its heap, so that the whole of its limit is to be had. */
void j2kcuda_workspace_empty(struct workspace *workspace);

/* Empties it, and frees the memory too. */
void j2kcuda_workspace_shrink(struct workspace *workspace);

/* After a batch: prepares for the same batch with its tasks shared out in any other way. */
void j2kcuda_workspace_settle(struct workspace *workspace);

/* The packets that its workers have read since the last call. */
uint64_t j2kcuda_workspace_take_packets(struct workspace *workspace);

#endif
