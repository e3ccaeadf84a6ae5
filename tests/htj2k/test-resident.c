/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Images that a decoder keeps in its own memory: what they give, what they take, and when it is given back.
 */
#include "fixtures/random.h"
#include "htj2k/boxes.h"
#include "htj2k/edit.h"
#include "htj2k/opened.h"
#include "htj2k/pinned.h"
#include "htj2k/repeated.h"
#include "support/host_memory.h"
#include "support/tap.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define TINY "ht-tiny.j2c"
#define TILED "ht-tiles.j2c"

enum {
    THREADS = 4
};

/* Of unlike sizes, and quick to decode. */
static const char *const assorted[] = {
    TINY,           "classic-tiny.j2c", "ht-one-block.j2c", "ht-one-pixel.j2c",
    "ht-12bit.j2c", "ht-420.j2c",       "ht-thin-tiles.j2c"};

static const char *any_name(uint64_t *random)
{
    return assorted[random_between(random, 0, COUNT_OF(assorted) - 1)];
}

static struct bytes file_of(const char *name)
{
    const j2kcuda_request request = fixture_request(name);
    return (struct bytes){(uint8_t *)(uintptr_t)request.bytes, request.length};
}

static j2kcuda_image *open_fixture(const char *name)
{
    return open_image(memory_options(file_of(name), 0));
}

static j2kcuda_image *open_resident(j2kcuda_decoder *decoder, j2kcuda_image_options options)
{
    j2kcuda_image *image = open_image(options);
    j2kcuda_error error;
    if (make_resident(decoder, image, &error) != J2KCUDA_OK)
        tap_fail("the image is not resident: %s", error.message);
    return image;
}

static j2kcuda_image *load_fixture(j2kcuda_decoder *decoder, const char *name)
{
    return open_resident(decoder, memory_options(file_of(name), 0));
}

static j2kcuda_request whole_request(j2kcuda_image *image)
{
    return region_request(image, (j2kcuda_region){0});
}

static void expect_whole(j2kcuda_decoder *decoder, j2kcuda_image *image, const char *name)
{
    struct job *job = decode_with(decoder, whole_request(image), TO_HOST);
    expect_fixture(job, name);
    job_free(job);
}

/* Returns whether that took no parsing. Only the first time tells, since the image then has an index. */
static bool decodes_as_resident(j2kcuda_decoder *decoder, j2kcuda_image *image, const char *name)
{
    const uint64_t packets = backend_stats(decoder).packets;
    expect_whole(decoder, image, name);
    return backend_stats(decoder).packets == packets;
}

static void expect_all_given_back(j2kcuda_decoder *decoder)
{
    CHECK_EQUAL(backend_stats(decoder).resident_bytes, 0);
    CHECK_EQUAL(j2kcuda_decoder_make_resident(decoder, NULL, 0, NULL, NULL), J2KCUDA_OK);
    CHECK_EQUAL(backend_stats(decoder).allocated_resident_bytes, 0);
}

static uint64_t resident_size(struct bytes file)
{
    const uint64_t before = backend_stats(backend.decoder).resident_bytes;
    j2kcuda_image *image = open_resident(backend.decoder, memory_options(file, 0));
    const uint64_t size = backend_stats(backend.decoder).resident_bytes - before;
    j2kcuda_image_release(image);
    return size;
}

static j2kcuda_decoder *bounded_decoder(uint64_t resident_bytes)
{
    return backend_decoder((j2kcuda_decoder_options){.resident_bytes = resident_bytes});
}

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
        expect_status(plain, request.flags && status == J2KCUDA_ERROR_TRUNCATED ? J2KCUDA_PARTIAL : status);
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

static void the_limits_of_decoding_apply(void)
{
    static const j2kcuda_decoder_options limits[] = {
        {.max_tiles = 3}, {.max_components = 2}, {.max_blocks = 10}, {.max_packets = 2}};
    j2kcuda_image *image = open_fixture(TILED);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        j2kcuda_decoder *decoder = backend_decoder(limits[i]);
        CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_ERROR_LIMIT);
        expect_all_given_back(decoder);
        j2kcuda_decoder_release(decoder);
    }
    j2kcuda_image_release(image);
}

