/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Part 2 wavelets and wide blocks from the test encoder, on random geometry. J2KCUDA_TEST_TRIALS sets the
 * number of cases and J2KCUDA_TEST_SEED the first one's seed.
 */
#include "encoder/trial.h"
#include "htj2k/regions.h"
#include "support/host_memory.h"
#include "support/tap.h"

enum {
    REGIONS = 4,
    LEAST_BOUND = 4 << 10,
    AMPLE_BOUND = 2 << 20
};

static struct trial *trials;
static uint32_t trial_count;

/* The harness halves a picture both ways at each reduction. This one then comes to the trial's bounds. */
static struct picture stand_in(const struct trial *trial, uint32_t reduce)
{
    struct picture picture = trial->picture;
    const uint32_t across = 1U << halvings(&trial->recipe, 0, reduce, ACROSS);
    const uint32_t down = 1U << halvings(&trial->recipe, 0, reduce, DOWN);
    picture.width = (divide_up(picture.x0 + picture.width, across) - divide_up(picture.x0, across)) << reduce;
    picture.height = (divide_up(picture.y0 + picture.height, down) - divide_up(picture.y0, down)) << reduce;
    picture.x0 = divide_up(picture.x0, across) << reduce;
    picture.y0 = divide_up(picture.y0, down) << reduce;
    return picture;
}

static bool shrinks_unevenly(const struct trial *trial, uint32_t reduce)
{
    const uint32_t last = trial->picture.components - 1;
    return halvings(&trial->recipe, 0, reduce, ACROSS) != halvings(&trial->recipe, last, reduce, ACROSS) ||
           halvings(&trial->recipe, 0, reduce, DOWN) != halvings(&trial->recipe, last, reduce, DOWN);
}

static bool expect_prediction(const struct job *job, const struct trial *trial)
{
    const struct recipe *recipe = &trial->recipe;
    const uint32_t reduce = job->request.reduce;
    const struct picture picture = stand_in(trial, reduce);
    const bool is_the_source = reduce == 0 && recipe->wavelet.is_reversible && recipe->dropped_planes == 0;
    return expect_decoded(job, &picture, trial->encoding.decoded[reduce], !recipe->wavelet.is_reversible) &&
           (!is_the_source || expect_picture(job, &picture));
}

static void try_reduction(const struct trial *trial, uint32_t reduce, bool with_regions)
{
    const struct picture picture = stand_in(trial, reduce);
    uint64_t random = trial->seed;
    j2kcuda_request request = planar_request(trial->encoding.stream);
    request.reduce = reduce;
    if (picture.width == 0 || picture.height == 0)
        return;
    if (shrinks_unevenly(trial, reduce)) {
        const struct plane later = picture_plane(&trial->picture, 1, reduce);
        if (later.width && later.height) /* else nothing of it is wanted */
            expect_refusal(request, J2KCUDA_ERROR_UNSUPPORTED, "reduc");
        return;
    }
    struct job *job = decode(request);
    if (expect_prediction(job, trial) && with_regions)
        expect_regions_match(job, &picture, &random, REGIONS);
    job_free(job);
}

static void describe(const struct trial *trial, uint32_t reduce)
{
    const struct picture *picture = &trial->picture;
    const struct recipe *recipe = &trial->recipe;
    tap_note("reduce %u of %ux%u at %u,%u, %u x %u bits%s", reduce, picture->width, picture->height,
             picture->x0, picture->y0, picture->components, picture->depth,
             picture->is_signed ? ", signed" : "");
    tap_note(
        "%s wavelet %u, %u levels, %u splits, colour %d; %s magnitudes of %u bits, raised to %u, less %u",
        recipe->wavelet.is_reversible ? "reversible" : "irreversible", recipe->wavelet.index, recipe->levels,
        recipe->split_count, recipe->transforms_colour, recipe->is_classic ? "classic" : "HT",
        trial->encoding.magnitude_bits, recipe->roi_planes, recipe->dropped_planes);
}

static void try_trial(const struct trial *trial)
{
    const uint32_t levels = trial->recipe.levels;
    for (uint32_t reduce = 0; reduce <= levels && !tap_failures(); reduce++) {
        try_reduction(trial, reduce, reduce == 0 || reduce == 1 + trial->seed % levels);
        if (tap_failures())
            describe(trial, reduce);
    }
}

