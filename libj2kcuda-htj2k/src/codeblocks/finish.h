/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A queued batch: asking after it, waiting for it, and ending it. */
#ifndef J2KCUDA_CODEBLOCKS_FINISH_H
#define J2KCUDA_CODEBLOCKS_FINISH_H

#include "codeblocks/handles.h"

j2kcuda_statistics j2kcuda_codeblocks_statistics(const j2kcuda_cleanup *cleanup);
size_t j2kcuda_codeblocks_resource_count(const j2kcuda_cleanup *cleanup);
j2kcuda_status j2kcuda_codeblocks_poll(j2kcuda_cleanup *cleanup, bool *done, j2kcuda_error *error);

/* Waits for the batch. Returns only how that went. */
j2kcuda_status j2kcuda_codeblocks_wait(j2kcuda_cleanup *cleanup, j2kcuda_error *error);

/* Takes the batch out of its group and frees it. Adds to the outcome as j2kcuda_submission_end() does. */
j2kcuda_status j2kcuda_codeblocks_end(j2kcuda_cleanup *cleanup, j2kcuda_status status, j2kcuda_error *error);

/* Waits, reports and ends. Sets `statistics`, which may be NULL, only on success. */
j2kcuda_status j2kcuda_codeblocks_finish(j2kcuda_cleanup *cleanup, j2kcuda_cleanup_status *statuses,
                                         size_t status_count, j2kcuda_statistics *statistics,
                                         j2kcuda_error *error);

#endif
