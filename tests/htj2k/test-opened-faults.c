/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Opened images whose reads fail, or whose memory runs out. */
#include "htj2k/boxes.h"
#include "htj2k/lengths.h"
#include "htj2k/opened.h"
#include "htj2k/repeated.h"
#include "support/host_memory.h"
#include "support/tap.h"

#define NEIGHBOUR "ht-tiny.j2c"

enum {
    COPIES = 12
};

struct scene {
    const char *name; /* of a lossless fixture with no subsampling */
    struct bytes file;
    uint64_t gap_bytes;
    j2kcuda_region region;
};

static void expect_region(const struct scene *scene, j2kcuda_image *image)
{
    struct job *job = decode_with(backend.decoder, region_request(image, scene->region), TO_DEVICE);
    expect_picture_region(job, &fixture_named(scene->name)->picture);
    job_free(job);
}

static void decode_among_neighbours(const struct scene *scene, j2kcuda_image *image,
                                    const struct served_file *served)
{
    j2kcuda_request request = region_request(image, scene->region);
    request.flags = J2KCUDA_ACCEPT_PARTIAL; /* a failed read is no cut */
    struct job *jobs[] = {job_create(fixture_request(NEIGHBOUR), TO_DEVICE), job_create(request, TO_DEVICE),
                          job_create(fixture_request(NEIGHBOUR), TO_HOST)};
    (void)jobs_finish(jobs_submit(backend.decoder, jobs, COUNT_OF(jobs), NULL), jobs, COUNT_OF(jobs));
    if (served->reads < served->faulty_read)
        expect_picture_region(jobs[1], &fixture_named(scene->name)->picture);
    else if (expect_status(jobs[1], J2KCUDA_ERROR_READ))
        CHECK_CONTAINS(jobs[1]->error.message, "bytes at byte");
    expect_fixture(jobs[0], NEIGHBOUR);
    expect_fixture(jobs[2], NEIGHBOUR);
    jobs_free(jobs, COUNT_OF(jobs));
}

/* Returns whether there was a read of that number. */
static bool fail_read(const struct scene *scene, uint64_t number, enum read_fault fault)
{
    struct served_file served = {.bytes = scene->file, .faulty_read = number, .fault = fault};
    const j2kcuda_image_options options = served_options(&served, scene->gap_bytes);
    j2kcuda_image *image = NULL;
    const j2kcuda_status status = j2kcuda_image_open(&options, &image, NULL);
    CHECK_EQUAL(status, served.reads >= number ? J2KCUDA_ERROR_READ : J2KCUDA_OK);
    if (image)
        decode_among_neighbours(scene, image, &served);
    const bool has_failed = served.reads >= number;
    served.faulty_read = 0;
    if (image)
        expect_region(scene, image);
    j2kcuda_image_release(image);
    CHECK_EQUAL(served.closes, image ? 1 : 0);
    return has_failed;
}

static void fail_each_read(const struct scene *scene)
{
    uint64_t number = 1;
    for (bool has_failed = true; has_failed && !tap_failures(); number += backend.driver ? 7 : 1)
        for (enum read_fault fault = 0; fault < READ_FAULT_KINDS; fault++)
            if (!backend.driver || fault == number % READ_FAULT_KINDS)
                has_failed = fail_read(scene, number, fault);
    CHECK(number > 3);
}

/* A new decoder has no memory in store. Returns whether there was an allocation of that number. */
static bool fail_allocation(const struct scene *scene, uint64_t number, bool and_later)
{
    struct served_file served = {.bytes = scene->file};
    const j2kcuda_image_options options = served_options(&served, scene->gap_bytes);
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.threads = 1});
    j2kcuda_request request = planar_request(scene->file);
    request.region = scene->region;
    struct job *job = job_create(request, TO_HOST);
    j2kcuda_image *image = NULL;
    host_memory_fail(number, and_later);
    job->status = j2kcuda_image_open(&options, &image, &job->error);
    request = of_image(job->request, image);
    if (image)
        job->status = j2kcuda_decoder_decode(decoder, &request, NULL, &job->error);
    const bool has_failed = host_memory_usage().refused > 0;
    host_memory_stop_failing();
    if (!has_failed || job->status != J2KCUDA_ERROR_HOST_NOMEM)
        expect_picture_region(job, &fixture_named(scene->name)->picture);
    if (image)
        expect_region(scene, image);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    job_free(job);
    return has_failed;
}

