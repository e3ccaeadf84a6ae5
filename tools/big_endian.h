/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Numbers as codestreams and ICC profiles store them. */
#ifndef J2KCUDA_TOOLS_BIG_ENDIAN_H
#define J2KCUDA_TOOLS_BIG_ENDIAN_H

#include <stddef.h>
#include <stdint.h>

/* `count` is at most 4. */
static inline uint32_t big_endian(const uint8_t *bytes, size_t count)
{
    uint32_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number << 8 | bytes[i];
    return number;
}

#endif
