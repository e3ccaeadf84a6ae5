/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "tiff_losses.h"

#include "losses.h"

/* Those that not every libtiff has a name for. */
enum {
    TAG_MODEL_PIXEL_SCALE = 33550,
    TAG_MODEL_TIE_POINTS = 33922,
    TAG_MODEL_TRANSFORMATION = 34264,
    TAG_GEO_KEYS = 34735,
    TAG_PHOTOSHOP_LAYERS = 37724,
    TAG_GDAL_METADATA = 42112,
    TAG_GDAL_NO_DATA = 42113,
    TAG_RATIONAL_POLYNOMIALS = 50844
};

static uint32_t losses_of_tag(uint32_t tag)
{
    switch (tag) {
    case TAG_MODEL_PIXEL_SCALE:
    case TAG_MODEL_TIE_POINTS:
    case TAG_MODEL_TRANSFORMATION:
    case TAG_GEO_KEYS:
    case TAG_RATIONAL_POLYNOMIALS:
        return LOSS_GEOREFERENCING;
    case TAG_GDAL_NO_DATA:
        return LOSS_NO_DATA;
    case TIFFTAG_EXIFIFD:
    case TIFFTAG_GPSIFD:
        return LOSS_EXIF;
    case TIFFTAG_XMLPACKET:
        return LOSS_XMP;
    case TIFFTAG_RICHTIFFIPTC:
        return LOSS_IPTC;
    case TIFFTAG_PHOTOSHOP:
    case TAG_PHOTOSHOP_LAYERS:
        return LOSS_PHOTOSHOP;
    case TIFFTAG_ARTIST:
    case TIFFTAG_COPYRIGHT:
    case TAG_GDAL_METADATA:
        return LOSS_TEXT;
    default:
        return LOSS_NONE;
    }
}

/* tifffile repeats the size there. ImageJ counts a stack's pictures there, and may give them no pages. */
static uint32_t losses_of_description(TIFF *tiff)
{
    static const char shape[] = "{\"shape\":";
    const char *text = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) || !text || !*text)
        return LOSS_NONE;
    if (strncmp(text, shape, strlen(shape)) == 0 && !strchr(text + strlen(shape), ':'))
        return LOSS_NONE;
    const char *images = strstr(text, "\nimages=");
    return images && !strstr(images, "\nimages=1\n") ? LOSS_TEXT | LOSS_PAGES : LOSS_TEXT;
}

static uint32_t losses_of_size(const struct tiff_input *file)
{
    float across = 0;
    float down = 0;
    if (!TIFFGetField(file->tiff, TIFFTAG_XRESOLUTION, &across) ||
        !TIFFGetField(file->tiff, TIFFTAG_YRESOLUTION, &down))
        return LOSS_NONE;
    const uint16_t unit = tiff_input_short(file, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    const double scale = unit == RESUNIT_CENTIMETER ? 2.54 : 1;
    return losses_of_resolution(across * scale, down * scale, unit != RESUNIT_NONE);
}

static uint32_t losses_of_gamma(TIFF *tiff)
{
    const uint16_t *curves[3];
    const float *primaries = NULL;
    if (TIFFGetField(tiff, TIFFTAG_TRANSFERFUNCTION, &curves[0], &curves[1], &curves[2]))
        return LOSS_GAMMA;
    return TIFFGetField(tiff, TIFFTAG_PRIMARYCHROMATICITIES, &primaries) ? losses_of_primaries(primaries)
                                                                         : LOSS_NONE;
}

uint32_t tiff_losses(const struct tiff_input *file, bool has_profile)
{
    TIFF *tiff = file->tiff;
    uint32_t losses = losses_of_description(tiff) | losses_of_size(file);
    for (int i = 0; i < TIFFGetTagListCount(tiff); i++)
        losses |= losses_of_tag(TIFFGetTagListEntry(tiff, i));
    uint16_t child_count = 0;
    const uint64_t *children = NULL;
    if (!TIFFLastDirectory(tiff) || TIFFGetField(tiff, TIFFTAG_SUBIFD, &child_count, &children))
        losses |= LOSS_PAGES;
    if (tiff_input_short(file, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT)
        losses |= LOSS_ORIENTATION;
    return has_profile ? losses : losses | losses_of_gamma(tiff);
}