static void fail_each_allocation(const struct scene *scene)
{
    uint64_t number = 1;
    while (fail_allocation(scene, number, false) && fail_allocation(scene, number, true) && !tap_failures())
        number++;
    CHECK(number > 8);
}

/* A load that fails leaves nothing behind, and can be repeated. */
static void expect_load_to_recover(const struct scene *scene, j2kcuda_decoder *decoder,
                                   struct served_file *served, j2kcuda_image *image, j2kcuda_status status)
{
    served->faulty_read = served->fault_period = 0;
    CHECK_EQUAL(backend_stats(decoder).resident_bytes > 0, status == J2KCUDA_OK);
    CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
    const uint64_t reads = served->reads;
    struct job *job = decode_with(decoder, region_request(image, scene->region), TO_HOST);
    expect_picture_region(job, &fixture_named(scene->name)->picture);
    CHECK_EQUAL(served->reads, reads);
    job_free(job);
}

enum load_fault {
    ONE_READ,
    EVERY_NTH_READ,
    ONE_ALLOCATION,
    LATER_ALLOCATIONS,
    LOAD_FAULT_KINDS
};

/* Returns whether the load got as far as the fault. It may get past one by trying again. */
static bool fail_load(const struct scene *scene, uint64_t number, enum load_fault fault)
{
    struct served_file served = {.bytes = scene->file, .fault = (enum read_fault)(number % READ_FAULT_KINDS)};
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.threads = 1});
    j2kcuda_image *image = open_image(served_options(&served, scene->gap_bytes));
    const bool is_of_reads = fault < ONE_ALLOCATION;
    j2kcuda_error error;
    served.reads = 0;
    if (is_of_reads)
        *(fault == ONE_READ ? &served.faulty_read : &served.fault_period) = number;
    else
        host_memory_fail(number, fault == LATER_ALLOCATIONS);
    const j2kcuda_status status = make_resident(decoder, image, &error);
    const bool has_failed = is_of_reads ? served.reads >= number : host_memory_usage().refused > 0;
    host_memory_stop_failing();
    if (status != J2KCUDA_OK && CHECK(has_failed))
        CHECK_EQUAL(status, is_of_reads ? J2KCUDA_ERROR_READ : J2KCUDA_ERROR_HOST_NOMEM);
    expect_load_to_recover(scene, decoder, &served, image, status);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    return has_failed;
}

static void fail_each_step_of_a_load(const struct scene *scene)
{
    for (enum load_fault fault = 0; fault < LOAD_FAULT_KINDS; fault++) {
        uint64_t number = 1;
        while (fail_load(scene, number, fault) && !tap_failures())
            number++;
        CHECK(number > 1);
    }
}

static void try_faults(const char *description, struct scene scene)
{
    tap_begin("each read fails in turn: %s", description);
    fail_each_read(&scene);
    tap_end();
    if (!backend.driver) {
        tap_begin("each allocation fails in turn: %s", description);
        fail_each_allocation(&scene);
        tap_end();
        tap_begin("each read and allocation of becoming resident fails in turn: %s", description);
        fail_each_step_of_a_load(&scene);
        tap_end();
    }
    bytes_free(&scene.file);
}

static void try_scenes(void)
{
    const j2kcuda_region across_tiles = {28, 18, 9, 8};
    const char *name = "classic-packet-lengths.j2c";
    struct bytes stream = fixture_load(name);
    struct bytes boxed = wrap_in_boxes(stream, "jp2 ", &fixture_named(name)->picture, LITERAL(GREY_BOX));
    append_box(&boxed, "xml ", LITERAL("<after/>"));
    try_faults("TLM and PLT, in boxes", (struct scene){name, boxed, 24, {40, 30, 3, 3}});
    bytes_put(stream, last_tile_part(stream) + SOT_LENGTH, 4, 0);
    stream.data[find_segment(stream, TLM) + 10]++;
    try_faults("a wrong TLM, and a part of length 0", (struct scene){name, stream, 100, across_tiles});
    name = "classic-tiles.j2c";
    try_faults("SOP and EPH", (struct scene){name, fixture_load(name), 16, {2, 2, 5, 5}});
    name = "ht-tiles.j2c";
    try_faults("whole tiles", (struct scene){name, fixture_load(name), 0, {0}});
    name = "ht-blocks-4x4.j2c";
    try_faults("long packet headers", (struct scene){name, fixture_load(name), TINY_GAP, {3, 3, 4, 4}});
}

