/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What one side writes. It first makes a specimen of each picture, which is decoded and compared with the
 * picture. Whatever it then writes on the clock must have its specimen's bytes.
 */
#ifndef J2KCUDA_BENCH_ENCODE_FILES_H
#define J2KCUDA_BENCH_ENCODE_FILES_H

#include "task.h"

struct specimen {
    uint8_t *bytes; /* from malloc() */
    size_t length;
};

struct files {
    const struct task *task;
    const char *author;
    struct specimen *specimens; /* for each of the workload's files, for the side to fill in */

    /* For each image of the trial, in pageable memory. A length is 0 until its file is written. */
    uint8_t **destinations;
    size_t *lengths;
};

/* Call files_close() whatever the result. */
bool files_open(struct files *files, const struct task *task, const char *author);
void files_close(struct files *files);

/* Whether the specimens have the task's settings and decode to its pictures. Gives their size and loss. */
bool files_judge(const struct files *files, struct side *side);

/* Makes the destinations, once there are specimens, and touches their pages. */
bool files_place(struct files *files);
size_t files_capacity(const struct files *files, size_t image);

/* Overwrites the destinations, so that only later work can pass the check. */
void files_spoil(const struct files *files);

/* Whether at least `least` files are written, and all of those equal their specimens. */
bool files_check(const struct files *files, size_t least);

#endif
