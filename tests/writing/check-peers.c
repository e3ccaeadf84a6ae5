/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Usage: check-peers FOLDER
 *
 * OpenJPH and OpenJPEG read what the encoder and the transcoder write. Every JPH file is also left in the
 * folder, for a validator. J2KCUDA_TEST_PICTURES and J2KCUDA_TEST_SEED are as for test-properties.
 */
#include "fixtures/catalogue.h"
#include "fixtures/random.h"
#include "htj2k/edit.h"
#include "support/tap.h"
#include "writing/chance.h"
#include "writing/peers.h"
#include "writing/verdicts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *folder;

static void keep_if_boxed(const struct task *task, const char *kind, uint32_t number)
{
    char name[64];
    (void)snprintf(name, sizeof name, "%s-%u.jph", kind, number);
    if (info_of(task->file).container == J2KCUDA_CONTAINER_JPH)
        CHECK(bytes_write(folder, name, task->file));
}

static struct bytes own_samples(struct bytes file)
{
    j2kcuda_request request = planar_request(file);
    request.sample_type = J2KCUDA_SAMPLE_I32;
    struct job *job = decode(request);
    const struct bytes samples = bytes_copy(job->pixels, job->size);
    job_free(job);
    return samples;
}

static bool is_within(struct bytes samples, struct bytes others, int32_t tolerance)
{
    if (!CHECK(samples.data && others.data) || !CHECK_EQUAL(samples.size, others.size))
        return false;
    const int32_t *const values[] = {(const void *)samples.data, (const void *)others.data};
    for (size_t i = 0; i < samples.size / sizeof(int32_t); i++) {
        if (llabs((int64_t)values[0][i] - values[1][i]) > tolerance) {
            tap_note("sample %zu is %d, not %d", i, values[0][i], values[1][i]);
            return false;
        }
    }
    return true;
}

static bool has_tile_between_steps(uint32_t origin, uint32_t size, uint32_t tile, uint32_t step)
{
    const uint32_t end = origin + size;
    for (uint32_t start = origin, next; tile && start < end; start = next) {
        next = (start / tile + 1) * tile;
        if (divide_up(start, step) == divide_up(next < end ? next : end, step))
            return true;
    }
    return false;
}

/*
 * OpenJPEG refuses some files in which a tile has no sample of a component. It does the same with OpenJPH's:
 * try -dims {31,74} -downsamp {9,32} -tile_size {6,14} -prog_order CPRL.
 */
static bool openjpeg_may_refuse(const struct subject *subject)
{
    const j2kcuda_encoding *e = &subject->encoding;
    for (const j2kcuda_channel *c = subject->channels; c < subject->channels + e->channel_count; c++)
        if (has_tile_between_steps(e->origin_x, e->width, e->tile_width, c->step_x) ||
            has_tile_between_steps(e->origin_y, e->height, e->tile_height, c->step_y))
            return true;
    return false;
}

/* OpenJPEG skips the NLT segment, which turns the negative half of the range round. */
static void finish_halves(struct bytes samples)
{
    int32_t *values = (void *)samples.data;
    for (size_t i = 0; values && i < samples.size / sizeof *values; i++)
        values[i] = values[i] < 0 ? INT16_MIN - 1 - values[i] : values[i];
}

/* With a colour transform, OpenJPH goes round for ever if the channels' heights differ. So does its encoder.
 */
static bool would_hang_openjph(const struct task *task)
{
    const struct subject *subject = task->subject;
    bool heights_differ = false;
    for (uint32_t c = 0; c < subject->encoding.channel_count; c++)
        heights_differ |= subject->channels[c].height != subject->channels[0].height;
    return heights_differ && info_of(task->file).component_transform;
}

