/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the host tells the forward wavelet. The rule on fields in block_job.h holds here too. */
#ifndef J2KCUDA_KERNELS_JOBS_ANALYSIS_JOB_H
#define J2KCUDA_KERNELS_JOBS_ANALYSIS_JOB_H

#include "jobs/pixel_job.h"

/* A lane filters this many columns, and the block coder loads as many coefficients at once. */
#define ANALYSIS_COLUMNS 4U
#define ANALYSIS_KERNEL_WARPS 4U
#define ANALYSIS_KERNEL_THREADS (ANALYSIS_KERNEL_WARPS * 32U)

enum analysis_flag {
    ANALYSIS_REVERSIBLE = 0x01,
    ANALYSIS_NO_FILTER = 0x02, /* the component has no levels: its samples are LL */
    ANALYSIS_CODED_LL = 0x04,  /* LL is quantised for the block coder, and is not the next level's input */
    ANALYSIS_NARROW = 0x08     /* the three detail bands have 16-bit coefficients */
};

/*
 * The coefficients of a subband that are stored, in the job's coordinates halved. `x` and `width` are
 * multiples of ANALYSIS_COLUMNS, and what lies in the margins that this adds means nothing.
 */
struct ALIGNED(16) band_store {
    uint64_t address;
    uint32_t x, y, width, height;
    float scale; /* for 9/7: the filters' gains, over any quantisation step */
};

/*
 * How stored samples become a component: each is brought into 0 .. 2^depth - 1, and the component is a
 * weighted sum of one or three of those, in fixed point.
 */
struct intake {
    uint32_t sample_bytes;
    uint32_t is_plain;  /* all stored values are in that range as they are, so the next four change nothing */
    uint32_t half_mask; /* inverted in a negative half float, to give two's complement */
    uint32_t sign_bit;  /* of a signed type, inverted to give an unsigned one */
    uint32_t lowest;    /* of the values that are then valid */
    uint32_t depth;
    uint32_t planes;
    uint32_t weights[3], offset; /* in two's complement */
    uint32_t shift;              /* of the sum, for 5/3. For 9/7 it is part of the bands' scales. */
};

/* One level of one tile-component. A level after the first reads 32-bit samples, and has no intake. */
struct ALIGNED(16) analysis_job {
    struct band_store bands[BAND_COUNT];
    uint64_t source; /* address of the window's first sample */
    uint64_t row_pitch, plane_pitch;
    uint64_t has_bad_sample;  /* address of a 32-bit word, which is set if one is beyond its depth */
    struct wavelet_axis x, y; /* the window is the samples, and the output the interleaved coefficients */
    struct unit_grid units;
    struct intake intake;
    uint32_t pixel_pitch;
    uint32_t flags; /* enum analysis_flag */
    uint32_t level; /* from 0 for the finest, which is also its stage */
};

#endif
