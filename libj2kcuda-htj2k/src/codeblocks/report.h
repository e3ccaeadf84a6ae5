/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Hands the kernels' statuses to the caller, for a lone batch and for a group alike. */
#ifndef J2KCUDA_CODEBLOCKS_REPORT_H
#define J2KCUDA_CODEBLOCKS_REPORT_H

#include "codeblocks/handles.h"

/* Checks that the caller's array, if there is one, has room for `needed` statuses. */
j2kcuda_status j2kcuda_codeblocks_check_room(const j2kcuda_cleanup_status *statuses, size_t status_count,
                                             size_t needed, j2kcuda_error *error);

/* Checks that `count` statuses on the host, on top of `live_bytes`, fit the context's cap. */
j2kcuda_status j2kcuda_codeblocks_charge_statuses(const j2kcuda_context *context, size_t live_bytes,
                                                  size_t count, j2kcuda_error *error);

/*
 * Copies the batch's span of `read_back` to the same slots of `statuses`, which may be NULL. Returns `status`
 * if that is a failure already, and otherwise the first job's that failed.
 */
j2kcuda_status j2kcuda_codeblocks_report(const j2kcuda_cleanup *cleanup, const j2kcuda_pinned *read_back,
                                         j2kcuda_cleanup_status *statuses, j2kcuda_status status,
                                         j2kcuda_error *error);

#endif
