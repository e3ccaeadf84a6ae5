/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From the options and one file's headers to the request that its output needs. Failures are reported. */
#ifndef J2KCUDA_TOOLS_PLAN_H
#define J2KCUDA_TOOLS_PLAN_H

#include "input.h"
#include "options.h"

struct plan {
    j2kcuda_request request; /* with no destination */
    struct picture picture;  /* what it will store, with no pixels */
    uint32_t *order;         /* owns request.channels, unless the user chose them */
    bool drops_signs;        /* no type holds all the channels, so the request is for their bare bits */
};

/* --fit halves the size at most `most_reduce` times. Call plan_free() either way. */
bool plan_make(struct plan *plan, const struct options *options, const struct input *input,
               uint32_t most_reduce);

/* Makes the decoded pixels what the picture's channels say. */
void plan_restore_signs(const struct plan *plan);

/* Frees the picture too. Accepts a zeroed plan. */
void plan_free(struct plan *plan);

#endif
