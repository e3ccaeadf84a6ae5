/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A request whose headers are read, cut into slices. A slice is a rectangle of the output that fits the
 * decoder's memory. It is decoded like a region, so any image can be decoded in bounded memory.
 */
#ifndef J2KCUDA_DECODE_IMAGE_H
#define J2KCUDA_DECODE_IMAGE_H

#include "codestream/tile.h"
#include "decode/output.h"

#include <j2kcuda/decoder.h>

#define SMALLEST_SLICE_SIDE 64U

struct image_rules {
    const j2kcuda_decoder_options *options; /* with the defaults filled in */
    uint64_t slice_working_bytes, slice_staging_bytes;
    bool on_device;
    bool is_alone; /* the GPU has nothing else to do */
};

/* Rows of pixels that come back through staging memory, on their way to a host destination. */
struct pixel_copy {
    uint8_t *target;
    uint64_t target_pitch;
    uint64_t offset; /* in the slice's staged pixels */
    uint64_t row_bytes;
    uint32_t rows;
};

/* About how much a slice adds to a piece. */
struct slice_cost {
    uint64_t upload_bytes, host_bytes, working_bytes;
};

struct slice {
    const struct image *image;
    struct rect area;  /* of the picture */
    struct rect tiles; /* the indices of those that it needs */
    uint64_t samples;  /* about how many are decoded */
    struct tile_request request;
    struct allowance blocks, packets;

    /*
     * For the first wanted sample of each component, and the first of each stored channel. Addresses are
     * offsets in the slice's planes for the components of a composed image, and otherwise in its staged
     * pixels if any.
     */
    struct sink *component_sinks, *channel_sinks;
    uint64_t plane_bytes, pixel_bytes;
    struct pixel_copy *copies;
    uint32_t copy_count;

    /* Set as it goes through the pipeline. */
    struct plan *plans;
    uint32_t plan_count;
    struct slice_cost cost;
    uint64_t planes_at, pixels_at;
    struct slice *next; /* among halves that wait to be planned */
};

struct image {
    size_t index; /* in its batch */
    const j2kcuda_request *request;
    struct codestream stream;
    struct output output;
    bool is_staged;   /* a GPU decodes it for a host destination */
    bool is_in_waves; /* each slice is started while the next is planned */
    struct slice *slices;
    size_t slice_count;
};

/* Reads the headers and checks the request against them and the limits. `image` has its index and request. */
j2kcuda_status j2kcuda_open_image(struct image *image, const struct image_rules *rules, struct arena *arena,
                                  j2kcuda_error *error);

static inline bool is_smallest_slice(const struct slice *slice)
{
    return max_u32(rect_width(slice->area), rect_height(slice->area)) <= SMALLEST_SLICE_SIDE;
}

/* Sets up the slice of `image` that covers `area`. */
j2kcuda_status j2kcuda_open_slice(struct slice *slice, const struct image *image, struct rect area,
                                  const j2kcuda_decoder_options *options, struct arena *arena,
                                  j2kcuda_error *error);

#endif
