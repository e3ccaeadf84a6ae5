/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* PNG, through libpng. */
#include "big_endian.h"
#include "picture.h"
#include "readers.h"
#include "report.h"

#include <png.h>
#include <stdlib.h>

enum {
    MOST_INFLATION = 1032, /* the most bytes that deflate makes of one */
    MOST_CHANNELS = 4,
    ONE = 100000, /* in PNG's fixed point */
    SRGB_GAMMA = 45455,
    GAMMA_TOLERANCE = 500
};

struct reading {
    const struct input *input;
    struct raster *raster;
    png_structp png;
    png_infop info;
    uint64_t offset;
    uint32_t gamma_losses; /* which an sRGB chunk or a profile overrules */
    bool says_srgb;
};

static bool starts_with(const void *bytes, size_t length, const char *text)
{
    return length >= strlen(text) && memcmp(bytes, text, strlen(text)) == 0;
}

static void on_error(png_structp png, png_const_charp message)
{
    const struct reading *reading = png_get_error_ptr(png);
    report(reading->raster->name, "the PNG file is damaged: %s", message);
    png_longjmp(png, 1);
}

/* libpng only warns if the pixels' own checksum is wrong. */
static void on_warning(png_structp png, png_const_charp message)
{
    const struct reading *reading = png_get_error_ptr(png);
    if (starts_with(message, strlen(message), "IDAT") && !strstr(message, "Extra compressed data"))
        on_error(png, message);
    report(reading->raster->name, "warning: libpng: %s", message);
}

static void on_read(png_structp png, png_bytep target, size_t count)
{
    struct reading *reading = png_get_io_ptr(png);
    if (!input_copy(reading->input, reading->offset, target, count))
        png_longjmp(png, 1);
    reading->offset += count;
}

/* The writer's name and its dates are about the file, not the picture. */
static uint32_t losses_of_text(const png_unknown_chunk *chunk)
{
    static const struct {
        const char *keyword;
        enum loss loss;
    } keywords[] = {{"Software", LOSS_NONE},
                    {"date:", LOSS_NONE},
                    {"XML:com.adobe.xmp", LOSS_XMP},
                    {"Raw profile type exif", LOSS_EXIF},
                    {"Raw profile type iptc", LOSS_IPTC},
                    {"Raw profile type ic", LOSS_PROFILE}};
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++)
        if (starts_with(chunk->data, chunk->size, keywords[i].keyword))
            return keywords[i].loss;
    return LOSS_TEXT;
}

static bool is_chunk(const png_unknown_chunk *chunk, const char *name, size_t least_size)
{
    return memcmp(chunk->name, name, 4) == 0 && chunk->size >= least_size;
}

static uint32_t losses_of_chunk(const png_unknown_chunk *chunk)
{
    const double metres_an_inch = 0.0254;
    if (is_chunk(chunk, "acTL", 0))
        return LOSS_FRAMES;
    if (is_chunk(chunk, "eXIf", 0))
        return LOSS_EXIF;
    if (is_chunk(chunk, "cICP", 2)) /* these two codes are sRGB's primaries and curve */
        return starts_with(chunk->data, chunk->size, "\x01\x0D") ? LOSS_NONE : LOSS_COLOUR_SPACE;
    if (is_chunk(chunk, "pHYs", 9))
        return losses_of_resolution(big_endian(chunk->data, 4) * metres_an_inch,
                                    big_endian(chunk->data + 4, 4) * metres_an_inch, chunk->data[8] != 0);
    if (is_chunk(chunk, "tEXt", 0) || is_chunk(chunk, "zTXt", 0) || is_chunk(chunk, "iTXt", 0))
        return losses_of_text(chunk);
    return LOSS_NONE;
}