/* The last coded byte is then among the last of its allocation. */
static void an_image_needs_just_the_room_that_it_takes(const char *name)
{
    const uint64_t size = resident_size(file_of(name));
    j2kcuda_decoder *enough = bounded_decoder(size);
    j2kcuda_decoder *too_small = bounded_decoder(size - 1);
    j2kcuda_image *image = load_fixture(enough, name);
    j2kcuda_error error;
    CHECK(decodes_as_resident(enough, image, name));
    if (CHECK_EQUAL(make_resident(too_small, image, &error), J2KCUDA_ERROR_LIMIT))
        CHECK_CONTAINS(error.message, "resident bytes");
    CHECK(!decodes_as_resident(too_small, image, name));
    const j2kcuda_decoder_stats stats = backend_stats(too_small);
    CHECK(stats.allocated_resident_bytes == 0 && stats.resident_bytes_limit == size - 1);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(too_small);
    j2kcuda_decoder_release(enough);
}

struct guest {
    j2kcuda_image *image;
    const char *name;
};

static void replace_guest(j2kcuda_decoder *decoder, struct guest *guest, uint64_t *random, uint32_t *refusals)
{
    j2kcuda_image_release(guest->image);
    guest->name = any_name(random);
    guest->image = open_fixture(guest->name);
    const j2kcuda_status status = make_resident(decoder, guest->image, NULL);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(status == J2KCUDA_OK || status == J2KCUDA_ERROR_LIMIT);
    CHECK(stats.resident_bytes <= stats.allocated_resident_bytes &&
          stats.allocated_resident_bytes <= stats.resident_bytes_limit);
    *refusals += status != J2KCUDA_OK;
}

/* In the end one image fills it all, which needs every free part to have joined its neighbours. */
static void room_is_used_again_after_releases_in_any_order(void)
{
    enum {
        GUESTS = 32,
        TURNS = 1500
    };
    struct bytes large = repeated_in_precincts(3);
    j2kcuda_decoder *decoder = bounded_decoder(resident_size(large));
    struct guest guests[GUESTS] = {{0}};
    uint64_t random = 1;
    uint32_t refusals = 0;
    for (uint32_t turn = 0; turn < TURNS && !tap_failures(); turn++) {
        struct guest *guest = &guests[turn < GUESTS ? turn : random_between(&random, 0, GUESTS - 1)];
        if (guest->image && turn % (backend.fake ? 25 : 2) == 0)
            expect_whole(decoder, guest->image, guest->name);
        replace_guest(decoder, guest, &random, &refusals);
    }
    if (!CHECK(refusals > 0 && refusals < TURNS / 2))
        tap_note("%u were refused", refusals);
    for (size_t i = 0; i < GUESTS; i++)
        j2kcuda_image_release(guests[i].image);
    j2kcuda_image_release(open_resident(decoder, memory_options(large, 0)));
    expect_all_given_back(decoder);
    j2kcuda_decoder_release(decoder);
    bytes_free(&large);
}

/* The second image can only go where the first was. */
static void an_image_may_be_released_while_its_batch_runs(void)
{
    j2kcuda_decoder *decoder = bounded_decoder(resident_size(file_of("ht-grey.j2c")));
    j2kcuda_image *image = load_fixture(decoder, "ht-grey.j2c");
    struct job *job = job_create(whole_request(image), TO_DEVICE);
    j2kcuda_batch *batch = jobs_submit(decoder, &job, 1, NULL);
    j2kcuda_image_release(image);
    CHECK(!backend.fake || backend.fake->books().unfinished > 0);
    image = load_fixture(decoder, "ht-rgb.j2c");
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, "ht-grey.j2c");
    CHECK(decodes_as_resident(decoder, image, "ht-rgb.j2c"));
    job_free(job);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
}

