/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What every writer of HT headers needs. */
#ifndef J2KCUDA_CODESTREAM_SEGMENT_WRITER_H
#define J2KCUDA_CODESTREAM_SEGMENT_WRITER_H

#include "codestream/markers.h"
#include "jobs/portable.h"
#include "support/writer.h"

#define MOST_SEGMENT_BYTES 65533U /* after its length */

/* Returns what end_segment() takes. */
static inline uint64_t begin_segment(struct writer *writer, uint32_t marker)
{
    put_number(writer, marker, 2);
    put_number(writer, 0, 2);
    return writer->length - 2U;
}

static inline void end_segment(const struct writer *writer, uint64_t start)
{
    patch_number(writer, start, writer->length - start, 2);
}

/* What CAP says of a stream that has only HT blocks, in one set each (T.814 A.3). All zero: nothing yet. */
struct capabilities {
    uint32_t magnitude_bits; /* B */
    bool is_irreversible, has_tile_parameters, has_roi;
};

/* `level` is the subband's, from 1 for the finest. */
static inline void note_band_planes(struct capabilities *capabilities, int32_t planes, uint32_t level,
                                    bool is_reversible)
{
    const int32_t bits = planes - (is_reversible ? 0 : (int32_t)max_u32(level, 1U) - 1);
    capabilities->magnitude_bits = max_u32(capabilities->magnitude_bits, bits > 0 ? (uint32_t)bits : 0U);
    capabilities->is_irreversible |= !is_reversible;
}

static inline void put_cap(struct writer *writer, const struct capabilities *capabilities)
{
    const uint32_t part_15 = 1U << (32U - 15U);
    const uint32_t bits = max_u32(capabilities->magnitude_bits, 8U);
    const uint32_t magb = bits <= 27 ? bits - 8U : min_u32(19U + (bits - 27U + 3U) / 4U, 31U);
    const uint64_t start = begin_segment(writer, MARKER_CAP);
    put_number(writer, part_15, 4);
    put_number(writer,
               (capabilities->has_roi ? 1U << 12 : 0U) | (capabilities->has_tile_parameters ? 1U << 11 : 0U) |
                   (capabilities->is_irreversible ? 1U << 5 : 0U) | magb,
               2);
    end_segment(writer, start);
}

#endif
