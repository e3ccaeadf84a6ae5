/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Where the name of an output leads. A failure sets errno. */
#ifndef J2KCUDA_TOOLS_LINKS_H
#define J2KCUDA_TOOLS_LINKS_H

#include <stdbool.h>

/*
 * Follows symbolic links to a name that is none, and need not exist, or to that of a descriptor. The caller
 * frees the result, which is NULL on failure.
 */
char *link_follow(const char *path);

/* Whether `path` is itself a link like /dev/fd/1, which stands for an open file and not for a name. */
bool link_is_descriptor(const char *path);

/* Opens such a link to write after what has been written through it. Returns a new descriptor, or -1. */
int link_open_descriptor(const char *path);

#endif
