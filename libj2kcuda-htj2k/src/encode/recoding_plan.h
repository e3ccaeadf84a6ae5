/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Plans a slice of a file: its blocks are decoded, and coded again unless they are HT already. */
#ifndef J2KCUDA_ENCODE_RECODING_PLAN_H
#define J2KCUDA_ENCODE_RECODING_PLAN_H

#include "encode/slice_planner.h"

j2kcuda_status j2kcuda_plan_recoding(const struct slice_planner *planner);

#endif
