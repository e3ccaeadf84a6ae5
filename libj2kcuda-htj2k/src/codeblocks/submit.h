/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Turns a valid batch into the kernels' jobs, and queues them. */
#ifndef J2KCUDA_CODEBLOCKS_SUBMIT_H
#define J2KCUDA_CODEBLOCKS_SUBMIT_H

#include <j2kcuda/cleanup.h>

/* `request` has all of this release's fields, and lacks no handle. Sets `cleanup` only on success. */
j2kcuda_status j2kcuda_codeblocks_submit(const j2kcuda_cleanup_request *request, j2kcuda_cleanup **cleanup,
                                         j2kcuda_error *error);

#endif
