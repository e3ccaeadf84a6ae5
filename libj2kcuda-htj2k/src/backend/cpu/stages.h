/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The kernels' work in plain C: the same jobs, and the same bytes out. */
#ifndef J2KCUDA_BACKEND_CPU_STAGES_H
#define J2KCUDA_BACKEND_CPU_STAGES_H

#include "common/analysis.h"
#include "common/general.h"
#include "common/ht_code_bytes.h"
#include "common/ht_code_sigprop.h"

#define CPU_UNIT_COLUMNS 1024U
#define CPU_UNIT_ROWS 128U

/* A row of a unit, with room on both sides for the samples that the filter reaches. */
struct cpu_row {
    _Alignas(64) uint32_t samples[CPU_UNIT_COLUMNS + 4U * MAX_FILTER_REACH];
};

/* The rows that one component needs: those that wait in the filter, and the pair that is passing through. */
#define CPU_FILTER_ROWS (MAX_LIFTING_STEPS + 2)

/* A group of a classic block's samples, as windows without their borders. */
struct classic_group {
    uint64_t significant, negative;
    uint64_t visited; /* by this plane's significance pass */
    uint64_t refined; /* at least once */
};

#define ANALYSIS_ROW_SAMPLES (CPU_UNIT_COLUMNS + 2U * MAX_FILTER_REACH)

struct analysis_scratch {
    uint32_t offsets[ANALYSIS_ROW_SAMPLES]; /* of the columns in a row of the source, in bytes */
    uint32_t low[ANALYSIS_ROW_SAMPLES], high[ANALYSIS_ROW_SAMPLES];
    struct column_filter columns[ANALYSIS_ROW_SAMPLES];
};

struct coder_scratch {
    uint32_t magsgn[MAX_BLOCK_SAMPLES + 4U], vlc[MOST_VLC_WORDS], events[MOST_EVENT_WORDS];
    uint32_t bottoms[MOST_BLOCK_PAIRS];
    struct sigprop_group groups[MOST_BLOCK_GROUPS];
    uint8_t vlc_bytes[4U * MOST_VLC_WORDS];
    uint8_t bytes[6U * MAX_BLOCK_SAMPLES]; /* more than the lines of any block */
};

/* What one thread works in. */
struct cpu_scratch {
    struct cpu_row rows[3][CPU_FILTER_ROWS];
    struct cpu_row halves[2];
    /* A block of 4 x 1024 needs the most: 512 rows of quads and 256 of groups, or 256 groups in 62 planes. */
    struct words4 ht_state[512 + 256];
    struct classic_group classic_state[256 * (1 + (MAX_WIDE_PLANES + 3) / 4)];
    union {
        struct general_patch patch;
        struct analysis_scratch analysis;
        struct coder_scratch coder;
    };
};

void j2kcuda_cpu_decode_block(const struct grid_launch *launch, const struct block_tables *tables,
                              uint32_t index, struct cpu_scratch *scratch);

/* Returns enum block_fault bits. */
uint32_t j2kcuda_cpu_decode_ht(const struct block_job *job, const uint8_t *bytes,
                               const struct ht_tables *tables, struct words4 *state);

/* Stores nothing if no pass is sound. */
struct block_status j2kcuda_cpu_decode_classic(struct block_job job, const struct classic_tables *tables,
                                               struct classic_group *state);

void j2kcuda_cpu_run_wavelet(const struct pixel_launch *launch, uint32_t unit, struct cpu_scratch *scratch);
void j2kcuda_cpu_run_general(const struct pixel_launch *launch, uint32_t number, struct cpu_scratch *scratch);
void j2kcuda_cpu_run_compose(const struct pixel_launch *launch, uint32_t unit);

void j2kcuda_cpu_run_analysis(const struct pixel_launch *launch, uint32_t number,
                              struct cpu_scratch *scratch);
void j2kcuda_cpu_encode_block(const struct coding_launch *launch, const struct block_tables *tables,
                              uint32_t index, struct cpu_scratch *scratch);

/*
 * Stores `count` samples from the last level in row `y` of a sink, from column `x`. It overwrites `samples`.
 */
void j2kcuda_cpu_store_row(const struct sink *sink, enum sample_type type, uint32_t *samples, uint32_t count,
                           int32_t x, int32_t y);

#endif
