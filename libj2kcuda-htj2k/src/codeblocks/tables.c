/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The resident kernels and tables. */
#include "codeblocks/handles.h"

#include <stdlib.h>

j2kcuda_status j2kcuda_cleanup_tables_create(j2kcuda_context *context, j2kcuda_cleanup_tables **tables,
                                             j2kcuda_error *error)
{
    if (!tables)
        return FAIL(error, INVALID_ARGUMENT, "there is nowhere to put the tables");
    *tables = NULL;
    TRY(j2kcuda_context_check(context, error));
    j2kcuda_cleanup_tables *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY(error);

    j2kcuda_status status = j2kcuda_stream_create(context, &created->stream, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_kernel_set_load(created->stream, &created->kernels, error);
    if (status == J2KCUDA_OK)
        *tables = created;
    else
        j2kcuda_cleanup_tables_release(created);
    return status;
}

void j2kcuda_cleanup_tables_release(j2kcuda_cleanup_tables *tables)
{
    if (!tables || j2kcuda_process_is_forked())
        return;
    j2kcuda_kernel_set_release(&tables->kernels);
    j2kcuda_stream_release(tables->stream);
    free(tables);
}
