/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A picture's pixels as levels: numbers that run from 0 to 1 over an integer channel's range, with opacity
 * that is not premultiplied. A float is its own level. Failures are reported.
 */
#ifndef J2KCUDA_TOOLS_LEVELS_H
#define J2KCUDA_TOOLS_LEVELS_H

#include "picture.h"

/* Gets the levels of one pixel, which it may change. */
typedef void pixel_function(void *user, double *levels);

/* Calls `function` for each pixel. */
bool levels_visit(const struct picture *picture, pixel_function *function, void *user);

/*
 * Replaces each pixel with what `function` makes of it, in unsigned samples of `depth` bits, which is at most
 * 16. The result has `model`, with no more colours than before; `function` leaves them in the first levels.
 */
bool levels_redraw(struct picture *picture, j2kcuda_colour_model model, uint32_t depth,
                   pixel_function *function, void *user);

/* The nearest level from 0 to 1; 0 for a NaN. */
static inline double level_clipped(double level)
{
    if (level >= 1)
        return 1;
    return level > 0 ? level : 0;
}

#endif
