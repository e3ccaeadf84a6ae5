/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A piece is the plans that run together: one upload, one launch a stage, one download. It has
 *
 *     | payload, records | statuses, pixels | completions, coded blocks | jobs, states, scratch, planes |
 *     '---- uploaded ----'--- downloaded ---'-------- host only --------'--------- device only ---------'
 *
 * at the same offsets on the host and on the device. The CPU backend has just one copy.
 */
#ifndef J2KCUDA_WORK_PIECE_H
#define J2KCUDA_WORK_PIECE_H

#include "work/plan.h"

#define PIECE_SLACK 4096U /* more than its class cursors and the gaps between its sections come to */

static inline struct cost with_gaps(struct cost cost)
{
    return add_costs(cost, (struct cost){PIECE_SLACK, PIECE_SLACK, PIECE_SLACK});
}

struct piece_layout {
    uint64_t payload;
    uint64_t class_cursors, lines_taken, grids, entries, segments, wavelets, generals, composes, analyses,
        units, transfers[TRANSFER_KINDS];
    uint64_t statuses, pixels, completions;
    uint64_t coded_plans, coded_blocks, coded_lines;
    uint64_t blocks, states, scratch, planes;
    uint64_t upload_bytes, host_bytes, working_bytes;
};

/* All zero: no plans yet. */
struct piece {
    struct plan_extent size;
    struct plan *plans;
    size_t plan_count;
    enum plan_kind kind;
    bool touches_caller_memory;

    /* Set by j2kcuda_piece_lay_out(). */
    struct piece_layout at;
    uint32_t stage_starts[PIXEL_STAGES];

    /* Set once it has memory. */
    uint8_t *host;
    uint64_t address;
};

/* Takes in the plan that follows its last, and gives it its place. A slice's plans go into one piece. */
void j2kcuda_piece_take_next(struct piece *piece);

void j2kcuda_piece_lay_out(struct piece *piece);

/* What a piece of just these plans takes, with its real gaps. */
struct cost j2kcuda_piece_cost(struct plan *plans, size_t count);

/* The bytes of all that is uploaded after the payload. */
static inline uint64_t piece_record_bytes(const struct piece *piece)
{
    return piece->at.upload_bytes - piece->size.payload_bytes;
}

/* The record of a plan that codes blocks, once the piece has memory. */
static inline struct coded_plan *coded_plan_of(const struct piece *piece, const struct plan *plan)
{
    return (struct coded_plan *)(piece->host + piece->at.coded_plans) + (plan - piece->plans);
}

/* The kernels' arguments, but for the lookup tables and what depends on the device. */
struct transfer_launch j2kcuda_piece_transfer_launch(const struct piece *piece, enum transfer_kind kind);
struct grid_launch j2kcuda_piece_grid_launch(const struct piece *piece);
struct block_launch j2kcuda_piece_block_launch(const struct piece *piece);
struct coding_launch j2kcuda_piece_coding_launch(const struct piece *piece);
struct pixel_launch j2kcuda_piece_pixel_launch(const struct piece *piece, uint32_t stage);

#endif
