/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A plain encoder for streams that no other writes: Part 2 wavelets, and blocks of up to 62 planes. */
#ifndef J2KCUDA_TESTS_ENCODE_H
#define J2KCUDA_TESTS_ENCODE_H

#include "fixtures/bytes.h"
#include "fixtures/picture.h"

#include <j2kcuda/probe.h>

enum {
    MOST_STEPS = 8,
    MOST_LEVELS = 6,
    MOST_COMPONENTS = 3
};

/* Indexes of the pairs below. */
enum direction {
    ACROSS,
    DOWN,
    DIRECTIONS
};

/* These two have the codes of ATK and DFS. */
enum weight_type {
    WEIGHT_INT8,
    WEIGHT_INT16,
    WEIGHT_FLOAT,
    WEIGHT_DOUBLE
};

enum split {
    SPLIT_NOTHING,
    SPLIT_BOTH,
    SPLIT_ACROSS,
    SPLIT_DOWN
};

struct lifting_step {
    double weight;
    int32_t offset; /* this and the shift only if reversible */
    uint32_t shift;
};

struct wavelet {
    uint32_t index; /* from 2 on, an ATK segment describes it */
    bool is_reversible;
    enum weight_type type;
    bool has_short_offsets; /* one byte each; writers of int8 weights disagree */
    double gain;
    uint32_t step_count;
    struct lifting_step steps[MOST_STEPS]; /* in the order of synthesis */
};

extern const struct wavelet wavelet_5_3, wavelet_9_7;

/* One layer, and one part for each tile. */
struct recipe {
    struct wavelet wavelet;
    uint32_t levels;
    uint32_t split_count; /* 0 for no DFS segment */
    enum split splits[MOST_LEVELS];
    bool splits_only_first; /* the other components then halve both ways */
    bool transforms_colour;

    uint32_t tile_size[DIRECTIONS], tile_origin[DIRECTIONS];
    uint32_t log_block[DIRECTIONS];
    uint32_t log_precinct[DIRECTIONS]; /* one more at odd resolutions */
    j2kcuda_progression order;

    bool is_classic;
    uint32_t step_exponent;  /* if irreversible; one less in every other subband */
    uint32_t roi_planes;     /* a region of interest raises the planes to this many */
    uint32_t dropped_planes; /* blocks end within the highest of these */
};

struct encoding {
    struct bytes stream;     /* of null data if the coefficients outgrow what QCD can declare */
    uint32_t magnitude_bits; /* of the largest coefficient, before any shift */
    /* What a decoder must give at each reduction, laid out as by codecs_decode(). */
    struct bytes decoded[MOST_LEVELS + 1];
};

struct encoding encode(const struct picture *picture, const struct recipe *recipe);
void encoding_free(struct encoding *encoding);

/* How many times a component has halved after so many levels. */
uint32_t halvings(const struct recipe *recipe, uint32_t component, uint32_t levels, enum direction direction);

#endif
