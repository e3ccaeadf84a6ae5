/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Small things that the whole library uses. */
#ifndef J2KCUDA_SUPPORT_BASICS_H
#define J2KCUDA_SUPPORT_BASICS_H

#include <j2kcuda/error.h>

#include <string.h>
#include <time.h>

/* Returns from the calling function if `call` fails. Only for functions that have nothing to release. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const j2kcuda_status tried = (call);                                                                 \
        if (tried != J2KCUDA_OK)                                                                             \
            return tried;                                                                                    \
    } while (0)

/* Sets `error` and gives the status as a constant, which the static analyser can follow. */
#define FAIL(error, kind, ...)                                                                               \
    (j2kcuda_error_set(error, J2KCUDA_ERROR_##kind, __VA_ARGS__), (j2kcuda_status)J2KCUDA_ERROR_##kind)
#define OUT_OF_MEMORY(error) FAIL(error, HOST_NOMEM, "out of host memory")

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t or_default(uint64_t value, uint64_t fallback)
{
    return value ? value : fallback;
}

/* Sizes stop at UINT64_MAX instead of wrapping, so that one comparison at the end checks a whole formula. */
static inline uint64_t size_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t size_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* `alignment` is a power of two. */
static inline uint64_t size_align(uint64_t size, uint64_t alignment)
{
    return size_add(size, (0U - size) & (alignment - 1U));
}

/* Appends `size` bytes to a region that has `*used`, and returns where they start. */
static inline uint64_t size_append(uint64_t *used, uint64_t size, uint64_t alignment)
{
    const uint64_t offset = size_align(*used, alignment);
    *used = size_add(offset, size);
    return offset;
}

static inline uint64_t divide_up64(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

#define CACHE_LINE 64U
#define MOST_PREFETCH_BYTES 4096U /* by then the processor has noticed, and fetches ahead by itself */

/* Asks for memory that will soon be used, so that the waits for its lines overlap. */
static inline void prefetch_bytes(const void *start, uint64_t bytes)
{
    for (uint64_t at = 0; at < min_u64(bytes, MOST_PREFETCH_BYTES); at += CACHE_LINE)
        __builtin_prefetch((const uint8_t *)start + at, 0, 2);
}

static inline uint64_t now_ns(void)
{
    struct timespec time = {0, 0};
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

/* Whether the file is at fault, and not the reading of it or a lack of memory. */
static inline bool is_damage(j2kcuda_status status)
{
    return status == J2KCUDA_ERROR_CORRUPT || status == J2KCUDA_ERROR_TRUNCATED;
}

static inline bool is_failure(j2kcuda_status status)
{
    return status != J2KCUDA_OK && status != J2KCUDA_PARTIAL;
}

#endif
