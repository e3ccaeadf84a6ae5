/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Batches of pictures and of files: bad neighbours, the caller's stream, lifetimes, threads and forks. */
#include "htj2k/expect.h"
#include "support/host_memory.h"
#include "support/tap.h"
#include "writing/verdicts.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KINDS = 4,
    THREADS = 3
};

static const char *const names[KINDS] = {"classic-tiny.j2c", "classic-lossy-tiles.j2c", "ht-tiny.j2c",
                                         "classic-roi.j2c"};
static struct subject *subjects[KINDS];
static struct bytes files[KINDS];

/* What the CPU makes of each alone: the pictures, then the files. */
static struct task *models[2][KINDS];

static struct task *make_task(bool transcodes, size_t index)
{
    return transcodes ? transcoding_task(transcoding_of(files[index % KINDS]))
                      : encoding_task(subjects[index % KINDS], index % 3 ? FROM_DEVICE : FROM_HOST);
}

static void make_tasks(bool transcodes, struct task **tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tasks[i] = make_task(transcodes, i);
}

/* Frees them. */
static void expect_models(struct task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect_same_file(tasks[i], models[!tasks[i]->subject][i % KINDS]);
    tasks_free(tasks, count);
}

static void the_models_are_right(void)
{
    for (uint32_t i = 0; i < KINDS; i++) {
        subjects[i] = subject_create(19 + 5 * i, 22 - 3 * i, 1 + i % 3,
                                     i % 2 ? J2KCUDA_SAMPLE_I16 : J2KCUDA_SAMPLE_U8, QUILTED);
        subjects[i]->encoding.levels = 2;
        subjects[i]->encoding.step = i == 2 ? 0.0002F : 0;
        subjects[i]->encoding.tile_width = i == 3 ? 20 : 0;
        files[i] = fixture_load(names[i]);
        models[false][i] = run_with(cpu_encoder, encoding_task(subjects[i], FROM_HOST));
        models[true][i] = run_with(cpu_encoder, make_task(true, i));
        expect_subject(models[false][i], i == 2);
        expect_transcoded(models[true][i]);
    }
}

static void an_empty_batch_succeeds(void)
{
    j2kcuda_batch *batch = NULL;
    CHECK_EQUAL(tasks_run(NULL, 0), J2KCUDA_OK);
    REQUIRE(j2kcuda_encoder_submit_transcodings(usual_encoder, NULL, 0, NULL, &batch, NULL) == J2KCUDA_OK);
    CHECK_EQUAL(j2kcuda_batch_finish(batch, NULL, NULL, NULL), J2KCUDA_OK);
}

static void a_destination_that_is_too_small_is_told_the_length(bool transcodes)
{
    struct task *tasks[5 * KINDS];
    make_tasks(transcodes, tasks, COUNT_OF(tasks));
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        const size_t length = models[transcodes][i % KINDS]->file.size;
        task_set_capacity(tasks[i], (size_t[]){length, length - 1, length / 2, 1, 0}[i / KINDS]);
    }
    CHECK_EQUAL(tasks_run(tasks, COUNT_OF(tasks)), J2KCUDA_ERROR_OUTPUT_TOO_SMALL);
    for (size_t i = KINDS; i < COUNT_OF(tasks); i++) {
        expect_failure(tasks[i], J2KCUDA_ERROR_OUTPUT_TOO_SMALL, "");
        CHECK_EQUAL(tasks[i]->file.size, models[transcodes][i % KINDS]->file.size);
        task_free(tasks[i]);
    }
    expect_models(tasks, KINDS);
}

