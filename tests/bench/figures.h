/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Figures for the tables, in which 0 stands for what was not measured. */
#ifndef J2KCUDA_BENCH_FIGURES_H
#define J2KCUDA_BENCH_FIGURES_H

#include "bench.h"

#define NAME "%-22.22s"

void cell(int width, int decimals, double value);
void time_cell(double microseconds);

double ratio(double above, double below);
double mebibytes(uint64_t bytes);

/* `batch` images count for each of the batches. */
struct stages stages_between(const j2kcuda_decoder_stats *before, const j2kcuda_decoder_stats *after,
                             size_t batches, size_t batch);

#endif
