/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What outputs are called, and which files they must not replace. Failures are reported. */
#ifndef J2KCUDA_TOOLS_NAMES_H
#define J2KCUDA_TOOLS_NAMES_H

#include <j2kcuda/error.h>

#include <sys/stat.h>

/* Formats a name, which the caller frees. */
char *name_format(const char *format, ...) J2KCUDA_PRINTF(1, 2);

/* The part of `path` after its last slash. */
const char *name_base(const char *path);

/* The dot that starts the extension, or the end of `path` if it has none. */
const char *name_extension(const char *path);

/* The path of `name` in the folder that holds `path`. The caller frees it. */
char *name_beside(const char *path, const char *name);

/* DIRECTORY/STEM.EXTENSION for `input`. The caller frees it. */
char *name_in_directory(const char *directory, const char *input, const char *extension);

/* Whether name_in_directory() gives every input a name of its own. */
bool names_are_distinct(char *const *inputs, size_t count);

struct file_identity {
    dev_t device;
    ino_t inode;
};

/* Regular files, whatever name or link they are reached by. */
struct file_set {
    struct file_identity *files;
    size_t count;
};

bool file_set_open(struct file_set *set, char *const *paths, size_t count);
bool file_set_has(const struct file_set *set, const struct stat *status);
void file_set_close(struct file_set *set);

#endif
