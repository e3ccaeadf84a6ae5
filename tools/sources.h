/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The files that a run works on, and what their outputs are called. Failures are reported. */
#ifndef J2KCUDA_TOOLS_SOURCES_H
#define J2KCUDA_TOOLS_SOURCES_H

#include <stdbool.h>
#include <stddef.h>

struct source {
    char *path;
    char *name;         /* its place below the output folder */
    size_t stem_length; /* how much of `name` its output keeps */
};

/* Starts zeroed. */
struct sources {
    struct source *items;
    size_t count, capacity;
    bool is_incomplete; /* a folder or a file in one could not be read */
};

bool sources_add(struct sources *sources, const char *path, const char *name);

/* Adds each path under its last part. */
bool sources_add_files(struct sources *sources, char *const *paths, size_t count);

/* Whether sources_add_files() gives each of these an output name of its own. */
bool sources_would_be_distinct(char *const *paths, size_t count);

/* Sorts by name, drops repeats of a name, and lets files that share a stem keep their extensions. */
void sources_make_distinct(struct sources *sources);

/* DIRECTORY/STEM.EXTENSION. The caller frees it. */
char *source_output(const struct source *source, const char *directory, const char *extension);

void sources_close(struct sources *sources);

#endif