static uint32_t losses_of_gamma(const png_unknown_chunk *chunk)
{
    if (is_chunk(chunk, "gAMA", 4))
        return llabs((long long)big_endian(chunk->data, 4) - SRGB_GAMMA) > GAMMA_TOLERANCE ? LOSS_GAMMA
                                                                                           : LOSS_NONE;
    if (!is_chunk(chunk, "cHRM", 32))
        return LOSS_NONE;
    float primaries[6]; /* they follow the white point */
    for (size_t i = 0; i < 6; i++)
        primaries[i] = (float)big_endian(chunk->data + 8 + 4 * i, 4) / ONE;
    return losses_of_primaries(primaries);
}

static int on_chunk(png_structp png, png_unknown_chunkp chunk)
{
    struct reading *reading = png_get_user_chunk_ptr(png);
    if (chunk->name[0] < 'a')
        png_chunk_error(png, "unknown critical chunk");
    reading->says_srgb |= is_chunk(chunk, "sRGB", 0);
    reading->gamma_losses |= losses_of_gamma(chunk);
    reading->raster->losses |= losses_of_chunk(chunk);
    return 1;
}

/* libpng interprets only the chunks that are kept. So it inflates no text, and a bad gamma costs no profile.
 */
static void configure(struct reading *reading)
{
    png_structp png = reading->png;
    png_set_read_fn(png, reading, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "iCCP\0sBIT", 2);
    png_set_read_user_chunk_fn(png, reading, on_chunk);
#ifdef PNG_SKIP_sRGB_CHECK_PROFILE
    (void)png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
#endif
}

/* Gives samples of 8 or 16 bits, with a transparent colour as alpha; or a palette's indexes. */
static bool read_pixels(struct reading *reading, bool has_palette)
{
    png_structp png = reading->png;
    png_infop info = reading->info;
    struct raster *raster = reading->raster;
    const uint32_t depth = png_get_bit_depth(png, info);
    const uint32_t stored = png_get_channels(png, info);
    const bool adds_alpha = !has_palette && png_get_valid(png, info, PNG_INFO_tRNS);
    if (!raster_describe(raster, png_get_image_width(png, info), png_get_image_height(png, info),
                         stored + adds_alpha, (j2kcuda_channel){.depth = depth < 8 ? 8 : depth}))
        return false;
    const uint64_t stored_bytes = (uint64_t)raster->width * raster->height * stored * depth / 8;
    if (!read_has_bytes(reading->input, reading->offset, stored_bytes / MOST_INFLATION) ||
        !raster_allocate(raster))
        return false;

    (has_palette ? png_set_packing : png_set_expand)(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const size_t row_bytes = raster->bytes / raster->height;
    if (png_get_rowbytes(png, info) != row_bytes)
        png_error(png, "its rows are not of the length that its header gives");
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < raster->height; y++)
            png_read_row(png, raster->pixels + y * row_bytes, NULL);
    png_read_end(png, info);
    raster_order_bytes(raster, true);
    return true;
}

/* libpng's own expansion would show an index beyond the palette as black. */
static bool apply_palette(const struct reading *reading)
{
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    int entries = 0;
    int alpha_count = 0;
    (void)png_get_PLTE(reading->png, reading->info, &colours, &entries);
    (void)png_get_tRNS(reading->png, reading->info, &alphas, &alpha_count, NULL);

    uint16_t table[PNG_MAX_PALETTE_LENGTH * MOST_CHANNELS];
    uint16_t *next = table;
    for (int i = 0; i < entries; i++) {
        *next++ = colours[i].red;
        *next++ = colours[i].green;
        *next++ = colours[i].blue;
        if (alpha_count > 0)
            *next++ = i < alpha_count ? alphas[i] : UINT8_MAX;
    }
    return raster_apply_palette(reading->raster, table, (uint32_t)entries, alpha_count > 0 ? 4 : 3, 8);
}

