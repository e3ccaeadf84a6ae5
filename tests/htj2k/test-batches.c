/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Batches: unlike and bad images together, several in flight, and their order on the caller's stream. */
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "htj2k/opened.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"
#include "support/tap.h"

#include <limits.h>

static struct job **create_fixture_jobs(void)
{
    struct job **jobs = (struct job **)test_allocate(fixture_count * sizeof(void *));
    for (size_t i = 0; i < fixture_count; i++)
        jobs[i] = job_create(fixture_request(fixtures[i].name), i % 3 ? TO_DEVICE : TO_HOST);
    return jobs;
}

static void expect_fixture_jobs(struct job **jobs)
{
    for (size_t i = 0; i < fixture_count; i++)
        expect_fixture(jobs[i], fixtures[i].name);
    jobs_free(jobs, fixture_count);
    test_free((void *)jobs);
}

static void all_fixtures_go_in_one_batch(void)
{
    struct job **jobs = create_fixture_jobs();
    CHECK_EQUAL(jobs_run(jobs, fixture_count), J2KCUDA_OK);
    expect_fixture_jobs(jobs);
}

/* One thread plans both, so the second meets the first's pattern. Alone, each has a pattern of its own. */
static void expect_each_as_alone(j2kcuda_request first, j2kcuda_request second)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.threads = 1});
    struct job *jobs[] = {job_create(first, TO_HOST), job_create(second, TO_HOST)};
    CHECK_EQUAL(jobs_run_with(decoder, jobs, COUNT_OF(jobs)), J2KCUDA_OK);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct job *alone = decode_on_cpu(jobs[i]->request);
        expect_same_outcome(jobs[i], alone);
        job_free(alone);
    }
    jobs_free(jobs, COUNT_OF(jobs));
    j2kcuda_decoder_release(decoder);
}

static void images_that_differ_in_one_field_keep_their_own(void)
{
    static const struct {
        enum marker marker;
        uint8_t offset, addend;
    } changes[] = {{QCD, QCD_STEPS + 1, 0x80}, /* the lowest subband's step */
                   {QCD, QCD_STYLE, 0x20},     /* the guard bits */
                   {SIZ, SIZ_DEPTH, 1},
                   {COD, COD_STYLE, 0x08}}; /* vertically causal contexts */
    struct bytes file = fixture_load("classic-lossy-tiles.j2c");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        struct bytes changed = bytes_copy(file.data, file.size);
        changed.data[find_segment(file, changes[i].marker) + changes[i].offset] += changes[i].addend;
        j2kcuda_request first = planar_request(file);
        j2kcuda_request second = planar_request(changed);
        first.region = second.region = (j2kcuda_region){0, 0, 12, 12}; /* of one tile */
        expect_each_as_alone(first, second);
        bytes_free(&changed);
    }
    bytes_free(&file);
}

static void requests_that_differ_in_one_field_keep_their_own(void)
{
    j2kcuda_request first = fixture_request("ht-lossy-grey.j2c");
    first.region = (j2kcuda_region){0, 0, 20, 20};
    j2kcuda_request second = first;
    second.reduce = 1;
    expect_each_as_alone(first, second);
    second = first;
    second.region.x = 40;
    expect_each_as_alone(first, second);
}

static void an_empty_batch_succeeds(void)
{
    CHECK_EQUAL(jobs_run(NULL, 0), J2KCUDA_OK);
}

/* The region lies between the chroma's samples. A channel that is stored twice makes it a composed image. */
static void a_request_with_nothing_to_store_needs_no_destination(size_t channel_count)
{
    j2kcuda_request request = fixture_request("ht-420.j2c");
    request.region = (j2kcuda_region){1, 1, 1, 1};
    request.channels = (const uint32_t[]){1, 1};
    request.channel_count = channel_count;
    struct job *jobs[] = {job_create(fixture_request("ht-tiny.j2c"), TO_DEVICE), job_create(request, TO_HOST),
                          job_create(request, TO_DEVICE), job_create(fixture_request("ht-420.j2c"), TO_HOST)};
    CHECK_EQUAL(jobs[1]->size, 0);
    jobs[1]->request.host_pixels = NULL;
    CHECK_EQUAL(jobs_run(jobs + 1, 1), J2KCUDA_OK);
    CHECK_EQUAL(jobs_run(jobs, COUNT_OF(jobs)), J2KCUDA_OK);
    expect_fixture(jobs[0], "ht-tiny.j2c");
    expect_fixture(jobs[3], "ht-420.j2c");
    jobs_free(jobs, COUNT_OF(jobs));
}

