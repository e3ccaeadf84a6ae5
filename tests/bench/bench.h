/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the parts of the benchmark share. Failures are reported where they happen. */
#ifndef J2KCUDA_BENCH_BENCH_H
#define J2KCUDA_BENCH_BENCH_H

#include "baseline.h"

/* The ways to use a decoder come first. Each gives a line of the table for each workload. */
enum measurement {
    MEASURE_BATCH,
    MEASURE_SMALL,
    MEASURE_ONE,
    MEASURE_PINNED,
    MEASURE_RESIDENT,
    MEASURE_PATCHES,
    MEASURE_HOST,
    MEASURE_PINNED_HOST,
    MEASURE_LARGE,
    WAYS,
    MEASURE_STAGES = WAYS,
    MEASURE_PEER,
    MEASUREMENTS
};

#define MAX_ROUNDS 99U

extern const char *const measurement_names[MEASUREMENTS];

/* Bytes a second between pinned and device memory. */
struct link_rates {
    double upload, download;
};

struct bench {
    bool wanted[MEASUREMENTS];
    double seconds;                  /* for each measurement, and each of the peer's settings */
    uint32_t rounds;                 /* that those seconds are split into */
    uint32_t batch;                  /* 0: by the common rule */
    j2kcuda_decoder_options decoder; /* the defaults, unless the command line says otherwise */
    struct baseline baseline;
    const char *peer_path;
    uint32_t peer_threads, peer_depth; /* 0: try them all */

    j2kcuda_context *context; /* of the benchmark's own buffers: the primary one, as the decoders' is */
    j2kcuda_stream *stream;
    struct link_rates link;
};

enum stages_mode {
    STAGES_OF_BATCHES,
    STAGES_OF_A_PIECE,
    STAGES_OF_ONE,
    STAGES_MODES
};

/* What an image costs on average, in microseconds and bytes. The launches are those of a batch. */
struct stages {
    size_t batch;
    double parse, stage, launch, wait, upload, blocks, wavelet, download;
    double launches, staged_bytes;
};

struct peer_result {
    double one_ms, rate;
    bool one_by_tiles, rate_by_tiles;
    uint32_t threads, depth;
};

/* Times are microseconds an image. */
struct residence_cost {
    size_t images;
    double open, make_resident;
};

/* Rates are images a second, and all are the medians of the rounds. What was not measured is 0. */
struct line {
    size_t batch;
    double rate, baseline_rate, baseline_ratio;
    j2kcuda_decoder_stats memory;
    struct residence_cost residence;
};

struct row {
    char name[64];
    double first_ms;
    double input_limit,
        pixel_limit; /* images a second whose files the link uploads, or pixels it downloads */
    struct line lines[WAYS];
    struct stages stages[STAGES_MODES], baseline_stages[STAGES_MODES];
    struct peer_result peer;
};

struct reference;

/* Takes j2kcuda's figures in turns with the baseline's, and checks its pixels. */
bool measure_ours(const struct bench *bench, struct reference *reference, struct row *row);

/* Times both builds' stages. `deep` is the trial of MEASURE_BATCH. */
bool measure_stages(const struct bench *bench, const struct trial *deep, struct row *row);

/*
 * Times copies from and to pinned memory, and keeps the best rates so far. Other users of the host can halve
 * one for a while, and a limit taken then would flatter the decoder.
 */
bool measure_link(struct bench *bench);

/* The main table is printed a row at a time, so that a run that is cut short still tells something. */
void table_print_heading(const struct bench *bench);
void table_print_row(const struct bench *bench, const struct row *row);
void table_print_details(const struct bench *bench, const struct row *rows, size_t count);

#endif
