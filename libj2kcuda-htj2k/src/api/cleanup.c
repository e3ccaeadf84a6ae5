/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The exports of <j2kcuda/cleanup.h>. They check arguments and forks; codeblocks/ does the work. */
#include "codeblocks/finish.h"
#include "codeblocks/group.h"
#include "codeblocks/submit.h"
#include "codeblocks/tables.h"
#include "support/basics.h"

#include <j2kcuda/sized.h>

#define OLDEST_REQUEST_SIZE J2KCUDA_SIZE_UP_TO(j2kcuda_cleanup_request, first_status)

j2kcuda_status j2kcuda_cleanup_tables_create(j2kcuda_context *context, j2kcuda_cleanup_tables **tables,
                                             j2kcuda_error *error)
{
    if (!tables)
        return FAIL(error, INVALID_ARGUMENT, "there is nowhere to put the tables");
    *tables = NULL;
    return j2kcuda_codeblocks_create_tables(context, tables, error);
}

void j2kcuda_cleanup_tables_release(j2kcuda_cleanup_tables *tables)
{
    if (tables && !j2kcuda_process_is_forked())
        j2kcuda_codeblocks_release_tables(tables);
}

static j2kcuda_status read_request(j2kcuda_cleanup_request *own, const j2kcuda_cleanup_request *given,
                                   j2kcuda_error *error)
{
    TRY(j2kcuda_sized_check(given, OLDEST_REQUEST_SIZE, sizeof *own, "j2kcuda_cleanup_request", error));
    j2kcuda_sized_read(own, sizeof *own, given);
    if (!own->tables || !own->pool || !own->stream || !own->payload ||
        (!own->targets && own->target_count > 0))
        return FAIL(error, INVALID_ARGUMENT, "the batch lacks its tables, pool, stream, payload or targets");
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_cleanup_submit(const j2kcuda_cleanup_request *request, j2kcuda_cleanup **cleanup,
                                      j2kcuda_error *error)
{
    if (cleanup)
        *cleanup = NULL;
    if (!request || !cleanup)
        return FAIL(error, INVALID_ARGUMENT, "there is no batch, or nowhere to put its handle");
    j2kcuda_cleanup_request own;
    TRY(read_request(&own, request, error));
    return j2kcuda_codeblocks_submit(&own, cleanup, error);
}

j2kcuda_statistics j2kcuda_cleanup_statistics(const j2kcuda_cleanup *cleanup)
{
    return cleanup ? j2kcuda_codeblocks_statistics(cleanup) : (j2kcuda_statistics){0};
}

size_t j2kcuda_cleanup_resource_count(const j2kcuda_cleanup *cleanup)
{
    return cleanup ? j2kcuda_codeblocks_resource_count(cleanup) : 0U;
}

j2kcuda_status j2kcuda_cleanup_poll(j2kcuda_cleanup *cleanup, bool *done, j2kcuda_error *error)
{
    if (done)
        *done = false;
    if (!cleanup || !done)
        return FAIL(error, INVALID_ARGUMENT, "there is no batch to poll, or nowhere to put the answer");
    return j2kcuda_codeblocks_poll(cleanup, done, error);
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
    return j2kcuda_codeblocks_finish(cleanup, statuses, status_count, statistics, error);
}

void j2kcuda_cleanup_discard(j2kcuda_cleanup *cleanup)
{
    if (cleanup && !j2kcuda_process_is_forked())
        (void)j2kcuda_codeblocks_end(cleanup, J2KCUDA_OK, NULL);
}

j2kcuda_status j2kcuda_cleanup_group_create(const j2kcuda_cleanup_tables *tables, j2kcuda_pool *pool,
                                            size_t slots, j2kcuda_cleanup_group **group, j2kcuda_error *error)
{
    if (group)
        *group = NULL;
    if (!tables || !pool || !group)
        return FAIL(error, INVALID_ARGUMENT, "a group needs tables, a pool and somewhere to put its handle");
    return j2kcuda_codeblocks_create_group(tables, pool, slots, group, error);
}

j2kcuda_status j2kcuda_cleanup_group_finish(j2kcuda_cleanup_group *group, j2kcuda_cleanup_status *statuses,
                                            size_t status_count, j2kcuda_statistics *statistics,
                                            j2kcuda_error *error)
{
    if (statistics)
        *statistics = (j2kcuda_statistics){0};
    if (!group)
        return FAIL(error, INVALID_ARGUMENT, "there is no group to finish");
    if (j2kcuda_process_is_forked())
        return j2kcuda_context_check(group->context, error);
    return j2kcuda_codeblocks_finish_group(group, statuses, status_count, statistics, error);
}

void j2kcuda_cleanup_group_discard(j2kcuda_cleanup_group *group)
{
    if (group && !j2kcuda_process_is_forked())
        (void)j2kcuda_codeblocks_end_group(group, J2KCUDA_OK, NULL);
}
