/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Files of every kind become HT with the same samples, or are refused by name. */
#include "encoder/trial.h"
#include "fixtures/random.h"
#include "htj2k/boxes.h"
#include "htj2k/expect.h"
#include "htj2k/opened.h"
#include "htj2k/synthetic.h"
#include "htj2k/variants.h"
#include "support/host_memory.h"
#include "support/tap.h"
#include "writing/chance.h"
#include "writing/verdicts.h"

enum {
    BLOCK_WIDTH = 37, /* of the fixtures with one block */
    BLOCK_HEIGHT = 23,
    MOST_KEPT_PLANES = 30
};

/* Frees the file. */
static void expect_kept(struct bytes file)
{
    struct task *task = transcoded(file);
    expect_transcoded(task);
    task_free(task);
    bytes_free(&file);
}

/* Frees the file. */
static void expect_refused(struct bytes file, j2kcuda_status status, const char *words)
{
    struct task *task = transcoded(file);
    expect_failure(task, status, words);
    task_free(task);
    bytes_free(&file);
}

static j2kcuda_transcoding fixture_transcoding(const char *name)
{
    const j2kcuda_request request = fixture_request(name);
    return transcoding_of((struct bytes){(uint8_t *)request.bytes, request.length});
}

static void all_fixtures_go_in_one_batch(void)
{
    struct task **tasks = (struct task **)test_allocate(fixture_count * sizeof(void *));
    for (size_t i = 0; i < fixture_count; i++)
        tasks[i] = transcoding_task(fixture_transcoding(fixtures[i].name));
    CHECK_EQUAL(tasks_run(tasks, fixture_count), J2KCUDA_OK);
    for (size_t i = 0; i < fixture_count; i++) {
        if (!expect_transcoded(tasks[i])) {
            tap_note("that was %s", fixtures[i].name);
            continue;
        }
        struct job *job = read_back(tasks[i]->file, 0);
        expect_fixture(job, fixtures[i].name);
        job_free(job);
    }
    tasks_free(tasks, fixture_count);
    test_free((void *)tasks);
}

static void the_order_and_the_length_markers_are_as_asked(void)
{
    static const char *const names[] = {"classic-tiles.j2c", "classic-order-changes.j2c", "classic-pcrl.j2c",
                                        "ht-steps-3x5.j2c", "classic-packet-lengths.j2c"};
    struct task *tasks[5 * COUNT_OF(names)];
    uint64_t random = setting("J2KCUDA_TEST_SEED", 0);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        j2kcuda_transcoding transcoding = fixture_transcoding(names[i % COUNT_OF(names)]);
        transcoding.sets_progression = true;
        transcoding.progression = (j2kcuda_progression)(i / COUNT_OF(names));
        transcoding.flags = random_file_flags(&random, transcoding.progression, 3, 3);
        tasks[i] = transcoding_task(transcoding);
    }
    (void)tasks_run(tasks, COUNT_OF(tasks));
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        if (!expect_transcoded(tasks[i]))
            tap_note("that was %s in order %zu", names[i % COUNT_OF(names)], i / COUNT_OF(names));
    tasks_free(tasks, COUNT_OF(tasks));
}

/* Of a fixture with one tile-part in layer order. They end where a cut file first has all of them. */
static struct bytes first_layers(const char *name, uint32_t layers)
{
    j2kcuda_request request = fixture_request(name);
    size_t too_short = 0;
    size_t enough = request.length;
    request.layers = layers;
    while (too_short + 1 < enough) {
        request.length = (too_short + enough) / 2;
        struct job *job = decode_on_cpu(request);
        *(job->status == J2KCUDA_OK ? &enough : &too_short) = request.length;
        job_free(job);
    }
    struct bytes stream = bytes_copy(request.bytes, enough);
    const size_t part = find_segment(stream, SOT);
    bytes_put(stream, part + SOT_LENGTH, 4, enough - part);
    bytes_append_number(&stream, 2, EOC);
    set_field(stream, COD, COD_LAYERS, 2, layers);
    return stream;
}

