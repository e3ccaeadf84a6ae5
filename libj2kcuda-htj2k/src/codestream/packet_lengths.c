/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/packet_lengths.h"

#include <inttypes.h>

/* Goes on to a segment with bytes, in the headers up to that of `last`, or with NULL in any. */
static bool has_byte(struct plt_cursor *cursor, const struct tile *tile, const struct part_data *last)
{
    while (cursor->rest.length == 0) {
        if (cursor->next_segment) {
            cursor->rest = cursor->next_segment->body;
            cursor->next_segment = cursor->next_segment->next;
            (void)span_take(&cursor->rest, cursor->rest.length > 0 ? 1 : 0); /* Zplt */
            continue;
        }
        const struct part_data *next = cursor->part ? cursor->part->next : tile->parts;
        if (!next || (last && cursor->part == last))
            return false;
        cursor->part = next;
        cursor->next_segment = next->packet_lengths.first;
    }
    return true;
}

j2kcuda_status j2kcuda_check_packet_length(struct plt_cursor *cursor, const struct tile *tile,
                                           const struct part_data *part, struct range bytes,
                                           j2kcuda_error *error)
{
    uint64_t length = 0;
    for (uint8_t byte = MORE_FOLLOWS; byte & MORE_FOLLOWS;) {
        if (!has_byte(cursor, tile, part))
            return part->packet_lengths.first
                       ? FAIL(error, CORRUPT, "the PLT segments leave out the packet at byte %" PRIu64,
                              bytes.start)
                       : J2KCUDA_OK;
        byte = span_byte(&cursor->rest);
        length = size_add(size_multiply(length, MORE_FOLLOWS), byte % MORE_FOLLOWS);
    }
    if (length == range_length(bytes))
        return J2KCUDA_OK;
    return FAIL(error, CORRUPT,
                "the packet at byte %" PRIu64 " has %" PRIu64 " bytes, and its PLT segment says %" PRIu64,
                bytes.start, range_length(bytes), length);
}

j2kcuda_status j2kcuda_check_no_length_left(struct plt_cursor *cursor, const struct tile *tile,
                                            j2kcuda_error *error)
{
    return has_byte(cursor, tile, NULL)
               ? FAIL(error, CORRUPT, "the PLT segments list more packets than there are")
               : J2KCUDA_OK;
}
