/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* JP2 and JPH files: their boxes as they really come, and the colours that the boxes describe. */
#include "htj2k/boxes.h"
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "htj2k/regions.h"
#include "support/tap.h"

#include <math.h>

struct boxed {
    struct bytes file;
    const struct picture *picture;
    size_t stream_box;
};

static struct boxed wrap(const char *name, const void *boxes, size_t size)
{
    struct bytes stream = fixture_load(name);
    struct boxed boxed = {.picture = &fixture_named(name)->picture};
    boxed.file = wrap_in_boxes(stream, name[0] == 'h' ? "jph " : "jp2 ", boxed.picture, boxes, size);
    boxed.stream_box = boxed.file.size - stream.size - 8;
    bytes_free(&stream);
    return boxed;
}

static j2kcuda_info probe(struct bytes file, j2kcuda_channel *components, size_t capacity)
{
    j2kcuda_info info;
    j2kcuda_info_init(&info);
    CHECK_EQUAL(j2kcuda_probe(file.data, file.size, &info, components, capacity, NULL), J2KCUDA_OK);
    return info;
}

static void expect_source_picture(struct boxed *boxed)
{
    struct job *job = decode(planar_request(boxed->file));
    expect_picture(job, boxed->picture);
    job_free(job);
    bytes_free(&boxed->file);
}

/* Also checks regions of it, and that without the flags the file gives the codestream's own samples. */
static void expect_view(struct boxed *boxed, uint32_t flags, uint32_t channels, expected_sample *expected,
                        const void *data, double tolerance)
{
    uint64_t random = 1;
    j2kcuda_request request = planar_request(boxed->file);
    request.layout = J2KCUDA_LAYOUT_INTERLEAVED;
    request.flags = flags;
    struct job *job = decode(request);
    CHECK_EQUAL(job->shape.channel_count, channels);
    CHECK(job->shape.width == boxed->picture->width && job->shape.height == boxed->picture->height);
    if (expect_samples(job, expected, data, tolerance))
        expect_regions_match(job, boxed->picture, &random, 6);
    job_free(job);
    expect_source_picture(boxed);
}

static void a_jph_file_shows_its_container_and_colour_space(void)
{
    struct boxed boxed = wrap("ht-rgb.j2c", LITERAL(SRGB_BOX));
    const j2kcuda_info info = probe(boxed.file, NULL, 0);
    CHECK(info.container == J2KCUDA_CONTAINER_JPH && info.colour_space == J2KCUDA_COLOUR_SRGB);
    CHECK(info.colour_space_code == 16 && !info.icc_profile && !info.palette_entries);
    expect_view(&boxed, J2KCUDA_RGB, 3, picture_value, boxed.picture, 0);
}

static void grey_stays_grey(void)
{
    struct boxed boxed = wrap("ht-12bit.j2c", LITERAL(GREY_BOX));
    CHECK_EQUAL(probe(boxed.file, NULL, 0).colour_space, J2KCUDA_COLOUR_GREY);
    expect_view(&boxed, J2KCUDA_RGB, 1, picture_value, boxed.picture, 0);
}

static void the_first_usable_colour_box_counts(void)
{
    struct boxed boxed = wrap("ht-rgb.j2c", LITERAL("\0\0\0\14colr\77\0\0x"
                                                    "\0\0\0\22colr\2\0\0profile" SYCC_BOX));
    const j2kcuda_info info = probe(boxed.file, NULL, 0);
    CHECK_EQUAL(info.colour_space, J2KCUDA_COLOUR_ICC);
    CHECK(info.icc_profile_length == 7 && info.icc_profile && memcmp(info.icc_profile, "profile", 7) == 0);
    expect_view(&boxed, J2KCUDA_RGB, 3, picture_value, boxed.picture, 0);
}

static void a_box_of_length_zero_runs_to_the_end(void)
{
    struct boxed boxed = wrap("ht-tiny.j2c", LITERAL(GREY_BOX));
    bytes_put(boxed.file, boxed.stream_box, 4, 0);
    expect_source_picture(&boxed);
}

static void a_box_of_length_one_has_a_long_length(void)
{
    struct boxed boxed = wrap("ht-tiny.j2c", LITERAL(GREY_BOX "\0\0\0\1free\0\0\0\0\0\0\0\21x"));
    bytes_put(boxed.file, boxed.stream_box, 4, 1);
    bytes_splice(&boxed.file, boxed.stream_box + 8, 0, NULL, 8);
    bytes_put(boxed.file, boxed.stream_box + 8, 8, boxed.file.size - boxed.stream_box);
    expect_source_picture(&boxed);
}

