/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "cms.h"

#include "cinema.h"
#include "lab.h"
#include "levels.h"
#include "report.h"

#include <lcms2.h>
#include <math.h>
#include <stdlib.h>

enum {
    INKS = 4,
    PERCENT = 100,
    PROFILE_DATE_OFFSET = 24
};

struct cms {
    cmsHTRANSFORM transform;

    /* For CIELab. */
    struct lab_axis axes[LAB_AXES];
    cmsCIEXYZ white;
    cmsCIEXYZ adapted[3]; /* X, Y and Z of 1, taken from that white to D50 */
};

/* Closes `source`, which may be NULL. */
static struct cms *open_transform(cmsHPROFILE source, uint32_t from, uint32_t to, uint32_t intent)
{
    cmsHPROFILE srgb = cmsCreate_sRGBProfile();
    struct cms *cms = source && srgb ? calloc(1, sizeof *cms) : NULL;
    if (cms)
        cms->transform = cmsCreateTransform(source, from, srgb, to, intent, 0);
    (void)cmsCloseProfile(source);
    (void)cmsCloseProfile(srgb);
    if (cms && cms->transform)
        return cms;
    free(cms);
    return NULL;
}

/* With 16-bit results the whole conversion becomes one table, which is several times faster. */
static struct cms *open_cmyk(const struct picture *picture)
{
    const j2kcuda_info *info = &picture->info;
    return open_transform(cmsOpenProfileFromMem(info->icc_profile, (uint32_t)info->icc_profile_length),
                          TYPE_CMYK_DBL, TYPE_RGB_16, INTENT_PERCEPTUAL);
}

/* It goes by XYZ, since a Lab profile takes every white for D50. */
static struct cms *open_lab(const struct picture *picture)
{
    static const cmsCIEXYZ units[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    struct cms *cms =
        open_transform(cmsCreateXYZProfile(), TYPE_XYZ_DBL, TYPE_RGB_DBL, INTENT_RELATIVE_COLORIMETRIC);
    if (!cms)
        return NULL;
    const struct chromaticity white = lab_white(picture);
    cmsxyY2XYZ(&cms->white, &(cmsCIExyY){white.x, white.y, 1});
    for (uint32_t i = 0; i < LAB_AXES; i++) {
        cms->axes[i] = lab_axis(picture, i);
        (void)cmsAdaptToIlluminant(&cms->adapted[i], &cms->white, cmsD50_XYZ(), &units[i]);
    }
    return cms;
}

static void convert_cmyk(void *user, double *levels)
{
    const struct cms *cms = user;
    double inks[INKS];
    uint16_t rgb[3];
    for (size_t i = 0; i < INKS; i++)
        inks[i] = PERCENT * level_clipped(levels[i]);
    cmsDoTransform(cms->transform, inks, rgb, 1);
    for (size_t i = 0; i < 3; i++)
        levels[i] = (double)rgb[i] / UINT16_MAX;
}

static void convert_lab(void *user, double *levels)
{
    const struct cms *cms = user;
    for (size_t i = 0; i < LAB_AXES; i++)
        levels[i] = cms->axes[i].lowest + cms->axes[i].range * level_clipped(levels[i]);
    cmsCIEXYZ own;
    cmsLab2XYZ(&cms->white, &own, &(cmsCIELab){levels[0], levels[1], levels[2]});
    const cmsCIEXYZ *unit = cms->adapted;
    const cmsCIEXYZ adapted = {own.X * unit[0].X + own.Y * unit[1].X + own.Z * unit[2].X,
                               own.X * unit[0].Y + own.Y * unit[1].Y + own.Z * unit[2].Y,
                               own.X * unit[0].Z + own.Y * unit[1].Z + own.Z * unit[2].Z};
    cmsDoTransform(cms->transform, &adapted, levels, 1);
}

static bool redraw_and_close(struct picture *picture, uint32_t depth, pixel_function *convert,
                             struct cms *cms)
{
    const bool ok = levels_redraw(picture, J2KCUDA_MODEL_RGB, depth, convert, cms);
    cmsDeleteTransform(cms->transform);
    free(cms);
    return ok;
}

bool cms_convert_cmyk(struct picture *picture, uint32_t depth)
{
    struct cms *cms = open_cmyk(picture);
    if (!cms)
        report(picture->name, "warning: the ICC profile does not tell the inks' colours, so it is not used");
    return !cms || redraw_and_close(picture, depth, convert_cmyk, cms);
}

bool cms_convert_lab(struct picture *picture, uint32_t depth)
{
    struct cms *cms = open_lab(picture);
    return cms ? redraw_and_close(picture, depth, convert_lab, cms)
               : FAIL(picture->name, "Little CMS could not start");
}

/* An RGB profile whose primaries are X, Y and Z. Its white is sRGB's, so that no adaptation comes between. */
static cmsHPROFILE make_cinema_profile(double peak)
{
    static const cmsCIExyY d65 = {0.3127, 0.3290, 1};
    static const cmsCIExyYTRIPLE primaries = {{1, 0, 1}, {0, 1, 1}, {0, 0, 1}};
    const double white[] = {d65.x / d65.y, 1, (1 - d65.x - d65.y) / d65.y};
    cmsToneCurve *curves[3];
    /* Type 2 is (a * level + b)^gamma. Each curve reaches 1 at the white. */
    for (size_t i = 0; i < 3; i++)
        curves[i] = cmsBuildParametricToneCurve(
            NULL, 2, (const double[]){CINEMA_GAMMA, pow(CINEMA_PEAK / white[i], 1 / CINEMA_GAMMA) / peak, 0});
    cmsHPROFILE profile =
        curves[0] && curves[1] && curves[2] ? cmsCreateRGBProfile(&d65, &primaries, curves) : NULL;
    cmsFreeToneCurveTriple(curves);
    return profile;
}

static bool name_profile(cmsHPROFILE profile, const char *name)
{
    cmsMLU *text = cmsMLUalloc(NULL, 1);
    const bool ok = text && cmsMLUsetASCII(text, "en", "US", name) &&
                    cmsWriteTag(profile, cmsSigProfileDescriptionTag, text);
    cmsMLUfree(text);
    return ok;
}

uint8_t *cms_cinema_profile(double peak, uint32_t *length)
{
    /* In place of the time, so that the same input always gives the same file: 1 January 2000. */
    static const uint8_t date[12] = {0x07, 0xD0, 0, 1, 0, 1};
    cmsHPROFILE profile = make_cinema_profile(peak);
    const bool is_measured =
        profile && name_profile(profile, CINEMA_NAME) && cmsSaveProfileToMem(profile, NULL, length);
    uint8_t *bytes = is_measured ? malloc(*length) : NULL;
    const bool ok = bytes && cmsSaveProfileToMem(profile, bytes, length);
    (void)cmsCloseProfile(profile);
    if (!ok) {
        free(bytes);
        return NULL;
    }
    memcpy(bytes + PROFILE_DATE_OFFSET, date, sizeof date);
    return bytes;
}
