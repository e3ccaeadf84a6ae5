/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Random pictures and settings come back from the decoder, and their bytes depend on nothing else.
 * J2KCUDA_TEST_PICTURES sets the number of each kind and J2KCUDA_TEST_SEED the first one's seed.
 */
#include "cleanup/encoder.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"
#include "support/tap.h"
#include "writing/chance.h"
#include "writing/verdicts.h"

#include <math.h>

enum {
    BATCH = 12
};

static void check_batch(uint32_t seed, enum fidelity fidelity)
{
    const double tolerances[] = {[EXACT] = 0, [NEARLY_EXACT] = 1, [LOSSY_8_BITS] = INFINITY};
    struct subject *subjects[BATCH];
    struct task *tasks[BATCH];
    for (uint32_t i = 0; i < BATCH; i++) {
        subjects[i] = random_subject(seed + i, fidelity);
        tasks[i] = encoding_task(subjects[i], i % 3 ? FROM_DEVICE : FROM_HOST);
    }
    CHECK_EQUAL(tasks_run(tasks, BATCH), J2KCUDA_OK);
    for (uint32_t i = 0; i < BATCH; i++) {
        expect_subject(tasks[i], tolerances[fidelity]);
        if (!backend.driver) { /* a GPU's bytes were compared with those of each image alone */
            struct task *alone = encoded(subjects[i]);
            expect_same_file(tasks[i], alone);
            task_free(alone);
        }
        task_free(tasks[i]);
        subject_free(subjects[i]);
    }
}

static void check_random_pictures(enum fidelity fidelity, const char *promise, uint32_t share)
{
    const uint32_t first = setting("J2KCUDA_TEST_SEED", 0);
    const uint32_t count = setting("J2KCUDA_TEST_PICTURES", share * (backend.fake ? BATCH : 4 * BATCH));
    for (uint32_t seed = first; seed < first + count; seed += BATCH) {
        tap_begin("seeds %u to %u: %s", seed, seed + BATCH - 1, promise);
        check_batch(seed, fidelity);
        tap_end();
    }
}

static void set_depth(struct subject *subject, uint32_t depth, uint32_t seed)
{
    for (uint32_t c = 0; c < subject->encoding.channel_count; c++)
        subject->channels[c].depth = depth;
    subject->encoding.channels = subject->channels;
    subject->seed = seed;
    subject_paint(subject);
}

/* The fewer the bits, the more the filter's rounding adds to its gain. */
static void the_largest_coefficients_fit_at_every_depth(void)
{
    static const enum content contents[] = {CHECKERBOARD, RESONANT, SPECKLED};
    for (uint32_t i = 0; i < 16 * COUNT_OF(contents); i += backend.fake ? 5 : 1) {
        struct subject *subject =
            subject_create(37, 35, 1 + i % 2 * 2, i / 2 % 2 ? J2KCUDA_SAMPLE_I16 : J2KCUDA_SAMPLE_U16,
                           contents[i % COUNT_OF(contents)]);
        set_depth(subject, 1 + i / COUNT_OF(contents), i / COUNT_OF(contents));
        struct task *task = encoded(subject);
        expect_subject(task, 0);
        task_free(task);
        subject_free(subject);
    }
}

static void every_half_keeps_its_bits(void)
{
    struct subject *subject = subject_create(256, 256, 1, J2KCUDA_SAMPLE_F16, CONSTANT);
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++)
        memcpy(subject->pixels.data + 2 * bits, &(uint16_t){(uint16_t)bits}, 2);
    struct task *task = encoded(subject);
    if (expect_written(task)) {
        struct job *job = read_back(task->file, 0);
        CHECK(has_pixels(job) && job->channels[0].is_float && job->size == subject->pixels.size &&
              memcmp(job->pixels, subject->pixels.data, job->size) == 0);
        job_free(job);
    }
    task_free(task);
    subject_free(subject);
}

static size_t suffix_length(struct bytes block)
{
    return (size_t)block.data[block.size - 1] << 4 | (block.data[block.size - 2] & 15U);
}

static struct bytes block_from_the_test_encoder(const struct subject *subject)
{
    const uint32_t width = subject->encoding.width;
    j2kcuda_cleanup_job job = {.width = (uint16_t)width,
                               .height = (uint16_t)subject->encoding.height,
                               .bit_planes = 17,
                               .skipped_planes = 16,
                               .passes = 1};
    int32_t *samples = test_allocate(2 * MAX_BLOCK_SAMPLES * sizeof *samples);
    struct bytes block = bytes_copy(NULL, MAX_CODED_BYTES);
    for (uint32_t i = 0; i < width * job.height; i++)
        samples[i] = (int32_t)subject_value(subject, 0, i % width, i / width);
    encode_block(&job, samples, block.data, samples + MAX_BLOCK_SAMPLES);
    block.size = job.length;
    test_free(samples);
    return block;
}

/*
 * The two may end each of the three streams differently: MagSgn's last byte is padded or dropped, and MEL's
 * and VLC's are fused. Equally good codewords may differ too, so for VLC only the length is compared.
 */
static void expect_like_block(struct bytes block, struct bytes other)
{
    const size_t magsgn = block.size - suffix_length(block);
    const size_t other_magsgn = other.size - suffix_length(other);
    REQUIRE(magsgn <= other_magsgn && magsgn + 1 >= other_magsgn);
    CHECK(memcmp(block.data, other.data, magsgn ? magsgn - 1 : 0) == 0);
    CHECK(suffix_length(block) <= suffix_length(other) && suffix_length(block) + 1 >= suffix_length(other));
}