static void sound_files_pass_the_strict_checks(void)
{
    static const char *const names[] = {"classic-predictable.j2c", "classic-predictable-bypass.j2c",
                                        "classic-segment-marks.j2c", "classic-all-styles.j2c"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        j2kcuda_transcoding transcoding = fixture_transcoding(names[i]);
        transcoding.is_strict = true;
        struct task *task = run_alone(transcoding_task(transcoding));
        expect_transcoded(task);
        task_free(task);
    }
}

static void blocks_of_every_style_may_end_with_any_layer(void)
{
    static const char *const names[] = {"classic-bypass.j2c",       "classic-reset.j2c",
                                        "classic-terminate.j2c",    "classic-causal.j2c",
                                        "classic-predictable.j2c",  "classic-predictable-bypass.j2c",
                                        "classic-all-styles.j2c",   "classic-segment-marks.j2c",
                                        "classic-styles-64x64.j2c", "classic-lossy-rgb.j2c"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct bytes whole = fixture_load(names[i]);
        for (uint32_t layers = 1; layers < info_of(whole).layers; layers++)
            expect_kept(first_layers(names[i], layers));
        bytes_free(&whole);
    }
}

/* A decoder can stop after any pass of a codeword. */
static void a_block_may_end_on_any_pass(bool irreversible)
{
    uint32_t missing = 0;
    struct bytes file = fixture_load("classic-one-block.j2c");
    struct packet packet = {{only_block(file, &missing)}};
    const struct synthetic image = {.width = BLOCK_WIDTH,
                                    .height = BLOCK_HEIGHT,
                                    .depth = 12,
                                    .planes = missing + (packet.pieces[0].passes + 2) / 3,
                                    .irreversible = irreversible};
    for (; packet.pieces[0].passes > 0 && !tap_failures(); packet.pieces[0].passes--)
        expect_kept(synthetic_block_stream(&image, missing, false, &packet));
    bytes_free(&packet.pieces[0].data);
    bytes_free(&file);
}

static void append_packets(struct bytes *packets, struct bytes stream)
{
    const size_t part = find_segment(stream, SOT);
    const size_t body = tile_part_body(stream, part);
    bytes_append(packets, stream.data + body, tile_part_end(stream, part) - body);
    bytes_free(&stream);
}

static bool holds(struct bytes file, struct bytes part)
{
    return part.data && memmem(file.data, file.size, part.data, part.size) != NULL;
}

static void a_mixed_stream_keeps_its_ht_block_and_recodes_the_other(void)
{
    struct synthetic image = {
        .width = BLOCK_WIDTH, .height = BLOCK_HEIGHT, .depth = 12, .planes = 11, .style = STYLE_MIXED};
    struct bytes files[] = {fixture_load("classic-one-block.j2c"), fixture_load("ht-one-block.j2c")};
    uint32_t missing = 0;
    struct packet classic = {{only_block(files[0], &missing)}};
    struct packet ht = {{only_block(files[1], &missing)}};
    struct bytes packets = {0};
    const uint32_t classic_planes = (classic.pieces[0].passes + 2) / 3;
    classic.pieces[0].passes -= 2;
    append_packets(&packets, synthetic_block_stream(&image, image.planes - classic_planes, false, &classic));
    append_packets(&packets, synthetic_block_stream(&image, image.planes - 1, true, &ht));
    image.components = 2;
    struct bytes stream = synthetic_stream(&image, packets.data, packets.size);
    struct task *task = transcoded(stream);
    if (expect_transcoded(task))
        CHECK(holds(task->file, ht.pieces[0].data));
    task_free(task);
    struct bytes spent[] = {stream, packets, files[0], files[1], classic.pieces[0].data, ht.pieces[0].data};
    for (size_t i = 0; i < COUNT_OF(spent); i++)
        bytes_free(&spent[i]);
}

