/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the decoder will not do: bad headers, unsupported features, images over a limit, and misuse. */
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"
#include "support/tap.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void expect_file_refused(struct bytes file, j2kcuda_status status, const char *words)
{
    expect_refusal(planar_request(file), status, words);
    bytes_free(&file);
}

static void other_kinds_of_file_are_corrupt(void)
{
    expect_file_refused(bytes_copy(LITERAL("\x89PNG\r\n\x1A\n\0\0\0\rIHDR")), J2KCUDA_ERROR_CORRUPT,
                        "JPEG 2000");
    expect_file_refused(bytes_copy(LITERAL("\xFF\xD8\xFF\xE0\0\x10JFIF\0\1\1\0")), J2KCUDA_ERROR_CORRUPT,
                        "JPEG 2000");
    expect_file_refused(bytes_copy(NULL, 500), J2KCUDA_ERROR_CORRUPT, "JPEG 2000");
}

static void impossible_header_fields_are_corrupt(void)
{
    static const struct {
        enum marker marker;
        uint32_t offset, size, value;
    } edits[] = {
        {SIZ, SIZ_WIDTH, 4, 0},
        {SIZ, SIZ_X0, 4, 24},
        {SIZ, SIZ_TILE_WIDTH, 4, 0},
        {SIZ, SIZ_TILE_X0, 4, 1},
        {SIZ, SIZ_COMPONENTS, 2, 0},
        {SIZ, SIZ_COMPONENTS, 2, 2},
        {SIZ, SIZ_STEP_X, 1, 0},
        {SIZ, SIZ_DEPTH, 1, 0x7F},
        {SIZ, 2, 2, 1},
        {COD, COD_ORDER, 1, 5},
        {COD, COD_LAYERS, 2, 0},
        {COD, COD_LEVELS, 1, 33},
        {COD, COD_LEVELS, 1, 3},
        {COD, COD_BLOCK_SIZE, 2, 0x0505},
        {COD, COD_BLOCK_SIZE, 2, 0x0900},
        {COD, COD_FLAGS, 1, 1},
        {COD, 0, 2, COM},
        {QCD, 0, 2, COM},
        {SOT, SOT_TILE, 2, 2},
    };
    for (size_t i = 0; i < COUNT_OF(edits) && !tap_failures(); i++) {
        struct bytes stream = fixture_load("ht-tiny.j2c");
        set_field(stream, edits[i].marker, edits[i].offset, edits[i].size, edits[i].value);
        expect_file_refused(stream, J2KCUDA_ERROR_CORRUPT, "");
        if (tap_failures())
            tap_fail("that was %u at offset %u of %X", edits[i].value, edits[i].offset,
                     (unsigned)edits[i].marker);
    }
}

static void segments_for_a_component_that_is_not_there_are_corrupt(void)
{
    static const struct {
        enum marker marker;
        const char *body;
        size_t size;
    } segments[] = {
        {COC, LITERAL("\1\0\2\0\0\x40\1")}, {QCC, LITERAL("\1\x20HHHHHHH")}, {RGN, LITERAL("\1\0\3")}};
    for (size_t i = 0; i < COUNT_OF(segments); i++) {
        struct bytes stream = fixture_load("ht-tiny.j2c");
        add_to_main_header(&stream, segments[i].marker, segments[i].body, segments[i].size);
        expect_file_refused(stream, J2KCUDA_ERROR_CORRUPT, "component");
    }
}

static void features_that_change_the_samples_are_refused_by_name(void)
{
    static const struct {
        const char *name;
        enum marker marker;
        bool serves_main_header;
    } features[] = {{"DFS", DFS, true},  {"ADS", ADS, false}, {"ATK", ATK, true},  {"MCT", MCT, false},
                    {"MCC", MCC, false}, {"MCO", MCO, false}, {"DCO", DCO, false}, {"NLT", NLT, false}};
    for (size_t i = 0; i < 2 * COUNT_OF(features); i++) {
        if (i % 2 == 0 && features[i / 2].serves_main_header)
            continue;
        struct bytes stream = fixture_load("ht-tiny.j2c");
        if (i % 2)
            add_to_tile_header(&stream, last_tile_part(stream), features[i / 2].marker, LITERAL("\0\0\7\1"));
        else
            add_to_main_header(&stream, features[i / 2].marker, LITERAL("\0\0\7\1"));
        expect_file_refused(stream, J2KCUDA_ERROR_UNSUPPORTED, features[i / 2].name);
    }
    struct bytes stream = fixture_load("ht-tiny.j2c");
    set_field(stream, COD, COD_WAVELET, 1, 2);
    expect_file_refused(stream, J2KCUDA_ERROR_CORRUPT, "lacks wavelet kernel");
}

