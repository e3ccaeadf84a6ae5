/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Finds buffers and jobs that would write the same memory, by sorting and sweeping. */
#ifndef J2KCUDA_CODEBLOCKS_OVERLAP_H
#define J2KCUDA_CODEBLOCKS_OVERLAP_H

#include <j2kcuda/cleanup.h>

/* These take their temporaries from a copy of the phase, and free them before they return. */
j2kcuda_status j2kcuda_codeblocks_check_buffers_apart(const j2kcuda_cleanup_request *request,
                                                      j2kcuda_phase phase, j2kcuda_error *error);
/* Each of the target's jobs must be valid by itself. */
j2kcuda_status j2kcuda_codeblocks_check_jobs_apart(const j2kcuda_cleanup_target *target, j2kcuda_phase phase,
                                                   j2kcuda_error *error);

#endif
