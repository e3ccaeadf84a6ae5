/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A workload's pixels from the CPU backend, against which both GPU decoders are checked. */
#ifndef J2KCUDA_BENCH_REFERENCE_H
#define J2KCUDA_BENCH_REFERENCE_H

#include "bench.h"

struct reference {
    const struct bench *bench;
    const struct workload *workload;
    struct trial expected; /* an image for each file */
    j2kcuda_pinned *window;
};

/* Call reference_close() whatever the result. */
bool reference_open(struct reference *reference, const struct bench *bench, const struct workload *workload);
void reference_close(struct reference *reference);

/* The greatest difference of a sample at `offset` in `buffer` from file `index`; UINT64_MAX on a failure. */
uint64_t reference_distance(struct reference *reference, size_t index, j2kcuda_buffer *buffer, size_t offset);

/* The sum of the squares of the differences of `pixels`, in host memory, from file `index`. */
double reference_squared_error(const struct reference *reference, size_t index, const void *pixels);

/* Overwrites the trial's destinations, so that only a later decode can pass the check. */
bool reference_spoil(const struct reference *reference, const struct trial *trial);

/* Whether the first `count` destinations of the trial hold exactly the expected pixels, or their crops. */
bool reference_check(struct reference *reference, const struct trial *trial, size_t count);

#endif
