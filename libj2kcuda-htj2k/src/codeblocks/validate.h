/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checks of a caller's batch. The kernels trust whatever passes them. Nothing here calls the driver. */
#ifndef J2KCUDA_CODEBLOCKS_VALIDATE_H
#define J2KCUDA_CODEBLOCKS_VALIDATE_H

#include <j2kcuda/cleanup.h>

/* Checks that `other` is healthy, and the same driver context as `context`. */
j2kcuda_status j2kcuda_codeblocks_check_context(const j2kcuda_context *context, const j2kcuda_context *other,
                                                j2kcuda_error *error);

/* Checks everything, and counts the jobs. */
j2kcuda_status j2kcuda_codeblocks_validate(const j2kcuda_cleanup_request *request, size_t *job_count,
                                           j2kcuda_error *error);

#endif
