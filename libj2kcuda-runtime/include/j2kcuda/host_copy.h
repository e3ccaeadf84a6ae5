/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Copying host memory that this core will not read again, such as bytes on their way into or out of a pinned
 * block. Where the processor can, the copy bypasses its cache, which saves reading the target first. memcpy()
 * does that only for one very large copy. Programs that only call the libraries do not need this header.
 */
#ifndef J2KCUDA_HOST_COPY_H
#define J2KCUDA_HOST_COPY_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/*
 * Copies between ranges that do not overlap, and meanwhile asks for the `next_size` bytes at the address
 * `next`, which are to be copied soon and need not exist. Follow any number of copies with
 * j2kcuda_host_copy_fence().
 */
static inline void j2kcuda_host_copy_before(uint8_t *target, const uint8_t *source, size_t size,
                                            uintptr_t next, size_t next_size)
{
    size_t at = 0;
#ifdef __SSE2__
    const size_t line = 64;
    if (size >= 4 * line) {
        at = (0U - (uintptr_t)target) % line;
        memcpy(target, source, at);
        for (; at + line <= size; at += line) {
            if (at < next_size)
                __builtin_prefetch((const void *)(next + at), 0, 2);
#pragma GCC unroll 4
            for (size_t i = 0; i < line / sizeof(__m128i); i++)
                _mm_stream_si128((__m128i *)(void *)(target + at) + i,
                                 _mm_loadu_si128((const __m128i *)(const void *)(source + at) + i));
        }
    }
    for (size_t rest = at - at % line; rest < next_size; rest += line)
        __builtin_prefetch((const void *)(next + rest), 0, 2);
#else
    (void)next, (void)next_size;
#endif
    memcpy(target + at, source + at, size - at);
}

/* The same where what follows the source comes next. The hardware's own prefetching stops at each page's end.
 */
static inline void j2kcuda_host_copy(uint8_t *target, const uint8_t *source, size_t size)
{
    const size_t page = 4096;
    j2kcuda_host_copy_before(target, source, size, (uintptr_t)source + page, size);
}

/*
 * Makes this thread's copies visible. Call it before another thread or the GPU is told that the bytes are
 * there.
 */
static inline void j2kcuda_host_copy_fence(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

#endif