static void ht_blocks_keep_their_bytes_whatever_layers_they_came_in(void)
{
    uint32_t missing = 0;
    uint8_t refinement[320] = {0}; /* no new significant samples, then bits read backwards */
    memset(refinement + 160, 0x55, 160);
    struct bytes file = fixture_load("ht-one-block.j2c");
    struct bytes cleanup = only_block(file, &missing).data;
    const struct packet ways[][2] = {
        {{{{.passes = 3}}}, {{{1, cleanup}}}},                /* after placeholders */
        {{{{1, cleanup}}}, {{{.passes = 2}, {1, cleanup}}}},  /* in place of an earlier set */
        {{{{1, cleanup}}}, {{{.passes = 2}, {.passes = 1}}}}, /* before an empty set */
        {{{{1, cleanup}, {1, {refinement, 160}}}}, {{{1, {refinement + 160, 160}}}}}};
    const struct synthetic image = {.width = BLOCK_WIDTH,
                                    .height = BLOCK_HEIGHT,
                                    .depth = 12,
                                    .planes = missing + 2,
                                    .layers = 2,
                                    .style = STYLE_HT};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct bytes stream = synthetic_block_stream(&image, missing, true, ways[i]);
        struct task *task = transcoded(stream);
        if (!expect_transcoded(task) || !CHECK(holds(task->file, cleanup)))
            tap_note("that was way %zu", i);
        task_free(task);
        bytes_free(&stream);
    }
    bytes_free(&cleanup);
    bytes_free(&file);
}

/* A Part 1 file, with blocks that end on each kind of pass and often a region of interest. */
static void make_ordinary(struct trial *trial)
{
    uint64_t random = trial->seed;
    struct recipe *recipe = &trial->recipe;
    trial->picture.depth = random_between(&random, 1, 12);
    trial->picture.later_depth = 0;
    recipe->wavelet = recipe->wavelet.is_reversible ? wavelet_5_3 : wavelet_9_7;
    recipe->split_count = 0;
    recipe->splits_only_first = false;
    recipe->is_classic = !one_in(&random, 6);
    recipe->step_exponent = trial->picture.depth + 2;
    recipe->roi_planes = one_in(&random, 3) ? random_between(&random, 18, MOST_KEPT_PLANES) : 0;
    recipe->dropped_planes = random_between(&random, 0, trial->picture.depth - 1);
    encoding_free(&trial->encoding);
    trial->encoding = encode(&trial->picture, recipe);
}

static void check_trial(uint32_t seed)
{
    const bool is_ordinary = seed % 3 != 0;
    struct trial trial = make_trial(seed);
    if (is_ordinary)
        make_ordinary(&trial);
    struct task *task = transcoded(trial.encoding.stream);
    if (!is_ordinary && trial.recipe.is_classic && task->status != J2KCUDA_OK)
        expect_failure(task, J2KCUDA_ERROR_UNSUPPORTED, "bit planes");
    else
        expect_transcoded(task);
    task_free(task);
    encoding_free(&trial.encoding);
}

static void random_recipes_keep_their_samples(void)
{
    const uint32_t first = setting("J2KCUDA_TEST_SEED", 0);
    const uint32_t count = setting("J2KCUDA_TEST_TRIALS", backend.fake ? 15 : 60);
    for (uint32_t seed = first; seed < first + count && !tap_failures(); seed++) {
        check_trial(seed);
        if (tap_failures())
            tap_note("that was seed %u", seed);
    }
}

/* OpenJPH does not read the derived style. */
static void derived_steps_are_written_out(void)
{
    enum {
        DERIVED = 1,
        EXPOUNDED = 2,
        STYLE_BITS = 31
    };
    struct bytes stream = fixture_load("classic-lossy-rgb.j2c");
    remove_segment(&stream, QCD);
    add_to_main_header(&stream, QCD, (uint8_t[]){2 << 5 | DERIVED, 16 << 3 | 2, 188}, 3);
    struct task *task = transcoded(stream);
    if (expect_transcoded(task))
        CHECK_EQUAL(task->file.data[find_segment(task->file, QCD) + QCD_STYLE] & STYLE_BITS, EXPOUNDED);
    task_free(task);
    bytes_free(&stream);
}

