/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The GPU decodes a classic block with a warp or with a lane, by how busy its launch is. The same streams go
 * down each path here. An image that is alone gets warps, and any beside enough ballast get lanes. On the
 * fake driver, each batch also checks that its blocks took the path that it was meant for.
 */
#include "fixtures/random.h"
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "htj2k/split.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"
#include "support/tap.h"

enum path {
    IN_WARPS,
    IN_LANES,
    IN_BOTH
};

enum {
    BYPASS = 0x01,
    TERMINATE = 0x04,
    STYLES = 64,
    FIRST_RAW_PASS = 10,
    MOST_PLANES = 30,
    TALLEST_IN_A_WARP = 512,
    MANY_MULTIPROCESSORS = 4096,
    BALLAST_BLOCKS = 64, /* for each multiprocessor */
    MOST_IMAGES = 192    /* with the ballast, few enough to share a launch */
};

/* A request, and how many of its blocks are of a nominal size that is too tall for a warp. */
struct sample {
    j2kcuda_request request;
    uint32_t tall_blocks;
};

/*
 * Blocks that count as the longest there are, so that no other block is given a warp before them. They have
 * few samples and no bytes, and each is a component.
 */
static struct bytes make_ballast(void)
{
    struct synthetic image = {
        .width = 1, .height = 512, .depth = 14, .planes = 13, .log_block_width = 3, .log_block_height = 9};
    const struct packet packet = {{{.passes = 3 * image.planes - 2}}};
    struct bytes one = synthetic_block_stream(&image, 0, false, &packet);
    const size_t part = find_segment(one, SOT);
    const size_t start = tile_part_body(one, part);
    struct bytes body = {0};
    for (image.components = 0; image.components < BALLAST_BLOCKS; image.components++)
        bytes_append(&body, one.data + start, tile_part_end(one, part) - start);
    const struct bytes stream = synthetic_stream(&image, body.data, body.size);
    bytes_free(&body);
    bytes_free(&one);
    return stream;
}

static void run_beside_ballast(struct job *const *jobs, size_t count)
{
    const size_t copies = j2kcuda_context_device(j2kcuda_decoder_context(backend.decoder))->multiprocessors;
    struct bytes ballast = make_ballast();
    struct job **all = test_allocate((count + copies) * sizeof(struct job *));
    for (size_t i = 0; i < count + copies; i++)
        all[i] = i < count ? jobs[i] : job_create(planar_request(ballast), TO_DEVICE);
    (void)jobs_run(all, count + copies);
    for (size_t i = count; i < count + copies; i++)
        expect_status(all[i], J2KCUDA_OK);
    jobs_free(all + count, copies);
    test_free(all);
    bytes_free(&ballast);
}

static void run_jobs(enum path path, struct job *const *jobs, size_t count)
{
    if (path == IN_LANES)
        run_beside_ballast(jobs, count);
    else if (path == IN_BOTH)
        (void)jobs_run(jobs, count);
    for (size_t i = 0; path == IN_WARPS && i < count; i++) {
        const unsigned failures = tap_failures();
        (void)jobs_run(&jobs[i], 1);
        if (tap_failures() > failures)
            tap_note("that was sample %zu", i);
    }
}

static void expect_split(struct split split, enum path path, uint32_t tall_blocks)
{
    CHECK_EQUAL(split.in_warps > 0, path != IN_LANES);
    if (path == IN_WARPS)
        CHECK_EQUAL(split.in_lanes, tall_blocks);
    else
        CHECK(split.in_lanes > tall_blocks + (path == IN_LANES ? BALLAST_BLOCKS : 0U));
}

