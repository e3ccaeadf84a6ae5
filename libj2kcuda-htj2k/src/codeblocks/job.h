/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What follows from the fields of a caller's job. */
#ifndef J2KCUDA_CODEBLOCKS_JOB_H
#define J2KCUDA_CODEBLOCKS_JOB_H

#include <j2kcuda/cleanup.h>

static inline uint32_t job_area(const j2kcuda_cleanup_job *job)
{
    return (uint32_t)job->width * job->height;
}

/* Words from a job's first coefficient to just past its last. The job has an area. */
static inline uint64_t job_span(const j2kcuda_cleanup_job *job)
{
    return (uint64_t)(job->height - 1U) * job->stride + job->width;
}

/* The bit planes of a magnitude, with those that the region of interest adds. */
static inline int32_t job_planes(const j2kcuda_cleanup_job *job)
{
    return job->bit_planes + job->roi_shift;
}

/* The lowest plane that the cleanup pass decodes. Negative if the job skips all its planes. */
static inline int32_t job_cleanup_plane(const j2kcuda_cleanup_job *job)
{
    return job_planes(job) - 1 - job->skipped_planes;
}

#endif
