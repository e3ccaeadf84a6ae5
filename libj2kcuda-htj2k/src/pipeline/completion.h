/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What remains to be done once a piece has run. Its plans are gone by then, so it keeps this list. */
#ifndef J2KCUDA_PIPELINE_COMPLETION_H
#define J2KCUDA_PIPELINE_COMPLETION_H

#include "support/workers.h"
#include "work/piece.h"

/* Whoever a piece runs for. Any thread may make these calls. */
struct client {
    void (*job_failed)(struct client *client, struct plan_tag tag, const j2kcuda_error *error);
    void (*backend_failed)(struct client *client, struct plan_tag tag, const j2kcuda_error *error);
};

struct completions {
    struct completion *items;
    size_t count;
};

/* Writes the list into the piece's host memory. */
struct completions j2kcuda_list_completions(const struct piece *piece);

/* After a piece has run: copies staged pixels to their destinations, and reports the blocks that failed. */
void j2kcuda_complete(const struct completions *completions, struct workers *workers, struct client *client);

/* After the backend has failed a piece. */
void j2kcuda_abandon(const struct completions *completions, struct client *client,
                     const j2kcuda_error *error);

#endif
