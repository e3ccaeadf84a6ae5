/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Scalar operations that mean the same in a kernel and in host code, for source that both compile. */
#ifndef J2KCUDA_KERNELS_JOBS_PORTABLE_H
#define J2KCUDA_KERNELS_JOBS_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__CUDACC__) || defined(__CUDA__)
#define ON_DEVICE 1
#define INLINE static inline __attribute__((device, always_inline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define ZEROED                                                                                               \
    {                                                                                                        \
    }
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define NO_UNROLL
#define ZEROED                                                                                               \
    {                                                                                                        \
        0                                                                                                    \
    }
#endif

#define ALIGNED(bytes) __attribute__((aligned(bytes)))

/*
 * Jobs carry addresses as integers. AT() makes one a pointer, telling the compiler that it is global memory.
 */
#if defined(__NVCC__)
#define AT(type, address) ((type *)__cvta_global_to_generic(address))
#elif defined(ON_DEVICE)
#define AT(type, address) ((type *)(__attribute__((address_space(1))) char *)(address))
#else
#define AT(type, address) ((type *)(uintptr_t)(address))
#endif

#if defined(__NVCC__)
#define leading_zeros(value) ((uint32_t)__clz((int)(value)))
#define count_ones(value) ((uint32_t)__popc(value))
#define lowest_one(value) ((uint32_t)__ffs((int)(value)) - 1U)
#define lowest_one64(value) ((uint32_t)__ffsll((long long)(value)) - 1U)
#define swap_bytes(value) __byte_perm(value, 0, 0x0123)
#define copy_bytes memcpy
#else
#define leading_zeros(value) ((uint32_t)__builtin_clz(value))
#define count_ones(value) ((uint32_t)__builtin_popcount(value))
#define lowest_one(value) ((uint32_t)__builtin_ctz(value))
#define lowest_one64(value) ((uint32_t)__builtin_ctzll(value))
#define swap_bytes(value) __builtin_bswap32(value)
#define copy_bytes __builtin_memcpy
#endif

/* Two and four words that move in one access. */
struct ALIGNED(8) words2 {
    uint32_t word[2];
};

struct ALIGNED(16) words4 {
    uint32_t word[4];
};

INLINE uint32_t min_u32(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

INLINE uint32_t max_u32(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

INLINE int32_t clamp_i32(int32_t value, int32_t low, int32_t high)
{
    const int32_t raised = value < low ? low : value;
    return raised > high ? high : raised;
}

/* Whether `value` is one of the `count` from `first` on. One below `first` wraps past any count. */
INLINE bool is_in_range(uint32_t value, uint32_t first, uint32_t count)
{
    return value - first < count;
}

/* The position of the highest set bit of a value that is not 0. */
INLINE uint32_t highest_one(uint32_t value)
{
#if defined(ON_DEVICE)
    uint32_t position;
    asm("bfind.u32 %0, %1;" : "=r"(position) : "r"(value));
    return position;
#else
    return 31U - leading_zeros(value);
#endif
}

INLINE uint32_t highest_one64(uint64_t value)
{
    return value >> 32 ? 32U + highest_one((uint32_t)(value >> 32)) : highest_one((uint32_t)value);
}

/* A mask of 0 to 32 low bits. */
INLINE uint32_t low_mask(uint32_t bits)
{
#if defined(ON_DEVICE)
    uint32_t high; /* unlike C's shift, this one is defined for a count of 32 */
    asm("shl.b32 %0, 0xFFFFFFFF, %1;" : "=r"(high) : "r"(bits));
    return ~high;
#else
    return (uint32_t)((UINT64_C(1) << bits) - 1U);
#endif
}

/* The 32 bits of high:low that start at bit `position` mod 32. */
INLINE uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t position)
{
#if defined(ON_DEVICE)
    uint32_t bits;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(low), "r"(high), "r"(position));
    return bits;
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> (position & 31U));
#endif
}

/* The high word of high:low, shifted left by `count` mod 32. */
INLINE uint32_t funnel_left(uint32_t low, uint32_t high, uint32_t count)
{
#if defined(ON_DEVICE)
    uint32_t bits;
    asm("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(low), "r"(high), "r"(count));
    return bits;
#else
    return (uint32_t)(((uint64_t)high << 32 | low) << (count & 31U) >> 32);
#endif
}

/* Four bytes, the first of them lowest. On the GPU their address must be aligned. */
INLINE uint32_t load_word(const uint8_t *bytes)
{
#if defined(ON_DEVICE)
    return *(const uint32_t *)bytes;
#else
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
#endif
}

/* Byte number `index` of a word, from the lowest. */
INLINE uint32_t byte_of(uint32_t word, uint32_t index)
{
#if defined(ON_DEVICE)
    uint32_t byte;
    asm("prmt.b32 %0, %1, 0, %2;" : "=r"(byte) : "r"(word), "r"(0x4440U + index));
    return byte;
#else
    return word >> 8U * index & 0xFFU;
#endif
}

/* The low halves of two words, the first lowest. */
INLINE uint32_t pack_halves(uint32_t first, uint32_t second)
{
#if defined(ON_DEVICE)
    uint32_t packed;
    asm("prmt.b32 %0, %1, %2, 0x5410;" : "=r"(packed) : "r"(first), "r"(second));
    return packed;
#else
    return (first & 0xFFFFU) | second << 16;
#endif
}

/* The low bytes of four words, the first lowest. */
INLINE uint32_t pack_bytes(uint32_t first, uint32_t second, uint32_t third, uint32_t fourth)
{
    const uint32_t even = pack_halves(first, third);
    const uint32_t odd = pack_halves(second, fourth);
#if defined(ON_DEVICE)
    uint32_t packed;
    asm("prmt.b32 %0, %1, %2, 0x6240;" : "=r"(packed) : "r"(even), "r"(odd));
    return packed;
#else
    return (even & 0x00FF00FFU) | (odd & 0x00FF00FFU) << 8;
#endif
}

INLINE void prefetch(const uint8_t *bytes)
{
#if defined(ON_DEVICE)
    asm volatile("prefetch.L1 [%0];" : : "l"(bytes));
#else
    (void)bytes;
#endif
}

INLINE uint32_t float_bits(float value)
{
    uint32_t bits;
    copy_bytes(&bits, &value, sizeof bits);
    return bits;
}

INLINE float bits_float(uint32_t bits)
{
    float value;
    copy_bytes(&value, &bits, sizeof value);
    return value;
}

INLINE uint64_t double_bits(double value)
{
    uint64_t bits;
    copy_bytes(&bits, &value, sizeof bits);
    return bits;
}

INLINE double bits_double(uint64_t bits)
{
    double value;
    copy_bytes(&value, &bits, sizeof value);
    return value;
}

#endif