static void a_batch_may_outlive_both_its_image_and_its_decoder(void)
{
    j2kcuda_decoder *decoder = bounded_decoder(0);
    j2kcuda_image *image = load_fixture(decoder, TILED);
    struct job *job = job_create(whole_request(image), TO_DEVICE);
    j2kcuda_batch *batch = jobs_submit(decoder, &job, 1, NULL);
    j2kcuda_decoder_release(decoder);
    j2kcuda_image_release(image);
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, TILED);
    job_free(job);
}

static void an_image_outlives_its_decoders_and_does_not_grow(void)
{
    j2kcuda_image *image = open_fixture(TINY);
    uint64_t memory_bytes = 0;
    for (int i = 0; i < 4; i++) {
        j2kcuda_decoder *decoder = bounded_decoder(0);
        CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
        CHECK(backend_stats(decoder).resident_bytes > 0 && decodes_as_resident(decoder, image, TINY));
        j2kcuda_decoder_release(decoder);
        CHECK(i == 0 || image_stats(image).memory_bytes == memory_bytes);
        memory_bytes = image_stats(image).memory_bytes;
    }
    CHECK(!decodes_as_resident(backend.decoder, image, TINY));
    j2kcuda_image_release(image);
}

static void each_decoder_has_its_own_copy(void)
{
    j2kcuda_decoder *second = bounded_decoder(0);
    j2kcuda_decoder *third = backend.driver ? backend.cpu_decoder : backend.decoder;
    j2kcuda_decoder *first = bounded_decoder(0);
    j2kcuda_image *image = load_fixture(first, TILED);
    CHECK(make_resident(second, image, NULL) == J2KCUDA_OK &&
          make_resident(third, image, NULL) == J2KCUDA_OK);
    CHECK_EQUAL(backend_stats(second).resident_bytes, backend_stats(first).resident_bytes);
    CHECK(decodes_as_resident(first, image, TILED));
    j2kcuda_decoder_release(first);
    CHECK(decodes_as_resident(second, image, TILED) && decodes_as_resident(third, image, TILED));
    j2kcuda_image_release(image);
    expect_all_given_back(second);
    expect_all_given_back(third);
    j2kcuda_decoder_release(second);
}

struct tenant {
    pthread_t thread;
    j2kcuda_decoder *decoder;
    j2kcuda_image *shared; /* a reference of its own */
    uint64_t random;
};

static void *load_decode_and_release(void *data)
{
    struct tenant *tenant = data;
    for (int i = 0; i < (backend.fake ? 10 : 100); i++) {
        const char *name = any_name(&tenant->random);
        j2kcuda_image *own = load_fixture(tenant->decoder, name);
        struct job *jobs[] = {job_create(whole_request(own), TO_HOST),
                              job_create(whole_request(tenant->shared), TO_HOST)};
        j2kcuda_batch *batch = jobs_submit(tenant->decoder, jobs, COUNT_OF(jobs), NULL);
        j2kcuda_image_release(own);
        CHECK_EQUAL(make_resident(tenant->decoder, tenant->shared, NULL), J2KCUDA_OK);
        (void)jobs_finish(batch, jobs, COUNT_OF(jobs));
        expect_fixture(jobs[0], name);
        expect_fixture(jobs[1], TINY);
        jobs_free(jobs, COUNT_OF(jobs));
    }
    j2kcuda_image_release(tenant->shared);
    return NULL;
}

static void start_tenant(struct tenant *tenant, void *(*body)(void *))
{
    if (pthread_create(&tenant->thread, NULL, body, tenant) != 0)
        tap_bail_out("no thread");
}

static void threads_load_decode_and_release_at_once(void)
{
    struct tenant tenants[THREADS];
    j2kcuda_decoder *other = bounded_decoder(0);
    j2kcuda_image *shared = open_fixture(TINY);
    for (size_t i = 0; i < COUNT_OF(assorted); i++)
        (void)file_of(assorted[i]);
    for (size_t i = 0; i < THREADS; i++) {
        tenants[i] = (struct tenant){
            .decoder = i ? backend.decoder : other, .shared = j2kcuda_image_retain(shared), .random = i};
        start_tenant(&tenants[i], load_decode_and_release);
    }
    j2kcuda_image_release(shared);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(tenants[i].thread, NULL);
    expect_all_given_back(backend.decoder);
    expect_all_given_back(other);
    j2kcuda_decoder_release(other);
}

