/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "stretch.h"

#include "levels.h"

#include <math.h>

enum {
    STRETCHED_DEPTH = 8
};

struct stretch {
    const j2kcuda_channel *channels;
    uint32_t count; /* of channels, less one that is taken for opacity */
    double least, greatest;
};

static void widen_range(void *user, double *levels)
{
    struct stretch *stretch = user;
    for (uint32_t c = 0; c < stretch->count; c++) {
        if (channel_is_opacity(&stretch->channels[c]) || !isfinite(levels[c]))
            continue;
        stretch->least = levels[c] < stretch->least ? levels[c] : stretch->least;
        stretch->greatest = levels[c] > stretch->greatest ? levels[c] : stretch->greatest;
    }
}

static void apply_range(void *user, double *levels)
{
    const struct stretch *stretch = user;
    for (uint32_t c = 0; c < stretch->count; c++)
        if (!channel_is_opacity(&stretch->channels[c]))
            levels[c] = (levels[c] - stretch->least) / (stretch->greatest - stretch->least);
}

bool stretch_picture(struct picture *picture, bool guesses_alpha)
{
    struct stretch stretch = {.channels = picture->channels,
                              .count = guesses_alpha && picture_has_alpha(picture)
                                           ? picture_colours(picture)
                                           : picture->shape.channel_count,
                              .least = INFINITY,
                              .greatest = -INFINITY};
    if (!levels_visit(picture, widen_range, &stretch))
        return false;
    /* A picture of one value has no range of its own, and keeps its shade. */
    if (stretch.least >= stretch.greatest) {
        stretch.least = 0;
        stretch.greatest = 1;
    }
    return levels_redraw(picture, picture->model, STRETCHED_DEPTH, apply_range, &stretch);
}
