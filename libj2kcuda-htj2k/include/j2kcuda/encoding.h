/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* One HTJ2K file to write: the picture or the file that it is made from, its form, and where it goes. */
#ifndef J2KCUDA_ENCODING_H
#define J2KCUDA_ENCODING_H

#include <j2kcuda/request.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a file is laid out. */
typedef enum j2kcuda_file_flag {
    J2KCUDA_WRITE_TLM = 1 << 0, /* the lengths of all tile-parts, in the main header */
    J2KCUDA_WRITE_PLT = 1 << 1, /* the lengths of its packets, in each tile-part's header */
    /*
     * Start a tile-part at each resolution, which needs LRCP, RLCP or RPCL, or at each component, which needs
     * LRCP, RLCP or CPRL. A tile can have 255 parts.
     */
    J2KCUDA_PARTS_BY_RESOLUTION = 1 << 2,
    J2KCUDA_PARTS_BY_COMPONENT = 1 << 3
} j2kcuda_file_flag;

typedef enum j2kcuda_transform {
    J2KCUDA_TRANSFORM_AUTO, /* if the first three channels are alike, and the colours may be RGB */
    J2KCUDA_TRANSFORM_OFF,
    J2KCUDA_TRANSFORM_ON /* they must be alike: in depth, sign and subsampling */
} j2kcuda_transform;

#define J2KCUDA_DEFAULT_LEVELS 5

/* Set the picture's size, its pixels and the destination. j2kcuda_encoding_init() gives the other defaults.
 */
typedef struct j2kcuda_encoding {
    size_t size; /* set by j2kcuda_encoding_init() */

    uint32_t width, height;
    uint32_t channel_count;          /* up to 16,384 */
    j2kcuda_sample_type sample_type; /* U8, I8, U16, I16 or F16 */
    /*
     * NULL: every channel is of the picture's size, and has the sample type's depth and sign. Otherwise one
     * for each, as j2kcuda_request_measure() gives them: a depth of 1 to 16, a sign, steps of up to 255 (0
     * stands for 1), and for JPH a role and its colour. A signed channel of 16 bits may be `is_float`. Their
     * `width` and `height` are ignored: a channel has the samples at the multiples of its steps.
     */
    const j2kcuda_channel *channels;
    uint32_t origin_x, origin_y; /* of the picture on the grid that steps and tiles start from */

    /* Set one of the two. Addresses and pitches must be multiples of the sample's size. */
    const void *host_pixels;
    uint64_t device_pixels;
    j2kcuda_layout layout; /* subsampled channels need J2KCUDA_LAYOUT_PLANAR */
    size_t row_pitch;      /* bytes from row to row; 0 for no gap */
    size_t plane_pitch;    /* bytes from plane to plane; 0 for no gap */

    /* Set at most one of these three, which make the file lossy. */
    uint32_t quality;    /* the Qfactor, 1 to 100, which resembles JPEG's quality */
    float step;          /* the base step, as a part of the samples' range: 2^-depth is nearly lossless */
    uint64_t size_limit; /* in bytes, of the whole file. The step is the finest found to keep within it. */

    j2kcuda_transform transform;        /* whether the first three channels are coded as luma and chroma */
    uint32_t levels;                    /* 0 to 32; by default J2KCUDA_DEFAULT_LEVELS */
    uint32_t block_width, block_height; /* powers of two from 4, of up to 4,096 samples; 0 for 64 */
    uint32_t tile_width, tile_height;   /* 0 for the whole picture */
    /* At every resolution: powers of two from 2 to 32,768; 0 for the largest. */
    uint32_t precinct_width, precinct_height;
    j2kcuda_progression progression; /* by default RPCL */
    uint32_t flags;                  /* j2kcuda_file_flag values */

    j2kcuda_container container; /* NONE, the default, or JPH. A bare codestream stores no colour space. */
    /* UNSPECIFIED stands for ICC if there is a profile, else for sRGB from three colours on, else grey. */
    j2kcuda_colour_space colour_space; /* not OTHER */
    const uint8_t *icc_profile;
    size_t icc_profile_length;

    uint8_t *destination; /* in host memory */
    size_t capacity;
} j2kcuda_encoding;

