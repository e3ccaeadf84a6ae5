/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The standard's own terms, which mean the same in a codestream and in a job. */
#ifndef J2KCUDA_KERNELS_JOBS_STANDARD_H
#define J2KCUDA_KERNELS_JOBS_STANDARD_H

#include "jobs/portable.h"

/* Bit planes of magnitude. With more than the first, a block is wide, and its coefficients take 64 bits. */
#define MAX_BLOCK_PLANES 31U
#define MAX_WIDE_PLANES 62U

/* The code-block style byte of COD and COC. */
enum block_style {
    STYLE_BYPASS = 0x01,
    STYLE_RESET_CONTEXTS = 0x02,
    STYLE_TERMINATE_PASSES = 0x04,
    STYLE_CAUSAL = 0x08,
    STYLE_PREDICTABLE = 0x10,
    STYLE_SEGMENTATION_SYMBOLS = 0x20,
    STYLE_HT = 0x40,
    STYLE_MIXED = 0x80
};

enum band_orientation {
    BAND_LL,
    BAND_HL,
    BAND_LH,
    BAND_HH,
    BAND_COUNT
};

/* Pass number n of a classic block is of kind n mod 3. */
enum pass_kind {
    PASS_CLEANUP,
    PASS_SIGNIFICANCE,
    PASS_REFINEMENT
};

/* Whether such a pass bypasses the MQ coder (D.6). */
INLINE bool classic_is_raw(uint32_t style, uint32_t pass)
{
    return (style & STYLE_BYPASS) && pass >= 10 && pass % 3 != PASS_CLEANUP;
}

/* Whether pass number `pass` of a classic block is the first of a codeword segment. */
INLINE bool classic_starts_segment(uint32_t style, uint32_t pass)
{
    return pass == 0 || (style & STYLE_TERMINATE_PASSES) ||
           ((style & STYLE_BYPASS) && pass >= 10 && pass % 3 != PASS_REFINEMENT);
}

#endif
