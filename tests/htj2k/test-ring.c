/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Coded bytes that go through the ring in the processor's cache, made small enough for fixtures to wrap it.
 */
#include "htj2k/expect.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"
#include "support/tap.h"

enum {
    SLOTS = 8,
    TILE_SIZE = 128,
    WIDE_RING = 1 << 20, /* its rounds are long enough for several threads each */
    LANE_BYTES = 1 << 20 /* the smallest that a lane gets */
};

static struct job **submit_fixtures(j2kcuda_decoder *decoder, j2kcuda_batch **batch)
{
    struct job **jobs = (struct job **)test_allocate(fixture_count * sizeof(void *));
    for (size_t i = 0; i < fixture_count; i++)
        jobs[i] = job_create(fixture_request(fixtures[i].name), i % 3 ? TO_DEVICE : TO_HOST);
    *batch = jobs_submit(decoder, jobs, fixture_count, NULL);
    return jobs;
}

static void expect_fixtures(j2kcuda_batch *batch, struct job **jobs)
{
    CHECK_EQUAL(jobs_finish(batch, jobs, fixture_count), J2KCUDA_OK);
    for (size_t i = 0; i < fixture_count; i++)
        expect_fixture(jobs[i], fixtures[i].name);
    jobs_free(jobs, fixture_count);
    test_free((void *)jobs);
}

/* The fake driver runs an upload as late as it may, and objects if its source has changed by then. */
static void two_batches_in_flight_share_a_ring_of(uint64_t bytes)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.threads = 4, .cache_bytes = bytes});
    const uint64_t uploads = backend.fake ? backend.fake->calls("cuMemcpyHtoDAsync_v2") : 0;
    j2kcuda_batch *batches[2];
    struct job **first = submit_fixtures(decoder, &batches[0]);
    struct job **second = submit_fixtures(decoder, &batches[1]);
    expect_fixtures(batches[1], second);
    expect_fixtures(batches[0], first);
    if (backend.fake)
        CHECK(backend.fake->calls("cuMemcpyHtoDAsync_v2") - uploads > 2 * SLOTS);
    j2kcuda_decoder_release(decoder);
}

/* A tile has 11 kB of coded bytes. */
static struct bytes long_file(uint32_t tiles_across)
{
    struct bytes tile = fixture_load("ht-grey.j2c");
    const struct bytes file = synthetic_mosaic(tile, TILE_SIZE, tiles_across, 1);
    bytes_free(&tile);
    return file;
}

static double long_file_value(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    return picture_value(picture, channel, x % TILE_SIZE, y % TILE_SIZE);
}

static void expect_long_file(j2kcuda_decoder *decoder, struct bytes file)
{
    struct job *job = decode_with(decoder, planar_request(file), TO_DEVICE);
    expect_samples(job, long_file_value, &fixture_named("ht-grey.j2c")->picture, 0);
    job_free(job);
}

static void threads_stage_overlapping_rounds(uint64_t cache_bytes)
{
    j2kcuda_decoder *decoder =
        backend_decoder((j2kcuda_decoder_options){.threads = 4, .cache_bytes = cache_bytes});
    struct bytes file =
        long_file(cache_bytes == WIDE_RING ? 12 : 14); /* to wrap the ring, or for two rounds */
    expect_long_file(decoder, file);
    bytes_free(&file);
    j2kcuda_decoder_release(decoder);
}

static void an_upload_that_fails_between_rounds_leaves_the_decoder_usable(void)
{
    j2kcuda_decoder *decoder =
        backend_decoder((j2kcuda_decoder_options){.threads = 4, .cache_bytes = WIDE_RING});
    struct bytes file = long_file(8);
    struct job *job = job_create(planar_request(file), TO_DEVICE);
    for (uint64_t nth = 1; nth <= 6; nth++) {
        backend.fake->inject(
            (struct fakecuda_fault){.call = "cuMemcpyHtoDAsync_v2", .nth = nth, .code = CU_INVALID_VALUE});
        CHECK_EQUAL(j2kcuda_decoder_decode(decoder, &job->request, NULL, NULL), J2KCUDA_ERROR_DRIVER);
        backend.fake->clear_faults();
        CHECK_EQUAL(backend.fake->books().unfinished, 0);
        CHECK_EQUAL(backend_stats(decoder).staging_bytes, 0);
    }
    expect_long_file(decoder, file);
    job_free(job);
    bytes_free(&file);
    j2kcuda_decoder_release(decoder);
}

static uint64_t staging_after(j2kcuda_decoder *decoder, const char *name, enum place place)
{
    struct job *job = decode_with(decoder, fixture_request(name), place);
    expect_fixture(job, name);
    job_free(job);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(stats.peak_staging_bytes <= stats.staging_bytes_limit);
    return stats.staging_bytes;
}

static uint64_t staging_after_one_image(j2kcuda_decoder_options options)
{
    j2kcuda_decoder *decoder = backend_decoder(options);
    const uint64_t bytes = staging_after(decoder, "ht-precincts.j2c", TO_DEVICE);
    j2kcuda_decoder_release(decoder);
    return bytes;
}

