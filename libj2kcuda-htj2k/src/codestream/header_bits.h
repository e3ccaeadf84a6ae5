/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The bits of a packet header: highest first, with only seven in a byte that follows 0xFF. */
#ifndef J2KCUDA_CODESTREAM_HEADER_BITS_H
#define J2KCUDA_CODESTREAM_HEADER_BITS_H

#include "jobs/portable.h"
#include "support/source.h"

/* Where a header's bytes come from, if not all of them are at hand. */
struct header_supply {
    struct reader *reader;
    struct range range;    /* from the header's start to the furthest that it could end */
    j2kcuda_status status; /* after a failure the header is zeros */
    j2kcuda_error *error;
};

/* It reads ahead, and supplies zeros past the end. header_bits_end() works out what was really used. */
struct header_bits {
    uint64_t bits; /* the next one highest */
    uint32_t count;
    size_t next;
    struct span bytes;
    struct header_supply *supply; /* may be NULL */
};

INLINE uint32_t header_byte_width(const struct header_bits *reader, size_t index)
{
    return index - 1U < reader->bytes.length && reader->bytes.data[index - 1U] == 0xFF ? 7U : 8U;
}

/* The slow way, near 0xFF or the end. It takes a copy so that the caller's reader can stay in registers. */
struct header_bits j2kcuda_header_bits_with_bytes(struct header_bits reader);

/* Adding 1 to a byte's low seven bits carries into its top bit only if all seven are set. */
INLINE bool has_byte_of_ones(uint32_t word)
{
    return ((word & 0x7F7F7F7FU) + 0x01010101U) & word & 0x80808080U;
}

/* Makes at least 32 bits ready. */
INLINE void header_bits_fill(struct header_bits *reader)
{
    if (__builtin_expect(reader->count >= 32, 1))
        return;
    if (reader->next + 4U <= reader->bytes.length) {
        const uint8_t *bytes = reader->bytes.data + reader->next;
        const uint32_t word = load_word(bytes);
        if (!has_byte_of_ones(word << 8 | (reader->next > 0 ? bytes[-1] : 0U))) {
            reader->bits |= (uint64_t)swap_bytes(word) << (32U - reader->count);
            reader->count += 32U;
            reader->next += 4U;
            return;
        }
    }
    *reader = j2kcuda_header_bits_with_bytes(*reader);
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

/* Puts back a 1 that has just been read. */
INLINE void header_bits_unread_one(struct header_bits *reader)
{
    reader->bits = UINT64_C(1) << 63 | reader->bits >> 1;
    reader->count++;
}

struct header_end {
    size_t length;    /* in bytes, which is more than there are if the header ran past the end */
    uint32_t padding; /* the unread bits of its last byte */
};

INLINE struct header_end header_bits_end(const struct header_bits *reader)
{
    size_t length = reader->next;
    uint32_t unused = reader->count;
    for (; length > 0 && unused >= header_byte_width(reader, length - 1U); length--)
        unused -= header_byte_width(reader, length - 1U);
    const bool ends_in_ones = header_byte_width(reader, length) == 7; /* then one more byte belongs to it */
    return (struct header_end){length + (ends_in_ones ? 1U : 0U),
                               (uint32_t)(reader->bits >> 32 >> (32U - unused))};
}

#endif
