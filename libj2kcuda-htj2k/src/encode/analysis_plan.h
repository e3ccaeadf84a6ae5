/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Plans a slice of a picture. Each level gives the slice's own blocks, and as much of LL as the deeper levels
 * read for theirs, so the levels are planned from the deepest up.
 */
#ifndef J2KCUDA_ENCODE_ANALYSIS_PLAN_H
#define J2KCUDA_ENCODE_ANALYSIS_PLAN_H

#include "encode/slice_planner.h"

j2kcuda_status j2kcuda_plan_analysis(const struct slice_planner *planner);

#endif
