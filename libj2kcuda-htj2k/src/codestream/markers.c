/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/markers.h"

#include <inttypes.h>

#define SEGMENT_INDICES 256U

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
    {MARKER_DFS, "a Part 2 wavelet decomposition (DFS) in a tile header"},
    {0xFF73, "a Part 2 wavelet decomposition (ADS)"},
    {0xFF74, "a Part 2 component transform (MCT)"},
    {0xFF75, "a Part 2 component transform (MCC)"},
    {MARKER_NLT, "a non-linear transform (NLT) in a tile header"},
    {0xFF77, "a Part 2 component transform (MCO)"},
    {0xFF78, "a Part 2 component transform (CBD)"},
    {MARKER_ATK, "a Part 2 wavelet kernel (ATK) in a tile header"},
};

static bool has_segment(uint32_t marker)
{
    return marker > MARKER_LAST_BARE && marker != MARKER_SOC && marker != MARKER_SOD &&
           marker != MARKER_EOC && marker != MARKER_EPH;
}

static j2kcuda_status look_at_marker(struct reader *reader, struct range rest, uint64_t stride,
                                     struct span *bytes, j2kcuda_error *error)
{
    return reader_look(reader, rest, 4, reader_stride(reader, rest.start, stride), bytes, error);
}

j2kcuda_status j2kcuda_peek_marker(struct reader *reader, struct range rest, uint32_t *marker,
                                   j2kcuda_error *error)
{
    struct span bytes;
    TRY(look_at_marker(reader, rest, reader->source->gap_bytes, &bytes, error));
    *marker = bytes.length >= 2 ? span_peek(bytes, 2) : 0U;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_find_segment(struct reader *reader, struct range *rest, uint64_t stride,
                                    struct segment *segment, j2kcuda_error *error)
{
    struct span bytes;
    *segment = (struct segment){.offset = rest->start, .place = {rest->start, rest->start}};
    TRY(look_at_marker(reader, *rest, stride, &bytes, error));
    if (bytes.length < 2)
        return FAIL(error, TRUNCATED, "the data ends inside a header, at byte %" PRIu64, segment->offset);
    segment->marker = span_number(&bytes, 2);
    if (segment->marker < MARKER_FIRST)
        return FAIL(error, CORRUPT, "there is no marker at byte %" PRIu64 ", where the header needs one",
                    segment->offset);
    rest->start += 2U;
    if (!has_segment(segment->marker))
        return J2KCUDA_OK;
    if (bytes.length < 2 || range_length(*rest) < span_peek(bytes, 2))
        return FAIL(error, TRUNCATED, "the data ends inside the marker segment %04X at byte %" PRIu64,
                    segment->marker, segment->offset);
    const uint32_t length = span_peek(bytes, 2);
    if (length < 2)
        return FAIL(error, CORRUPT, "the marker segment %04X at byte %" PRIu64 " has length %u",
                    segment->marker, segment->offset, length);
    segment->place = (struct range){rest->start + 2U, rest->start + length};
    rest->start = segment->place.end;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_take_segment(struct reader *reader, struct range *rest, struct arena *arena,
                                    struct segment *segment, j2kcuda_error *error)
{
    TRY(j2kcuda_find_segment(reader, rest, reader->source->gap_bytes, segment, error));
    return j2kcuda_reader_keep(reader, segment->place, arena, &segment->body, error);
}

j2kcuda_status j2kcuda_malformed(const char *name, const char *fault, const struct segment *segment,
                                 j2kcuda_error *error)
{
    return FAIL(error, CORRUPT, "the %s segment at byte %" PRIu64 " %s", name, segment->offset, fault);
}

j2kcuda_status j2kcuda_segment_list_add(struct segment_list *list, const struct segment *segment,
                                        struct arena *arena, j2kcuda_error *error)
{
    struct listed_segment *entry = ARENA_NEW(arena, struct listed_segment, 1);
    if (!entry)
        return OUT_OF_MEMORY(error);
    *entry = (struct listed_segment){NULL, segment->body};
    if (list->last)
        list->last->next = entry;
    else
        list->first = entry;
    list->last = entry;
    list->count++;
    return J2KCUDA_OK;
}

static uint32_t index_of(const struct listed_segment *entry)
{
    return entry->body.length > 0 ? entry->body.data[0] : 0U;
}

void j2kcuda_segment_list_sort(struct segment_list *list)
{
    if (list->count > SEGMENT_INDICES) /* then the indices have wrapped, and only the file's order is left */
        return;
    struct listed_segment *unsorted = list->first;
    list->first = NULL;
    while (unsorted) {
        struct listed_segment *entry = unsorted;
        struct listed_segment **link = &list->first;
        unsorted = entry->next;
        while (*link && index_of(*link) <= index_of(entry))
            link = &(*link)->next;
        entry->next = *link;
        *link = entry;
        if (!entry->next)
            list->last = entry;
    }
}

j2kcuda_status j2kcuda_check_skippable(const struct segment *segment, j2kcuda_error *error)
{
    const uint32_t marker = segment->marker;
    for (size_t i = 0; i < sizeof refused_segments / sizeof *refused_segments; i++)
        if (marker == refused_segments[i].marker)
            return FAIL(error, UNSUPPORTED, "%s is not supported", refused_segments[i].feature);
    if (marker == MARKER_SOC || marker == MARKER_SIZ || marker == MARKER_PPM || marker == MARKER_PPT ||
        (marker >= MARKER_SOT && marker <= MARKER_SOD) || marker == MARKER_EOC)
        return FAIL(error, CORRUPT, "the marker %04X at byte %" PRIu64 " is out of place", marker,
                    segment->offset);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_packed_headers_add(struct packed_headers *packed, const struct segment *segment,
                                          struct arena *arena, j2kcuda_error *error)
{
    if (!packed->by_index)
        packed->by_index = ARENA_ZEROED(arena, struct span, SEGMENT_INDICES);
    if (!packed->by_index)
        return OUT_OF_MEMORY(error);
    struct span body = segment->body;
    if (body.length == 0 || packed->by_index[body.data[0]].data)
        return FAIL(error, CORRUPT, "the packed headers at byte %" PRIu64 " have no index of their own",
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
    for (const struct span *part = packed->by_index; part < packed->by_index + SEGMENT_INDICES; part++) {
        if (part->length > 0)
            memcpy(bytes, part->data, part->length);
        bytes += part->length;
    }
    return J2KCUDA_OK;
}