/* Makes a job of each sample and decodes it. Its status and bytes must be the CPU's. */
static void decode_samples(enum path path, const struct sample *samples, size_t count, struct job **jobs)
{
    uint32_t tall_blocks = 0;
    for (size_t i = 0; i < count; i++) {
        jobs[i] = job_create(samples[i].request, TO_DEVICE);
        tall_blocks += samples[i].tall_blocks;
    }
    if (backend.fake)
        split_begin(backend.fake);
    run_jobs(path, jobs, count);
    if (backend.fake)
        expect_split(split_end(backend.fake), path, tall_blocks);
}

static struct sample fixture_sample(const char *name, uint32_t reduce, uint32_t layers)
{
    struct sample sample = {fixture_request(name), strcmp(name, "classic-blocks-4x1024.j2c") == 0 ? 4 : 0};
    sample.request.reduce = reduce;
    sample.request.layers = layers;
    return sample;
}

/* Every classic fixture, and each reduction and count of layers that OpenJPEG's output is stored for. */
static size_t list_fixtures(const char **names, struct sample *samples)
{
    size_t count = 0;
    for (size_t i = 0; i < fixture_count + reference_count && CHECK(count < MOST_IMAGES); i++) {
        const bool is_whole = i < fixture_count;
        const struct reference part =
            is_whole ? (struct reference){.fixture = fixtures[i].name} : references[i - fixture_count];
        if (fixture_named(part.fixture)->encoder < OPENJPEG || !(is_whole || part.reduce || part.layers))
            continue;
        names[count] = part.fixture;
        samples[count++] = fixture_sample(part.fixture, part.reduce, part.layers);
    }
    return count;
}

static void each_style_and_shape_gives_its_picture(enum path path)
{
    const char *names[MOST_IMAGES];
    struct sample samples[MOST_IMAGES] = {0};
    struct job *jobs[MOST_IMAGES];
    const size_t count = list_fixtures(names, samples);
    decode_samples(path, samples, count, jobs);
    for (size_t i = 0; i < count; i++)
        expect_fixture(jobs[i], names[i]);
    jobs_free(jobs, count);
}

/* Overwrites a few places among the packets with any byte, a marker, or a stuffed bit that carries. */
static struct bytes damaged_fixture(const char *name, uint64_t *seed)
{
    struct bytes file = fixture_load(name);
    const size_t part = find_segment(file, SOT);
    const uint32_t first = (uint32_t)tile_part_body(file, part);
    const uint32_t last = (uint32_t)tile_part_end(file, part) - 2;
    for (uint32_t left = random_between(seed, 1, 6); left > 0; left--) {
        const uint32_t at = random_between(seed, first, last);
        if (left % 2)
            file.data[at] = (uint8_t)random_next(seed);
        else
            bytes_put(file, at, 2, random_between(seed, 0xFF78, 0xFF97));
    }
    return file;
}

static void damaged_files_give_what_the_cpu_gives(enum path path)
{
    static const char *const names[] = {"classic-bypass.j2c",        "classic-reset.j2c",
                                        "classic-terminate.j2c",     "classic-causal.j2c",
                                        "classic-segment-marks.j2c", "classic-all-styles.j2c",
                                        "classic-roi.j2c",           "classic-styles-64x64.j2c"};
    struct bytes files[4 * COUNT_OF(names)];
    struct sample samples[COUNT_OF(files)];
    struct job *jobs[COUNT_OF(files)];
    uint64_t seed = setting("J2KCUDA_TEST_SEED", 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        files[i] = damaged_fixture(names[i % COUNT_OF(names)], &seed);
        samples[i] = (struct sample){planar_request(files[i]), 0};
    }
    decode_samples(path, samples, COUNT_OF(files), jobs);
    size_t decoded = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        decoded += has_pixels(jobs[i]);
        bytes_free(&files[i]);
    }
    CHECK(decoded >= COUNT_OF(files) / 4); /* the others' packet headers were hit */
    jobs_free(jobs, COUNT_OF(files));
}