/* The way to the last copy takes many times more reads than ever succeed in a row. */
static void tries_add_up(struct bytes file)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image_options options = served_options(&served, 64);
    options.ignore_length_markers = true;
    j2kcuda_image *image = open_image(options);
    served.fault_period = 23;
    j2kcuda_status status = J2KCUDA_ERROR_READ;
    uint32_t tries = 0;
    for (; status == J2KCUDA_ERROR_READ && tries < 100; tries++) {
        struct job *job = decode(region_request(image, middle_of_copy(COPIES - 1, COPIES - 1)));
        status = job->status;
        if (status != J2KCUDA_ERROR_READ)
            expect_copies(job);
        job_free(job);
    }
    CHECK(status == J2KCUDA_OK && tries > 2);
    j2kcuda_image_release(image);
    bytes_free(&file);
}

static j2kcuda_status decode_region(j2kcuda_decoder *decoder, j2kcuda_image *image, j2kcuda_region region)
{
    struct job *job = decode_with(decoder, region_request(image, region), TO_HOST);
    const j2kcuda_status status = job->status;
    if (status == J2KCUDA_ERROR_LIMIT)
        CHECK_CONTAINS(job->error.message, "its limit of");
    else
        expect_copies(job);
    job_free(job);
    return status;
}

static uint64_t memory_after(j2kcuda_image_options options, j2kcuda_region region)
{
    j2kcuda_image *image = open_image(options);
    CHECK_EQUAL(decode_region(backend.decoder, image, region), J2KCUDA_OK);
    const uint64_t bytes = image_stats(image).memory_bytes;
    j2kcuda_image_release(image);
    return bytes;
}

static void the_memory_that_is_reported_is_what_is_held(void)
{
    struct served_file served = {.bytes = repeated_in_tiles(COPIES)};
    j2kcuda_image *image = open_image(served_options(&served, 0));
    const uint64_t when_opened = image_stats(image).memory_bytes;
    CHECK_EQUAL(decode_region(backend.decoder, image, (j2kcuda_region){0, 0, 200, 200}), J2KCUDA_OK);
    const int64_t reported = (int64_t)image_stats(image).memory_bytes;
    const int64_t before = host_memory_usage().live_bytes;
    j2kcuda_image_release(image);
    const int64_t held = before - host_memory_usage().live_bytes;
    CHECK(reported > (int64_t)when_opened && held >= reported && held < reported + 4096);
    bytes_free(&served.bytes);
}

static void indexes_are_dropped_at_the_limit_and_made_again(struct bytes file, uint64_t tiles)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image_options options = served_options(&served, 256);
    options.memory_bytes = 1 << 19; /* small enough for the finest chunks */
    options.memory_bytes = memory_after(options, middle_of_copy(5, 5)) + 4096;
    j2kcuda_image *image = open_image(options);
    for (uint32_t i = 0; i < 2 * COPIES * COPIES && !tap_failures(); i++)
        CHECK_EQUAL(decode_region(backend.decoder, image, middle_of_copy(i % COPIES, i / COPIES % COPIES)),
                    J2KCUDA_OK);
    /* One tile needs all of its index for this, and many need theirs one at a time. */
    CHECK_EQUAL(decode_region(backend.decoder, image, (j2kcuda_region){0}),
                tiles == 1 ? J2KCUDA_ERROR_LIMIT : J2KCUDA_OK);
    CHECK_EQUAL(decode_region(backend.decoder, image, middle_of_copy(1, 1)), J2KCUDA_OK);
    const j2kcuda_image_stats stats = image_stats(image);
    CHECK(stats.peak_memory_bytes <= options.memory_bytes && stats.tiles_indexed > 2 * tiles);
    j2kcuda_image_release(image);
    bytes_free(&file);
}

