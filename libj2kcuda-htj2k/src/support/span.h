/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A range of untrusted bytes, read from the front. Callers check the length before they take. */
#ifndef J2KCUDA_SUPPORT_SPAN_H
#define J2KCUDA_SUPPORT_SPAN_H

#include <stddef.h>
#include <stdint.h>

struct span {
    const uint8_t *data;
    size_t length;
};

static inline struct span span_take(struct span *span, size_t length)
{
    const struct span front = {span->data, length};
    span->data += length;
    span->length -= length;
    return front;
}

/* A big-endian number of up to four bytes. */
static inline uint32_t span_peek(struct span span, size_t bytes)
{
    uint32_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value = value << 8 | span.data[i];
    return value;
}

static inline uint32_t span_number(struct span *span, size_t bytes)
{
    return span_peek(span_take(span, bytes), bytes);
}

static inline uint8_t span_byte(struct span *span)
{
    return *span_take(span, 1).data;
}

#endif
