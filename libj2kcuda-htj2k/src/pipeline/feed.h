/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* One thread's way into the pipeline. It packs plans into pieces, and starts each in a slot. */
#ifndef J2KCUDA_PIPELINE_FEED_H
#define J2KCUDA_PIPELINE_FEED_H

#include "pipeline/pipeline.h"

struct feed {
    struct pipeline *pipeline;
    struct client *client;
    struct stream_link link;
    struct piece piece;
    struct cost cost;
};

/* Whether a piece of this cost, gaps included, takes no more than `most`. */
bool j2kcuda_cost_fits(struct cost cost, struct memory_sizes most);

/*
 * If `uses_stream`, destinations are written after the work on `stream`, and its later work waits for them.
 */
j2kcuda_status j2kcuda_feed_open(struct feed *feed, struct pipeline *pipeline, struct client *client,
                                 bool uses_stream, struct CUstream_st *stream, j2kcuda_error *error);

/*
 * Adds the plans of a slice, which fit the pipeline's bounds. Between two flushes, plans must come in order
 * from one array, in which they are moved up to close any gaps.
 */
j2kcuda_status j2kcuda_feed_add(struct feed *feed, struct plan *plans, size_t count, struct cost cost,
                                j2kcuda_error *error);

/* Starts what has been added. The plans, and the bytes that they name, are then no longer needed. */
j2kcuda_status j2kcuda_feed_flush(struct feed *feed, j2kcuda_error *error);

/* Ends a feed that has opened. `status` and `error` bring in the outcome so far. */
j2kcuda_status j2kcuda_feed_close(struct feed *feed, j2kcuda_status status, j2kcuda_error *error);

#endif
