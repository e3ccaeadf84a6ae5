/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Status groups: many batches, one status buffer, one readback. */
#ifndef J2KCUDA_CODEBLOCKS_GROUP_H
#define J2KCUDA_CODEBLOCKS_GROUP_H

#include "codeblocks/handles.h"

j2kcuda_status j2kcuda_codeblocks_create_group(const j2kcuda_cleanup_tables *tables, j2kcuda_pool *pool,
                                               size_t slots, j2kcuda_cleanup_group **group,
                                               j2kcuda_error *error);

/* Ends the members and frees the group. Adds to the outcome as j2kcuda_submission_end() does. */
j2kcuda_status j2kcuda_codeblocks_end_group(j2kcuda_cleanup_group *group, j2kcuda_status status,
                                            j2kcuda_error *error);

/* Waits, reports and ends. Sets `statistics`, which may be NULL, only on success. */
j2kcuda_status j2kcuda_codeblocks_finish_group(j2kcuda_cleanup_group *group, j2kcuda_cleanup_status *statuses,
                                               size_t status_count, j2kcuda_statistics *statistics,
                                               j2kcuda_error *error);

#endif
