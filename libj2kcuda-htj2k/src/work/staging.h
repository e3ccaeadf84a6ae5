/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Copies plans into their piece's host memory. Any number of these calls may run at once. */
#ifndef J2KCUDA_WORK_STAGING_H
#define J2KCUDA_WORK_STAGING_H

#include "work/piece.h"

/* Writes the payload's bytes from `first` up to `end`. */
void j2kcuda_stage_payload(const struct piece *piece, uint64_t first, uint64_t end);

/* Writes one of so many `parts` of the records, turning the offsets in jobs into the piece's addresses. */
void j2kcuda_stage_records(const struct piece *piece, uint64_t part, uint64_t parts);

#endif