static void every_limit_gives_the_picture_or_names_itself(void)
{
    struct served_file served = {.bytes = repeated_in_precincts(4)};
    j2kcuda_image_options options = served_options(&served, 256);
    uint32_t unopened = 0;
    uint32_t undecoded = 0;
    j2kcuda_status status = J2KCUDA_ERROR_LIMIT;
    for (options.memory_bytes = 100; status == J2KCUDA_ERROR_LIMIT; options.memory_bytes += 100) {
        j2kcuda_image *image = NULL;
        status = j2kcuda_image_open(&options, &image, NULL);
        ++*(image ? &undecoded : &unopened);
        if (!image)
            continue;
        status = decode_region(backend.decoder, image, middle_of_copy(1, 2));
        CHECK(image_stats(image).peak_memory_bytes <= options.memory_bytes);
        j2kcuda_image_release(image);
    }
    CHECK(status == J2KCUDA_OK && unopened > 1 && undecoded > 1);
    bytes_free(&served.bytes);
}

static void expect_reads_to_fit_a_small_bound(struct bytes file, uint64_t gap_bytes, bool ignores_markers)
{
    struct served_file served = {.bytes = file};
    j2kcuda_decoder *decoder =
        backend_decoder((j2kcuda_decoder_options){.threads = 2, .planning_bytes = 1 << 20});
    j2kcuda_image_options options = served_options(&served, gap_bytes);
    options.ignore_length_markers = ignores_markers;
    j2kcuda_image *image = open_image(options);
    CHECK_EQUAL(decode_region(decoder, image, middle_of_copy(23, 23)), J2KCUDA_OK);
    CHECK_EQUAL(decode_region(decoder, image, (j2kcuda_region){0}), J2KCUDA_OK);
    tap_note("%u reads, %u of %zu bytes", (unsigned)served.reads, (unsigned)served.bytes_read, file.size);
    CHECK(backend_stats(decoder).planning_bytes > 0); /* it would be freed after running into the bound */
    CHECK(gap_bytes > 0 || served.bytes_read < 4 * file.size);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
}

static void reads_fit_a_small_bound_on_planning(void)
{
    struct bytes file = repeated_in_precincts(24);
    CHECK(file.size > 1 << 20);
    expect_reads_to_fit_a_small_bound(file, 0, false);
    expect_reads_to_fit_a_small_bound(file, 0, true);
    expect_reads_to_fit_a_small_bound(file, UINT64_MAX, false);
    bytes_free(&file);
}

/* The second request's list of packets is over its decoder's bound. */
static void a_decoder_that_lacks_memory_leaves_the_indexes_alone(void)
{
    struct served_file served = {.bytes = repeated_in_precincts(36)};
    j2kcuda_decoder *poor = backend_decoder((j2kcuda_decoder_options){.planning_bytes = 128 << 10});
    j2kcuda_image *image = open_image(served_options(&served, 0));
    CHECK_EQUAL(decode_region(backend.decoder, image, middle_of_copy(1, 1)), J2KCUDA_OK);
    struct job *job = decode_with(poor, region_request(image, (j2kcuda_region){0}), TO_HOST);
    if (expect_status(job, J2KCUDA_ERROR_LIMIT))
        CHECK_CONTAINS(job->error.message, "planning");
    CHECK_EQUAL(decode_region(backend.decoder, image, middle_of_copy(1, 1)), J2KCUDA_OK);
    CHECK_EQUAL(image_stats(image).tiles_indexed, 1);
    job_free(job);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(poor);
    bytes_free(&served.bytes);
}

static void run_cases(void)
{
    try_scenes();
    if (backend.driver) /* no backend has a part in an image's memory */
        return;
    tap_begin("the walk through the tile-parts goes on after a failed read");
    tries_add_up(repeated_in_tiles(COPIES));
    tap_end();
    tap_begin("so does the walk through a tile's packets");
    tries_add_up(repeated_in_precincts(COPIES));
    tap_end();
    RUN(the_memory_that_is_reported_is_what_is_held);
    tap_begin("the indexes of many tiles are dropped at the limit, and made again");
    indexes_are_dropped_at_the_limit_and_made_again(repeated_in_tiles(COPIES), COPIES * COPIES);
    tap_end();
    tap_begin("the index of an only tile is dropped at the limit, and made again");
    indexes_are_dropped_at_the_limit_and_made_again(repeated_in_precincts(COPIES), 1);
    tap_end();
    RUN(every_limit_gives_the_picture_or_names_itself);
    RUN(reads_fit_a_small_bound_on_planning);
    RUN(a_decoder_that_lacks_memory_leaves_the_indexes_alone);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
