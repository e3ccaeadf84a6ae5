/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The segment that starts a tile-part (A.4.2). */
#ifndef J2KCUDA_CODESTREAM_SOT_H
#define J2KCUDA_CODESTREAM_SOT_H

#include "codestream/markers.h"

#define SOT_BYTES 12U

struct sot {
    uint32_t tile, length;
    uint8_t number, declared_count;
};

/* `segment` starts at the marker, and has SOT_BYTES. */
static inline struct sot parse_sot(const uint8_t *segment)
{
    struct span body = {segment + 4, SOT_BYTES - 4U};
    struct sot sot;
    sot.tile = span_number(&body, 2);
    sot.length = span_number(&body, 4);
    sot.number = span_byte(&body);
    sot.declared_count = span_byte(&body);
    return sot;
}

static inline bool starts_with_sot(struct span bytes)
{
    return bytes.length >= SOT_BYTES &&
           span_peek(bytes, 4) == ((uint32_t)MARKER_SOT << 16 | (SOT_BYTES - 2U));
}

/* Whether these bytes would be an SOT segment, if they had its marker. */
static inline bool resembles_sot(struct span bytes)
{
    return bytes.length >= SOT_BYTES && (uint16_t)span_peek(bytes, 4) == SOT_BYTES - 2U;
}

#endif
