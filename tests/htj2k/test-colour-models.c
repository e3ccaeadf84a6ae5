/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What probing says that the samples mean, from all the evidence in a file. */
#include "fixtures/catalogue.h"
#include "htj2k/boxes.h"
#include "htj2k/edit.h"
#include "support/tap.h"

#include <j2kcuda/probe.h>

#define GREY "ht-tiny.j2c"
#define THREE "ht-rgb.j2c"
#define FOUR "classic-rgba.j2c"
#define SUBSAMPLED "ht-420.j2c"
#define CMYK_BOX COLOUR_BOX("\14")
#define LAB_BOX COLOUR_BOX("\16")

enum {
    PROFILE_SIZE = 132,
    PROFILE_SPACE = 16
};

struct probed {
    j2kcuda_info info; /* whose icc_profile is gone */
    j2kcuda_channel components[4];
};

static struct probed probe_and_free(struct bytes file)
{
    struct probed probed = {.info = {0}};
    j2kcuda_info_init(&probed.info);
    CHECK_EQUAL(j2kcuda_probe(file.data, file.size, &probed.info, probed.components, 4, NULL), J2KCUDA_OK);
    bytes_free(&file);
    return probed;
}

/* The header has a box with a profile for `space`, unless that is null, between the other two. */
static struct probed probe_boxed(const char *name, struct bytes before, const char *space, struct bytes after)
{
    struct bytes stream = fixture_load(name);
    if (space) {
        struct bytes box = bytes_copy(LITERAL("\3\0\0"));
        bytes_append_number(&box, 4, PROFILE_SIZE);
        bytes_append(&box, NULL, PROFILE_SIZE); /* which leaves four bytes of padding */
        memcpy(box.data + 3 + PROFILE_SPACE, space, 4);
        append_box(&before, "colr", box.data, box.size);
        bytes_free(&box);
    }
    bytes_append(&before, after.data, after.size);
    const struct bytes file =
        wrap_in_boxes(stream, "jpx ", &fixture_named(name)->picture, before.data, before.size);
    bytes_free(&before);
    bytes_free(&after);
    bytes_free(&stream);
    return probe_and_free(file);
}

#define PROBE(name, before, space, after)                                                                    \
    probe_boxed(name, bytes_copy(LITERAL(before)), space, bytes_copy(LITERAL(after)))
