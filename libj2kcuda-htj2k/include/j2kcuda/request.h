/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* One image to decode: its bytes or its handle, the part and form wanted, and where the samples go. */
#ifndef J2KCUDA_REQUEST_H
#define J2KCUDA_REQUEST_H

#include <j2kcuda/image.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Integer types receive native values, never rescaled: a type that cannot hold a channel is refused. */
typedef enum j2kcuda_sample_type {
    J2KCUDA_SAMPLE_NATIVE, /* the smallest integer type that holds every channel */
    J2KCUDA_SAMPLE_U8,
    J2KCUDA_SAMPLE_I8,
    J2KCUDA_SAMPLE_U16,
    J2KCUDA_SAMPLE_I16,
    J2KCUDA_SAMPLE_U32,
    J2KCUDA_SAMPLE_I32,
    J2KCUDA_SAMPLE_F16,
    J2KCUDA_SAMPLE_F32
} j2kcuda_sample_type;

typedef enum j2kcuda_layout {
    J2KCUDA_LAYOUT_INTERLEAVED, /* needs channels of one size: see J2KCUDA_UPSAMPLE */
    J2KCUDA_LAYOUT_PLANAR       /* a plane for each channel, at the channel's own size */
} j2kcuda_layout;

/* DICOM headers overrule the codestream on sign. An override rereads a sample's `depth` bits. */
typedef enum j2kcuda_signedness {
    J2KCUDA_SIGNEDNESS_AS_CODED,
    J2KCUDA_SIGNEDNESS_UNSIGNED,
    J2KCUDA_SIGNEDNESS_SIGNED
} j2kcuda_signedness;

typedef enum j2kcuda_request_flag {
    /*
     * A file that is cut or damaged after its main header gives the best picture that it can, with
     * J2KCUDA_PARTIAL and a message that names the cause.
     */
    J2KCUDA_ACCEPT_PARTIAL = 1 << 0,
    /* Subsampled channels are brought to the picture's size by repeating samples. */
    J2KCUDA_UPSAMPLE = 1 << 1,
    /*
     * What a viewer should show: upsampled, the palette applied, colours in order with other channels after
     * them, and J2KCUDA_MODEL_YCC converted to RGB. Grey, CMYK and X'Y'Z' stay as they are, and ICC profiles
     * are left to the caller. Other spaces that are not RGB, such as CIELab, are UNSUPPORTED.
     */
    J2KCUDA_RGB = 1 << 2,
    /* With J2KCUDA_RGB: the first three channels, if there are three, are sYCC whatever the file says. */
    J2KCUDA_ASSUME_SYCC = 1 << 3,
    /*
     * A promise that the file's bytes in memory, the request's or its opened image's, stay valid and
     * unchanged until the batch ends. If they are pinned, the GPU then takes them from where they are.
     */
    J2KCUDA_KEEPS_BYTES = 1 << 4,
    /*
     * Checks what the stream offers for checking, and takes a mismatch for damage: segmentation symbols,
     * predictable termination, SOP numbers, PLT and TLM. Some encoders get these wrong in sound files.
     */
    J2KCUDA_STRICT = 1 << 5,
    /* For a float type: integer samples are divided by 2^depth - 1 before `scale` and `bias` apply. */
    J2KCUDA_UNIT_RANGE = 1 << 6
} j2kcuda_request_flag;

/* In pixels of the picture at the chosen reduction, from its top left corner. All zero: the whole picture. */
typedef struct j2kcuda_region {
    uint32_t x, y, width, height;
} j2kcuda_region;

/* Zero is the default of every field but the image and the destination. */
typedef struct j2kcuda_request {
    size_t size; /* set by j2kcuda_request_init() */

    const uint8_t *bytes; /* a raw codestream, or a JP2 or JPH file, in host memory */
    size_t length;

    uint32_t reduce;       /* halve the size this many times; at most the file's levels */
    uint32_t layers;       /* decode only this many quality layers; 0 for all */
    j2kcuda_region region; /* must lie inside the picture */
    uint32_t flags;        /* j2kcuda_request_flag values */
    j2kcuda_signedness signedness;

    /* Which channels to store, in any order and with repeats, numbered after J2KCUDA_RGB. NULL: all. */
    const uint32_t *channels;
    /*
     * The length of `channels`, `scale` and `bias`. If `channels` is NULL, an image with any other number of
     * channels is refused, and 0 accepts every image.
     */
    size_t channel_count;

    /* Set one of the two. Addresses and pitches must be multiples of the sample's size. */
    void *host_pixels;
    uint64_t device_pixels;
    size_t capacity; /* bytes available there; only the samples themselves are written */
    j2kcuda_sample_type sample_type;
    j2kcuda_layout layout;
    size_t row_pitch;   /* bytes from row to row; 0 for no gap */
    size_t plane_pitch; /* bytes from plane to plane; 0 for no gap */

    /*
     * Float types receive sample * scale[i] + bias[i] in stored channel i. NULL stands for all 1 or all 0.
     * Either array needs `channel_count`.
     */
    const float *scale;
    const float *bias;

    j2kcuda_image *image; /* an opened image, in place of `bytes` and `length` */

    /*
     * Unless both are 0, the size that the whole picture must have at the chosen reduction. Any other is
     * refused, so images can go side by side into one tensor without being measured first.
     */
    uint32_t width, height;
} j2kcuda_request;

/* Sets `request` to decode all of `bytes`, interleaved, at native depth. It has no destination yet. */
static inline void j2kcuda_request_init(j2kcuda_request *request, const uint8_t *bytes, size_t length)
{
    memset(request, 0, sizeof *request);
    request->size = sizeof *request;
    request->bytes = bytes;
    request->length = length;
}

/* The same for an opened image. The request holds no reference to it. */
static inline void j2kcuda_request_init_image(j2kcuda_request *request, j2kcuda_image *image)
{
    j2kcuda_request_init(request, NULL, 0);
    request->image = image;
}

/* What a request will store. */
typedef struct j2kcuda_shape {
    size_t size; /* set by j2kcuda_shape_init() */

    uint32_t width, height; /* of the region, in picture pixels */
    uint32_t channel_count;
    j2kcuda_sample_type sample_type; /* never J2KCUDA_SAMPLE_NATIVE */
    size_t sample_bytes;
    size_t bytes; /* the capacity needed: up to the end of the last sample, with the request's pitches */
} j2kcuda_shape;

/* Prepares `shape` for j2kcuda_request_measure(). */
static inline void j2kcuda_shape_init(j2kcuda_shape *shape)
{
    memset(shape, 0, sizeof *shape);
    shape->size = sizeof *shape;
}

/*
 * Works out from the headers what `request` would store, ignoring its destination, and
 * fills `shape` and the first `channel_capacity` stored channels (`channels` may be NULL if that is 0). No
 * decoder's limits apply here, so check shape->bytes before allocating for an untrusted file. Needs no GPU,
 * keeps nothing, and may be called from any thread.
 *
 * Returns what j2kcuda_probe() does, INVALID_ARGUMENT for options that do not fit the image, or TOO_LARGE.
 */
J2KCUDA_API j2kcuda_status j2kcuda_request_measure(const j2kcuda_request *request, j2kcuda_shape *shape,
                                                   j2kcuda_channel *channels, size_t channel_capacity,
                                                   j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
