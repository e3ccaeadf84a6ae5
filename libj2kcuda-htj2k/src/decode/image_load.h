/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Makes opened images resident. All threads load small images, or the tiles of a large one. The caller then
 * does whatever is left by itself, and only that verdict counts, so it does not depend on the threads'
 * timing.
 */
#ifndef J2KCUDA_DECODE_IMAGE_LOAD_H
#define J2KCUDA_DECODE_IMAGE_LOAD_H

#include "decode/workspace.h"
#include "pipeline/shelf.h"

#include <j2kcuda/decoder.h>

struct loader {
    const j2kcuda_decoder_options *options; /* with the defaults filled in */
    struct pipeline *pipeline;
    struct workspace *workspace;
    struct shelf *shelf;
};

/* Gives the results of j2kcuda_decoder_make_resident(). */
j2kcuda_status j2kcuda_load_images(const struct loader *loader, j2kcuda_image *const *images, size_t count,
                                   j2kcuda_status *statuses, j2kcuda_error *error);

#endif
