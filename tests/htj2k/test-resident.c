/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What resident images give, and which images are refused. */
#include "htj2k/boxes.h"
#include "htj2k/edit.h"
#include "htj2k/pinned.h"
#include "htj2k/repeated.h"
#include "htj2k/resident.h"
#include "support/tap.h"

static uint32_t layers_of(const j2kcuda_image *image)
{
    j2kcuda_info info;
    j2kcuda_info_init(&info);
    CHECK_EQUAL(j2kcuda_image_probe(image, &info, NULL, 0, NULL), J2KCUDA_OK);
    return info.layers;
}

/* Repeats those of the requests that want all the layers, or else the others. Returns how many that was. */
static size_t expect_twins(j2kcuda_image *image, struct job *const plain[PLAIN_JOBS], bool with_all_layers)
{
    struct job *twins[PLAIN_JOBS];
    const struct job *originals[PLAIN_JOBS];
    size_t count = 0;
    for (size_t i = 0; i < PLAIN_JOBS; i++) {
        if ((plain[i]->request.layers % layers_of(image) == 0) != with_all_layers)
            continue;
        originals[count] = plain[i];
        twins[count++] = job_create(of_image(plain[i]->request, image), (enum place)(i % (TO_PINNED + 1)));
    }
    (void)jobs_run_with(backend.decoder, twins, count);
    for (size_t i = 0; i < count; i++)
        expect_same_outcome(twins[i], originals[i]);
    jobs_free(twins, count);
    return count;
}

static void expect_resident_to_give(j2kcuda_image_options options, struct job *const plain[PLAIN_JOBS])
{
    j2kcuda_image *image = open_resident(backend.decoder, options);
    const uint64_t packets = backend_stats(backend.decoder).packets;
    const j2kcuda_image_stats before = image_stats(image);
    expect_twins(image, plain, true);
    const j2kcuda_image_stats after = image_stats(image);
    CHECK(after.reads == before.reads && after.memory_bytes == before.memory_bytes &&
          after.tiles_indexed == 0);
    CHECK_EQUAL(backend_stats(backend.decoder).packets, packets);
    if (expect_twins(image, plain, false) > 0)
        CHECK(image_stats(image).tiles_indexed > 0);
    j2kcuda_image_release(image);
}

/* The ways differ before a backend is reached, so on a GPU each fixture tries one. */
static void try_fixture(size_t index)
{
    struct served_file served = {.bytes = file_of(fixtures[index].name)};
    struct job *plain[PLAIN_JOBS];
    uint64_t random = index;
    make_plain_jobs(served.bytes, fixtures[index].name, plain, &random);
    const j2kcuda_image_options ways[] = {memory_options(served.bytes, 0), served_options(&served, 0),
                                          served_options(&served, TINY_GAP)};
    for (size_t way = 0; way < COUNT_OF(ways); way++)
        if (!backend.driver || way == index % COUNT_OF(ways))
            expect_resident_to_give(ways[way], plain);
    jobs_free(plain, PLAIN_JOBS);
    expect_all_given_back(backend.decoder);
}

static double chosen_value(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct job *job = data;
    return picture_value(&fixture_named("classic-rgba.j2c")->picture, job->request.channels[channel], x, y);
}

static void channels_may_be_chosen(void)
{
    static const uint32_t channels[] = {3, 1, 3};
    j2kcuda_image *image = load_fixture(backend.decoder, "classic-rgba.j2c");
    j2kcuda_request request = whole_request(image);
    request.channels = channels;
    for (request.channel_count = 1; request.channel_count <= COUNT_OF(channels); request.channel_count++) {
        struct job *job = decode_with(backend.decoder, request, TO_DEVICE);
        expect_samples(job, chosen_value, job, 0);
        job_free(job);
    }
    CHECK_EQUAL(image_stats(image).tiles_indexed, 0);
    j2kcuda_image_release(image);
}

static void expect_rgb(struct bytes file, expected_sample *expected, const void *data, double tolerance)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image *image = open_resident(backend.decoder, served_options(&served, 0));
    const uint64_t reads = served.reads;
    j2kcuda_request request = whole_request(image);
    request.flags = J2KCUDA_RGB;
    struct job *job = decode_with(backend.decoder, request, TO_PINNED);
    expect_samples(job, expected, data, tolerance);
    CHECK_EQUAL(served.reads, reads);
    job_free(job);
    j2kcuda_image_release(image);
}