static void *replace_own_image(void *data)
{
    struct tenant *tenant = data;
    for (int i = 0; i < (backend.fake ? 30 : 300) && !tap_failures(); i++) {
        j2kcuda_image *image = load_fixture(tenant->decoder, "ht-one-block.j2c");
        struct job *job = job_create(whole_request(image), TO_HOST);
        j2kcuda_batch *batch = jobs_submit(tenant->decoder, &job, 1, NULL);
        j2kcuda_image_release(image);
        j2kcuda_image_release(load_fixture(tenant->decoder, "ht-one-block.j2c"));
        (void)jobs_finish(batch, &job, 1);
        expect_fixture(job, "ht-one-block.j2c");
        job_free(job);
    }
    return NULL;
}

/* There is room for an image a thread, though another thread may be the one that is waiting to free it. */
static void threads_that_stay_within_the_bound_are_never_refused(void)
{
    struct tenant tenants[THREADS];
    j2kcuda_decoder *decoder = bounded_decoder(THREADS * resident_size(file_of("ht-one-block.j2c")));
    for (size_t i = 0; i < THREADS; i++) {
        tenants[i] = (struct tenant){.decoder = decoder};
        start_tenant(&tenants[i], replace_own_image);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(tenants[i].thread, NULL);
    j2kcuda_decoder_release(decoder);
}

static void *reclaim(void *data)
{
    CHECK_EQUAL(j2kcuda_decoder_make_resident(((struct tenant *)data)->decoder, NULL, 0, NULL, NULL),
                J2KCUDA_OK);
    return NULL;
}

static void *load_one(void *data)
{
    j2kcuda_image_release(load_fixture(((struct tenant *)data)->decoder, TINY));
    return NULL;
}

/* Nothing shows that the second thread is waiting, so it is given as long as some other work takes. */
static void a_load_waits_for_room_that_another_thread_is_freeing(void)
{
    j2kcuda_decoder *decoder = bounded_decoder(resident_size(file_of(TINY)));
    struct tenant tenants[] = {{.decoder = decoder}, {.decoder = decoder}};
    j2kcuda_image *image = load_fixture(decoder, TINY);
    struct job *job = job_create(whole_request(image), TO_HOST);
    j2kcuda_batch *batch = jobs_submit(decoder, &job, 1, NULL);
    j2kcuda_image_release(image);
    backend.fake->block("cuEventSynchronize");
    start_tenant(&tenants[0], reclaim);
    CHECK(backend.fake->wait_until_blocked());
    start_tenant(&tenants[1], load_one);
    for (int i = 0; i < 100; i++)
        job_free(decode_on_cpu(fixture_request(TILED)));
    backend.fake->unblock();
    for (size_t i = 0; i < COUNT_OF(tenants); i++)
        pthread_join(tenants[i].thread, NULL);
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, TINY);
    job_free(job);
    j2kcuda_decoder_release(decoder);
}

static void use_after_fork(const void *data)
{
    j2kcuda_image *image = *(j2kcuda_image *const *)data;
    const j2kcuda_decoder_options options = {
        .size = sizeof options, .backend = J2KCUDA_BACKEND_CPU, .threads = 1};
    j2kcuda_decoder *own = NULL;
    CHECK_EQUAL(make_resident(backend.decoder, image, NULL), J2KCUDA_ERROR_UNAVAILABLE);
    if (CHECK_EQUAL(j2kcuda_decoder_create(&options, &own, NULL), J2KCUDA_OK)) {
        CHECK_EQUAL(make_resident(own, image, NULL), J2KCUDA_OK);
        CHECK(decodes_as_resident(own, image, TILED));
    }
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(own);
    _exit(EXIT_SUCCESS); /* the parent's threads hold memory that would look leaked here */
}

