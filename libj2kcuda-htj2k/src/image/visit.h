/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* One thread's use of a tile's index, which is made or extended for it and cannot change meanwhile. */
#ifndef J2KCUDA_IMAGE_VISIT_H
#define J2KCUDA_IMAGE_VISIT_H

#include "codestream/limits.h"
#include "image/image.h"

struct visit {
    struct image *image;
    uint32_t tile;
    const struct tile_need *need;
    struct limits *limits;
    bool is_first;   /* of its request to this tile, and so the one that is charged */
    bool is_only;    /* no later one is likely, so the request has no more use for the index */
    bool is_passing; /* it wants an index of its own, even if the image keeps them */
    /* It wants the index that plain bytes would get. Entering sets this if the tile turns out to need that.
     */
    bool shuns_length_markers;
    struct index_tools tools;

    const struct tile_index *index; /* set by entering */
    struct kept_tile *held;
};

/* Returns OK or PARTIAL with an index that serves the need, or a failure. Leave the tile in either case. */
j2kcuda_status j2kcuda_enter_tile(struct visit *visit, j2kcuda_error *error);
void j2kcuda_leave_tile(struct visit *visit);

#endif
