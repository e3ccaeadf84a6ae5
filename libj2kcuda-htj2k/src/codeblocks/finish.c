/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A queued batch: asking after it, reading its statuses, and ending it. */
#include "codeblocks/handles.h"
#include "work/statuses.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(sizeof(j2kcuda_cleanup_status) == sizeof(struct block_status) &&
                   offsetof(j2kcuda_cleanup_status, detail) == offsetof(struct block_status, detail) &&
                   (int)J2KCUDA_CLEANUP_DECODED == STATUS_DONE &&
                   (int)J2KCUDA_CLEANUP_MALFORMED == STATUS_MALFORMED,
               "the kernels' statuses are handed to the caller as they are");

j2kcuda_statistics j2kcuda_cleanup_statistics(const j2kcuda_cleanup *cleanup)
{
    return j2kcuda_submission_statistics(cleanup ? cleanup->submission : NULL);
}

size_t j2kcuda_cleanup_resource_count(const j2kcuda_cleanup *cleanup)
{
    return cleanup ? (cleanup->working ? 1U : 0U) + (cleanup->statuses ? 1U : 0U) : 0U;
}

j2kcuda_status j2kcuda_cleanup_poll(j2kcuda_cleanup *cleanup, bool *done, j2kcuda_error *error)
{
    if (done)
        *done = false;
    if (!cleanup || !done)
        return FAIL(error, INVALID_ARGUMENT, "there is no batch to poll, or nowhere to put the answer");
    if (cleanup->submission)
        return j2kcuda_submission_poll(cleanup->submission, done, error);
    TRY(j2kcuda_context_check(cleanup->context, error));
    *done = true;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_cleanup_check_room(const j2kcuda_cleanup_status *statuses, size_t status_count,
                                          size_t needed, j2kcuda_error *error)
{
    if (!statuses || status_count >= needed)
        return J2KCUDA_OK;
    const j2kcuda_status status =
        FAIL(error, OUTPUT_TOO_SMALL, "%zu statuses do not fit in an array of %zu", needed, status_count);
    if (error) {
        error->requested = needed * sizeof *statuses;
        error->available = status_count * sizeof *statuses;
    }
    return status;
}

j2kcuda_status j2kcuda_cleanup_charge_statuses(const j2kcuda_context *context, size_t live_bytes,
                                               size_t count, j2kcuda_error *error)
{
    j2kcuda_phase phase;
    TRY(j2kcuda_phase_begin(context, "code-block statuses", live_bytes, &phase, error));
    return j2kcuda_phase_charge(&phase, count, sizeof(struct block_status), error);
}

j2kcuda_status j2kcuda_cleanup_wait(j2kcuda_cleanup *cleanup, j2kcuda_error *error)
{
    return cleanup->submission ? j2kcuda_submission_wait(cleanup->submission, error) : J2KCUDA_OK;
}

static j2kcuda_status blame(const char *kernel_name, size_t index, const struct block_status *failed,
                            j2kcuda_error *error)
{
    const j2kcuda_status status = FAIL(error, KERNEL_STATUS, "%s: the code-block of job %zu %s", kernel_name,
                                       index, j2kcuda_describe_status(failed));
    if (error) {
        error->has_job = true;
        error->job_index = index;
        error->job_code = failed->code;
        error->job_detail = failed->detail;
        (void)snprintf(error->label, sizeof error->label, "%s", kernel_name);
    }
    return status;
}

j2kcuda_status j2kcuda_cleanup_report(const j2kcuda_cleanup *cleanup, const j2kcuda_pinned *read_back,
                                      j2kcuda_cleanup_status *statuses, j2kcuda_status status,
                                      j2kcuda_error *error)
{
    if (cleanup->job_count == 0)
        return status;
    const struct block_status *span =
        (const struct block_status *)j2kcuda_pinned_data(read_back) + cleanup->first_status;
    if (statuses)
        memcpy(statuses + cleanup->first_status, span, cleanup->job_count * sizeof *span);
    TRY(status);
    const size_t failed = j2kcuda_first_failed_status(span, cleanup->job_count);
    if (failed == cleanup->job_count)
        return J2KCUDA_OK;
    return blame(cleanup->kernel_name, cleanup->first_status + failed, &span[failed], error);
}

j2kcuda_status j2kcuda_cleanup_end(j2kcuda_cleanup *cleanup, j2kcuda_status status, j2kcuda_error *error)
{
    if (cleanup->group)
        j2kcuda_cleanup_group_leave(cleanup);
    /* The hold goes last, so it decides between reuse and abandonment, and sees any free that fails. */
    j2kcuda_buffer_release(cleanup->statuses);
    j2kcuda_buffer_release(cleanup->working);
    j2kcuda_pinned_release(cleanup->staging);
    status = j2kcuda_submission_end(cleanup->submission, status, error);
    if (status != J2KCUDA_OK && error && j2kcuda_context_check(cleanup->context, NULL) != J2KCUDA_OK)
        error->context_unusable = true;
    j2kcuda_context_release(cleanup->context);
    free(cleanup);
    return status;
}

static j2kcuda_status check_statuses(j2kcuda_cleanup *cleanup, j2kcuda_cleanup_status *statuses,
                                     size_t status_count, j2kcuda_error *error)
{
    if (cleanup->job_count == 0)
        return J2KCUDA_OK;
    if (cleanup->group)
        return FAIL(error, INVALID_ARGUMENT, "the batch's statuses can be read only by finishing its group");

    j2kcuda_status status = j2kcuda_cleanup_check_room(statuses, status_count, cleanup->job_count, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_cleanup_charge_statuses(cleanup->context, cleanup->live_bytes_at_finish,
                                                 cleanup->job_count, error);
    j2kcuda_error later;
    const j2kcuda_status proof = j2kcuda_cleanup_wait(cleanup, &later);
    TRY(j2kcuda_error_combine(error, status, &later, proof, J2KCUDA_ERROR_COMPLETION_FAILED));
    return j2kcuda_cleanup_report(cleanup, cleanup->staging, statuses, J2KCUDA_OK, error);
}

j2kcuda_status j2kcuda_cleanup_finish(j2kcuda_cleanup *cleanup, j2kcuda_cleanup_status *statuses,
                                      size_t status_count, j2kcuda_statistics *statistics,
                                      j2kcuda_error *error)
{
    if (statistics)
        *statistics = (j2kcuda_statistics){0};
    if (!cleanup)
        return FAIL(error, INVALID_ARGUMENT, "there is no batch to finish");
    if (j2kcuda_process_is_forked())
        return j2kcuda_context_check(cleanup->context, error);

    const j2kcuda_statistics launched = j2kcuda_cleanup_statistics(cleanup);
    TRY(j2kcuda_cleanup_end(cleanup, check_statuses(cleanup, statuses, status_count, error), error));
    if (statistics)
        *statistics = launched;
    return J2KCUDA_OK;
}

void j2kcuda_cleanup_discard(j2kcuda_cleanup *cleanup)
{
    if (cleanup && !j2kcuda_process_is_forked())
        (void)j2kcuda_cleanup_end(cleanup, J2KCUDA_OK, NULL);
}
