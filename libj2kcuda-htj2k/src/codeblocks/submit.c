/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codeblocks/submit.h"

#include "codeblocks/finish.h"
#include "codeblocks/job.h"
#include "codeblocks/members.h"
#include "codeblocks/validate.h"
#include "support/basics.h"
#include "work/block_jobs.h"

#include <stdlib.h>

#define SCRATCH_START_ALIGNMENT 256U

struct enqueuing {
    const j2kcuda_cleanup_request *request;
    j2kcuda_cleanup *cleanup;
    j2kcuda_buffer **made; /* for each target, the buffer made for it; NULL if all came with their own */
    bool needs_driver;
    struct block_totals totals;
    size_t scratch_start;
    size_t working_bytes;
};

/* All but where the job's bytes, output, scratch and status lie. A job without area clears nothing. */
static struct block_job describe(const j2kcuda_cleanup_job *job)
{
    if (job_area(job) == 0)
        return (struct block_job){.block_class = CLASS_ZERO};
    return (struct block_job){.length = job->cleanup_length,
                              .refinement_length = job->refinement_length,
                              .stride = job->stride,
                              .style =
                                  job->flags & J2KCUDA_CLEANUP_CAUSAL ? STYLE_HT | STYLE_CAUSAL : STYLE_HT,
                              .format = job->flags & J2KCUDA_CLEANUP_FRACTION ? FORMAT_FRACTION : 0,
                              .block_class = ht_class(job->width),
                              .width = job->width,
                              .height = job->height,
                              .top_plane = (uint8_t)(job_planes(job) - 1),
                              .plane = (uint8_t)job_cleanup_plane(job),
                              .roi_shift = job->roi_shift,
                              .passes = ht_passes(job->passes, job->refinement_length)};
}

/* Gives a job the next status and the next scratch, and returns its rank in its class. */
static uint32_t count_block_job(struct block_totals *totals, struct block_job *job)
{
    job->status = (uint32_t)totals->jobs++;
    job->state = (uint32_t)totals->state_units;
    totals->state_units += divide_up(ht_state_bytes(job), STATE_UNIT);
    totals->has_refinement |= job->passes > 1;
    return totals->class_jobs[job->block_class]++;
}

static j2kcuda_status measure_jobs(struct enqueuing *work, j2kcuda_error *error)
{
    struct block_totals *totals = &work->totals;
    for (size_t t = 0; t < work->request->target_count; t++) {
        const j2kcuda_cleanup_target *target = &work->request->targets[t];
        for (size_t i = 0; i < target->job_count; i++) {
            struct block_job job = describe(&target->jobs[i]);
            count_block_job(totals, &job);
        }
    }
    uint64_t bytes = size_multiply(totals->jobs, sizeof(struct block_job));
    work->scratch_start =
        (size_t)size_append(&bytes, totals->state_units * STATE_UNIT, SCRATCH_START_ALIGNMENT);
    if (totals->state_units > UINT32_MAX || bytes >= SIZE_MAX)
        return FAIL(error, TOO_LARGE, "the batch needs more scratch memory than one launch can address");
    work->working_bytes = (size_t)bytes;
    work->needs_driver = totals->jobs > 0;
    work->cleanup->kernel_name = totals->has_refinement ? "HT cleanup and refinement" : "HT cleanup";
    return J2KCUDA_OK;
}

