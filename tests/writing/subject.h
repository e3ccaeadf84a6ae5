/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A picture to encode. Its samples come from a formula, and lie in memory as its encoding says. */
#ifndef J2KCUDA_TESTS_SUBJECT_H
#define J2KCUDA_TESTS_SUBJECT_H

#include "fixtures/bytes.h"

#include <j2kcuda/encoding.h>

enum content {
    LANDSCAPE, /* detail that weakens with its frequency, as a photograph's does */
    NOISE,
    QUILTED,      /* the fixtures' patchwork */
    CHECKERBOARD, /* of the lowest and highest values, as are the next two */
    RESONANT,     /* with the signs of the low-pass filter's taps, for the largest coefficients */
    SPECKLED,
    CONSTANT,
    SPARSE,   /* long runs, which fill MEL with ones */
    FAINT,    /* next to the middle value, so that most bits are VLC's */
    ALL_ONES, /* mostly negative powers of two, which fill MagSgn with ones */
    CONTENTS
};

struct subject {
    j2kcuda_encoding encoding; /* with no destination */
    j2kcuda_channel *channels; /* true even if the encoding is without them */
    struct bytes pixels;
    enum content content;
    uint32_t seed;
};

/* With the default encoding. After a change to its channels, origin, layout or pitches, paint it again. */
struct subject *subject_create(uint32_t width, uint32_t height, uint32_t channel_count,
                               j2kcuda_sample_type type, enum content content);
void subject_free(struct subject *subject);

/* Sets the channels' sizes and makes the pixels. Gaps get values beyond any smaller depth. */
void subject_paint(struct subject *subject);

size_t subject_sample_size(const struct subject *subject);
size_t subject_offset(const struct subject *subject, uint32_t channel, uint32_t x, uint32_t y);

/* An expected_sample. A half is its bit pattern, as a signed number. */
double subject_value(const void *subject, uint32_t channel, uint32_t x, uint32_t y);

/* Prints a comment with all its settings. */
void subject_describe(const struct subject *subject);

#endif
