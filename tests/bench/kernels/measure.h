/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checks and times the kernels on one piece. */
#ifndef J2KCUDA_TESTS_BENCH_KERNELS_MEASURE_H
#define J2KCUDA_TESTS_BENCH_KERNELS_MEASURE_H

#include "trial.h"

/*
 * Prints a table for the first piece of a trial with pinned sources and pixels. At the first difference it
 * fails instead, since the kernels after it would be given wrong input, which they trust.
 */
j2kcuda_status measure_kernels(const struct trial *trial, double seconds, j2kcuda_error *error);

#endif
