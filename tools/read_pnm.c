/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6), and PAM (P7). */
#include "cursor.h"
#include "picture.h"
#include "readers.h"
#include "report.h"

#include <inttypes.h>

enum {
    WORD_BYTES = 32
};

struct header {
    uint32_t width, height, channel_count, maximum;
    bool is_text;
    bool is_bitmap; /* in which 1 is black */
    char tuple_type[WORD_BYTES];
};

static bool read_pam_header(struct cursor *cursor, struct header *header)
{
    for (bool ok = true; ok;) {
        char word[WORD_BYTES];
        cursor_word(cursor, word, sizeof word);
        if (strcmp(word, "ENDHDR") == 0)
            return true;
        if (strcmp(word, "WIDTH") == 0) {
            ok = cursor_number(cursor, &header->width);
        } else if (strcmp(word, "HEIGHT") == 0) {
            ok = cursor_number(cursor, &header->height);
        } else if (strcmp(word, "DEPTH") == 0) {
            ok = cursor_number(cursor, &header->channel_count);
        } else if (strcmp(word, "MAXVAL") == 0) {
            ok = cursor_number(cursor, &header->maximum);
        } else {
            ok = strcmp(word, "TUPLTYPE") == 0;
            if (cursor_take(cursor, ' ') && cursor_peek(cursor) != '\n')
                cursor_word(cursor, header->tuple_type, sizeof header->tuple_type);
            cursor_skip_line(cursor);
        }
    }
    return false;
}

static bool read_header(struct cursor *cursor, int kind, struct header *header)
{
    if (kind == '7')
        return read_pam_header(cursor, header);
    header->is_text = kind <= '3';
    header->is_bitmap = kind == '1' || kind == '4';
    header->channel_count = kind == '3' || kind == '6' ? 3 : 1;
    header->maximum = 1;
    return cursor_number(cursor, &header->width) && cursor_number(cursor, &header->height) &&
           (header->is_bitmap || cursor_number(cursor, &header->maximum));
}

static void describe_colours(const char *tuple_type, struct raster *raster)
{
    static const struct {
        const char *name;
        j2kcuda_colour_space space;
        uint32_t colours;
    } types[] = {{"BLACKANDWHITE", J2KCUDA_COLOUR_GREY, 1},
                 {"GRAYSCALE", J2KCUDA_COLOUR_GREY, 1},
                 {"RGB", J2KCUDA_COLOUR_SRGB, 3},
                 {"CMYK", J2KCUDA_COLOUR_CMYK, 4}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        const size_t length = strlen(types[i].name);
        if (strncmp(tuple_type, types[i].name, length) != 0)
            continue;
        const bool has_alpha = strcmp(tuple_type + length, "_ALPHA") == 0;
        if ((tuple_type[length] && !has_alpha) || raster->channel_count < types[i].colours + has_alpha)
            break;
        raster_set_colours(raster, types[i].space);
        if (has_alpha)
            raster->channels[types[i].colours].role = J2KCUDA_ROLE_OPACITY;
        return;
    }
    if (*tuple_type)
        raster->losses |= LOSS_TUPLE_TYPE;
}

static bool over_maximum(const struct raster *raster, uint32_t maximum)
{
    return FAIL(raster->name, "the file is damaged: a sample is over its maximum value of %" PRIu32, maximum);
}

/* A bitmap's digits need no space between them. */
static bool read_text_sample(struct cursor *cursor, const struct header *header, uint32_t *sample)
{
    if (!header->is_bitmap)
        return cursor_number(cursor, sample);
    *sample = cursor_skip_space(cursor) == '0';
    return cursor_take(cursor, '0') || cursor_take(cursor, '1');
}

static bool read_text(struct cursor *cursor, const struct header *header, struct raster *raster)
{
    const size_t count = raster_samples(raster);
    if (!read_has_bytes(cursor->input, cursor->offset, count) || !raster_allocate(raster))
        return false;
    uint32_t sample = 0;
    for (size_t i = 0; i < count; i++) {
        if (!read_text_sample(cursor, header, &sample))
            return FAIL(raster->name, "the file is %s at sample %zu of %zu",
                        cursor_peek(cursor) == EOF ? "truncated" : "damaged", i + 1, count);
        if (sample > header->maximum)
            return over_maximum(raster, header->maximum);
        raster_put(raster, i, sample);
    }
    if (!header->is_bitmap && cursor_peek(cursor) == EOF && sample > 0 && sample <= header->maximum / 10)
        report(raster->name, "warning: no line break ends the file, so its last sample may be truncated");
    return true;
}

static uint64_t bitmap_bytes(const struct raster *raster)
{
    return ((uint64_t)raster->width + 7) / 8 * raster->height;
}

static bool read_bitmap(struct cursor *cursor, struct raster *raster)
{
    if (!read_has_bytes(cursor->input, cursor->offset, bitmap_bytes(raster)) || !raster_allocate(raster))
        return false;
    for (uint8_t *row = raster->pixels; row < raster->pixels + raster->bytes; row += raster->width) {
        for (size_t x = 0; x < raster->width; cursor->offset++) {
            const int byte = cursor_peek(cursor);
            if (byte == EOF)
                return FAIL(raster->name, "the file could not be read to its end");
            for (int bit = 7; bit >= 0 && x < raster->width; bit--)
                row[x++] = !(byte >> bit & 1);
        }
    }
    return true;
}

static bool read_binary(struct cursor *cursor, uint32_t maximum, struct raster *raster)
{
    if (!read_samples(cursor->input, cursor->offset, true, raster))
        return false;
    cursor->offset += raster->bytes;
    return maximum == UINT8_MAX || maximum == UINT16_MAX || raster_greatest(raster) <= maximum ||
           over_maximum(raster, maximum);
}

static bool damaged(const struct raster *raster)
{
    return FAIL(raster->name, "the PNM header is damaged or truncated");
}

static bool read_body(struct cursor *cursor, const struct header *header, struct raster *raster)
{
    if (header->is_text)
        return read_text(cursor, header, raster);
    if (!cursor_end_header(cursor, header->is_bitmap ? bitmap_bytes(raster) : raster->bytes))
        return damaged(raster);
    return header->is_bitmap ? read_bitmap(cursor, raster) : read_binary(cursor, header->maximum, raster);
}

bool read_pnm(const struct input *input, struct raster *raster)
{
    struct cursor cursor = {.input = input, .offset = 1};
    struct header header = {0};
    const int kind = cursor_peek(&cursor);
    cursor.offset++;
    if (kind == 'F' || kind == 'f')
        return FAIL(raster->name, "cannot encode PFM's 32-bit floating-point samples, only half floats");
    if (!read_header(&cursor, kind, &header) || header.maximum == 0)
        return damaged(raster);

    const j2kcuda_channel like = {.depth = 32 - (uint32_t)__builtin_clz(header.maximum)};
    if (!raster_describe(raster, header.width, header.height, header.channel_count, like) ||
        !read_body(&cursor, &header, raster))
        return false;
    describe_colours(header.tuple_type, raster);
    if (header.maximum != greatest_value(like.depth))
        raster->losses |= LOSS_MAXIMUM;
    raster->losses |= cursor_rest(&cursor);
    return true;
}
