/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "srgb.h"

#include "cinema.h"
#include "cms.h"
#include "config.h"
#include "levels.h"
#include "report.h"

#include <math.h>

enum {
    LEAST_DEPTH = 8,
    GREATEST_DEPTH = 16
};

/* Ideal inks, for want of a profile. */
static void convert_cmyk(void *user, double *levels)
{
    (void)user;
    for (size_t i = 0; i < 3; i++)
        levels[i] = (1 - level_clipped(levels[i])) * (1 - level_clipped(levels[3]));
}

/* sRGB's transfer curve. */
static double encode_srgb(double linear)
{
    return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

/* There is no change of white: a frame keeps the tint that it has on the screen. */
static void convert_cinema(void *user, double *levels)
{
    static const double matrix[3][3] = {{3.2404542, -1.5371385, -0.4985314},
                                        {-0.9692660, 1.8760108, 0.0415560},
                                        {0.0556434, -0.2040259, 1.0572252}};
    (void)user;
    double xyz[3];
    for (size_t i = 0; i < 3; i++)
        xyz[i] = CINEMA_PEAK * pow(level_clipped(levels[i]), CINEMA_GAMMA);
    for (size_t i = 0; i < 3; i++)
        levels[i] = encode_srgb(matrix[i][0] * xyz[0] + matrix[i][1] * xyz[1] + matrix[i][2] * xyz[2]);
}

static bool convert_with_cms(struct picture *picture, uint32_t depth)
{
    const bool is_lab = picture->model == J2KCUDA_MODEL_CIELAB;
#ifdef HAVE_LCMS
    return (is_lab ? cms_convert_lab : cms_convert_cmyk)(picture, depth);
#else
    (void)depth;
    return FAIL(picture->name,
                "this build cannot show %s: it was configured without Little CMS; tiff keeps the samples",
                is_lab ? "CIELab" : "CMYK with an ICC profile");
#endif
}

static uint32_t converted_depth(const struct picture *picture)
{
    const uint32_t depth = picture_greatest_depth(picture);
    if (depth < LEAST_DEPTH)
        return LEAST_DEPTH;
    return depth < GREATEST_DEPTH ? depth : GREATEST_DEPTH;
}

bool srgb_convert(struct picture *picture)
{
    const j2kcuda_colour_model model = picture->model;
    if (model == J2KCUDA_MODEL_GREY || model == J2KCUDA_MODEL_RGB)
        return true;
    const uint32_t depth = converted_depth(picture);
    const bool needs_cms =
        model == J2KCUDA_MODEL_CIELAB || (model == J2KCUDA_MODEL_CMYK && picture->info.icc_profile);
    if (needs_cms && !convert_with_cms(picture, depth))
        return false;
    picture->info.icc_profile = NULL;
    return picture->model == J2KCUDA_MODEL_RGB ||
           levels_redraw(picture, J2KCUDA_MODEL_RGB, depth,
                         model == J2KCUDA_MODEL_CMYK ? convert_cmyk : convert_cinema, NULL);
}
