/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The main table is printed a row at a time, so that a run that is cut short still tells something. */
#ifndef J2KCUDA_BENCH_ENCODE_TABLE_H
#define J2KCUDA_BENCH_ENCODE_TABLE_H

#include "task.h"

extern const char *const mode_names[MODES];

void print_heading(void);
void print_result(const struct result *result);

/* Memory, and time by stage if that was measured. */
void print_details(const struct result *results, size_t count, bool has_stages);

#endif
