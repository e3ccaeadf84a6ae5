/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A window is the slices that are planned together, a tile to a task, and then started together. */
#ifndef J2KCUDA_WINDOW_H
#define J2KCUDA_WINDOW_H

#include "decoder_state.h"

#define WINDOW_SLICES 512U

struct window {
    j2kcuda_batch *batch;
    uint32_t side;       /* which of the threads' arenas its plans are in */
    uint32_t image_side; /* and its images */
    struct slice *slices[WINDOW_SLICES];
    size_t slice_count, plan_count;
    struct plan *plans;
    _Atomic(const struct plan *) failed_plan; /* any that has failed, or NULL */
    struct unit_shape shape;
};

/* The window must not be full. */
void j2kcuda_window_add(struct window *window, struct slice *slice);
bool j2kcuda_window_is_full(const struct window *window);

/* Background planning is the workers' background loop, and must be finished as such. */
j2kcuda_status j2kcuda_window_plan(struct window *window, bool in_background, j2kcuda_error *error);

/* Gives a planned window's failures to their images, starts the other slices, and empties it. */
j2kcuda_status j2kcuda_window_start(struct window *window, j2kcuda_error *error);

/* Drops its slices and plans. */
void j2kcuda_window_empty(struct window *window);

/* A copy of `error` for a task's result, or NULL on success or if there is no memory. */
static inline const j2kcuda_error *keep_error(struct arena *arena, j2kcuda_status status,
                                              const j2kcuda_error *error)
{
    j2kcuda_error *copy = status == J2KCUDA_OK ? NULL : ARENA_NEW(arena, j2kcuda_error, 1);
    if (copy)
        *copy = *error;
    return copy;
}

#endif
