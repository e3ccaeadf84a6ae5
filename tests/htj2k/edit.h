/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Finds and changes the parts of a well-formed raw codestream. */
#ifndef J2KCUDA_TESTS_EDIT_H
#define J2KCUDA_TESTS_EDIT_H

#include "fixtures/bytes.h"

enum marker {
    SOC = 0xFF4F,
    CAP = 0xFF50,
    SIZ = 0xFF51,
    COD = 0xFF52,
    COC = 0xFF53,
    TLM = 0xFF55,
    PLT = 0xFF58,
    QCD = 0xFF5C,
    QCC = 0xFF5D,
    RGN = 0xFF5E,
    POC = 0xFF5F,
    PPM = 0xFF60,
    PPT = 0xFF61,
    COM = 0xFF64,
    UNASSIGNED_MARKER = 0xFF6E,
    DCO = 0xFF70,
    DFS = 0xFF72,
    ADS = 0xFF73,
    MCT = 0xFF74,
    MCC = 0xFF75,
    NLT = 0xFF76,
    MCO = 0xFF77,
    ATK = 0xFF79,
    SOT = 0xFF90,
    SOP = 0xFF91,
    EPH = 0xFF92,
    SOD = 0xFF93,
    EOC = 0xFFD9
};

/* Offsets of fields from their segment's marker. */
enum {
    SIZ_PROFILE = 4,
    SIZ_WIDTH = 6,
    SIZ_HEIGHT = 10,
    SIZ_X0 = 14,
    SIZ_TILE_WIDTH = 22,
    SIZ_TILE_HEIGHT = 26,
    SIZ_TILE_X0 = 30,
    SIZ_COMPONENTS = 38,
    SIZ_DEPTH = 40,
    SIZ_STEP_X = 41,
    COD_FLAGS = 4,
    COD_ORDER = 5,
    COD_LAYERS = 6,
    COD_TRANSFORM = 8,
    COD_LEVELS = 9,
    COD_BLOCK_SIZE = 10,
    COD_STYLE = 12,
    COD_WAVELET = 13,
    QCD_STYLE = 4,
    QCD_STEPS = 5,
    SOT_TILE = 4,
    SOT_LENGTH = 6,
    SOT_PART = 10,
    SOT_PART_COUNT = 11,
    SOT_SIZE = 12,
    SOP_SIZE = 6
};

/* Where a segment of the main header is, or for SOT where that header ends. 0 if there is none. */
size_t find_segment(struct bytes stream, enum marker marker);
size_t segment_size(struct bytes stream, size_t at);

/* What follows the length field of a main header's segment. */
struct bytes segment_body(struct bytes stream, enum marker marker);
struct bytes make_segment(enum marker marker, const void *body, size_t size);

void set_field(struct bytes stream, enum marker marker, size_t offset, size_t size, uint32_t value);
void remove_segment(struct bytes *stream, enum marker marker);
void add_to_main_header(struct bytes *stream, enum marker marker, const void *body, size_t size);

/* Tile-parts go by the position of their SOT marker. After the last comes 0. */
size_t next_tile_part(struct bytes stream, size_t part);
size_t last_tile_part(struct bytes stream);
size_t tile_part_body(struct bytes stream, size_t part);
size_t tile_part_end(struct bytes stream, size_t part);

/* Where the marker next comes among a part's packets, or 0. Nothing else there can look like SOP or EPH. */
size_t find_in_packets(struct bytes stream, size_t part, size_t from, enum marker marker);

/* These two keep the tile-part's length right. */
void splice_tile_part(struct bytes *stream, size_t part, size_t at, size_t removed, const void *data,
                      size_t size);
void add_to_tile_header(struct bytes *stream, size_t part, enum marker marker, const void *body, size_t size);

#endif