/* The first or last sample of a channel is one past an end of its range, and all others are within it. */
static struct subject *subject_beyond_its_depth(uint32_t variety)
{
    static const j2kcuda_sample_type types[] = {J2KCUDA_SAMPLE_U8, J2KCUDA_SAMPLE_I16, J2KCUDA_SAMPLE_U16,
                                                J2KCUDA_SAMPLE_I8};
    struct subject *subject = subject_create(23, 9, 4, types[variety % COUNT_OF(types)], SPECKLED);
    const int32_t range = 1 << 7;
    const bool is_signed = subject->channels[0].is_signed && variety < 8;
    const bool is_below = subject->channels[0].is_signed && variety / 4 % 2 == 0;
    const int32_t lowest = is_signed ? -range / 2 : 0;
    for (uint32_t c = 0; c < 4; c++)
        subject->channels[c] =
            (j2kcuda_channel){.depth = 7, .step_x = 1, .step_y = 1, .is_signed = is_signed};
    subject->encoding.channels = subject->channels;
    subject->encoding.levels = variety % 3;
    subject->encoding.quality = variety % 5 == 1 ? 10 : 0;
    subject->encoding.size_limit = variety % 5 == 3 ? 400 : 0;
    subject_paint(subject);
    const int16_t value = (int16_t)(is_below ? lowest - 1 : lowest + range);
    uint8_t *sample =
        subject->pixels.data + subject_offset(subject, variety / 3, variety % 2 * 22, variety % 2 * 8);
    if (subject_sample_size(subject) == 1)
        *sample = (uint8_t)value;
    else
        memcpy(sample, &value, sizeof value);
    return subject;
}

static void a_sample_beyond_its_depth_fails_its_image_alone(void)
{
    struct subject *bad[12];
    struct task *tasks[2 * COUNT_OF(bad)];
    for (uint32_t i = 0; i < COUNT_OF(bad); i++) {
        bad[i] = subject_beyond_its_depth(i);
        tasks[2 * i] = make_task(false, i);
        tasks[2 * i + 1] = encoding_task(bad[i], i % 3 ? FROM_DEVICE : FROM_HOST);
    }
    CHECK_EQUAL(tasks_run(tasks, COUNT_OF(tasks)), J2KCUDA_ERROR_INVALID_ARGUMENT);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        expect_same_file(tasks[2 * i], models[false][i % KINDS]);
        if (!expect_failure(tasks[2 * i + 1], J2KCUDA_ERROR_INVALID_ARGUMENT, "depth"))
            subject_describe(bad[i]);
        subject_free(bad[i]);
    }
    tasks_free(tasks, COUNT_OF(tasks));
}

static void each_file_has_its_own_status(void)
{
    struct task *tasks[2 * KINDS];
    make_tasks(true, tasks, COUNT_OF(tasks));
    tasks[1]->transcoding.length /= 2;
    tasks[3]->transcoding.bytes++;
    tasks[3]->transcoding.length--;
    tasks[4]->transcoding.boxes = (j2kcuda_boxes)9;
    tasks[6]->transcoding.size--;
    CHECK_EQUAL(tasks_run_with(usual_encoder, tasks, COUNT_OF(tasks)), J2KCUDA_ERROR_TRUNCATED);
    expect_failure(tasks[1], J2KCUDA_ERROR_TRUNCATED, "");
    expect_failure(tasks[3], J2KCUDA_ERROR_CORRUPT, "");
    expect_failure(tasks[4], J2KCUDA_ERROR_INVALID_ARGUMENT, "boxes");
    expect_failure(tasks[6], J2KCUDA_ERROR_INVALID_ARGUMENT, "_init()");
    for (size_t i = 0; i < KINDS; i++) {
        const size_t good = (size_t[]){0, 5, 2, 7}[i];
        expect_same_file(tasks[good], models[true][i]);
    }
    tasks_free(tasks, COUNT_OF(tasks));
}