static void other_boxes_may_surround_the_codestream(void)
{
    struct boxed boxed = wrap("classic-tiny.j2c", LITERAL(GREY_BOX));
    bytes_splice(&boxed.file, boxed.stream_box, 0, LITERAL("\0\0\0\14xml <a/>"));
    append_box(&boxed.file, "uuid", LITERAL("0123456789abcdef\xFF\xD9"));
    append_box(&boxed.file, "jp2c", LITERAL("a second codestream"));
    expect_source_picture(&boxed);
}

static void the_codestream_overrules_the_image_header_box(void)
{
    const struct picture claimed = {.width = 9, .height = 4000, .components = 1, .depth = 16};
    struct bytes stream = fixture_load("ht-rgb.j2c");
    struct boxed boxed = {.file = wrap_in_boxes(stream, "jp2 ", &claimed, LITERAL(SRGB_BOX)),
                          .picture = &fixture_named("ht-rgb.j2c")->picture};
    expect_source_picture(&boxed);
    bytes_free(&stream);
}

static void a_palette_is_applied_on_request(uint32_t depth)
{
    struct bytes boxes = palette_boxes(depth);
    struct boxed boxed = wrap(PALETTE_FIXTURE, boxes.data, boxes.size);
    CHECK_EQUAL(probe(boxed.file, NULL, 0).palette_entries, PALETTE_ENTRIES);
    expect_view(&boxed, J2KCUDA_RGB, 3, palette_value, &depth, 0);
    bytes_free(&boxes);
}

/* `boxes` come last in the header box, which then leaves out their last `outside` bytes. */
static struct boxed wrap_with_strays(const char *name, struct bytes boxes, size_t outside)
{
    enum {
        HEADER_BOX = 32
    };
    struct boxed boxed = wrap(name, boxes.data, boxes.size);
    bytes_put(boxed.file, HEADER_BOX, 4, boxed.stream_box - HEADER_BOX - outside);
    return boxed;
}

enum {
    MAP_BOX_SIZE = 20,
    PALETTE_DEPTHS = 11 /* from the start of its box */
};

static size_t map_box_of(struct bytes boxes)
{
    return bytes_get(boxes, 0, 4);
}

static double columns_in_order(const void *depth, uint32_t channel, uint32_t x, uint32_t y)
{
    return palette_value(depth, 2 - channel, x, y);
}

static void the_component_map_may_lie_outside_the_header_box(void)
{
    struct bytes boxes = palette_boxes(8);
    struct boxed boxed = wrap_with_strays(PALETTE_FIXTURE, boxes, boxes.size - map_box_of(boxes));
    expect_view(&boxed, J2KCUDA_RGB, 3, palette_value, &(uint32_t){8}, 0);

    bytes_splice(&boxes, map_box_of(boxes) + 8, 12, LITERAL("\0\0\1\0\0\0\0\0\0\0\0\0"));
    boxed = wrap_with_strays(PALETTE_FIXTURE, boxes, boxes.size - map_box_of(boxes));
    expect_view(&boxed, J2KCUDA_RGB, 3, columns_in_order, &(uint32_t){8}, 0);
    bytes_free(&boxes);
}

static double columns_and_second_component(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    return channel < 3 ? palette_entry(8, (uint32_t)picture_value(picture, 0, x, y), channel)
                       : picture_value(picture, 1, x, y);
}

static void a_zeroed_map_keeps_the_component_after_the_indices(void)
{
    struct bytes boxes = palette_boxes(8);
    bytes_splice(&boxes, map_box_of(boxes), MAP_BOX_SIZE, NULL, 0);
    append_box(&boxes, "cmap", (const uint8_t[16]){0, 0, 1}, 16);
    struct boxed boxed = wrap("classic-lrcp.j2c", boxes.data, boxes.size);
    expect_view(&boxed, J2KCUDA_RGB, 4, columns_and_second_component, boxed.picture, 0);
    bytes_free(&boxes);
}

static void a_palette_without_a_map_gives_its_columns(void)
{
    struct bytes boxes = palette_boxes(8);
    bytes_splice(&boxes, map_box_of(boxes), MAP_BOX_SIZE, NULL, 0);
    struct boxed boxed = wrap(PALETTE_FIXTURE, boxes.data, boxes.size);
    expect_view(&boxed, J2KCUDA_RGB, 3, columns_in_order, &(uint32_t){8}, 0);
    bytes_free(&boxes);
}

static void palette_values_wider_than_declared_are_kept_whole(uint32_t depth)
{
    struct bytes boxes = palette_boxes(depth);
    bytes_put(boxes, PALETTE_DEPTHS, 3, (depth - 5) * 0x010101);
    struct boxed boxed = wrap(PALETTE_FIXTURE, boxes.data, boxes.size);
    expect_view(&boxed, J2KCUDA_RGB, 3, palette_value, &depth, 0);
    bytes_free(&boxes);
}

