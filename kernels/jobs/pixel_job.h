/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the host tells the wavelet and compose kernels. The rule on fields in block_job.h holds here too. */
#ifndef J2KCUDA_KERNELS_JOBS_PIXEL_JOB_H
#define J2KCUDA_KERNELS_JOBS_PIXEL_JOB_H

#include "jobs/block_job.h"

enum sink_flag {
    SINK_UNDO_NLT = 0x01,    /* from two's complement back to sign and magnitude */
    SINK_TO_UNSIGNED = 0x02, /* reread the sample's bits as unsigned */
    SINK_TO_SIGNED = 0x04,   /* or as signed */
    SINK_TO_FLOAT = 0x08,    /* store a half or a float, scaled; the next two say what the sample is */
    SINK_FROM_UNSIGNED = 0x10,
    SINK_FROM_FLOAT_BITS = 0x20
};

/* Where one channel's samples go, and in what form. */
struct ALIGNED(16) sink {
    uint64_t address; /* of the first sample */
    uint64_t row_pitch;
    uint32_t pixel_pitch; /* 0: the channel is not stored */
    int32_t highest;      /* samples are clamped to -highest - 1 .. highest */
    uint32_t level_shift; /* and then have this added */
    uint8_t sample_bytes;
    uint8_t flags; /* enum sink_flag */
    uint8_t depth;
    float scale, bias;
};

struct ALIGNED(16) subband {
    uint64_t address; /* of the first coefficient that the window needs */
    uint32_t stride;  /* in coefficients; 0 if all are zero, and then none is stored */
    float scale;      /* for 9/7: the quantisation step, times the filters' gains */
};

enum wavelet_flag {
    WAVELET_REVERSIBLE = 0x01,
    WAVELET_NARROW = 0x02,     /* the three detail bands have 16-bit coefficients */
    WAVELET_CODED_LL = 0x04,   /* LL holds decoded coefficients and not the level below */
    WAVELET_NO_FILTER = 0x08,  /* the component has no levels to undo: LL is the output */
    WAVELET_TRANSFORM = 0x10,  /* the component transform applies to this job and the next two */
    WAVELET_INTERLEAVED = 0x20 /* this job's sink and the next two lie side by side in each pixel */
};

/*
 * One direction of a job. Coordinates are shifted by an even number so that the window starts near 0. The
 * window is mirrored at both ends, and is wide enough that this is right wherever it affects the output.
 */
struct wavelet_axis {
    int32_t origin, length; /* the window of interleaved coefficients */
    int32_t start, end;     /* the output */
};

/* The first unit's output starts at an even coordinate. A unit is the work of a warp, or of one CPU task. */
struct unit_grid {
    uint32_t first; /* the job's first unit in its launch */
    uint32_t count;
    uint32_t across;
    uint32_t rows; /* of a unit; even */
};

/* The launches that follow block decoding, in order. Those below STAGE_GREY are levels, deepest first. */
enum pixel_stage {
    STAGE_GREY = 32,
    STAGE_COLOUR,  /* the first of its three jobs has the units */
    STAGE_GENERAL, /* a launch for each depth: see general_job.h */
    STAGE_COMPOSE,
    PIXEL_STAGES
};

/* One level of one tile-component. Levels before the last use only their sink's address and row pitch. */
struct ALIGNED(16) wavelet_job {
    struct subband bands[BAND_COUNT];
    struct sink sink;
    struct wavelet_axis x, y;
    struct unit_grid units;
    uint32_t flags; /* enum wavelet_flag */
    uint32_t stage; /* enum pixel_stage */
};

/* A component's decoded samples, before the level shift, as 32-bit integers. */
struct compose_source {
    uint64_t address;
    uint32_t width, height;
    uint32_t step_x, step_y;  /* output pixels to a sample */
    int32_t phase_x, phase_y; /* the first output pixel's distance from the first sample */
    uint32_t palette;         /* offset in the payload of the column's first value */
    uint32_t index_shift;     /* the component's level shift */
    uint32_t value_shift;     /* what centres the column's values; for a signed column, its sign bit */
    uint32_t palette_entries; /* 0 without a palette */
    uint32_t entry_bytes;
    uint8_t value_depth;
    bool value_is_signed;
};

enum compose_mode {
    COMPOSE_RED, /* these three convert from sYCC */
    COMPOSE_GREEN,
    COMPOSE_BLUE,
    COMPOSE_COPY
};

/* One stored channel that needs upsampling, a palette or colour conversion. */
struct ALIGNED(16) compose_job {
    struct sink sink;
    struct compose_source sources[3];
    struct unit_grid units;
    uint32_t width, height;
    uint32_t mode; /* enum compose_mode */
};

/* The argument of the wavelet, general and compose kernels. */
struct pixel_launch {
    uint64_t jobs;
    uint64_t unit_jobs; /* a 32-bit job index for each unit */
    uint64_t payload;
    uint32_t unit_count;
    uint32_t depth; /* of the general jobs that are to run */
};

/* A warp holds four columns a lane, and its first and last lane only supply their neighbours. */
#define WARP_UNIT_COLUMNS 120U
/* Rows come out of the filter in rounds of three pairs, and the first four pairs only warm it up. */
#define ROUND_PAIRS 3
#define WARM_UP_ROWS 8
#define PIXEL_KERNEL_WARPS 3U
#define PIXEL_KERNEL_THREADS (PIXEL_KERNEL_WARPS * 32U)

#endif