#define EXPECT_MODEL(name, before, space, after, model)                                                      \
    CHECK_EQUAL(PROBE(name, before, space, after).info.colour_model, J2KCUDA_MODEL_##model)

static void without_a_colour_box_the_channels_tell(void)
{
    EXPECT_MODEL(GREY, "", NULL, "", GREY);
    EXPECT_MODEL("classic-lrcp.j2c", "", NULL, "", GREY);
    EXPECT_MODEL(THREE, "", NULL, "", RGB);
    EXPECT_MODEL(FOUR, "", NULL, "", RGB);
    EXPECT_MODEL(SUBSAMPLED, "", NULL, "", YCC);
    EXPECT_MODEL("classic-300-components.j2c", "", NULL, "", UNKNOWN);
}

static void a_name_counts_as_far_as_the_channels_allow(void)
{
    EXPECT_MODEL(THREE, SYCC_BOX, NULL, "", YCC);
    EXPECT_MODEL(THREE, COLOUR_BOX("\30"), NULL, "", YCC);
    EXPECT_MODEL(THREE, COLOUR_BOX("\3"), NULL, "", UNKNOWN);
    EXPECT_MODEL(FOUR, CMYK_BOX, NULL, "", CMYK);
    EXPECT_MODEL(THREE, CMYK_BOX, NULL, "", RGB);
    EXPECT_MODEL(GREY, SRGB_BOX, NULL, "", GREY);
    EXPECT_MODEL(SUBSAMPLED, SRGB_BOX, NULL, "", YCC);
    CHECK_EQUAL(probe_boxed(GREY, palette_boxes(8), NULL, (struct bytes){0}).info.colour_model,
                J2KCUDA_MODEL_RGB);
}

static void a_profile_counts_as_far_as_the_channels_allow(void)
{
    EXPECT_MODEL(FOUR, "", "CMYK", "", CMYK);
    EXPECT_MODEL(FOUR, "", "RGB ", "", RGB);
    EXPECT_MODEL(THREE, "", "Lab ", "", CIELAB);
    EXPECT_MODEL(THREE, "", "GRAY", "", RGB);
    EXPECT_MODEL(GREY, "", "RGB ", "", GREY);
}

static void a_profile_is_given_without_its_padding(void)
{
    CHECK_EQUAL(PROBE(THREE, "", "RGB ", "").info.icc_profile_length, PROFILE_SIZE);
}

static void several_colour_boxes_fill_one_anothers_gaps(void)
{
    j2kcuda_info info = PROBE(FOUR, "", "????", CMYK_BOX).info;
    CHECK(info.colour_model == J2KCUDA_MODEL_CMYK && info.colour_space == J2KCUDA_COLOUR_ICC);
    info = PROBE(FOUR, CMYK_BOX, "CMYK", "").info;
    CHECK(info.colour_space == J2KCUDA_COLOUR_CMYK && info.icc_profile_length == PROFILE_SIZE);
    info = PROBE(THREE, LAB_BOX, NULL, "\0\0\0\17colr\4\0\0name").info;
    CHECK(info.colour_model == J2KCUDA_MODEL_CIELAB && info.colour_space_code == 14);
    EXPECT_MODEL(THREE, COLOUR_BOX("\77"), NULL, SYCC_BOX, YCC);
    EXPECT_MODEL(THREE, SYCC_BOX, "RGB ", "", YCC);
    EXPECT_MODEL(THREE, "", "RGB ", SYCC_BOX, RGB);
}

#define FOURTH_IS_OPACITY "\0\0\0\20cdef\0\1\0\3\0\1\0\0"

#define PREFERRED_LAB_BOX "\0\0\0\17colr\1\1\1\0\0\0\16"

static void a_fallback_does_not_hide_the_true_space(void)
{
    EXPECT_MODEL(THREE, COLOUR_BOX("\30"), NULL, SRGB_BOX, YCC);
    EXPECT_MODEL(THREE, LAB_BOX, "RGB ", "", CIELAB);
    EXPECT_MODEL(THREE, SRGB_BOX, NULL, LAB_BOX, RGB);
    EXPECT_MODEL(THREE, SRGB_BOX, NULL, PREFERRED_LAB_BOX, CIELAB);
    EXPECT_MODEL(FOUR, "", "RGB ", CMYK_BOX, CMYK);
    EXPECT_MODEL(FOUR, SRGB_BOX, "CMYK", FOURTH_IS_OPACITY, RGB);
    j2kcuda_info info = PROBE(FOUR, SRGB_BOX, "CMYK", "").info;
    CHECK(info.colour_model == J2KCUDA_MODEL_CMYK && info.icc_profile_length == PROFILE_SIZE);
    info = PROBE(THREE, LAB_BOX, NULL, SRGB_BOX).info;
    CHECK(info.colour_model == J2KCUDA_MODEL_CIELAB && info.lab_ranges[1] == 170);
}

static void a_box_that_says_nothing_of_the_channels_counts_as_none(void)
{
    EXPECT_MODEL(SUBSAMPLED, COLOUR_BOX("\77"), NULL, "", YCC);
    EXPECT_MODEL(SUBSAMPLED, "", "GRAY", "", YCC);
}

static void black_is_never_opacity(void)
{
    const j2kcuda_channel black = PROBE(FOUR, "", "CMYK", FOURTH_IS_OPACITY).components[3];
    CHECK(black.role == J2KCUDA_ROLE_COLOUR && black.colour == 4);
    CHECK_EQUAL(PROBE(FOUR, "", "RGB ", FOURTH_IS_OPACITY).components[3].role, J2KCUDA_ROLE_OPACITY);
}

static void expect_lab(j2kcuda_info info, const uint32_t pairs[6], uint32_t illuminant)
{
    CHECK_EQUAL(info.colour_model, J2KCUDA_MODEL_CIELAB);
    for (size_t i = 0; i < 3; i++) {
        CHECK_EQUAL(info.lab_ranges[i], pairs[2 * i]);
        CHECK_EQUAL(info.lab_offsets[i], pairs[2 * i + 1]);
    }
    CHECK_EQUAL(info.lab_illuminant, illuminant);
}

static void cielab_has_its_parameters_or_their_defaults(void)
{
    const uint32_t d50 = J2KCUDA_ILLUMINANT_D50;
    const j2kcuda_info plain = PROBE(THREE, LAB_BOX, NULL, "").info;
    CHECK_EQUAL(plain.colour_space, J2KCUDA_COLOUR_OTHER);
    expect_lab(plain, (const uint32_t[]){100, 0, 170, 128, 200, 96}, d50);
    expect_lab(PROBE("ht-rgb-16bit.j2c", LAB_BOX, NULL, "").info,
               (const uint32_t[]){100, 0, 170, 32768, 200, 24576}, d50);
    expect_lab(PROBE(THREE, "", "Lab ", "").info, (const uint32_t[]){100, 0, 255, 128, 255, 128}, d50);
    expect_lab(PROBE(THREE,
                     "\0\0\0\53colr\1\0\0\0\0\0\16"
                     "\0\0\0\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0\5\0\0\0\6\0D65",
                     NULL, "")
                   .info,
               (const uint32_t[]){1, 2, 3, 4, 5, 6}, 0x00443635);
    CHECK_EQUAL(PROBE(THREE, SRGB_BOX, NULL, "").info.lab_ranges[0], 0);
}

static j2kcuda_colour_model model_with_profile(const char *name, uint32_t profile)
{
    const struct bytes stream = fixture_load(name);
    set_field(stream, SIZ, SIZ_PROFILE, 2, profile);
    return probe_and_free(stream).info.colour_model;
}

static void cinema_profiles_are_xyz(void)
{
    for (uint32_t profile = 0; profile <= 8; profile++)
        CHECK_EQUAL(model_with_profile("ht-lossy-tiles.j2c", profile),
                    profile >= 3 && profile <= 6 ? J2KCUDA_MODEL_CINEMA_XYZ : J2KCUDA_MODEL_RGB);
    CHECK_EQUAL(model_with_profile("ht-lossy-tiles.j2c", 0x8003), J2KCUDA_MODEL_RGB);
    CHECK_EQUAL(model_with_profile(THREE, 3), J2KCUDA_MODEL_RGB); /* not of 12 bits */
}

int main(void)
{
    RUN(without_a_colour_box_the_channels_tell);
    RUN(a_name_counts_as_far_as_the_channels_allow);
    RUN(a_profile_counts_as_far_as_the_channels_allow);
    RUN(a_profile_is_given_without_its_padding);
    RUN(several_colour_boxes_fill_one_anothers_gaps);
    RUN(a_fallback_does_not_hide_the_true_space);
    RUN(a_box_that_says_nothing_of_the_channels_counts_as_none);
    RUN(black_is_never_opacity);
    RUN(cielab_has_its_parameters_or_their_defaults);
    RUN(cinema_profiles_are_xyz);
    return tap_finish();
}
