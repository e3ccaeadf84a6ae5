/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An HTJ2K file in memory, on its way from the encoder to its output. Failures are reported. */
#ifndef J2KCUDA_TOOLS_CODED_H
#define J2KCUDA_TOOLS_CODED_H

#include "conversion.h"

struct coded {
    const struct source *source;
    uint8_t *bytes;
    size_t capacity;
};

/* What the encoder says of a batch. */
struct outcomes {
    size_t lengths[BATCH_FILES];
    j2kcuda_status statuses[BATCH_FILES];
    j2kcuda_error errors[BATCH_FILES];
};

/* Room for the headers, in a guess at a file's length. A wrong guess costs a second try. */
enum {
    CODED_HEADER_BYTES = 16 << 10
};

/* Makes room for `capacity` bytes, in place of any earlier room. */
bool coded_reserve(struct coded *coded, size_t capacity);

/* Writes the first `length` bytes to the source's output. `verb` is for --verbose. */
bool coded_save(const struct coded *coded, size_t length, const struct conversion *conversion,
                const char *extension, const char *verb);

void coded_free(struct coded *coded);

/* Waits for a batch of `count` files. If its submission failed, that is the outcome of each. */
void outcomes_collect(struct outcomes *outcomes, size_t count, j2kcuda_status submitted, j2kcuda_batch *batch,
                      const j2kcuda_error *error);

#endif