/* Only decoding the block shows the damage: its exponents are too large for the planes that it claims. */
static struct bytes file_with_a_bad_block(void)
{
    uint32_t missing = 0;
    struct bytes source = fixture_load("ht-one-block.j2c");
    struct packet packet = {{only_block(source, &missing)}};
    const struct synthetic image = {.width = 37, .height = 23, .depth = 8, .planes = 3, .style = STYLE_HT};
    const struct bytes file = synthetic_block_stream(&image, 2, true, &packet);
    bytes_free(&packet.pieces[0].data);
    bytes_free(&source);
    return file;
}

static void bad_images_do_not_disturb_their_neighbours(void)
{
    static const char *const good[] = {"ht-rgb.j2c", "classic-layers.j2c", "ht-lossy-tiles.j2c"};
    static const j2kcuda_status statuses[] = {J2KCUDA_PARTIAL, J2KCUDA_ERROR_CORRUPT, J2KCUDA_ERROR_TRUNCATED,
                                              J2KCUDA_ERROR_INVALID_ARGUMENT};
    struct bytes damaged = file_with_a_bad_block();
    j2kcuda_request bad[] = {fixture_request("ht-tiles.j2c"), planar_request(damaged),
                             fixture_request("ht-tiles.j2c"), fixture_request("ht-tiles.j2c")};
    bad[0].length = bad[2].length = bad[0].length / 2;
    bad[0].flags = J2KCUDA_ACCEPT_PARTIAL;
    bad[3].reduce = 9;
    struct job *jobs[2 * COUNT_OF(bad) + 1];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] =
            job_create(i % 2 ? bad[i / 2] : fixture_request(good[i / 2 % 3]), i % 4 ? TO_DEVICE : TO_HOST);
    CHECK_EQUAL(jobs_run(jobs, 3), J2KCUDA_PARTIAL);
    CHECK_EQUAL(jobs_run(jobs, COUNT_OF(jobs)), J2KCUDA_ERROR_CORRUPT);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        (void)(i % 2 ? expect_status(jobs[i], statuses[i / 2]) : expect_fixture(jobs[i], good[i / 2 % 3]));
    jobs_free(jobs, COUNT_OF(jobs));
    bytes_free(&damaged);
}

static struct job *decode_after(const char *earlier, struct bytes file, enum place place)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){0});
    job_free(decode_with(decoder, fixture_request(earlier), place));
    struct job *job = decode_with(decoder, planar_request(file), place);
    j2kcuda_decoder_release(decoder);
    return job;
}

static void no_pixels_come_from_an_earlier_image(enum place place)
{
    const struct synthetic image = {
        .width = 128, .height = 128, .depth = 8, .planes = 10, .levels = 2, .style = STYLE_HT};
    struct bytes empty = synthetic_stream(&image, NULL, 3);
    struct bytes damaged = file_with_a_bad_block();
    struct job *jobs[] = {decode_after("ht-grey.j2c", empty, place),
                          decode_after("ht-grey.j2c", damaged, place),
                          decode_after("classic-grey.j2c", damaged, place)};
    expect_status(jobs[0], J2KCUDA_OK);
    CHECK(jobs[0]->pixels[0] == 0 && memcmp(jobs[0]->pixels, jobs[0]->pixels + 1, jobs[0]->size - 1) == 0);
    expect_status(jobs[1], J2KCUDA_ERROR_CORRUPT);
    CHECK(memcmp(jobs[1]->pixels, jobs[2]->pixels, jobs[1]->size) == 0);
    jobs_free(jobs, COUNT_OF(jobs));
    bytes_free(&empty);
    bytes_free(&damaged);
}

static void batches_in_flight_finish_in_any_order_and_outlive_their_decoder(void)
{
    enum {
        BATCHES = 11
    };
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){0});
    struct job **jobs = create_fixture_jobs();
    j2kcuda_batch *batches[BATCHES];
    size_t starts[BATCHES + 1];
    for (size_t i = 0; i <= BATCHES; i++)
        starts[i] = fixture_count * i / BATCHES;
    for (size_t i = 0; i < BATCHES; i++)
        batches[i] = jobs_submit(decoder, jobs + starts[i], starts[i + 1] - starts[i], NULL);
    j2kcuda_decoder_release(decoder);
    for (size_t turn = 0; turn < BATCHES; turn++) {
        const size_t i = (7 * turn + 4) % BATCHES;
        CHECK_EQUAL(jobs_finish(batches[i], jobs + starts[i], starts[i + 1] - starts[i]), J2KCUDA_OK);
    }
    expect_fixture_jobs(jobs);
}

