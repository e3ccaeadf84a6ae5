/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The first page of a TIFF file, through libtiff: what its samples are, and what they mean. */
#include "picture.h"
#include "readers.h"
#include "report.h"
#include "tiff_losses.h"
#include "tiff_pixels.h"

#include <stdlib.h>

enum {
    PHOTOMETRIC_MOSAIC = 32803,
    PHOTOMETRIC_CAMERA_RAW = 34892
};

static bool describe_samples(const struct tiff_input *file, struct raster *raster)
{
    uint32_t width = 0;
    uint32_t height = 0;
    uint32_t slices = 1;
    (void)TIFFGetField(file->tiff, TIFFTAG_IMAGEWIDTH, &width);
    (void)TIFFGetField(file->tiff, TIFFTAG_IMAGELENGTH, &height);
    (void)TIFFGetField(file->tiff, TIFFTAG_IMAGEDEPTH, &slices);
    const uint16_t format = tiff_input_short(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    const uint16_t compression = tiff_input_short(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    const TIFFCodec *codec = TIFFFindCODEC(compression);
    if (slices > 1)
        return FAIL(raster->name, "cannot encode a volume: the TIFF page has further slices");
    if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return FAIL(raster->name, "cannot encode complex samples");
    if (!TIFFIsCODECConfigured(compression))
        return FAIL(raster->name, "libtiff here cannot read compression %d (%s)", compression,
                    codec ? codec->name : "unknown to it");
    return raster_describe(raster, width, height, tiff_input_short(file, TIFFTAG_SAMPLESPERPIXEL, 1),
                           (j2kcuda_channel){.depth = tiff_input_short(file, TIFFTAG_BITSPERSAMPLE, 1),
                                             .is_signed = format == SAMPLEFORMAT_INT,
                                             .is_float = format == SAMPLEFORMAT_IEEEFP});
}

/* The last of the channels are the extra ones. */
static void mark_opacity(const struct tiff_input *file, struct raster *raster)
{
    uint16_t count = 0;
    const uint16_t *kinds = NULL;
    (void)TIFFGetField(file->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (uint32_t c = raster_colours(raster); c < raster->channel_count; c++) {
        const uint32_t from_end = raster->channel_count - c;
        const uint16_t kind = from_end <= count ? kinds[count - from_end] : EXTRASAMPLE_UNSPECIFIED;
        if (kind == EXTRASAMPLE_ASSOCALPHA)
            raster->channels[c].role = J2KCUDA_ROLE_PREMULTIPLIED_OPACITY;
        else if (kind == EXTRASAMPLE_UNASSALPHA)
            raster->channels[c].role = J2KCUDA_ROLE_OPACITY;
    }
}

static bool read_plain(struct tiff_input *file, j2kcuda_colour_space space, uint32_t colours,
                       struct raster *raster)
{
    if (raster->channel_count < colours)
        return FAIL(raster->name, "the TIFF file is damaged: it has fewer channels than colours");
    raster_set_colours(raster, space);
    mark_opacity(file, raster);
    return tiff_read_samples(file, raster);
}

/* `decode` writes 12 bits in 16 with such a maximum. It counts only where it would write the same again. */
static void apply_maximum(const struct tiff_input *file, struct raster *raster)
{
    const uint32_t maximum = tiff_input_short(file, TIFFTAG_MAXSAMPLEVALUE, 0);
    const uint32_t depth = (uint32_t)__builtin_popcount(maximum);
    const j2kcuda_channel *first = &raster->channels[0];
    if (depth == 0 || maximum != greatest_value(depth) || depth >= first->depth || first->is_signed ||
        8 * bytes_for_depth(depth) != first->depth ||
        losses_of_roles(raster->channels, raster->channel_count) || raster_greatest(raster) > maximum)
        return;
    for (uint32_t c = 0; c < raster->channel_count; c++)
        raster->channels[c].depth = depth;
}

static bool read_direct(struct tiff_input *file, j2kcuda_colour_space space, uint32_t colours,
                        struct raster *raster)
{
    if (!read_plain(file, space, colours, raster))
        return false;
    apply_maximum(file, raster);
    return true;
}

static bool read_inverted(struct tiff_input *file, struct raster *raster)
{
    const j2kcuda_channel *grey = &raster->channels[0];
    if (grey->is_float)
        return FAIL(raster->name, "cannot encode floats in which 0 is white");
    if (!read_plain(file, J2KCUDA_COLOUR_GREY, 1, raster))
        return false;
    const uint32_t flip = grey->is_signed ? UINT32_MAX : (uint32_t)greatest_value(grey->depth);
    for (size_t i = 0, count = raster_samples(raster); i < count; i += raster->channel_count)
        raster_put(raster, i, raster_get(raster, i) ^ flip);
    return true;
}

/* A palette has 16 bits, which writers make from 8 in one of three ways. Returns the depth that is left. */
static uint32_t narrow_palette(uint16_t *table, size_t count)
{
    static const uint16_t factors[] = {1, 256, 257};
    for (size_t f = 0; f < sizeof factors / sizeof *factors; f++) {
        size_t fitting = 0;
        while (fitting < count && table[fitting] % factors[f] == 0 &&
               table[fitting] / factors[f] <= UINT8_MAX)
            fitting++;
        if (fitting < count)
            continue;
        for (size_t i = 0; i < count; i++)
            table[i] /= factors[f];
        return 8;
    }
    return 16;
}

static bool read_indexed(struct tiff_input *file, struct raster *raster)
{
    const uint16_t *columns[3];
    if (raster->channels[0].is_signed)
        return FAIL(raster->name, "cannot encode a palette with signed or floating-point indexes");
    if (!TIFFGetField(file->tiff, TIFFTAG_COLORMAP, &columns[0], &columns[1], &columns[2]))
        return FAIL(raster->name, "the TIFF file is damaged: its palette is missing");
    const uint32_t entries = UINT32_C(1) << raster->channels[0].depth;
    uint16_t *table = allocate(raster->name, entries, 3 * sizeof *table);
    for (size_t i = 0; table && i < 3 * entries; i++)
        table[i] = columns[i % 3][i / 3];
    const bool ok = table && tiff_read_samples(file, raster) &&
                    raster_apply_palette(raster, table, entries, 3, narrow_palette(table, 3 * entries));
    free(table);
    if (!ok)
        return false;
    raster_set_colours(raster, J2KCUDA_COLOUR_SRGB);
    mark_opacity(file, raster);
    return true;
}

/* JPEG's own conversion gives what every viewer shows. Other YCbCr has its own ranges and weights. */
static bool read_ycbcr(struct tiff_input *file, struct raster *raster)
{
    if (tiff_input_short(file, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
        tiff_input_short(file, TIFFTAG_PLANARCONFIG, 0) != PLANARCONFIG_SEPARATE)
        return tiff_input_succeeded(file,
                                    TIFFSetField(file->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)) &&
               read_plain(file, J2KCUDA_COLOUR_SRGB, 3, raster);
    if (raster->channel_count != 3 || raster->channels[0].depth != 8 || raster->channels[0].is_signed)
        return FAIL(raster->name, "cannot encode YCbCr that is not three unsigned channels of 8 bits");
    raster->colour_space = J2KCUDA_COLOUR_SRGB;
    raster->losses |= LOSS_YCBCR;
    return tiff_read_as_rgb(file, raster);
}

static bool read_pixels(struct tiff_input *file, struct raster *raster)
{
    const uint16_t photometric = tiff_input_short(
        file, TIFFTAG_PHOTOMETRIC, raster->channel_count < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
        return read_inverted(file, raster);
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MASK:
        return read_direct(file, J2KCUDA_COLOUR_GREY, 1, raster);
    case PHOTOMETRIC_RGB:
        return read_direct(file, J2KCUDA_COLOUR_SRGB, 3, raster);
    case PHOTOMETRIC_PALETTE:
        return read_indexed(file, raster);
    case PHOTOMETRIC_SEPARATED:
        if (tiff_input_short(file, TIFFTAG_INKSET, INKSET_CMYK) != INKSET_CMYK || raster->channel_count < 4)
            return FAIL(raster->name, "cannot encode inks other than CMYK");
        return read_direct(file, J2KCUDA_COLOUR_CMYK, 4, raster);
    case PHOTOMETRIC_YCBCR:
        return read_ycbcr(file, raster);
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
        return FAIL(raster->name, "cannot encode the colour space CIELab");
    case PHOTOMETRIC_MOSAIC:
    case PHOTOMETRIC_CAMERA_RAW:
        return FAIL(raster->name, "cannot encode a camera's raw data");
    default:
        return FAIL(raster->name, "cannot encode the colour space of photometric interpretation %d",
                    photometric);
    }
}

static bool read_page(struct tiff_input *file, struct raster *raster)
{
    if (!describe_samples(file, raster) || !read_pixels(file, raster))
        return false;
    uint32_t length = 0;
    const uint8_t *profile = NULL;
    const bool has_profile = TIFFGetField(file->tiff, TIFFTAG_ICCPROFILE, &length, &profile) && profile;
    raster->losses |= tiff_losses(file, has_profile);
    return !has_profile || raster_set_profile(raster, profile, length);
}

bool read_tiff(const struct input *input, struct raster *raster)
{
    struct tiff_input file;
    const bool ok = tiff_input_open(&file, input) && read_page(&file, raster);
    tiff_input_close(&file);
    return ok;
}