/* The first file of each kind is sound. The pixels show in which plane a block was found at fault. */
static void strict_verdicts_are_the_cpus(enum path path)
{
    static const char *const names[] = {"classic-predictable.j2c", "classic-segment-marks.j2c",
                                        "classic-all-styles.j2c", "classic-predictable-bypass.j2c"};
    struct bytes files[6 * COUNT_OF(names)];
    struct sample samples[COUNT_OF(files)];
    struct job *jobs[COUNT_OF(files)];
    uint64_t seed = setting("J2KCUDA_TEST_SEED", 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *name = names[i % COUNT_OF(names)];
        files[i] = i < COUNT_OF(names) ? fixture_load(name) : damaged_fixture(name, &seed);
        samples[i] = (struct sample){planar_request(files[i]), 0};
        samples[i].request.flags = J2KCUDA_STRICT | J2KCUDA_ACCEPT_PARTIAL;
    }
    decode_samples(path, samples, COUNT_OF(files), jobs);
    size_t found = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (i < COUNT_OF(names))
            expect_fixture(jobs[i], names[i]);
        found += jobs[i]->status == J2KCUDA_PARTIAL;
        bytes_free(&files[i]);
    }
    CHECK(found >= COUNT_OF(files) / 2);
    jobs_free(jobs, COUNT_OF(files));
}

/* After 0xFF come bytes on both sides of two limits: from 0x80 they carry, and from 0x90 they are markers. */
static struct bytes noise(uint32_t size, uint64_t *seed)
{
    static const uint32_t periods[] = {2, 5, 40, 1000};
    const uint32_t period = periods[random_between(seed, 0, COUNT_OF(periods) - 1)];
    const uint32_t highest_stuffed = random_between(seed, 0, 3) ? 0x8F : 0x91;
    struct bytes data = {0};
    bytes_append(&data, NULL, size);
    for (uint32_t i = 0; i < size; i++) {
        if (i > 0 && data.data[i - 1] == 0xFF)
            data.data[i] = (uint8_t)random_between(seed, 0x70, highest_stuffed);
        else
            data.data[i] = random_between(seed, 1, period) == 1 ? 0xFF : (uint8_t)random_next(seed);
    }
    return data;
}

/* A block with noise in each codeword segment: often too little of it, or too much. */
static struct bytes noisy_block(const struct synthetic *image, uint32_t passes, uint64_t *seed)
{
    const uint32_t style = image->style;
    struct packet packet = {0};
    struct piece *end = packet.pieces;
    for (uint32_t pass = 0; pass < passes; pass++) {
        end += pass == 0 || style & TERMINATE || (style & BYPASS && pass >= FIRST_RAW_PASS && pass % 3 != 2);
        end[-1].passes++;
    }
    for (struct piece *piece = packet.pieces; piece < end; piece++)
        piece->data =
            noise(random_between(seed, 0, 2 + piece->passes * image->width * image->height / 10), seed);
    const struct bytes stream = synthetic_block_stream(image, 0, false, &packet);
    for (struct piece *piece = packet.pieces; piece < end; piece++)
        bytes_free(&piece->data);
    return stream;
}

/* Each style comes three times. The shapes are a prime number, so that it gets three different ones. */
static struct synthetic block_image(size_t index)
{
    static const struct {
        uint32_t width, height, log_width, planes;
    } shapes[] = {{1, 1, 6, MOST_PLANES},  {4, 4, 2, MOST_PLANES}, {8, 4, 6, MOST_PLANES},
                  {9, 5, 6, MOST_PLANES},  {16, 8, 6, 16},         {17, 7, 6, 16},
                  {24, 9, 6, 12},          {25, 14, 6, 12},        {3, 70, 5, 12},
                  {7, 18, 6, MOST_PLANES}, {41, 13, 6, 8},         {130, 6, 8, 8},
                  {64, 64, 6, 6},          {1024, 4, 10, 6},       {1017, 1, 10, 8},
                  {2, 512, 3, 6},          {4, 1024, 2, 6}};
    const size_t shape = index % COUNT_OF(shapes);
    return (struct synthetic){.width = shapes[shape].width,
                              .height = shapes[shape].height,
                              .depth = shapes[shape].planes + 1, /* so that no sample is clamped */
                              .planes = shapes[shape].planes,
                              .log_block_width = shapes[shape].log_width,
                              .log_block_height = 12 - shapes[shape].log_width,
                              .style = index % STYLES};
}

