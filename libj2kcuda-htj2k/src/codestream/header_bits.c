/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/header_bits.h"

/* Each read at least doubles the bytes at hand, so a long header takes few. */
static struct span longer_span(struct header_supply *supply, struct span present)
{
    if (supply->status != J2KCUDA_OK || present.length == range_length(supply->range))
        return present;
    struct span longer;
    const uint64_t length = size_add(2U * present.length, reader_gap(supply->reader));
    supply->status =
        reader_look(supply->reader, supply->range, max_u64(length, 64), 0, &longer, supply->error);
    return supply->status == J2KCUDA_OK ? longer : (struct span){NULL, 0};
}

struct header_bits j2kcuda_header_bits_with_bytes(struct header_bits reader)
{
    for (; reader.count < 32; reader.next++) {
        if (reader.next >= reader.bytes.length && reader.supply)
            reader.bytes = longer_span(reader.supply, reader.bytes);
        const uint32_t width = header_byte_width(&reader, reader.next);
        const uint32_t byte = reader.next < reader.bytes.length ? reader.bytes.data[reader.next] : 0U;
        reader.count += width;
        reader.bits |= (uint64_t)(byte & low_mask(width)) << (64U - reader.count);
    }
    return reader;
}
