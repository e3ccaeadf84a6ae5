/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Fetches a plan's coded bytes from a read function, in few reads. */
#ifndef J2KCUDA_DECODE_GATHER_H
#define J2KCUDA_DECODE_GATHER_H

#include "support/source.h"
#include "work/plan.h"

/* Turns the plan's runs of the file into one run of a copy in `arena`. */
j2kcuda_status j2kcuda_gather_payload(struct plan *plan, struct reader *reader, struct arena *scratch,
                                      struct arena *arena, j2kcuda_error *error);

#endif
