/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The samples of a classic block are handled in groups of 8 columns by 4 rows. A window is a 64-bit word with
 * a bit for each, and a border for those of the neighbouring groups. So the samples that a pass must code
 * come from a few shifts, lowest bit first is scan order, and the pass visits no others.
 *
 *         x = -1 |  0  1  2  3  4  5  6  7 |  8
 *     y = -1   1 |  7 13 19 25 31 37 43 49 | 55
 *             ---+-------------------------+---
 *          0   2 |  8 14 20 26 32 38 44 50 | 56
 *          1   3 |  9 15 21 27 33 39 45 51 | 57
 *          2   4 | 10 16 22 28 34 40 46 52 | 58
 *          3   5 | 11 17 23 29 35 41 47 53 | 59
 *             ---+-------------------------+---
 *          4   6 | 12 18 24 30 36 42 48 54 | 60
 *
 * Bit 0 is left out so that a column's own samples lie in one half of the word.
 */
#ifndef J2KCUDA_KERNELS_COMMON_CLASSIC_WINDOW_H
#define J2KCUDA_KERNELS_COMMON_CLASSIC_WINDOW_H

#include "jobs/tables.h"

#define COLUMN_BITS 6U
#define GROUP_BITS (8U * COLUMN_BITS) /* from a column to the same one of the next group */
#define FIRST_SAMPLE_BIT 8U
#define NORTH_WEST_BITS 7U /* from a sample back to that neighbour */
#define FIRST_ROW_BITS (UINT64_C(0x041041041041) << FIRST_SAMPLE_BIT) /* every sixth, eight times */
#define LAST_ROW_BITS (FIRST_ROW_BITS << 3)
#define OWN_BITS (FIRST_ROW_BITS * 0xFU) /* all but the border */
#define WEST_BORDER_BITS (UINT64_C(0x3F) << 1)
#define EAST_BORDER_BITS (WEST_BORDER_BITS << 9U * COLUMN_BITS)

/* From a sample's bit on: the neighbours that come later, one below and three in the next column. */
#define LATER_NEIGHBOURS (1U << 1 | 7U << (COLUMN_BITS - 1U))

INLINE uint32_t sample_bit(uint32_t x, uint32_t y)
{
    return FIRST_SAMPLE_BIT + x % 8U * COLUMN_BITS + y % 4U;
}

INLINE uint64_t with_significant_neighbour(uint64_t significant)
{
    const uint64_t vertical = significant << 1 | significant >> 1;
    const uint64_t column = vertical | significant;
    return vertical | column << COLUMN_BITS | column >> COLUMN_BITS;
}

/* Shifts the north-west neighbour of the sample at `bit` to bit 0, for the masks of enum around. */
INLINE uint32_t around(uint64_t window, uint32_t bit)
{
    return (uint32_t)(window >> (bit - NORTH_WEST_BITS));
}

/*
 * From masked bits around a sample to enum neighbour. The east column moves into the gap between the other
 * two, and bits from 18 up vanish:
 *
 *     0  6  12        0  6  3
 *     1  7  13   ->   1  7  4
 *     2  8  14        2  8  5
 */
INLINE uint32_t neighbourhood(uint32_t bits)
{
    return bits * (1U << 23 | 1U << 14) >> 23;
}

/* The index of the sample at `bit` in the table of signs. */
INLINE uint32_t sign_neighbourhood(uint64_t significant, uint64_t negative, uint32_t bit)
{
    return neighbourhood((around(significant, bit) & AROUND_NEAREST) |
                         (around(negative, bit + 1U) & AROUND_NEAREST >> 1));
}

/*
 * Gives `here` the last column of the group before it and the first of the one after, as far as the masks
 * allow.
 */
INLINE uint64_t with_borders(uint64_t before, uint64_t west, uint64_t here, uint64_t after, uint64_t east)
{
    return (before >> GROUP_BITS & west) | here | (after << GROUP_BITS & east);
}

#endif
