/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Images far larger than the decoder's working memory, made by repeating one fixture as a tile. */
#include "htj2k/expect.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"
#include "support/tap.h"

enum {
    SOURCE_SIZE = 128,
    EMPTY = 128,
    MOST_TILES_ACROSS = 255
};

struct mosaic {
    uint32_t tile_size, count, period;
    j2kcuda_region region;
    const struct picture *source;
};

static double mosaic_value(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct mosaic *mosaic = data;
    const uint32_t column = mosaic->region.x + x;
    const uint32_t row = mosaic->region.y + y;
    const uint32_t tile = row / mosaic->tile_size * mosaic->count + column / mosaic->tile_size;
    if ((mosaic->count * mosaic->count - 1 - tile) % mosaic->period)
        return EMPTY;
    return picture_value(mosaic->source, channel, column % mosaic->tile_size, row % mosaic->tile_size);
}

static j2kcuda_decoder_stats expect_mosaic(struct mosaic mosaic, j2kcuda_decoder_options options,
                                           enum place place)
{
    struct bytes source = fixture_load("ht-grey.j2c");
    struct bytes file = synthetic_mosaic(source, mosaic.tile_size, mosaic.count, mosaic.period);
    j2kcuda_decoder *decoder = backend_decoder(options);
    j2kcuda_request request = planar_request(file);
    request.region = mosaic.region;
    mosaic.source = &fixture_named("ht-grey.j2c")->picture;
    struct job *job = decode_with(decoder, request, place);
    const uint32_t side = mosaic.region.width ? mosaic.region.width : mosaic.count * SOURCE_SIZE;
    CHECK_EQUAL(job->size, (size_t)side * side);
    expect_samples(job, mosaic_value, &mosaic, 0);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(stats.peak_working_bytes <= stats.working_bytes_limit &&
          stats.peak_staging_bytes <= stats.staging_bytes_limit);
    job_free(job);
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
    bytes_free(&source);
    return stats;
}

static void a_tiled_image_is_decoded_in_parts_that_fit(enum place place)
{
    const j2kcuda_decoder_options options = {.working_bytes = 1 << 20, .staging_bytes = 512 << 10};
    (void)expect_mosaic((struct mosaic){.tile_size = SOURCE_SIZE, .count = 10, .period = 3}, options, place);
}

/* A small image shows how many launches one piece takes. The region's edges are not those of tiles. */
static void a_lone_image_of_many_tiles_starts_in_two_pieces(void)
{
    const j2kcuda_decoder_options options = {.threads = 2};
    const struct mosaic small = {.tile_size = SOURCE_SIZE, .count = 8, .period = 7};
    const struct mosaic large = {
        .tile_size = SOURCE_SIZE, .count = 50, .period = 97, .region = {5, 400, 5888, 5888}};
    const uint64_t one_piece = expect_mosaic(small, options, TO_DEVICE).launches;
    CHECK_EQUAL(expect_mosaic(large, options, TO_DEVICE).launches, 2 * one_piece);
}

/* Small blocks take more memory than a slice's size is chosen for. */
static void a_slice_that_turns_out_too_large_is_cut_finer(enum place place)
{
    const char *name = "classic-many-blocks.j2c";
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.working_bytes = 320 << 10});
    struct job *job = decode_with(decoder, fixture_request(name), place);
    expect_fixture(job, name);
    job_free(job);
    j2kcuda_decoder_release(decoder);
}

/* Each tile is well within the limits, and all of them together are far beyond. */
static void the_limits_on_blocks_and_packets_do_not_bound_a_tiled_image(void)
{
    const j2kcuda_decoder_options options = {.max_blocks = 40, .max_packets = 3};
    (void)expect_mosaic((struct mosaic){.tile_size = SOURCE_SIZE, .count = 4, .period = 1}, options,
                        TO_DEVICE);
}

/* Each of the 16 tiles has 1,024 blocks and a packet of one byte, which does not pay for them. */
static void the_limit_on_blocks_bounds_tiles_together_in_a_short_file(void)
{
    const struct synthetic image = {.width = SOURCE_SIZE,
                                    .height = SOURCE_SIZE,
                                    .depth = 8,
                                    .planes = 8,
                                    .log_block_width = 2,
                                    .log_block_height = 2,
                                    .style = STYLE_HT};
    struct bytes tile = synthetic_stream(&image, "\x80", 1);
    struct bytes file = synthetic_mosaic(tile, SOURCE_SIZE, 4, 1);
    for (uint32_t is_enough = 0; is_enough < 2; is_enough++) {
        j2kcuda_decoder *decoder =
            backend_decoder((j2kcuda_decoder_options){.max_blocks = is_enough ? 17000 : 2000});
        struct job *job = decode_with(decoder, planar_request(file), TO_DEVICE);
        expect_status(job, is_enough ? J2KCUDA_OK : J2KCUDA_ERROR_LIMIT);
        job_free(job);
        j2kcuda_decoder_release(decoder);
    }
    bytes_free(&file);
    bytes_free(&tile);
}

static void an_image_of_30000_by_30000_decodes(void)
{
    if (!setting("J2KCUDA_TEST_HUGE", backend_is_hardware()) || backend.fake) {
        tap_skip("needs a real GPU, or J2KCUDA_TEST_HUGE=1 for the CPU");
        return;
    }
    const struct mosaic mosaic = {.tile_size = SOURCE_SIZE, .count = 235, .period = 7};
    (void)expect_mosaic(mosaic, (j2kcuda_decoder_options){0}, TO_DEVICE);
}

static void a_region_of_a_million_by_a_million_costs_only_its_own_blocks(void)
{
    enum {
        TILE_SIZE = 4096,
        CORNER = (MOST_TILES_ACROSS - 1) * TILE_SIZE - 50,
        SIDE = 50 + SOURCE_SIZE
    };
    const struct mosaic mosaic = {.tile_size = TILE_SIZE,
                                  .count = MOST_TILES_ACROSS,
                                  .period = UINT32_MAX,
                                  .region = {CORNER, CORNER, SIDE, SIDE}};
    host_memory_reset_peak();
    const j2kcuda_decoder_stats stats = expect_mosaic(mosaic, (j2kcuda_decoder_options){0}, TO_DEVICE);
    CHECK(stats.blocks < 100 && stats.staged_bytes < 64 << 10);
    CHECK(stats.peak_working_bytes < 16 << 20 && host_memory_usage().peak_bytes < 64 << 20);
}

static void run_cases(void)
{
    RUN_WITH(a_tiled_image_is_decoded_in_parts_that_fit, TO_DEVICE);
    RUN_WITH(a_tiled_image_is_decoded_in_parts_that_fit, TO_HOST);
    RUN_WITH(a_slice_that_turns_out_too_large_is_cut_finer, TO_DEVICE);
    RUN_WITH(a_slice_that_turns_out_too_large_is_cut_finer, TO_HOST);
    RUN(the_limits_on_blocks_and_packets_do_not_bound_a_tiled_image);
    RUN(the_limit_on_blocks_bounds_tiles_together_in_a_short_file);
    if (backend.driver)
        RUN(a_lone_image_of_many_tiles_starts_in_two_pieces);
    RUN(an_image_of_30000_by_30000_decodes);
    RUN(a_region_of_a_million_by_a_million_costs_only_its_own_blocks);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