static void a_forked_child_may_use_and_release_the_image(void)
{
    j2kcuda_image *image = load_fixture(backend.decoder, TILED);
    tap_in_child(use_after_fork, (const void *)&image);
    CHECK(decodes_as_resident(backend.decoder, image, TILED));
    j2kcuda_image_release(image);
}

static void thousands_of_small_images_take_little_memory(const char *name)
{
    enum {
        IMAGES = 2500,
        MOST_GROWTH = 3072
    };
    j2kcuda_image **images = (j2kcuda_image **)test_allocate(IMAGES * sizeof(void *));
    for (size_t i = 0; i < IMAGES; i++)
        images[i] = open_fixture(name);
    const uint64_t opened = image_stats(images[0]).memory_bytes;
    CHECK_EQUAL(j2kcuda_decoder_make_resident(backend.decoder, images, IMAGES, NULL, NULL), J2KCUDA_OK);
    const uint64_t resident = image_stats(images[0]).memory_bytes;
    const j2kcuda_decoder_stats stats = backend_stats(backend.decoder);
    CHECK(resident - opened < MOST_GROWTH && stats.allocated_resident_bytes <= 2 * stats.resident_bytes);
    for (size_t i = 0; i < IMAGES; i++) {
        if (i % (backend.fake ? 357 : 7) == 0)
            CHECK(decodes_as_resident(backend.decoder, images[i], name));
        j2kcuda_image_release(images[i]);
    }
    expect_all_given_back(backend.decoder);
    test_free((void *)images);
}

static j2kcuda_status try_within_bounds(j2kcuda_decoder *decoder, j2kcuda_image *image, const char *words)
{
    j2kcuda_error error;
    const j2kcuda_status status = make_resident(decoder, image, &error);
    if (status == J2KCUDA_OK)
        CHECK(backend_stats(decoder).resident_bytes > 0);
    else if (CHECK_EQUAL(status, J2KCUDA_ERROR_LIMIT) && CHECK_CONTAINS(error.message, words))
        expect_all_given_back(decoder);
    CHECK(image_stats(image).peak_memory_bytes <= image_stats(image).memory_bytes_limit);
    return status;
}

/* Returns the least bound that serves. */
static uint64_t raise_bound_of_image(j2kcuda_image_options options, const char *name)
{
    uint32_t refusals = 0;
    j2kcuda_status status = J2KCUDA_ERROR_LIMIT;
    while (status == J2KCUDA_ERROR_LIMIT && !tap_failures()) {
        j2kcuda_image *image = NULL;
        options.memory_bytes += 256;
        if (j2kcuda_image_open(&options, &image, NULL) != J2KCUDA_OK)
            continue;
        status = try_within_bounds(backend.decoder, image, "its limit of");
        refusals += status != J2KCUDA_OK;
        CHECK(status != J2KCUDA_OK || decodes_as_resident(backend.decoder, image, name));
        j2kcuda_image_release(image);
    }
    CHECK(refusals > 1);
    return options.memory_bytes;
}

static void every_bound_of_the_image_serves_or_names_itself(const char *name)
{
    struct served_file served = {.bytes = file_of(name)};
    (void)raise_bound_of_image(served_options(&served, 0), name);
}

static void indexes_give_way_at_the_bound_of_the_image(void)
{
    j2kcuda_image_options options = memory_options(file_of(TILED), 0);
    options.memory_bytes = raise_bound_of_image(options, TILED) + 1024;
    j2kcuda_image *image = open_image(options);
    expect_whole(backend.decoder, image, TILED);
    CHECK_EQUAL(try_within_bounds(backend.decoder, image, "its limit of"), J2KCUDA_OK);
    expect_whole(backend.decoder, image, TILED);
    j2kcuda_image_release(image);
}

