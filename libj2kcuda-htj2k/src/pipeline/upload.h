/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Stages a piece on all threads, and sends it. */
#ifndef J2KCUDA_PIPELINE_UPLOAD_H
#define J2KCUDA_PIPELINE_UPLOAD_H

#include "pipeline/pipeline.h"

j2kcuda_status j2kcuda_upload_piece(struct pipeline *pipeline, const struct slot *slot,
                                    const struct piece *piece, j2kcuda_error *error);

#endif
