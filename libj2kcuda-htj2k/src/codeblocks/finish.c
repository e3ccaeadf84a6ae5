/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codeblocks/finish.h"

#include "codeblocks/members.h"
#include "codeblocks/report.h"
#include "support/basics.h"

#include <stdlib.h>

j2kcuda_statistics j2kcuda_codeblocks_statistics(const j2kcuda_cleanup *cleanup)
{
    return j2kcuda_submission_statistics(cleanup->submission);
}

size_t j2kcuda_codeblocks_resource_count(const j2kcuda_cleanup *cleanup)
{
    return (cleanup->working ? 1U : 0U) + (cleanup->statuses ? 1U : 0U);
}

j2kcuda_status j2kcuda_codeblocks_poll(j2kcuda_cleanup *cleanup, bool *done, j2kcuda_error *error)
{
    if (cleanup->submission)
        return j2kcuda_submission_poll(cleanup->submission, done, error);
    TRY(j2kcuda_context_check(cleanup->context, error));
    *done = true;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_codeblocks_wait(j2kcuda_cleanup *cleanup, j2kcuda_error *error)
{
    return cleanup->submission ? j2kcuda_submission_wait(cleanup->submission, error) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_codeblocks_end(j2kcuda_cleanup *cleanup, j2kcuda_status status, j2kcuda_error *error)
{
    if (cleanup->group)
        j2kcuda_codeblocks_leave_group(cleanup);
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

    j2kcuda_status status = j2kcuda_codeblocks_check_room(statuses, status_count, cleanup->job_count, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_codeblocks_charge_statuses(cleanup->context, cleanup->live_bytes_at_finish,
                                                    cleanup->job_count, error);
    j2kcuda_error later;
    const j2kcuda_status proof = j2kcuda_codeblocks_wait(cleanup, &later);
    TRY(j2kcuda_error_combine(error, status, &later, proof, J2KCUDA_ERROR_COMPLETION_FAILED));
    return j2kcuda_codeblocks_report(cleanup, cleanup->staging, statuses, J2KCUDA_OK, error);
}

j2kcuda_status j2kcuda_codeblocks_finish(j2kcuda_cleanup *cleanup, j2kcuda_cleanup_status *statuses,
                                         size_t status_count, j2kcuda_statistics *statistics,
                                         j2kcuda_error *error)
{
    const j2kcuda_statistics launched = j2kcuda_codeblocks_statistics(cleanup);
    TRY(j2kcuda_codeblocks_end(cleanup, check_statuses(cleanup, statuses, status_count, error), error));
    if (statistics)
        *statistics = launched;
    return J2KCUDA_OK;
}