/* Whether each sample is just its top `depth` bits, scaled to the full range. */
static bool is_scaled_from(const struct raster *raster, uint32_t c, uint32_t depth)
{
    const uint32_t shift = raster->channels[c].depth - depth;
    const uint32_t from = (uint32_t)greatest_value(depth);
    const uint32_t to = (uint32_t)greatest_value(depth + shift);
    for (size_t i = c, count = raster_samples(raster); shift > 0 && i < count; i += raster->channel_count) {
        const uint32_t sample = raster_get(raster, i);
        if (((sample >> shift) * to + from / 2) / from != sample)
            return false;
    }
    return true;
}

/* Brings the channels down to `depths`, if that loses nothing in any. */
static void narrow(struct raster *raster, const uint8_t depths[MOST_CHANNELS])
{
    for (uint32_t c = 0; c < raster->channel_count; c++)
        if (depths[c] == 0 || depths[c] > raster->channels[c].depth || !is_scaled_from(raster, c, depths[c]))
            return;
    for (uint32_t c = 0; c < raster->channel_count; c++) {
        const uint32_t shift = raster->channels[c].depth - depths[c];
        for (size_t i = c, count = raster_samples(raster); shift > 0 && i < count; i += raster->channel_count)
            raster_put(raster, i, raster_get(raster, i) >> shift);
        raster->channels[c].depth = depths[c];
    }
}

/* To `depth`, from which libpng has scaled grey of less than 8 bits, and then to what sBIT says. */
static void restore_depths(const struct reading *reading, uint8_t depth)
{
    struct raster *raster = reading->raster;
    narrow(raster, (const uint8_t[MOST_CHANNELS]){depth, depth, depth, depth});
    png_color_8p bits = NULL;
    if (!png_get_sBIT(reading->png, reading->info, &bits))
        return;
    const uint8_t grey[MOST_CHANNELS] = {bits->gray, bits->alpha};
    const uint8_t colour[MOST_CHANNELS] = {bits->red, bits->green, bits->blue, bits->alpha};
    narrow(raster, raster->channel_count < 3 ? grey : colour);
}

static bool describe_colours(const struct reading *reading)
{
    struct raster *raster = reading->raster;
    raster_set_colours(raster, raster->channel_count < 3 ? J2KCUDA_COLOUR_GREY : J2KCUDA_COLOUR_SRGB);
    if (raster->channel_count > raster_colours(raster))
        raster->channels[raster->channel_count - 1].role = J2KCUDA_ROLE_OPACITY;

    png_charp name = NULL;
    int compression = 0;
    png_bytep profile = NULL;
    png_uint_32 length = 0;
    if (png_get_iCCP(reading->png, reading->info, &name, &compression, &profile, &length))
        return raster_set_profile(raster, profile, length);
    if (!reading->says_srgb)
        raster->losses |= reading->gamma_losses;
    return true;
}

static bool read_all(struct reading *reading)
{
    configure(reading);
    png_read_info(reading->png, reading->info);
    const bool has_palette = png_get_color_type(reading->png, reading->info) == PNG_COLOR_TYPE_PALETTE;
    const uint8_t depth = has_palette ? 8 : png_get_bit_depth(reading->png, reading->info);
    if (!read_pixels(reading, has_palette) || (has_palette && !apply_palette(reading)))
        return false;
    restore_depths(reading, depth);
    if (reading->offset < input_length(reading->input))
        reading->raster->losses |= LOSS_TRAILING_BYTES;
    return describe_colours(reading);
}

static bool read_or_jump(struct reading *reading)
{
    if (setjmp(png_jmpbuf(reading->png)))
        return false;
    return read_all(reading);
}

bool read_png(const struct input *input, struct raster *raster)
{
    struct reading reading = {.input = input, .raster = raster};
    reading.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reading, on_error, on_warning);
    reading.info = png_create_info_struct(reading.png);
    const bool ok = reading.info ? read_or_jump(&reading) : FAIL(input->path, "libpng could not start");
    png_destroy_read_struct(&reading.png, &reading.info, NULL);
    return ok;
}