/* One thread plans all three, with the same geometry. */
static void resident_and_plain_copies_share_a_batch(void)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.threads = 1});
    j2kcuda_image *image = load_fixture(decoder, "ht-lossy-grey.j2c");
    j2kcuda_request plain = planar_request(file_of("ht-lossy-grey.j2c"));
    plain.region = (j2kcuda_region){70, 10, 40, 60};
    struct job *expected = decode_on_cpu(plain);
    struct job *jobs[] = {job_create(plain, TO_HOST), job_create(of_image(plain, image), TO_HOST),
                          job_create(plain, TO_HOST)};
    CHECK_EQUAL(jobs_run_with(decoder, jobs, COUNT_OF(jobs)), J2KCUDA_OK);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        expect_same_outcome(jobs[i], expected);
    jobs_free(jobs, COUNT_OF(jobs));
    job_free(expected);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
}

static void palettes_and_sycc_need_no_reads(void)
{
    const uint32_t depth = 12;
    struct bytes boxes = palette_boxes(depth);
    struct bytes file = wrap_in_boxes(file_of(PALETTE_FIXTURE), "jph ",
                                      &fixture_named(PALETTE_FIXTURE)->picture, boxes.data, boxes.size);
    expect_rgb(file, palette_value, &depth, 0);
    expect_rgb(file_of("ht-lrcp.j2c"), sycc_value, &fixture_named("ht-lrcp.j2c")->picture, 0.51);
    bytes_free(&file);
    bytes_free(&boxes);
}

static void coded_bytes_are_neither_staged_nor_fetched(void)
{
    struct bytes file = pinned_copy(file_of("ht-grey.j2c").data, file_of("ht-grey.j2c").size);
    j2kcuda_image *image = open_resident(backend.decoder, memory_options(file, 0));
    const j2kcuda_decoder_stats before = backend_stats(backend.decoder);
    struct job *job =
        decode_with(backend.decoder, of_image(of_kept_bytes(planar_request(file), file), image), TO_DEVICE);
    expect_fixture(job, "ht-grey.j2c");
    const j2kcuda_decoder_stats after = backend_stats(backend.decoder);
    CHECK(after.staged_bytes - before.staged_bytes < file.size / 2 &&
          after.fetched_bytes == before.fetched_bytes);
    CHECK(after.resident_bytes > file.size - 256 && after.resident_bytes < file.size + 256);
    job_free(job);
    j2kcuda_image_release(image);
    pinned_free(&file);
}

static void small_bounds_cut_a_resident_image_into_slices(struct bytes file)
{
    j2kcuda_decoder *decoder =
        backend_decoder((j2kcuda_decoder_options){.working_bytes = 512 << 10, .staging_bytes = 128 << 10});
    j2kcuda_image *image = open_resident(decoder, memory_options(file, 0));
    struct job *job = decode_with(decoder, region_request(image, (j2kcuda_region){3, 5, 250, 249}), TO_HOST);
    expect_copies(job);
    CHECK_EQUAL(image_stats(image).tiles_indexed, 0);
    job_free(job);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
}

