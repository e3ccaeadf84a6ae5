/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checks of a caller's batch. The kernels trust whatever passes them. Nothing here calls the driver. */
#ifndef J2KCUDA_CODEBLOCKS_VALIDATE_H
#define J2KCUDA_CODEBLOCKS_VALIDATE_H

#include <j2kcuda/cleanup.h>

/* Checks everything, and counts the jobs. */
j2kcuda_status j2kcuda_cleanup_validate(const j2kcuda_cleanup_request *request, size_t *job_count,
                                        j2kcuda_error *error);

/* These take their temporaries from a copy of the phase, and free them before they return. */
j2kcuda_status j2kcuda_cleanup_check_buffers_apart(const j2kcuda_cleanup_request *request,
                                                   j2kcuda_phase phase, j2kcuda_error *error);
/* Each of the target's jobs must be valid by itself. */
j2kcuda_status j2kcuda_cleanup_check_jobs_apart(const j2kcuda_cleanup_target *target, j2kcuda_phase phase,
                                                j2kcuda_error *error);

#endif
