/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Random geometry through the independent encoders. J2KCUDA_TEST_CASES sets the number of cases for each
 * encoder and J2KCUDA_TEST_SEED the first one's seed.
 */
#include "fixtures/random.h"
#include "htj2k/regions.h"
#include "support/host_memory.h"
#include "support/tap.h"

#include <stdio.h>

enum {
    OPTIONS_SIZE = 512
};

struct geometry {
    uint32_t levels;
    uint32_t tile_width, tile_height, tile_x0, tile_y0;
    uint32_t block_width, block_height;
    uint32_t precinct_width, precinct_height;
    const char *order;
    bool lossy;
};

struct trial {
    uint32_t seed;
    struct picture picture;
    char options[OPTIONS_SIZE];
    struct bytes stream;
    uint32_t reduce, layers, tolerance;
    struct bytes whole, part; /* OpenJPEG's decoding of all of it, and at that reduction and layer count */
};

static struct trial *trials;
static uint32_t trial_count;

static struct picture choose_picture(uint64_t *random)
{
    struct picture picture = {.avoids_lowest = true};
    picture.width = random_between(random, 1, one_in(random, 4) ? 300 : 90);
    picture.height = random_between(random, 1, 90);
    picture.components = one_in(random, 2) ? 3 : 1;
    picture.depth = one_in(random, 2) ? 8 : random_between(random, 5, 16);
    picture.is_signed = one_in(random, 4);
    if (one_in(random, 2)) {
        picture.x0 = random_between(random, 0, 70);
        picture.y0 = random_between(random, 0, 70);
    }
    return picture;
}

