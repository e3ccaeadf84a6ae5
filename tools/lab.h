/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the samples of a CIELab picture stand for. */
#ifndef J2KCUDA_TOOLS_LAB_H
#define J2KCUDA_TOOLS_LAB_H

#include "picture.h"

enum {
    LAB_AXES = 3
};

struct chromaticity {
    double x, y;
};

/* L*, a* or b* is lowest + range * level. */
struct lab_axis {
    double lowest, range;
};

struct lab_axis lab_axis(const struct picture *picture, uint32_t channel);

/* The illuminant's. One that is unknown is taken for D50, with a warning. */
struct chromaticity lab_white(const struct picture *picture);

/* Writes a name such as "D50" or "5500 K". */
void lab_name_illuminant(uint32_t code, char *name, size_t capacity);

#endif
