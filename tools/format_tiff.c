/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "format.h"
#include "report.h"
#include "tiff_colour.h"

#include <errno.h>
#include <tiffio.h>

/* Classic TIFF has 32-bit offsets. This leaves room for the strip tables. */
#define LARGEST_CLASSIC_BYTES UINT64_C(4000000000)

/* libtiff's handler is global and gets no pointer of ours. Only the first complaint tells the cause. */
static char first_complaint[256];

static void on_error(const char *module, const char *format, va_list arguments)
{
    (void)module;
    if (first_complaint[0])
        return;
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO)
        (void)snprintf(first_complaint, sizeof first_complaint, "%s", strerror(errno));
    else
        (void)vsnprintf(first_complaint, sizeof first_complaint, format, arguments);
}

static bool channels_are_alike(const struct picture *picture)
{
    const j2kcuda_channel *channels = picture->channels;
    for (uint32_t c = 1; c < picture->shape.channel_count; c++)
        if (channels[c].depth != channels[0].depth || channels[c].is_signed != channels[0].is_signed ||
            channels[c].is_float != channels[0].is_float)
            return false;
    return true;
}

static bool has_32_bit_integers(const struct picture *picture, bool is_signed)
{
    for (uint32_t c = 0; c < picture->shape.channel_count; c++) {
        const j2kcuda_channel *channel = &picture->channels[c];
        if (channel->depth == 32 && !channel->is_float && channel->is_signed == is_signed)
            return true;
    }
    return false;
}

/*
 * Values are kept unless a viewer could then not relate the channels to each other, or to full opacity.
 * Floats and 32-bit integers are data, and always kept; unsigned ones have the full range as they are.
 */
static bool keeps_values(const struct picture *picture)
{
    if (picture_float_channels(picture) > 0 || has_32_bit_integers(picture, true))
        return true;
    for (uint32_t c = 0; c < picture->shape.channel_count; c++)
        if (channel_is_opacity(&picture->channels[c]))
            return false;
    /* The labels for CIELab are of unsigned samples. */
    return channels_are_alike(picture) &&
           !(picture->model == J2KCUDA_MODEL_CIELAB && picture->channels[0].is_signed);
}

static bool accepts_tiff_samples(const struct picture *picture)
{
    const uint32_t floats = picture_float_channels(picture);
    if (floats > 0 && floats < picture->shape.channel_count)
        return FAIL(picture->name, "TIFF cannot mix floats and integers; use --channels, or pgx");
    if (has_32_bit_integers(picture, true) && has_32_bit_integers(picture, false))
        return FAIL(picture->name,
                    "TIFF cannot mix signed and unsigned 32-bit samples; use --channels, or pgx");
    return true;
}

static bool keeps_every_model(const struct picture *picture)
{
    (void)picture;
    return true;
}

static int sample_format(const struct picture *picture, const struct row_encoding *encoding)
{
    if (picture->channels[0].is_float)
        return SAMPLEFORMAT_IEEEFP;
    const bool is_signed = picture->channels[0].is_signed || has_32_bit_integers(picture, true);
    return is_signed && !encoding->full_range ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

static bool describe_samples(TIFF *tiff, const struct picture *picture, const struct row_encoding *encoding)
{
    const uint32_t depth = picture->channels[0].depth;
    const int format = sample_format(picture, encoding);
    const bool narrow = format == SAMPLEFORMAT_UINT && !encoding->full_range && depth < encoding->depth &&
                        encoding->depth <= 16;
    return TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, (int)picture->shape.channel_count) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)encoding->depth) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, format) &&
           (!narrow || TIFFSetField(tiff, TIFFTAG_MAXSAMPLEVALUE, (1 << depth) - 1));
}

static bool encode(TIFF *tiff, struct rows *rows)
{
    const struct picture *picture = rows->picture;
    bool ok = TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, picture->shape.width) &&
              TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, picture->shape.height) &&
              TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
              describe_samples(tiff, picture, &rows->encoding) &&
              tiff_describe_colour(tiff, picture, &rows->encoding) &&
              TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
    for (uint32_t y = 0; ok && y < picture->shape.height; y++)
        ok = TIFFWriteScanline(tiff, rows_encode(rows, y * rows->samples), y, 0) == 1;
    return ok && TIFFFlush(tiff);
}

static bool write_tiff(const struct picture *picture, const char *path, struct output *output)
{
    if (!output_next_seekable(output, path))
        return false;

    errno = 0;
    first_complaint[0] = '\0';
    (void)TIFFSetErrorHandler(on_error);
    const uint32_t depth = 8 * (uint32_t)bytes_for_depth(picture_greatest_depth(picture));
    const struct row_encoding encoding = {.depth = depth,
                                          .full_range = !keeps_values(picture),
                                          .widens_halves =
                                              picture_float_channels(picture) > 0 && depth == 32};
    TIFF *tiff =
        TIFFFdOpen(fileno(output->stream), "TIFF", picture->shape.bytes > LARGEST_CLASSIC_BYTES ? "w8" : "w");
    struct rows rows;
    const bool ok =
        rows_open(&rows, picture, (size_t)picture->shape.width * picture->shape.channel_count, encoding) &&
        tiff && encode(tiff, &rows);
    rows_close(&rows);
    if (tiff)
        TIFFCleanup(tiff); /* unlike TIFFClose, leaves the file open for its owner */
    return first_complaint[0] ? FAIL(output->name, "cannot write: %s", first_complaint) : ok;
}

const struct format format_tiff = {.name = "tiff",
                                   .kind = FORMAT_PICTURE,
                                   .accepts_samples = accepts_tiff_samples,
                                   .keeps_model = keeps_every_model,
                                   .write = write_tiff};
