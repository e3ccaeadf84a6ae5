/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A piece is the slices that are decoded together: one upload, one launch a stage, one download. It has
 *
 *     | payload, block, wavelet and compose jobs, units, segment lengths | statuses, pixels | scratch |
 *     '---------------------------- uploaded ----------------------------'--- downloaded ---'
 *
 * on the device, and the first two parts at the same offsets on the host. The CPU backend has just one copy.
 */
#ifndef J2KCUDA_PLAN_PIECE_H
#define J2KCUDA_PLAN_PIECE_H

#include "plan/plan.h"

#define MOST_UPLOAD_BYTES ((uint64_t)INT32_MAX) /* jobs have 32-bit offsets */

struct piece_layout {
    uint64_t payload, blocks, wavelets, composes, units, segments, statuses, pixels, scratch;
    uint64_t upload_bytes, host_bytes, working_bytes;
};

struct piece {
    struct plan_extent size;
    uint64_t pixel_bytes, unit_count;
    bool has_refinement;
    bool writes_caller_memory;

    /* Set by j2kcuda_piece_lay_out(). */
    struct piece_layout at;
    uint32_t class_first[BLOCK_CLASSES], stage_first[PIXEL_STAGES];

    /* Set once it has memory. */
    uint8_t *host;
    uint64_t address;
};

struct slice_cost j2kcuda_slice_cost(const struct slice *slice);

/* Gives the slice and its plans their places in the piece, which starts as all zero. */
void j2kcuda_piece_add(struct piece *piece, struct slice *slice);

/* Returns false if the piece is too large for the 32-bit offsets in its jobs. */
bool j2kcuda_piece_lay_out(struct piece *piece);

/* Into how many shares a plan's staging is worth cutting. */
uint32_t j2kcuda_plan_shares(const struct plan *plan);

/* Writes one share of a plan's jobs and bytes into the piece's host memory. Shares may be written at once. */
void j2kcuda_stage_share(const struct piece *piece, const struct plan *plan, uint32_t share);

/* Where in the piece a share's coded bytes start. Earlier shares hold all the bytes before that. */
uint64_t j2kcuda_share_start(const struct piece *piece, const struct plan *plan, uint32_t share);

/* The kernels' arguments, but for the tables and the choice of jobs. */
struct block_launch j2kcuda_piece_block_launch(const struct piece *piece);
struct pixel_launch j2kcuda_piece_pixel_launch(const struct piece *piece, uint32_t stage);

#endif
