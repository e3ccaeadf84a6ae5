/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "format.h"

#include "config.h"
#include "report.h"

#include <inttypes.h>
#include <strings.h>

#ifndef HAVE_PNG
const struct format format_png = {.name = "png"};
#endif
#ifndef HAVE_TIFF
const struct format format_tiff = {.name = "tiff"};
#endif

const struct format *format_find(const char *name)
{
    static const struct {
        const char *name;
        const struct format *format;
    } names[] = {{"pgx", &format_pgx}, {"png", &format_png},  {"pnm", &format_pnm},
                 {"pgm", &format_pnm}, {"ppm", &format_pnm},  {"pam", &format_pam},
                 {"raw", &format_raw}, {"tif", &format_tiff}, {"tiff", &format_tiff}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcasecmp(name, names[i].name) == 0)
            return names[i].format;
    return NULL;
}

bool format_accepts_integers(const struct picture *picture, const char *title)
{
    const uint32_t depth = picture_greatest_depth(picture);
    if (picture_float_channels(picture) > 0)
        return FAIL(picture->name,
                    "%s cannot hold floating-point samples; use --stretch, or tiff, pgx or raw", title);
    if (depth > 16)
        return FAIL(picture->name,
                    "%s cannot hold %" PRIu32 "-bit samples; use --stretch, or tiff, pgx or raw", title,
                    depth);
    return true;
}
