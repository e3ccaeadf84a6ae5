/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoder's host memory: bounded, truly reported, sized by what is wanted, and kept once it is warm. */
#include "fixtures/random.h"
#include "htj2k/expect.h"
#include "htj2k/quilt.h"
#include "support/host_memory.h"
#include "support/tap.h"

enum {
    RESULT_BYTES = 32,      /* for each image of an unfinished batch */
    FIXED_BYTES = 48 << 10, /* small records, and the runtime's handles */
    WARM_UP = 3
};

static struct job **create_copies(j2kcuda_request request, size_t count)
{
    struct job **jobs = (struct job **)test_allocate(count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        jobs[i] = job_create(request, TO_HOST);
    return jobs;
}

static void free_copies(struct job **jobs, size_t count)
{
    jobs_free(jobs, count);
    test_free((void *)jobs);
}

/* The C library rounds each block up a little. */
static void expect_reported(int64_t counted, uint64_t planning_bytes, uint64_t working_bytes)
{
    const int64_t reported = (int64_t)(planning_bytes + (backend.driver ? 0 : working_bytes));
    if (counted < (int64_t)planning_bytes || counted > reported + reported / 32 + FIXED_BYTES)
        tap_fail("%lld bytes are allocated, and %lld reported", (long long)counted, (long long)reported);
}

/* Runs a batch on a new decoder, and compares its figures with the allocations that it really makes. */
static j2kcuda_decoder_stats run_counted(j2kcuda_decoder_options options, struct job **jobs, size_t count)
{
    j2kcuda_decoder *decoder = backend_decoder(options);
    const int64_t before = host_memory_usage().live_bytes;
    host_memory_reset_peak();
    CHECK_EQUAL(jobs_finish(jobs_submit(decoder, jobs, count, NULL), jobs, count), J2KCUDA_OK);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    expect_reported(host_memory_usage().peak_bytes - before, stats.peak_planning_bytes,
                    stats.peak_working_bytes);
    expect_reported(host_memory_usage().live_bytes - before, stats.planning_bytes, stats.working_bytes);
    CHECK(stats.peak_planning_bytes <= stats.planning_bytes_limit + count * RESULT_BYTES + FIXED_BYTES);
    j2kcuda_decoder_release(decoder);
    return stats;
}

static void a_batch_of_any_size_keeps_to_the_bound(const char *name, size_t count)
{
    const j2kcuda_decoder_options options = {.planning_bytes = 1 << 20};
    struct job **jobs = create_copies(fixture_request(name), count);
    CHECK_EQUAL(run_counted(options, jobs, count).planning_bytes_limit, options.planning_bytes);
    for (size_t i = 0; i < count; i++)
        expect_fixture(jobs[i], name);
    free_copies(jobs, count);
}

static void indexes_are_counted_too(void)
{
    const struct quilt quilt = {.tile_size = 512, .tiles_across = 1, .log_block_size = 2, .period = 7};
    struct bytes file = quilt_stream(&quilt);
    struct job *job = job_create(planar_request(file), TO_HOST);
    (void)run_counted((j2kcuda_decoder_options){.planning_bytes = 1 << 20}, &job, 1);
    expect_quilt(job, &quilt);
    job_free(job);
    bytes_free(&file);
}

/*
 * The copies' tables of tile-parts are together several times the bound, and many threads open them at once.
 * Alone, each would be a piece.
 */
static void images_with_large_headers_still_share_pieces(uint32_t threads)
{
    enum {
        COPIES = 64
    };
    const struct quilt quilt = {.tile_size = 4, .tiles_across = 64, .log_block_size = 2, .period = 1};
    const j2kcuda_decoder_options options = {.threads = threads, .planning_bytes = 4 << 20};
    struct bytes file = quilt_stream(&quilt);
    j2kcuda_request request = planar_request(file);
    request.region = (j2kcuda_region){8, 8, 4, 4};
    struct job **jobs = create_copies(request, COPIES);
    const uint64_t launches_of_one = run_counted(options, jobs, 1).launches;
    const j2kcuda_decoder_stats stats = run_counted(options, jobs, COPIES);
    CHECK(stats.launches <= COPIES / 4 * launches_of_one);
    CHECK_EQUAL(stats.packets, COPIES);
    for (size_t i = 0; i < COPIES; i++)
        expect_quilt(jobs[i], &quilt);
    free_copies(jobs, COPIES);
    bytes_free(&file);
}

/* Arrays with room for each of the image's 41,616 blocks would take hundreds of megabytes. */
static void small_regions_of_a_huge_untiled_image_take_little(bool is_opened)
{
    enum {
        REGIONS = 256,
        SIDE = 13056
    };
    const struct quilt quilt = {.tile_size = SIDE, .tiles_across = 1, .log_block_size = 6, .period = 13};
    struct bytes file = quilt_stream(&quilt);
    j2kcuda_request request = planar_request(file);
    const j2kcuda_image_options source = {.size = sizeof source, .bytes = file.data, .length = file.size};
    j2kcuda_image *image = NULL;
    if (is_opened && CHECK_EQUAL(j2kcuda_image_open(&source, &image, NULL), J2KCUDA_OK))
        j2kcuda_request_init_image(&request, image);
    struct job *jobs[REGIONS];
    for (uint64_t i = 0, random = 1; i < REGIONS; i++) {
        request.region = (j2kcuda_region){random_between(&random, 0, SIDE - 24), (uint32_t)i * 50, 24, 24};
        jobs[i] = job_create(request, TO_HOST);
    }
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){0});
    const int64_t before = host_memory_usage().live_bytes;
    host_memory_reset_peak();
    CHECK_EQUAL(jobs_finish(jobs_submit(decoder, jobs, REGIONS, NULL), jobs, REGIONS), J2KCUDA_OK);
    CHECK(host_memory_usage().peak_bytes - before < 16 << 20);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(stats.blocks > 0 && stats.blocks <= REGIONS && stats.peak_working_bytes <= 4 << 20);
    CHECK(stats.packets <= (is_opened ? 1 : REGIONS) * quilt_packets(&quilt));
    for (size_t i = 0; i < REGIONS; i++)
        expect_quilt(jobs[i], &quilt);
    jobs_free(jobs, REGIONS);
    j2kcuda_decoder_release(decoder);
    j2kcuda_image_release(image);
    bytes_free(&file);
}