static struct geometry choose_geometry(uint64_t *random, const struct picture *picture)
{
    static const char *const orders[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
    struct geometry geometry = {.tile_width = 512, .tile_height = 512};
    geometry.levels = random_between(random, 0, 5);
    if (one_in(random, 2)) {
        geometry.tile_x0 = random_between(random, 0, picture->x0);
        geometry.tile_y0 = random_between(random, 0, picture->y0);
        geometry.tile_width = picture->x0 - geometry.tile_x0 + random_between(random, 8, 70);
        geometry.tile_height = picture->y0 - geometry.tile_y0 + random_between(random, 8, 70);
    }
    const uint32_t log_width = random_between(random, 2, 8);
    geometry.block_width = 1U << log_width;
    geometry.block_height = 1U << random_between(random, 2, 12 - log_width);
    geometry.precinct_width = 1U << random_between(random, 3, 8);
    geometry.precinct_height = 1U << random_between(random, 3, 8);
    geometry.order = orders[random_between(random, 0, 4)];
    geometry.lossy = one_in(random, 3) && picture->depth <= 12;
    return geometry;
}

static void write_openjph_options(struct trial *trial, const struct geometry *geometry, uint64_t *random)
{
    (void)snprintf(trial->options, OPTIONS_SIZE,
                   "%s -num_decomps %u -tile_size {%u,%u} -tile_offset {%u,%u} -block_size {%u,%u} "
                   "-precincts {%u,%u} -prog_order %s",
                   geometry->lossy ? "-qstep 0.004" : "-reversible true", geometry->levels,
                   geometry->tile_width, geometry->tile_height, geometry->tile_x0, geometry->tile_y0,
                   geometry->block_width, geometry->block_height, geometry->precinct_width,
                   geometry->precinct_height, geometry->order);
    trial->reduce = random_between(random, 0, geometry->levels);
}

static void write_openjpeg_options(struct trial *trial, const struct geometry *geometry, uint64_t *random)
{
    static const char *const extras[] = {"", "-SOP", "-EPH", "-PLT", "-SOP -EPH -TP R", "-TP L -TLM"};
    const uint32_t levels =
        geometry->levels > 3 ? 3 : geometry->levels; /* it wants tiles of 2^levels or more */
    const uint32_t style = random_between(random, 0, 63);
    /* With tile-parts it writes packets for empty resolutions, which only a lossless case would give away. */
    const char *extra = extras[random_between(random, 0, geometry->lossy ? 3 : 5)];
    (void)snprintf(
        trial->options, OPTIONS_SIZE, "%s -n %u -t %u,%u -T %u,%u -b %u,%u -c [%u,%u] -p %s -M %u %s",
        geometry->lossy ? "-I -r 12,3" : "-r 9,3,1", levels + 1, geometry->tile_width, geometry->tile_height,
        geometry->tile_x0, geometry->tile_y0, geometry->block_width, geometry->block_height,
        2 * geometry->precinct_width, 2 * geometry->precinct_height, geometry->order, style, extra);
    trial->reduce = random_between(random, 0, levels);
    trial->layers = random_between(random, 0, 2);
}

static bool is_the_source(const struct picture *picture, struct bytes samples)
{
    const size_t size = codecs_sample_size(picture->depth);
    const uint32_t area = picture->width * picture->height;
    bool same = samples.size == size * area * picture->components;
    for (uint32_t i = 0; same && i < area * picture->components; i++) {
        const int64_t sample =
            picture_sample(picture, i / area, i % picture->width, i % area / picture->width);
        same = bytes_get(samples, i * size, size) == ((uint64_t)sample & ((UINT64_C(1) << 8 * size) - 1));
    }
    return same;
}

/* The encoders have faults of their own in odd corners, so a case counts only if OpenJPEG can decode it. */
static bool prepare(struct trial *trial, uint32_t seed, bool is_ht)
{
    uint64_t random = 2 * (uint64_t)seed + is_ht;
    *trial = (struct trial){.seed = seed, .picture = choose_picture(&random)};
    const struct picture *picture = &trial->picture;
    const struct geometry geometry = choose_geometry(&random, picture);
    (is_ht ? write_openjph_options : write_openjpeg_options)(trial, &geometry, &random);
    const enum encoder ht_encoder = picture->components == 3 ? OPENJPH_COLOUR : OPENJPH;
    trial->tolerance = geometry.lossy;
    trial->stream = codecs_encode(is_ht ? ht_encoder : OPENJPEG, picture, trial->options);
    if (trial->stream.data)
        trial->whole = codecs_decode(trial->stream, picture->components, 0, 0);
    if (trial->whole.data && (geometry.lossy || is_the_source(picture, trial->whole))) {
        trial->part = codecs_decode(trial->stream, picture->components, trial->reduce, trial->layers);
        return true;
    }
    bytes_free(&trial->stream);
    bytes_free(&trial->whole);
    return false;
}

static void check_against(const struct trial *trial, j2kcuda_request request, struct bytes expected)
{
    uint64_t random = trial->seed;
    struct job *job = decode(request);
    if (expect_decoded(job, &trial->picture, expected, trial->tolerance))
        expect_regions_match(job, &trial->picture, &random, 5);
    job_free(job);
}

static void check_trial(const struct trial *trial)
{
    const struct picture *picture = &trial->picture;
    j2kcuda_request request = planar_request(trial->stream);
    check_against(trial, request, trial->whole);
    request.reduce = trial->reduce;
    request.layers = trial->layers;
    if (trial->part.size)
        check_against(trial, request, trial->part);
    if (tap_failures())
        tap_note("%ux%u at %u,%u, %u x %u bits, reduce %u, layers %u: %s", picture->width, picture->height,
                 picture->x0, picture->y0, picture->components, picture->depth, trial->reduce, trial->layers,
                 trial->options);
}

static void run_cases(void)
{
    for (uint32_t i = 0; i < trial_count; i++) {
        tap_begin("seed %u, %s", trials[i].seed, strstr(trials[i].options, "-M ") ? "classic" : "HT");
        check_trial(&trials[i]);
        tap_end();
    }
}

int main(void)
{
    const uint32_t count = setting("J2KCUDA_TEST_CASES", 40);
    const uint32_t seed = setting("J2KCUDA_TEST_SEED", 0);
    tap_begin("the encoders take most of the random cases");
    if (!codecs_are_installed()) {
        tap_skip("needs ojph_compress, opj_compress and opj_decompress");
        tap_end();
        return tap_finish();
    }
    trials = test_allocate(2 * (size_t)count * sizeof *trials);
    for (uint32_t i = 0; i < 2 * count; i++)
        trial_count += prepare(&trials[trial_count], seed + i / 2, i % 2);
    CHECK(trial_count >= count);
    tap_end();
    on_each_backend(run_cases);
    return tap_finish();
}