static void the_input_may_be_freed_once_submitted(void)
{
    struct bytes file = fixture_load("ht-tiles.j2c");
    struct bytes channels = bytes_copy((const uint32_t[]){0, 1, 2}, 3 * sizeof(uint32_t));
    j2kcuda_request request = planar_request(file);
    request.channels = (const void *)channels.data;
    request.channel_count = 3;
    struct job *job = job_create(request, TO_HOST);
    j2kcuda_batch *batch = jobs_submit(backend.decoder, &job, 1, NULL);
    memset(file.data, 0, file.size);
    bytes_free(&file);
    bytes_free(&channels);
    while (batch && !batch_is_done(batch))
        continue;
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, "ht-tiles.j2c");
    job_free(job);
}

static void a_discarded_batch_lets_go_of_its_destinations(void)
{
    struct job *jobs[] = {job_create(fixture_request("ht-rgb.j2c"), TO_DEVICE),
                          job_create(fixture_request("ht-rgb.j2c"), TO_HOST)};
    j2kcuda_batch_discard(jobs_submit(backend.decoder, jobs, COUNT_OF(jobs), NULL));
    if (backend.fake)
        CHECK_EQUAL(backend.fake->books().unfinished, 0);
    jobs_free(jobs, COUNT_OF(jobs));
    struct job *next = decode(fixture_request("ht-tiles.j2c"));
    expect_fixture(next, "ht-tiles.j2c");
    job_free(next);
}

static void small_memory_bounds_split_the_work(void)
{
    const j2kcuda_decoder_options options = {.working_bytes = 1 << 20, .staging_bytes = 512 << 10};
    j2kcuda_decoder *decoder = backend_decoder(options);
    struct job **jobs = create_fixture_jobs();
    CHECK_EQUAL(jobs_finish(jobs_submit(decoder, jobs, fixture_count, NULL), jobs, fixture_count),
                J2KCUDA_OK);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(stats.images == fixture_count && stats.working_bytes_limit == options.working_bytes);
    CHECK(stats.peak_working_bytes > 0 && stats.peak_working_bytes <= options.working_bytes);
    CHECK(stats.peak_staging_bytes <= options.staging_bytes);
    j2kcuda_decoder_release(decoder);
    expect_fixture_jobs(jobs);
}

/* These are the least bounds with which 0.1.0 decodes the files on the fake driver. */
static void tight_bounds_of_the_last_release_still_serve(const char *name, uint64_t working_bytes)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.working_bytes = working_bytes});
    struct job *job = decode_with(decoder, fixture_request(name), TO_HOST);
    expect_fixture(job, name);
    CHECK(backend_stats(decoder).peak_working_bytes <= working_bytes);
    job_free(job);
    j2kcuda_decoder_release(decoder);
}

static void bounds_too_small_for_any_part_are_a_limit(void)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.working_bytes = 64});
    struct job *job = decode_with(decoder, fixture_request("ht-grey.j2c"), TO_DEVICE);
    expect_status(job, J2KCUDA_ERROR_LIMIT);
    job_free(job);
    j2kcuda_decoder_release(decoder);
}

static void launches_do_not_grow_with_the_images(void)
{
    struct job *jobs[200];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = job_create(fixture_request("ht-tiny.j2c"), TO_DEVICE);
    const uint64_t before = backend_stats(backend.decoder).launches;
    CHECK_EQUAL(jobs_run(jobs, COUNT_OF(jobs)), J2KCUDA_OK);
    const uint64_t launches = backend_stats(backend.decoder).launches - before;
    CHECK(launches > 0 && launches < COUNT_OF(jobs) / 4);
    jobs_free(jobs, COUNT_OF(jobs));
}

/*
 * The stream first spoils the destination and then reads it back, with no wait on either side of the batch.
 */
static void expect_ordered_on(void *stream)
{
    struct job *job = job_create(fixture_request("ht-tiles.j2c"), TO_DEVICE);
    void *pinned = NULL;
    CUDA(cuMemHostAlloc, &pinned, job->size, 0);
    CUDA(cuMemsetD8Async, job->request.device_pixels, 1, job->size, stream);
    j2kcuda_batch *batch = jobs_submit(backend.decoder, &job, 1, stream);
    if (backend.fake)
        CHECK(backend.fake->in_flight(job->request.device_pixels));
    CUDA(cuMemcpyDtoHAsync_v2, pinned, job->request.device_pixels, job->size, stream);
    CUDA(cuStreamSynchronize, stream);
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, "ht-tiles.j2c");
    CHECK(pinned && memcmp(pinned, job->pixels, job->size) == 0);
    CUDA(cuMemFreeHost, pinned);
    job_free(job);
}

