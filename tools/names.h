/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The parts of file names. Failures are reported. */
#ifndef J2KCUDA_TOOLS_NAMES_H
#define J2KCUDA_TOOLS_NAMES_H

#include <j2kcuda/error.h>

/* Formats a name, which the caller frees. */
char *name_format(const char *format, ...) J2KCUDA_PRINTF(1, 2);

/* The part of `path` after its last slash. */
const char *name_base(const char *path);

/* The dot that starts the extension, or the end of `path` if it has none. */
const char *name_extension(const char *path);

/* The path of `name` in the folder that holds `path`. The caller frees it. */
char *name_beside(const char *path, const char *name);

/* The path of `name` in `folder`. The caller frees it. */
char *name_inside(const char *folder, const char *name);

#endif
