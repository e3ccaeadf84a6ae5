/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The jobs that take components from their subbands to their samples by the general path. */
#ifndef J2KCUDA_DECODE_GENERAL_PLAN_H
#define J2KCUDA_DECODE_GENERAL_PLAN_H

#include "decode/planner.h"

/* For one component or a triple, once their blocks are planned. */
j2kcuda_status j2kcuda_plan_general(struct planner *planner, const struct component_plan *components,
                                    uint32_t count);

#endif
