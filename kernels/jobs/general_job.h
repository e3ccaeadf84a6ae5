/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The general path takes the components that the wavelet kernels cannot: wide ones, and those with a Part 2
 * filter or decomposition. It works in 64 bits, and is plain rather than fast.
 *
 * A job of depth 1 or more undoes a level into scratch, and one of depth 0 stores a channel from there. All
 * are in one stage, which is launched for each depth in turn. The rule on fields in block_job.h holds here
 * too.
 */
#ifndef J2KCUDA_KERNELS_JOBS_GENERAL_JOB_H
#define J2KCUDA_KERNELS_JOBS_GENERAL_JOB_H

#include "jobs/filter.h"
#include "jobs/pixel_job.h"

#define GENERAL_UNIT_SIDE 48U
#define GENERAL_KERNEL_THREADS 128U

struct general_band {
    struct subband subband;
    uint32_t coefficient_bytes; /* 0 for the output of a level: a 64-bit integer or a double a sample */
};

enum general_flag {
    GENERAL_SPLIT_X = 0x01,   /* the level has high-pass columns */
    GENERAL_SPLIT_Y = 0x02,   /* and rows */
    GENERAL_TRANSFORM = 0x04, /* the first three bands are the components of a transform */
    GENERAL_WRAPS = 0x08      /* samples keep their low 32 bits, and are not clamped */
};

struct ALIGNED(16) general_job {
    struct general_band bands[BAND_COUNT]; /* by orientation, or at depth 0 by component */
    struct sink sink;                      /* a level uses only its address and pitches */
    struct general_filter filter;
    struct wavelet_axis x, y;
    struct unit_grid units;
    uint32_t depth;
    uint32_t flags;     /* enum general_flag */
    uint32_t component; /* at depth 0: the band, or the transform's result, that is stored */
};

#endif
