/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Each step reads all that it needs before it changes the walk, so that it can be repeated after READ. */
#include "codestream/tile_parts.h"

#include "codestream/part_search.h"

#include <inttypes.h>

#define MARKER_BYTES 2U
#define NOT_SOUGHT UINT64_MAX
#define HOP_BYTES 256U /* to read at an SOT, of which only the segment is of use */

/* More than a stream that just lacks its EOC is likely to end in. */
#define LONG_ZERO_TAIL 16U

/* The first cause stays. */
static j2kcuda_status note_loss(struct part_walk *walk, j2kcuda_status status, const char *cause,
                                uint64_t offset, j2kcuda_error *error)
{
    j2kcuda_error loss;
    if (walk->table.loss)
        return J2KCUDA_OK;
    j2kcuda_error_set(&loss, status, "%s at byte %" PRIu64, cause, offset);
    walk->table.loss = keep_error(walk->arena, status, &loss);
    return walk->table.loss ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

static void note_unlisted(struct part_walk *walk, uint64_t offset)
{
    if (walk->stream->part_lengths.first && walk->table.unlisted_offset == 0)
        walk->table.unlisted_offset = offset;
}

/* PPM has a length and that many bytes for each tile-part, in file order. Empty last parts may lack one. */
static bool take_packed_headers(struct span *packed, bool is_empty, struct span *taken)
{
    *taken = (struct span){NULL, 0};
    if (!packed->data || (packed->length == 0 && is_empty))
        return true;
    if (packed->length < 4 || packed->length - 4 < span_peek(*packed, 4))
        return false;
    const size_t length = span_number(packed, 4);
    *taken = span_take(packed, length);
    return true;
}

static uint32_t lacking_parts(const struct tile_part *newest)
{
    return newest ? max_u32(newest->expected, newest->found) - newest->found : 1U;
}

/* Even a few zeros are missing data if they cover both the end of a part and the place of EOC. */
static struct range bytes_of_part(struct part_walk *walk, uint32_t length, bool *is_open)
{
    const uint64_t start = walk->rest.start + SOT_BYTES;
    const uint64_t end = walk->rest.start + length;
    if (length >= SOT_BYTES && end > walk->zeros_start && end + MARKER_BYTES <= walk->rest.end)
        walk->rest.end = max_u64(walk->zeros_start, start);
    *is_open = length < SOT_BYTES || end > walk->rest.end;
    return (struct range){start, *is_open ? walk->rest.end : end};
}

static j2kcuda_status pass_part(struct part_walk *walk, struct sot sot, j2kcuda_error *error)
{
    const uint64_t offset = walk->rest.start;
    struct sot listed;
    struct span packed_headers;
    bool is_open;
    if (!j2kcuda_next_tlm_entry(&walk->tlm, &listed) || listed.tile != sot.tile ||
        (listed.length != sot.length && sot.length != 0))
        note_unlisted(walk, offset);
    const struct range bytes = bytes_of_part(walk, sot.length, &is_open);
    walk->rest.start = bytes.end;
    walk->has_wrong_length |= is_open && sot.length != 0;
    walk->last = NULL;
    if (!take_packed_headers(&walk->packed_headers, range_length(bytes) <= MARKER_BYTES, &packed_headers))
        return note_loss(walk, J2KCUDA_ERROR_CORRUPT, "the PPM segments have no headers for the tile-part",
                         offset, error);
    walk->lacking_parts -= lacking_parts(walk->table.tiles[sot.tile]);
    walk->last = j2kcuda_add_part(&walk->table, sot, bytes, walk->arena);
    if (!walk->last)
        return OUT_OF_MEMORY(error);
    walk->lacking_parts += lacking_parts(walk->last);
    walk->last->packed_headers = packed_headers;
    walk->last->is_open = is_open;
    return J2KCUDA_OK;
}

/* A part's header may hold any bytes, so the search starts after as much of it as is sound. */
static j2kcuda_status find_end_of_last(const struct part_walk *walk, struct reader *reader,
                                       struct part_boundary *boundary, j2kcuda_error *error)
{
    struct range rest = {walk->last->bytes.start, walk->rest.end};
    for (struct range after = rest;; rest = after) {
        struct segment segment;
        const j2kcuda_status status = j2kcuda_find_segment(reader, &after, HOP_BYTES, &segment, error);
        if (is_damage(status) ||
            (status == J2KCUDA_OK && (segment.marker == MARKER_SOT || ends_header(segment.marker))))
            return j2kcuda_find_part_boundary(walk->stream, reader, rest, boundary, error);
        TRY(status);
    }
}

static void end_last_at(struct part_walk *walk, uint64_t end)
{
    struct tile_part *part = walk->last;
    part->declared_end = end > part->bytes.end ? part->bytes.end : 0U;
    part->bytes.end = walk->rest.start = end;
    part->is_open = false;
    walk->last = NULL;
    walk->has_wrong_length = true;
}

/* The walk has come to a part that it cannot use, or to nothing that it knows. */
static j2kcuda_status pass_lost_part(struct part_walk *walk, struct reader *reader, j2kcuda_error *error)
{
    const uint64_t offset = walk->rest.start;
    struct part_boundary next;
    struct span packed_headers;
    TRY(j2kcuda_find_part_boundary(walk->stream, reader, (struct range){offset + 1U, walk->rest.end}, &next,
                                   error));
    (void)take_packed_headers(&walk->packed_headers, false, &packed_headers);
    walk->rest.start = next.offset;
    walk->last = NULL;
    return note_loss(walk, J2KCUDA_ERROR_CORRUPT, "a tile-part is lost with the damaged SOT segment", offset,
                     error);
}

/* Either the last part's length is wrong, or what follows the part is damaged. */
static j2kcuda_status find_way_back(struct part_walk *walk, struct reader *reader, j2kcuda_error *error)
{
    struct part_boundary end;
    walk->astray_offset = max_u64(walk->astray_offset, walk->rest.start);
    if (!walk->last)
        return pass_lost_part(walk, reader, error);
    struct range after = {walk->last->bytes.end, walk->rest.end};
    struct span bytes;
    TRY(reader_look(reader, after, SOT_BYTES, 0, &bytes, error));
    const bool is_at_sot = starts_with_marker(bytes, MARKER_SOT) || resembles_sot(bytes);
    if (is_at_sot) {
        walk->rest = after;
        walk->last = NULL;
        return pass_lost_part(walk, reader, error);
    }
    TRY(find_end_of_last(walk, reader, &end, error));
    if (end.marker != 0)
        end_last_at(walk, end.offset);
    else
        walk->rest.start = walk->rest.end;
    return end.offset < after.start
               ? J2KCUDA_OK
               : note_loss(walk, J2KCUDA_ERROR_CORRUPT,
                           "no SOT or EOC marker follows the tile-part that ends", after.start, error);
}

/* Some writers count EOC in the last part's length. */
static void leave_out_eoc(struct tile_part *last, uint64_t eoc_end)
{
    if (last && !last->is_open && last->bytes.end == eoc_end && range_length(last->bytes) >= MARKER_BYTES)
        last->bytes.end -= MARKER_BYTES;
}

/* Only the last part may be of unknown length, so one is searched if there is a sign of others. */
static j2kcuda_status pass_end_of_data(struct part_walk *walk, struct reader *reader, bool *is_over,
                                       j2kcuda_error *error)
{
    struct part_boundary end = {0, 0};
    uint32_t last_marker; /* which a part of unknown length has taken for its own */
    TRY(j2kcuda_peek_marker(reader, (struct range){walk->rest.end - MARKER_BYTES, walk->rest.end},
                            &last_marker, error));
    const bool has_eoc = last_marker == MARKER_EOC;
    if (walk->last && (walk->last->is_open || has_eoc) &&
        (walk->lacking_parts > 0 || (has_eoc && walk->has_wrong_length)))
        TRY(find_end_of_last(walk, reader, &end, error));
    if (end.marker == MARKER_SOT) {
        walk->astray_offset = walk->last->is_open ? walk->astray_offset : walk->rest.end;
        end_last_at(walk, end.offset);
        return J2KCUDA_OK;
    }
    *is_over = true;
    walk->table.is_complete = has_eoc;
    if (has_eoc)
        leave_out_eoc(walk->last, walk->rest.end);
    if (has_eoc || walk->rest.end == walk->stream->tile_parts.end || walk->rest.end < walk->zeros_start)
        return J2KCUDA_OK;
    return note_loss(walk, J2KCUDA_ERROR_TRUNCATED, "the data gives way to a tail of zeros", walk->rest.end,
                     error);
}

/* Segments between parts are passed over, but only once, so that the work stays within the file's length. */
static j2kcuda_status pass_segment(struct part_walk *walk, struct reader *reader, j2kcuda_error *error)
{
    struct range rest = walk->rest;
    struct segment segment;
    const j2kcuda_status status = j2kcuda_find_segment(reader, &rest, HOP_BYTES, &segment, error);
    if (!is_damage(status))
        TRY(status);
    if (status != J2KCUDA_OK || (segment.marker >= MARKER_SOT && segment.marker <= MARKER_SOD) ||
        walk->rest.start < walk->astray_offset)
        return find_way_back(walk, reader, error);
    if (walk->comments && segment.marker == MARKER_COM) {
        segment.body =
            (struct span){reader->source->bytes + segment.place.start, (size_t)range_length(segment.place)};
        TRY(j2kcuda_segment_list_add(walk->comments, &segment, walk->arena, error));
    }
    walk->rest = rest;
    return J2KCUDA_OK;
}

static j2kcuda_status look_at_hop(const struct part_walk *walk, struct reader *reader, uint64_t offset,
                                  struct span *bytes, j2kcuda_error *error)
{
    const struct range rest = {min_u64(offset, walk->rest.end), walk->rest.end};
    return reader_look(reader, rest, SOT_BYTES, reader_stride(reader, offset, HOP_BYTES), bytes, error);
}

/* Padding after EOC may be vast, so the zeros are sought only once a part does not lead to a marker. */
static j2kcuda_status mind_zero_tail(struct part_walk *walk, struct reader *reader, j2kcuda_error *error)
{
    struct span bytes;
    TRY(look_at_hop(walk, reader, walk->rest.start, &bytes, error));
    if (starts_with_marker(bytes, MARKER_EOC))
        return J2KCUDA_OK;
    if (starts_with_sot(bytes) && parse_sot(bytes.data).length >= SOT_BYTES) {
        TRY(look_at_hop(walk, reader, walk->rest.start + parse_sot(bytes.data).length, &bytes, error));
        if (bytes.length > 0 && bytes.data[0] != 0)
            return J2KCUDA_OK;
    }
    TRY(j2kcuda_find_zero_tail(walk->stream, reader, &walk->zeros_start, error));
    if (walk->rest.end - walk->zeros_start >= LONG_ZERO_TAIL)
        walk->rest.end = walk->zeros_start;
    return J2KCUDA_OK;
}

static j2kcuda_status take_step(struct part_walk *walk, struct reader *reader, bool *is_over,
                                j2kcuda_error *error)
{
    struct span bytes;
    if (walk->zeros_start == NOT_SOUGHT)
        TRY(mind_zero_tail(walk, reader, error));
    if (range_length(walk->rest) == 0)
        return pass_end_of_data(walk, reader, is_over, error);
    TRY(look_at_hop(walk, reader, walk->rest.start, &bytes, error));
    if (starts_with_sot(bytes) && parse_sot(bytes.data).tile < tile_count(walk->stream))
        return pass_part(walk, parse_sot(bytes.data), error);
    if (starts_codestream(bytes)) { /* whose parts must not pass for this one's */
        walk->zeros_start = walk->stream->tile_parts.end;
        walk->rest.end = walk->rest.start;
        return J2KCUDA_OK;
    }
    const bool is_cut = bytes.length < SOT_BYTES && bytes.data[0] == 0xFF &&
                        (bytes.length == 1 || starts_with_marker(bytes, MARKER_SOT));
    walk->table.is_complete = starts_with_marker(bytes, MARKER_EOC);
    *is_over = walk->table.is_complete || is_cut;
    return *is_over ? J2KCUDA_OK : pass_segment(walk, reader, error);
}

static j2kcuda_status begin(struct part_walk *walk, j2kcuda_error *error)
{
    const struct codestream *stream = walk->stream;
    walk->rest = stream->tile_parts;
    walk->zeros_start = NOT_SOUGHT;
    walk->packed_headers = stream->packed_headers;
    walk->tlm.next_segment = stream->part_lengths.first;
    walk->lacking_parts = tile_count(stream);
    walk->table.tiles = ARENA_ZEROED(walk->arena, struct tile_part *, tile_count(stream));
    return walk->table.tiles ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

/* If parts are lacking, the bytes after a declared end are more likely theirs than the part's before. */
static void restore_declared_ends(struct part_walk *walk)
{
    for (uint32_t tile = 0; tile < tile_count(walk->stream); tile++)
        for (struct tile_part *part = walk->table.tiles[tile]; part; part = part->next)
            part->bytes.end = or_default(part->declared_end, part->bytes.end);
}

j2kcuda_status j2kcuda_walk_tile_parts(struct part_walk *walk, struct reader *reader,
                                       struct part_table *table, j2kcuda_error *error)
{
    if (!walk->table.tiles)
        TRY(begin(walk, error));
    for (bool is_over = false; !is_over;)
        TRY(take_step(walk, reader, &is_over, error));
    if (walk->table.is_complete && j2kcuda_next_tlm_entry(&walk->tlm, &(struct sot){0}))
        note_unlisted(walk, walk->rest.start);
    walk->table.is_complete &= !walk->has_wrong_length && !walk->table.loss;
    if (walk->has_wrong_length && walk->lacking_parts > 0)
        restore_declared_ends(walk);
    j2kcuda_finish_part_table(walk->stream, &walk->table);
    *table = walk->table;
    return J2KCUDA_OK;
}
