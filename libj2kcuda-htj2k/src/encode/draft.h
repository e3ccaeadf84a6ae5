/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A draft is a file on its way: its headers, and a place for each of its code-blocks, packets and tile-parts.
 * It is described from pixels or from another file, furnished with those places, cut into slices, and
 * assembled once all of these have run.
 */
#ifndef J2KCUDA_ENCODE_DRAFT_H
#define J2KCUDA_ENCODE_DRAFT_H

#include "image/image.h"
#include "jobs/coding_job.h"

#include <j2kcuda/encoder.h>

struct draft_block {
    struct coded_block coded;
    const struct packet *packet; /* NULL if it has no bytes */
    uint64_t offset;             /* in that packet's body */
};

struct draft_tile {
    struct tile tile;           /* as the new file has it */
    struct tile_index *index;   /* of the source, or NULL */
    struct span segments;       /* for its first part's header */
    struct draft_block **bands; /* row by row; three to each of the tile's resolutions */
};

struct packet {
    const struct draft_tile *tile;
    struct packet_name name;
    uint32_t block_count;
    uint8_t *header; /* with packet_header_room(), and then room for the nodes of a tag tree */
    uint64_t header_length, body_length;
    uint64_t body_offset; /* in the file */
};

struct draft_part {
    const struct draft_tile *tile;
    struct packet *packets;
    size_t packet_count;
    uint32_t number, count; /* of its tile's parts */
    uint64_t length;
};

struct draft {
    struct arena arena; /* which the draft itself is in */

    size_t number; /* in its batch */

    /* From describing. */
    struct image image;                 /* the source, or for pixels just the new main header */
    const struct picture *picture;      /* NULL if the source is a file */
    struct segment_list stray_comments; /* that the source has outside its headers */
    bool is_read_in_place;              /* the backend can reach its pixels */
    bool is_strict;
    uint32_t flags; /* j2kcuda_file_flag values */
    bool has_boxes;
    struct span boxes_before, main_header, boxes_after;
    struct draft_tile *tiles;
    uint8_t *destination;
    uint64_t capacity;

    /* From furnishing. */
    struct draft_block *blocks;
    struct packet *packets;
    struct draft_part *parts;
    size_t block_count, packet_count, part_count;

    /* From cutting. */
    struct draft_slice *slices;
    size_t slice_count;
    _Atomic size_t slices_left;

    /* From assembly. */
    _Atomic uint64_t coded_bytes; /* of the slices that have had to wait */
    uint64_t codestream_length;
    bool is_written; /* its frame is, and its blocks are to follow */
};

/* An empty draft in `heap`, or NULL. */
struct draft *j2kcuda_draft_create(struct heap *heap);
void j2kcuda_draft_destroy(struct draft *draft);

/* Checks the file's flags against the order of a described draft's packets. */
j2kcuda_status j2kcuda_check_file_flags(const struct draft *draft, j2kcuda_error *error);

j2kcuda_status j2kcuda_furnish_draft(struct draft *draft, const j2kcuda_decoder_options *options,
                                     j2kcuda_error *error);

/* A block takes up to 117 bits, which stuffing makes 17 bytes. */
static inline uint64_t packet_header_room(uint64_t packets, uint64_t blocks)
{
    return size_add(size_multiply(packets, 16U), size_multiply(blocks, 18U));
}

static inline uint32_t band_number(const struct tile *tile, uint32_t component, uint32_t resolution,
                                   uint32_t index)
{
    return 3U * (tile->components[component].first_resolution + resolution) + index;
}

/* A subband of a tile, and where it is. */
struct band_walk {
    const struct tile *tile;
    uint32_t component, component_end;
    uint32_t number, index; /* of the resolution, and in it */
    const struct resolution *resolution;
    const struct band *band; /* NULL before the first */
};

static inline struct band_walk walk_bands(const struct tile *tile, uint32_t first_component,
                                          uint32_t component_end)
{
    return (struct band_walk){.tile = tile, .component = first_component, .component_end = component_end};
}

static inline struct band_walk walk_all_bands(const struct tile *tile)
{
    return walk_bands(tile, 0, tile->parameters.component_count);
}

/* Goes component by component, and in each from the lowest resolution. */
static inline bool next_band(struct band_walk *walk)
{
    walk->index += walk->band ? 1U : 0U;
    for (; walk->component < walk->component_end; walk->component++, walk->number = 0) {
        const struct tile_component *component = &walk->tile->components[walk->component];
        for (; walk->number <= component->levels; walk->number++, walk->index = 0) {
            walk->resolution = &component->resolutions[walk->number];
            if (walk->index < walk->resolution->band_count) {
                walk->band = &walk->resolution->bands[walk->index];
                return true;
            }
        }
    }
    return false;
}

/* The lines that any block of the subband can take, if it has no more bits than `bits`. */
static inline uint32_t band_block_lines(const struct resolution *resolution, const struct band *band,
                                        int32_t bits, bool has_sigprop)
{
    return most_coded_lines(min_u32(1U << resolution->sizes.block.x, rect_width(band->area)),
                            min_u32(1U << resolution->sizes.block.y, rect_height(band->area)),
                            (uint32_t)clamp_i32(bits, 0, MAX_BLOCK_PLANES), has_sigprop);
}

#endif