static void the_widest_coefficients_of_32_bit_samples_survive(bool is_classic)
{
    struct trial trial = {
        .picture = {.width = 24, .height = 16, .components = 3, .depth = 32, .pattern = EXTREMES},
        .recipe = {.wavelet = wavelet_5_3,
                   .levels = 2,
                   .transforms_colour = true,
                   .tile_size = {32, 32},
                   .log_block = {4, 4},
                   .log_precinct = {5, 5},
                   .is_classic = is_classic}};
    trial.encoding = encode(&trial.picture, &trial.recipe);
    CHECK_EQUAL(trial.encoding.magnitude_bits, 34);
    try_trial(&trial);
    encoding_free(&trial.encoding);
}

/* A step whose offset is negative, or reaches 2^shift, makes something of nothing. */
static void a_tile_without_coded_blocks_is_still_lifted(void)
{
    struct trial trial = {
        .picture = {.width = 4, .height = 4, .components = 1, .depth = 8},
        .recipe = {.wavelet = {.index = 2, .is_reversible = true, .step_count = 1, .steps = {{1, -3, 1}}},
                   .levels = 1,
                   .tile_size = {4, 4},
                   .log_block = {2, 2},
                   .log_precinct = {2, 2},
                   .dropped_planes = 20}};
    trial.encoding = encode(&trial.picture, &trial.recipe);
    try_trial(&trial);
    encoding_free(&trial.encoding);
}

/* Decodes in one batch, and leaves in the list those that need more. Returns how many that is. */
static size_t try_bound(uint64_t bound, uint32_t *waiting, size_t count)
{
    j2kcuda_decoder *decoder =
        backend_decoder((j2kcuda_decoder_options){.working_bytes = bound, .staging_bytes = bound});
    struct job **jobs = (struct job **)test_allocate(count * sizeof(void *));
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        jobs[i] = job_create(planar_request(trials[waiting[i]].encoding.stream), i % 2 ? TO_HOST : TO_DEVICE);
    (void)jobs_run_with(decoder, jobs, count);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i]->status == J2KCUDA_ERROR_LIMIT)
            waiting[left++] = waiting[i];
        else if (!expect_prediction(jobs[i], &trials[waiting[i]]))
            tap_note("that was seed %u", trials[waiting[i]].seed);
    }
    CHECK(backend_stats(decoder).peak_working_bytes <= bound);
    jobs_free(jobs, count);
    test_free((void *)jobs);
    j2kcuda_decoder_release(decoder);
    return left;
}

static void each_comes_out_the_same_in_nearly_the_least_memory(void)
{
    uint32_t *waiting = test_allocate(trial_count * sizeof *waiting);
    size_t count = trial_count;
    for (uint32_t i = 0; i < trial_count; i++)
        waiting[i] = i;
    for (uint64_t bound = LEAST_BOUND; count > 0 && bound <= AMPLE_BOUND; bound += bound / 2)
        count = try_bound(bound, waiting, count);
    CHECK_EQUAL(count, 0);
    test_free(waiting);
}

static void run_cases(void)
{
    for (uint32_t i = 0; i < trial_count; i++) {
        tap_begin("seed %u", trials[i].seed);
        try_trial(&trials[i]);
        tap_end();
    }
    RUN_WITH(the_widest_coefficients_of_32_bit_samples_survive, false);
    RUN_WITH(the_widest_coefficients_of_32_bit_samples_survive, true);
    RUN(a_tile_without_coded_blocks_is_still_lifted);
    RUN(each_comes_out_the_same_in_nearly_the_least_memory);
}

int main(void)
{
    const uint32_t seed = setting("J2KCUDA_TEST_SEED", 0);
    trial_count = setting("J2KCUDA_TEST_TRIALS", 60);
    trials = test_allocate(trial_count * sizeof *trials);
    for (uint32_t i = 0; i < trial_count; i++)
        trials[i] = make_trial(seed + i);
    on_each_backend(run_cases);
    return tap_finish();
}
