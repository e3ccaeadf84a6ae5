/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a decoder holds. An encoder holds the same, as transcoding decodes blocks too. */
#ifndef J2KCUDA_API_DECODER_H
#define J2KCUDA_API_DECODER_H

#include "decode/workspace.h"
#include "encode/drafting.h"
#include "pipeline/shelf.h"

#include <j2kcuda/encoder.h>

#include <sys/types.h>

#define MEBIBYTE (UINT64_C(1) << 20)
#define PLANNING_BYTES (384U * MEBIBYTE)

struct j2kcuda_decoder {
    _Atomic size_t references; /* the caller's, and one for each batch */
    pid_t process;
    j2kcuda_decoder_options options; /* with the defaults filled in */
    struct workers *workers;
    struct pipeline pipeline;
    struct shelf *shelf;

    struct usage usage;  /* of the workspaces and the records */
    struct heap records; /* of unfinished batches */
    struct drafting drafting;
    pthread_mutex_t lock;
    struct workspace *spare_workspaces;

    _Atomic uint64_t images, packets, parse_ns;
};

struct j2kcuda_encoder {
    j2kcuda_decoder core;
};

/* From checked options, on the CPU if they say so and otherwise on the GPU. */
j2kcuda_status j2kcuda_decoder_make(const j2kcuda_decoder_options *options, j2kcuda_decoder **decoder,
                                    j2kcuda_error *error);

/* The same for the core of an encoder. */
j2kcuda_status j2kcuda_encoder_make(const j2kcuda_decoder_options *options, j2kcuda_decoder **core,
                                    j2kcuda_error *error);

/* Fails in a forked child. */
j2kcuda_status j2kcuda_decoder_check_process(const j2kcuda_decoder *decoder, j2kcuda_error *error);

/* NULL if there is no memory. */
struct workspace *j2kcuda_decoder_take_workspace(j2kcuda_decoder *decoder);
void j2kcuda_decoder_return_workspace(j2kcuda_decoder *decoder, struct workspace *workspace);

#endif
