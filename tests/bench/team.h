/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Threads that start their work together, with the GPU's context current. */
#ifndef J2KCUDA_BENCH_TEAM_H
#define J2KCUDA_BENCH_TEAM_H

#include <j2kcuda/runtime.h>

#define TEAM_MAX 64U

struct team_job {
    j2kcuda_context *context;
    void *shared;
    bool (*prepare)(void *shared, uint32_t member); /* before the clock starts; may be NULL */
    bool (*work)(void *shared, uint32_t member);
};

static inline uint32_t team_size(uint32_t wanted)
{
    return wanted > TEAM_MAX ? TEAM_MAX : wanted > 0 ? wanted : 1;
}

/* The seconds from the first member's start to the last one's end, or 0 if any failed. */
double team_run(const struct team_job *job, uint32_t members);

#endif
