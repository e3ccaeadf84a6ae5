/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Writes codestreams that the encoders at hand cannot. */
#ifndef J2KCUDA_TESTS_SYNTHETIC_H
#define J2KCUDA_TESTS_SYNTHETIC_H

#include "htj2k/edit.h"

enum {
    STYLE_CLASSIC = 0x00,
    STYLE_CAUSAL = 0x08,
    STYLE_HT = 0x40,
    STYLE_MIXED = 0xC0
};

/* One tile of signed samples, in layer order. A zero count or block size takes the usual value. */
struct synthetic {
    uint32_t width, height;
    uint32_t depth;
    uint32_t planes; /* of magnitude, in every subband */
    uint32_t components;
    uint32_t levels;
    uint32_t layers;
    uint32_t log_block_width, log_block_height;
    uint32_t log_precinct_size; /* 0 for none */
    uint32_t style;
    bool irreversible;
};

/* `body` holds the packets; null stands for that many empty ones. */
struct bytes synthetic_stream(const struct synthetic *image, const void *body, size_t size);

/* Passes that share a length field. A packet's pieces end at the first with no passes. */
struct piece {
    uint32_t passes;
    struct bytes data;
};

enum {
    MAX_PIECES = 96
};

struct packet {
    struct piece pieces[MAX_PIECES];
};

/* Frees the body. */
void append_segment(struct bytes *stream, enum marker marker, struct bytes body);

/* Writes a tile's only part into room that is zeroed already, and returns where it ends. */
size_t put_tile_part(struct bytes stream, size_t at, uint32_t tile, const void *body, size_t size);

struct header_writer {
    struct bytes *packets;
    uint32_t room; /* bits left in the last byte */
};

void put_header_bits(struct header_writer *writer, uint32_t value, uint32_t count);

/* A block's count of passes and its lengths. `length_bits` is 3 before its first packet. */
void put_lengths(struct header_writer *writer, const struct packet *packet, bool is_ht,
                 uint32_t *length_bits);

/* An image of one code-block, with a packet for each layer. */
struct bytes synthetic_block_stream(const struct synthetic *image, uint32_t missing_planes, bool is_ht,
                                    const struct packet *packets);

/* The block of a fixture that has just one, coded in one piece. The caller frees the data. */
struct piece only_block(struct bytes stream, uint32_t *missing_planes);

/*
 * An image of `count` by `count` tiles of `tile_size`, a power of two, but for the last row and column, which
 * have the size of `source`. The last tile and every `period`th before it hold the one tile of `source`,
 * whose packets must fit them. The others are empty.
 */
struct bytes synthetic_mosaic(struct bytes source, uint32_t tile_size, uint32_t count, uint32_t period);

#endif
