/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What an opened image tells of its file, its life, and the arguments that its calls refuse. */
#include "htj2k/boxes.h"
#include "htj2k/edit.h"
#include "htj2k/opened.h"
#include "support/tap.h"

#define NAME "ht-tiny.j2c"

enum {
    CODESTREAM_BOX_HEADER = 8
};

static j2kcuda_info probe_image(const j2kcuda_image *image, j2kcuda_channel *components, size_t capacity)
{
    j2kcuda_info info;
    j2kcuda_info_init(&info);
    CHECK_EQUAL(j2kcuda_image_probe(image, &info, components, capacity, NULL), J2KCUDA_OK);
    return info;
}

static void probing_describes_each_picture_without_reading(void)
{
    for (const struct fixture *fixture = fixtures; fixture < fixtures + fixture_count; fixture++) {
        struct served_file served = {.bytes = fixture_load(fixture->name)};
        const struct picture *picture = &fixture->picture;
        j2kcuda_channel components[2] = {0};
        j2kcuda_image *image = open_image(served_options(&served, TINY_GAP));
        const uint64_t reads = served.reads;
        const j2kcuda_info info = probe_image(image, components, COUNT_OF(components));
        CHECK(info.width == picture->width && info.height == picture->height);
        CHECK_EQUAL(info.component_count, picture->components);
        CHECK_EQUAL(info.coder, fixture->encoder < OPENJPEG ? J2KCUDA_CODER_HT : J2KCUDA_CODER_CLASSIC);
        for (uint32_t c = 0; c < COUNT_OF(components) && c < picture->components; c++) {
            const struct plane plane = picture_plane(picture, c, 0);
            CHECK(components[c].width == plane.width && components[c].depth == plane.depth);
        }
        CHECK_EQUAL(served.reads, reads);
        j2kcuda_image_release(image);
        bytes_free(&served.bytes);
    }
}

static bool holds(const uint8_t *bytes, size_t length, const void *expected, size_t size)
{
    return CHECK_EQUAL(length, size) && (size == 0 || CHECK(memcmp(bytes, expected, size) == 0));
}

static void expect_comments(const j2kcuda_image *image)
{
    size_t count = 0;
    const j2kcuda_comment *comments = j2kcuda_image_comments(image, &count);
    REQUIRE(count == 3);
    CHECK(comments[0].is_text && !comments[1].is_text && comments[2].is_text);
    holds(comments[0].bytes, comments[0].length, LITERAL("first"));
    holds(comments[1].bytes, comments[1].length, LITERAL("\0\xFF\x90"));
    holds(comments[2].bytes, comments[2].length, LITERAL(""));
}

static void the_profiles_and_comments_are_given(bool is_served)
{
    struct bytes stream = fixture_load(NAME);
    remove_segment(&stream, COM);
    set_field(stream, SIZ, SIZ_PROFILE, 2, 0x4123);
    add_to_main_header(&stream, COM, LITERAL("\0\1first"));
    add_to_main_header(&stream, COM, LITERAL("\0")); /* too short to be one */
    add_to_main_header(&stream, COM, LITERAL("\0\0\0\xFF\x90"));
    add_to_main_header(&stream, COM, LITERAL("\0\1"));
    add_to_tile_header(&stream, find_segment(stream, SOT), COM, LITERAL("\0\1of a tile"));
    struct served_file served = {.bytes = wrap_in_boxes(stream, "jph ", &fixture_named(NAME)->picture,
                                                        LITERAL("\0\0\0\22colr\2\0\0profile"))};
    j2kcuda_image *image =
        open_image(is_served ? served_options(&served, TINY_GAP) : memory_options(served.bytes, 0));
    const j2kcuda_info info = probe_image(image, NULL, 0);
    CHECK(info.profile == 0x4123 && info.container == J2KCUDA_CONTAINER_JPH);
    holds(info.icc_profile, info.icc_profile_length, LITERAL("profile"));
    expect_comments(image);
    j2kcuda_image_release(image);
    bytes_free(&served.bytes);
    bytes_free(&stream);
}

#define LABEL "\0\0\0\20lbl gml.data"
#define GML "\0\0\0\16xml <gml/>"
#define INNER "\0\0\0\26asoc" GML
#define LIST "\0\0\0\12ulst\0\0"
#define UUID "0123456789abcdef geo"

/* `before` and `after` are on either side of the codestream's box. */
static struct bytes file_between(const void *before, size_t before_size, const void *after, size_t after_size)
{
    struct bytes stream = fixture_load(NAME);
    struct bytes file = wrap_in_boxes(stream, "jph ", &fixture_named(NAME)->picture, LITERAL(GREY_BOX));
    bytes_splice(&file, file.size - stream.size - CODESTREAM_BOX_HEADER, 0, before, before_size);
    bytes_append(&file, after, after_size);
    bytes_free(&stream);
    return file;
}

struct expected_box {
    const char *type;
    uint32_t depth;
    const char *content;
    size_t size;
};

