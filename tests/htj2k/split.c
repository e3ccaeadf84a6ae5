/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A file of its own, because the kernels' headers and the harness's use some of the same names. */
#include "htj2k/split.h"

#include "jobs/block_job.h"

#include <string.h>

static struct split counts;

static void count_launch(const char *kernel, const void *argument)
{
    const struct block_launch *launch = argument;
    if (strcmp(kernel, "j2kcuda_classic_passes") != 0)
        return;
    counts.in_warps += launch->warp_jobs;
    counts.in_lanes += launch->job_count - launch->warp_jobs;
}

void split_begin(const struct fakecuda *fake)
{
    counts = (struct split){0, 0};
    fake->watch_launches(count_launch);
}

struct split split_end(const struct fakecuda *fake)
{
    fake->watch_launches(NULL);
    return counts;
}
