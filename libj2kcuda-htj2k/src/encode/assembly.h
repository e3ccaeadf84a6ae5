/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From the coded blocks that pieces bring back to whole files. Whichever thread completes a piece does this.
 */
#ifndef J2KCUDA_ENCODE_ASSEMBLY_H
#define J2KCUDA_ENCODE_ASSEMBLY_H

#include "decode/outcomes.h"
#include "encode/draft.h"
#include "encode/size_search.h"

/* One of a batch's files. */
struct file {
    struct draft *draft; /* NULL unless it is under way */
    struct size_search search;
    bool is_put_off; /* until it can be opened alone */
};

struct assembly {
    struct collector collector;
    struct outcomes *outcomes;
    struct workers *workers;
    struct heap held; /* for bytes that wait for a file's other slices */
    struct file *files;
    size_t *lengths; /* the caller's */
};

/* Makes an assembly in the outcomes' arena, and lets it collect for their client. NULL if there is no memory.
 */
struct assembly *j2kcuda_assembly_create(struct outcomes *outcomes, struct workers *workers,
                                         struct usage *usage, size_t *lengths);

/* Once no piece is left: frees the drafts that a failure has left, and clears the lengths of failed files. */
void j2kcuda_assembly_end(struct assembly *assembly);

/* Counts a slice of a failed file as done. The last one frees the draft. */
void j2kcuda_drop_slice(struct assembly *assembly, struct draft *draft);

/* Frees a file's draft, of which no slice is under way. */
void j2kcuda_close_file(struct assembly *assembly, size_t number);

#endif
