/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A slice is a rectangle of a request's output that fits a slot. It is decoded like a region, so any image
 * can be decoded in bounded memory. Slices are cut one at a time, in bands from the top. They are made of
 * whole tiles if one fits. If not, each tile is cut in turn, so that only its index has to be kept.
 */
#ifndef J2KCUDA_DECODE_SLICE_H
#define J2KCUDA_DECODE_SLICE_H

#include "decode/decoding.h"

struct slice {
    struct decoding *decoding;
    struct rect area;  /* of the picture; empty after the last slice */
    struct rect tiles; /* the indices of those that it needs */
    uint32_t plan_count;
    uint64_t samples, planning_bytes; /* estimates */
};

/* What a slice should stay within. */
struct slice_bounds {
    uint64_t working_bytes, staging_bytes, planning_bytes;
    uint64_t tiled_samples; /* a further bound where it can be met by cutting between tiles, which is free */
};

struct cutter {
    struct slice next;
    struct rect whole; /* the output's area */
    uint64_t most_pixels;
    uint32_t most_rows, smallest_side;
    bool splits_tiles;
    bool has_left_a_tile; /* that was split, by its last advance */
    double samples_per_pixel, planning_per_pixel, planning_per_tile;
};

/*
 * Sets `next` to the first slice. Its size is an estimate: what it really needs is known once it is planned.
 */
void j2kcuda_cutter_start(struct cutter *cutter, struct decoding *decoding,
                          const struct slice_bounds *bounds);
void j2kcuda_cutter_advance(struct cutter *cutter);

/*
 * Goes back to the band of a slice that was too large, and cuts at least `factor` times finer from there on.
 * Returns false, and changes nothing, if slices get no smaller.
 */
bool j2kcuda_cutter_refine(struct cutter *cutter, const struct slice *too_large, uint32_t factor);

/* Lets slices get smaller than is worth while. */
void j2kcuda_cutter_allow_last_resort(struct cutter *cutter);

#endif
