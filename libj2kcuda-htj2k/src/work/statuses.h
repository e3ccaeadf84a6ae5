/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Reading what the block decoders report. */
#ifndef J2KCUDA_WORK_STATUSES_H
#define J2KCUDA_WORK_STATUSES_H

#include "jobs/block_job.h"

/* The index of the first of `count` statuses that is not success, or `count`. */
size_t j2kcuda_first_failed_status(const struct block_status *statuses, size_t count);

/* Ends a sentence that begins "the code-block". */
const char *j2kcuda_describe_status(const struct block_status *status);

#endif
