/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codeblocks/overlap.h"

#include "codeblocks/job.h"
#include "support/basics.h"

#include <stdlib.h>

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

struct placed_buffer {
    j2kcuda_extent extent;
    size_t target; /* the target count for the payload */
};

static int compare_buffers(const void *a, const void *b)
{
    return compare(((const struct placed_buffer *)a)->extent.address,
                   ((const struct placed_buffer *)b)->extent.address);
}

static j2kcuda_status sweep_buffers(const j2kcuda_cleanup_request *request, struct placed_buffer *placed,
                                    j2kcuda_error *error)
{
    size_t count = 0;
    for (size_t i = 0; i <= request->target_count; i++) {
        const j2kcuda_buffer *buffer =
            i < request->target_count ? request->targets[i].coefficients : request->payload;
        if (j2kcuda_buffer_size(buffer) > 0)
            placed[count++] =
                (struct placed_buffer){{j2kcuda_buffer_address(buffer), j2kcuda_buffer_size(buffer)}, i};
    }
    qsort(placed, count, sizeof *placed, compare_buffers);
    for (size_t i = 1; i < count; i++)
        if (placed[i].extent.address - placed[i - 1].extent.address < placed[i - 1].extent.size)
            return FAIL(error, INVALID_ARGUMENT, "target %zu: its buffer overlaps another's or the payload",
                        (size_t)min_u64(placed[i - 1].target, placed[i].target));
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_codeblocks_check_buffers_apart(const j2kcuda_cleanup_request *request,
                                                      j2kcuda_phase phase, j2kcuda_error *error)
{
    void *placed = NULL;
    TRY(j2kcuda_phase_allocate(&phase, request->target_count + 1U, sizeof(struct placed_buffer), &placed,
                               error));
    const j2kcuda_status status = sweep_buffers(request, placed, error);
    free(placed);
    return status;
}

struct placed_job {
    uint64_t row;    /* the word at which its top row starts */
    uint32_t column; /* of its left edge */
    uint32_t index;
};

/* Moves down the target from one row in which jobs start to the next. */
struct job_sweep {
    const j2kcuda_cleanup_job *jobs;
    struct placed_job *crossing; /* the jobs that cross the last such row, from left to right */
    struct placed_job *spare;
    size_t crossing_count;
    uint32_t furthest; /* the job that ends last so far */
};

static int compare_jobs(const void *a, const void *b)
{
    const struct placed_job *first = a;
    const struct placed_job *second = b;
    return compare(first->row + first->column, second->row + second->column);
}

static uint64_t job_end(const j2kcuda_cleanup_job *job)
{
    return job->output_offset + job_span(job);
}

static j2kcuda_status refuse_pair(uint32_t a, uint32_t b, j2kcuda_error *error)
{
    return FAIL(error, INVALID_ARGUMENT, "jobs %zu and %zu overlap", (size_t)min_u64(a, b),
                (size_t)max_u64(a, b));
}

/*
 * Merges the jobs that start in one row into those that reach it from above. A job stays in the list for no
 * more merges than it has rows, and only neighbours in the list need comparing.
 */
static j2kcuda_status merge_row(struct job_sweep *sweep, const struct placed_job *starting, size_t count,
                                j2kcuda_error *error)
{
    struct placed_job *merged = sweep->spare;
    size_t merged_count = 0;
    for (size_t old = 0, fresh = 0; old < sweep->crossing_count || fresh < count;) {
        const bool takes_old = fresh == count || (old < sweep->crossing_count &&
                                                  sweep->crossing[old].column < starting[fresh].column);
        const struct placed_job next = takes_old ? sweep->crossing[old++] : starting[fresh++];
        if (job_end(&sweep->jobs[next.index]) <= starting->row)
            continue;
        const struct placed_job *left = merged_count > 0 ? &merged[merged_count - 1U] : NULL;
        if (left && left->column + sweep->jobs[left->index].width > next.column)
            return refuse_pair(left->index, next.index, error);
        merged[merged_count++] = next;
    }
    sweep->spare = sweep->crossing;
    sweep->crossing = merged;
    sweep->crossing_count = merged_count;
    return J2KCUDA_OK;
}

static j2kcuda_status sweep_jobs(struct job_sweep *sweep, const struct placed_job *sorted, size_t count,
                                 j2kcuda_error *error)
{
    const j2kcuda_cleanup_job *jobs = sweep->jobs;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const j2kcuda_cleanup_job *leader = &jobs[sorted[first].index];
        /* Where the stride changes, everything before must be over. */
        if (first > 0 && leader->stride != jobs[sweep->furthest].stride) {
            if (leader->output_offset < job_end(&jobs[sweep->furthest]))
                return refuse_pair(sweep->furthest, sorted[first].index, error);
            sweep->crossing_count = 0;
        }
        for (; end < count && sorted[end].row == sorted[first].row &&
               jobs[sorted[end].index].stride == leader->stride;
             end++)
            if (end == 0 || job_end(&jobs[sorted[end].index]) > job_end(&jobs[sweep->furthest]))
                sweep->furthest = sorted[end].index;
        TRY(merge_row(sweep, sorted + first, end - first, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_codeblocks_check_jobs_apart(const j2kcuda_cleanup_target *target, j2kcuda_phase phase,
                                                   j2kcuda_error *error)
{
    if (target->job_count < 2)
        return J2KCUDA_OK;
    void *lists = NULL; /* the sorted jobs, and the sweep's two */
    TRY(j2kcuda_phase_allocate(&phase, target->job_count, 3U * sizeof(struct placed_job), &lists, error));
    struct placed_job *sorted = lists;
    size_t count = 0;
    for (uint32_t i = 0; i < target->job_count; i++) {
        const j2kcuda_cleanup_job *job = &target->jobs[i];
        if (job_area(job) == 0)
            continue;
        const uint32_t column = (uint32_t)(job->output_offset % job->stride);
        sorted[count++] = (struct placed_job){job->output_offset - column, column, i};
    }
    qsort(sorted, count, sizeof *sorted, compare_jobs);

    struct job_sweep sweep = {.jobs = target->jobs, .crossing = sorted + count, .spare = sorted + 2U * count};
    const j2kcuda_status status = sweep_jobs(&sweep, sorted, count, error);
    free(lists);
    return status;
}
