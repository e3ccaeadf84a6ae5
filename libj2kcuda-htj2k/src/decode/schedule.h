/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Takes a batch from requests to started pieces, in bounded memory.
 *
 *     workers:  open | plan 1 | plan 2  | plan 3  |
 *     caller:                 | start 1 | start 2 | start 3
 *
 * Requests are opened some hundreds at a time, or fewer if their headers are large, and their slices are
 * planned a group at a time. An image that runs into a limit while it shares memory or threads is put off. At
 * the end it is decoded alone, a plan at a time, and only that verdict counts. So its status never depends on
 * its batch.
 */
#ifndef J2KCUDA_DECODE_SCHEDULE_H
#define J2KCUDA_DECODE_SCHEDULE_H

#include "decode/outcomes.h"
#include "decode/workspace.h"
#include "pipeline/feed.h"
#include "pipeline/shelf.h"

#include <j2kcuda/decoder.h>

/* The caller's array, of this release's requests or an earlier one's. */
struct request_list {
    size_t count;
    const void *array;
    j2kcuda_status (*copy)(const struct request_list *list, size_t index, j2kcuda_request *request,
                           j2kcuda_error *error);
};

struct submission {
    const struct request_list *requests;
    const j2kcuda_decoder_options *options; /* with the defaults filled in */
    const struct shelf *shelf;
    struct workspace *workspace;
    struct feed *feed;
    struct outcomes *outcomes;
    uint64_t parse_ns; /* set by scheduling */
};

/* Only a failure that is no one image's is returned. */
j2kcuda_status j2kcuda_schedule(struct submission *submission, j2kcuda_error *error);

#endif