static void samples_and_coefficients_that_are_too_wide_are_refused(void)
{
    struct bytes stream = fixture_load("ht-tiny.j2c");
    set_field(stream, SIZ, SIZ_DEPTH, 1, 37);
    expect_file_refused(stream, J2KCUDA_ERROR_UNSUPPORTED, "bit");
    stream = fixture_load("classic-one-block.j2c");
    set_field(stream, QCD, QCD_STYLE, 2, 0xE0F8);
    add_to_main_header(&stream, RGN, LITERAL("\0\0\40"));
    expect_file_refused(stream, J2KCUDA_ERROR_UNSUPPORTED, "bit");
}

static void try_limit(const char *name, j2kcuda_decoder_options options, j2kcuda_status status,
                      const char *words)
{
    j2kcuda_decoder *decoder = backend_decoder(options);
    struct job *job = decode_with(decoder, fixture_request(name), TO_DEVICE);
    if (status == J2KCUDA_OK)
        expect_fixture(job, name);
    else if (expect_status(job, status))
        CHECK_CONTAINS(job->error.message, words);
    job_free(job);
    j2kcuda_decoder_release(decoder);
}

#define CHECK_LIMIT(name, field, refused, accepted, words)                                                   \
    (try_limit(name, (j2kcuda_decoder_options){.field = (refused)}, J2KCUDA_ERROR_LIMIT, words),             \
     try_limit(name, (j2kcuda_decoder_options){.field = (accepted)}, J2KCUDA_OK, ""))

static void each_limit_can_be_set(void)
{
    CHECK_LIMIT("ht-rgb.j2c", max_samples, 67 * 45 * 3 - 1, 67 * 45 * 3, "sample");
    CHECK_LIMIT("ht-rgb.j2c", max_components, 2, 3, "component");
    CHECK_LIMIT("ht-tiles.j2c", max_tiles, 5, 6, "tile");
    CHECK_LIMIT("ht-rgb.j2c", max_packets, 17, 18, "packet");
    /* 7 blocks, in 3 precincts of 3 resolutions of 1 tile-component */
    CHECK_LIMIT("ht-grey.j2c", max_blocks, 31, 32, "block");
}

