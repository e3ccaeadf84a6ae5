/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Big-endian output. A writer without bytes only counts, so that one function both measures and writes. */
#ifndef J2KCUDA_SUPPORT_WRITER_H
#define J2KCUDA_SUPPORT_WRITER_H

#include "support/arena.h"
#include "support/span.h"

struct writer {
    uint8_t *bytes; /* with room for all that has been measured */
    uint64_t length;
};

/* Stores a number of up to eight bytes in a place that has been passed. */
static inline void patch_number(const struct writer *writer, uint64_t offset, uint64_t value, uint32_t bytes)
{
    for (uint32_t i = 0; writer->bytes && i < bytes; i++)
        writer->bytes[offset + i] = (uint8_t)(value >> 8U * (bytes - 1U - i));
}

static inline void put_number(struct writer *writer, uint64_t value, uint32_t bytes)
{
    patch_number(writer, writer->length, value, bytes);
    writer->length += bytes;
}

static inline void put_span(struct writer *writer, struct span span)
{
    if (writer->bytes && span.length > 0)
        memcpy(writer->bytes + writer->length, span.data, span.length);
    writer->length += span.length;
}

/* Starts a writer that has only counted again, with room for as much. False if there is no memory. */
static inline bool give_writer_room(struct writer *writer, struct arena *arena)
{
    *writer = (struct writer){ARENA_NEW(arena, uint8_t, writer->length + 1U), 0};
    return writer->bytes != NULL;
}

static inline struct span written_span(const struct writer *writer)
{
    return (struct span){writer->bytes, (size_t)writer->length};
}

#endif
