/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An image's verdict, and the packets parsed for it, whatever its batch and the bounds on memory. */
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "htj2k/quilt.h"
#include "htj2k/synthetic.h"
#include "support/tap.h"

#define NEIGHBOUR "ht-tiny.j2c"

enum {
    MOST_COPIES = 4
};

static const j2kcuda_decoder_options bounds[] = {
    {.threads = 1},
    {.working_bytes = 2 << 20, .staging_bytes = 256 << 10},
    {.working_bytes = 128 << 10, .planning_bytes = UINT64_MAX},
    {.planning_bytes = 1 << 20},
    {.threads = 5, .working_bytes = 1 << 20, .planning_bytes = 2 << 20},
};

static j2kcuda_status status_alone(j2kcuda_decoder_options options, j2kcuda_request request)
{
    j2kcuda_decoder *decoder = backend_decoder(options);
    struct job *job = decode_with(decoder, request, TO_HOST);
    const j2kcuda_status status = job->status;
    job_free(job);
    j2kcuda_decoder_release(decoder);
    return status;
}

/* Bisects `*limit`, a field of `options`, and leaves it at the least value that lets the image through. */
static void find_least(j2kcuda_decoder_options *options, uint64_t *limit, uint64_t enough,
                       j2kcuda_request request)
{
    for (uint64_t too_little = 0; enough - too_little > 1;) {
        *limit = too_little + (enough - too_little) / 2;
        *(status_alone(*options, request) == J2KCUDA_OK ? &enough : &too_little) = *limit;
    }
    *limit = enough;
}

/* Copies of the image take turns with a small one, which must come to no harm. */
static void expect_in_a_batch(j2kcuda_decoder_options options, j2kcuda_request request, size_t copies,
                              j2kcuda_status status)
{
    j2kcuda_decoder *decoder = backend_decoder(options);
    struct job *jobs[2 * MOST_COPIES];
    const size_t count = 2 * copies - 1;
    for (size_t i = 0; i < count; i++)
        jobs[i] = job_create(i % 2 ? fixture_request(NEIGHBOUR) : request, TO_HOST);
    CHECK_EQUAL(jobs_finish(jobs_submit(decoder, jobs, count, NULL), jobs, count), status);
    for (size_t i = 0; i < count; i++)
        if (i % 2)
            expect_fixture(jobs[i], NEIGHBOUR);
        else if (expect_status(jobs[i], status) && status != J2KCUDA_OK)
            CHECK_CONTAINS(jobs[i]->error.message, "limit of");
    jobs_free(jobs, count);
    j2kcuda_decoder_release(decoder);
}

/* `limits` has one limit, which is just enough. */
static void expect_one_threshold(j2kcuda_decoder_options limits, j2kcuda_request request, size_t copies)
{
    for (size_t i = 0; i < 2 * COUNT_OF(bounds) && !tap_failures(); i++) {
        j2kcuda_decoder_options options = bounds[i / 2];
        options.max_blocks = limits.max_blocks ? limits.max_blocks - i % 2 : 0;
        options.max_packets = limits.max_packets ? limits.max_packets - i % 2 : 0;
        const j2kcuda_status status = i % 2 ? J2KCUDA_ERROR_LIMIT : J2KCUDA_OK;
        expect_in_a_batch(options, request, 1, status);
        if (copies > 1)
            expect_in_a_batch(options, request, copies, status);
        if (tap_failures())
            tap_note("that was with bounds number %zu", i / 2);
    }
}

/* Sixteen tiles of many blocks, with too few bytes to pay for them. */
static struct bytes sparse_tiles(uint32_t side, const char *packet, size_t packet_size)
{
    const struct synthetic image = {
        .width = side, .height = side, .depth = 8, .planes = 8, .log_block_width = 2, .log_block_height = 2};
    struct bytes tile = synthetic_stream(&image, packet, packet_size);
    const struct bytes file = synthetic_mosaic(tile, side, 4, 1);
    bytes_free(&tile);
    return file;
}

static void the_limit_on_blocks_has_one_threshold(void)
{
    struct bytes file = sparse_tiles(128, LITERAL("\x80"));
    j2kcuda_request request = planar_request(file);
    request.region = (j2kcuda_region){100, 100, 300, 60};
    j2kcuda_decoder_options limits = {0};
    find_least(&limits, &limits.max_blocks, 1 << 14, request);
    CHECK(limits.max_blocks > 2048); /* more than any one tile has */
    expect_one_threshold(limits, request, MOST_COPIES);
    bytes_free(&file);
}

static void the_limit_on_packets_has_one_threshold(void)
{
    const struct quilt quilt = {.tile_size = 256, .tiles_across = 1, .log_block_size = 3, .period = 101};
    struct bytes file = quilt_stream(&quilt);
    expect_one_threshold((j2kcuda_decoder_options){.max_packets = quilt_packets(&quilt)},
                         planar_request(file), 2);
    bytes_free(&file);
}

