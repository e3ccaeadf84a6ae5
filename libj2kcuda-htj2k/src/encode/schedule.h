/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Drives a batch of encodings or transcodings. Files are opened in groups, each while the slices of the one
 * before are planned in steps, all on the worker threads. A file that runs out of planning memory is tried
 * again alone, so its status does not depend on its neighbours.
 */
#ifndef J2KCUDA_ENCODE_SCHEDULE_H
#define J2KCUDA_ENCODE_SCHEDULE_H

#include "decode/workspace.h"
#include "encode/drafting.h"
#include "encode/opening.h"
#include "pipeline/feed.h"

struct writing {
    struct drafting *drafting;
    struct opener opener;
    struct assembly *assembly;
    struct workspace *workspace;
    struct feed *feed;
    uint64_t parse_ns;
};

/* Fails only if the pipeline does. What becomes of each file goes to the assembly's outcomes. */
j2kcuda_status j2kcuda_schedule_writing(struct writing *writing, j2kcuda_error *error);

#endif
