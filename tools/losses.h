/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What an input has and its output does not. */
#ifndef J2KCUDA_TOOLS_LOSSES_H
#define J2KCUDA_TOOLS_LOSSES_H

#include <j2kcuda/probe.h>

enum loss {
    LOSS_NONE = 0,
    LOSS_PAGES = 1 << 0,
    LOSS_FRAMES = 1 << 1,
    LOSS_PICTURES = 1 << 2,
    LOSS_CODESTREAMS = 1 << 3,
    LOSS_TRAILING_BYTES = 1 << 4,
    LOSS_PALETTE = 1 << 5,
    LOSS_PROFILE = 1 << 6,
    LOSS_COLOUR_SPACE = 1 << 7,
    LOSS_COLOUR_ORDER = 1 << 8,
    LOSS_OPACITY = 1 << 9,
    LOSS_GAMMA = 1 << 10,
    LOSS_YCBCR = 1 << 11,
    LOSS_MAXIMUM = 1 << 12,
    LOSS_TUPLE_TYPE = 1 << 13,
    LOSS_ORIENTATION = 1 << 14,
    LOSS_GEOREFERENCING = 1 << 15,
    LOSS_NO_DATA = 1 << 16,
    LOSS_RESOLUTION = 1 << 17,
    LOSS_EXIF = 1 << 18,
    LOSS_XMP = 1 << 19,
    LOSS_IPTC = 1 << 20,
    LOSS_PHOTOSHOP = 1 << 21,
    LOSS_TEXT = 1 << 22,
    LOSS_XML = 1 << 23,
    LOSS_UUID = 1 << 24,
    LOSS_OTHER_BOXES = 1 << 25
};

/* Each warns in one line that names them all, if there are any. The second is for what JPH would keep. */
void losses_report(const char *name, uint32_t losses);
void losses_report_bare(const char *name, uint32_t losses);

/* What the channels' roles say that their order alone does not. */
uint32_t losses_of_roles(const j2kcuda_channel *channels, uint32_t count);

/* `primaries` are x and y of red, green and blue. sRGB's are what an output without a profile stands for. */
uint32_t losses_of_primaries(const float primaries[6]);

/* In dots an inch, or in no unit. Square pixels of no size, or of the 72 that stands for that, say nothing.
 */
uint32_t losses_of_resolution(double across, double down, bool has_unit);

#endif
