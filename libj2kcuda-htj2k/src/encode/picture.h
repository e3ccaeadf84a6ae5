/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An encoding that has been checked, with its defaults filled in. */
#ifndef J2KCUDA_ENCODE_PICTURE_H
#define J2KCUDA_ENCODE_PICTURE_H

#include "codestream/main_header.h"

#include <j2kcuda/encoding.h>

/* Where a component's samples are. */
struct plane {
    uint64_t offset, row_pitch;
};

struct picture {
    j2kcuda_encoding encoding; /* what it points to is valid only while it is being submitted */
    struct rect area;          /* on the reference grid */
    struct component *components;
    struct plane *planes;
    uint64_t address, bytes; /* of all the pixels */
    uint32_t sample_bytes, pixel_pitch;
    bool has_transform;
};

/* Checks all but the pixels' address and the destination. */
j2kcuda_status j2kcuda_describe_picture(const j2kcuda_encoding *encoding, struct arena *arena,
                                        struct picture *picture, j2kcuda_error *error);

static inline bool is_lossless(const j2kcuda_encoding *encoding)
{
    return encoding->quality == 0 && encoding->step == 0 && encoding->size_limit == 0;
}

static inline bool is_transformed(const struct picture *picture, uint32_t component)
{
    return picture->has_transform && component < 3;
}

#endif