static uint64_t driver_allocations(j2kcuda_decoder *decoder)
{
    j2kcuda_diagnostics counts = {0};
    if (backend.driver)
        CHECK_EQUAL(j2kcuda_context_diagnostics(j2kcuda_decoder_context(decoder), &counts, NULL), J2KCUDA_OK);
    return counts.device_allocated.count + counts.pinned_allocated.count + counts.events_created;
}

static void expect_no_allocation_once_warm(j2kcuda_decoder_options options, struct job **jobs, size_t count,
                                           j2kcuda_status status)
{
    j2kcuda_decoder *decoder = backend_decoder(options);
    uint64_t on_the_heap = 0;
    uint64_t in_the_driver = 0;
    for (uint32_t round = 0; round < 2 * WARM_UP; round++) {
        if (round == WARM_UP) {
            on_the_heap = host_memory_usage().attempts;
            in_the_driver = driver_allocations(decoder);
        }
        CHECK_EQUAL(jobs_finish(jobs_submit(decoder, jobs, count, NULL), jobs, count), status);
    }
    CHECK_EQUAL(host_memory_usage().attempts - on_the_heap, 0);
    CHECK_EQUAL(driver_allocations(decoder) - in_the_driver, 0);
    j2kcuda_decoder_release(decoder);
}

/* One of the images is over a limit, which must not cost the decoder what it has grown. */
static void a_warm_decoder_allocates_nothing_for_a_batch(uint32_t threads)
{
    static const char *const names[] = {"ht-tiny.j2c", "classic-tiny.j2c", "ht-grey.j2c", "ht-420.j2c"};
    static const j2kcuda_decoder_options limits[] = {{.max_samples = 10000}, {.max_blocks = 200}};
    struct job *jobs[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        jobs[i] = job_create(fixture_request(names[i]), i % 2 ? TO_HOST : TO_DEVICE);
    expect_no_allocation_once_warm((j2kcuda_decoder_options){.threads = threads}, jobs, COUNT_OF(jobs),
                                   J2KCUDA_OK);
    job_free(jobs[2]);
    jobs[2] = job_create(fixture_request("classic-many-blocks.j2c"), TO_HOST);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        j2kcuda_decoder_options options = limits[i];
        options.threads = threads;
        expect_no_allocation_once_warm(options, jobs, COUNT_OF(jobs), J2KCUDA_ERROR_LIMIT);
    }
    expect_fixture(jobs[3], names[3]);
    jobs_free(jobs, COUNT_OF(jobs));
}

/* Small blocks, so that their records take as much staging memory as the pixels do. */
static void a_warm_decoder_allocates_nothing_for_many_slices(uint32_t tiles_across)
{
    const struct quilt quilt = {384 / tiles_across, tiles_across, .log_block_size = 2, .period = 29};
    const j2kcuda_decoder_options options = {.working_bytes = 512 << 10, .staging_bytes = 128 << 10};
    struct bytes file = quilt_stream(&quilt);
    struct job *job = job_create(planar_request(file), TO_HOST);
    expect_no_allocation_once_warm(options, &job, 1, J2KCUDA_OK);
    expect_quilt(job, &quilt);
    job_free(job);
    bytes_free(&file);
}

static void run_cases(void)
{
    RUN_WITH(a_batch_of_any_size_keeps_to_the_bound, "ht-tiny.j2c", 1);
    RUN_WITH(a_batch_of_any_size_keeps_to_the_bound, "ht-one-pixel.j2c", backend.fake ? 1000 : 20000);
    RUN_WITH(a_batch_of_any_size_keeps_to_the_bound, "classic-300-components.j2c", backend.fake ? 5 : 100);
    RUN(indexes_are_counted_too);
    if (backend.driver) {
        RUN_WITH(images_with_large_headers_still_share_pieces, 1);
        RUN_WITH(images_with_large_headers_still_share_pieces, 16);
    }
    RUN_WITH(small_regions_of_a_huge_untiled_image_take_little, false);
    RUN_WITH(small_regions_of_a_huge_untiled_image_take_little, true);
    RUN_WITH(a_warm_decoder_allocates_nothing_for_a_batch, 1);
    RUN_WITH(a_warm_decoder_allocates_nothing_for_a_batch, 3);
    RUN_WITH(a_warm_decoder_allocates_nothing_for_many_slices, 1);
    RUN_WITH(a_warm_decoder_allocates_nothing_for_many_slices, 6);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
