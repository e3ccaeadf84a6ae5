/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "icc.h"

#include "big_endian.h"
#include "report.h"

/* Where the fields of a profile start. */
enum {
    AT_LENGTH = 0,
    AT_VERSION = 8,
    AT_CLASS = 12,
    AT_SPACE = 16,
    AT_CONNECTION_SPACE = 20,
    AT_SIGNATURE = 36,
    AT_INTENT = 64,
    AT_TAG_COUNT = 128,
    AT_TAGS = 132
};

enum {
    TAG_BYTES = 12 /* a name, an offset and a length */
};

static uint64_t number_at(const uint8_t *bytes, size_t offset)
{
    return big_endian(bytes + offset, 4);
}

static bool says(const uint8_t *profile, size_t offset, const char *word)
{
    return memcmp(profile + offset, word, 4) == 0;
}

static bool is_sound(const uint8_t *profile, size_t length)
{
    if (length < AT_TAGS || length > INT32_MAX || number_at(profile, AT_LENGTH) != length ||
        !says(profile, AT_SIGNATURE, "acsp") || number_at(profile, AT_INTENT) >= UINT16_MAX)
        return false;
    const uint64_t end = AT_TAGS + TAG_BYTES * number_at(profile, AT_TAG_COUNT);
    if (end > length)
        return false;
    for (size_t tag = AT_TAGS; tag < end; tag += TAG_BYTES)
        if (number_at(profile, tag + 4) + number_at(profile, tag + 8) > length)
            return false;
    return true;
}

/* Links and abstract profiles lead from one space to another, and describe no picture. */
static bool suits(const uint8_t *profile, j2kcuda_colour_model model)
{
    static const char *const spaces[] = {[J2KCUDA_MODEL_GREY] = "GRAY",
                                         [J2KCUDA_MODEL_RGB] = "RGB ",
                                         [J2KCUDA_MODEL_CMYK] = "CMYK",
                                         [J2KCUDA_MODEL_CIELAB] = "Lab ",
                                         [J2KCUDA_MODEL_CINEMA_XYZ] = "XYZ "};
    return says(profile, AT_SPACE, spaces[model]) && !says(profile, AT_CLASS, "link") &&
           !says(profile, AT_CLASS, "abst") &&
           (says(profile, AT_CONNECTION_SPACE, "XYZ ") || says(profile, AT_CONNECTION_SPACE, "Lab "));
}

bool icc_is_usable(const char *name, const uint8_t *profile, size_t length, j2kcuda_colour_model model)
{
    const bool is_damaged = !is_sound(profile, length);
    return (!is_damaged && suits(profile, model)) ||
           FAIL(name, "warning: the ICC profile %s, so it is dropped",
                is_damaged ? "is damaged" : "does not suit the channels");
}

void icc_drop_if_bad(struct picture *picture)
{
    j2kcuda_info *info = &picture->info;
    if (info->icc_profile &&
        !icc_is_usable(picture->name, info->icc_profile, info->icc_profile_length, picture->model))
        info->icc_profile = NULL;
}

bool icc_lacks_padding(const uint8_t *profile, size_t length)
{
    return profile[AT_VERSION] >= 4 && length % 4 != 0;
}
