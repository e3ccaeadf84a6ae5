/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/boxes.h"

#include "support/basics.h"

#define BOX_HEADER_BYTES 8U

enum box_type {
    BOX_FILE_TYPE = 0x66747970,   /* ftyp */
    BOX_HEADER = 0x6A703268,      /* jp2h */
    BOX_CODESTREAM = 0x6A703263,  /* jp2c */
    BOX_COLOUR = 0x636F6C72,      /* colr */
    BOX_PALETTE = 0x70636C72,     /* pclr */
    BOX_MAPPING = 0x636D6170,     /* cmap */
    BOX_DEFINITIONS = 0x63646566, /* cdef */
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
    struct span body;
    bool is_cut; /* the body is only what there is of it */
};

static bool could_start_with(struct span file, const uint8_t *signature, size_t length)
{
    return memcmp(file.data, signature, (size_t)min_u64(file.length, length)) == 0;
}

static j2kcuda_status take_box(struct span *rest, struct box *box, j2kcuda_error *error)
{
    const uint32_t short_length = rest->length >= 4 ? span_peek(*rest, 4) : 0U;
    const size_t header = short_length == 1 ? 2U * BOX_HEADER_BYTES : BOX_HEADER_BYTES;
    if (rest->length < header)
        return FAIL(error, TRUNCATED, "the file ends before its codestream box");
    uint64_t length = short_length ? short_length : rest->length;
    span_take(rest, 4);
    box->type = span_number(rest, 4);
    if (short_length == 1) {
        length = (uint64_t)span_number(rest, 4) << 32;
        length |= span_number(rest, 4);
    }
    if (length < header)
        return FAIL(error, CORRUPT, "a box is shorter than its own header");
    box->is_cut = length - header > rest->length;
    box->body = span_take(rest, (size_t)min_u64(length - header, rest->length));
    return J2KCUDA_OK;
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

static j2kcuda_status read_header_box(struct span rest, struct container *container, j2kcuda_error *error)
{
    while (rest.length >= BOX_HEADER_BYTES) { /* less is padding */
        struct box box;
        if (take_box(&rest, &box, NULL) != J2KCUDA_OK || box.is_cut)
            return FAIL(error, CORRUPT, "a box does not fit inside the header box");
        if (box.type == BOX_COLOUR)
            read_colour(box.body, container);
        else if (box.type == BOX_PALETTE)
            TRY(read_palette(box.body, &container->palette, error));
        else if (box.type == BOX_MAPPING)
            container->mappings = box.body;
        else if (box.type == BOX_DEFINITIONS)
            TRY(read_definitions(box.body, container, error));
    }
    return J2KCUDA_OK;
}

/* The header box belongs before the codestream. Some writers put it after, where anything else is ignored. */
static j2kcuda_status read_late_header(struct span rest, struct container *container, j2kcuda_error *error)
{
    struct box box;
    while (take_box(&rest, &box, NULL) == J2KCUDA_OK && !box.is_cut)
        if (box.type == BOX_HEADER)
            return read_header_box(box.body, container, error);
    return J2KCUDA_OK;
}

static j2kcuda_status read_boxes(struct span rest, struct container *container, j2kcuda_error *error)
{
    bool has_header = false;
    container->kind = J2KCUDA_CONTAINER_JP2;
    for (;;) {
        struct box box;
        TRY(take_box(&rest, &box, error));
        if (box.type == BOX_CODESTREAM) {
            /* If it is cut, the codestream will tell whether that matters. */
            container->codestream = box.body;
            return has_header ? J2KCUDA_OK : read_late_header(rest, container, error);
        }
        if (box.type == BOX_FILE_TYPE && box.body.length >= 4 && span_peek(box.body, 4) == BRAND_JPH)
            container->kind = J2KCUDA_CONTAINER_JPH;
        if (box.type == BOX_HEADER && !box.is_cut && !has_header) {
            TRY(read_header_box(box.body, container, error));
            has_header = true;
        }
    }
}

j2kcuda_status j2kcuda_read_container(struct span file, struct container *container, j2kcuda_error *error)
{
    *container = (struct container){.kind = J2KCUDA_CONTAINER_NONE, .codestream = file};
    if (file.length == 0)
        return FAIL(error, TRUNCATED, "the file is empty");
    if (could_start_with(file, file_signature, sizeof file_signature))
        TRY(read_boxes(file, container, error));
    if (could_start_with(container->codestream, codestream_signature, sizeof codestream_signature))
        return J2KCUDA_OK;
    if (container->kind != J2KCUDA_CONTAINER_NONE)
        return FAIL(error, CORRUPT, "the codestream box does not hold a JPEG 2000 codestream");
    return FAIL(error, CORRUPT,
                "this is not a JPEG 2000 file: it starts with neither a codestream nor a signature box");
}
