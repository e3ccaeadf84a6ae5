/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/markers.h"

#include "support/basics.h"

#define PACKED_INDICES 256U

static const struct {
    uint32_t marker;
    const char *feature;
} refused_segments[] = {
    {0xFF54, "a Part 10 volume (NSI)"},
    {0xFF5A, "Part 2 quantisation by precinct (QPD)"},
    {0xFF5B, "Part 2 quantisation by precinct (QPC)"},
    {0xFF65, "Part 8 protection (SEC)"},
    {0xFF70, "a Part 2 DC offset (DCO)"},
    {0xFF71, "Part 2 visual masking (VMS)"},
    {0xFF72, "a Part 2 wavelet decomposition (DFS)"},
    {0xFF73, "a Part 2 wavelet decomposition (ADS)"},
    {0xFF74, "a Part 2 component transform (MCT)"},
    {0xFF75, "a Part 2 component transform (MCC)"},
    {MARKER_NLT, "a non-linear transform (NLT) in a tile header"},
    {0xFF77, "a Part 2 component transform (MCO)"},
    {0xFF78, "a Part 2 component transform (CBD)"},
    {0xFF79, "a Part 2 wavelet kernel (ATK)"},
};

static bool has_segment(uint32_t marker)
{
    return marker > MARKER_LAST_BARE && marker != MARKER_SOC && marker != MARKER_SOD &&
           marker != MARKER_EOC && marker != MARKER_EPH;
}

j2kcuda_status j2kcuda_take_segment(struct span *rest, const uint8_t *file, struct segment *segment,
                                    j2kcuda_error *error)
{
    *segment = (struct segment){.offset = (size_t)(rest->data - file)};
    if (rest->length < 2)
        return FAIL(error, TRUNCATED, "the data ends inside a header, at byte %zu", segment->offset);
    segment->marker = span_number(rest, 2);
    if (segment->marker < MARKER_FIRST)
        return FAIL(error, CORRUPT, "there is no marker at byte %zu, where the header needs one",
                    segment->offset);
    if (!has_segment(segment->marker))
        return J2KCUDA_OK;
    if (rest->length < 2 || rest->length < span_peek(*rest, 2))
        return FAIL(error, TRUNCATED, "the data ends inside the marker segment %04X at byte %zu",
                    segment->marker, segment->offset);
    const size_t length = span_number(rest, 2);
    if (length < 2)
        return FAIL(error, CORRUPT, "the marker segment %04X at byte %zu has length %zu", segment->marker,
                    segment->offset, length);
    segment->body = span_take(rest, length - 2);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_check_skippable(const struct segment *segment, j2kcuda_error *error)
{
    const uint32_t marker = segment->marker;
    for (size_t i = 0; i < sizeof refused_segments / sizeof *refused_segments; i++)
        if (marker == refused_segments[i].marker)
            return FAIL(error, UNSUPPORTED, "%s is not supported", refused_segments[i].feature);
    if (marker == MARKER_SOC || marker == MARKER_SIZ || marker == MARKER_PPM || marker == MARKER_PPT ||
        (marker >= MARKER_SOT && marker <= MARKER_SOD) || marker == MARKER_EOC)
        return FAIL(error, CORRUPT, "the marker %04X at byte %zu is out of place", marker, segment->offset);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_packed_headers_add(struct packed_headers *packed, const struct segment *segment,
                                          struct arena *arena, j2kcuda_error *error)
{
    if (!packed->by_index)
        packed->by_index = ARENA_ZEROED(arena, struct span, PACKED_INDICES);
    if (!packed->by_index)
        return OUT_OF_MEMORY(error);
    struct span body = segment->body;
    if (body.length == 0 || packed->by_index[body.data[0]].data)
        return FAIL(error, CORRUPT, "the packed headers at byte %zu have no index of their own",
                    segment->offset);
    const uint8_t index = span_byte(&body);
    packed->by_index[index] = body;
    packed->length += body.length;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_packed_headers_join(const struct packed_headers *packed, struct arena *arena,
                                           struct span *joined, j2kcuda_error *error)
{
    if (!packed->by_index)
        return J2KCUDA_OK;
    uint8_t *bytes = ARENA_NEW(arena, uint8_t, packed->length);
    if (!bytes)
        return OUT_OF_MEMORY(error);
    *joined = (struct span){bytes, packed->length};
    for (const struct span *part = packed->by_index; part < packed->by_index + PACKED_INDICES; part++) {
        if (part->length > 0)
            memcpy(bytes, part->data, part->length);
        bytes += part->length;
    }
    return J2KCUDA_OK;
}
