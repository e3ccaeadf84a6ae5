/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Where a slice's samples go. */
#ifndef J2KCUDA_DECODE_AIM_H
#define J2KCUDA_DECODE_AIM_H

#include "decode/slice.h"
#include "work/plan.h"

/*
 * Sinks are for a first sample, and their addresses are offsets in the `output` of the plans that use them.
 */
struct aim {
    struct rect *samples;         /* of each component */
    struct sink *component_sinks; /* for the tiles' plans: in the planes, if the slice is composed */
    struct sink *channel_sinks;   /* only for a plan that stores channels */
};

/*
 * Sets the output of the slice's plan number `index`, and for the last also the slice's planes, pixels and
 * copies, which live in `arena`. The aim lives in `scratch`.
 */
j2kcuda_status j2kcuda_aim_plan(const struct slice *slice, uint32_t index, struct plan *plan, struct aim *aim,
                                struct arena *scratch, struct arena *arena, j2kcuda_error *error);

#endif
