/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The readers of `encode`'s inputs. Each fills a raster that has only its name and limit, and reports its
 * failures. Call raster_free() either way.
 */
#ifndef J2KCUDA_TOOLS_READERS_H
#define J2KCUDA_TOOLS_READERS_H

#include "input.h"
#include "raster.h"

#include <j2kcuda/decoder.h>

/* What the user says of files that have no header. */
struct raw_form {
    uint32_t width, height, channel_count; /* all 0 if inputs are not raw */
    uint32_t depth;                        /* 0 for the type's */
    uint32_t chroma_step_x, chroma_step_y; /* 0 for none */
    j2kcuda_sample_type sample_type;       /* NATIVE for the unsigned one that holds the depth */
    j2kcuda_layout layout;
    bool is_big_endian;
};

/* PNG, TIFF, PNM or PGX, by the file's content. */
bool read_picture(const struct input *input, struct raster *raster);

bool read_png(const struct input *input, struct raster *raster);
bool read_tiff(const struct input *input, struct raster *raster);
bool read_pnm(const struct input *input, struct raster *raster);
bool read_pgx(const struct input *input, struct raster *raster);
bool read_raw(const struct input *input, const struct raw_form *form, struct raster *raster);

/* `input` must have its image. If it fails its own checks, that is a warning unless `is_strict`. */
bool read_jpeg_2000(const struct input *input, j2kcuda_decoder *decoder, bool is_strict,
                    struct raster *raster);

/* Whether the file has the `needed` bytes, from `offset` on, that its picture takes at the least. */
bool read_has_bytes(const struct input *input, uint64_t offset, uint64_t needed);

/* Allocates a described raster, and fills it with the bytes from `offset` on. */
bool read_samples(const struct input *input, uint64_t offset, bool are_big_endian, struct raster *raster);

#endif
