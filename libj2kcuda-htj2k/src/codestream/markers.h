/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Marker codes, and the splitting of a header into its segments. */
#ifndef J2KCUDA_CODESTREAM_MARKERS_H
#define J2KCUDA_CODESTREAM_MARKERS_H

#include "support/arena.h"
#include "support/span.h"

#include <j2kcuda/error.h>

enum marker {
    MARKER_FIRST = 0xFF30, /* up to MARKER_LAST_BARE, markers have no segment */
    MARKER_LAST_BARE = 0xFF3F,
    MARKER_SOC = 0xFF4F,
    MARKER_SIZ = 0xFF51,
    MARKER_COD = 0xFF52,
    MARKER_COC = 0xFF53,
    MARKER_QCD = 0xFF5C,
    MARKER_QCC = 0xFF5D,
    MARKER_RGN = 0xFF5E,
    MARKER_POC = 0xFF5F,
    MARKER_PPM = 0xFF60,
    MARKER_PPT = 0xFF61,
    MARKER_COM = 0xFF64,
    MARKER_NLT = 0xFF76,
    MARKER_SOT = 0xFF90,
    MARKER_SOP = 0xFF91,
    MARKER_EPH = 0xFF92,
    MARKER_SOD = 0xFF93,
    MARKER_EOC = 0xFFD9
};

#define SOP_BYTES 6U

struct segment {
    uint32_t marker;
    struct span body;
    size_t offset; /* of the marker in the file, for messages */
};

static inline bool starts_with_marker(struct span span, enum marker marker)
{
    return span.length >= 2 && span_peek(span, 2) == marker;
}

/* Takes the next marker and its segment, if it has one. `file` is the file's first byte. */
j2kcuda_status j2kcuda_take_segment(struct span *rest, const uint8_t *file, struct segment *segment,
                                    j2kcuda_error *error);

/* Refuses, by name, a segment of another part of the standard that changes the samples. Others pass. */
j2kcuda_status j2kcuda_check_skippable(const struct segment *segment, j2kcuda_error *error);

/* The PPM or PPT segments of one header, which count in the order of their indices. All zero: none yet. */
struct packed_headers {
    struct span *by_index;
    size_t length;
};

j2kcuda_status j2kcuda_packed_headers_add(struct packed_headers *packed, const struct segment *segment,
                                          struct arena *arena, j2kcuda_error *error);

/* Leaves `joined` alone if there were no segments. */
j2kcuda_status j2kcuda_packed_headers_join(const struct packed_headers *packed, struct arena *arena,
                                           struct span *joined, j2kcuda_error *error);

#endif
