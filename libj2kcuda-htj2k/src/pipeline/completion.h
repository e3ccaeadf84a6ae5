/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What remains to be done once a piece has run. Its plans are gone by then, so it keeps this list. */
#ifndef J2KCUDA_PIPELINE_COMPLETION_H
#define J2KCUDA_PIPELINE_COMPLETION_H

#include "support/workers.h"
#include "work/piece.h"

/* What takes coded blocks out of a piece, whose memory is used again after the call. */
struct collector {
    void (*collect)(struct collector *collector, const struct coded_plan *plans, size_t count);
};

/* Whoever a piece runs for. Any thread may make these calls. */
struct client {
    void (*job_failed)(struct client *client, struct plan_tag tag, const j2kcuda_error *error);
    void (*backend_failed)(struct client *client, struct plan_tag tag, const j2kcuda_error *error);
    struct collector *collector; /* if its plans code blocks */
};

struct completions {
    struct completion *items;
    size_t count;
    const struct coded_plan *coded_plans;
    size_t coded_plan_count;
};

/* Writes the list into the piece's host memory. */
struct completions j2kcuda_list_completions(const struct piece *piece);

/*
 * After a piece has run: copies staged pixels to their destinations, reports the blocks that failed, and
 * hands coded blocks over.
 */
void j2kcuda_complete(const struct completions *completions, struct workers *workers, struct client *client);

/* After the backend has failed a piece. */
void j2kcuda_abandon(const struct completions *completions, struct client *client,
                     const j2kcuda_error *error);

#endif
