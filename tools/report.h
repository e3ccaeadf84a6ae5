/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Messages and progress, on standard error. */
#ifndef J2KCUDA_TOOLS_REPORT_H
#define J2KCUDA_TOOLS_REPORT_H

#include <j2kcuda/error.h>

/* Prints a line about `subject`, usually a file name, or about the whole run if that is NULL. Control
 * characters in either are escaped. */
void report(const char *subject, const char *format, ...) J2KCUDA_PRINTF(2, 3);

/* Reports, and is false. */
#define FAIL(...) (report(__VA_ARGS__), false)

/* Whether a library call succeeded. Reports the error if not. */
bool succeeded(const char *subject, j2kcuda_status status, const j2kcuda_error *error);

/* Warns that a JPEG 2000 file is used although it fails a strict check. */
void report_failed_check(const char *subject, const j2kcuda_error *error);

/* A zeroed array, which may be empty. Reports a failure. */
void *allocate(const char *subject, size_t count, size_t size);

/* Shows a line that rewrites itself, on a terminal only, until `done` reaches `total`. */
void report_progress(size_t done, size_t total);

#endif
