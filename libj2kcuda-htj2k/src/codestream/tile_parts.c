/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/tile_parts.h"

#include <inttypes.h>

#define SOT_BODY_BYTES 8U
#define SOD_BYTES 2U
#define MOST_PADDING_BYTES 8U /* between two codestreams */
#define HOP_BYTES 256U        /* to read at an SOT, of which only the segment is of use */

struct sot {
    uint32_t tile, length;
    uint8_t number, declared_count;
};

static struct sot parse_sot(struct span body)
{
    struct sot sot;
    sot.tile = span_number(&body, 2);
    sot.length = span_number(&body, 4);
    sot.number = span_byte(&body);
    sot.declared_count = span_byte(&body);
    return sot;
}

/* Until a table is finished, each tile's list has its newest part first. */
static uint8_t next_number(const struct part_table *table, uint32_t tile)
{
    return table->tiles[tile] ? (uint8_t)(table->tiles[tile]->number + 1U) : 0;
}

static struct tile_part *add_part(struct part_table *table, uint32_t tile, struct range bytes,
                                  struct arena *arena)
{
    struct tile_part *part = ARENA_NEW(arena, struct tile_part, 1);
    if (!part)
        return NULL;
    *part =
        (struct tile_part){.next = table->tiles[tile], .bytes = bytes, .number = next_number(table, tile)};
    table->tiles[tile] = part;
    return part;
}

static void finish_table(const struct codestream *stream, struct part_table *table)
{
    for (uint32_t tile = 0; tile < tile_count(stream); tile++) {
        struct tile_part *first = NULL;
        for (struct tile_part *part = table->tiles[tile], *older; part; part = older) {
            older = part->next;
            part->next = first;
            first = part;
        }
        table->tiles[tile] = first;
    }
}

/* PPM has a length and that many bytes for each tile-part, in file order. Empty last parts may lack one. */
static j2kcuda_status take_packed_headers(struct span *packed, struct tile_part *part, j2kcuda_error *error)
{
    if (!packed->data || (packed->length == 0 && range_length(part->bytes) <= SOD_BYTES))
        return J2KCUDA_OK;
    if (packed->length < 4 || packed->length - 4 < span_peek(*packed, 4))
        return FAIL(error, CORRUPT, "the PPM segments end before the last tile-part's headers");
    const size_t length = span_number(packed, 4);
    part->packed_headers = span_take(packed, length);
    return J2KCUDA_OK;
}

static j2kcuda_status read_sot(const struct part_walk *walk, struct reader *reader,
                               const struct segment *segment, struct sot *sot, j2kcuda_error *error)
{
    struct span body;
    if (range_length(segment->place) != SOT_BODY_BYTES)
        return FAIL(error, CORRUPT, "the SOT segment at byte %" PRIu64 " has the wrong length",
                    segment->offset);
    TRY(reader_look(reader, segment->place, SOT_BODY_BYTES, 0, &body, error));
    *sot = parse_sot(body);
    if (sot->tile >= tile_count(walk->stream) || (sot->length != 0 && sot->length < SOT_BYTES))
        return FAIL(error, CORRUPT, "the SOT segment at byte %" PRIu64 " has an impossible tile or length",
                    segment->offset);
    if (sot->number != next_number(&walk->table, sot->tile))
        return FAIL(error, CORRUPT, "tile %u: part %u, at byte %" PRIu64 ", is out of sequence", sot->tile,
                    sot->number, segment->offset);
    return J2KCUDA_OK;
}

static j2kcuda_status pass_part(struct part_walk *walk, struct reader *reader, const struct segment *segment,
                                j2kcuda_error *error)
{
    struct sot sot;
    TRY(read_sot(walk, reader, segment, &sot, error));
    walk->rest.start = segment->place.end;
    walk->is_cut = sot.length != 0 && sot.length - SOT_BYTES > range_length(walk->rest);
    const bool is_open = sot.length == 0 || walk->is_cut;
    const struct range bytes = {walk->rest.start, is_open ? walk->rest.end : segment->offset + sot.length};
    struct tile_part *part = add_part(&walk->table, sot.tile, bytes, walk->arena);
    if (!part)
        return OUT_OF_MEMORY(error);
    part->declared_count = sot.declared_count;
    part->is_open = is_open;
    walk->rest.start = bytes.end;
    return take_packed_headers(&walk->packed_headers, part, error);
}

