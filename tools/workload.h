/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The files that one row of a benchmark decodes. Failures are reported. */
#ifndef J2KCUDA_TOOLS_WORKLOAD_H
#define J2KCUDA_TOOLS_WORKLOAD_H

#include "input.h"

#include <j2kcuda/decoder.h>

struct workload_file {
    struct input input;
    j2kcuda_request request; /* interleaved at native depth, with no destination */
    j2kcuda_shape shape;
};

/* Starts zeroed. */
struct workload {
    char name[64];
    struct workload_file *files;
    size_t count;
    uint64_t input_bytes, pixel_bytes; /* of all the files */
};

/* Adds a file, or a folder's files in order of name. The first path names the workload. */
bool workload_add(struct workload *workload, const char *path, uint64_t max_samples);

/* Adds a path, or else several that are joined by "+". It changes `paths`. */
bool workload_add_mix(struct workload *workload, char *paths);

/* How many images make a batch for a decoder that works in `context`, which is NULL on the CPU. */
size_t workload_batch_size(const struct workload *workload, j2kcuda_context *context);

void workload_close(struct workload *workload);

#endif
