/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "tiff_colour.h"

#include "cinema.h"
#include "cms.h"
#include "config.h"
#include "lab.h"
#include "report.h"

#include <stdlib.h>

/* The level in the TIFF of the highest sample that a channel can have. */
static double peak_level(const j2kcuda_channel *channel, const struct row_encoding *encoding)
{
    if (encoding->full_range || channel->is_float)
        return 1;
    return (double)greatest_value(channel->depth) / (double)greatest_value(encoding->depth);
}

static bool describe_extra_channels(TIFF *tiff, const struct picture *picture,
                                    const struct row_encoding *encoding)
{
    const uint32_t colours = picture_colours(picture);
    const uint32_t count = picture->shape.channel_count - colours;
    if (count == 0)
        return true;
    uint16_t *kinds = allocate(picture->name, count, sizeof *kinds);
    if (!kinds)
        return false;
    /* Opacity that cannot reach 1 would make the picture transparent. */
    for (uint32_t i = 0; i < count; i++) {
        const j2kcuda_channel *channel = &picture->channels[colours + i];
        if (channel_is_opacity(channel) && peak_level(channel, encoding) == 1)
            kinds[i] =
                channel->role == J2KCUDA_ROLE_OPACITY ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_ASSOCALPHA;
    }
    const bool ok = TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, (int)count, kinds);
    free(kinds);
    return ok;
}

/* More programs read the ICC's encoding. The ITU's takes any other, with each axis's ends in the Decode tag.
 */
static bool describe_lab(TIFF *tiff, const struct picture *picture, const struct row_encoding *encoding)
{
    static const float icc_ends[2 * LAB_AXES] = {0, 100, -128, 127, -128, 127};
    float ends[2 * LAB_AXES];
    bool is_icc = encoding->depth == 8;
    for (uint32_t c = 0; c < LAB_AXES; c++) {
        const struct lab_axis axis = lab_axis(picture, c);
        ends[2 * c] = (float)axis.lowest;
        ends[2 * c + 1] = (float)(axis.lowest + axis.range / peak_level(&picture->channels[c], encoding));
        is_icc &= ends[2 * c] == icc_ends[2 * c] && ends[2 * c + 1] == icc_ends[2 * c + 1];
    }
    const struct chromaticity white = lab_white(picture);
    return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, is_icc ? PHOTOMETRIC_ICCLAB : PHOTOMETRIC_ITULAB) &&
           TIFFSetField(tiff, TIFFTAG_WHITEPOINT, (const float[]){(float)white.x, (float)white.y}) &&
           (is_icc || TIFFSetField(tiff, TIFFTAG_DECODE, 2 * LAB_AXES, ends));
}

static bool add_cinema_profile(TIFF *tiff, const struct picture *picture, double peak)
{
#ifdef HAVE_LCMS
    uint32_t length = 0;
    uint8_t *profile = cms_cinema_profile(peak, &length);
    const bool ok = profile ? TIFFSetField(tiff, TIFFTAG_ICCPROFILE, length, profile)
                            : FAIL(picture->name, "Little CMS could not start");
    free(profile);
    return ok;
#else
    (void)tiff;
    (void)peak;
    report(picture->name,
           "warning: this build has no Little CMS to make a profile, so viewers will take X'Y'Z' for RGB");
    return true;
#endif
}

/* TIFF has no name for X'Y'Z', so it is RGB whose primaries are X, Y and Z. */
static bool describe_cinema(TIFF *tiff, const struct picture *picture, const struct row_encoding *encoding)
{
    static const float primaries[] = {1, 0, 0, 1, 0, 0};
    static const float white[] = {1.0F / 3, 1.0F / 3};
    return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB) &&
           TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, CINEMA_NAME) &&
           TIFFSetField(tiff, TIFFTAG_PRIMARYCHROMATICITIES, primaries) &&
           TIFFSetField(tiff, TIFFTAG_WHITEPOINT, white) &&
           add_cinema_profile(tiff, picture, peak_level(&picture->channels[0], encoding));
}

static bool describe_model(TIFF *tiff, const struct picture *picture, const struct row_encoding *encoding)
{
    switch (picture->model) {
    case J2KCUDA_MODEL_GREY:
        return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    case J2KCUDA_MODEL_CMYK:
        return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_SEPARATED);
    case J2KCUDA_MODEL_CIELAB:
        return describe_lab(tiff, picture, encoding);
    case J2KCUDA_MODEL_CINEMA_XYZ:
        return describe_cinema(tiff, picture, encoding);
    default:
        return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
    }
}

bool tiff_describe_colour(TIFF *tiff, const struct picture *picture, const struct row_encoding *encoding)
{
    const j2kcuda_info *info = &picture->info;
    return describe_model(tiff, picture, encoding) && describe_extra_channels(tiff, picture, encoding) &&
           (!info->icc_profile ||
            TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)info->icc_profile_length, info->icc_profile));
}
