/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a classic block offers for checking: segmentation symbols (D.5) and predictable termination (D.4.2).
 */
#ifndef J2KCUDA_KERNELS_COMMON_CLASSIC_CHECKS_H
#define J2KCUDA_KERNELS_COMMON_CLASSIC_CHECKS_H

#include "jobs/block_job.h"

#define SEGMENTATION_SYMBOLS 0xAU
#define RAW_PADDING 0x2AAAU /* 010101..., from bit 14 down */
#define CODE_BITS 15        /* of C's high half, which hold the next bits of the segment */

/* A decoder keeps these above the block's style byte. */
enum block_check {
    CHECK_SYMBOLS = 0x100,
    CHECK_ENDS = 0x200,
    CHECK_LAST_END = 0x400 /* no pass was left out, so the last one was terminated too */
};

INLINE uint32_t style_with_checks(const struct block_job *job)
{
    uint32_t style = job->style;
    if (!(job->format & FORMAT_CHECKED))
        return style;
    if (style & STYLE_SEGMENTATION_SYMBOLS)
        style |= CHECK_SYMBOLS;
    if (style & STYLE_PREDICTABLE)
        style |= job->passes == 3U * job->plane + 1U ? CHECK_ENDS | CHECK_LAST_END : (uint32_t)CHECK_ENDS;
    return style;
}

INLINE uint32_t symbol_faults(uint32_t style, uint32_t symbols)
{
    return (style & CHECK_SYMBOLS) && symbols != SEGMENTATION_SYMBOLS ? (uint32_t)FAULT_SEGMENTATION_SYMBOLS
                                                                      : 0U;
}

/* Whether the termination is to be checked after pass number `pass` of `passes`. */
INLINE bool checks_end_after(uint32_t style, uint32_t pass, uint32_t passes)
{
    return (style & CHECK_ENDS) &&
           (classic_starts_segment(style, pass + 1U) || (pass + 1U == passes && (style & CHECK_LAST_END)));
}

/* Where a decoder stands after the last symbol of a codeword segment. */
struct segment_end {
    bool
        is_near; /* it has come to the segment's last byte, past no marker. If not, the rest means nothing. */
    int32_t unread; /* the segment's bits, less stuffing, that are not shifted out; below 0 past the end */
    uint32_t code;  /* C's high half, or the raw bits that come next */
};

/*
 * The encoder writes the low end of its interval, as far as the byte with the last bit that was shifted out,
 * and leaves that byte off if it is 0xFF. So C holds nothing but what lies below that byte.
 */
INLINE uint32_t termination_faults(struct segment_end end, bool is_raw)
{
    if (!end.is_near || end.unread < -8 || end.unread > 7)
        return FAULT_TERMINATION;
    const uint32_t below = CODE_BITS - ((uint32_t)end.unread & 7U);
    const bool is_right =
        is_raw ? end.unread <= 0 || (end.code ^ RAW_PADDING) >> below == 0 : end.code >> below == 0;
    return is_right ? 0U : (uint32_t)FAULT_TERMINATION;
}

/* Those of the planes above the one in which a fault has shown. */
INLINE uint32_t sound_passes_before(uint32_t faulty_pass)
{
    return faulty_pass == 0 ? 0U : (faulty_pass - 1U) / 3U * 3U + 1U;
}

#endif
