/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A batch, of a decoder or of an encoder. */
#ifndef J2KCUDA_API_BATCH_H
#define J2KCUDA_API_BATCH_H

#include "api/decoder.h"
#include "encode/assembly.h"
#include "pipeline/feed.h"

struct j2kcuda_batch {
    j2kcuda_decoder *decoder;
    struct arena arena; /* which the batch itself is in */
    struct outcomes outcomes;
    struct assembly *assembly; /* if it writes files */
};

/* What a batch is to do. */
struct batch_work {
    size_t count;
    bool uses_stream;
    struct CUstream_st *stream;
    j2kcuda_status (*schedule)(const struct batch_work *work, j2kcuda_batch *batch,
                               struct workspace *workspace, struct feed *feed, j2kcuda_error *error);
};

/* Sets `*batch` only on success. */
j2kcuda_status j2kcuda_submit_batch(j2kcuda_decoder *decoder, const struct batch_work *work,
                                    j2kcuda_batch **batch, j2kcuda_error *error);

#endif
