/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A header's segments that set the coding, kept to tell whether a later tile-part merely repeats one. */
#ifndef J2KCUDA_CODESTREAM_CODING_SEGMENTS_H
#define J2KCUDA_CODESTREAM_CODING_SEGMENTS_H

#include "codestream/markers.h"

/* The bodies. All zero: none yet. */
struct coding_segments {
    struct span cod, qcd;
    struct span *by_component; /* COC, QCC and RGN for each; NULL until there is one */
};

static inline bool sets_coding(uint32_t marker)
{
    return marker == MARKER_COD || marker == MARKER_COC || marker == MARKER_QCD || marker == MARKER_QCC ||
           marker == MARKER_RGN;
}

/* Ignores a segment of any other kind. */
j2kcuda_status j2kcuda_note_coding_segment(struct coding_segments *segments, const struct segment *segment,
                                           uint32_t component_count, struct arena *arena,
                                           j2kcuda_error *error);

/* Whether `segment` equals the tile's own of its kind, or if there is none the main header's. */
bool j2kcuda_repeats_coding_segment(const struct coding_segments *own,
                                    const struct coding_segments *main_header, const struct segment *segment,
                                    uint32_t component_count);

#endif