/* Returns whether both peers took part. */
static bool compare_decoders(const struct task *task, int32_t tolerance)
{
    const bool has_openjph = !would_hang_openjph(task);
    const unsigned failures = tap_failures();
    struct bytes own = own_samples(task->file);
    struct bytes openjph = has_openjph ? peer_decode(PEER_OPENJPH, task->file, 0) : (struct bytes){0};
    struct bytes openjpeg = peer_decode(PEER_OPENJPEG, task->file, 0);
    const bool has_openjpeg = openjpeg.data || !openjpeg_may_refuse(task->subject);
    if (task->subject->channels[0].is_float)
        finish_halves(openjpeg);
    CHECK(!has_openjph || is_within(openjph, own, tolerance));
    CHECK(!has_openjpeg || is_within(openjpeg, own, tolerance));
    CHECK(!has_openjph || !has_openjpeg || is_within(openjpeg, openjph, tolerance));
    if (tap_failures() > failures)
        subject_describe(task->subject);
    bytes_free(&openjpeg);
    bytes_free(&openjph);
    bytes_free(&own);
    return has_openjph && has_openjpeg;
}

static void check_pictures(enum fidelity fidelity, uint32_t usual_count)
{
    const uint32_t first = setting("J2KCUDA_TEST_SEED", 0);
    const uint32_t count = setting("J2KCUDA_TEST_PICTURES", usual_count);
    uint32_t compared = 0;
    for (uint32_t seed = first; seed < first + count; seed++) {
        struct subject *subject = random_subject(seed, fidelity);
        struct task *task = encoded(subject);
        /* This decoder's samples stand for a lossless picture's once they are seen to be those. */
        if (expect_subject(task, fidelity == EXACT ? 0 : INFINITY)) {
            keep_if_boxed(task, fidelity == EXACT ? "lossless" : "lossy", seed);
            compared += compare_decoders(task, fidelity != EXACT);
        }
        task_free(task);
        subject_free(subject);
    }
    tap_note("both read %u of %u", compared, count);
    CHECK(compared >= count * 9 / 10);
}

static void both_read_lossless_files_exactly(void)
{
    check_pictures(EXACT, 600);
}

static void all_agree_within_1_on_lossy_files(void)
{
    check_pictures(LOSSY_8_BITS, 300);
}

/* OpenJPH must read the result too, since it is what most HT files are read with. */
static void check_transcoding(struct bytes source, const char *kind, uint32_t number)
{
    j2kcuda_transcoding transcoding = transcoding_of(source);
    transcoding.boxes = number % 2 ? J2KCUDA_BOXES_ALWAYS : J2KCUDA_BOXES_AS_SOURCE;
    transcoding.flags = number / 2 % 4;
    struct task *task = run_alone(transcoding_task(transcoding));
    if (expect_transcoded(task)) {
        keep_if_boxed(task, kind, number);
        if (!find_segment(codestream_of(source), RGN)) { /* neither reads HT with a region of interest */
            struct bytes own = own_samples(task->file);
            struct bytes other = peer_decode(PEER_OPENJPH, task->file, 0);
            CHECK(expect_same_from_openjpeg(task->file, source) > 0);
            CHECK(is_within(other, own, !info_of(source).reversible));
            bytes_free(&other);
            bytes_free(&own);
        }
    }
    task_free(task);
}

static void transcoded_fixtures_give_the_same_samples(void)
{
    for (uint32_t i = 0; i < fixture_count; i++) {
        const unsigned failures = tap_failures();
        struct bytes source = fixture_load(fixtures[i].name);
        if (fixtures[i].encoder >= OPENJPEG)
            check_transcoding(source, "fixture", i);
        if (tap_failures() > failures)
            tap_note("that was %s", fixtures[i].name);
        bytes_free(&source);
    }
}