static void the_codestream_box_may_be_too_short(void)
{
    static const size_t shortfalls[] = {1, 2, 8, 9, 200};
    for (size_t i = 0; i < 2 * COUNT_OF(shortfalls); i++) {
        struct boxed boxed = wrap("ht-tiny.j2c", LITERAL(GREY_BOX));
        bytes_put(boxed.file, boxed.stream_box, 4, boxed.file.size - boxed.stream_box - shortfalls[i / 2]);
        if (i % 2)
            append_box(&boxed.file, "xml ", LITERAL("<a/>"));
        expect_source_picture(&boxed);
    }
}

static void a_second_codestream_may_start_a_sector_or_replace_the_end_marker(void)
{
    struct bytes second = fixture_load("ht-tiny.j2c");
    const size_t starts[] = {second.size - 2, 4096};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct bytes file = bytes_copy(second.data, second.size);
        bytes_append(&file, NULL, 4096);
        bytes_splice(&file, starts[i], 0, second.data, second.size);
        CHECK(probe(file, NULL, 0).has_more_codestreams);
        bytes_free(&file);
    }
    bytes_free(&second);
}

static void further_codestreams_are_reported(void)
{
    struct boxed boxed = wrap("ht-tiny.j2c", LITERAL(GREY_BOX));
    struct bytes stream = fixture_load("ht-tiny.j2c");
    append_box(&boxed.file, "xml ", LITERAL("<a/>"));
    CHECK(!probe(boxed.file, NULL, 0).has_more_codestreams);
    append_box(&boxed.file, "jp2c", stream.data, stream.size);
    CHECK(probe(boxed.file, NULL, 0).has_more_codestreams);
    expect_source_picture(&boxed);

    for (uint32_t is_open = 0; is_open < 2; is_open++) {
        boxed.file = bytes_copy(stream.data, stream.size);
        if (is_open)
            bytes_put(boxed.file, last_tile_part(stream) + SOT_LENGTH, 4, 0);
        bytes_append(&boxed.file, NULL, is_open);
        CHECK(!probe(boxed.file, NULL, 0).has_more_codestreams);
        bytes_append(&boxed.file, stream.data, stream.size);
        CHECK(probe(boxed.file, NULL, 0).has_more_codestreams);
        expect_source_picture(&boxed);
    }
    bytes_free(&stream);
}

static double reversed(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    return picture_value(picture, 3 - channel, x, y);
}

static void channel_definitions_put_colours_in_order_and_opacity_last(void)
{
    struct boxed boxed = wrap("classic-rgba.j2c", LITERAL(SRGB_BOX "\0\0\0\42cdef\0\4"
                                                                   "\0\0\0\1\0\0"
                                                                   "\0\1\0\0\0\3"
                                                                   "\0\2\0\0\0\2"
                                                                   "\0\3\0\0\0\1"));
    j2kcuda_channel components[4] = {{0}};
    (void)probe(boxed.file, components, COUNT_OF(components));
    CHECK(components[0].role == J2KCUDA_ROLE_OPACITY && components[0].colour == 0);
    CHECK(components[1].role == J2KCUDA_ROLE_COLOUR && components[1].colour == 3);
    expect_view(&boxed, J2KCUDA_RGB, 4, reversed, boxed.picture, 0);
}

static void sycc_is_converted_to_the_nearest_rgb(const char *name)
{
    struct boxed boxed = wrap(name, LITERAL(SYCC_BOX));
    CHECK_EQUAL(probe(boxed.file, NULL, 0).colour_space, J2KCUDA_COLOUR_SYCC);
    expect_view(&boxed, J2KCUDA_RGB, 3, sycc_value, boxed.picture, 0.51);
}

static void sycc_is_guessed_from_subsampling_or_assumed_on_request(void)
{
    struct boxed raw = {.file = fixture_load("ht-420.j2c"), .picture = &fixture_named("ht-420.j2c")->picture};
    expect_view(&raw, J2KCUDA_RGB, 3, sycc_value, raw.picture, 0.51);
    struct boxed mislabelled = wrap("ht-rgb.j2c", LITERAL(SRGB_BOX));
    expect_view(&mislabelled, J2KCUDA_RGB | J2KCUDA_ASSUME_SYCC, 3, sycc_value, mislabelled.picture, 0.51);
}

static void e_sycc_is_converted_and_stays_another_space(void)
{
    struct boxed boxed = wrap("ht-rgb.j2c", LITERAL(COLOUR_BOX("\30")));
    const j2kcuda_info info = probe(boxed.file, NULL, 0);
    CHECK(info.colour_space == J2KCUDA_COLOUR_OTHER && info.colour_space_code == 24);
    expect_view(&boxed, J2KCUDA_RGB, 3, sycc_value, boxed.picture, 0.51);
}