static void wrong_arguments_are_refused(void)
{
    j2kcuda_image *image = open_fixture(TINY);
    j2kcuda_status status = J2KCUDA_OK;
    CHECK_EQUAL(make_resident(NULL, image, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(j2kcuda_decoder_make_resident(backend.decoder, NULL, 1, &status, NULL),
                J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(status, J2KCUDA_ERROR_INVALID_ARGUMENT);
    j2kcuda_image_release(image);
}

static void a_list_may_have_duplicates_and_nulls(void)
{
    const uint64_t size = resident_size(file_of(TINY)) + resident_size(file_of("ht-grey.j2c"));
    j2kcuda_decoder *decoder = bounded_decoder(size);
    j2kcuda_image *tiled = open_fixture(TINY);
    j2kcuda_image *untiled = open_fixture("ht-grey.j2c");
    j2kcuda_image *const list[] = {untiled, untiled, untiled, NULL, tiled, untiled, tiled, NULL};
    for (int again = 0; again < 2; again++) {
        j2kcuda_status statuses[COUNT_OF(list)];
        j2kcuda_error error;
        CHECK_EQUAL(j2kcuda_decoder_make_resident(decoder, list, COUNT_OF(list), statuses, &error),
                    J2KCUDA_ERROR_INVALID_ARGUMENT);
        CHECK_CONTAINS(error.message, "image 3");
        for (size_t i = 0; i < COUNT_OF(list); i++)
            CHECK_EQUAL(statuses[i], list[i] ? J2KCUDA_OK : J2KCUDA_ERROR_INVALID_ARGUMENT);
        CHECK_EQUAL(backend_stats(decoder).resident_bytes, size);
    }
    CHECK(decodes_as_resident(decoder, tiled, TINY) && decodes_as_resident(decoder, untiled, "ht-grey.j2c"));
    j2kcuda_image_release(tiled);
    j2kcuda_image_release(untiled);
    expect_all_given_back(decoder);
    j2kcuda_decoder_release(decoder);
}

static void expect_to_decode_as_before(j2kcuda_image *image, struct bytes file, j2kcuda_status status)
{
    j2kcuda_request request = planar_request(file);
    for (request.flags = 0; request.flags <= J2KCUDA_ACCEPT_PARTIAL;
         request.flags += J2KCUDA_ACCEPT_PARTIAL) {
        struct job *plain = decode_on_cpu(request);
        expect_status(plain, request.flags ? J2KCUDA_PARTIAL : status);
        expect_image_gives(image, plain);
        job_free(plain);
    }
}

static void expect_refused_among_others(struct bytes file, j2kcuda_status status)
{
    j2kcuda_image *images[] = {open_fixture(TINY), open_image(memory_options(file, 0)),
                               open_fixture("ht-12bit.j2c")};
    j2kcuda_status statuses[COUNT_OF(images)];
    j2kcuda_error error;
    CHECK_EQUAL(j2kcuda_decoder_make_resident(backend.decoder, images, COUNT_OF(images), statuses, &error),
                status);
    CHECK_CONTAINS(error.message, "image 1: ");
    CHECK(statuses[0] == J2KCUDA_OK && statuses[1] == status && statuses[2] == J2KCUDA_OK);
    CHECK(decodes_as_resident(backend.decoder, images[0], TINY));
    CHECK(decodes_as_resident(backend.decoder, images[2], "ht-12bit.j2c"));
    j2kcuda_image_release(images[0]);
    j2kcuda_image_release(images[2]);
    expect_all_given_back(backend.decoder);
    expect_to_decode_as_before(images[1], file, status);
    j2kcuda_image_release(images[1]);
    bytes_free(&file);
}

static void a_cut_file_is_refused_and_decodes_as_before(const char *name)
{
    expect_refused_among_others(bytes_copy(file_of(name).data, file_of(name).size - 20),
                                J2KCUDA_ERROR_TRUNCATED);
}

static void a_file_with_a_damaged_last_tile_is_refused_and_decodes_as_before(void)
{
    struct bytes file = fixture_load(TINY);
    add_to_tile_header(&file, last_tile_part(file), COD, LITERAL("\0\77"));
    expect_refused_among_others(file, J2KCUDA_ERROR_CORRUPT);
}

static void run_cases(void)
{
    for (size_t i = 0; i < fixture_count; i++) {
        tap_begin("%s", fixtures[i].name);
        try_fixture(i);
        tap_end();
    }
    RUN(channels_may_be_chosen);
    RUN(resident_and_plain_copies_share_a_batch);
    RUN(palettes_and_sycc_need_no_reads);
    RUN(coded_bytes_are_neither_staged_nor_fetched);
    RUN_WITH(small_bounds_cut_a_resident_image_into_slices, repeated_in_tiles(4));
    RUN_WITH(small_bounds_cut_a_resident_image_into_slices, repeated_in_precincts(4));
    RUN(wrong_arguments_are_refused);
    RUN(a_list_may_have_duplicates_and_nulls);
    RUN_WITH(a_cut_file_is_refused_and_decodes_as_before, TILED);
    RUN_WITH(a_cut_file_is_refused_and_decodes_as_before, "classic-layers.j2c");
    RUN(a_file_with_a_damaged_last_tile_is_refused_and_decodes_as_before);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
