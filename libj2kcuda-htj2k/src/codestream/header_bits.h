/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The bits of a packet header: highest first, with only seven in a byte that follows 0xFF. */
#ifndef J2KCUDA_CODESTREAM_HEADER_BITS_H
#define J2KCUDA_CODESTREAM_HEADER_BITS_H

#include "codestream/span.h"
#include "portable.h"

/* It reads ahead, and supplies zeros past the end. header_bits_close() works out what was really used. */
struct header_bits {
    uint64_t bits; /* the next one highest */
    uint32_t count;
    size_t next;
    struct span bytes;
};

static inline uint32_t header_byte_width(const struct header_bits *reader, size_t index)
{
    return index - 1U < reader->bytes.length && reader->bytes.data[index - 1U] == 0xFF ? 7U : 8U;
}

/* Makes at least 32 bits ready. */
static inline void header_bits_fill(struct header_bits *reader)
{
    if (reader->count >= 32)
        return;
    if (reader->next + 4U <= reader->bytes.length && header_byte_width(reader, reader->next) == 8) {
        const uint32_t word = span_peek((struct span){reader->bytes.data + reader->next, 4}, 4);
        if ((((word & 0x7F7F7F7FU) + 0x01010101U) & word & 0x80808000U) ==
            0) { /* no 0xFF in the first three */
            reader->bits |= (uint64_t)word << (32U - reader->count);
            reader->count += 32U;
            reader->next += 4U;
            return;
        }
    }
    for (; reader->count < 32; reader->next++) {
        const uint32_t width = header_byte_width(reader, reader->next);
        const uint32_t byte = reader->next < reader->bytes.length ? reader->bytes.data[reader->next] : 0U;
        reader->count += width;
        reader->bits |= (uint64_t)(byte & low_mask(width)) << (64U - reader->count);
    }
}

static inline void header_bits_skip(struct header_bits *reader, uint32_t count)
{
    reader->bits <<= count;
    reader->count -= count;
}

/* Reads a number of 0 to 32 bits. */
static inline uint32_t header_bits_read(struct header_bits *reader, uint32_t count)
{
    header_bits_fill(reader);
    const uint32_t value = (uint32_t)(reader->bits >> 32 >> (32U - count));
    header_bits_skip(reader, count);
    return value;
}

/* Counts bits that equal `bit`, and uses up the different one that ends them unless the count reaches `most`.
 */
static inline uint32_t header_bits_run(struct header_bits *reader, bool bit, uint32_t most)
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
static inline size_t header_bits_close(const struct header_bits *reader)
{
    size_t length = reader->next;
    for (uint32_t unused = reader->count; length > 0 && unused >= header_byte_width(reader, length - 1U);
         length--)
        unused -= header_byte_width(reader, length - 1U);
    return length + (header_byte_width(reader, length) == 7 ? 1U : 0U); /* a header never ends in 0xFF */
}

#endif
