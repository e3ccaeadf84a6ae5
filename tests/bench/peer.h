/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* nvJPEG2000's figures, each the best of its settings. */
#ifndef J2KCUDA_BENCH_PEER_H
#define J2KCUDA_BENCH_PEER_H

#include "nvjpeg2k.h"
#include "reference.h"

/* A way of decoding that fails, or whose samples are more than 1 off, is reported and gives no figure. */
void measure_peer(const struct nvjpeg2k *nv, struct reference *reference, struct peer_result *result);

#endif
