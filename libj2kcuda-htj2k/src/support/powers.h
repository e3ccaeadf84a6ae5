/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Logarithms and powers that need no libm, and so are the same to the bit on every system. */
#ifndef J2KCUDA_SUPPORT_POWERS_H
#define J2KCUDA_SUPPORT_POWERS_H

#include "jobs/portable.h"

#define LOG_OF_TWO 0.6931471805599453
#define DOUBLE_BIAS 1023
#define DOUBLE_FRACTION_BITS 52U

/* For a normal number above 0, to about 1e-9. */
static inline double binary_log(double value)
{
    const int32_t whole = (int32_t)(double_bits(value) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
    const double rest = bits_double(double_bits(value) - ((uint64_t)whole << DOUBLE_FRACTION_BITS));
    const double z = (rest - 1) / (rest + 1); /* ln(rest) = 2 (z + z^3 / 3 + z^5 / 5 ...) */
    double sum = 0;
    UNROLL
    for (int32_t n = 17; n > 0; n -= 2)
        sum = sum * (z * z) + 1.0 / n;
    return whole + 2 / LOG_OF_TWO * z * sum;
}

/* For exponents between -1000 and 1000. */
static inline double binary_power(double exponent)
{
    const int32_t biased = (int32_t)(exponent + DOUBLE_BIAS);
    const double x = (exponent - (biased - DOUBLE_BIAS)) * LOG_OF_TWO;
    double sum = 1;
    UNROLL
    for (int32_t n = 11; n > 0; n--)
        sum = 1 + sum * (x * (1.0 / n));
    return sum * bits_double((uint64_t)biased << DOUBLE_FRACTION_BITS);
}

static inline double clamp_double(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

#endif