static double processor_seconds(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static j2kcuda_status decode_hostile(struct synthetic image, j2kcuda_region region)
{
    image.depth = image.planes = 8;
    image.style = STYLE_HT;
    struct bytes stream = synthetic_stream(&image, LITERAL("\x80\0\0\0\0\0\0\0")); /* not an empty packet */
    j2kcuda_request request = planar_request(stream);
    request.region = region;
    request.flags = J2KCUDA_ACCEPT_PARTIAL;
    struct job *job = job_create(request, TO_HOST);
    if (!job->channels) /* too large to allocate; a limit must refuse it all the same */
        job->request.capacity = SIZE_MAX / 2;
    host_memory_reset_peak();
    const int64_t bytes_before = host_memory_usage().live_bytes;
    const double start = processor_seconds();
    const j2kcuda_status status = j2kcuda_decoder_decode(backend.decoder, &job->request, NULL, NULL);
    CHECK(processor_seconds() - start < 1);
    CHECK(host_memory_usage().peak_bytes - bytes_before < 1 << 29);
    job_collect(job);
    job_free(job);
    bytes_free(&stream);
    return status;
}

static void small_files_that_claim_vast_work_are_refused_at_once(void)
{
    const uint32_t vast = 1U << 31;
    const j2kcuda_region whole = {0};
    const j2kcuda_region corner = {0, 0, 8, 8};
    const struct synthetic pixels = {.width = vast, .height = vast, .levels = 5};
    const struct synthetic packets = {.width = 512, .height = 512, .layers = 65535, .log_precinct_size = 1};
    const struct synthetic blocks = {
        .width = 30000, .height = 30000, .log_block_width = 2, .log_block_height = 2};
    const struct synthetic planes = {
        .width = 1, .height = 1, .components = 16384, .levels = 32, .layers = 65535};
    CHECK_EQUAL(decode_hostile(pixels, whole), J2KCUDA_ERROR_LIMIT);
    CHECK_EQUAL(decode_hostile(pixels, corner), J2KCUDA_ERROR_LIMIT);
    CHECK_EQUAL(decode_hostile(packets, whole), J2KCUDA_ERROR_LIMIT);
    CHECK_EQUAL(decode_hostile(blocks, corner), J2KCUDA_ERROR_LIMIT);
    CHECK_EQUAL(decode_hostile(planes, whole), J2KCUDA_ERROR_LIMIT);
}

static void a_tile_with_fewer_bytes_than_packets_is_refused_where_they_end(void)
{
    const struct synthetic image = {
        .width = 4000, .height = 4000, .depth = 8, .planes = 8, .log_precinct_size = 1};
    expect_file_refused(synthetic_stream(&image, NULL, 100), J2KCUDA_ERROR_TRUNCATED,
                        "the header of packet 100,");
}

/* Zeros read as empty packets, which would give a grey picture. */
static void zeroed_packets_are_noticed_with_or_without_a_length(void)
{
    for (uint32_t has_length = 0; has_length < 2; has_length++) {
        struct bytes stream = fixture_load("ht-grey.j2c");
        const size_t part = last_tile_part(stream);
        memset(stream.data + tile_part_body(stream, part), 0, 64);
        if (!has_length)
            bytes_put(stream, part + SOT_LENGTH, 4, 0);
        expect_file_refused(stream, J2KCUDA_ERROR_CORRUPT, "left after the last packet");
    }
}

/* The fixture has two tile-parts, and one POC segment with an entry for each. */
static struct bytes with_an_order_for_each_part(void)
{
    enum {
        ENTRY = 7
    };
    struct bytes stream = fixture_load("classic-order-changes.j2c");
    const size_t first = find_segment(stream, SOT);
    const size_t orders = first + SOT_SIZE;
    struct bytes second = bytes_copy(stream.data + orders + 4 + ENTRY, ENTRY);
    bytes_put(stream, orders + 2, 2, 2 + ENTRY);
    splice_tile_part(&stream, first, orders + 4 + ENTRY, ENTRY, NULL, 0);
    add_to_tile_header(&stream, last_tile_part(stream), POC, second.data, second.size);
    bytes_free(&second);
    return stream;
}

static void a_lost_tile_part_is_noticed_though_its_order_is_lost_with_it(void)
{
    struct bytes stream = with_an_order_for_each_part();
    struct job *whole = decode(planar_request(stream));
    expect_fixture(whole, "classic-order-changes.j2c");
    job_free(whole);
    const size_t last = last_tile_part(stream);
    bytes_splice(&stream, last, stream.size - 2 - last, NULL, 0);
    expect_file_refused(stream, J2KCUDA_ERROR_TRUNCATED, "progression");

    stream = with_an_order_for_each_part();
    set_field(stream, SOT, SOT_PART_COUNT, 1, 0);
    bytes_put(stream, last, 2, UNASSIGNED_MARKER);
    expect_file_refused(stream, J2KCUDA_ERROR_CORRUPT, "SOT");
}

static void expect_misuse(struct job *job, const char *what, j2kcuda_status status, j2kcuda_request request)
{
    job->status = j2kcuda_decoder_decode(backend.decoder, &request, NULL, &job->error);
    job_collect(job);
    if (!expect_status(job, status) || !CHECK_EQUAL(job->pixels[0], UNTOUCHED))
        tap_fail("that was with %s", what);
}

#define EXPECT_MISUSE(job, status, change)                                                                   \
    do {                                                                                                     \
        j2kcuda_request request = (job)->request;                                                            \
        (void)(change);                                                                                      \
        expect_misuse(job, #change, J2KCUDA_ERROR_##status, request);                                        \
    } while (0)

static void malformed_requests_are_refused(void)
{
    static const uint32_t missing_channel = 3;
    struct job *job = job_create(fixture_request("ht-rgb-16bit.j2c"), TO_HOST);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.size = 0);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.bytes = NULL);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.host_pixels = NULL);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.device_pixels = 4096);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.host_pixels = job->pixels + 1);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.flags = 1U << 30);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.sample_type = J2KCUDA_SAMPLE_F32 + 1);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, memset(&request.layout, 1, sizeof request.layout));
    EXPECT_MISUSE(job, INVALID_ARGUMENT, memset(&request.signedness, 1, sizeof request.signedness));
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.row_pitch = 68);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.row_pitch = 71);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.plane_pitch = 70);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, request.channels = &missing_channel);
    EXPECT_MISUSE(job, INVALID_ARGUMENT, (request.channels = &missing_channel, request.channel_count = 1));
    EXPECT_MISUSE(job, OUTPUT_TOO_SMALL, request.capacity = 0);
    EXPECT_MISUSE(job, TOO_LARGE, request.row_pitch = SIZE_MAX - 1);
    EXPECT_MISUSE(job, TOO_LARGE, request.plane_pitch = SIZE_MAX - 1);
    job_free(job);
}

