/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Where the encoder's samples lie. Transforms work in place, so each subband is a lattice in its component.
 */
#ifndef J2KCUDA_TESTS_LAYOUT_H
#define J2KCUDA_TESTS_LAYOUT_H

#include "encoder/encode.h"

/* Index i, from `start` to before `end`, stands for the component's sample (i << shift) + phase. */
struct axis {
    uint32_t start, end;
    uint32_t shift, phase;
};

struct lattice {
    struct axis axes[DIRECTIONS];
};

struct band {
    uint32_t resolution;
    uint32_t orientation; /* a bit for each direction in which it is high-pass */
    uint32_t exponent, mantissa;
    double step;
};

struct component {
    const struct recipe *recipe;
    uint32_t index;
    uint32_t depth;
    uint32_t subsampling[DIRECTIONS];
    struct lattice whole;
    double *samples; /* which hold every reversible coefficient exactly */
    uint32_t guard_bits, roi_shift;
    uint32_t band_count;
    struct band bands[1 + 3 * MOST_LEVELS]; /* in the order of QCD */
};

/* Areas are lattices of the reference grid. */
struct lattice picture_area(const struct picture *picture);
uint32_t tile_count(const struct picture *picture, const struct recipe *recipe);
struct lattice tile_area(const struct picture *picture, const struct recipe *recipe, uint32_t tile);

/* A bit for each direction that a level splits. Level 0 is the finest. */
uint32_t split_directions(const struct recipe *recipe, uint32_t component, uint32_t level);

/* Lists the subbands, without their steps. The caller frees the samples, which are zero. */
struct component lay_out(const struct picture *picture, const struct recipe *recipe, uint32_t index);

/* What is left of an area after so many levels. */
struct lattice low_lattice(const struct component *component, struct lattice area, uint32_t levels);
struct lattice band_lattice(const struct component *component, struct lattice area, const struct band *band);

static inline uint32_t axis_length(struct axis axis)
{
    return axis.end > axis.start ? axis.end - axis.start : 0;
}

static inline uint32_t lattice_size(struct lattice lattice)
{
    return axis_length(lattice.axes[ACROSS]) * axis_length(lattice.axes[DOWN]);
}

/* Counts row by row from the lattice's corner. */
double *lattice_sample(const struct component *component, struct lattice lattice, uint32_t index);

/* Cells of 2^log_size indexes are anchored at 0. These give the ones that an axis meets, and its part in one.
 */
struct axis cells_of(struct axis axis, uint32_t log_size);
struct axis within_cell(struct axis axis, uint32_t log_size, uint32_t cell);

static inline uint32_t log_precinct_at(const struct recipe *recipe, uint32_t resolution,
                                       enum direction direction)
{
    return recipe->log_precinct[direction] + resolution % 2;
}

#endif
