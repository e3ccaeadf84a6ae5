/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A piece is the slices that are decoded together: one upload, one launch a stage, one download. It has
 *
 *     | payload, block, wavelet and compose jobs, units, segment lengths | statuses, pixels | scratch |
 *     '---------------------------- uploaded ----------------------------'--- downloaded ---'
 *
 * on the device, and the first two parts at the same offsets on the host. The CPU backend has just one copy.
 */
#ifndef J2KCUDA_WORK_PIECE_H
#define J2KCUDA_WORK_PIECE_H

#include "work/plan.h"

#define MOST_UPLOAD_BYTES ((uint64_t)INT32_MAX) /* jobs have 32-bit offsets */

struct piece_layout {
    uint64_t payload, blocks, wavelets, composes, units, segments, statuses, pixels, scratch;
    uint64_t upload_bytes, host_bytes, working_bytes;
};

struct piece {
    struct plan_extent size;
    uint64_t pixel_bytes, unit_count;
    size_t plan_count;
    bool has_refinement;
    bool writes_caller_memory;

    /* Set by j2kcuda_piece_lay_out(). */
    struct piece_layout at;
    uint32_t class_first[BLOCK_CLASSES], stage_first[PIXEL_STAGES];

    /* Set once it has memory. */
    uint8_t *host;
    uint64_t address;
    const struct plan **plans; /* in the order of their adding */
};

struct slice_cost j2kcuda_slice_cost(const struct slice *slice);

/* Gives the slice and its plans their places in the piece, which starts as all zero. */
void j2kcuda_piece_add(struct piece *piece, struct slice *slice);

/* Returns false if the piece is too large for the 32-bit offsets in its jobs. */
bool j2kcuda_piece_lay_out(struct piece *piece);

/* The bytes of all that is uploaded after the payload: jobs, units and segment lengths. */
static inline uint64_t piece_record_bytes(const struct piece *piece)
{
    return piece->at.upload_bytes - piece->size.payload_bytes;
}

/* Staging needs the piece's memory and its list of plans. Any number of these calls may run at once. */

/* Writes the payload's bytes from `first` up to `end` to `target`, in the cache or past it. */
void j2kcuda_stage_payload(const struct piece *piece, uint64_t first, uint64_t end, uint8_t *target,
                           bool keep_cached);

/* Writes one of `shares` parts of the records to the piece's host memory. */
void j2kcuda_stage_records(const struct piece *piece, uint64_t share, uint64_t shares);

/* The kernels' arguments, but for the tables and the choice of jobs. */
struct block_launch j2kcuda_piece_block_launch(const struct piece *piece);
struct pixel_launch j2kcuda_piece_pixel_launch(const struct piece *piece, uint32_t stage);

#endif
