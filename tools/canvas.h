/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Pinned memory for a batch's pictures, which the GPU writes directly and every batch uses again. A zeroed
 * canvas has no room.
 */
#ifndef J2KCUDA_TOOLS_CANVAS_H
#define J2KCUDA_TOOLS_CANVAS_H

#include "room.h"

#include <j2kcuda/runtime.h>

struct canvas {
    j2kcuda_pinned *block;
    size_t used;
    bool is_in_doubt; /* the GPU may still write it */
};

/* Each picture takes room_for() its bytes. Without the memory there is no room, which costs only speed. */
void canvas_open(struct canvas *canvas, j2kcuda_context *context, size_t room);

/* Uncleared memory for a picture, or NULL if there is no room. */
uint8_t *canvas_take(struct canvas *canvas, size_t bytes);

/* Takes the error of a failed call that decoded into the canvas. */
void canvas_note_failure(struct canvas *canvas, const j2kcuda_error *error);

/* Takes back all its pictures. */
void canvas_clear(struct canvas *canvas);

void canvas_close(struct canvas *canvas);

#endif
