/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What a JPEG 2000 file says about itself. Needs no GPU and no decoder. Later releases may add values to
 * these enumerations, but a colour space that is J2KCUDA_COLOUR_OTHER stays so.
 */
#ifndef J2KCUDA_PROBE_H
#define J2KCUDA_PROBE_H

#include <j2kcuda/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release of these headers. The last is one number, for comparing: see J2KCUDA_VERSION_OF(). */
#define J2KCUDA_HTJ2K_VERSION_MAJOR 0
#define J2KCUDA_HTJ2K_VERSION_MINOR 2
#define J2KCUDA_HTJ2K_VERSION_PATCH 0
#define J2KCUDA_HTJ2K_VERSION                                                                                \
    J2KCUDA_VERSION_OF(J2KCUDA_HTJ2K_VERSION_MAJOR, J2KCUDA_HTJ2K_VERSION_MINOR, J2KCUDA_HTJ2K_VERSION_PATCH)

/* The release of libj2kcuda-htj2k that the program runs with, as such a number. */
J2KCUDA_API uint32_t j2kcuda_htj2k_version(void);

typedef enum j2kcuda_container {
    J2KCUDA_CONTAINER_NONE, /* a raw codestream */
    J2KCUDA_CONTAINER_JP2,
    J2KCUDA_CONTAINER_JPH
} j2kcuda_container;

typedef enum j2kcuda_coder {
    J2KCUDA_CODER_CLASSIC, /* the Part 1 block coder */
    J2KCUDA_CODER_HT,      /* the Part 15 block coder */
    J2KCUDA_CODER_MIXED
} j2kcuda_coder;

typedef enum j2kcuda_progression {
    J2KCUDA_PROGRESSION_LRCP,
    J2KCUDA_PROGRESSION_RLCP,
    J2KCUDA_PROGRESSION_RPCL,
    J2KCUDA_PROGRESSION_PCRL,
    J2KCUDA_PROGRESSION_CPRL
} j2kcuda_progression;

typedef enum j2kcuda_colour_space {
    J2KCUDA_COLOUR_UNSPECIFIED, /* no colour box */
    J2KCUDA_COLOUR_SRGB,
    J2KCUDA_COLOUR_GREY,
    J2KCUDA_COLOUR_SYCC,
    J2KCUDA_COLOUR_CMYK,
    J2KCUDA_COLOUR_ICC,  /* see icc_profile */
    J2KCUDA_COLOUR_OTHER /* see colour_space_code */
} j2kcuda_colour_space;

/*
 * What the colour channels mean, after any palette, from all the evidence: every colour box, the ICC
 * profile's header, the number and subsampling of the channels, and the codestream's profile. Channels past
 * the model's own are opacity or something else.
 */
typedef enum j2kcuda_colour_model {
    J2KCUDA_MODEL_UNKNOWN, /* none of these, or more than four channels and no colour box */
    J2KCUDA_MODEL_GREY,
    J2KCUDA_MODEL_RGB,
    J2KCUDA_MODEL_YCC, /* sYCC or e-sYCC, which J2KCUDA_RGB converts */
    J2KCUDA_MODEL_CMYK,
    J2KCUDA_MODEL_CIELAB,    /* see lab_ranges */
    J2KCUDA_MODEL_CINEMA_XYZ /* X'Y'Z': linear XYZ is 52.37 / 48 * (sample / 4095)^2.6 */
} j2kcuda_colour_model;

#define J2KCUDA_ILLUMINANT_D50 UINT32_C(0x00443530) /* "\0D50" */

typedef enum j2kcuda_role {
    J2KCUDA_ROLE_UNSPECIFIED,
    J2KCUDA_ROLE_COLOUR,
    J2KCUDA_ROLE_OPACITY,
    J2KCUDA_ROLE_PREMULTIPLIED_OPACITY
} j2kcuda_role;

/* One plane of samples: a component of the codestream, or a channel of a request's output. */
typedef struct j2kcuda_channel {
    uint32_t width, height;
    uint32_t depth;          /* bits in a sample */
    uint32_t step_x, step_y; /* picture pixels from one sample to the next: 2 and 1 for 4:2:2 chroma */
    j2kcuda_role role;       /* from the file's channel definitions */
    uint32_t colour;         /* which colour the role concerns, from 1; 0 for the whole picture or none */
    bool is_signed;
    bool is_float; /* samples are the bit patterns of IEEE floats, as OpenEXR writes them */
    uint32_t reserved[4];
} j2kcuda_channel;

/* Coding facts are the main header's, for the first component. Tiles and other components may differ. */
typedef struct j2kcuda_info {
    size_t size; /* set by j2kcuda_info_init() */

    uint32_t width, height; /* of the picture: subsampling that all components share is divided out */
    uint32_t component_count;
    uint32_t tile_width, tile_height; /* on the codestream's reference grid */
    uint32_t tiles_across, tiles_down;
    uint32_t levels; /* the fewest of any component, so the greatest possible reduction */
    uint32_t layers;
    uint32_t block_width, block_height;
    j2kcuda_container container;
    j2kcuda_coder coder;
    j2kcuda_progression progression;
    bool reversible;          /* the 5/3 wavelet, otherwise 9/7; but see has_part2_filter */
    bool component_transform; /* the first three components are coded as luma and chroma */

    j2kcuda_colour_space colour_space;
    uint32_t colour_space_code; /* the colour box's enumerated value, or 0 */
    uint32_t palette_entries;   /* 0 without a palette */
    const uint8_t *icc_profile; /* points into the probed bytes; NULL without a profile */
    size_t icc_profile_length;  /* without any padding. The profile may be damaged, or of another model. */

    uint32_t profile; /* the capabilities field of the SIZ segment, Rsiz */

    j2kcuda_colour_model colour_model;
    /*
     * With J2KCUDA_MODEL_CIELAB, and otherwise 0: L*, a* and b* are each range * (sample - offset) /
     * (2^depth - 1). What the file leaves out has its default.
     */
    uint32_t lab_ranges[3], lab_offsets[3];
    uint32_t lab_illuminant; /* as ITU-T T.801 codes it, such as J2KCUDA_ILLUMINANT_D50 */

    /*
     * Another codestream follows the first, which alone is decoded. For a raw file, that is found out only if
     * it is in memory.
     */
    bool has_more_codestreams;

    bool has_part2_filter;        /* from ATK, in place of 5/3 or 9/7 */
    bool has_part2_decomposition; /* from DFS: some reductions halve one direction only, or none */
} j2kcuda_info;

/* Prepares `info` for j2kcuda_probe(). */
static inline void j2kcuda_info_init(j2kcuda_info *info)
{
    memset(info, 0, sizeof *info);
    info->size = sizeof *info;
}

/*
 * Reads the boxes and the main header at `bytes`, which may be just the start of a file, and fills `info` and
 * the first `capacity` components (`components` may be NULL if that is 0). Keeps nothing. Any thread may call
 * it.
 *
 * Returns OK, CORRUPT (also for anything that is not JPEG 2000), TRUNCATED, UNSUPPORTED, INVALID_ARGUMENT or
 * HOST_NOMEM.
 */
J2KCUDA_API j2kcuda_status j2kcuda_probe(const uint8_t *bytes, size_t length, j2kcuda_info *info,
                                         j2kcuda_channel *components, size_t capacity, j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
