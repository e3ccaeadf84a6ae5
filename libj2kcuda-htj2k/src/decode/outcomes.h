/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What became of a batch's images. Any thread may note something. */
#ifndef J2KCUDA_DECODE_OUTCOMES_H
#define J2KCUDA_DECODE_OUTCOMES_H

#include "pipeline/completion.h"
#include "support/arena.h"

/*
 * A later kind replaces an earlier, and of one kind the first stays. So an image's status does not depend on
 * whether its pieces ran before or after its other slices were planned.
 */
enum finding {
    FOUND_NOTHING,
    FOUND_PARTIAL_IN_A_PIECE,
    FOUND_PARTIAL_IN_PLANNING,
    FOUND_IN_A_PIECE,
    FOUND_IN_PLANNING
};

struct outcome {
    bool is_put_off; /* only the submitting thread uses this */
    enum finding finding;
    j2kcuda_status status;
    const j2kcuda_error *error; /* NULL on success, or if there was no memory for it */
};

struct outcomes {
    struct client client;
    pthread_mutex_t lock;
    struct arena *arena;
    struct outcome *images;
    size_t count;
    j2kcuda_error backend_error; /* of the first piece that the backend failed */
};

j2kcuda_status j2kcuda_outcomes_init(struct outcomes *outcomes, size_t count, struct arena *arena,
                                     j2kcuda_error *error);

/* Notes what planning found: PARTIAL or a failure. `error` may be NULL. */
void j2kcuda_note_outcome(struct outcomes *outcomes, size_t image, j2kcuda_status status,
                          const j2kcuda_error *error);

/* Notes a failure that a piece's results have shown. */
void j2kcuda_note_late_failure(struct outcomes *outcomes, size_t image, const j2kcuda_error *error);

bool j2kcuda_has_failed(struct outcomes *outcomes, size_t image);

/* Gives the results of j2kcuda_batch_finish(), once no piece is left. */
j2kcuda_status j2kcuda_report_outcomes(const struct outcomes *outcomes, j2kcuda_status *statuses,
                                       j2kcuda_error *errors, j2kcuda_error *error);

#endif
