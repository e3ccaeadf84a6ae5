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
    for (size_t i = 0; profile.length >= ICC_SPACE_OFFSET + 4U && i < sizeof spaces / sizeof *spaces; i++)
        if (memcmp(profile.data + ICC_SPACE_OFFSET, spaces[i].signature, 4) == 0)
            return spaces[i].model;
    return J2KCUDA_MODEL_UNKNOWN;
}

static bool is_settled(const struct colour_boxes *boxes)
{
    return boxes->space != J2KCUDA_COLOUR_UNSPECIFIED && boxes->space != J2KCUDA_COLOUR_OTHER;
}

static void note_model(struct colour_boxes *boxes, j2kcuda_colour_model model, int8_t precedence)
{
    boxes->mentions_cmyk |= model == J2KCUDA_MODEL_CMYK;
    if (boxes->has_leader && precedence <= boxes->leading_precedence)
        return;
    boxes->has_leader = true;
    boxes->leading_precedence = precedence;
    boxes->leading_model = model;
}

static void add_profile(struct colour_boxes *boxes, struct span profile, int8_t precedence)
{
    const uint32_t own_length = span_peek(profile, 4);
    const j2kcuda_colour_model model = model_of_profile(profile);
    const bool is_better = !boxes->icc_profile.data || (!boxes->profile_model && model);
    if (own_length >= ICC_HEADER_BYTES && own_length < profile.length)
        profile.length = own_length;
    note_model(boxes, model, precedence);
    if (model == J2KCUDA_MODEL_CMYK && !boxes->cmyk_profile.data)
        boxes->cmyk_profile = profile;
    if (!is_better || (is_settled(boxes) && boxes->space != J2KCUDA_COLOUR_ICC))
        return;
    boxes->icc_profile = profile;
    boxes->profile_model = model;
    boxes->space = J2KCUDA_COLOUR_ICC;
    boxes->code = 0;
    boxes->foreign_name = NULL;
}

static void add_name(struct colour_boxes *boxes, uint32_t code, struct named_space named)
{
    const bool says_more =
        named.space != J2KCUDA_COLOUR_OTHER || (!boxes->named_model && (named.model || !boxes->foreign_name));
    const bool counts = !is_settled(boxes) && says_more;
    if (counts || (boxes->space == J2KCUDA_COLOUR_ICC && !boxes->named_model))
        boxes->named_model = named.model;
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
    const uint8_t method = span_byte(&body);
    const int8_t precedence = (int8_t)span_byte(&body);
    (void)span_byte(&body); /* how close an approximation it is */
    if (method == METHOD_RESTRICTED_ICC || method == METHOD_ANY_ICC) {
        add_profile(boxes, body, precedence);
        return;
    }
    const uint32_t code = method == METHOD_ENUMERATED ? span_number(&body, 4) : 0U;
    struct named_space named = space_with_code(code);
    if (method == METHOD_PARAMETERS && body.length >= 6 && (body.data[4] | body.data[5]))
        named.foreign_name = "YCbCr";
    if (named.model)
        note_model(boxes, named.model, precedence);
    if (named.model == J2KCUDA_MODEL_CIELAB && !boxes->lab_parameters.data)
        boxes->lab_parameters = body;
    add_name(boxes, code, named);
}
