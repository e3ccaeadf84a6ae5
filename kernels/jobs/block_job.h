/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What the host tells the block kernels. The host has validated every field; a block's bytes are untrusted.
 *
 * No job has 16-bit fields, nor eight byte fields in a row, which nvcc loads as such. When a whole warp reads
 * the same pair of them, the PTX assembler of CUDA 13.0 or a driver may take the second from the wrong
 * register.
 */
#ifndef J2KCUDA_KERNELS_JOBS_BLOCK_JOB_H
#define J2KCUDA_KERNELS_JOBS_BLOCK_JOB_H

#include "jobs/standard.h"

#define MAX_BLOCK_SIDE 1024U
#define MAX_BLOCK_SAMPLES 4096U

enum block_format {
    FORMAT_NARROW = 1,    /* coefficients take 16 bits, not 32 */
    FORMAT_FRACTION = 2,  /* coefficients have one bit after the point, for the middle of their interval */
    FORMAT_WIDE = 4,      /* coefficients take 64 bits */
    FORMAT_CHECKED = 0x80 /* classic: wrong segmentation symbols and terminations are faults */
};

INLINE uint32_t coefficient_bytes(uint32_t format)
{
    return format & FORMAT_NARROW ? 2U : format & FORMAT_WIDE ? 8U : 4U;
}

/*
 * Jobs are sorted by class, so that the threads of a warp have like work. A block at a subband's edge may be
 * smaller than its class says.
 */
#define CLASSIC_COST_CLASSES 32
enum block_class {
    CLASS_HT_1024, /* HT blocks by width: over 64, then up to 64, 32 and 16 samples */
    CLASS_HT_64,
    CLASS_HT_32,
    CLASS_HT_16,
    CLASS_HT_WIDE, /* of any width, with FORMAT_WIDE */
    CLASS_CLASSIC, /* the first of CLASSIC_COST_CLASSES, from the most work to the least */
    CLASS_CLASSIC_TALL = CLASS_CLASSIC + CLASSIC_COST_CLASSES, /* of more than WARP_BLOCK_GROUPS */
    CLASS_ZERO,                                                /* without coded data */
    BLOCK_CLASSES
};

#define STATE_UNIT 32U

struct ALIGNED(16) block_job {
    uint64_t output;            /* address of the top left coefficient */
    uint64_t data;              /* address of the coded bytes */
    uint64_t segment_lengths;   /* classic: address of a 32-bit length for each codeword segment */
    uint32_t length;            /* HT: of the cleanup segment */
    uint32_t refinement_length; /* HT: these bytes follow the cleanup segment */
    uint32_t stride;            /* in coefficients */
    uint8_t style;              /* enum block_style */
    uint8_t format;             /* enum block_format */
    uint8_t orientation;        /* enum band_orientation */
    uint8_t block_class;        /* enum block_class */
    uint32_t state;             /* the block's scratch, in STATE_UNIT bytes from the launch's */
    uint32_t status;            /* index of its status */
    uint32_t width, height;
    uint8_t top_plane; /* magnitudes are below 2^(top_plane + 1) */
    uint8_t plane;     /* of the lowest bit that the first pass decodes */
    uint8_t roi_shift;
    uint8_t passes;
    uint32_t unused; /* as padding, it would count among the bytes above */
};

/*
 * Statuses start as STATUS_NOT_RUN. A block's first kernel moves it on, and only its last writes STATUS_DONE.
 */
enum block_status_code {
    STATUS_DONE = 0,
    STATUS_MALFORMED = 1,
    STATUS_HALF_DONE = 3
};

enum block_fault {
    FAULT_SUFFIX_LENGTH = 1,
    FAULT_VLC_OVERRUN = 2,
    FAULT_MAGNITUDE = 4,
    FAULT_OUTSIDE_BLOCK = 8,
    FAULT_MAGSGN_OVERRUN = 16,
    FAULT_SEGMENTATION_SYMBOLS = 32,
    FAULT_TERMINATION = 64
};

