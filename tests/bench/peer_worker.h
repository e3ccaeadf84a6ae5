/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* One host thread's use of nvJPEG2000. The context must be current. Failures are left in `failure`. */
#ifndef J2KCUDA_BENCH_PEER_WORKER_H
#define J2KCUDA_BENCH_PEER_WORKER_H

#include "nvjpeg2k.h"
#include "workload.h"

enum {
    PEER_MAX_DEPTH = 8
};

/* An image or a tile in flight, on a stream of its own. */
struct peer_lane {
    struct nv_state *state;
    struct nv_parsed *parsed;
    struct nv_params *params;
    j2kcuda_stream *stream;
    j2kcuda_buffer *pixels;
    size_t file; /* whose image was last sent to `pixels` */
};

/* Set the first three fields and zero the rest. */
struct peer_worker {
    const struct nvjpeg2k *nv;
    const struct workload *workload;
    j2kcuda_context *context;

    struct peer_lane lanes[PEER_MAX_DEPTH];
    uint32_t ready;      /* lanes made and warmed up */
    const char *failure; /* the first step that failed */
    int32_t failure_code;
};

/* Makes `depth` lanes ready. */
bool peer_worker_grow(struct peer_worker *worker, uint32_t depth);
void peer_worker_close(struct peer_worker *worker);

/* Waits for a lane, and starts a whole image on it. */
bool peer_worker_start(struct peer_worker *worker, uint32_t lane, size_t file);

/* Decodes an image into the first lane's pixels, dealing its tiles to `depth` idle lanes, and waits. */
bool peer_worker_decode_tiles(struct peer_worker *worker, uint32_t depth, size_t file);

/* Waits for the first `depth` lanes. */
bool peer_worker_drain(struct peer_worker *worker, uint32_t depth);

#endif
