/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Times a decoder on a workload. Image i of a trial is a copy of file i modulo their number, with a source
 * buffer and a destination of its own, so that no cache flatters a repeated input. Failures are reported.
 */
#ifndef J2KCUDA_TOOLS_TRIAL_H
#define J2KCUDA_TOOLS_TRIAL_H

#include "workload.h"

enum {
    TRIAL_MAX_IN_FLIGHT = 2
};

enum trial_place {
    TRIAL_DEVICE, /* or pageable memory, on the CPU */
    TRIAL_PAGEABLE,
    TRIAL_PINNED
};

struct trial_setup {
    j2kcuda_context *context; /* NULL on the CPU */
    size_t batch;
    size_t in_flight;
    bool pinned_sources; /* with J2KCUDA_KEEPS_BYTES */
    enum trial_place pixels;
    /* If not 0, each image is a random square with this side, of a file that is not copied and holds one. */
    uint32_t patch_side;
};

struct trial {
    const struct workload *workload;
    struct trial_setup setup;
    size_t count;
    j2kcuda_request *requests;
    j2kcuda_stream *streams[TRIAL_MAX_IN_FLIGHT];

    uint8_t **sources;
    j2kcuda_pinned *pinned_sources;

    j2kcuda_buffer *device; /* either this */
    uint8_t *host;          /* or this, which may be the memory of `pinned_pixels` */
    j2kcuda_pinned *pinned_pixels;
    size_t pixel_bytes;
};

/*
 * A decoder and the trial's requests for it. The benchmark also makes these for another build of the library.
 */
struct runner {
    j2kcuda_decoder *decoder;
    __typeof__(j2kcuda_decoder_submit) *submit;
    __typeof__(j2kcuda_batch_finish) *finish;
    const j2kcuda_request *requests; /* each as long as its `size` says */
};

static inline struct runner trial_runner(const struct trial *trial, j2kcuda_decoder *decoder)
{
    return (struct runner){decoder, j2kcuda_decoder_submit, j2kcuda_batch_finish, trial->requests};
}

struct timing {
    size_t images; /* decoded, from image 0 onwards and round again */
    double value;
};

/* Seconds on a clock that never jumps. */
double clock_seconds(void);

/* Sorts the values, of which there must be some. */
double median(double *values, size_t count);

/* Call trial_close() whatever the result. */
bool trial_open(struct trial *trial, const struct workload *workload, const struct trial_setup *setup);
void trial_close(struct trial *trial);

/* Gives the trial other destinations, unless they are there already. After a failure it has none. */
bool trial_move_pixels(struct trial *trial, enum trial_place place);

/*
 * Decodes one image at a time: each file, and for at least `seconds`. The value is the median milliseconds.
 */
bool trial_latency(const struct trial *trial, struct runner runner, double seconds, struct timing *timing);

/* Decodes each batch at least once, and for at least `seconds`. The value is images a second. */
bool trial_throughput(const struct trial *trial, struct runner runner, double seconds, struct timing *timing);

#endif
