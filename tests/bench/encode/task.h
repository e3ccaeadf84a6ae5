/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* One job that both sides are timed on, and what is found. Failures are reported where they happen. */
#ifndef J2KCUDA_BENCH_ENCODE_TASK_H
#define J2KCUDA_BENCH_ENCODE_TASK_H

#include "../reference.h"

#include <j2kcuda/encoder.h>

enum mode {
    MODE_LOSSLESS,
    MODE_LOSSY,
    MODE_TRANSCODE,
    MODES
};

enum {
    TASK_LEVELS = 5,
    TASK_BLOCK_SIDE = 64,
    TASK_MAX_CHANNELS = 16
};

struct picture_format {
    j2kcuda_channel channels[TASK_MAX_CHANNELS];
};

struct task {
    const struct bench *bench;
    const struct workload *workload;
    struct reference reference;
    struct trial trial;       /* each image's own file in pageable memory, and its pixels on the device */
    j2kcuda_decoder *decoder; /* on the GPU */
    j2kcuda_decoder *checker; /* on the CPU */
    struct picture_format *formats; /* of each of the workload's files */
    uint32_t submitters;

    enum mode mode;
    uint32_t quality; /* 0 unless the mode is lossy */
};

/* Rates are images a second. What was not measured is 0. */
struct side {
    double rate, one_ms;
    double bytes, psnr; /* the mean length of a file; decibels over all the samples, if there is a loss */
    bool is_doubtful;   /* its files failed a check */
};

struct result {
    char name[64];
    enum mode mode;
    size_t batch;
    double link_limit; /* images a second whose files the link downloads */
    struct side ours;
    struct side other; /* the peer, or beside transcoding our decoder on the same files */
    uint32_t peer_threads, peer_depth;
    j2kcuda_encoder_stats memory;
    struct stages batch_stages, one_stages;
};

/* Decodes the workload, for a task of any mode. Call task_close() whatever the result. */
bool task_open(struct task *task, const struct bench *bench, const struct workload *workload,
               uint32_t submitters);
void task_close(struct task *task);

/* Which of the workload's files an image of the trial is. */
static inline size_t task_file(const struct task *task, size_t image)
{
    return image % task->workload->count;
}

static inline bool task_has_colour_transform(const struct task *task, size_t file)
{
    return task->workload->files[file].shape.channel_count >= 3;
}

#endif