/* With no levels, signed samples are the coefficients. */
static void blocks_are_those_of_the_independent_block_encoder(void)
{
    static const uint32_t shapes[][4] = {{64, 64, 64, 64}, {1023, 3, 1024, 4}, {3, 1021, 4, 1024},
                                         {4, 4, 4, 4},     {125, 31, 128, 32}, {37, 23, 64, 64},
                                         {1, 50, 4, 64}};
    static const enum content contents[] = {NOISE, ALL_ONES, FAINT, QUILTED, SPECKLED};
    for (uint32_t i = 0; i < COUNT_OF(shapes) * COUNT_OF(contents); i += backend.fake ? 3 : 1) {
        const uint32_t *shape = shapes[i % COUNT_OF(shapes)];
        struct subject *subject =
            subject_create(shape[0], shape[1], 1, J2KCUDA_SAMPLE_I16, contents[i % COUNT_OF(contents)]);
        subject->encoding.levels = 0;
        subject->encoding.block_width = shape[2];
        subject->encoding.block_height = shape[3];
        set_depth(subject, 16 - i % 11, i);
        struct task *task = encoded(subject);
        if (expect_subject(task, 0)) {
            uint32_t missing_planes = 0;
            struct bytes block = only_block(task->file, &missing_planes).data;
            struct bytes other = block_from_the_test_encoder(subject);
            expect_like_block(block, other);
            bytes_free(&other);
            bytes_free(&block);
        }
        task_free(task);
        subject_free(subject);
    }
}

/* Also checks that the encoder keeps to its bounds. */
static void expect_same_files_with(j2kcuda_encoder_options options, struct task *const *models, size_t count)
{
    j2kcuda_encoder *encoder = backend_encoder(options);
    struct task *tasks[BATCH];
    for (size_t i = 0; i < count; i++)
        tasks[i] = encoding_task(models[i]->subject, i % 2 ? FROM_HOST : FROM_DEVICE);
    (void)tasks_run_with(encoder, tasks, count);
    for (size_t i = 0; i < count; i++)
        if (!expect_same_file(tasks[i], models[i]))
            subject_describe(models[i]->subject);
    const j2kcuda_encoder_stats stats = encoder_stats(encoder);
    CHECK(!options.working_bytes || stats.peak_working_bytes <= options.working_bytes);
    CHECK(!options.staging_bytes || stats.peak_staging_bytes <= options.staging_bytes);
    tasks_free(tasks, count);
    j2kcuda_encoder_release(encoder);
}

static void bytes_depend_on_neither_threads_nor_the_pieces_of_a_batch(void)
{
    struct subject *subjects[BATCH];
    struct task *models[BATCH];
    for (uint32_t i = 0; i < BATCH; i++) {
        subjects[i] = random_subject(setting("J2KCUDA_TEST_SEED", 0) + i, i % 3 ? EXACT : LOSSY_8_BITS);
        models[i] = run_with(cpu_encoder, encoding_task(subjects[i], FROM_HOST));
    }
    expect_same_files_with((j2kcuda_encoder_options){.threads = 1, .working_bytes = 1 << 20}, models, BATCH);
    expect_same_files_with((j2kcuda_encoder_options){.threads = 7, .staging_bytes = 1 << 20}, models, BATCH);
    tasks_free(models, BATCH);
    for (uint32_t i = 0; i < BATCH; i++)
        subject_free(subjects[i]);
}

/* Each bound is less than the picture's coefficients take. */
static void bytes_do_not_depend_on_the_slices_of_an_image(uint32_t quality)
{
    struct subject *subject = subject_create(301, 263, 3, J2KCUDA_SAMPLE_U8, QUILTED);
    subject->encoding.origin_x = 5;
    subject->encoding.origin_y = 3;
    subject->encoding.levels = 3;
    subject->encoding.block_width = subject->encoding.block_height = 16;
    subject->encoding.quality = quality;
    struct task *model = run_with(cpu_encoder, encoding_task(subject, FROM_HOST));
    expect_subject(model, quality ? INFINITY : 0);
    struct task *const twice[] = {model, model};
    expect_same_files_with((j2kcuda_encoder_options){.working_bytes = 400 << 10, .staging_bytes = 200 << 10},
                           twice, 2);
    task_free(model);
    subject_free(subject);
}

static void run_cases(void)
{
    check_random_pictures(EXACT, "lossless files are exact", 3);
    check_random_pictures(NEARLY_EXACT, "a very fine step is within 1", 1);
    check_random_pictures(LOSSY_8_BITS, "lossy files are sound", 1);
    RUN(the_largest_coefficients_fit_at_every_depth);
    RUN(every_half_keeps_its_bits);
    RUN(blocks_are_those_of_the_independent_block_encoder);
    RUN(bytes_depend_on_neither_threads_nor_the_pieces_of_a_batch);
    RUN_WITH(bytes_do_not_depend_on_the_slices_of_an_image, 0);
    RUN_WITH(bytes_do_not_depend_on_the_slices_of_an_image, 80);
}

int main(void)
{
    on_each_encoder(run_cases);
    return tap_finish();
}
