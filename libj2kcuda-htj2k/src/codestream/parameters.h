/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The coding parameters that the main header sets and a tile's header may override. */
#ifndef J2KCUDA_CODESTREAM_PARAMETERS_H
#define J2KCUDA_CODESTREAM_PARAMETERS_H

#include "codestream/wavelet_segments.h"

#include <j2kcuda/probe.h>

#define LARGEST_PRECINCTS 0xFFU

enum wavelet_field {
    WAVELET_9_7,
    WAVELET_5_3 /* a higher value names ATK */
};

enum coding_flag {
    CODING_PRECINCTS = 0x01,
    CODING_SOP = 0x02,
    CODING_EPH = 0x04
};

struct coding_style {
    uint8_t levels;
    struct cell_size block;
    uint8_t block_style;                 /* enum block_style */
    uint8_t levels_field, wavelet_field; /* as written, where they may name DFS and ATK */
    struct decomposition decomposition;
    struct filter filter;
    const struct general_filter *own_filter; /* NULL without ATK */
    struct span precincts; /* a byte for each resolution; no data for the largest precincts */
};

/* How often, 0 or 1, a resolution's subbands are halved in each direction. */
static inline struct cell_size split_of_resolution(const struct coding_style *coding, uint32_t resolution)
{
    return resolution > 0 ? split_of_level(coding->decomposition, coding->levels - resolution)
                          : (struct cell_size){0, 0};
}

/* The sizes of a resolution's precincts, of those in its subbands, and of its code-blocks (B.6, B.7). */
struct partitions {
    struct cell_size precinct, band_precinct, block;
    struct cell_size precinct_blocks; /* a precinct, measured in blocks */
};

struct partitions j2kcuda_partitions(const struct coding_style *coding, uint32_t resolution);

enum quantisation_style {
    QUANTISATION_NONE,
    QUANTISATION_DERIVED,
    QUANTISATION_EXPOUNDED
};

struct quantisation {
    enum quantisation_style style;
    uint8_t guard_bits;
    struct span entries;
};

/*
 * A component's own segment beats the general one of the same header, and a tile's beats the main header's.
 */
enum precedence {
    FROM_NOWHERE,
    FROM_MAIN_HEADER,
    FROM_TILE_HEADER
};

struct component_parameters {
    struct coding_style coding;
    struct quantisation quantisation;
    enum precedence coding_source, quantisation_source;
    uint8_t roi_shift;
};

/* The packets that one entry of POC, or COD alone, puts in order. Ends are exclusive. */
struct order_change {
    struct order_change *next;
    j2kcuda_progression order;
    uint32_t first_resolution, resolution_end, first_component, component_end, layer_end;
};

struct parameters {
    uint32_t component_count;
    struct component_parameters general; /* from COD and QCD */
    struct component_parameters *components;
    j2kcuda_progression order;
    uint32_t layers;
    bool component_transform, has_eph;
    struct order_change *changes, *last_change;
    uint64_t change_count;
    enum precedence change_source;
    struct wavelet_segments *wavelets; /* NULL if the main header has none */
    bool names_wavelets;               /* some COD or COC does */
};

static inline uint32_t component_index_bytes(uint32_t component_count)
{
    return component_count > 256 ? 2 : 1;
}

/* Applies a segment of a header. Any but COD, COC, QCD, QCC, RGN, POC, ATK and DFS is skipped, or refused. */
j2kcuda_status j2kcuda_apply_segment(struct parameters *parameters, const struct segment *segment,
                                     enum precedence source, struct arena *arena, j2kcuda_error *error);

/* Once a header is whole, gives its COD and COC the ATK and DFS that they name, which may come after them. */
j2kcuda_status j2kcuda_resolve_wavelets(struct parameters *parameters, enum precedence source,
                                        j2kcuda_error *error);

static inline const struct coding_style *coding_of(const struct parameters *parameters, uint32_t component)
{
    const struct component_parameters *own = &parameters->components[component];
    return own->coding_source >= parameters->general.coding_source ? &own->coding
                                                                   : &parameters->general.coding;
}

static inline const struct quantisation *quantisation_of(const struct parameters *parameters,
                                                         uint32_t component)
{
    const struct component_parameters *own = &parameters->components[component];
    return own->quantisation_source >= parameters->general.quantisation_source
               ? &own->quantisation
               : &parameters->general.quantisation;
}

#endif
