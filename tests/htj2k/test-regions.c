/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Regions, reductions and layers. test-fixtures.c compares the last two with OpenJPEG. */
#include "htj2k/regions.h"
#include "support/tap.h"

static void try_regions(const struct fixture *fixture, uint32_t reduce, uint32_t layers, uint32_t flags)
{
    uint64_t random = (uint64_t)(fixture - fixtures) * 64 + reduce;
    j2kcuda_request request = fixture_request(fixture->name);
    request.reduce = reduce;
    request.layers = layers;
    request.flags = flags;
    if (flags)
        request.layout = J2KCUDA_LAYOUT_INTERLEAVED;
    struct job *whole = decode(request);
    expect_regions_match(whole, &fixture->picture, &random, reduce ? 4 : 8);
    job_free(whole);
}

static void regions_equal_crops(const struct fixture *fixture)
{
    const j2kcuda_request request = fixture_request(fixture->name);
    j2kcuda_info info;
    j2kcuda_info_init(&info);
    REQUIRE(j2kcuda_probe(request.bytes, request.length, &info, NULL, 0, NULL) == J2KCUDA_OK);
    for (uint32_t reduce = 0; reduce <= info.levels && reduce <= 3; reduce++) {
        const struct plane plane = picture_plane(&fixture->picture, 0, reduce);
        if (plane.width && plane.height)
            try_regions(fixture, reduce, reduce % 2, 0);
    }
    if (fixture->picture.step_x) {
        try_regions(fixture, 0, 0, J2KCUDA_UPSAMPLE);
        try_regions(fixture, 1, 0, J2KCUDA_UPSAMPLE);
    }
}

static j2kcuda_decoder_stats cost_of(j2kcuda_request request)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){0});
    struct job *job = decode_with(decoder, request, TO_DEVICE);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    expect_status(job, J2KCUDA_OK);
    job_free(job);
    j2kcuda_decoder_release(decoder);
    return stats;
}

static void only_the_blocks_and_bytes_needed_are_decoded(void)
{
    j2kcuda_request request = fixture_request("ht-precincts.j2c");
    const j2kcuda_decoder_stats whole = cost_of(request);
    request.region = (j2kcuda_region){2, 2, 8, 8};
    const j2kcuda_decoder_stats region = cost_of(request);
    request.region = (j2kcuda_region){0};
    request.reduce = 2;
    const j2kcuda_decoder_stats reduced = cost_of(request);
    CHECK(region.blocks > 0 && region.blocks * 10 < whole.blocks);
    CHECK(reduced.blocks > 0 && reduced.blocks * 5 < whole.blocks);
    if (backend.driver)
        CHECK(region.staged_bytes * 4 < whole.staged_bytes && reduced.staged_bytes * 4 < whole.staged_bytes);
}

static void asking_for_more_layers_than_there_are_gives_them_all(void)
{
    j2kcuda_request request = fixture_request("classic-layers.j2c");
    request.layers = 70000;
    struct job *job = decode(request);
    expect_fixture(job, "classic-layers.j2c");
    job_free(job);
}

static void regions_and_reductions_must_fit_the_picture(void)
{
    static const j2kcuda_region outside[] = {
        {0, 0, 25, 1}, {0, 16, 1, 1}, {UINT32_MAX, 0, 2, 1}, {1, 1, UINT32_MAX, 1}, {1, 1, 0, 1}};
    j2kcuda_request request = fixture_request("ht-tiny.j2c");
    for (size_t i = 0; i < COUNT_OF(outside); i++) {
        request.region = outside[i];
        expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "region");
    }
    request.region = (j2kcuda_region){0, 0, 13, 8};
    request.reduce = 1;
    expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "region");
    request.region = (j2kcuda_region){0};
    request.reduce = 3;
    expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "reduc");
    request.reduce = UINT32_MAX;
    expect_refusal(request, J2KCUDA_ERROR_INVALID_ARGUMENT, "reduc");
}

static void run_cases(void)
{
    for (size_t i = 0; i < fixture_count; i++) {
        tap_begin("regions of %s equal crops", fixtures[i].name);
        regions_equal_crops(&fixtures[i]);
        tap_end();
    }
    RUN(only_the_blocks_and_bytes_needed_are_decoded);
    RUN(asking_for_more_layers_than_there_are_gives_them_all);
    RUN(regions_and_reductions_must_fit_the_picture);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
