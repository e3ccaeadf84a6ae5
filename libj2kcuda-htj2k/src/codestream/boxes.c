/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/boxes.h"

#include "codestream/markers.h"

#define MAX_BOX_DEPTH 32U /* boxes that lie deeper are listed only as part of the one around them */

static const uint8_t codestream_signature[] = {0xFF, 0x4F, 0xFF, 0x51};
static const uint8_t file_signature[] = {0, 0, 0, 12, 'j', 'P', ' ', ' ', 0x0D, 0x0A, 0x87, 0x0A};

/* A file that is cut inside its signature may still be one. */
static j2kcuda_status could_start_with(struct reader *reader, struct range range, struct span signature,
                                       bool *could, j2kcuda_error *error)
{
    struct span bytes;
    TRY(reader_look(reader, range, signature.length, reader->source->gap_bytes, &bytes, error));
    *could = memcmp(bytes.data, signature.data, (size_t)min_u64(bytes.length, signature.length)) == 0;
    return J2KCUDA_OK;
}

static j2kcuda_status take_box(struct reader *reader, struct range *rest, struct box *box,
                               j2kcuda_error *error)
{
    struct span bytes;
    TRY(reader_look(reader, *rest, 2U * BOX_HEADER_BYTES,
                    reader_stride(reader, rest->start, reader->source->gap_bytes), &bytes, error));
    const uint32_t short_length = bytes.length >= 4 ? span_number(&bytes, 4) : 0U;
    const uint32_t header = short_length == 1 ? 2U * BOX_HEADER_BYTES : BOX_HEADER_BYTES;
    if (range_length(*rest) < header)
        return FAIL(error, TRUNCATED, "the file ends before its codestream box");
    uint64_t length = short_length ? short_length : range_length(*rest);
    box->type = span_number(&bytes, 4);
    if (short_length == 1) {
        length = (uint64_t)span_number(&bytes, 4) << 32;
        length |= span_number(&bytes, 4);
    }
    if (length < header && box->type == BOX_CODESTREAM) /* which tells its own end */
        length = range_length(*rest);
    if (length < header)
        return FAIL(error, CORRUPT, "a box is shorter than its own header");
    box->is_cut = length > range_length(*rest);
    box->body = (struct range){rest->start + header, box->is_cut ? rest->end : rest->start + length};
    rest->start = box->body.end;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_take_whole_box(struct reader *reader, struct range *rest, struct box *box,
                                      bool *is_whole, j2kcuda_error *error)
{
    const j2kcuda_status status = take_box(reader, rest, box, error);
    *is_whole = status == J2KCUDA_OK && !box->is_cut;
    return is_damage(status) ? J2KCUDA_OK : status;
}

static bool overflows_depths(const struct palette *palette)
{
    for (struct span rest = palette->entries; rest.length > 0;) {
        for (size_t column = 0; column < palette->depths.length; column++) {
            const uint8_t depth = palette->depths.data[column];
            const uint8_t top_byte = *span_take(&rest, palette_column_bytes(depth)).data;
            if (!is_signed_depth(depth) && top_byte >> (depth % 8U + 1U) != 0)
                return true;
        }
    }
    return false;
}

/* One value that is too wide for its column shows that the writer has filled whole bytes in all of them. */
static j2kcuda_status widen_depths(struct palette *palette, struct arena *arena, j2kcuda_error *error)
{
    uint8_t *depths = ARENA_NEW(arena, uint8_t, palette->depths.length);
    if (!depths)
        return OUT_OF_MEMORY(error);
    for (size_t column = 0; column < palette->depths.length; column++) {
        const uint8_t depth = palette->depths.data[column];
        depths[column] = is_signed_depth(depth) ? depth : depth | 7U;
    }
    palette->depths.data = depths;
    return J2KCUDA_OK;
}

static j2kcuda_status read_palette(struct span body, struct arena *arena, struct palette *palette,
                                   j2kcuda_error *error)
{
    if (body.length < 3 || body.data[2] == 0 || body.length < 3U + body.data[2])
        return FAIL(error, CORRUPT, "the palette box is too short for its columns");
    palette->entry_count = span_number(&body, 2);
    const size_t columns = span_byte(&body);
    palette->depths = span_take(&body, columns);
    palette->entry_bytes = 0;
    for (size_t column = 0; column < columns; column++)
        palette->entry_bytes += palette_column_bytes(palette->depths.data[column]);
    const size_t bytes = (size_t)palette->entry_count * palette->entry_bytes;
    if (bytes == 0 || body.length < bytes)
        return FAIL(error, CORRUPT, "the palette box is too short for its %u entries", palette->entry_count);
    palette->entries = span_take(&body, bytes);
    return overflows_depths(palette) ? widen_depths(palette, arena, error) : J2KCUDA_OK;
}

static j2kcuda_status read_definitions(struct span body, struct container *container, j2kcuda_error *error)
{
    if (body.length < 2 || body.length - 2 < (size_t)span_peek(body, 2) * DEFINITION_BYTES)
        return FAIL(error, CORRUPT, "the channel definition box is too short for its entries");
    const size_t count = span_number(&body, 2);
    container->definitions = span_take(&body, count * DEFINITION_BYTES);
    return J2KCUDA_OK;
}

static bool is_header_part(uint32_t type)
{
    return type == BOX_COLOUR || type == BOX_PALETTE || type == BOX_MAPPING || type == BOX_DEFINITIONS;
}

static j2kcuda_status read_header_part(struct reader *reader, const struct box *box, struct arena *arena,
                                       struct container *container, j2kcuda_error *error)
{
    struct span body;
    if (!is_header_part(box->type))
        return J2KCUDA_OK;
    TRY(j2kcuda_reader_keep(reader, box->body, arena, &body, error));
    if (box->type == BOX_PALETTE)
        return read_palette(body, arena, &container->palette, error);
    if (box->type == BOX_DEFINITIONS)
        return read_definitions(body, container, error);
    if (box->type == BOX_COLOUR)
        j2kcuda_add_colour_box(&container->colour, body);
    else
        container->mappings = body;
    return J2KCUDA_OK;
}

static j2kcuda_status read_header_box(struct reader *reader, struct range rest, struct arena *arena,
                                      struct container *container, j2kcuda_error *error)
{
    while (range_length(rest) >= BOX_HEADER_BYTES) { /* less is padding */
        struct box box;
        bool is_whole;
        TRY(j2kcuda_take_whole_box(reader, &rest, &box, &is_whole, error));
        if (!is_whole)
            return FAIL(error, CORRUPT, "a box does not fit inside the header box");
        TRY(read_header_part(reader, &box, arena, container, error));
    }
    return J2KCUDA_OK;
}

/* Some writers close the header box too early. A box outside counts if it is sound and fills a gap. */
static j2kcuda_status read_stray_part(struct reader *reader, const struct box *box, struct arena *arena,
                                      struct container *container, j2kcuda_error *error)
{
    if ((box->type == BOX_PALETTE && container->palette.entry_count > 0) ||
        (box->type == BOX_MAPPING && container->mappings.length > 0) ||
        (box->type == BOX_DEFINITIONS && container->definitions.length > 0))
        return J2KCUDA_OK;
    struct container extended = *container;
    const j2kcuda_status status = read_header_part(reader, box, arena, &extended, error);
    if (status == J2KCUDA_OK)
        *container = extended;
    return is_damage(status) ? J2KCUDA_OK : status;
}

static j2kcuda_status read_file_type(struct reader *reader, struct range body, struct container *container,
                                     j2kcuda_error *error)
{
    struct span brand;
    TRY(reader_look(reader, body, 4, 0, &brand, error));
    if (brand.length >= 4 && span_peek(brand, 4) == BRAND_JPH)
        container->kind = J2KCUDA_CONTAINER_JPH;
    return J2KCUDA_OK;
}

struct file_walk {
    struct reader *reader;
    struct arena *arena;
    struct container *container;
    struct range rest;
    bool has_header;
};

static j2kcuda_status read_top_box(struct file_walk *walk, const struct box *box, j2kcuda_error *error)
{
    if (box->type == BOX_FILE_TYPE)
        return read_file_type(walk->reader, box->body, walk->container, error);
    if (box->is_cut)
        return J2KCUDA_OK;
    if (walk->has_header)
        return read_stray_part(walk->reader, box, walk->arena, walk->container, error);
    walk->has_header = box->type == BOX_HEADER;
    return walk->has_header ? read_header_box(walk->reader, box->body, walk->arena, walk->container, error)
                            : J2KCUDA_OK;
}

bool j2kcuda_is_box_type(uint32_t type)
{
    for (uint32_t shift = 0; shift < 32; shift += 8)
        if ((uint8_t)(type >> shift) < ' ' || (uint8_t)(type >> shift) > '~')
            return false;
    return true;
}

/* A codestream box that neither ends in EOC nor is followed by a box is too short, and takes in the rest. */
static j2kcuda_status mend_codestream_box(struct file_walk *walk, j2kcuda_error *error)
{
    struct range rest = walk->rest;
    struct box next;
    uint32_t last_marker;
    bool is_whole;
    if (range_length(rest) == 0)
        return J2KCUDA_OK;
    TRY(j2kcuda_take_whole_box(walk->reader, &rest, &next, &is_whole, error));
    if (is_whole && j2kcuda_is_box_type(next.type))
        return J2KCUDA_OK;
    TRY(j2kcuda_peek_marker(walk->reader, (struct range){walk->rest.start - 2U, walk->rest.start},
                            &last_marker, error));
    if (last_marker != MARKER_EOC)
        walk->container->codestream.end = walk->rest.start = walk->rest.end;
    return J2KCUDA_OK;
}

/* The header box belongs before the codestream, but some writers put it after. */
static j2kcuda_status read_late_boxes(struct file_walk *walk, j2kcuda_error *error)
{
    while (range_length(walk->rest) > 0) {
        struct box box;
        const j2kcuda_status status = take_box(walk->reader, &walk->rest, &box, error);
        if (status != J2KCUDA_OK)
            return is_damage(status) ? J2KCUDA_OK : status;
        walk->container->has_more_codestreams |= box.type == BOX_CODESTREAM;
        if (walk->has_header && walk->container->has_more_codestreams)
            break;
        if (box.type != BOX_FILE_TYPE)
            TRY(read_top_box(walk, &box, error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status read_boxes(struct file_walk *walk, j2kcuda_error *error)
{
    struct box box;
    walk->container->kind = J2KCUDA_CONTAINER_JP2;
    do {
        TRY(take_box(walk->reader, &walk->rest, &box, error));
        TRY(read_top_box(walk, &box, error));
    } while (box.type != BOX_CODESTREAM);
    walk->container->codestream = box.body; /* if it is cut, the codestream will tell whether that matters */
    TRY(mend_codestream_box(walk, error));
    return read_late_boxes(walk, error);
}

j2kcuda_status j2kcuda_read_container(struct reader *reader, struct arena *arena, struct container *container,
                                      j2kcuda_error *error)
{
    const struct range file = {0, reader->source->length};
    bool matches;
    *container = (struct container){.kind = J2KCUDA_CONTAINER_NONE, .codestream = file};
    if (file.end == 0)
        return FAIL(error, TRUNCATED, "the file is empty");
    TRY(could_start_with(reader, file, (struct span){file_signature, sizeof file_signature}, &matches,
                         error));
    if (matches)
        TRY(read_boxes(&(struct file_walk){reader, arena, container, file, false}, error));
    TRY(could_start_with(reader, container->codestream,
                         (struct span){codestream_signature, sizeof codestream_signature}, &matches, error));
    if (matches)
        return J2KCUDA_OK;
    if (container->kind != J2KCUDA_CONTAINER_NONE)
        return FAIL(error, CORRUPT, "the codestream box does not hold a JPEG 2000 codestream");
    return FAIL(error, CORRUPT,
                "this is not a JPEG 2000 file: it starts with neither a codestream nor a signature box");
}

static bool is_used(const struct container *container, const struct box *box)
{
    return box->type == BOX_SIGNATURE || box->type == BOX_FILE_TYPE || box->type == BOX_HEADER ||
           is_header_part(box->type) || box->body.start == container->codestream.start;
}

static bool add_box(struct box_list *list, const struct box *box, uint32_t depth, struct arena *arena)
{
    if (!ARENA_GROW(arena, list->boxes, list->count, 1, &list->capacity))
        return false;
    list->boxes[list->count++] = (j2kcuda_box){
        .type = {(char)(box->type >> 24), (char)(box->type >> 16), (char)(box->type >> 8), (char)box->type},
        .depth = depth,
        .offset = box->body.start,
        .length = range_length(box->body)};
    return true;
}

j2kcuda_status j2kcuda_list_other_boxes(struct reader *reader, const struct container *container,
                                        struct arena *arena, struct box_list *list, j2kcuda_error *error)
{
    struct range open[MAX_BOX_DEPTH] = {{0, reader->source->length}}; /* what is left of the boxes around */
    for (uint32_t open_count = container->kind == J2KCUDA_CONTAINER_NONE ? 0 : 1; open_count > 0;) {
        const uint32_t depth = open_count - 1U;
        struct box box;
        bool is_whole;
        TRY(j2kcuda_take_whole_box(reader, &open[depth], &box, &is_whole, error));
        if (!is_whole) {
            open_count--;
        } else if (depth > 0 || !is_used(container, &box)) {
            if (!add_box(list, &box, depth, arena))
                return OUT_OF_MEMORY(error);
            if ((box.type == BOX_ASSOCIATION || box.type == BOX_UUID_INFO) && open_count < MAX_BOX_DEPTH)
                open[open_count++] = box.body;
        }
    }
    return J2KCUDA_OK;
}
