/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Makes a grid of the wanted code-blocks of each subband, and gives its coefficients their place. */
#ifndef J2KCUDA_DECODE_BLOCK_PLAN_H
#define J2KCUDA_DECODE_BLOCK_PLAN_H

#include "decode/planner.h"

/* Sets the bands of components that share a pattern. */
j2kcuda_status j2kcuda_plan_blocks(struct planner *planner, struct component_plan *components,
                                   uint32_t count);

#endif
