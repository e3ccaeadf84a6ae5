/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* j2kcuda's own figures, through its public interface. */
#ifndef J2KCUDA_BENCH_ENCODE_OURS_H
#define J2KCUDA_BENCH_ENCODE_OURS_H

#include "task.h"

/* Transcoding takes turns with decoding, which fills in the other side too. */
bool measure_encoder(struct task *task, struct result *result);

#endif