/* The caller's array learns of new buffers only on success, so until then they are kept aside. */
static j2kcuda_status prepare_to_make_targets(struct enqueuing *work, j2kcuda_error *error)
{
    const j2kcuda_cleanup_request *request = work->request;
    bool makes_any = false;
    for (size_t t = 0; t < request->target_count; t++) {
        makes_any |= !request->targets[t].coefficients;
        work->needs_driver |= !request->targets[t].coefficients && request->targets[t].words > 0;
    }
    if (!makes_any)
        return J2KCUDA_OK;
    j2kcuda_phase phase;
    TRY(j2kcuda_phase_begin(work->cleanup->context, "code-block targets", request->live_bytes, &phase,
                            error));
    TRY(j2kcuda_phase_charge(&phase, request->target_count, sizeof(j2kcuda_buffer *), error));
    work->made = (j2kcuda_buffer **)calloc(request->target_count, sizeof(j2kcuda_buffer *));
    return work->made ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

static j2kcuda_buffer *made_buffer(const struct enqueuing *work, size_t target)
{
    return work->made ? work->made[target] : NULL;
}

static j2kcuda_buffer *target_buffer(const struct enqueuing *work, size_t target)
{
    j2kcuda_buffer *given = work->request->targets[target].coefficients;
    return given ? given : made_buffer(work, target);
}

static j2kcuda_status obtain_memory(struct enqueuing *work, j2kcuda_error *error)
{
    const j2kcuda_cleanup_request *request = work->request;
    j2kcuda_cleanup *cleanup = work->cleanup;
    if (cleanup->job_count > 0) {
        TRY(j2kcuda_pinned_checkout(cleanup->context, cleanup->job_count * sizeof(struct block_job),
                                    &cleanup->staging, error));
        if (!request->group)
            TRY(j2kcuda_pool_checkout(request->pool, cleanup->job_count * sizeof(struct block_status),
                                      &cleanup->statuses, error));
        TRY(j2kcuda_pool_checkout(request->pool, work->working_bytes, &cleanup->working, error));
    }
    for (size_t t = 0; work->made && t < request->target_count; t++)
        if (!request->targets[t].coefficients)
            TRY(j2kcuda_pool_checkout(request->pool, request->targets[t].words * sizeof(int32_t),
                                      &work->made[t], error));
    return J2KCUDA_OK;
}

/* Writes the jobs sorted by class. They are counted in the caller's order, which their statuses keep. */
static void stage_jobs(const struct enqueuing *work)
{
    struct block_job *staged = j2kcuda_pinned_data(work->cleanup->staging);
    const struct class_starts starts = sort_classes(&work->totals);
    struct block_totals so_far = {0};
    for (size_t t = 0; t < work->request->target_count; t++) {
        const j2kcuda_cleanup_target *target = &work->request->targets[t];
        const uint64_t address = j2kcuda_buffer_address(target_buffer(work, t));
        for (size_t i = 0; i < target->job_count; i++) {
            struct block_job job = describe(&target->jobs[i]);
            job.output = address + target->jobs[i].output_offset * sizeof(int32_t);
            job.data = j2kcuda_buffer_address(work->request->payload) + target->jobs[i].payload_offset;
            const uint32_t rank = count_block_job(&so_far, &job);
            staged[starts.of[job.block_class] + rank] = job;
        }
    }
}

/* Jobs are disjoint and inside their target, so their areas tell. */
static bool is_covered(const j2kcuda_cleanup_target *target)
{
    uint64_t area = 0;
    for (size_t i = 0; i < target->job_count; i++)
        area += job_area(&target->jobs[i]);
    return area == target->words;
}

static j2kcuda_status queue_targets(const struct enqueuing *work, j2kcuda_error *error)
{
    j2kcuda_submission *submission = work->cleanup->submission;
    for (size_t t = 0; t < work->request->target_count; t++) {
        const j2kcuda_cleanup_target *target = &work->request->targets[t];
        j2kcuda_buffer *buffer = target_buffer(work, t);
        TRY(j2kcuda_submission_hold(submission, buffer, error));
        if (!target->coefficients && !is_covered(target))
            TRY(j2kcuda_submission_fill_words(submission, buffer, 0, 0, target->words, error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status queue_jobs(const struct enqueuing *work, j2kcuda_error *error)
{
    const j2kcuda_cleanup_request *request = work->request;
    const j2kcuda_cleanup *cleanup = work->cleanup;
    j2kcuda_submission *submission = cleanup->submission;
    j2kcuda_buffer *statuses = request->group ? request->group->statuses : cleanup->statuses;
    const size_t status_offset = cleanup->first_status * sizeof(struct block_status);
    const uint64_t working = j2kcuda_buffer_address(cleanup->working);
    const struct block_work blocks = {
        .arguments = {.jobs = working,
                      .state = working + work->scratch_start,
                      .statuses = j2kcuda_buffer_address(statuses) + status_offset},
        .totals = &work->totals};
    stage_jobs(work);
    TRY(j2kcuda_submission_hold(submission, statuses, error));
    TRY(j2kcuda_submission_hold(submission, request->payload, error));
    TRY(j2kcuda_submission_upload(submission, cleanup->working, 0, cleanup->staging, 0,
                                  j2kcuda_pinned_size(cleanup->staging), error));
    TRY(j2kcuda_submission_fill(submission, statuses, status_offset, (uint8_t)STATUS_NOT_RUN,
                                cleanup->job_count * sizeof(struct block_status), error));
    TRY(j2kcuda_queue_blocks(submission, &request->tables->kernels, &blocks, error));
    if (request->group)
        return J2KCUDA_OK;
    /* Ahead of the fence, so that one wait proves both. It lands on the jobs, which have gone up by then. */
    _Static_assert(sizeof(struct block_status) <= sizeof(struct block_job), "statuses fit where jobs were");
    return j2kcuda_submission_download_status(submission, cleanup->staging, 0, statuses, 0,
                                              j2kcuda_buffer_size(statuses), error);
}

static j2kcuda_status queue_batch(struct enqueuing *work, j2kcuda_error *error)
{
    j2kcuda_cleanup *cleanup = work->cleanup;
    TRY(obtain_memory(work, error));
    TRY(j2kcuda_submission_begin(work->request->stream, &cleanup->submission, error));
    TRY(queue_targets(work, error));
    if (cleanup->job_count > 0)
        TRY(queue_jobs(work, error));
    return j2kcuda_submission_seal(cleanup->submission, error);
}

static j2kcuda_status start(struct enqueuing *work, j2kcuda_error *error)
{
    TRY(measure_jobs(work, error));
    TRY(prepare_to_make_targets(work, error));
    if (!work->needs_driver)
        return obtain_memory(work, error); /* at most, buffers of no size */
    j2kcuda_scope scope;
    TRY(j2kcuda_scope_enter(work->cleanup->context, "j2kcuda cleanup", &scope, error));
    return j2kcuda_scope_leave(&scope, queue_batch(work, error), error);
}

static void settle_made_targets(struct enqueuing *work, bool hands_over)
{
    for (size_t t = 0; work->made && t < work->request->target_count; t++) {
        if (!hands_over)
            j2kcuda_buffer_release(work->made[t]);
        else if (work->made[t])
            work->request->targets[t].coefficients = work->made[t];
    }
    free((void *)work->made);
}

j2kcuda_status j2kcuda_codeblocks_submit(const j2kcuda_cleanup_request *request, j2kcuda_cleanup **cleanup,
                                         j2kcuda_error *error)
{
    size_t job_count = 0;
    TRY(j2kcuda_codeblocks_validate(request, &job_count, error));
    j2kcuda_cleanup *created = malloc(sizeof *created);
    if (!created)
        return OUT_OF_MEMORY(error);
    *created = (j2kcuda_cleanup){.context = j2kcuda_context_retain(j2kcuda_stream_context(request->stream)),
                                 .job_count = job_count,
                                 .live_bytes_at_finish = request->live_bytes_at_finish,
                                 .first_status = request->group ? request->first_status : 0U};

    struct enqueuing work = {.request = request, .cleanup = created};
    const j2kcuda_status status = start(&work, error);
    settle_made_targets(&work, status == J2KCUDA_OK);
    if (status != J2KCUDA_OK)
        return j2kcuda_codeblocks_end(created, status, error);
    if (request->group)
        j2kcuda_codeblocks_join_group(request->group, created);
    *cleanup = created;
    return J2KCUDA_OK;
}
