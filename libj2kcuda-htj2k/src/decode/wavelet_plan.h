/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The wavelet jobs of a tile: one for each level of each wanted component, the last aimed at its sink. */
#ifndef J2KCUDA_DECODE_WAVELET_PLAN_H
#define J2KCUDA_DECODE_WAVELET_PLAN_H

#include "decode/planner.h"

/* Plans one component, or three whose last levels run together. Their blocks are planned. */
j2kcuda_status j2kcuda_plan_wavelets(struct planner *planner, const struct component_plan *components,
                                     uint32_t count);

#endif
