/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The decoder falls back to staging in silence, so its statistics must show that a figure is what it claims.
 */
#ifndef J2KCUDA_BENCH_ROUTE_H
#define J2KCUDA_BENCH_ROUTE_H

#include "bench.h"

/*
 * Whether the bytes went the way that the trial intends between the two statistics. `residents` is the number
 * of its sources that were made resident.
 */
bool route_check(const struct trial *trial, size_t residents, const j2kcuda_decoder_stats *before,
                 const j2kcuda_decoder_stats *after);

#endif