static void try_variant(const char *name, const char *description, void (*edit)(struct bytes *))
{
    tap_begin("%s: %s", name, description);
    struct bytes stream = fixture_load(name);
    remove_segment(&stream, TLM);
    edit(&stream);
    if (info_of(stream).has_more_codestreams)
        expect_refused(stream, J2KCUDA_ERROR_UNSUPPORTED, "codestream");
    else
        expect_kept(stream);
    tap_end();
}

static void comments_are_kept(void)
{
    static const char *const notes[] = {"\x01\x01main", "\x01\x01tile", "\x01\x01last part",
                                        "\x01\x01trailer"};
    struct bytes stream = fixture_load("classic-tiles.j2c");
    struct bytes segments[COUNT_OF(notes)];
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        segments[i] = make_segment(COM, notes[i], strlen(notes[i]));
        segments[i].data[4] = 0; /* text, in Latin script */
    }
    bytes_splice(&stream, find_segment(stream, SOT), 0, segments[0].data, segments[0].size);
    add_to_tile_header(&stream, find_segment(stream, SOT), COM, segments[1].data + 4, segments[1].size - 4);
    add_to_tile_header(&stream, last_tile_part(stream), COM, segments[2].data + 4, segments[2].size - 4);
    bytes_splice(&stream, stream.size - 2, 0, segments[3].data, segments[3].size);
    struct task *task = transcoded(stream);
    const bool is_written = expect_transcoded(task);
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (is_written && !holds(task->file, segments[i]))
            tap_fail("the comment \"%s\" is lost", notes[i] + 2);
        bytes_free(&segments[i]);
    }
    task_free(task);
    bytes_free(&stream);
}

static struct task *transcoded_with_boxes(struct bytes file, j2kcuda_boxes boxes, j2kcuda_container container)
{
    j2kcuda_transcoding transcoding = transcoding_of(file);
    transcoding.boxes = boxes;
    struct task *task = run_alone(transcoding_task(transcoding));
    if (expect_transcoded(task))
        CHECK_EQUAL(info_of(task->file).container, container);
    return task;
}

static void every_box_is_kept_in_its_place(void)
{
    enum {
        FIRST_BOXES = 32 /* the signature and the file type */
    };
    struct bytes stream = fixture_load("classic-blocks-4x4.j2c");
    struct bytes inner = palette_boxes(8);
    append_box(&inner, "res ", LITERAL("\0\0\0\22resc\0\1\0\1\0\1\0\1\3\3"));
    struct bytes file = wrap_in_boxes(stream, "jp2 ", &fixture_named("classic-blocks-4x4.j2c")->picture,
                                      inner.data, inner.size);
    struct bytes extras = {0};
    append_box(&extras, "uuid",
               LITERAL("\xB1\x4B\xF8\xBD\x08\x3D\x4B\x43\xA5\xAE\x8C\xD7\xD5\xA6\xCE\x03II*"));
    append_box(&extras, "xml ", LITERAL("<place>\xFF\x4F\xFF\x51</place>"));
    append_box(&extras, "own ", NULL, 0);
    bytes_splice(&file, file.size - stream.size - 8, 0, extras.data, extras.size);
    const size_t before = file.size - stream.size - 8 - FIRST_BOXES;
    bytes_append(&file, extras.data, extras.size);

    struct task *task = transcoded_with_boxes(file, J2KCUDA_BOXES_AS_SOURCE, J2KCUDA_CONTAINER_JPH);
    struct task *same = transcoded_with_boxes(file, J2KCUDA_BOXES_ALWAYS, J2KCUDA_CONTAINER_JPH);
    struct task *bare = transcoded_with_boxes(file, J2KCUDA_BOXES_NEVER, J2KCUDA_CONTAINER_NONE);
    if (expect_same_file(task, same) && expect_written(bare)) {
        const struct bytes kept = codestream_of(task->file);
        CHECK(holds((struct bytes){task->file.data, (size_t)(kept.data - task->file.data)},
                    (struct bytes){file.data + FIRST_BOXES, before}));
        CHECK(kept.size == bare->file.size && holds(kept, bare->file));
        CHECK(kept.data + kept.size + extras.size == task->file.data + task->file.size &&
              memcmp(kept.data + kept.size, extras.data, extras.size) == 0);
    }
    tasks_free((struct task *[]){task, same, bare}, 3);
    struct bytes spent[] = {stream, inner, file, extras};
    for (size_t i = 0; i < COUNT_OF(spent); i++)
        bytes_free(&spent[i]);
}

