/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Marker codes, and the splitting of a header into its segments. */
#ifndef J2KCUDA_CODESTREAM_MARKERS_H
#define J2KCUDA_CODESTREAM_MARKERS_H

#include "support/source.h"

enum marker {
    MARKER_FIRST = 0xFF30, /* up to MARKER_LAST_BARE, markers have no segment */
    MARKER_LAST_BARE = 0xFF3F,
    MARKER_SOC = 0xFF4F,
    MARKER_CAP = 0xFF50,
    MARKER_SIZ = 0xFF51,
    MARKER_COD = 0xFF52,
    MARKER_COC = 0xFF53,
    MARKER_TLM = 0xFF55,
    MARKER_PRF = 0xFF56,
    MARKER_PLM = 0xFF57,
    MARKER_PLT = 0xFF58,
    MARKER_CPF = 0xFF59,
    MARKER_QCD = 0xFF5C,
    MARKER_QCC = 0xFF5D,
    MARKER_RGN = 0xFF5E,
    MARKER_POC = 0xFF5F,
    MARKER_PPM = 0xFF60,
    MARKER_PPT = 0xFF61,
    MARKER_COM = 0xFF64,
    MARKER_DFS = 0xFF72,
    MARKER_NLT = 0xFF76,
    MARKER_ATK = 0xFF79,
    MARKER_SOT = 0xFF90,
    MARKER_SOP = 0xFF91,
    MARKER_EPH = 0xFF92,
    MARKER_SOD = 0xFF93,
    MARKER_EOC = 0xFFD9
};

#define SOP_BYTES 6U

struct segment {
    uint32_t marker;
    uint64_t offset;    /* of the marker in the file */
    struct range place; /* of what follows its length */
    struct span body;   /* the bytes there, once the segment is taken */
};

static inline bool starts_with_marker(struct span span, enum marker marker)
{
    return span.length >= 2 && span_peek(span, 2) == marker;
}

static inline bool starts_codestream(struct span bytes)
{
    return bytes.length >= 4 && span_peek(bytes, 4) == ((uint32_t)MARKER_SOC << 16 | MARKER_SIZ);
}

static inline bool starts_with_sop(struct span span)
{
    return span.length >= SOP_BYTES && span_peek(span, 4) == ((uint32_t)MARKER_SOP << 16 | (SOP_BYTES - 2U));
}

static inline bool ends_header(uint32_t marker)
{
    return marker == MARKER_SOD || marker == MARKER_EOC;
}

/* Gives the two bytes that `rest` starts with, or 0 if it has fewer. */
j2kcuda_status j2kcuda_peek_marker(struct reader *reader, struct range rest, uint32_t *marker,
                                   j2kcuda_error *error);

/*
 * Passes the next marker and its segment, if it has one. A read, if one is needed, is for `stride` bytes or
 * more.
 */
j2kcuda_status j2kcuda_find_segment(struct reader *reader, struct range *rest, uint64_t stride,
                                    struct segment *segment, j2kcuda_error *error);

/* The same, and gives its body, for as long as `arena`. */
j2kcuda_status j2kcuda_take_segment(struct reader *reader, struct range *rest, struct arena *arena,
                                    struct segment *segment, j2kcuda_error *error);

/* Fails as CORRUPT, with "the `name` segment at byte ... `fault`". */
j2kcuda_status j2kcuda_malformed(const char *name, const char *fault, const struct segment *segment,
                                 j2kcuda_error *error);

struct listed_segment {
    struct listed_segment *next;
    struct span body;
};

/* The segments of one kind in a header, in the file's order. All zero: none yet. */
struct segment_list {
    struct listed_segment *first, *last;
    size_t count;
};

j2kcuda_status j2kcuda_segment_list_add(struct segment_list *list, const struct segment *segment,
                                        struct arena *arena, j2kcuda_error *error);

/* Puts TLM or PLT segments in the order of the indices that they start with. */
void j2kcuda_segment_list_sort(struct segment_list *list);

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
