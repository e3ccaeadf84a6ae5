/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* One image in flight through nvJPEG2000's encoder. The context must be current. */
#ifndef J2KCUDA_BENCH_ENCODE_PEER_LANE_H
#define J2KCUDA_BENCH_ENCODE_PEER_LANE_H

#include "../nvjpeg2k.h"
#include "task.h"

/* Set the first three fields and zero the rest. */
struct encode_lane {
    const struct nvjpeg2k *nv;
    const struct task *task;
    struct nv_encoder *encoder;

    j2kcuda_stream *stream;
    struct nv_encode_state *state;
    struct nv_encode_params *params;

    /* What `params` was made from and the image is, which the peer may point to. */
    struct nv_config config;
    struct nv_component components[NV_MAX_COMPONENTS];
    void *planes[NV_MAX_COMPONENTS];
    size_t pitches[NV_MAX_COMPONENTS];
    struct nv_image input;

    size_t image;        /* of the trial: the last that was started */
    const char *failure; /* the first step that failed */
    int32_t failure_code;
    bool is_busy;
};

/* Starts an image of the trial on an idle lane, which makes what it lacks. */
bool encode_lane_start(struct encode_lane *lane, size_t image);

/* Waits for the length of a busy lane's file. Then the second gets its bytes, and the lane is idle. */
bool encode_lane_measure(struct encode_lane *lane, size_t *length);
bool encode_lane_retrieve(struct encode_lane *lane, uint8_t *destination, size_t capacity, size_t *length);

/* Reports any failure, and leaves the lane as it was before its first image. */
void encode_lane_close(struct encode_lane *lane);

#endif
