/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A piece that the decoder has planned but never run, staged once for the GPU and once for the C twins. */
#ifndef J2KCUDA_TESTS_BENCH_KERNELS_SPECIMEN_H
#define J2KCUDA_TESTS_BENCH_KERNELS_SPECIMEN_H

#include "trial.h"
#include "work/piece.h"

/*
 * The two pieces have the same layout and no plans. All that their jobs write starts as the same junk, so
 * that a missing store shows.
 */
struct specimen {
    struct piece gpu; /* its host memory has room for all of the device's */
    struct piece cpu; /* cut into the CPU's units, with its coded bytes fetched */
    double images;    /* of a large one, a piece holds a part */

    j2kcuda_stream *stream; /* the trial's */
    j2kcuda_buffer *memory;
    j2kcuda_pinned *staging;
};

/*
 * Takes the first piece of a trial with pinned sources and pixels. The trial must outlive the specimen. Call
 * specimen_release() whatever the result.
 */
j2kcuda_status specimen_take(struct specimen *specimen, const struct trial *trial, j2kcuda_error *error);
void specimen_release(struct specimen *specimen);

/* Queues the upload of the records, which the kernels use up: expand_grids moves the class cursors. */
j2kcuda_status specimen_queue_upload(const struct specimen *specimen, j2kcuda_submission *submission,
                                     j2kcuda_error *error);

/* Brings all that kernels write on the device into the GPU piece's host memory, and waits. */
j2kcuda_status specimen_download(const struct specimen *specimen, j2kcuda_error *error);

/* A section of a piece's host memory, as an array. */
#define SECTION(piece, type, name) ((type *)((piece)->host + (piece)->at.name))

#endif
