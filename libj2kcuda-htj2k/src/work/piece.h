/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A piece is the plans that run together: one upload, one launch a stage, one download. It has
 *
 *     | payload, jobs, units, segments | statuses, pixels | completions | block states, scratch, planes |
 *     '----------- uploaded -----------'--- downloaded ---'- host only -'--------- device only ---------'
 *
 * at the same offsets on the host and on the device. The CPU backend has just one copy.
 */
#ifndef J2KCUDA_WORK_PIECE_H
#define J2KCUDA_WORK_PIECE_H

#include "work/plan.h"

#define PIECE_SLACK 4096U /* more than the gaps between its sections come to */

struct piece_layout {
    uint64_t payload, blocks, wavelets, composes, units, segments, statuses, pixels, completions;
    uint64_t states, scratch, planes;
    uint64_t upload_bytes, host_bytes, working_bytes;
};

/* All zero: no plans yet. */
struct piece {
    struct plan_extent size;
    struct plan *plans;
    size_t plan_count;
    bool writes_destinations;

    /* Set by j2kcuda_piece_lay_out(). */
    struct piece_layout at;
    struct class_starts class_starts;
    uint32_t stage_starts[PIXEL_STAGES];

    /* Set once it has memory. */
    uint8_t *host;
    uint64_t address;
};

/* Takes in the plan that follows its last, and gives it its place. A slice's plans go into one piece. */
void j2kcuda_piece_take_next(struct piece *piece);

void j2kcuda_piece_lay_out(struct piece *piece);

/* The bytes of all that is uploaded after the payload: jobs, units and segment lengths. */
static inline uint64_t piece_record_bytes(const struct piece *piece)
{
    return piece->at.upload_bytes - piece->size.payload_bytes;
}

/* The kernels' arguments, but for the tables and the choice of jobs. */
struct block_launch j2kcuda_piece_block_launch(const struct piece *piece);
struct pixel_launch j2kcuda_piece_pixel_launch(const struct piece *piece, uint32_t stage);

#endif
