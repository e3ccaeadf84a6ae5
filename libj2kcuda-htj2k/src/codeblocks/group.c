/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codeblocks/group.h"

#include "codeblocks/finish.h"
#include "codeblocks/report.h"
#include "codeblocks/validate.h"
#include "support/basics.h"

#include <stdlib.h>

j2kcuda_status j2kcuda_codeblocks_end_group(j2kcuda_cleanup_group *group, j2kcuda_status status,
                                            j2kcuda_error *error)
{
    j2kcuda_buffer_release(group->statuses);
    j2kcuda_pinned_release(group->host_statuses);
    while (group->members)
        status = j2kcuda_codeblocks_end(group->members, status, error);
    status = j2kcuda_submission_end(group->readback, status, error);
    j2kcuda_context_release(group->context);
    free(group);
    return status;
}

j2kcuda_status j2kcuda_codeblocks_create_group(const j2kcuda_cleanup_tables *tables, j2kcuda_pool *pool,
                                               size_t slots, j2kcuda_cleanup_group **group,
                                               j2kcuda_error *error)
{
    j2kcuda_context *context = j2kcuda_stream_context(tables->stream);
    TRY(j2kcuda_codeblocks_check_context(context, j2kcuda_pool_context(pool), error));
    if (slots > SIZE_MAX / sizeof(struct block_status))
        return FAIL(error, TOO_LARGE, "the size of %zu statuses overflows", slots);
    j2kcuda_cleanup_group *created = malloc(sizeof *created);
    if (!created)
        return OUT_OF_MEMORY(error);
    *created = (j2kcuda_cleanup_group){
        .context = j2kcuda_context_retain(context), .slots = slots, .members_end = &created->members};

    j2kcuda_status status = j2kcuda_submission_begin(tables->stream, &created->readback, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pool_checkout(pool, slots * sizeof(struct block_status), &created->statuses, error);
    if (status != J2KCUDA_OK)
        return j2kcuda_codeblocks_end_group(created, status, error);
    *group = created;
    return J2KCUDA_OK;
}

/* Makes room for the slots up to the last that a member's job has, if any has one. */
static j2kcuda_status obtain_host_statuses(j2kcuda_cleanup_group *group, j2kcuda_error *error)
{
    size_t live_bytes = 0;
    size_t count = 0;
    for (const j2kcuda_cleanup *member = group->members; member; member = member->next_member) {
        live_bytes = (size_t)max_u64(live_bytes, member->live_bytes_at_finish);
        if (member->job_count > 0)
            count = member->first_status + member->job_count;
    }
    if (count == 0)
        return J2KCUDA_OK;
    TRY(j2kcuda_codeblocks_charge_statuses(group->context, live_bytes, count, error));
    return j2kcuda_pinned_checkout(group->context, count * sizeof(struct block_status), &group->host_statuses,
                                   error);
}

/* After one failure, ending each of the others seeks its proof. */
static j2kcuda_status wait_for_members(const j2kcuda_cleanup_group *group, j2kcuda_error *error)
{
    for (j2kcuda_cleanup *member = group->members; member; member = member->next_member)
        TRY(j2kcuda_codeblocks_wait(member, error));
    return J2KCUDA_OK;
}

static j2kcuda_status check_statuses(j2kcuda_cleanup_group *group, j2kcuda_cleanup_status *statuses,
                                     size_t status_count, j2kcuda_error *error)
{
    j2kcuda_status status = j2kcuda_codeblocks_check_room(statuses, status_count, group->slots, error);
    if (status == J2KCUDA_OK)
        status = obtain_host_statuses(group, error);
    j2kcuda_error later;
    const j2kcuda_status proof = wait_for_members(group, &later);
    TRY(j2kcuda_error_combine(error, status, &later, proof, J2KCUDA_ERROR_COMPLETION_FAILED));
    if (!group->host_statuses)
        return J2KCUDA_OK;

    TRY(j2kcuda_submission_download_status(group->readback, group->host_statuses, 0, group->statuses, 0,
                                           j2kcuda_pinned_size(group->host_statuses), error));
    TRY(j2kcuda_submission_wait(group->readback, error));
    for (const j2kcuda_cleanup *member = group->members; member; member = member->next_member)
        status = j2kcuda_codeblocks_report(member, group->host_statuses, statuses, status, error);
    return status;
}

j2kcuda_status j2kcuda_codeblocks_finish_group(j2kcuda_cleanup_group *group, j2kcuda_cleanup_status *statuses,
                                               size_t status_count, j2kcuda_statistics *statistics,
                                               j2kcuda_error *error)
{
    j2kcuda_statistics launched = {0};
    for (const j2kcuda_cleanup *member = group->members; member; member = member->next_member) {
        const j2kcuda_statistics part = j2kcuda_codeblocks_statistics(member);
        j2kcuda_statistics_merge(&launched, &part);
    }
    TRY(j2kcuda_codeblocks_end_group(group, check_statuses(group, statuses, status_count, error), error));
    if (statistics)
        *statistics = launched;
    return J2KCUDA_OK;
}
