/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Every wrong argument and every limit gets its status, and a message that names it. */
#include "fixtures/catalogue.h"
#include "support/host_memory.h"
#include "support/tap.h"
#include "writing/verdicts.h"

#include <math.h>

#define INVALID J2KCUDA_ERROR_INVALID_ARGUMENT

enum {
    WIDTH = 20,
    HEIGHT = 10,
    CHANNELS = 3,
    ROW = 2 * WIDTH * CHANNELS
};

static struct subject *subject;
static struct bytes file;

/* The sound task that each case spoils, and its parts. */
static struct task *task;
static j2kcuda_encoding *e;
static j2kcuda_transcoding *t;
static j2kcuda_channel channels[CHANNELS];

static void begin(bool transcodes, const char *change)
{
    tap_begin("%s is refused", change);
    task = transcodes ? transcoding_task(transcoding_of(file)) : encoding_task(subject, FROM_HOST);
    e = &task->encoding;
    t = &task->transcoding;
    memcpy(channels, subject->channels, sizeof channels);
    e->channels = channels;
}

/* The bound knows of the settings, but not of the pixels or the destination. */
static void end(j2kcuda_status status, const char *words, bool has_bound)
{
    size_t bound = 0;
    j2kcuda_error error;
    expect_failure(run_with(usual_encoder, task), status, words);
    if (CHECK_EQUAL(task->subject ? j2kcuda_encoding_bound(e, &bound, &error)
                                  : j2kcuda_transcoding_bound(t, &bound, &error),
                    has_bound ? J2KCUDA_OK : status) &&
        !has_bound)
        CHECK_CONTAINS(error.message, words);
    task_free(task);
    tap_end();
}

