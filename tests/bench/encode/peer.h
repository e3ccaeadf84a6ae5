/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The figures of nvJPEG2000's encoder, at the best of its settings. */
#ifndef J2KCUDA_BENCH_ENCODE_PEER_H
#define J2KCUDA_BENCH_ENCODE_PEER_H

#include "../nvjpeg2k.h"
#include "task.h"

/* A setting that fails is reported and gives no figure. Files that fail a check make the side doubtful. */
void measure_peer_encoder(const struct nvjpeg2k *nv, const struct task *task, struct result *result);

#endif
