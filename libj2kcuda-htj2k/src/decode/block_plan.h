/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Turns wanted code-blocks into jobs, lists their bytes, and gives each subband its place. */
#ifndef J2KCUDA_DECODE_BLOCK_PLAN_H
#define J2KCUDA_DECODE_BLOCK_PLAN_H

#include "decode/planner.h"

/* Makes room for this many more jobs and contributions. The arrays also grow by themselves. */
j2kcuda_status j2kcuda_reserve_blocks(struct planner *planner, uint64_t jobs, uint64_t contributions);

/* Sets the component's bands. */
j2kcuda_status j2kcuda_plan_blocks(struct planner *planner, struct component_plan *component);

#endif
