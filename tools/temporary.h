/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Files under temporary names, which take their real names together or are removed, also when a signal ends
 * the program. For the main thread only. A failure sets errno.
 */
#ifndef J2KCUDA_TOOLS_TEMPORARY_H
#define J2KCUDA_TOOLS_TEMPORARY_H

#include <stdbool.h>

/* Makes an empty file beside `target`, whose place it will take. Returns its descriptor, or -1. */
int temporary_create(const char *target);

/* Renames all the files, or leaves none under its real name. */
bool temporary_publish(void);

/* Removes the files that were not published, and forgets all. */
void temporary_clear(void);

#endif