static void a_bare_codestream_gets_boxes_only_on_request(const char *name)
{
    struct bytes file = fixture_load(name);
    struct task *bare = transcoded_with_boxes(file, J2KCUDA_BOXES_AS_SOURCE, J2KCUDA_CONTAINER_NONE);
    struct task *boxed = transcoded_with_boxes(file, J2KCUDA_BOXES_ALWAYS, J2KCUDA_CONTAINER_JPH);
    if (expect_written(boxed) && expect_written(bare)) {
        CHECK(holds(boxed->file, bare->file));
        CHECK_EQUAL(info_of(boxed->file).colour_model, info_of(file).colour_model);
    }
    tasks_free((struct task *[]){bare, boxed}, 2);
    bytes_free(&file);
}

/* Only the end marker may be missing. */
static void a_file_cut_anywhere_is_refused(const char *name)
{
    const j2kcuda_transcoding whole = fixture_transcoding(name);
    for (size_t length = 1; length < whole.length - 2 && !tap_failures(); length += backend.driver ? 97 : 7) {
        struct bytes cut = bytes_copy(whole.bytes, length);
        struct task *task = transcoded(cut);
        if (!expect_failure(
                task, task->status == J2KCUDA_ERROR_CORRUPT ? task->status : J2KCUDA_ERROR_TRUNCATED, ""))
            tap_note("that was at %zu bytes", length);
        task_free(task);
        bytes_free(&cut);
    }
}

/* Damage that the decoder cannot notice makes another sound file. */
static void a_damaged_file_is_refused_or_keeps_its_samples(void)
{
    static const char *const names[] = {"classic-tiny.j2c", "classic-all-styles.j2c", "classic-roi.j2c",
                                        "classic-lossy-tiles.j2c", "ht-tiny.j2c"};
    uint64_t random = setting("J2KCUDA_TEST_SEED", 0);
    const uint32_t count = setting("J2KCUDA_TEST_VARIANTS", backend.fake ? 20 : 150);
    uint32_t refused = 0;
    for (uint32_t i = 0; i < count && !tap_failures(); i++) {
        struct bytes file = fixture_load(names[i % COUNT_OF(names)]);
        const uint32_t first = (uint32_t)find_segment(file, SOT);
        const uint32_t at = random_between(&random, first, i % 2 ? first + 60 : (uint32_t)file.size - 1);
        file.data[at] ^= (uint8_t)random_between(&random, 1, UINT8_MAX);
        struct task *task = transcoded(file);
        refused += task->status != J2KCUDA_OK;
        if (task->status == J2KCUDA_OK)
            expect_transcoded(task);
        else if (task->status == J2KCUDA_ERROR_TRUNCATED || task->status == J2KCUDA_ERROR_UNSUPPORTED)
            expect_failure(task, task->status, "");
        else
            expect_failure(task, J2KCUDA_ERROR_CORRUPT, "");
        if (tap_failures())
            tap_note("that was byte %u of %s, as %u", at, names[i % COUNT_OF(names)], file.data[at]);
        task_free(task);
        bytes_free(&file);
    }
    CHECK(refused > 0 && refused < count);
}

/* A new file would hide the damage for good, since HT has no such checks. */
static void damage_that_only_a_blocks_own_checks_show_is_refused_if_strict(const char *name,
                                                                           const char *words)
{
    struct bytes file = fixture_load(name);
    file.data[file.size - 60] ^= 0x10;
    struct job *lenient = decode_on_cpu(planar_request(file));
    struct job *strict = read_back(file, 0);
    if (expect_status(lenient, J2KCUDA_OK) && expect_status(strict, J2KCUDA_ERROR_CORRUPT)) {
        struct task *task = transcoded(file);
        expect_transcoded(task);
        task_free(task);
        j2kcuda_transcoding checked = transcoding_of(file);
        checked.is_strict = true;
        task = run_alone(transcoding_task(checked));
        expect_failure(task, J2KCUDA_ERROR_CORRUPT, words);
        task_free(task);
    }
    jobs_free((struct job *[]){lenient, strict}, 2);
    bytes_free(&file);
}