/* Returns whether the image became resident, and a part of it could then be planned. */
static bool try_planning_bound(j2kcuda_image_options options, uint64_t bytes)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.planning_bytes = bytes});
    j2kcuda_image *image = open_image(options);
    const bool is_resident = try_within_bounds(decoder, image, "limit of") == J2KCUDA_OK;
    CHECK(backend_stats(decoder).peak_planning_bytes <= bytes);
    struct job *job = decode_with(is_resident ? decoder : backend.decoder,
                                  region_request(image, middle_of_copy(2, 3)), TO_HOST);
    const bool is_planned = !(is_resident && job->status == J2KCUDA_ERROR_LIMIT) && expect_copies(job);
    job_free(job);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    return is_resident && is_planned;
}

/* The file is larger than the bound that serves, so it must pass through in parts. */
static void every_bound_on_planning_serves_or_names_itself(struct bytes file)
{
    struct served_file served = {.bytes = file};
    const j2kcuda_image_options ways[] = {memory_options(file, 0), served_options(&served, 0)};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        uint64_t bytes = 1024;
        while (!try_planning_bound(ways[i], bytes) && !tap_failures())
            bytes *= 2;
        if (!CHECK(bytes > 1024 && bytes < file.size))
            tap_note("%u bytes served for a file of %zu", (unsigned)bytes, file.size);
    }
    bytes_free(&file);
}

/* What follows a raw codestream, and what its tile-parts' headers hold, is not kept. */
static void only_coded_bytes_count_against_the_bound(void)
{
    struct bytes file = fixture_load(TINY);
    bytes_append(&file, NULL, 4096);
    j2kcuda_decoder *decoder = bounded_decoder(resident_size(file));
    j2kcuda_image_release(open_resident(decoder, memory_options(file, 0)));
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
}

static void a_large_file_without_hope_is_refused_unread(void)
{
    struct served_file served = {.bytes = fixture_load(TILED)};
    bytes_append(&served.bytes, NULL, 32 << 20);
    j2kcuda_decoder *decoder = bounded_decoder(8 << 20);
    j2kcuda_image *image = open_image(served_options(&served, 0));
    const uint64_t reads = served.reads;
    CHECK_EQUAL(try_within_bounds(decoder, image, "no room"), J2KCUDA_ERROR_LIMIT);
    CHECK_EQUAL(served.reads, reads);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    bytes_free(&served.bytes);
}

/* They take several slabs, and none may end in a part that is too small for one. */
static void like_images_fill_the_bound(struct bytes file)
{
    const uint64_t size = resident_size(file);
    const size_t count = (size_t)((5 << 20) / size + 2);
    j2kcuda_decoder *decoder = bounded_decoder(count * size);
    j2kcuda_image **images = (j2kcuda_image **)test_allocate(count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        images[i] = open_resident(decoder, memory_options(file, 0));
    CHECK_EQUAL(backend_stats(decoder).resident_bytes, count * size);
    for (size_t i = 0; i < count; i++)
        j2kcuda_image_release(images[i]);
    test_free((void *)images);
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
}

static void a_released_decoder_leaves_its_room_in_the_image_to_the_next(void)
{
    j2kcuda_image_options options = memory_options(file_of(TILED), 0);
    options.memory_bytes = raise_bound_of_image(options, TILED);
    j2kcuda_image *image = open_image(options);
    for (int i = 0; i < 3; i++) {
        j2kcuda_decoder *decoder = bounded_decoder(0);
        CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
        j2kcuda_decoder_release(decoder);
    }
    j2kcuda_image_release(image);
}

static void loading_pins_no_more_than_the_bound_on_staging(struct bytes file)
{
    const uint64_t bound = file.size / 8;
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.staging_bytes = bound});
    j2kcuda_context *context = j2kcuda_decoder_context(decoder);
    j2kcuda_pinned_snapshot pinned;
    CHECK_EQUAL(j2kcuda_pinned_trim(context, NULL), J2KCUDA_OK);
    j2kcuda_image_release(open_resident(decoder, memory_options(file, 0)));
    CHECK_EQUAL(j2kcuda_pinned_inspect(context, &pinned, NULL), J2KCUDA_OK);
    CHECK(pinned.total.now.bytes > 0 && pinned.total.now.bytes <= bound);
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
}

