/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/boxes.h"

#define BOX_HEADER_BYTES 8U
#define MAX_BOX_DEPTH 32U /* boxes that lie deeper are listed only as part of the one around them */

enum box_type {
    BOX_SIGNATURE = 0x6A502020,   /* jP */
    BOX_FILE_TYPE = 0x66747970,   /* ftyp */
    BOX_HEADER = 0x6A703268,      /* jp2h */
    BOX_CODESTREAM = 0x6A703263,  /* jp2c */
    BOX_COLOUR = 0x636F6C72,      /* colr */
    BOX_PALETTE = 0x70636C72,     /* pclr */
    BOX_MAPPING = 0x636D6170,     /* cmap */
    BOX_DEFINITIONS = 0x63646566, /* cdef */
    BOX_ASSOCIATION = 0x61736F63, /* asoc */
    BOX_UUID_INFO = 0x75696E66,   /* uinf */
    BRAND_JPH = 0x6A706820
};

enum colour_method {
    METHOD_ENUMERATED = 1,
    METHOD_RESTRICTED_ICC = 2,
    METHOD_ANY_ICC = 3,
    METHOD_PARAMETERS = 5 /* two bytes each for the primaries, the transfer curve and the matrix */
};

enum colour_space_code {
    SPACE_CMYK = 12,
    SPACE_SRGB = 16,
    SPACE_GREY = 17,
    SPACE_SYCC = 18
};

static const uint8_t codestream_signature[] = {0xFF, 0x4F, 0xFF, 0x51};
static const uint8_t file_signature[] = {0, 0, 0, 12, 'j', 'P', ' ', ' ', 0x0D, 0x0A, 0x87, 0x0A};

struct box {
    uint32_t type;
    struct range body;
    bool is_cut; /* the body is only what there is of it */
};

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
    if (length < header)
        return FAIL(error, CORRUPT, "a box is shorter than its own header");
    box->is_cut = length > range_length(*rest);
    box->body = (struct range){rest->start + header, box->is_cut ? rest->end : rest->start + length};
    rest->start = box->body.end;
    return J2KCUDA_OK;
}

/* The same where a fault is no error, but just means that there are no more boxes. */
static j2kcuda_status take_whole_box(struct reader *reader, struct range *rest, struct box *box,
                                     bool *is_whole, j2kcuda_error *error)
{
    const j2kcuda_status status = take_box(reader, rest, box, error);
    *is_whole = status == J2KCUDA_OK && !box->is_cut;
    return is_damage(status) ? J2KCUDA_OK : status;
}

/* The first box that says something usable counts. */
static void read_colour(struct span body, struct container *container)
{
    if (body.length < 7 || (container->colour_space != J2KCUDA_COLOUR_UNSPECIFIED &&
                            container->colour_space != J2KCUDA_COLOUR_OTHER))
        return;
    const uint8_t method = *span_take(&body, 3).data;
    if (method == METHOD_RESTRICTED_ICC || method == METHOD_ANY_ICC) {
        container->colour_space = J2KCUDA_COLOUR_ICC;
        container->colour_space_code = 0;
        container->has_colour_matrix = false;
        container->icc_profile = body;
        return;
    }
    const uint32_t code = method == METHOD_ENUMERATED ? span_peek(body, 4) : 0U;
    container->colour_space_code = code;
    container->has_colour_matrix =
        method == METHOD_PARAMETERS && body.length >= 6 && (body.data[4] | body.data[5]);
    container->colour_space = code == SPACE_SRGB   ? J2KCUDA_COLOUR_SRGB
                              : code == SPACE_CMYK ? J2KCUDA_COLOUR_CMYK
                              : code == SPACE_GREY ? J2KCUDA_COLOUR_GREY
                              : code == SPACE_SYCC ? J2KCUDA_COLOUR_SYCC
                                                   : J2KCUDA_COLOUR_OTHER;
}

static j2kcuda_status read_palette(struct span body, struct palette *palette, j2kcuda_error *error)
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
    return J2KCUDA_OK;
}

static j2kcuda_status read_definitions(struct span body, struct container *container, j2kcuda_error *error)
{
    if (body.length < 2 || body.length - 2 < (size_t)span_peek(body, 2) * DEFINITION_BYTES)
        return FAIL(error, CORRUPT, "the channel definition box is too short for its entries");
    const size_t count = span_number(&body, 2);
    container->definitions = span_take(&body, count * DEFINITION_BYTES);
    return J2KCUDA_OK;
}

static j2kcuda_status read_header_part(struct reader *reader, const struct box *box, struct arena *arena,
                                       struct container *container, j2kcuda_error *error)
{
    struct span body;
    if (box->type != BOX_COLOUR && box->type != BOX_PALETTE && box->type != BOX_MAPPING &&
        box->type != BOX_DEFINITIONS)
        return J2KCUDA_OK;
    TRY(j2kcuda_reader_keep(reader, box->body, arena, &body, error));
    if (box->type == BOX_PALETTE)
        return read_palette(body, &container->palette, error);
    if (box->type == BOX_DEFINITIONS)
        return read_definitions(body, container, error);
    if (box->type == BOX_COLOUR)
        read_colour(body, container);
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
        TRY(take_whole_box(reader, &rest, &box, &is_whole, error));
        if (!is_whole)
            return FAIL(error, CORRUPT, "a box does not fit inside the header box");
        TRY(read_header_part(reader, &box, arena, container, error));
    }
    return J2KCUDA_OK;
}

/* The header box belongs before the codestream. Some writers put it after, where anything else is ignored. */
static j2kcuda_status read_late_header(struct reader *reader, struct range rest, struct arena *arena,
                                       struct container *container, j2kcuda_error *error)
{
    for (bool is_whole = true; is_whole;) {
        struct box box;
        TRY(take_whole_box(reader, &rest, &box, &is_whole, error));
        if (is_whole && box.type == BOX_HEADER)
            return read_header_box(reader, box.body, arena, container, error);
    }
    return J2KCUDA_OK;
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

static j2kcuda_status read_boxes(struct reader *reader, struct range rest, struct arena *arena,
                                 struct container *container, j2kcuda_error *error)
{
    bool has_header = false;
    container->kind = J2KCUDA_CONTAINER_JP2;
    for (;;) {
        struct box box;
        TRY(take_box(reader, &rest, &box, error));
        if (box.type == BOX_CODESTREAM) {
            /* If it is cut, the codestream will tell whether that matters. */
            container->codestream = box.body;
            return has_header ? J2KCUDA_OK : read_late_header(reader, rest, arena, container, error);
        }
        if (box.type == BOX_FILE_TYPE)
            TRY(read_file_type(reader, box.body, container, error));
        if (box.type == BOX_HEADER && !box.is_cut && !has_header) {
            TRY(read_header_box(reader, box.body, arena, container, error));
            has_header = true;
        }
    }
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
        TRY(read_boxes(reader, file, arena, container, error));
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
           box->body.start == container->codestream.start;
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
        TRY(take_whole_box(reader, &open[depth], &box, &is_whole, error));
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