static void batches_in_flight_finish_in_any_order_and_outlive_their_encoder(void)
{
    enum {
        BATCHES = 11
    };
    j2kcuda_encoder *encoder = backend_encoder((j2kcuda_encoder_options){0});
    struct task *tasks[BATCHES][2];
    struct flight flights[BATCHES];
    for (size_t i = 0; i < BATCHES; i++) {
        make_tasks(i % 2, tasks[i], 2);
        flights[i] = tasks_submit(encoder, tasks[i], 2, NULL);
    }
    CHECK_EQUAL(encoder_stats(encoder).images, 2 * BATCHES);
    j2kcuda_encoder_release(encoder);
    for (size_t turn = 0; turn < BATCHES; turn++) {
        const size_t i = (7 * turn + 4) % BATCHES;
        CHECK_EQUAL(tasks_finish(flights[i], NULL), J2KCUDA_OK);
        expect_models(tasks[i], 2);
    }
}

static void spoil(struct bytes *bytes)
{
    memset(bytes->data, 0x5A, bytes->size);
    bytes_free(bytes);
}

static void the_input_may_be_freed_once_submitted(bool transcodes)
{
    struct task *task = make_task(transcodes, 0);
    struct bytes input = transcodes ? files[0] : subjects[0]->pixels;
    struct bytes channels = bytes_copy(subjects[0]->channels, sizeof(j2kcuda_channel));
    input = bytes_copy(input.data, input.size);
    task->encoding.host_pixels = task->transcoding.bytes = input.data;
    task->encoding.channels = (const void *)channels.data;
    const struct flight flight = tasks_submit(usual_encoder, &task, 1, NULL);
    spoil(&input);
    spoil(&channels);
    while (flight.batch && !batch_is_done(flight.batch))
        continue;
    (void)tasks_finish(flight, NULL);
    expect_models(&task, 1);
}

static void a_discarded_batch_lets_go_of_its_pixels_and_destinations(bool transcodes)
{
    struct task *tasks[KINDS];
    make_tasks(transcodes, tasks, KINDS);
    tasks_discard(tasks_submit(usual_encoder, tasks, KINDS, NULL));
    if (backend.fake)
        CHECK_EQUAL(backend.fake->books().unfinished, 0);
    tasks_free(tasks, KINDS);
    make_tasks(transcodes, tasks, KINDS);
    (void)tasks_run_with(usual_encoder, tasks, KINDS);
    expect_models(tasks, KINDS);
}

static void *submit_and_finish(void *transcodes)
{
    for (int round = 0; round < (backend.fake ? 2 : 10); round++) {
        struct task *tasks[KINDS];
        make_tasks(transcodes, tasks, KINDS);
        (void)tasks_run_with(usual_encoder, tasks, KINDS);
        expect_models(tasks, KINDS);
    }
    return NULL;
}

static void threads_share_an_encoder(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, submit_and_finish, i % 2 ? threads : NULL) != 0)
            tap_bail_out("cannot start a thread");
    for (size_t i = 0; i < THREADS; i++)
        (void)pthread_join(threads[i], NULL);
}

struct crowd {
    j2kcuda_encoder *encoder;
    struct subject *subject;
};

static void *encode_in_crowd(void *shared)
{
    const struct crowd *crowd = shared;
    for (int round = 0; round < 20; round++) {
        struct task *task = run_with(crowd->encoder, encoding_task(crowd->subject, FROM_HOST));
        CHECK_EQUAL(task->status, J2KCUDA_OK);
        task_free(task);
    }
    return NULL;
}

/* The bound is the least with which the picture succeeds alone, within a half. */
static void other_threads_do_not_use_up_a_files_planning_memory(void)
{
    struct crowd crowd = {NULL, subject_create(64, 64, 1, J2KCUDA_SAMPLE_U8, NOISE)};
    pthread_t threads[THREADS];
    crowd.subject->encoding.tile_width = crowd.subject->encoding.tile_height = 8;
    for (uint64_t bytes = 1 << 16; !crowd.encoder; bytes += bytes / 2) {
        j2kcuda_encoder *encoder = backend_encoder((j2kcuda_encoder_options){.planning_bytes = bytes});
        struct task *task = run_with(encoder, encoding_task(crowd.subject, FROM_HOST));
        if (task->status == J2KCUDA_ERROR_LIMIT)
            j2kcuda_encoder_release(encoder);
        else
            crowd.encoder = encoder;
        task_free(task);
    }
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, encode_in_crowd, &crowd) != 0)
            tap_bail_out("cannot start a thread");
    for (size_t i = 0; i < THREADS; i++)
        (void)pthread_join(threads[i], NULL);
    j2kcuda_encoder_release(crowd.encoder);
    subject_free(crowd.subject);
}

