/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The files that outputs must not replace. */
#ifndef J2KCUDA_TOOLS_FILE_SET_H
#define J2KCUDA_TOOLS_FILE_SET_H

#include "sources.h"

#include <sys/stat.h>

struct file_identity {
    dev_t device;
    ino_t inode;
};

/* Regular files, whatever name or link they are reached by. */
struct file_set {
    struct file_identity *files;
    size_t count;
};

/* Reports a failure. */
bool file_set_open(struct file_set *set, const struct sources *sources);
bool file_set_has(const struct file_set *set, const struct stat *status);
void file_set_close(struct file_set *set);

#endif
