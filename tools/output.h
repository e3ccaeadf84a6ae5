/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The output files of one image, which appear complete or not at all. Each is written under a temporary name
 * and renamed at the end, so a failure also spares an older file of the same name. Devices, pipes and open
 * descriptors are written directly. One output at a time. Failures are reported.
 */
#ifndef J2KCUDA_TOOLS_OUTPUT_H
#define J2KCUDA_TOOLS_OUTPUT_H

#include "file_set.h"
#include "names.h"

#include <stdio.h>

/* It starts zeroed but for `inputs`. */
struct output {
    const struct file_set *inputs;
    char *name; /* of the file being written, for messages */
    FILE *stream;
    FILE *destination; /* where `stream` is copied to when it is complete, if anywhere */
};

/* Whether `path` would be written directly, so that no other file's name can be made from it. */
bool output_is_direct(const char *path);

/* Closes the file being written, if any, and opens another. Refuses to replace one of the inputs. */
bool output_next(struct output *output, const char *path);

/* The same for a writer that seeks: `stream` is then an empty regular file, wherever the bytes end up. */
bool output_next_seekable(struct output *output, const char *path);

bool output_write(struct output *output, const void *bytes, size_t count);
bool output_print(struct output *output, const char *format, ...) J2KCUDA_PRINTF(2, 3);

/* Publishes the files if `keep` is set and removes them otherwise. Returns whether they were published. */
bool output_end(struct output *output, bool keep);

/* Makes a directory and its parents, if they are missing. */
bool output_make_directory(const char *path);

#endif
