/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The JP2 and JPH container: where the codestream is, and what its components mean. */
#ifndef J2KCUDA_CODESTREAM_BOXES_H
#define J2KCUDA_CODESTREAM_BOXES_H

#include "codestream/colour_boxes.h"
#include "support/source.h"

enum box_type {
    BOX_SIGNATURE = 0x6A502020,    /* jP */
    BOX_FILE_TYPE = 0x66747970,    /* ftyp */
    BOX_HEADER = 0x6A703268,       /* jp2h */
    BOX_CODESTREAM = 0x6A703263,   /* jp2c */
    BOX_COLOUR = 0x636F6C72,       /* colr */
    BOX_PALETTE = 0x70636C72,      /* pclr */
    BOX_MAPPING = 0x636D6170,      /* cmap */
    BOX_DEFINITIONS = 0x63646566,  /* cdef */
    BOX_ASSOCIATION = 0x61736F63,  /* asoc */
    BOX_UUID_INFO = 0x75696E66,    /* uinf */
    BOX_IMAGE_HEADER = 0x69686472, /* ihdr */
    BOX_DEPTHS = 0x62706363,       /* bpcc */
    BRAND_JP2 = 0x6A703220,
    BRAND_JPH = 0x6A706820
};

#define BOX_HEADER_BYTES 8U
#define MAPPING_BYTES 4U
#define DEFINITION_BYTES 6U

struct palette {
    uint32_t entry_count; /* 0 without a palette */
    uint32_t entry_bytes;
    struct span depths; /* a byte for each column, as in SIZ, but widened to hold the entries */
    struct span entries;
};

struct container {
    j2kcuda_container kind;
    struct range codestream;
    bool has_more_codestreams; /* in boxes of their own */
    struct colour_boxes colour;
    struct palette palette;
    struct span mappings;    /* the entries of cmap */
    struct span definitions; /* the entries of cdef */
};

/* Tells a raw codestream from a boxed file by its content. What it allocates lives in `arena`. */
j2kcuda_status j2kcuda_read_container(struct reader *reader, struct arena *arena, struct container *container,
                                      j2kcuda_error *error);

struct box {
    uint32_t type;
    struct range body;
    bool is_cut; /* the body is only what there is of it */
};

/* Passes the next box. A fault is no error, but just means that there are no more boxes. */
j2kcuda_status j2kcuda_take_whole_box(struct reader *reader, struct range *rest, struct box *box,
                                      bool *is_whole, j2kcuda_error *error);

/* Whether it is four printable characters. */
bool j2kcuda_is_box_type(uint32_t type);

struct box_list {
    j2kcuda_box *boxes;
    size_t count, capacity;
};

/* Lists the boxes that the container leaves unused. Whatever is not a whole box ends the box around it. */
j2kcuda_status j2kcuda_list_other_boxes(struct reader *reader, const struct container *container,
                                        struct arena *arena, struct box_list *list, j2kcuda_error *error);

/* Depth bytes have this form in SIZ, NLT and pclr alike. */
static inline uint8_t depth_of(uint8_t byte)
{
    return (uint8_t)((byte & 0x7FU) + 1U);
}

static inline bool is_signed_depth(uint8_t byte)
{
    return byte & 0x80U;
}

static inline uint32_t depth_byte(uint32_t depth, bool is_signed)
{
    return (depth - 1U) | (is_signed ? 0x80U : 0U);
}

static inline uint32_t palette_column_bytes(uint8_t byte)
{
    return (depth_of(byte) + 7U) / 8U;
}

#endif