static void a_picture_over_the_bounds_is_told_what_it_takes(void)
{
    struct subject *subject = subject_create(700, 400, 1, J2KCUDA_SAMPLE_U8, CONSTANT);
    j2kcuda_encoder *small = backend_encoder((j2kcuda_encoder_options){.working_bytes = 1 << 18});
    struct task *task = run_with(small, encoding_task(subject, FROM_HOST));
    if (expect_failure(task, J2KCUDA_ERROR_LIMIT, "raise those bounds")) {
        const uint64_t bytes = 2 * task->error.requested;
        j2kcuda_encoder *large =
            backend_encoder((j2kcuda_encoder_options){.working_bytes = bytes, .staging_bytes = bytes});
        expect_written(run_with(large, task));
        j2kcuda_encoder_release(large);
    }
    task_free(task);
    j2kcuda_encoder_release(small);
    subject_free(subject);
}

/* It skips the exit handlers, which are not meant for a copy of a process that has threads. */
static _Noreturn void use_in_a_child(struct task *const *tasks)
{
    j2kcuda_encoder_stats stats;
    j2kcuda_encoder_stats_init(&stats);
    const bool is_refused = run_with(usual_encoder, tasks[0])->status == J2KCUDA_ERROR_UNAVAILABLE &&
                            run_with(usual_encoder, tasks[1])->status == J2KCUDA_ERROR_UNAVAILABLE &&
                            j2kcuda_encoder_inspect(usual_encoder, &stats, NULL) == J2KCUDA_ERROR_UNAVAILABLE;
    j2kcuda_encoder_release(usual_encoder);
    _exit(is_refused && !tap_failures() ? 0 : 1);
}

static void a_forked_child_is_refused_and_the_parent_goes_on(void)
{
    struct task *tasks[] = {make_task(false, 0), make_task(true, 0)};
    int status = -1;
    const pid_t child = fork();
    if (child == 0)
        use_in_a_child(tasks);
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        expect_models((struct task *[]){run_with(usual_encoder, tasks[i])}, 1);
}

static void launches_do_not_grow_with_the_images(bool transcodes)
{
    struct task *tasks[60];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = make_task(transcodes, 0);
    const uint64_t before = encoder_stats(usual_encoder).launches;
    CHECK_EQUAL(tasks_run_with(usual_encoder, tasks, COUNT_OF(tasks)), J2KCUDA_OK);
    const uint64_t launches = encoder_stats(usual_encoder).launches - before;
    CHECK(launches > 0 && launches < COUNT_OF(tasks));
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        expect_models(&tasks[i], 1);
}

/* The stream brings the pixels and then spoils them, with no wait on either side of the batch. */
static void expect_ordered_on(void *stream, const struct subject *subject)
{
    struct task *model = run_with(cpu_encoder, encoding_task(subject, FROM_HOST));
    struct task *task = encoding_task(subject, FROM_DEVICE);
    const uint64_t device = task->encoding.device_pixels;
    const size_t size = subject->pixels.size;
    void *pinned = NULL;
    CUDA(cuMemHostAlloc, &pinned, size, 0);
    memcpy(pinned, subject->pixels.data, size);
    CUDA(cuMemsetD8Async, device, 1, size, stream);
    CUDA(cuStreamSynchronize, stream);
    CUDA(cuMemcpyHtoDAsync_v2, device, pinned, size, stream);
    const struct flight flight = tasks_submit(usual_encoder, &task, 1, stream);
    CUDA(cuMemsetD8Async, device, 2, size, stream);
    CUDA(cuStreamSynchronize, stream);
    (void)tasks_finish(flight, NULL);
    expect_same_file(task, model);
    CUDA(cuMemFreeHost, pinned);
    tasks_free((struct task *[]){task, model}, 2);
}

