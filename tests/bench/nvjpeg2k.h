/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The part of nvJPEG2000 that the benchmark calls, found at run time. Every function returns 0 for success.
 */
#ifndef J2KCUDA_BENCH_NVJPEG2K_H
#define J2KCUDA_BENCH_NVJPEG2K_H

#include <j2kcuda/driver.h>
#include <j2kcuda/request.h>

struct nv_handle;
struct nv_state;
struct nv_parsed;
struct nv_params;
struct nv_encoder;
struct nv_encode_state;
struct nv_encode_params;

enum {
    NV_UINT8 = 0,
    NV_UINT16 = 1,
    NV_INT16 = 2,
    NV_PLANAR = 0,
    NV_INTERLEAVED = 1,
    NV_CODESTREAM = 0,
    NV_SRGB = 1,
    NV_GREY = 2,
    NV_RPCL = 2,
    NV_Q_FACTOR = 2,
    NV_RSIZ_HT = 0x4000,
    NV_MODE_HT = 0x40,
    NV_MAX_RESOLUTIONS = 33,
    NV_MAX_COMPONENTS = 4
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

struct nv_component {
    uint32_t width, height;
    uint8_t depth, is_signed;
};

struct nv_config {
    int32_t container, colour_space;
    uint16_t rsiz;
    uint32_t width, height;
    uint32_t has_tiles, tile_width, tile_height;
    uint32_t component_count;
    struct nv_component *components;
    uint32_t has_sop, has_eph;
    int32_t progression;
    uint32_t layers, transform, resolutions;
    uint32_t block_width, block_height, block_style;
    uint32_t irreversible;
    uint32_t precinct_count, precinct_widths[NV_MAX_RESOLUTIONS], precinct_heights[NV_MAX_RESOLUTIONS];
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

    int32_t (*encoder_create)(struct nv_encoder **encoder);
    int32_t (*encoder_destroy)(struct nv_encoder *encoder);
    int32_t (*encode_state_create)(struct nv_encoder *encoder, struct nv_encode_state **state);
    int32_t (*encode_state_destroy)(struct nv_encode_state *state);
    int32_t (*encode_params_create)(struct nv_encode_params **params);
    int32_t (*encode_params_destroy)(struct nv_encode_params *params);
    int32_t (*set_config)(struct nv_encode_params *params, struct nv_config *config);
    int32_t (*set_quality)(struct nv_encode_params *params, int32_t kind, double value);
    int32_t (*set_input_format)(struct nv_encode_params *params, int32_t format);
    int32_t (*encode)(struct nv_encoder *encoder, struct nv_encode_state *state,
                      struct nv_encode_params *params, const struct nv_image *image,
                      j2kcuda_cu_stream stream);
    /* Without `bytes` it waits for the length. With them, the copy is done when the stream is. */
    int32_t (*retrieve)(struct nv_encoder *encoder, struct nv_encode_state *state, uint8_t *bytes,
                        size_t *length, j2kcuda_cu_stream stream);

    struct nv_handle *handle;
    int32_t version[3];
};

static inline int32_t nv_sample_type(const j2kcuda_shape *shape)
{
    if (shape->sample_type == J2KCUDA_SAMPLE_I16)
        return NV_INT16;
    return shape->sample_bytes == 1 ? NV_UINT8 : NV_UINT16;
}

/* Loads the library for good, and makes its handle. The context must be current. Reports a failure. */
bool nvjpeg2k_open(struct nvjpeg2k *nv, const char *path);
void nvjpeg2k_close(struct nvjpeg2k *nv);

#endif
