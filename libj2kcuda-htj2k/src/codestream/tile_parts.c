/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The walk from one SOT to the next. */
#include "codestream/codestream.h"

#define SOT_BODY_BYTES 8U
#define SOT_BYTES 12U
#define SOD_BYTES 2U

static void note_cut(struct codestream *stream)
{
    stream->cut_at = (size_t)(stream->tile_parts.data - stream->file) + stream->tile_parts.length;
}

/* PPM has a length and that many bytes for each tile-part, in file order. Empty last parts may lack one. */
static j2kcuda_status take_packed_headers(struct span *packed, struct tile_part *part, j2kcuda_error *error)
{
    if (!packed->data || (packed->length == 0 && part->bytes.length <= SOD_BYTES))
        return J2KCUDA_OK;
    if (packed->length < 4 || packed->length - 4 < span_peek(*packed, 4))
        return FAIL(error, CORRUPT, "the PPM segments end before the last tile-part's headers");
    const size_t length = span_number(packed, 4);
    part->packed_headers = span_take(packed, length);
    return J2KCUDA_OK;
}

/* Until the walk ends, a tile's list has its newest part first. */
static j2kcuda_status add_part(struct codestream *stream, struct segment *sot, struct span *rest,
                               struct tile_part *part, j2kcuda_error *error)
{
    if (sot->body.length != SOT_BODY_BYTES)
        return FAIL(error, CORRUPT, "the SOT segment at byte %zu has the wrong length", sot->offset);
    const uint32_t tile = span_number(&sot->body, 2);
    const uint32_t length = span_number(&sot->body, 4);
    part->number = span_byte(&sot->body);
    part->declared_count = span_byte(&sot->body);
    if (tile >= stream->tiles_across * stream->tiles_down || (length != 0 && length < SOT_BYTES))
        return FAIL(error, CORRUPT, "the SOT segment at byte %zu has an impossible tile or length",
                    sot->offset);
    part->next = stream->tiles[tile];
    if (part->number != (part->next ? (uint8_t)(part->next->number + 1U) : 0))
        return FAIL(error, CORRUPT, "tile %u: part %u, at byte %zu, is out of sequence", tile, part->number,
                    sot->offset);
    const bool is_cut = length != 0 && length - SOT_BYTES > rest->length;
    if (is_cut)
        note_cut(stream);
    part->is_open = length == 0 || is_cut;
    part->bytes = span_take(rest, part->is_open ? rest->length : length - SOT_BYTES);
    stream->tiles[tile] = part;
    return J2KCUDA_OK;
}

static struct tile_part *reversed(struct tile_part *newest)
{
    struct tile_part *first = NULL;
    while (newest) {
        struct tile_part *older = newest->next;
        newest->next = first;
        first = newest;
        newest = older;
    }
    return first;
}

j2kcuda_status j2kcuda_index_tile_parts(struct codestream *stream, struct arena *arena, j2kcuda_error *error)
{
    const uint32_t tile_count = stream->tiles_across * stream->tiles_down;
    struct span rest = stream->tile_parts;
    struct span packed = stream->packed_headers;
    stream->tiles = ARENA_ZEROED(arena, struct tile_part *, tile_count);
    if (!stream->tiles)
        return OUT_OF_MEMORY(error);

    /* EOC or anything out of place ends the walk. If a tile then lacks packets, it says so itself. */
    struct segment segment;
    while (j2kcuda_take_segment(&rest, stream->file, &segment, NULL) == J2KCUDA_OK &&
           segment.marker != MARKER_EOC && segment.marker != MARKER_SOD) {
        if (segment.marker != MARKER_SOT)
            continue;
        struct tile_part *part = ARENA_ZEROED(arena, struct tile_part, 1);
        if (!part)
            return OUT_OF_MEMORY(error);
        TRY(add_part(stream, &segment, &rest, part, error));
        TRY(take_packed_headers(&packed, part, error));
    }
    if (segment.marker == MARKER_SOT)
        note_cut(stream);
    const struct span last_two = {stream->tile_parts.data + stream->tile_parts.length - 2, 2};
    stream->has_eoc =
        segment.marker == MARKER_EOC || (rest.length == 0 && starts_with_marker(last_two, MARKER_EOC));
    for (uint32_t tile = 0; tile < tile_count; tile++)
        stream->tiles[tile] = reversed(stream->tiles[tile]);
    return J2KCUDA_OK;
}