static void pixels_are_read_in_the_order_of_the_stream_that_the_caller_names(void)
{
    void *stream = NULL;
    struct subject limited = *subjects[0];
    limited.encoding.size_limit = 300;
    CUDA(cuStreamCreate, &stream, CU_NON_BLOCKING);
    expect_ordered_on(stream, subjects[3]);
    expect_ordered_on(stream, &limited);
    expect_ordered_on(NULL, subjects[0]);
    expect_ordered_on((void *)CU_PER_THREAD_STREAM, subjects[0]);
    CUDA(cuStreamDestroy_v2, stream);
}

static void a_capturing_stream_is_refused_and_unharmed(void)
{
    void *stream = NULL;
    void *graph = NULL;
    struct task *task = encoding_task(subjects[0], FROM_DEVICE);
    CUDA(cuStreamCreate, &stream, CU_NON_BLOCKING);
    CUDA(cuStreamBeginCapture_v2, stream, CU_CAPTURE_GLOBAL);
    CHECK_EQUAL(tasks_finish(tasks_submit(usual_encoder, &task, 1, stream), NULL), J2KCUDA_ERROR_UNSUPPORTED);
    CUDA(cuStreamEndCapture, stream, &graph);
    CUDA(cuGraphDestroy, graph);
    CUDA(cuStreamDestroy_v2, stream);
    task_free(task);
}

/* Its coefficients take eight times what its pixels do, and its file next to nothing. */
static void only_finished_bytes_come_down(void)
{
    struct subject *subject = subject_create(256, 256, 1, J2KCUDA_SAMPLE_U8, SPARSE);
    subject->encoding.levels = 0;
    struct task *task = encoding_task(subject, FROM_DEVICE);
    const uint64_t before = backend.fake->books().downloaded_bytes;
    expect_subject(run_with(usual_encoder, task), 0);
    CHECK(backend.fake->books().downloaded_bytes - before < subject->pixels.size / 4);
    task_free(task);
    subject_free(subject);
}

static void run_cases_of_both_kinds(bool transcodes)
{
    RUN_WITH(a_destination_that_is_too_small_is_told_the_length, transcodes);
    RUN_WITH(the_input_may_be_freed_once_submitted, transcodes);
    RUN_WITH(a_discarded_batch_lets_go_of_its_pixels_and_destinations, transcodes);
    if (backend.driver)
        RUN_WITH(launches_do_not_grow_with_the_images, transcodes);
}

static void run_cases(void)
{
    RUN(the_models_are_right);
    RUN(an_empty_batch_succeeds);
    run_cases_of_both_kinds(false);
    run_cases_of_both_kinds(true);
    RUN(a_sample_beyond_its_depth_fails_its_image_alone);
    RUN(each_file_has_its_own_status);
    RUN(batches_in_flight_finish_in_any_order_and_outlive_their_encoder);
    RUN(threads_share_an_encoder);
    RUN(a_forked_child_is_refused_and_the_parent_goes_on);
    if (!backend.fake) { /* the emulator would take seconds, and adds nothing */
        RUN(other_threads_do_not_use_up_a_files_planning_memory);
        RUN(a_picture_over_the_bounds_is_told_what_it_takes);
    }
    if (backend.driver) {
        RUN(pixels_are_read_in_the_order_of_the_stream_that_the_caller_names);
        RUN(a_capturing_stream_is_refused_and_unharmed);
    }
    if (backend.fake)
        RUN(only_finished_bytes_come_down);
    for (size_t i = 0; i < KINDS; i++) {
        tasks_free((struct task *[]){models[false][i], models[true][i]}, 2);
        subject_free(subjects[i]);
        bytes_free(&files[i]);
    }
}

int main(void)
{
    on_each_encoder(run_cases);
    return tap_finish();
}
