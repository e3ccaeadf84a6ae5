/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The block decoders' lookup tables. */
#ifndef J2KCUDA_WORK_LOOKUP_H
#define J2KCUDA_WORK_LOOKUP_H

#include "jobs/tables.h"

/* Builds them on the first call, from whichever thread. */
const struct block_tables *j2kcuda_lookup_tables(void);

#endif
