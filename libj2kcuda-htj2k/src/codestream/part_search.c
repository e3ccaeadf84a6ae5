/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/part_search.h"

#define MOST_PADDING_BYTES 4096U /* between two codestreams, which may each start a sector */
#define FIRST_TAIL_BYTES 16U

j2kcuda_status j2kcuda_find_zero_tail(const struct codestream *stream, struct reader *reader, uint64_t *start,
                                      j2kcuda_error *error)
{
    struct range rest = stream->tile_parts;
    for (uint64_t step = FIRST_TAIL_BYTES; range_length(rest) > 0;
         step = min_u64(4U * step, reader_capacity(0) + longest_read(reader))) {
        const struct range tail = {rest.end - min_u64(step, range_length(rest)), rest.end};
        struct span bytes;
        TRY(reader_look(reader, tail, step, 0, &bytes, error));
        while (bytes.length > 0 && bytes.data[bytes.length - 1U] == 0)
            bytes.length--;
        rest.end = tail.start + bytes.length;
        if (bytes.length > 0)
            break;
    }
    *start = rest.end;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_find_part_boundary(const struct codestream *stream, struct reader *reader,
                                          struct range rest, struct part_boundary *boundary,
                                          j2kcuda_error *error)
{
    *boundary = (struct part_boundary){0, rest.end};
    while (rest.start < rest.end) {
        struct span bytes;
        TRY(reader_look(reader, rest, SOT_BYTES, reader_stride(reader, rest.start, reader->source->gap_bytes),
                        &bytes, error));
        if (starts_with_sot(bytes) && parse_sot(bytes.data).tile < tile_count(stream)) {
            *boundary = (struct part_boundary){MARKER_SOT, rest.start};
            break;
        }
        if (starts_with_marker(bytes, MARKER_EOC) && boundary->marker == 0)
            *boundary = (struct part_boundary){MARKER_EOC, rest.start};
        if (starts_codestream(bytes) && boundary->marker == MARKER_EOC)
            break;
        const size_t passed = starts_with_sop(bytes) ? SOP_BYTES : 1U; /* its counter may be anything */
        const uint8_t *next = memchr(bytes.data + passed, 0xFF, bytes.length - passed);
        rest.start += next ? (size_t)(next - bytes.data) : bytes.length;
    }
    return J2KCUDA_OK;
}

static bool starts_second_codestream(struct span rest)
{
    if (!starts_with_marker(rest, MARKER_EOC))
        return false;
    (void)span_take(&rest, 2);
    for (uint32_t padding = 0; padding < MOST_PADDING_BYTES && rest.length > 0 && rest.data[0] == 0;
         padding++)
        (void)span_byte(&rest);
    return starts_codestream(rest);
}

bool j2kcuda_has_second_codestream(const struct codestream *stream, const uint8_t *file)
{
    struct span rest = {file + stream->tile_parts.start, (size_t)range_length(stream->tile_parts)};
    while (starts_with_sot(rest)) {
        const uint32_t length = parse_sot(rest.data).length;
        if (length < SOT_BYTES || length > rest.length)
            break;
        (void)span_take(&rest, length);
    }
    if (!starts_with_marker(rest, MARKER_SOT))
        return starts_codestream(rest) || starts_second_codestream(rest);
    for (const uint8_t *next; (next = memchr(rest.data + 1, 0xFF, rest.length - 1U));) { /* an open part */
        (void)span_take(&rest, (size_t)(next - rest.data));
        if (starts_second_codestream(rest))
            return true;
    }
    return false;
}
