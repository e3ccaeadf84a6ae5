/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Moves a piece's bytes from or to the caller's pinned memory. */
#ifndef J2KCUDA_BACKEND_GPU_TRANSFERS_H
#define J2KCUDA_BACKEND_GPU_TRANSFERS_H

#include "backend/gpu/launch.h"
#include "work/piece.h"

/* `submission` is on `stream`, and holds the piece's memory. The context must be current. */
j2kcuda_status j2kcuda_queue_piece_transfers(j2kcuda_submission *submission, j2kcuda_stream *stream,
                                             const struct kernel_set *set, const struct piece *piece,
                                             enum transfer_kind kind, j2kcuda_error *error);

#endif