/* OpenJPEG's rate control ends blocks on every kind of pass. */
static void transcoded_files_of_all_64_styles_give_the_same_samples(void)
{
    static const char *const orders[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
    static const char *const extras[] = {"",          "-SOP -EPH", "-t 40,33",   "-c [32,32]",
                                         "-PLT -TLM", "-I",        "-I -t 64,32"};
    uint64_t random = setting("J2KCUDA_TEST_SEED", 0);
    for (uint32_t style = 0; style < 64; style++) {
        const unsigned failures = tap_failures();
        char options[128];
        struct picture picture = {.components = style % 3 ? 1 : 3, .is_signed = style % 5 == 0};
        picture.width = random_between(&random, 40, 110);
        picture.height = 4 * random_between(&random, 10, 16); /* opj_compress refuses some other raw sizes */
        picture.depth = random_between(&random, 6, 12);
        const uint32_t ratio = random_between(&random, 2, 9);
        const uint32_t block_side = 4U << random_between(&random, 0, 4);
        (void)snprintf(options, sizeof options, "-M %u -n %u -b %u,%u -r %u,%u -p %s %s", style,
                       1 + style % 3, block_side, block_side, 3 * ratio, ratio,
                       orders[style % COUNT_OF(orders)], extras[style % COUNT_OF(extras)]);
        struct bytes source = codecs_encode(style % 4 ? OPENJPEG : OPENJPEG_JP2, &picture, options);
        if (CHECK(source.data != NULL))
            check_transcoding(source, "style", style);
        if (tap_failures() > failures)
            tap_note("that was %ux%u with %s", picture.width, picture.height, options);
        bytes_free(&source);
    }
}

/* Where the main header has its steps. */
static size_t find_steps(struct bytes file, uint32_t component)
{
    for (size_t at = find_segment(file, SIZ); bytes_get(file, at, 2) != SOT; at += segment_size(file, at))
        if (bytes_get(file, at, 2) == QCC && file.data[at + QCD_STYLE] == component)
            return at + QCD_STEPS + 1;
    return find_segment(file, QCD) + QCD_STEPS;
}

/* A mantissa may round the other way. This encoder has no step beyond the samples' whole range. */
static bool has_same_steps(struct bytes file, struct bytes other)
{
    enum {
        BANDS = 1 + 3 * J2KCUDA_DEFAULT_LEVELS,
        EXPONENT_ONE = 0x800,
        LARGEST_STEP = 0xFFF
    };
    bool same = true;
    for (uint32_t i = 0; i < 3 * BANDS; i++) {
        const int own = (int)bytes_get(file, find_steps(file, i / BANDS) + i % BANDS * 2, 2);
        const int theirs = (int)bytes_get(other, find_steps(other, i / BANDS) + i % BANDS * 2, 2);
        same &= abs(own - (theirs < EXPONENT_ONE ? LARGEST_STEP : theirs)) <= 1;
    }
    return same;
}

static void a_quality_gives_the_steps_of_openjph(void)
{
    const struct picture picture = {.width = 64, .height = 64, .components = 3, .depth = 8};
    struct subject *subject = subject_create(64, 64, 3, J2KCUDA_SAMPLE_U8, QUILTED);
    for (uint32_t quality = 10; quality <= 100; quality += 10) {
        char options[32];
        (void)snprintf(options, sizeof options, "-qfactor %u", quality);
        subject->encoding.quality = quality;
        struct bytes other = codecs_encode(OPENJPH_COLOUR, &picture, options);
        struct task *task = encoded(subject);
        if (CHECK(other.data != NULL) && expect_written(task) && !CHECK(has_same_steps(task->file, other)))
            tap_note("that was at quality %u", quality);
        task_free(task);
        bytes_free(&other);
    }
    subject_free(subject);
}

static void run_cases(void)
{
    RUN(both_read_lossless_files_exactly);
    RUN(all_agree_within_1_on_lossy_files);
    RUN(a_quality_gives_the_steps_of_openjph);
    RUN(transcoded_fixtures_give_the_same_samples);
    RUN(transcoded_files_of_all_64_styles_give_the_same_samples);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        tap_bail_out("usage: check-peers FOLDER");
    folder = argv[1];
    require_peers();
    on_each_encoder(run_cases);
    return tap_finish();
}
