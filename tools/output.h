/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The output files of one image, which appear complete or not at all. Each is written under a temporary name
 * and renamed at the end, so a failure also spares an older file of the same name. Devices and pipes are
 * written directly. Failures are reported.
 */
#ifndef J2KCUDA_TOOLS_OUTPUT_H
#define J2KCUDA_TOOLS_OUTPUT_H

#include "names.h"

#include <stdio.h>

struct output {
    const struct file_set *inputs;
    struct pending_file *pending;
    char *name; /* of the file being written, for messages */
    FILE *stream;
};

/* Until output_end(), a signal that would end the program makes writing fail instead. One at a time. */
void output_begin(struct output *output, const struct file_set *inputs);

/* Closes the file being written, if any, and opens another. Refuses to replace one of the inputs. */
bool output_next(struct output *output, const char *path);

bool output_write(struct output *output, const void *bytes, size_t count);
bool output_print(struct output *output, const char *format, ...) J2KCUDA_PRINTF(2, 3);

/* For a writer that bypasses the two above: whether it may go on. */
bool output_continues(const struct output *output);

/* Publishes the files if `keep` is set and removes them otherwise. Returns whether they were published. */
bool output_end(struct output *output, bool keep);

/* Makes a directory and its parents, if they are missing. */
bool output_make_directory(const char *path);

#endif
