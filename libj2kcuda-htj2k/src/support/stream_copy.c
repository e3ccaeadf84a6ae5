/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/stream_copy.h"

#include "support/basics.h"

#if defined(__SSE2__)
#include <emmintrin.h>

#define SHORTEST_STREAM 256U
#define PREFETCH_DISTANCE 4096U /* the hardware's own prefetching stops at the end of each page */

static void stream_line(uint8_t *target, const uint8_t *source)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < CACHE_LINE / sizeof(__m128i); i++)
        _mm_stream_si128((__m128i *)target + i, _mm_loadu_si128((const __m128i *)source + i));
}

void j2kcuda_stream_copy(uint8_t *target, const uint8_t *source, size_t length)
{
    size_t at = 0;
    if (length >= SHORTEST_STREAM) {
        at = (0U - (uintptr_t)target) % CACHE_LINE;
        memcpy(target, source, at);
        for (; at + CACHE_LINE <= length; at += CACHE_LINE) {
            prefetch_bytes((const void *)((uintptr_t)source + at + PREFETCH_DISTANCE), CACHE_LINE);
            stream_line(target + at, source + at);
        }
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