static void a_wrong_sop_counter_is_refused_if_strict(void)
{
    struct bytes file = fixture_load("classic-tiny.j2c");
    j2kcuda_transcoding checked = transcoding_of(file);
    uint8_t *sop = memmem(file.data, file.size, "\xFF\x91\x00\x04", 4);
    checked.is_strict = true;
    if (CHECK(sop != NULL)) {
        sop[5]++;
        struct task *tasks[] = {transcoded(file), run_alone(transcoding_task(checked))};
        expect_transcoded(tasks[0]);
        expect_failure(tasks[1], J2KCUDA_ERROR_CORRUPT, "SOP");
        tasks_free(tasks, COUNT_OF(tasks));
    }
    bytes_free(&file);
}

static void a_second_codestream_is_refused_and_not_dropped(void)
{
    struct bytes stream = fixture_load("classic-tiny.j2c");
    struct bytes twice = bytes_copy(stream.data, stream.size);
    struct bytes file =
        wrap_in_boxes(stream, "jp2 ", &fixture_named("classic-tiny.j2c")->picture, LITERAL(GREY_BOX));
    bytes_append(&twice, stream.data, stream.size);
    append_box(&file, "jp2c", stream.data, stream.size);
    expect_refused(twice, J2KCUDA_ERROR_UNSUPPORTED, "codestream");
    expect_refused(file, J2KCUDA_ERROR_UNSUPPORTED, "codestream");
    bytes_free(&stream);
}

static void a_cut_box_after_the_codestream_is_refused(void)
{
    struct bytes file = fixture_load("classic-rgb.jp2");
    append_box(&file, "xml ", LITERAL("<place>here</place>"));
    bytes_splice(&file, file.size - 5, 5, NULL, 0);
    expect_refused(file, J2KCUDA_ERROR_TRUNCATED, "box");
}

static void a_box_that_points_into_the_codestream_is_refused(void)
{
    struct bytes file = fixture_load("classic-rgb.jp2");
    append_box(&file, "cidx", LITERAL("offsets"));
    task_free(transcoded_with_boxes(file, J2KCUDA_BOXES_NEVER, J2KCUDA_CONTAINER_NONE));
    expect_refused(file, J2KCUDA_ERROR_UNSUPPORTED, "cidx");
}

static void a_cinema_frame_keeps_its_colours(void)
{
    enum {
        CINEMA_2K = 3
    };
    const struct synthetic image = {.width = 8, .height = 8, .depth = 12, .planes = 13, .components = 3};
    struct bytes file = synthetic_stream(&image, NULL, image.components);
    set_field(file, SIZ, SIZ_PROFILE, 2, CINEMA_2K);
    for (size_t c = 0; c < image.components; c++)
        set_field(file, SIZ, SIZ_DEPTH + 3 * c, 1, image.depth - 1);
    struct task *task = transcoded(file);
    if (expect_transcoded(task))
        CHECK_EQUAL(info_of(task->file).colour_model, J2KCUDA_MODEL_CINEMA_XYZ);
    task->transcoding.boxes = J2KCUDA_BOXES_ALWAYS;
    task_set_capacity(task, 2 * task_capacity(task));
    if (expect_transcoded(run_alone(task))) {
        CHECK_EQUAL(info_of(task->file).container, J2KCUDA_CONTAINER_JPH);
        CHECK_EQUAL(info_of(task->file).colour_model, J2KCUDA_MODEL_CINEMA_XYZ);
    }
    task_free(task);
    bytes_free(&file);
}

/* A region of interest raises the planes of every block. */
static void classic_blocks_of_too_many_planes_are_refused(void)
{
    struct bytes file = fixture_load("classic-tiny.j2c");
    add_to_main_header(&file, RGN, (uint8_t[]){0, 0, MOST_KEPT_PLANES}, 3);
    expect_refused(file, J2KCUDA_ERROR_UNSUPPORTED, "bit planes");
}

