/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A trial's images, opened and resident: one for each source, so only patches of a file share one. */
#ifndef J2KCUDA_BENCH_RESIDENTS_H
#define J2KCUDA_BENCH_RESIDENTS_H

#include "bench.h"

/* Starts zeroed. */
struct residents {
    j2kcuda_image **images;
    size_t count;
    j2kcuda_request *requests;
};

/* Makes the runner use them in place of the trial's bytes. Call residents_close() whatever the result. */
bool residents_open(struct residents *residents, const struct trial *trial, struct runner *runner,
                    struct residence_cost *cost);
void residents_close(struct residents *residents);

#endif
