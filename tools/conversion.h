/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What the commands that turn files into other files share: the list of inputs, batches of bounded size,
 * progress, and the outputs' names. Failures are reported.
 */
#ifndef J2KCUDA_TOOLS_CONVERSION_H
#define J2KCUDA_TOOLS_CONVERSION_H

#include "options.h"

/* A batch ends at either bound. Its bytes are those of inputs and results, and one file may exceed them. */
enum {
    BATCH_FILES = 256,
    BATCH_BYTES = 128 << 20
};

/* Starts zeroed. */
struct conversion {
    const struct options *options;
    const char *device; /* its name, for --verbose */
    struct sources sources;
    struct file_set inputs;
    size_t done, failed;

    size_t count; /* of the files in the batch being gathered */
    uint64_t bytes;
};

/* A command's own part. Between them, the two retire each file once. */
struct conversion_steps {
    void (*gather)(void *run, const struct source *source); /* may add the file to the batch */
    void (*convert_batch)(void *run);
};

/* Lists the inputs and takes them through the steps. Returns whether every one was converted. */
bool conversion_run(struct conversion *conversion, const struct conversion_steps *steps, void *run);

/* Counts a file into the batch being gathered. */
void conversion_add(struct conversion *conversion, uint64_t bytes);

/* Counts a file as done. */
void conversion_retire(struct conversion *conversion, bool ok);

/* The name of a source's output, which has `extension` unless -o gave it. The caller frees it. */
char *conversion_output(const struct conversion *conversion, const struct source *source,
                        const char *extension);

/* Makes the folder that --recursive needs for the output at `path`. */
bool conversion_make_folder(const struct conversion *conversion, const char *path);

#endif
