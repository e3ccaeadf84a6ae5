/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A picture that has been read for encoding, in host memory. Failures are reported. */
#ifndef J2KCUDA_TOOLS_RASTER_H
#define J2KCUDA_TOOLS_RASTER_H

#include "losses.h"

#include <j2kcuda/encoder.h>

enum {
    RASTER_MOST_DEPTH = 16
};

/* Starts zeroed but for the first two. */
struct raster {
    const char *name; /* of the input, for messages */
    uint64_t max_samples;

    uint32_t width, height;
    uint32_t origin_x, origin_y;
    uint32_t channel_count;
    j2kcuda_sample_type sample_type;
    j2kcuda_channel *channels;
    uint8_t *pixels; /* with no gaps */
    size_t bytes;
    j2kcuda_layout layout;

    j2kcuda_colour_space colour_space; /* never ICC: this is what a profile would refine */
    uint8_t *profile;
    size_t profile_length;
    bool colour_is_guessed; /* the input does not state it */
    uint32_t losses;        /* whatever the output's container */
};

/* Sets the size, and `count` channels with the depth and sign of `like`, if the encoder and the limit allow.
 */
bool raster_describe(struct raster *raster, uint32_t width, uint32_t height, uint32_t count,
                     j2kcuda_channel like);

/* Sets each channel's size, and `bytes`, anew: for a change of steps, origin or sample type. */
void raster_measure(struct raster *raster);

bool raster_allocate(struct raster *raster);

/* Sets the colour space, and the roles of the colours if other channels follow them. */
void raster_set_colours(struct raster *raster, j2kcuda_colour_space space);

/* How many channels are colours. */
uint32_t raster_colours(const struct raster *raster);

/* Copies a profile, after the colours are set. One that does not suit them is dropped with a warning. */
bool raster_set_profile(struct raster *raster, const uint8_t *profile, size_t length);

/* Replaces the first channel's indexes by `columns` channels of `depth` bits, from rows of `table`. */
bool raster_apply_palette(struct raster *raster, const uint16_t *table, uint32_t entries, uint32_t columns,
                          uint32_t depth);

/* Brings samples that were read in that byte order into the machine's. */
void raster_order_bytes(struct raster *raster, bool are_big_endian);

/* The greatest of the samples' bit patterns. */
uint32_t raster_greatest(const struct raster *raster);

/* Points `encoding` at the picture, and leaves its other settings. */
void raster_fill_encoding(const struct raster *raster, j2kcuda_encoding *encoding);

/* Accepts a zeroed raster. */
void raster_free(struct raster *raster);

static inline size_t raster_sample_bytes(const struct raster *raster)
{
    return raster->sample_type == J2KCUDA_SAMPLE_U8 || raster->sample_type == J2KCUDA_SAMPLE_I8 ? 1 : 2;
}

static inline size_t raster_samples(const struct raster *raster)
{
    return raster->bytes / raster_sample_bytes(raster);
}

/* The bit pattern of sample number `i`. */
static inline uint32_t raster_get(const struct raster *raster, size_t i)
{
    const void *pixels = raster->pixels;
    return raster_sample_bytes(raster) == 1 ? raster->pixels[i] : ((const uint16_t *)pixels)[i];
}

static inline void raster_put(const struct raster *raster, size_t i, uint32_t value)
{
    void *pixels = raster->pixels;
    if (raster_sample_bytes(raster) == 1)
        raster->pixels[i] = (uint8_t)value;
    else
        ((uint16_t *)pixels)[i] = (uint16_t)value;
}

#endif
