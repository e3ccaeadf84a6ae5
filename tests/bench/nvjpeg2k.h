/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The part of nvJPEG2000 that the benchmark calls, found at run time. Every function returns 0 for success.
 */
#ifndef J2KCUDA_BENCH_NVJPEG2K_H
#define J2KCUDA_BENCH_NVJPEG2K_H

#include <j2kcuda/driver.h>

struct nv_handle;
struct nv_state;
struct nv_parsed;
struct nv_params;

enum {
    NV_UINT8 = 0,
    NV_UINT16 = 1,
    NV_INT16 = 2,
    NV_INTERLEAVED = 1
};

struct nv_info {
    uint32_t width, height, tile_width, tile_height, tiles_across, tiles_down, components;
};

struct nv_image {
    void **planes;
    size_t *pitches;
    int32_t type;
    uint32_t components;
};

struct nvjpeg2k {
    int32_t (*get_property)(int32_t which, int32_t *value);
    int32_t (*create)(struct nv_handle **handle);
    int32_t (*destroy)(struct nv_handle *handle);
    int32_t (*state_create)(struct nv_handle *handle, struct nv_state **state);
    int32_t (*state_destroy)(struct nv_state *state);
    int32_t (*parsed_create)(struct nv_parsed **parsed);
    int32_t (*parsed_destroy)(struct nv_parsed *parsed);
    int32_t (*params_create)(struct nv_params **params);
    int32_t (*params_destroy)(struct nv_params *params);
    int32_t (*set_format)(struct nv_params *params, int32_t format);
    int32_t (*parse)(struct nv_handle *handle, const uint8_t *bytes, size_t length, int32_t save_metadata,
                     int32_t save_stream, struct nv_parsed *parsed);
    int32_t (*get_info)(struct nv_parsed *parsed, struct nv_info *info);
    int32_t (*decode_image)(struct nv_handle *handle, struct nv_state *state, struct nv_parsed *parsed,
                            struct nv_params *params, struct nv_image *image, j2kcuda_cu_stream stream);
    int32_t (*decode_tile)(struct nv_handle *handle, struct nv_state *state, struct nv_parsed *parsed,
                           struct nv_params *params, uint32_t tile, uint32_t resolutions,
                           struct nv_image *image, j2kcuda_cu_stream stream);

    struct nv_handle *handle;
    int32_t version[3];
};

/* Loads the library for good, and makes its handle. The context must be current. Reports a failure. */
bool nvjpeg2k_open(struct nvjpeg2k *nv, const char *path);
void nvjpeg2k_close(struct nvjpeg2k *nv);

#endif
