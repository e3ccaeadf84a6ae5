/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "format.h"
#include "icc.h"
#include "report.h"

#include <inttypes.h>
#include <png.h>

/* Several times faster than zlib's default, for files about a tenth larger. */
enum {
    COMPRESSION_LEVEL = 2
};

/* libpng refuses to read a profile that deflates to very few bytes, so those up to this size are stored. */
enum {
    STORED_PROFILE_BYTES = 1024
};

static bool accepts_png_samples(const struct picture *picture)
{
    return format_accepts_integers(picture, "PNG");
}

static bool accepts_png_shape(const struct picture *picture)
{
    const j2kcuda_shape *shape = &picture->shape;
    if (shape->channel_count > picture_colours(picture) + 1)
        return FAIL(picture->name, "PNG cannot hold these %" PRIu32 " channels; use --channels, or tiff",
                    shape->channel_count);
    if (shape->width > PNG_UINT_31_MAX || shape->height > PNG_UINT_31_MAX)
        return FAIL(picture->name, "the picture is too large for PNG");
    return true;
}

static void on_warning(png_structp png, png_const_charp message)
{
    const struct output *output = png_get_error_ptr(png);
    report(output->name, "libpng: %s", message);
}

static void on_error(png_structp png, png_const_charp message)
{
    on_warning(png, message);
    png_longjmp(png, 1);
}

static void on_write(png_structp png, png_bytep bytes, size_t count)
{
    if (!output_write(png_get_io_ptr(png), bytes, count))
        png_longjmp(png, 1);
}

static void on_flush(png_structp png)
{
    (void)png;
}

static void describe(png_structp png, png_infop info, const struct picture *picture, uint32_t depth)
{
    const j2kcuda_channel *channels = picture->channels;
    const bool colour = picture_colours(picture) == 3;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, picture->shape.width, picture->shape.height, (int)depth,
                 (colour ? PNG_COLOR_MASK_COLOR : 0) |
                     (picture_has_alpha(picture) ? PNG_COLOR_MASK_ALPHA : 0),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);

    const png_color_8 significant = {.gray = (png_byte)channels[0].depth,
                                     .red = (png_byte)channels[0].depth,
                                     .green = (png_byte)channels[colour ? 1 : 0].depth,
                                     .blue = (png_byte)channels[colour ? 2 : 0].depth,
                                     .alpha = (png_byte)channels[picture->shape.channel_count - 1].depth};
    png_set_sBIT(png, info, &significant);
}

static void add_profile(png_structp png, png_infop info, const struct picture *picture)
{
    const uint8_t *profile = picture->info.icc_profile;
    const size_t length = picture->info.icc_profile_length;
    if (icc_lacks_padding(profile, length)) {
        report(picture->name, "warning: the ICC profile's length is not valid in PNG, so it is dropped");
        return;
    }
    if (length <= STORED_PROFILE_BYTES)
        png_set_text_compression_level(png, 0);
    /* Whatever else libpng dislikes in it then costs a warning, and not the picture. */
    png_set_benign_errors(png, 1);
    png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile, (png_uint_32)length);
}

static bool encode(png_structp png, png_infop info, struct rows *rows, struct output *output)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, output, on_write, on_flush);
    png_set_compression_level(png, COMPRESSION_LEVEL);
    describe(png, info, rows->picture, rows->encoding.depth);
    if (rows->picture->info.icc_profile)
        add_profile(png, info, rows->picture);
    png_write_info(png, info);
    for (uint32_t y = 0; y < rows->picture->shape.height; y++)
        png_write_row(png, rows_encode(rows, y * rows->samples));
    png_write_end(png, info);
    return true;
}

static bool write_png(const struct picture *picture, const char *path, struct output *output)
{
    if (!output_next(output, path))
        return false;
    const struct row_encoding encoding = {.depth = picture_greatest_depth(picture) <= 8 ? 8 : 16,
                                          .full_range = true,
                                          .straight_alpha = true,
                                          .big_endian = true};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, output, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    struct rows rows;
    const bool ok =
        rows_open(&rows, picture, (size_t)picture->shape.width * picture->shape.channel_count, encoding) &&
        (info ? encode(png, info, &rows, output) : FAIL(path, "libpng could not start"));
    rows_close(&rows);
    png_destroy_write_struct(&png, &info);
    return ok;
}

const struct format format_png = {.name = "png",
                                  .kind = FORMAT_PICTURE,
                                  .guesses_alpha = true,
                                  .accepts_shape = accepts_png_shape,
                                  .accepts_samples = accepts_png_samples,
                                  .write = write_png};
