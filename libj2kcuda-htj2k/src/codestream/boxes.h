/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The JP2 and JPH container: where the codestream is, and what its components mean. */
#ifndef J2KCUDA_CODESTREAM_BOXES_H
#define J2KCUDA_CODESTREAM_BOXES_H

#include "codestream/colour_boxes.h"
#include "support/source.h"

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

static inline uint32_t palette_column_bytes(uint8_t byte)
{
    return (depth_of(byte) + 7U) / 8U;
}

#endif