/* Sets `encoding` to a lossless bare codestream that every HT decoder reads. It has no pixels yet. */
static inline void j2kcuda_encoding_init(j2kcuda_encoding *encoding, uint32_t width, uint32_t height,
                                         uint32_t channel_count, j2kcuda_sample_type sample_type)
{
    memset(encoding, 0, sizeof *encoding);
    encoding->size = sizeof *encoding;
    encoding->width = width;
    encoding->height = height;
    encoding->channel_count = channel_count;
    encoding->sample_type = sample_type;
    encoding->levels = J2KCUDA_DEFAULT_LEVELS;
    encoding->progression = J2KCUDA_PROGRESSION_RPCL;
}

/*
 * Changes `encoding`, which has its size, to meet DICOM's HTJ2K Lossless RPCL transfer syntax: a lossless
 * bare codestream in RPCL with TLM, a tile-part for each resolution, and enough levels to come down to 64
 * x 64.
 */
J2KCUDA_API void j2kcuda_encoding_set_dicom_rpcl(j2kcuda_encoding *encoding);

/*
 * Gives a length that the file cannot exceed, whatever its samples are. Ignores the pixels' address and the
 * destination. Needs no GPU, and may be called from any thread. Returns OK, INVALID_ARGUMENT, TOO_LARGE or
 * HOST_NOMEM.
 */
J2KCUDA_API j2kcuda_status j2kcuda_encoding_bound(const j2kcuda_encoding *encoding, size_t *length,
                                                  j2kcuda_error *error);

/* What a transcoded file has around its codestream. */
typedef enum j2kcuda_boxes {
    J2KCUDA_BOXES_AS_SOURCE, /* all of the source's boxes, if it has any */
    J2KCUDA_BOXES_ALWAYS,    /* the same, or for a bare codestream those that JPH needs */
    J2KCUDA_BOXES_NEVER      /* a bare codestream: what the boxes say is lost */
} j2kcuda_boxes;

/* Zero is the default of every field but the source and the destination. */
typedef struct j2kcuda_transcoding {
    size_t size; /* set by j2kcuda_transcoding_init() */

    const uint8_t *bytes; /* a raw codestream, or a JP2 or JPH file, in host memory */
    size_t length;

    j2kcuda_boxes boxes;
    /*
     * Checks the source as J2KCUDA_STRICT does. It is the last chance, since the new file shows no such
     * fault, but some encoders make them in sound files.
     */
    bool is_strict;
    bool sets_progression; /* otherwise the order is that of the source's COD segments */
    j2kcuda_progression progression;
    uint32_t flags; /* j2kcuda_file_flag values. The source's own TLM, PLT and tile-parts are not kept. */

    uint8_t *destination; /* in host memory, apart from the source */
    size_t capacity;
} j2kcuda_transcoding;

/* Sets `transcoding` to keep all that can be kept of `bytes`. It has no destination yet. */
static inline void j2kcuda_transcoding_init(j2kcuda_transcoding *transcoding, const uint8_t *bytes,
                                            size_t length)
{
    memset(transcoding, 0, sizeof *transcoding);
    transcoding->size = sizeof *transcoding;
    transcoding->bytes = bytes;
    transcoding->length = length;
}

/*
 * Gives, from the headers alone, a length that the file cannot exceed. That is far more than a lossy source
 * needs: most files grow by a tenth, and one that does not fit a guess gets its true length with its error.
 * No encoder's limits apply here, so check the result before allocating for an untrusted file.
 *
 * Returns what j2kcuda_probe() does, or TOO_LARGE.
 */
J2KCUDA_API j2kcuda_status j2kcuda_transcoding_bound(const j2kcuda_transcoding *transcoding, size_t *length,
                                                     j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