static void idle_slots_give_way_at_the_contexts_budget(void)
{
    j2kcuda_context_options options;
    j2kcuda_context *context = NULL;
    j2kcuda_context_options_init(&options);
    options.host_cap = 1 << 20;
    if (!CHECK_EQUAL(j2kcuda_context_create(&options, &context, NULL), J2KCUDA_OK))
        return;
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.context = context});
    j2kcuda_image *image = open_fixture(TINY);
    expect_whole(decoder, image, TINY);
    CHECK_EQUAL(backend_stats(decoder).staging_bytes, options.host_cap);
    CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
    expect_whole(decoder, image, TINY);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    j2kcuda_context_release(context);
}

/* Other programs have taken the rest. */
static void an_image_fits_in_the_last_of_the_devices_memory(void)
{
    j2kcuda_decoder *decoder = bounded_decoder(0);
    j2kcuda_image *image = open_fixture(TILED);
    const struct fakecuda_settings usual = backend.fake->settings();
    struct fakecuda_settings settings = usual;
    settings.device_memory = backend.fake->books().objects[FAKECUDA_DEVICE_MEMORY].live_bytes;
    backend.fake->configure(&settings);
    CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_ERROR_DEVICE_NOMEM);
    settings.device_memory += 1 << 20;
    backend.fake->configure(&settings);
    CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
    backend.fake->configure(&usual);
    CHECK(decodes_as_resident(decoder, image, TILED));
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
}

static void run_cases_of_requests(void)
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

static void run_cases_of_bounds(void)
{
    RUN(the_limits_of_decoding_apply);
    RUN_WITH(an_image_needs_just_the_room_that_it_takes, "ht-one-block.j2c");
    RUN_WITH(an_image_needs_just_the_room_that_it_takes, "classic-one-block.j2c");
    RUN_WITH(an_image_needs_just_the_room_that_it_takes, "classic-packet-lengths.j2c");
    RUN_WITH(an_image_needs_just_the_room_that_it_takes, "ht-thin-tiles.j2c");
    RUN(only_coded_bytes_count_against_the_bound);
    RUN(a_large_file_without_hope_is_refused_unread);
    RUN(room_is_used_again_after_releases_in_any_order);
    RUN_WITH(thousands_of_small_images_take_little_memory, "ht-resolution-parts.j2c");
    RUN_WITH(thousands_of_small_images_take_little_memory, "classic-rgb.jp2");
    RUN_WITH(every_bound_of_the_image_serves_or_names_itself, "classic-packet-lengths.j2c");
    RUN(indexes_give_way_at_the_bound_of_the_image);
    RUN_WITH(every_bound_on_planning_serves_or_names_itself, repeated_in_tiles(12));
    RUN_WITH(every_bound_on_planning_serves_or_names_itself, repeated_in_precincts(12));
    RUN_WITH(like_images_fill_the_bound, repeated_in_precincts(12));
    RUN(a_released_decoder_leaves_its_room_in_the_image_to_the_next);
    if (backend.driver) {
        RUN_WITH(loading_pins_no_more_than_the_bound_on_staging, repeated_in_precincts(12));
        RUN(idle_slots_give_way_at_the_contexts_budget);
    }
    if (backend.fake)
        RUN(an_image_fits_in_the_last_of_the_devices_memory);
}

static void run_cases(void)
{
    run_cases_of_requests();
    run_cases_of_bounds();
    RUN(an_image_may_be_released_while_its_batch_runs);
    RUN(a_batch_may_outlive_both_its_image_and_its_decoder);
    RUN(an_image_outlives_its_decoders_and_does_not_grow);
    RUN(each_decoder_has_its_own_copy);
    RUN(threads_load_decode_and_release_at_once);
    RUN(threads_that_stay_within_the_bound_are_never_refused);
    if (backend.fake)
        RUN(a_load_waits_for_room_that_another_thread_is_freeing);
    RUN(a_forked_child_may_use_and_release_the_image);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