static void expect_boxes_of(j2kcuda_image *image, struct bytes file, const struct expected_box *expected,
                            size_t expected_count)
{
    size_t count = SIZE_MAX;
    const j2kcuda_box *boxes = j2kcuda_image_boxes(image, &count);
    REQUIRE(CHECK_EQUAL(count, expected_count));
    for (size_t i = 0; i < count; i++) {
        struct bytes content = bytes_copy(NULL, expected[i].size);
        CHECK(strcmp(boxes[i].type, expected[i].type) == 0 && boxes[i].depth == expected[i].depth);
        holds(file.data + boxes[i].offset, boxes[i].length, expected[i].content, expected[i].size);
        CHECK_EQUAL(j2kcuda_image_read_box(image, i, content.data, content.size, NULL), J2KCUDA_OK);
        holds(content.data, content.size, expected[i].content, expected[i].size);
        bytes_free(&content);
    }
}

static void expect_boxes(struct bytes file, const struct expected_box *expected, size_t count)
{
    struct served_file served = {.bytes = file};
    const j2kcuda_image_options ways[] = {memory_options(file, 0), served_options(&served, TINY_GAP),
                                          served_options(&served, 0)};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        j2kcuda_image *image = open_image(ways[i]);
        expect_boxes_of(image, file, expected, count);
        j2kcuda_image_release(image);
    }
    bytes_free(&file);
}

static void boxes_are_listed_with_their_nesting(void)
{
    static const struct expected_box boxes[] = {
        {"uuid", 0, LITERAL(UUID)},       {"asoc", 0, LITERAL(LABEL INNER)}, {"lbl ", 1, LITERAL("gml.data")},
        {"asoc", 1, LITERAL(GML)},        {"xml ", 2, LITERAL("<gml/>")},    {"free", 0, LITERAL("")},
        {"uinf", 0, LITERAL(LIST)},       {"ulst", 1, LITERAL("\0\0")},      {"xml ", 0, LITERAL("<long/>")},
        {"jp2c", 0, LITERAL("a second")}, {"xml ", 0, LITERAL("<rest/>")}};
    expect_boxes(file_between(LITERAL("\0\0\0\34uuid" UUID "\0\0\0\56asoc" LABEL INNER "\0\0\0\10free"),
                              LITERAL("\0\0\0\22uinf" LIST "\0\0\0\1xml \0\0\0\0\0\0\0\27<long/>"
                                      "\0\0\0\20jp2ca second"
                                      "\0\0\0\0xml <rest/>")),
                 boxes, COUNT_OF(boxes));
    expect_boxes(fixture_load(NAME), NULL, 0);
}

static void a_broken_box_ends_only_the_box_around_it(void)
{
    static const struct expected_box boxes[] = {{"asoc", 0, LITERAL("\0\0\0\77xml <")},
                                                {"xml ", 0, LITERAL("<gml/>")}};
    expect_boxes(file_between(LITERAL("\0\0\0\21asoc\0\0\0\77xml <"), LITERAL(GML "\0\0\0\77xml cut")), boxes,
                 COUNT_OF(boxes));
    expect_boxes(file_between(LITERAL(""), LITERAL("\0\0\0\1xml \xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF")), NULL, 0);
}

static void deep_nesting_is_followed_only_so_far(void)
{
    enum {
        DEPTH = 1000
    };
    struct bytes nest = bytes_copy(NULL, 8 * DEPTH);
    for (size_t at = 0; at < nest.size; at += 8)
        bytes_put(nest, at, 8, (uint64_t)(nest.size - at) << 32 | 0x61736F63); /* asoc */
    struct bytes file = file_between(LITERAL(""), nest.data, nest.size);
    j2kcuda_image *image = open_image(memory_options(file, 0));
    size_t count = 0;
    const j2kcuda_box *boxes = j2kcuda_image_boxes(image, &count);
    CHECK(count == 32 && boxes[31].depth == 31 && boxes[31].length == 8 * (DEPTH - 32));
    j2kcuda_image_release(image);
    bytes_free(&file);
    bytes_free(&nest);
}

static void reading_a_box_can_fail(void)
{
    struct served_file served = {.bytes = file_between(LITERAL(GML), LITERAL(""))};
    j2kcuda_image *image = open_image(served_options(&served, 0));
    uint8_t content[6];
    j2kcuda_error error;
    CHECK_EQUAL(j2kcuda_image_read_box(NULL, 0, content, 6, &error), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_image_read_box(image, 1, content, 6, &error), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_image_read_box(image, 0, NULL, 6, &error), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_image_read_box(image, 0, NULL, 0, NULL), J2KCUDA_ERROR_OUTPUT_TOO_SMALL);
    CHECK_EQUAL(j2kcuda_image_read_box(image, 0, content, 5, &error), J2KCUDA_ERROR_OUTPUT_TOO_SMALL);
    CHECK(error.requested == 6 && error.available == 5);
    served.faulty_read = served.reads + 1;
    CHECK_EQUAL(j2kcuda_image_read_box(image, 0, content, 6, &error), J2KCUDA_ERROR_READ);
    CHECK_EQUAL(j2kcuda_image_read_box(image, 0, content, 6, &error), J2KCUDA_OK);
    holds(content, 6, LITERAL("<gml/>"));
    j2kcuda_image_release(image);
    bytes_free(&served.bytes);
}

