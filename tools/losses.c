/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "losses.h"

#include "picture.h"
#include "report.h"

#include <math.h>
#include <stdio.h>

/* In the order of the bits. */
static const char *const names[] = {"further pages",
                                    "animation (APNG frames)",
                                    "further pictures",
                                    "further codestreams",
                                    "bytes after the picture",
                                    "palette",
                                    "ICC profile",
                                    "colour space",
                                    "order of colours",
                                    "marking of a channel as opacity (alpha)",
                                    "gamma or primaries",
                                    "YCbCr samples (they became RGB)",
                                    "maximum value (the samples are not rescaled)",
                                    "tuple type",
                                    "orientation (the rows stay as stored)",
                                    "georeferencing",
                                    "no-data value",
                                    "resolution",
                                    "EXIF data",
                                    "XMP data",
                                    "IPTC data",
                                    "Photoshop data",
                                    "text",
                                    "XML boxes",
                                    "UUID boxes",
                                    "other boxes"};

_Static_assert(1 << (sizeof names / sizeof *names - 1) == LOSS_OTHER_BOXES, "each loss has a name");

static void report_list(const char *name, const char *output, uint32_t losses, const char *advice)
{
    char list[1024] = "";
    for (uint32_t rest = losses; rest != 0; rest &= rest - 1) {
        const char *separator = rest & (rest - 1) ? ", " : " or ";
        const size_t length = strlen(list);
        (void)snprintf(list + length, sizeof list - length, "%s%s", length ? separator : "",
                       names[__builtin_ctz(rest)]);
    }
    if (losses)
        report(name, "warning: %s does not carry the file's %s%s", output, list, advice);
}

void losses_report(const char *name, uint32_t losses)
{
    report_list(name, "the output", losses, "");
}

void losses_report_bare(const char *name, uint32_t losses)
{
    report_list(name, "a bare codestream", losses, "; jph does");
}

uint32_t losses_of_roles(const j2kcuda_channel *channels, uint32_t count)
{
    uint32_t losses = LOSS_NONE;
    for (uint32_t c = 0; c < count; c++) {
        if (channel_is_opacity(&channels[c]))
            losses |= LOSS_OPACITY;
        else if (channels[c].role == J2KCUDA_ROLE_COLOUR && channels[c].colour && channels[c].colour != c + 1)
            losses |= LOSS_COLOUR_ORDER;
    }
    return losses;
}

uint32_t losses_of_primaries(const float primaries[6])
{
    static const float srgb[] = {0.64F, 0.33F, 0.30F, 0.60F, 0.15F, 0.06F};
    for (size_t i = 0; i < sizeof srgb / sizeof *srgb; i++)
        if (fabsf(primaries[i] - srgb[i]) > 0.005F)
            return LOSS_GAMMA;
    return LOSS_NONE;
}

uint32_t losses_of_resolution(double across, double down, bool has_unit)
{
    const bool has_size = has_unit && across > 1 && fabs(across - 72) > 0.1;
    return has_size || across != down ? LOSS_RESOLUTION : LOSS_NONE;
}
