/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Makes a slice's plans: one for each of its tiles, row by row, and then one to compose it if it needs that.
 */
#ifndef J2KCUDA_DECODE_SLICE_PLAN_H
#define J2KCUDA_DECODE_SLICE_PLAN_H

#include "decode/pattern.h"
#include "decode/slice.h"

/* What one thread plans with. */
struct plan_tools {
    struct arena *arena;             /* for the plan */
    struct arena *scratch, *buffers; /* to be reset afterwards */
    const struct unit_shape *shape;
    struct pattern *patterns; /* three, which live in `arena` */
    uint64_t reader_capacity;
    uint64_t packets_read;
};

/* Makes plan number `index` in `plan`, which has only its tag's image. Returns OK, PARTIAL or a failure. */
j2kcuda_status j2kcuda_plan_slice(const struct slice *slice, uint32_t index, struct plan_tools *tools,
                                  struct plan *plan, j2kcuda_error *error);

#endif
