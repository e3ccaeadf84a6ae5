/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a file's colour boxes say, taken together. */
#ifndef J2KCUDA_CODESTREAM_COLOUR_BOXES_H
#define J2KCUDA_CODESTREAM_COLOUR_BOXES_H

#include "support/span.h"

#include <j2kcuda/probe.h>

/* All zero: there is no box. */
struct colour_boxes {
    j2kcuda_colour_space space; /* of the first box that says something usable */
    uint32_t code;              /* that box's enumerated value, or 0 */
    const char *foreign_name;   /* of its space, if that would show wrong colours when taken for RGB */
    struct span icc_profile;
    j2kcuda_colour_model profile_model; /* by the profile's header */
    j2kcuda_colour_model named_model;   /* by the enumerated values */

    /* What any box says, since one that can be shown more widely may stand beside it as a fallback. */
    bool has_leader; /* the first usable box of the highest precedence */
    int8_t leading_precedence;
    j2kcuda_colour_model leading_model;
    bool mentions_cmyk;
    struct span cmyk_profile;
    struct span lab_parameters; /* what follows CIELab's value, or no data if no box has that */
};

/* Takes in the body of a colr box, which must outlast `boxes`. */
void j2kcuda_add_colour_box(struct colour_boxes *boxes, struct span body);

#endif