static void subsampled_chroma_under_an_srgb_label_is_sycc(const char *name)
{
    struct boxed boxed = wrap(name, LITERAL(SRGB_BOX));
    expect_view(&boxed, J2KCUDA_RGB, 3, sycc_value, boxed.picture, 0.51);
}

static void expect_no_conversion(const char *name, const void *box, size_t size)
{
    struct boxed boxed = wrap("ht-rgb.j2c", box, size);
    j2kcuda_request request = planar_request(boxed.file);
    request.flags = J2KCUDA_RGB;
    expect_refusal(request, J2KCUDA_ERROR_UNSUPPORTED, name);
    expect_source_picture(&boxed);
}

static void other_colour_spaces_are_not_passed_off_as_rgb(void)
{
    expect_no_conversion("YCbCr", LITERAL(COLOUR_BOX("\3")));
    expect_no_conversion("CIELab", LITERAL(COLOUR_BOX("\16")));
    expect_no_conversion("YCbCr", LITERAL("\0\0\0\22colr\5\0\0\0\1\0\1\0\1\200"));
}

static void the_header_box_may_end_in_padding(void)
{
    struct boxed boxed = wrap("ht-tiny.j2c", LITERAL(GREY_BOX "\0\0\0"));
    expect_source_picture(&boxed);
}

static void upsampling_alone_converts_nothing(void)
{
    struct boxed boxed = wrap("ht-420.j2c", LITERAL(SYCC_BOX));
    expect_view(&boxed, J2KCUDA_UPSAMPLE, 3, upsampled_value, boxed.picture, 0);
}

static void expect_corrupt_view(const void *boxes, size_t size)
{
    struct boxed boxed = wrap("ht-tiny.j2c", boxes, size);
    j2kcuda_request request = planar_request(boxed.file);
    request.flags = J2KCUDA_RGB;
    expect_refusal(request, J2KCUDA_ERROR_CORRUPT, "");
    bytes_free(&boxed.file);
}

#define ONE_ENTRY_PALETTE "\0\0\0\15pclr\0\1\1\7x"

static void boxes_that_point_at_nothing_are_corrupt(void)
{
    expect_corrupt_view(LITERAL("\0\0\0\4colr"));
    expect_corrupt_view(LITERAL("\0\0\0\15pclr\1\0\1\7x"
                                "\0\0\0\14cmap\0\0\1\0"));
    expect_corrupt_view(LITERAL(ONE_ENTRY_PALETTE "\0\0\0\14cmap\0\5\1\0"));
    expect_corrupt_view(LITERAL(ONE_ENTRY_PALETTE "\0\0\0\14cmap\0\0\1\5"));
}

static void run_cases(void)
{
    RUN(a_jph_file_shows_its_container_and_colour_space);
    RUN(grey_stays_grey);
    RUN(the_first_usable_colour_box_counts);
    RUN(a_box_of_length_zero_runs_to_the_end);
    RUN(a_box_of_length_one_has_a_long_length);
    RUN(other_boxes_may_surround_the_codestream);
    RUN(the_codestream_overrules_the_image_header_box);
    RUN_WITH(a_palette_is_applied_on_request, 8);
    RUN_WITH(a_palette_is_applied_on_request, 12);
    RUN(the_component_map_may_lie_outside_the_header_box);
    RUN(a_zeroed_map_keeps_the_component_after_the_indices);
    RUN(a_palette_without_a_map_gives_its_columns);
    RUN_WITH(palette_values_wider_than_declared_are_kept_whole, 8);
    RUN_WITH(palette_values_wider_than_declared_are_kept_whole, 16);
    RUN(the_codestream_box_may_be_too_short);
    RUN(further_codestreams_are_reported);
    RUN(a_second_codestream_may_start_a_sector_or_replace_the_end_marker);
    RUN(channel_definitions_put_colours_in_order_and_opacity_last);
    RUN_WITH(sycc_is_converted_to_the_nearest_rgb, "ht-420.j2c");
    RUN_WITH(sycc_is_converted_to_the_nearest_rgb, "ht-422.j2c");
    RUN(sycc_is_guessed_from_subsampling_or_assumed_on_request);
    RUN(e_sycc_is_converted_and_stays_another_space);
    RUN_WITH(subsampled_chroma_under_an_srgb_label_is_sycc, "ht-420.j2c");
    RUN_WITH(subsampled_chroma_under_an_srgb_label_is_sycc, "ht-422.j2c");
    RUN(other_colour_spaces_are_not_passed_off_as_rgb);
    RUN(the_header_box_may_end_in_padding);
    RUN(upsampling_alone_converts_nothing);
    RUN(boxes_that_point_at_nothing_are_corrupt);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