/* EOC or anything out of place ends the walk. If a tile then lacks packets, it says so itself. */
static j2kcuda_status pass_parts(struct part_walk *walk, struct reader *reader, j2kcuda_error *error)
{
    while (range_length(walk->rest) > 0) {
        struct range rest = walk->rest;
        struct segment segment;
        const j2kcuda_status status = j2kcuda_find_segment(reader, &rest, HOP_BYTES, &segment, error);
        if (is_damage(status) || (status == J2KCUDA_OK && ends_header(segment.marker))) {
            walk->table.is_complete = segment.marker == MARKER_EOC;
            return J2KCUDA_OK;
        }
        TRY(status);
        if (segment.marker == MARKER_SOT)
            TRY(pass_part(walk, reader, &segment, error));
        else
            walk->rest = rest;
    }
    uint32_t last_marker; /* which a part of unknown length has taken for its own */
    TRY(j2kcuda_peek_marker(reader, (struct range){walk->rest.end - 2U, walk->rest.end}, &last_marker,
                            error));
    walk->table.is_complete = !walk->is_cut && last_marker == MARKER_EOC;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_walk_tile_parts(struct part_walk *walk, struct reader *reader,
                                       struct part_table *table, j2kcuda_error *error)
{
    const struct codestream *stream = walk->stream;
    if (!walk->table.tiles) {
        walk->table.tiles = ARENA_ZEROED(walk->arena, struct tile_part *, tile_count(stream));
        walk->rest = stream->tile_parts;
        walk->packed_headers = stream->packed_headers;
    }
    if (!walk->table.tiles)
        return OUT_OF_MEMORY(error);
    TRY(pass_parts(walk, reader, error));
    finish_table(stream, &walk->table);
    *table = walk->table;
    return J2KCUDA_OK;
}

static bool starts_second_codestream(struct span rest)
{
    if (!starts_with_marker(rest, MARKER_EOC))
        return false;
    (void)span_take(&rest, 2);
    for (uint32_t padding = 0; padding < MOST_PADDING_BYTES && rest.length > 0 && rest.data[0] == 0;
         padding++)
        (void)span_byte(&rest);
    return rest.length >= 4 && span_number(&rest, 2) == MARKER_SOC && starts_with_marker(rest, MARKER_SIZ);
}

bool j2kcuda_has_second_codestream(const struct codestream *stream, const uint8_t *file)
{
    struct span rest = {file + stream->tile_parts.start, (size_t)range_length(stream->tile_parts)};
    while (rest.length >= SOT_BYTES && starts_with_marker(rest, MARKER_SOT)) {
        const uint32_t length = parse_sot((struct span){rest.data + 4, SOT_BODY_BYTES}).length;
        if (length < SOT_BYTES || length > rest.length)
            break;
        (void)span_take(&rest, length);
    }
    if (!starts_with_marker(rest, MARKER_SOT))
        return starts_second_codestream(rest);
    for (const uint8_t *next; (next = memchr(rest.data + 1, 0xFF, rest.length - 1U));) { /* an open part */
        (void)span_take(&rest, (size_t)(next - rest.data));
        if (starts_second_codestream(rest))
            return true;
    }
    return false;
}

struct part_listing {
    const struct codestream *stream;
    struct arena *arena;
    struct part_table table;
    struct range rest;
    uint32_t count;
};

/* After Ztlm, Stlm says how many bytes each entry has for its tile, if any, and for its length. */
static j2kcuda_status list_entries(struct part_listing *listing, struct span body, j2kcuda_error *error)
{
    if (body.length < 2)
        return J2KCUDA_ERROR_CORRUPT;
    const uint32_t sizes = span_number(&body, 2);
    const size_t tile_bytes = sizes >> 4 & 3U;
    const size_t length_bytes = sizes & 0x40U ? 4 : 2;
    for (; body.length >= tile_bytes + length_bytes; listing->count++) {
        const uint32_t tile = tile_bytes > 0 ? span_number(&body, tile_bytes) : listing->count;
        const uint32_t length = span_number(&body, length_bytes);
        if (tile >= tile_count(listing->stream) || length < SOT_BYTES || length > range_length(listing->rest))
            return J2KCUDA_ERROR_CORRUPT;
        const struct range bytes = {listing->rest.start + SOT_BYTES, listing->rest.start + length};
        if (!add_part(&listing->table, tile, bytes, listing->arena))
            return OUT_OF_MEMORY(error);
        listing->rest.start = bytes.end;
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_list_tile_parts(const struct codestream *stream, struct arena *arena,
                                       struct part_table *table, j2kcuda_error *error)
{
    if (!stream->part_lengths.first || stream->packed_headers.data) /* PPM goes by the true order of parts */
        return J2KCUDA_OK;
    struct part_listing listing = {
        .stream = stream,
        .arena = arena,
        .table = {.tiles = ARENA_ZEROED(arena, struct tile_part *, tile_count(stream)), .is_listed = true},
        .rest = stream->tile_parts};
    if (!listing.table.tiles)
        return OUT_OF_MEMORY(error);
    for (const struct listed_segment *tlm = stream->part_lengths.first; tlm; tlm = tlm->next) {
        const j2kcuda_status status = list_entries(&listing, tlm->body, error);
        if (status != J2KCUDA_OK)
            return is_damage(status) ? J2KCUDA_OK : status;
    }
    finish_table(stream, &listing.table);
    *table = listing.table;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_check_listed_part(const struct codestream *stream, struct reader *reader,
                                         uint32_t tile, const struct tile_part *part, j2kcuda_error *error)
{
    const struct range whole = {part->bytes.start - SOT_BYTES, part->bytes.end};
    struct span bytes;
    TRY(reader_look(reader, whole, SOT_BYTES, reader->source->gap_bytes, &bytes, error));
    const bool has_marker = span_number(&bytes, 2) == MARKER_SOT;
    const bool is_sot = span_number(&bytes, 2) == 2U + SOT_BODY_BYTES && has_marker;
    const struct sot sot = parse_sot(bytes);
    /* A length of 0 means that the part is the last, and that only EOC may follow. */
    const bool has_length =
        sot.length == range_length(whole) || (sot.length == 0 && stream->tile_parts.end - whole.end <= 2U);
    if (!is_sot || sot.tile != tile || sot.number != part->number || !has_length)
        return FAIL(error, CORRUPT, "part %u is not where the TLM segments say", part->number);
    return J2KCUDA_OK;
}