static void the_ring_counts_as_staging_once_it_is_needed(void)
{
    CHECK_EQUAL(staging_after_one_image((j2kcuda_decoder_options){.cache_bytes = 4096}), LANE_BYTES + 4096);
    CHECK_EQUAL(staging_after_one_image((j2kcuda_decoder_options){.cache_bytes = 1 << 20}), LANE_BYTES);
    CHECK_EQUAL(staging_after_one_image((j2kcuda_decoder_options){.cache_bytes = J2KCUDA_NO_CACHE}),
                LANE_BYTES);
}

/* At some bounds the second image, with its pixels, fits only if the first one's ring is given up. */
static void the_ring_keeps_within_any_bound_on_staging(void)
{
    for (uint64_t bound = 20 << 10; bound < 100 << 10; bound += 7 << 10) {
        j2kcuda_decoder *decoder =
            backend_decoder((j2kcuda_decoder_options){.staging_bytes = bound, .cache_bytes = 8 << 10});
        (void)staging_after(decoder, "ht-grey.j2c", TO_DEVICE);
        (void)staging_after(decoder, "ht-precincts.j2c", TO_HOST);
        j2kcuda_decoder_release(decoder);
    }
    (void)staging_after_one_image(
        (j2kcuda_decoder_options){.staging_bytes = 40 << 10, .cache_bytes = UINT64_MAX});
}

static void after_a_failure_the_statistics_count_all_that_is_pinned(void)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.cache_bytes = 4096});
    struct job *jobs[] = {job_create(fixture_request("ht-grey.j2c"), TO_DEVICE),
                          job_create(fixture_request("ht-grey.j2c"), TO_DEVICE)};
    CHECK_EQUAL(j2kcuda_pinned_trim(j2kcuda_decoder_context(decoder), NULL), J2KCUDA_OK);
    const uint64_t before = backend.fake->books().objects[FAKECUDA_PINNED_MEMORY].live_bytes;
    j2kcuda_batch *first = jobs_submit(decoder, jobs, 1, NULL);
    backend.fake->inject((struct fakecuda_fault){.call = "cuMemcpyHtoDAsync_v2", .code = CU_INVALID_VALUE});
    CHECK_EQUAL(j2kcuda_decoder_decode(decoder, &jobs[1]->request, NULL, NULL), J2KCUDA_ERROR_DRIVER);
    backend.fake->clear_faults();
    CHECK_EQUAL(backend.fake->books().objects[FAKECUDA_PINNED_MEMORY].live_bytes - before,
                backend_stats(decoder).staging_bytes);
    CHECK_EQUAL(jobs_finish(first, jobs, 1), J2KCUDA_OK);
    expect_fixture(jobs[0], "ht-grey.j2c");
    jobs_free(jobs, COUNT_OF(jobs));
    j2kcuda_decoder_release(decoder);
}

static void without_memory_for_the_ring_the_image_still_decodes(void)
{
    struct fakecuda_settings settings = backend.fake->settings();
    const struct fakecuda_settings usual = settings;
    settings.pinned_memory = backend.fake->books().objects[FAKECUDA_PINNED_MEMORY].live_bytes + LANE_BYTES;
    backend.fake->configure(&settings);
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.cache_bytes = 4096});
    CHECK_EQUAL(staging_after(decoder, "ht-precincts.j2c", TO_DEVICE), LANE_BYTES);
    const uint64_t attempts = backend.fake->calls("cuMemHostAlloc");
    CHECK_EQUAL(staging_after(decoder, "ht-precincts.j2c", TO_DEVICE), LANE_BYTES);
    CHECK_EQUAL(backend.fake->calls("cuMemHostAlloc"), attempts);
    j2kcuda_decoder_release(decoder);
    backend.fake->configure(&usual);
}

static void the_cpu_backend_has_no_ring(void)
{
    CHECK_EQUAL(staging_after_one_image((j2kcuda_decoder_options){.cache_bytes = 4096}), 0);
}

static void run_cases(void)
{
    if (!backend.driver) {
        RUN(the_cpu_backend_has_no_ring);
        return;
    }
    RUN_WITH(two_batches_in_flight_share_a_ring_of, 512);
    RUN_WITH(two_batches_in_flight_share_a_ring_of, 40000);
    RUN_WITH(threads_stage_overlapping_rounds, WIDE_RING);
    RUN_WITH(threads_stage_overlapping_rounds, J2KCUDA_NO_CACHE);
    RUN(the_ring_counts_as_staging_once_it_is_needed);
    RUN(the_ring_keeps_within_any_bound_on_staging);
    if (backend.fake) {
        RUN(an_upload_that_fails_between_rounds_leaves_the_decoder_usable);
        RUN(after_a_failure_the_statistics_count_all_that_is_pinned);
        RUN(without_memory_for_the_ring_the_image_still_decodes);
    }
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
