/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codeblocks/tables.h"

#include "codeblocks/handles.h"
#include "support/basics.h"

#include <stdlib.h>

j2kcuda_status j2kcuda_codeblocks_create_tables(j2kcuda_context *context, j2kcuda_cleanup_tables **tables,
                                                j2kcuda_error *error)
{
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
        j2kcuda_codeblocks_release_tables(created);
    return status;
}

void j2kcuda_codeblocks_release_tables(j2kcuda_cleanup_tables *tables)
{
    j2kcuda_kernel_set_release(&tables->kernels);
    j2kcuda_stream_release(tables->stream);
    free(tables);
}