/*
 * Rows of coefficients are padded, so a column one pixel wide takes more than its slices were cut for. The
 * last tile goes over the limit in a plan that is then thrown away.
 */
static void a_limit_holds_for_slices_that_are_cut_anew(void)
{
    struct bytes file = sparse_tiles(1024, LITERAL("\xFF\x7F\xF0\0\0\0\0")); /* the first block has a pass */
    j2kcuda_request request = planar_request(file);
    request.region = (j2kcuda_region){0, 0, 1, 4096};
    j2kcuda_decoder_options options = {.threads = 1};
    find_least(&options, &options.max_blocks, 1 << 18, request);
    options.working_bytes = (backend.driver ? 4 : 1) * (UINT64_C(32) << 10);
    expect_in_a_batch(options, request, 1, J2KCUDA_OK);
    options.max_blocks--;
    expect_in_a_batch(options, request, 1, J2KCUDA_ERROR_LIMIT);
    bytes_free(&file);
}

static void the_bound_on_planning_has_one_threshold(void)
{
    const struct quilt quilt = {.tile_size = 192, .tiles_across = 1, .log_block_size = 2, .period = 5};
    struct bytes file = quilt_stream(&quilt);
    j2kcuda_decoder_options options = {.threads = 1};
    find_least(&options, &options.planning_bytes, 1 << 20, planar_request(file));
    const uint64_t least = options.planning_bytes;
    for (uint32_t i = 0; i < 4; i++) {
        options = (j2kcuda_decoder_options){.threads = 1 + i / 2 * 3, .planning_bytes = least - i % 2};
        expect_in_a_batch(options, planar_request(file), MOST_COPIES,
                          i % 2 ? J2KCUDA_ERROR_LIMIT : J2KCUDA_OK);
    }
    bytes_free(&file);
}

static uint64_t packets_parsed(const struct quilt *quilt, j2kcuda_decoder_options options)
{
    struct bytes file = quilt_stream(quilt);
    j2kcuda_decoder *decoder = backend_decoder(options);
    struct job *job = decode_with(decoder, planar_request(file), TO_HOST);
    expect_quilt(job, quilt);
    const uint64_t packets = backend_stats(decoder).packets;
    job_free(job);
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
    return packets;
}

static void each_packet_is_parsed_once_under_any_bounds(uint32_t tiles_across)
{
    const struct quilt quilt = {768 / tiles_across, tiles_across, .log_block_size = 4, .period = 37};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (!CHECK_EQUAL(packets_parsed(&quilt, bounds[i]), quilt_packets(&quilt)))
            tap_note("that was under bounds %zu", i);
}

/* Slices are smaller than tiles, and the bound has room for only a few of the 36 indexes. */
static void indexes_go_once_their_tiles_are_done(uint64_t planning_bytes)
{
    const struct quilt quilt = {.tile_size = 192, .tiles_across = 6, .log_block_size = 2, .period = 2};
    const j2kcuda_decoder_options options = {.working_bytes = 192 << 10, .planning_bytes = planning_bytes};
    CHECK_EQUAL(packets_parsed(&quilt, options), quilt_packets(&quilt));
}

/* Each slice is a piece of its own here, and most have no sample of either component. */
static void slices_without_samples_do_no_harm(void)
{
    const struct synthetic image = {.width = 4000, .height = 1000, .depth = 8, .planes = 8, .components = 2};
    struct bytes file = synthetic_stream(&image, NULL, 2);
    set_field(file, SIZ, SIZ_STEP_X, 2, 0xFFFE);
    set_field(file, SIZ, SIZ_STEP_X + 3, 2, 0xFEFF);
    uint32_t successes = 0;
    for (uint64_t bytes = 2 << 10; bytes < 32 << 10; bytes += 1 << 10) {
        const j2kcuda_status status =
            status_alone((j2kcuda_decoder_options){.planning_bytes = bytes}, planar_request(file));
        CHECK(status == J2KCUDA_OK || (status == J2KCUDA_ERROR_LIMIT && successes == 0));
        successes += status == J2KCUDA_OK;
    }
    CHECK(successes > 0);
    bytes_free(&file);
}

static void run_cases(void)
{
    RUN(the_limit_on_blocks_has_one_threshold);
    RUN(the_limit_on_packets_has_one_threshold);
    RUN_WITH(each_packet_is_parsed_once_under_any_bounds, 1);
    RUN_WITH(each_packet_is_parsed_once_under_any_bounds, 3);
    RUN(slices_without_samples_do_no_harm);
    if (backend.driver) /* planning is the same there, and these are too much for the emulator */
        return;
    RUN(a_limit_holds_for_slices_that_are_cut_anew);
    RUN(the_bound_on_planning_has_one_threshold);
    RUN_WITH(indexes_go_once_their_tiles_are_done, 2 << 20);
    RUN_WITH(indexes_go_once_their_tiles_are_done, 512 << 10);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
