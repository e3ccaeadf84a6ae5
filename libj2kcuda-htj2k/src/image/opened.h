/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The image behind a caller's handle, with memory of its own and the facts that decoding has no use for. */
#ifndef J2KCUDA_IMAGE_OPENED_H
#define J2KCUDA_IMAGE_OPENED_H

#include "image/image.h"

struct j2kcuda_image {
    struct image image;
    _Atomic size_t references;
    void (*close)(void *user);
    struct usage usage;
    struct heap heap;
    struct arena arena;
    j2kcuda_comment *comments;
    size_t comment_count;
    struct box_list boxes;
};

/* The options are checked. */
j2kcuda_status j2kcuda_opened_create(const j2kcuda_image_options *options, j2kcuda_image **opened,
                                     j2kcuda_error *error);
void j2kcuda_opened_destroy(j2kcuda_image *opened);

#endif
