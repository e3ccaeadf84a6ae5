/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/colour_boxes.h"

#define ICC_HEADER_BYTES 128U
#define ICC_SPACE_OFFSET 16U

enum colour_method {
    METHOD_ENUMERATED = 1,
    METHOD_RESTRICTED_ICC = 2,
    METHOD_ANY_ICC = 3,
    METHOD_PARAMETERS = 5 /* two bytes each for the primaries, the transfer curve and the matrix */
};

struct named_space {
    j2kcuda_colour_space space;
    j2kcuda_colour_model model;
    const char *foreign_name;
};

static struct named_space space_with_code(uint32_t code)
{
    static const struct named_space spaces[] = {
        [1] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "YCbCr(1)"},
        [3] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "YCbCr(2)"},
        [4] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "YCbCr(3)"},
        [9] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "PhotoYCC"},
        [11] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "CMY"},
        [12] = {J2KCUDA_COLOUR_CMYK, J2KCUDA_MODEL_CMYK, NULL},
        [13] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "YCCK"},
        [14] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_CIELAB, "CIELab"},
        [16] = {J2KCUDA_COLOUR_SRGB, J2KCUDA_MODEL_RGB, NULL},
        [17] = {J2KCUDA_COLOUR_GREY, J2KCUDA_MODEL_GREY, NULL},
        [18] = {J2KCUDA_COLOUR_SYCC, J2KCUDA_MODEL_YCC, NULL},
        [19] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "CIEJab"},
        [20] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_RGB, NULL}, /* e-sRGB */
        [21] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_RGB, NULL}, /* ROMM-RGB */
        [22] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "YPbPr"},
        [23] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, "YPbPr"},
        [24] = {J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_YCC, NULL}}; /* e-sYCC */
    const bool is_listed = code < sizeof spaces / sizeof *spaces && spaces[code].space;
    return is_listed ? spaces[code] : (struct named_space){J2KCUDA_COLOUR_OTHER, J2KCUDA_MODEL_UNKNOWN, NULL};
}

static j2kcuda_colour_model model_of_profile(struct span profile)
{
    static const struct {
        char signature[5];
        j2kcuda_colour_model model;
    } spaces[] = {{"GRAY", J2KCUDA_MODEL_GREY},
                  {"RGB ", J2KCUDA_MODEL_RGB},
                  {"CMYK", J2KCUDA_MODEL_CMYK},
                  {"Lab ", J2KCUDA_MODEL_CIELAB}};
    for (size_t i = 0; profile.length >= ICC_HEADER_BYTES && i < sizeof spaces / sizeof *spaces; i++)
        if (memcmp(profile.data + ICC_SPACE_OFFSET, spaces[i].signature, 4) == 0)
            return spaces[i].model;
    return J2KCUDA_MODEL_UNKNOWN;
}

static bool is_settled(const struct colour_boxes *boxes)
{
    return boxes->space != J2KCUDA_COLOUR_UNSPECIFIED && boxes->space != J2KCUDA_COLOUR_OTHER;
}

/* The name CMYK says nothing of the inks, so a profile after it is still of use. */
static void add_profile(struct colour_boxes *boxes, struct span profile)
{
    const uint32_t own_length = span_peek(profile, 4);
    const j2kcuda_colour_model model = model_of_profile(profile);
    const bool tells_inks = boxes->space == J2KCUDA_COLOUR_CMYK && model == J2KCUDA_MODEL_CMYK;
    const bool is_better = !boxes->icc_profile.data || (!boxes->profile_model && model);
    if (!is_better || (is_settled(boxes) && boxes->space != J2KCUDA_COLOUR_ICC && !tells_inks))
        return;
    if (own_length >= ICC_HEADER_BYTES && own_length < profile.length)
        profile.length = own_length;
    boxes->icc_profile = profile;
    boxes->profile_model = model;
    if (!tells_inks) {
        boxes->space = J2KCUDA_COLOUR_ICC;
        boxes->code = 0;
        boxes->foreign_name = NULL;
    }
}

static void add_name(struct colour_boxes *boxes, uint32_t code, struct named_space named, struct span rest)
{
    const bool says_more =
        named.space != J2KCUDA_COLOUR_OTHER || (!boxes->named_model && (named.model || !boxes->foreign_name));
    const bool counts = !is_settled(boxes) && says_more;
    if (counts || (boxes->space == J2KCUDA_COLOUR_ICC && !boxes->named_model)) {
        boxes->named_model = named.model;
        boxes->lab_parameters = rest;
    }
    if (counts) {
        boxes->space = named.space;
        boxes->code = code;
        boxes->foreign_name = named.foreign_name;
    }
}

void j2kcuda_add_colour_box(struct colour_boxes *boxes, struct span body)
{
    if (body.length < 7)
        return;
    const uint8_t method = *span_take(&body, 3).data;
    if (method == METHOD_RESTRICTED_ICC || method == METHOD_ANY_ICC) {
        add_profile(boxes, body);
        return;
    }
    const uint32_t code = method == METHOD_ENUMERATED ? span_number(&body, 4) : 0U;
    struct named_space named = space_with_code(code);
    if (method == METHOD_PARAMETERS && body.length >= 6 && (body.data[4] | body.data[5]))
        named.foreign_name = "YCbCr";
    add_name(boxes, code, named, body);
}
