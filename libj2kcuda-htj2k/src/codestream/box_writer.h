/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The boxes of a JPH file (T.814 Annex D). */
#ifndef J2KCUDA_CODESTREAM_BOX_WRITER_H
#define J2KCUDA_CODESTREAM_BOX_WRITER_H

#include "codestream/main_header.h"
#include "support/writer.h"

struct picture_boxes {
    const struct codestream *stream;
    j2kcuda_colour_space colour_space; /* named, or ICC */
    bool is_cinema;                    /* X'Y'Z', in place of that */
    bool is_space_a_guess;
    struct span icc_profile;
    const j2kcuda_channel *channels; /* for their roles; may be NULL */
};

/* How many colours the space has; 0 if a profile does not tell. */
uint32_t j2kcuda_count_colours(j2kcuda_colour_space space, struct span icc_profile);

/* All that comes before the codestream's box. */
j2kcuda_status j2kcuda_make_picture_boxes(const struct picture_boxes *boxes, struct arena *arena,
                                          struct span *made, j2kcuda_error *error);

/* The start of a box whose contents have `length` bytes. */
void j2kcuda_put_box_header(struct writer *writer, uint32_t type, uint64_t length);

#endif
