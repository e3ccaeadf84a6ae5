/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The bits of a packet header: highest first, with only seven in a byte that follows 0xFF. */
#ifndef J2KCUDA_CODESTREAM_HEADER_BITS_H
#define J2KCUDA_CODESTREAM_HEADER_BITS_H

#include "common/bit_readers.h"
#include "support/span.h"

/* It reads ahead, and supplies zeros past the end. header_bits_close() works out what was really used. */
struct header_bits {
    uint64_t bits; /* the next one highest */
    uint32_t count;
    size_t next;
    struct span bytes;
};

INLINE uint32_t header_byte_width(const struct header_bits *reader, size_t index)
{
    return index - 1U < reader->bytes.length && reader->bytes.data[index - 1U] == 0xFF ? 7U : 8U;
}

/* The slow way, near 0xFF or the end. It takes a copy so that the caller's reader can stay in registers. */
static __attribute__((noinline)) struct header_bits header_bits_with_bytes(struct header_bits reader)
{
    for (; reader.count < 32; reader.next++) {
        const uint32_t width = header_byte_width(&reader, reader.next);
        const uint32_t byte = reader.next < reader.bytes.length ? reader.bytes.data[reader.next] : 0U;
        reader.count += width;
        reader.bits |= (uint64_t)(byte & low_mask(width)) << (64U - reader.count);
    }
    return reader;
}

/* Makes at least 32 bits ready. */
INLINE void header_bits_fill(struct header_bits *reader)
{
    if (__builtin_expect(reader->count >= 32, 1))
        return;
    if (reader->next > 0 && reader->next + 4U <= reader->bytes.length) {
        const uint8_t *bytes = reader->bytes.data + reader->next;
        const uint32_t word = load_word(bytes);
        if (forward_stuffing(word, bytes[-1]) == 0) {
            reader->bits |= (uint64_t)swap_bytes(word) << (32U - reader->count);
            reader->count += 32U;
            reader->next += 4U;
            return;
        }
    }
    *reader = header_bits_with_bytes(*reader);
}

INLINE void header_bits_skip(struct header_bits *reader, uint32_t count)
{
    reader->bits <<= count;
    reader->count -= count;
}

/* Reads a number of 0 to 32 bits. */
INLINE uint32_t header_bits_read(struct header_bits *reader, uint32_t count)
{
    header_bits_fill(reader);
    const uint32_t value = (uint32_t)(reader->bits >> 32 >> (32U - count));
    header_bits_skip(reader, count);
    return value;
}

/*
 * Counts bits that equal `bit`, and uses up the different one that ends them unless the count reaches `most`.
 */
INLINE uint32_t header_bits_run(struct header_bits *reader, bool bit, uint32_t most)
{
    for (uint32_t total = 0;; total += 31U) {
        header_bits_fill(reader);
        const uint32_t run = leading_zeros(((uint32_t)(reader->bits >> 32) ^ (bit ? UINT32_MAX : 0U)) | 1U);
        if (run >= most - total) {
            header_bits_skip(reader, most - total);
            return most;
        }
        if (run < 31) {
            header_bits_skip(reader, run + 1U);
            return total + run;
        }
        header_bits_skip(reader, 31);
    }
}

/* The header's length in bytes so far, which is more than there are if it ran past the end. */
INLINE size_t header_bits_close(const struct header_bits *reader)
{
    size_t length = reader->next;
    for (uint32_t unused = reader->count; length > 0 && unused >= header_byte_width(reader, length - 1U);
         length--)
        unused -= header_byte_width(reader, length - 1U);
    return length + (header_byte_width(reader, length) == 7 ? 1U : 0U); /* a header never ends in 0xFF */
}

#endif