static void noise_in_each_style_gives_what_the_cpu_gives(enum path path)
{
    struct bytes files[MOST_IMAGES];
    struct sample samples[MOST_IMAGES];
    struct job *jobs[MOST_IMAGES];
    uint64_t seed = setting("J2KCUDA_TEST_SEED", 0);
    for (size_t i = 0; i < MOST_IMAGES; i++) {
        const struct synthetic image = block_image(i);
        const uint32_t all = 3 * image.planes - 2;
        files[i] = noisy_block(&image, random_between(&seed, i < STYLES ? all - 2 : 1, all), &seed);
        samples[i] = (struct sample){planar_request(files[i]), image.height > TALLEST_IN_A_WARP};
    }
    decode_samples(path, samples, MOST_IMAGES, jobs);
    for (size_t i = 0; i < MOST_IMAGES; i++) {
        expect_status(jobs[i], J2KCUDA_OK);
        bytes_free(&files[i]);
    }
    jobs_free(jobs, MOST_IMAGES);
}

/* A driver of another version is checked anew. */
static void the_self_check_takes_both_paths_on_a_large_gpu(void)
{
    struct fakecuda_settings settings = backend.fake->settings();
    settings.driver_version++;
    backend.fake->configure(&settings);
    backend.fake->set_device_attribute(J2KCUDA_CU_DEVICE_MULTIPROCESSOR_COUNT, MANY_MULTIPROCESSORS);
    split_begin(backend.fake);
    j2kcuda_decoder_release(backend_decoder((j2kcuda_decoder_options){0}));
    const struct split split = split_end(backend.fake);
    CHECK(split.in_warps > 0);
    CHECK(split.in_lanes > 0);
}

/*
 * Runs `test` with a decoder of its own, and on the fake driver with a GPU of the size that suits the path.
 */
static void run_on_path(enum path path, const char *name, void (*test)(enum path))
{
    static const char *const paths[] = {"in warps", "in lanes", "in both at once"};
    j2kcuda_decoder *const usual = backend.decoder;
    tap_begin("%s, %s", paths[path], name);
    if (backend.fake)
        backend.fake->set_device_attribute(J2KCUDA_CU_DEVICE_MULTIPROCESSOR_COUNT,
                                           path == IN_WARPS ? MANY_MULTIPROCESSORS : 1);
    /* A large GPU's ballast has to fit a slot's share of this. */
    backend.decoder = backend_decoder((j2kcuda_decoder_options){.working_bytes = UINT64_C(4) << 30});
    test(path);
    j2kcuda_decoder_release(backend.decoder);
    backend.decoder = usual;
    tap_end();
}

#define RUN_ON(path, test) run_on_path(path, #test, test)

static void on_a_gpu(void)
{
    if (!backend.driver)
        return;
    for (enum path path = IN_WARPS; path <= IN_LANES; path++) {
        RUN_ON(path, each_style_and_shape_gives_its_picture);
        RUN_ON(path, damaged_files_give_what_the_cpu_gives);
        RUN_ON(path, strict_verdicts_are_the_cpus);
        RUN_ON(path, noise_in_each_style_gives_what_the_cpu_gives);
    }
    RUN_ON(IN_BOTH, each_style_and_shape_gives_its_picture);
    if (backend.fake)
        RUN(the_self_check_takes_both_paths_on_a_large_gpu);
}

int main(void)
{
    on_each_backend(on_a_gpu);
    return tap_finish();
}
