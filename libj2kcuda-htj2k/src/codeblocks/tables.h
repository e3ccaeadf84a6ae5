/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The resident kernels and tables. */
#ifndef J2KCUDA_CODEBLOCKS_TABLES_H
#define J2KCUDA_CODEBLOCKS_TABLES_H

#include <j2kcuda/cleanup.h>

/* Sets `tables` only on success. */
j2kcuda_status j2kcuda_codeblocks_create_tables(j2kcuda_context *context, j2kcuda_cleanup_tables **tables,
                                                j2kcuda_error *error);
void j2kcuda_codeblocks_release_tables(j2kcuda_cleanup_tables *tables);

#endif