static void work_is_ordered_on_the_stream_that_the_caller_names(void)
{
    void *stream = NULL;
    CUDA(cuStreamCreate, &stream, CU_NON_BLOCKING);
    expect_ordered_on(stream);
    expect_ordered_on(NULL);
    expect_ordered_on((void *)CU_PER_THREAD_STREAM);
    CUDA(cuStreamDestroy_v2, stream);
}

static void a_capturing_stream_is_refused_and_unharmed(void)
{
    void *stream = NULL;
    void *graph = NULL;
    struct job *job = job_create(fixture_request("ht-tiny.j2c"), TO_DEVICE);
    CUDA(cuStreamCreate, &stream, CU_NON_BLOCKING);
    CUDA(cuStreamBeginCapture_v2, stream, CU_CAPTURE_GLOBAL);
    CHECK_EQUAL(j2kcuda_decoder_decode(backend.decoder, &job->request, stream, NULL),
                J2KCUDA_ERROR_UNSUPPORTED);
    CUDA(cuStreamEndCapture, stream, &graph);
    CUDA(cuGraphDestroy, graph);
    CUDA(cuStreamDestroy_v2, stream);
    job_free(job);
}

static void finishing_waits_for_no_later_batch(void)
{
    struct fakecuda_settings settings = backend.fake->settings();
    const struct fakecuda_settings usual = settings;
    settings.polls = UINT_MAX;
    backend.fake->configure(&settings);
    struct job *jobs[] = {job_create(fixture_request("ht-rgb.j2c"), TO_DEVICE),
                          job_create(fixture_request("ht-rgb.j2c"), TO_DEVICE)};
    j2kcuda_batch *first = jobs_submit(backend.decoder, jobs, 1, NULL);
    j2kcuda_batch *second = jobs_submit(backend.decoder, jobs + 1, 1, NULL);
    CHECK(!batch_is_done(first));
    CHECK_EQUAL(j2kcuda_batch_finish(first, NULL, NULL, NULL), J2KCUDA_OK);
    CHECK(!batch_is_done(second));
    CHECK_EQUAL(j2kcuda_batch_finish(second, NULL, NULL, NULL), J2KCUDA_OK);
    backend.fake->configure(&usual);
    jobs_free(jobs, COUNT_OF(jobs));
}

static void run_cases(void)
{
    RUN(all_fixtures_go_in_one_batch);
    RUN(images_that_differ_in_one_field_keep_their_own);
    RUN(requests_that_differ_in_one_field_keep_their_own);
    RUN(an_empty_batch_succeeds);
    RUN_WITH(a_request_with_nothing_to_store_needs_no_destination, 1);
    RUN_WITH(a_request_with_nothing_to_store_needs_no_destination, 2);
    RUN(bad_images_do_not_disturb_their_neighbours);
    RUN_WITH(no_pixels_come_from_an_earlier_image, TO_DEVICE);
    RUN_WITH(no_pixels_come_from_an_earlier_image, TO_HOST);
    RUN_WITH(no_pixels_come_from_an_earlier_image, TO_PINNED);
    RUN(batches_in_flight_finish_in_any_order_and_outlive_their_decoder);
    RUN(the_input_may_be_freed_once_submitted);
    RUN(a_discarded_batch_lets_go_of_its_destinations);
    RUN(small_memory_bounds_split_the_work);
    RUN_WITH(tight_bounds_of_the_last_release_still_serve, "ht-tiles.j2c", 54272);
    RUN_WITH(tight_bounds_of_the_last_release_still_serve, "ht-precincts.j2c", 65280);
    RUN_WITH(tight_bounds_of_the_last_release_still_serve, "ht-grey.j2c", 64768);
    RUN_WITH(tight_bounds_of_the_last_release_still_serve, "classic-tiles.j2c", 89344);
    RUN(bounds_too_small_for_any_part_are_a_limit);
    if (backend.driver) {
        RUN(launches_do_not_grow_with_the_images);
        RUN(work_is_ordered_on_the_stream_that_the_caller_names);
        RUN(a_capturing_stream_is_refused_and_unharmed);
    }
    if (backend.fake)
        RUN(finishing_waits_for_no_later_batch);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