static void bytes_do_not_depend_on_the_memory_bounds(void)
{
    static const char *const names[] = {"classic-many-blocks.j2c", "ht-precincts.j2c", "classic-tiles.j2c",
                                        "classic-lossy-rgb.j2c"};
    const j2kcuda_encoder_options options = {
        .threads = 2, .working_bytes = 256 << 10, .staging_bytes = 128 << 10};
    j2kcuda_encoder *encoder = backend_encoder(options);
    struct task *tasks[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        tasks[i] = transcoding_task(fixture_transcoding(names[i]));
    (void)tasks_run_with(encoder, tasks, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct task *model = run_with(cpu_encoder, transcoding_task(fixture_transcoding(names[i])));
        expect_same_file(tasks[i], model);
        task_free(model);
    }
    const j2kcuda_encoder_stats stats = encoder_stats(encoder);
    CHECK(stats.peak_working_bytes <= options.working_bytes &&
          stats.peak_staging_bytes <= options.staging_bytes);
    tasks_free(tasks, COUNT_OF(names));
    j2kcuda_encoder_release(encoder);
}

static void what_is_not_jpeg_2000_is_refused(void)
{
    expect_refused(bytes_copy(LITERAL("\x89PNG\r\n\x1A\n and more than a signature")), J2KCUDA_ERROR_CORRUPT,
                   "JPEG 2000");
}

static void run_cases(void)
{
    RUN(all_fixtures_go_in_one_batch);
    RUN(the_order_and_the_length_markers_are_as_asked);
    RUN(sound_files_pass_the_strict_checks);
    RUN(blocks_of_every_style_may_end_with_any_layer);
    RUN_WITH(a_block_may_end_on_any_pass, false);
    RUN_WITH(a_block_may_end_on_any_pass, true);
    RUN(a_mixed_stream_keeps_its_ht_block_and_recodes_the_other);
    RUN(ht_blocks_keep_their_bytes_whatever_layers_they_came_in);
    RUN(random_recipes_keep_their_samples);
    RUN(bytes_do_not_depend_on_the_memory_bounds);
    RUN(a_damaged_file_is_refused_or_keeps_its_samples);
    RUN_WITH(damage_that_only_a_blocks_own_checks_show_is_refused_if_strict, "classic-segment-marks.j2c",
             "segmentation");
    RUN_WITH(damage_that_only_a_blocks_own_checks_show_is_refused_if_strict, "classic-predictable.j2c",
             "terminat");
    RUN_WITH(a_file_cut_anywhere_is_refused, "classic-tiny.j2c");
    if (backend.fake) /* the rest differ only in the host's work */
        return;
    try_variants(try_variant);
    try_faults_of_writers(try_variant);
    RUN(derived_steps_are_written_out);
    RUN(comments_are_kept);
    RUN(every_box_is_kept_in_its_place);
    RUN_WITH(a_bare_codestream_gets_boxes_only_on_request, "classic-grey.j2c");
    RUN_WITH(a_bare_codestream_gets_boxes_only_on_request, "classic-rgba.j2c");
    RUN_WITH(a_bare_codestream_gets_boxes_only_on_request, "ht-420.j2c");
    RUN_WITH(a_file_cut_anywhere_is_refused, "classic-rgb.jp2");
    RUN_WITH(a_file_cut_anywhere_is_refused, "classic-layers.j2c");
    RUN_WITH(a_file_cut_anywhere_is_refused, "ht-tiny.j2c");
    RUN(a_wrong_sop_counter_is_refused_if_strict);
    RUN(a_second_codestream_is_refused_and_not_dropped);
    RUN(a_cut_box_after_the_codestream_is_refused);
    RUN(a_box_that_points_into_the_codestream_is_refused);
    RUN(a_cinema_frame_keeps_its_colours);
    RUN(classic_blocks_of_too_many_planes_are_refused);
    RUN(what_is_not_jpeg_2000_is_refused);
}

int main(void)
{
    on_each_encoder(run_cases);
    return tap_finish();
}
