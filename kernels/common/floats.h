/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Rounding and half-float conversion: an instruction each on the GPU, and the same results in C on the host.
 */
#ifndef J2KCUDA_KERNELS_COMMON_FLOATS_H
#define J2KCUDA_KERNELS_COMMON_FLOATS_H

#include "jobs/portable.h"

#if defined(ON_DEVICE)

INLINE int32_t round_sample(float value)
{
    int32_t rounded;
    asm("cvt.rni.s32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
    return rounded;
}

INLINE uint32_t float_to_half(float value)
{
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}

INLINE float half_to_float(uint32_t half)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((uint16_t)half));
    return value;
}

#else

/*
 *     float  | 31: sign | 30..23: exponent + 127 | 22..0: fraction |
 *     half   | 15: sign | 14..10: exponent + 15  |  9..0: fraction |
 */
#define BIAS_DIFFERENCE (127U - 15U)
#define DROPPED_BITS (23U - 10U)
#define HALF_INFINITY 0x7C00U
#define FLOAT_SIGN 0x80000000U
#define FLOAT_INFINITY 0x7F800000U
#define FLOAT_TWO_TO_23 0x4B000000U

/* To nearest, ties to even. It stops at 2^23, which no sample that is rounded exceeds once clamped. */
INLINE int32_t round_sample(float value)
{
    const uint32_t size = float_bits(value) & ~FLOAT_SIGN;
    const uint32_t bounded = size > FLOAT_INFINITY ? 0U : min_u32(size, FLOAT_TWO_TO_23);
    /* From 2^23 on a float has no fraction, so the addition rounds and leaves the integer in the low bits. */
    const int32_t rounded = (int32_t)(float_bits(bits_float(bounded) + 0x1p23F) - FLOAT_TWO_TO_23);
    return float_bits(value) & FLOAT_SIGN ? -rounded : rounded;
}

INLINE uint32_t float_to_half(float value)
{
    const uint32_t sign = (float_bits(value) & FLOAT_SIGN) >> 16;
    const uint32_t size = float_bits(value) & ~FLOAT_SIGN;
    if (size > FLOAT_INFINITY)
        return 0x7FFF;
    if (bits_float(size) >= 65520.0F)
        return sign | HALF_INFINITY;
    if (bits_float(size) < 0x1p-14F)
        return sign | (uint32_t)round_sample(bits_float(size) * 0x1p24F);
    const uint32_t rebiased = size - (BIAS_DIFFERENCE << 23);
    const uint32_t is_odd = rebiased >> DROPPED_BITS & 1U;
    const uint32_t just_under_half =
        low_mask(DROPPED_BITS - 1U); /* so a tie carries only from an odd value */
    return sign | (rebiased + just_under_half + is_odd) >> DROPPED_BITS;
}

INLINE float half_to_float(uint32_t half)
{
    const uint32_t sign = (half & 0x8000U) << 16;
    const uint32_t size = half & 0x7FFFU;
    if (size < 0x0400U)
        return bits_float(sign | float_bits((float)size * 0x1p-24F));
    /* Infinity and NaN go from the largest exponent to the largest. */
    const uint32_t exponent_increase = size >= HALF_INFINITY ? 255U - 31U : BIAS_DIFFERENCE;
    return bits_float(sign | ((size << DROPPED_BITS) + (exponent_increase << 23)));
}

#endif

/* Processors differ in which NaN an operation gives. */
INLINE uint32_t canonical_float_bits(float value)
{
    return (float_bits(value) & 0x7FFFFFFFU) > 0x7F800000U ? 0x7FFFFFFFU : float_bits(value);
}

#endif
