/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The search of folders for the files that a command takes. */
#ifndef J2KCUDA_TOOLS_TREE_H
#define J2KCUDA_TOOLS_TREE_H

#include "signature.h"
#include "sources.h"

/*
 * Adds the files at or below `paths`, each named by its path from the deepest folder that has them all. What
 * cannot be read is reported, and only makes the sources incomplete.
 */
bool tree_search(struct sources *sources, char *const *paths, size_t count, const struct file_choice *choice);

#endif
