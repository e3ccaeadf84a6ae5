/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "canvas.h"

void canvas_open(struct canvas *canvas, j2kcuda_context *context, size_t room)
{
    *canvas = (struct canvas){0};
    (void)j2kcuda_pinned_checkout(context, room_for(room), &canvas->block, NULL);
}

uint8_t *canvas_take(struct canvas *canvas, size_t bytes)
{
    if (!canvas->block || canvas->is_in_doubt || bytes > j2kcuda_pinned_size(canvas->block) - canvas->used)
        return NULL;
    uint8_t *pixels = (uint8_t *)j2kcuda_pinned_data(canvas->block) + canvas->used;
    canvas->used += room_for(bytes);
    return pixels;
}

void canvas_note_failure(struct canvas *canvas, const j2kcuda_error *error)
{
    canvas->is_in_doubt |= error->work_in_flight;
}

void canvas_clear(struct canvas *canvas)
{
    canvas->used = 0;
}

void canvas_close(struct canvas *canvas)
{
    if (canvas->is_in_doubt)
        j2kcuda_pinned_abandon(canvas->block);
    else
        j2kcuda_pinned_release(canvas->block);
    *canvas = (struct canvas){0};
}