static void a_device_destination_must_be_device_memory_to_its_end(void)
{
    struct job *job = job_create(fixture_request("ht-grey.j2c"), TO_DEVICE);
    EXPECT_MISUSE(job, INVALID_ARGUMENT,
                  (request.host_pixels = NULL, request.device_pixels = (uintptr_t)job->pixels));
    if (backend.driver)
        EXPECT_MISUSE(job, INVALID_ARGUMENT, request.device_pixels += 4096);
    job_free(job);
}

static void null_arguments_are_refused_or_ignored(void)
{
    j2kcuda_batch *batch = (j2kcuda_batch *)&batch;
    j2kcuda_request request = fixture_request("ht-tiny.j2c");
    j2kcuda_info unprepared = {0};
    const j2kcuda_status invalid = J2KCUDA_ERROR_INVALID_ARGUMENT;
    CHECK_EQUAL(j2kcuda_decoder_create(NULL, NULL, NULL), invalid);
    CHECK_EQUAL(j2kcuda_decoder_decode(NULL, &request, NULL, NULL), invalid);
    CHECK_EQUAL(j2kcuda_decoder_decode(backend.decoder, NULL, NULL, NULL), invalid);
    CHECK_EQUAL(j2kcuda_decoder_submit(backend.decoder, &request, 1, NULL, NULL, NULL), invalid);
    CHECK_EQUAL(j2kcuda_decoder_submit(backend.decoder, NULL, 1, NULL, &batch, NULL), invalid);
    CHECK(!batch);
    CHECK_EQUAL(j2kcuda_batch_poll(NULL, &(bool){false}, NULL), invalid);
    CHECK_EQUAL(j2kcuda_batch_finish(NULL, NULL, NULL, NULL), invalid);
    CHECK_EQUAL(j2kcuda_decoder_inspect(backend.decoder, NULL, NULL), invalid);
    CHECK_EQUAL(j2kcuda_probe(request.bytes, request.length, NULL, NULL, 0, NULL), invalid);
    CHECK_EQUAL(j2kcuda_probe(request.bytes, request.length, &unprepared, NULL, 0, NULL), invalid);
    CHECK_EQUAL(j2kcuda_request_measure(&request, NULL, NULL, 0, NULL), invalid);
    j2kcuda_batch_discard(NULL);
    j2kcuda_decoder_release(NULL);
}

struct inheritance {
    const j2kcuda_request *request;
    j2kcuda_batch *batch;
};

static void use_after_fork(const void *data)
{
    const struct inheritance *inherited = data;
    j2kcuda_status status = J2KCUDA_OK;
    CHECK_EQUAL(j2kcuda_batch_poll(inherited->batch, &(bool){false}, NULL), J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_EQUAL(j2kcuda_batch_finish(inherited->batch, &status, NULL, NULL), J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_EQUAL(status, J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_EQUAL(j2kcuda_decoder_decode(backend.decoder, inherited->request, NULL, NULL),
                J2KCUDA_ERROR_UNAVAILABLE);
    j2kcuda_decoder_release(backend.decoder);
    _exit(EXIT_SUCCESS); /* the parent's threads hold memory that would look leaked here */
}

static void a_forked_child_is_told_that_the_decoder_is_unavailable(void)
{
    struct job *job = job_create(fixture_request("ht-tiny.j2c"), TO_HOST);
    const struct inheritance inherited = {&job->request, jobs_submit(backend.decoder, &job, 1, NULL)};
    tap_in_child(use_after_fork, &inherited);
    CHECK_EQUAL(jobs_finish(inherited.batch, &job, 1), J2KCUDA_OK);
    job_free(job);
}

static void run_cases(void)
{
    RUN(other_kinds_of_file_are_corrupt);
    RUN(impossible_header_fields_are_corrupt);
    RUN(segments_for_a_component_that_is_not_there_are_corrupt);
    RUN(features_that_change_the_samples_are_refused_by_name);
    RUN(samples_and_coefficients_that_are_too_wide_are_refused);
    RUN(each_limit_can_be_set);
    RUN(small_files_that_claim_vast_work_are_refused_at_once);
    RUN(a_tile_with_fewer_bytes_than_packets_is_refused_where_they_end);
    RUN(zeroed_packets_are_noticed_with_or_without_a_length);
    RUN(a_lost_tile_part_is_noticed_though_its_order_is_lost_with_it);
    RUN(malformed_requests_are_refused);
    RUN(a_device_destination_must_be_device_memory_to_its_end);
    RUN(null_arguments_are_refused_or_ignored);
    RUN(a_forked_child_is_told_that_the_decoder_is_unavailable);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