/* A malformed block's coefficients come from its sound passes alone, and so are zero if it has none. */
struct ALIGNED(16) block_status {
    uint32_t code;         /* enum block_status_code */
    uint32_t detail;       /* enum block_fault bits */
    uint32_t sound_passes; /* of a malformed block */
    uint32_t reserved;
};

#define STATUS_NOT_RUN 0xFFFFFFFFU

/* The argument of every block kernel. */
struct block_launch {
    uint64_t jobs;
    uint64_t state;
    uint64_t statuses;
    uint64_t tables;
    uint32_t job_count;
    uint32_t jobs_per_warp;                /* for kernels that give a block one thread */
    uint32_t ht_class_jobs[CLASS_HT_WIDE]; /* for the MagSgn kernel */
    uint32_t warp_jobs; /* classic: the first so many have a warp each, and the others a lane */
};

#define BLOCK_KERNEL_WARPS 4U
#define BLOCK_KERNEL_THREADS (BLOCK_KERNEL_WARPS * 32U)

/* One warp: the compiler then knows where its shared memory is, and that its branches are uniform. */
#define MAGSGN_KERNEL_THREADS 32U

/* How many blocks of an HT class share a warp of the MagSgn kernel. */
INLINE uint32_t magsgn_blocks_per_warp(uint32_t block_class)
{
    return block_class == CLASS_HT_16 ? 4U : block_class == CLASS_HT_32 ? 2U : 1U;
}

INLINE uint32_t divide_up(uint32_t value, uint32_t divisor)
{
    return (value + divisor - 1U) / divisor;
}

/*
 * An HT block's scratch is a word for each pair of quads, in rows padded to four words, and then, if it has
 * refinement passes, a word for each group of 4x4 samples.
 */
INLINE uint32_t ht_row_words(uint32_t width)
{
    return divide_up(width, 16U) * 4U;
}

INLINE uint32_t ht_quad_words(const struct block_job *job)
{
    return ht_row_words(job->width) * divide_up(job->height, 2U);
}

INLINE uint32_t ht_state_bytes(const struct block_job *job)
{
    const uint32_t groups = job->passes > 1 ? ht_row_words(job->width) * divide_up(job->height, 4U) : 0U;
    return (ht_quad_words(job) + groups) * 4U;
}

/*
 * A classic block's scratch has a record for each group of 8x4 samples, and a word a group for each plane:
 *
 *     | record 0 | record 1 | ... | first plane: word 0, word 1, ... | next plane | ...
 *
 * All hold windows: see classic_window.h. The first kernel leaves the signs and the planes for the second.
 */
struct ALIGNED(16) group_signs {
    uint64_t significant, negative;
};

struct ALIGNED(16) group_marks {
    uint64_t visited, refined;
};

struct group_record {
    struct group_signs signs;
    struct group_marks marks;
};

/* A lane loads records this far ahead, so the one below a group must lie further on than that. */
#define GROUPS_AHEAD 2U

INLINE uint32_t classic_groups_across(const struct block_job *job)
{
    return max_u32(divide_up(job->width, 8U), GROUPS_AHEAD + 1U);
}

INLINE uint32_t classic_group_count(const struct block_job *job)
{
    return classic_groups_across(job) * divide_up(job->height, 4U);
}

/* A warp keeps a block's groups in shared memory, in rows of a power of two. Only 4x1024 blocks have more. */
#define WARP_BLOCK_GROUPS 128U

INLINE uint32_t warp_groups_across_log2(const struct block_job *job)
{
    return highest_one(2U * divide_up(job->width, 8U) - 1U);
}

INLINE uint32_t warp_group_count(const struct block_job *job)
{
    return divide_up(job->height, 4U) << warp_groups_across_log2(job);
}

INLINE uint32_t classic_plane_count(const struct block_job *job)
{
    return (job->passes + 4U) / 3U;
}

INLINE uint32_t classic_state_bytes(const struct block_job *job)
{
    return classic_group_count(job) * ((uint32_t)sizeof(struct group_record) + 8U * classic_plane_count(job));
}

#endif
