/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/stream_copy.h"

#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>

#define CACHE_LINE 64U
#define SHORTEST_STREAM 512U
#define PAGE 4096U
#define PAGES_AT_ONCE 4U /* the processor prefetches within a page, so several keep more reads in flight */

static void stream_line(uint8_t *target, const uint8_t *source)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < CACHE_LINE / sizeof(__m128i); i++)
        _mm_stream_si128((__m128i *)target + i, _mm_loadu_si128((const __m128i *)source + i));
}

/* Copies `length` bytes, a multiple of PAGES_AT_ONCE lines, as that many interleaved streams. */
static void stream_lines(uint8_t *target, const uint8_t *source, size_t length)
{
    const size_t part = length / PAGES_AT_ONCE;
    for (size_t line = 0; line < part; line += CACHE_LINE)
        for (size_t at = line; at < length; at += part)
            stream_line(target + at, source + at);
}

void j2kcuda_stream_copy(uint8_t *target, const uint8_t *source, size_t length)
{
    const size_t unit = PAGES_AT_ONCE * CACHE_LINE;
    size_t at = length >= SHORTEST_STREAM ? (0U - (uintptr_t)target) % CACHE_LINE : length;
    memcpy(target, source, at);
    while (length - at >= unit) {
        const size_t step =
            length - at >= PAGES_AT_ONCE * PAGE ? PAGES_AT_ONCE * PAGE : (length - at) / unit * unit;
        stream_lines(target + at, source + at, step);
        at += step;
    }
    memcpy(target + at, source + at, length - at);
}

void j2kcuda_stream_copy_fence(void)
{
    _mm_sfence();
}

#else

void j2kcuda_stream_copy(uint8_t *target, const uint8_t *source, size_t length)
{
    memcpy(target, source, length);
}

void j2kcuda_stream_copy_fence(void)
{
}

#endif
