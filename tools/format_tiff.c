/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "format.h"
#include "report.h"

#include <errno.h>
#include <stdlib.h>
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

static bool is_opacity(const j2kcuda_channel *channel)
{
    return channel->role == J2KCUDA_ROLE_OPACITY || channel->role == J2KCUDA_ROLE_PREMULTIPLIED_OPACITY;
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

/* Values are kept unless a viewer could then not relate the channels to each other, or to full opacity. */
static bool keeps_values(const struct picture *picture)
{
    for (uint32_t c = 0; c < picture->shape.channel_count; c++)
        if (is_opacity(&picture->channels[c]) && !picture->channels[c].is_float)
            return false;
    return channels_are_alike(picture);
}

static bool accepts_tiff(const struct picture *picture)
{
    const uint32_t depth = picture_greatest_depth(picture);
    if (picture->shape.channel_count > UINT16_MAX)
        return FAIL(picture->name, "TIFF cannot hold so many channels");
    if (picture_float_channels(picture) > 0 && (!channels_are_alike(picture) || (depth != 16 && depth != 32)))
        return FAIL(picture->name, "TIFF needs all channels to be half floats, floats or integers; use "
                                   "--channels, or pgx");
    return true;
}

static bool describe_samples(TIFF *tiff, const struct picture *picture, const struct row_encoding *encoding)
{
    const j2kcuda_channel *channel = &picture->channels[0];
    int format = SAMPLEFORMAT_UINT;
    if (channel->is_float)
        format = SAMPLEFORMAT_IEEEFP;
    else if (channel->is_signed && !encoding->stretch)
        format = SAMPLEFORMAT_INT;
    const bool narrow = format == SAMPLEFORMAT_UINT && !encoding->stretch &&
                        channel->depth < encoding->depth && encoding->depth <= 16;
    return TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, (int)picture->shape.channel_count) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)encoding->depth) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, format) &&
           (!narrow || TIFFSetField(tiff, TIFFTAG_MAXSAMPLEVALUE, (1 << channel->depth) - 1));
}

static bool describe_extra_channels(TIFF *tiff, const struct picture *picture, uint32_t colours)
{
    const uint32_t count = picture->shape.channel_count - colours;
    if (count == 0)
        return true;
    uint16_t *kinds = allocate(picture->name, count, sizeof *kinds);
    if (!kinds)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const j2kcuda_channel *channel = &picture->channels[colours + i];
        if (is_opacity(channel))
            kinds[i] =
                channel->role == J2KCUDA_ROLE_OPACITY ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_ASSOCALPHA;
    }
    const bool ok = TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, (int)count, kinds);
    free(kinds);
    return ok;
}

static bool describe_colour(TIFF *tiff, const struct picture *picture)
{
    static const int photometric[] = {
        [1] = PHOTOMETRIC_MINISBLACK, [3] = PHOTOMETRIC_RGB, [4] = PHOTOMETRIC_SEPARATED};
    const j2kcuda_info *info = &picture->info;
    const uint32_t colours = picture_colours(picture);
    const bool profile = info->icc_profile && !picture->rearranged && info->icc_profile_length <= INT32_MAX;
    return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric[colours]) &&
           describe_extra_channels(tiff, picture, colours) &&
           (!profile ||
            TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)info->icc_profile_length, info->icc_profile));
}

static bool encode(TIFF *tiff, struct rows *rows)
{
    const struct picture *picture = rows->picture;
    bool ok = TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, picture->shape.width) &&
              TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, picture->shape.height) &&
              TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
              describe_samples(tiff, picture, &rows->encoding) && describe_colour(tiff, picture) &&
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
    const struct row_encoding encoding = {.depth =
                                              8 * (uint32_t)bytes_for_depth(picture_greatest_depth(picture)),
                                          .stretch = !keeps_values(picture)};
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

const struct format format_tiff = {
    .name = "tiff", .kind = FORMAT_PICTURE, .accepts = accepts_tiff, .write = write_tiff};