static void expect_refused(const j2kcuda_image_options *options, j2kcuda_status status)
{
    j2kcuda_error error;
    j2kcuda_image *image = (j2kcuda_image *)&error;
    CHECK_EQUAL(j2kcuda_image_open(options, &image, &error), status);
    CHECK(!image && error.status == status && error.message[0]);
    CHECK_EQUAL(j2kcuda_image_open(options, &image, NULL), status);
}

static void opening_refuses_wrong_options_and_files_without_closing(void)
{
    struct served_file served = {.bytes = fixture_load(NAME)};
    const j2kcuda_image_options good = served_options(&served, 0);
    j2kcuda_image_options bad[] = {good, good, good, good};
    bad[0].size = 0;
    bad[1].bytes = served.bytes.data;
    bad[2].read = NULL;
    bad[3].length = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_refused(&bad[i], J2KCUDA_ERROR_INVALID_ARGUMENT);
    expect_refused(NULL, J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_image_open(&good, NULL, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(served.reads, 0);
    j2kcuda_image_options options = good;
    options.memory_bytes = 1;
    expect_refused(&options, J2KCUDA_ERROR_LIMIT);
    for (options = good, options.length = 0; options.length < find_segment(served.bytes, SOT);
         options.length++)
        expect_refused(&options, J2KCUDA_ERROR_TRUNCATED);
    served.bytes.data[1] = 0;
    expect_refused(&good, J2KCUDA_ERROR_CORRUPT);
    CHECK_EQUAL(served.closes, 0);
    bytes_free(&served.bytes);
}

static void the_other_calls_refuse_wrong_arguments(void)
{
    struct bytes file = fixture_load(NAME);
    j2kcuda_image *image = open_image(memory_options(file, 0));
    j2kcuda_image_stats stats = {0};
    j2kcuda_info info = {0};
    size_t counts[] = {1, 1};
    CHECK_EQUAL(j2kcuda_image_inspect(image, &stats, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_image_probe(image, &info, NULL, 0, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    j2kcuda_image_stats_init(&stats);
    j2kcuda_info_init(&info);
    CHECK_EQUAL(j2kcuda_image_inspect(NULL, &stats, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_image_inspect(image, NULL, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_image_probe(NULL, &info, NULL, 0, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_image_probe(image, &info, NULL, 1, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK(!j2kcuda_image_comments(NULL, &counts[0]) && !j2kcuda_image_boxes(NULL, &counts[1]));
    CHECK(counts[0] == 0 && counts[1] == 0);
    j2kcuda_request both = planar_request(file);
    both.image = image;
    expect_refusal(both, J2KCUDA_ERROR_INVALID_ARGUMENT, "both");
    j2kcuda_image_release(image);
    bytes_free(&file);
}

static void only_the_last_release_closes(void)
{
    struct served_file served = {.bytes = fixture_load(NAME)};
    j2kcuda_image *image = open_image(served_options(&served, 0));
    CHECK(j2kcuda_image_retain(image) == image && !j2kcuda_image_retain(NULL));
    j2kcuda_image_release(NULL);
    j2kcuda_image_release(image);
    struct job *job = job_create(region_request(image, (j2kcuda_region){0}), TO_DEVICE);
    j2kcuda_batch *batch = jobs_submit(backend.decoder, &job, 1, NULL);
    const j2kcuda_image_stats stats = image_stats(image);
    CHECK(stats.reads == served.reads && stats.bytes_read == served.bytes_read);
    CHECK(stats.tiles_indexed == 2 && stats.packets == 6);
    CHECK_EQUAL(stats.memory_bytes_limit, J2KCUDA_DEFAULT_IMAGE_MEMORY_BYTES);
    CHECK_EQUAL(served.closes, 0);
    j2kcuda_image_release(image);
    CHECK_EQUAL(served.closes, 1);
    bytes_free(&served.bytes);
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, NAME);
    job_free(job);
}

static void run_cases(void)
{
    RUN(the_other_calls_refuse_wrong_arguments);
    RUN(only_the_last_release_closes);
}

int main(void)
{
    RUN(probing_describes_each_picture_without_reading);
    tap_begin("the profiles and the comments are given");
    the_profiles_and_comments_are_given(false);
    the_profiles_and_comments_are_given(true);
    tap_end();
    RUN(boxes_are_listed_with_their_nesting);
    RUN(a_broken_box_ends_only_the_box_around_it);
    RUN(deep_nesting_is_followed_only_so_far);
    RUN(reading_a_box_can_fail);
    RUN(opening_refuses_wrong_options_and_files_without_closing);
    on_each_backend(run_cases);
    return tap_finish();
}
