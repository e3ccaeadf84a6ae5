/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codeblocks/report.h"

#include "support/basics.h"
#include "work/statuses.h"

#include <stdio.h>

_Static_assert(sizeof(j2kcuda_cleanup_status) == sizeof(struct block_status) &&
                   offsetof(j2kcuda_cleanup_status, detail) == offsetof(struct block_status, detail) &&
                   (int)J2KCUDA_CLEANUP_DECODED == STATUS_DONE &&
                   (int)J2KCUDA_CLEANUP_MALFORMED == STATUS_MALFORMED,
               "the kernels' statuses are handed to the caller as they are");

j2kcuda_status j2kcuda_codeblocks_check_room(const j2kcuda_cleanup_status *statuses, size_t status_count,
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

j2kcuda_status j2kcuda_codeblocks_charge_statuses(const j2kcuda_context *context, size_t live_bytes,
                                                  size_t count, j2kcuda_error *error)
{
    j2kcuda_phase phase;
    TRY(j2kcuda_phase_begin(context, "code-block statuses", live_bytes, &phase, error));
    return j2kcuda_phase_charge(&phase, count, sizeof(struct block_status), error);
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

j2kcuda_status j2kcuda_codeblocks_report(const j2kcuda_cleanup *cleanup, const j2kcuda_pinned *read_back,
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