#define SETTING(words, ...) (begin(false, #__VA_ARGS__), (__VA_ARGS__), end(INVALID, words, false))
#define MEMORY(words, ...) (begin(false, #__VA_ARGS__), (__VA_ARGS__), end(INVALID, words, true))
#define TOO_LARGE(words, ...)                                                                                \
    (begin(false, #__VA_ARGS__), (__VA_ARGS__), end(J2KCUDA_ERROR_TOO_LARGE, words, false))
#define TRANSCODING(words, has_bound, ...)                                                                   \
    (begin(true, #__VA_ARGS__), (__VA_ARGS__), end(INVALID, words, has_bound))

static void refuse_pictures(void)
{
    SETTING("width", e->width = 0);
    SETTING("height", e->height = 0);
    SETTING("channel count", e->channel_count = 0);
    SETTING("channel count", e->channel_count = 16385, e->channels = NULL);
    SETTING("sample type", e->sample_type = J2KCUDA_SAMPLE_NATIVE);
    SETTING("sample type", e->sample_type = J2KCUDA_SAMPLE_U32);
    SETTING("sample type", e->sample_type = J2KCUDA_SAMPLE_F32);
    SETTING("origin", e->origin_x = UINT32_MAX - WIDTH + 1);
    SETTING("origin", e->origin_y = UINT32_MAX);
    SETTING("depth", channels[1].depth = 0);
    SETTING("depth", channels[2].depth = 17);
    SETTING("sample type", e->sample_type = J2KCUDA_SAMPLE_U8);
    MEMORY("beyond", channels[0].is_signed = true);
    MEMORY("beyond", e->sample_type = J2KCUDA_SAMPLE_I16);
    SETTING("float", channels[0].is_float = true);
    SETTING("step", channels[1].step_x = 256, e->layout = J2KCUDA_LAYOUT_PLANAR);
    SETTING("step", channels[1].step_y = 256, e->layout = J2KCUDA_LAYOUT_PLANAR);
    SETTING("layout", channels[1].step_x = 2);
    SETTING("layout", e->layout = (j2kcuda_layout)2);
    SETTING("pitches", e->row_pitch = ROW - 2);
    SETTING("pitches", e->row_pitch = ROW + 1);
    SETTING("pitches", e->layout = J2KCUDA_LAYOUT_PLANAR, e->plane_pitch = 2 * WIDTH - 2);
    SETTING("pitches", e->layout = J2KCUDA_LAYOUT_PLANAR, e->plane_pitch = 2 * WIDTH * HEIGHT + 1);
    TOO_LARGE("width", e->width = (1U << 30) + 1);
    TOO_LARGE("row", e->width = 1U << 30);
    TOO_LARGE("address", e->row_pitch = SIZE_MAX / 2 + 1);
    TOO_LARGE("address", e->layout = J2KCUDA_LAYOUT_PLANAR, e->plane_pitch = SIZE_MAX / 2 + 1);
}

static void refuse_addresses(void)
{
    MEMORY("pixels", e->host_pixels = NULL);
    MEMORY("pixels", e->device_pixels = 4096);
    MEMORY("pixels", e->host_pixels = subject->pixels.data + 1);
    MEMORY("destination", e->destination = NULL);
    if (!backend.driver)
        MEMORY("CPU", e->host_pixels = NULL, e->device_pixels = 4096);
}

static void refuse_coding(void)
{
    SETTING("quality", e->quality = 101);
    SETTING("step", e->step = -0.5F);
    SETTING("step", e->step = NAN);
    SETTING("step", e->step = INFINITY);
    SETTING("quality", e->quality = 50, e->step = 0.01F);
    SETTING("size limit", e->quality = 50, e->size_limit = 1000);
    SETTING("size limit", e->step = 0.01F, e->size_limit = 1000);
    SETTING("transform", e->transform = (j2kcuda_transform)3);
    SETTING("transform", e->transform = J2KCUDA_TRANSFORM_ON, e->channel_count = 2);
    SETTING("transform", e->transform = J2KCUDA_TRANSFORM_ON, channels[2].depth = 15);
    SETTING("levels", e->levels = 33);
    SETTING("block", e->block_width = 2);
    SETTING("block", e->block_height = 48);
    SETTING("block", e->block_width = 128);
    SETTING("block", e->block_width = 2048, e->block_height = 2);
    SETTING("block", e->block_width = e->block_height = 1U << 16);
    SETTING("precinct", e->precinct_width = 1);
    SETTING("precinct", e->precinct_height = 24);
    SETTING("precinct", e->precinct_width = 1U << 16);
    SETTING("tile", e->width = e->height = 256, e->tile_width = e->tile_height = 1);
}

static void refuse_layouts(void)
{
    SETTING("progression", e->progression = (j2kcuda_progression)5);
    SETTING("flags", e->flags = 1U << 4);
    SETTING("resolution", e->flags = J2KCUDA_PARTS_BY_RESOLUTION, e->progression = J2KCUDA_PROGRESSION_PCRL);
    SETTING("resolution", e->flags = J2KCUDA_PARTS_BY_RESOLUTION, e->progression = J2KCUDA_PROGRESSION_CPRL);
    SETTING("component", e->flags = J2KCUDA_PARTS_BY_COMPONENT);
    SETTING("255", e->flags = J2KCUDA_PARTS_BY_COMPONENT, e->progression = J2KCUDA_PROGRESSION_CPRL,
            e->width = e->height = 1, e->channel_count = 256, e->channels = NULL);
    SETTING("container", e->container = J2KCUDA_CONTAINER_JP2);
    SETTING("colour space", e->container = J2KCUDA_CONTAINER_JPH, e->colour_space = J2KCUDA_COLOUR_OTHER);
    SETTING("colour space", e->container = J2KCUDA_CONTAINER_JPH, e->colour_space = J2KCUDA_COLOUR_CMYK);
    SETTING("ICC profile", e->container = J2KCUDA_CONTAINER_JPH, e->colour_space = J2KCUDA_COLOUR_ICC);
    SETTING("ICC profile", e->container = J2KCUDA_CONTAINER_JPH, e->icc_profile_length = 200);
    TOO_LARGE("ICC profile", e->icc_profile = file.data, e->icc_profile_length = SIZE_MAX);
    SETTING("role", e->container = J2KCUDA_CONTAINER_JPH, channels[2].role = (j2kcuda_role)4);
}

static void refuse_transcodings(void)
{
    TRANSCODING("bytes", false, t->bytes = NULL);
    TRANSCODING("boxes", false, t->boxes = (j2kcuda_boxes)3);
    TRANSCODING("flags", false, t->flags = 1U << 4);
    TRANSCODING("progression", false, t->sets_progression = true, t->progression = (j2kcuda_progression)5);
    TRANSCODING("destination", true, t->destination = NULL);
    TRANSCODING("destination", true, t->destination = file.data + 1, t->capacity = file.size - 1);
}

/* A later release's fields could not be honoured. */
static void structs_of_no_known_release_are_refused(int difference)
{
    struct task *tasks[] = {encoding_task(subject, FROM_HOST), transcoding_task(transcoding_of(file))};
    j2kcuda_encoder_options options = {.size = difference < 0 ? 1 : sizeof options + 8};
    j2kcuda_encoder_stats stats = {.size = difference < 0 ? 1 : sizeof stats + 8};
    j2kcuda_encoder *encoder = NULL;
    size_t length = 0;
    tasks[0]->encoding.size += (size_t)difference;
    tasks[1]->transcoding.size += (size_t)difference;
    CHECK_EQUAL(j2kcuda_encoding_bound(&tasks[0]->encoding, &length, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_transcoding_bound(&tasks[1]->transcoding, &length, NULL), INVALID);
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        expect_failure(run_with(usual_encoder, tasks[i]), INVALID, "_init()");
    CHECK_EQUAL(j2kcuda_encoder_create(&options, &encoder, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_inspect(usual_encoder, &stats, NULL), INVALID);
    tasks_free(tasks, COUNT_OF(tasks));
}

static void null_arguments_are_refused(void)
{
    const j2kcuda_encoding *encoding = &subject->encoding;
    const j2kcuda_transcoding transcoding = transcoding_of(file);
    j2kcuda_batch *batch = NULL;
    size_t length = 0;
    CHECK_EQUAL(j2kcuda_encoder_create(NULL, NULL, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_inspect(usual_encoder, NULL, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoding_bound(NULL, &length, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoding_bound(encoding, NULL, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_transcoding_bound(NULL, &length, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_transcoding_bound(&transcoding, NULL, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_encode(NULL, encoding, NULL, &length, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_encode(usual_encoder, NULL, NULL, &length, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_encode(usual_encoder, encoding, NULL, NULL, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_transcode(NULL, &transcoding, &length, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_transcode(usual_encoder, NULL, &length, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_submit(usual_encoder, encoding, 1, NULL, NULL, &batch, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_submit(usual_encoder, encoding, 1, NULL, &length, NULL, NULL), INVALID);
    CHECK_EQUAL(j2kcuda_encoder_submit_transcodings(usual_encoder, NULL, 1, &length, &batch, NULL), INVALID);
    CHECK(!batch);
    j2kcuda_encoder_release(NULL);
}

static void expect_limit(j2kcuda_encoder_options options, const char *words)
{
    struct subject tiled = *subject;
    tiled.encoding.tile_width = WIDTH / 2;
    struct task *tasks[] = {encoding_task(&tiled, FROM_HOST), transcoding_task(transcoding_of(file))};
    j2kcuda_encoder *encoder = backend_encoder(options);
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        expect_failure(run_with(encoder, tasks[i]), J2KCUDA_ERROR_LIMIT, words);
    j2kcuda_encoder_release(encoder);
    tasks_free(tasks, COUNT_OF(tasks));
}

static void each_limit_and_bound_refuses_what_is_over_it(void)
{
    expect_limit((j2kcuda_encoder_options){.max_samples = WIDTH * HEIGHT * CHANNELS - 1}, "samples");
    expect_limit((j2kcuda_encoder_options){.max_components = CHANNELS - 1}, "components");
    expect_limit((j2kcuda_encoder_options){.max_tiles = 1}, "tiles");
    expect_limit((j2kcuda_encoder_options){.max_blocks = 8}, "blocks");
    expect_limit((j2kcuda_encoder_options){.max_packets = 8}, "packets");
    expect_limit((j2kcuda_encoder_options){.working_bytes = 64}, "");
    expect_limit((j2kcuda_encoder_options){.planning_bytes = 64}, "");
    if (backend.driver)
        expect_limit((j2kcuda_encoder_options){.staging_bytes = 64}, "");
}

static void a_picture_at_the_limits_is_taken(void)
{
    j2kcuda_encoder *encoder = backend_encoder((j2kcuda_encoder_options){
        .max_samples = WIDTH * HEIGHT * CHANNELS, .max_components = CHANNELS, .max_tiles = 1});
    task = run_with(encoder, encoding_task(subject, FROM_HOST));
    expect_subject(task, 0);
    task_free(task);
    j2kcuda_encoder_release(encoder);
}

/* Its pixels are not there, so it must be refused before any is read. */
static void a_vast_picture_is_refused_before_memory_is_spent(uint32_t side, uint32_t precinct)
{
    task = encoding_task(subject, FROM_HOST);
    task->encoding.width = task->encoding.height = side;
    task->encoding.precinct_width = task->encoding.precinct_height = precinct;
    host_memory_reset_peak();
    const int64_t before = host_memory_usage().live_bytes;
    (void)run_with(usual_encoder, task);
    CHECK(host_memory_usage().peak_bytes - before < 4 << 20);
    expect_failure(task, J2KCUDA_ERROR_LIMIT, "");
    task_free(task);
}

/* An illegal address would end all CUDA work in the process. */
static void device_pixels_must_lie_in_their_allocation(void)
{
    task = encoding_task(subject, FROM_DEVICE);
    task->encoding.row_pitch = 1 << 30;
    expect_failure(run_with(usual_encoder, task), INVALID, "");
    task->encoding.row_pitch = 0;
    task->encoding.device_pixels = (uintptr_t)subject->pixels.data;
    expect_failure(run_with(usual_encoder, task), INVALID, "");
    task_free(task);
}

static void run_cases(void)
{
    subject = subject_create(WIDTH, HEIGHT, CHANNELS, J2KCUDA_SAMPLE_U16, FAINT);
    file = fixture_load("classic-tiles.j2c");
    RUN(a_picture_at_the_limits_is_taken);
    refuse_pictures();
    refuse_addresses();
    refuse_coding();
    refuse_layouts();
    refuse_transcodings();
    RUN_WITH(structs_of_no_known_release_are_refused, -1);
    RUN_WITH(structs_of_no_known_release_are_refused, 8);
    RUN(null_arguments_are_refused);
    RUN(each_limit_and_bound_refuses_what_is_over_it);
    RUN_WITH(a_vast_picture_is_refused_before_memory_is_spent, 1 << 20, 0);
    RUN_WITH(a_vast_picture_is_refused_before_memory_is_spent, 40000, 2);
    if (backend.driver)
        RUN(device_pixels_must_lie_in_their_allocation);
    bytes_free(&file);
    subject_free(subject);
}

int main(void)
{
    on_each_encoder(run_cases);
    return tap_finish();
}
