/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "writing/task.h"

#include "support/host_memory.h"
#include "support/tap.h"

enum {
    GUARD = 67, /* odd, since a destination need not be aligned */
    TOKEN_CAPACITY = 4096,
    LARGEST_CAPACITY = 1 << 30
};

j2kcuda_encoder *usual_encoder, *cpu_encoder;

static void (*current_body)(void);

static j2kcuda_encoder *create(j2kcuda_encoder_options options, j2kcuda_backend kind)
{
    j2kcuda_encoder *encoder = NULL;
    j2kcuda_error error;
    options.size = sizeof options;
    options.backend = kind;
    if (!options.threads)
        options.threads = 3; /* so that work is shared out on any machine */
    if (j2kcuda_encoder_create(&options, &encoder, &error) != J2KCUDA_OK)
        tap_bail_out("no encoder: %s", error.message);
    return encoder;
}

j2kcuda_encoder *backend_encoder(j2kcuda_encoder_options options)
{
    return create(options, backend.driver ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU);
}

j2kcuda_encoder_stats encoder_stats(j2kcuda_encoder *encoder)
{
    j2kcuda_encoder_stats stats;
    j2kcuda_encoder_stats_init(&stats);
    CHECK_EQUAL(j2kcuda_encoder_inspect(encoder, &stats, NULL), J2KCUDA_OK);
    return stats;
}

static void run_with_encoders(void)
{
    const j2kcuda_encoder_options defaults = {0};
    usual_encoder = backend_encoder(defaults);
    cpu_encoder = backend.driver ? create(defaults, J2KCUDA_BACKEND_CPU) : usual_encoder;
    current_body();
    if (backend.driver)
        j2kcuda_encoder_release(cpu_encoder);
    j2kcuda_encoder_release(usual_encoder);
}

void on_each_encoder(void (*body)(void))
{
    current_body = body;
    on_each_backend(run_with_encoders);
}

void task_set_capacity(struct task *task, size_t capacity)
{
    bytes_free(&task->block);
    task->block = bytes_copy(NULL, GUARD + capacity + GUARD);
    memset(task->block.data, UNTOUCHED, GUARD);
    memset(task->block.data + GUARD + capacity, UNTOUCHED, GUARD);
    task->file = (struct bytes){task->block.data + GUARD, 0};
    task->encoding.destination = task->transcoding.destination = task->file.data;
    task->encoding.capacity = task->transcoding.capacity = capacity;
}

size_t task_capacity(const struct task *task)
{
    return task->block.size - 2 * GUARD;
}

static struct task *create_task(struct task model, size_t capacity)
{
    struct task *task = test_allocate(sizeof *task);
    *task = model;
    task->status = J2KCUDA_ERROR_INTERNAL;
    task_set_capacity(task, capacity <= LARGEST_CAPACITY ? capacity : LARGEST_CAPACITY);
    return task;
}

/* The pixels end with their allocation, and start at no more than the alignment that they need. */
static void move_to_device(struct task *task)
{
    const struct bytes pixels = task->subject->pixels;
    const size_t offset = task->subject->seed % 4 * subject_sample_size(task->subject);
    CUDA(cuMemAlloc_v2, &task->device_block, offset + pixels.size);
    CUDA(cuMemcpyHtoDAsync_v2, task->device_block + offset, pixels.data, pixels.size, NULL);
    CUDA(cuStreamSynchronize, NULL);
    task->encoding.host_pixels = NULL;
    task->encoding.device_pixels = task->device_block + offset;
}

struct task *encoding_task(const struct subject *subject, enum origin origin)
{
    size_t bound = 0;
    const bool has_bound = j2kcuda_encoding_bound(&subject->encoding, &bound, NULL) == J2KCUDA_OK;
    struct task *task = create_task((struct task){.subject = subject, .encoding = subject->encoding},
                                    has_bound ? bound : TOKEN_CAPACITY);
    if (origin == FROM_DEVICE && backend.driver)
        move_to_device(task);
    return task;
}

struct task *transcoding_task(j2kcuda_transcoding transcoding)
{
    size_t bound = transcoding.capacity;
    const bool has_bound = bound || j2kcuda_transcoding_bound(&transcoding, &bound, NULL) == J2KCUDA_OK;
    return create_task((struct task){.transcoding = transcoding}, has_bound ? bound : TOKEN_CAPACITY);
}

j2kcuda_transcoding transcoding_of(struct bytes file)
{
    j2kcuda_transcoding transcoding;
    j2kcuda_transcoding_init(&transcoding, file.data, file.size);
    return transcoding;
}

void task_free(struct task *task)
{
    if (task->device_block)
        CUDA(cuMemFree_v2, task->device_block);
    bytes_free(&task->block);
    test_free(task);
}

void tasks_free(struct task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        task_free(tasks[i]);
}

static void collect(const struct task *task)
{
    check_untouched(task->block.data, GUARD, "of the guard before the destination");
    check_untouched(task->file.data + task_capacity(task), GUARD, "after the destination");
    if (task->status == J2KCUDA_OK)
        CHECK(task->file.size > 0 && task->file.size <= task_capacity(task));
    else if (task->status != J2KCUDA_ERROR_OUTPUT_TOO_SMALL)
        CHECK_EQUAL(task->file.size, 0);
}

struct flight tasks_submit(j2kcuda_encoder *encoder, struct task *const *tasks, size_t count, void *stream)
{
    struct flight flight = {.tasks = tasks, .lengths = test_allocate(count * sizeof(size_t)), .count = count};
    j2kcuda_encoding *encodings = test_allocate(count * sizeof *encodings);
    j2kcuda_transcoding *transcodings = test_allocate(count * sizeof *transcodings);
    j2kcuda_error error;
    for (size_t i = 0; i < count; i++) {
        encodings[i] = tasks[i]->encoding;
        transcodings[i] = tasks[i]->transcoding;
        flight.lengths[i] = SIZE_MAX;
    }
    const j2kcuda_status status =
        count == 0 || tasks[0]->subject
            ? j2kcuda_encoder_submit(encoder, encodings, count, stream, flight.lengths, &flight.batch, &error)
            : j2kcuda_encoder_submit_transcodings(encoder, transcodings, count, flight.lengths, &flight.batch,
                                                  &error);
    CHECK_EQUAL(flight.batch != NULL, status == J2KCUDA_OK);
    for (size_t i = 0; i < count && !flight.batch; i++) {
        tasks[i]->status = status;
        tasks[i]->error = error;
    }
    test_free(transcodings);
    test_free(encodings);
    return flight;
}

j2kcuda_status tasks_finish(struct flight flight, j2kcuda_error *error)
{
    j2kcuda_status *statuses = test_allocate(flight.count * sizeof *statuses);
    j2kcuda_error *errors = test_allocate(flight.count * sizeof *errors);
    j2kcuda_status status = flight.count ? flight.tasks[0]->status : J2KCUDA_ERROR_INTERNAL;
    if (flight.batch)
        status = j2kcuda_batch_finish(flight.batch, statuses, errors, error);
    else if (error && flight.count)
        *error = flight.tasks[0]->error;
    for (size_t i = 0; i < flight.count && flight.batch; i++) {
        flight.tasks[i]->status = statuses[i];
        flight.tasks[i]->error = errors[i];
        flight.tasks[i]->file.size = flight.lengths[i];
        collect(flight.tasks[i]);
    }
    test_free(errors);
    test_free(statuses);
    test_free(flight.lengths);
    return status;
}

void tasks_discard(struct flight flight)
{
    j2kcuda_batch_discard(flight.batch);
    test_free(flight.lengths);
}

j2kcuda_status tasks_run_with(j2kcuda_encoder *encoder, struct task *const *tasks, size_t count)
{
    return tasks_finish(tasks_submit(encoder, tasks, count, NULL), NULL);
}

struct task *run_with(j2kcuda_encoder *encoder, struct task *task)
{
    task->file.size = SIZE_MAX;
    task->status =
        task->subject
            ? j2kcuda_encoder_encode(encoder, &task->encoding, NULL, &task->file.size, &task->error)
            : j2kcuda_encoder_transcode(encoder, &task->transcoding, &task->file.size, &task->error);
    collect(task);
    return task;
}

static const char *message_of(const struct task *task)
{
    return task->status == J2KCUDA_OK ? "" : task->error.message;
}

bool expect_written(const struct task *task)
{
    if (task->status != J2KCUDA_OK)
        tap_fail("the status is %s (%s)", j2kcuda_status_name(task->status), message_of(task));
    return task->status == J2KCUDA_OK;
}

bool expect_same_file(const struct task *task, const struct task *other)
{
    return expect_written(task) && expect_written(other) && CHECK_EQUAL(task->file.size, other->file.size) &&
           CHECK(memcmp(task->file.data, other->file.data, task->file.size) == 0);
}

static void compare_with_cpu(const struct task *task, size_t index)
{
    if (!backend.driver)
        return;
    const struct task model = {
        .subject = task->subject, .encoding = task->encoding, .transcoding = task->transcoding};
    struct task *twin = create_task(model, task_capacity(task));
    if (task->device_block) {
        twin->encoding.host_pixels = task->subject->pixels.data;
        twin->encoding.device_pixels = 0;
    }
    if (run_with(cpu_encoder, twin)->status != task->status || twin->file.size != task->file.size)
        tap_fail("image %zu: the GPU says %s (%s) and %zu bytes, the CPU %s (%s) and %zu", index,
                 j2kcuda_status_name(task->status), message_of(task), task->file.size,
                 j2kcuda_status_name(twin->status), message_of(twin), twin->file.size);
    else if (task->status == J2KCUDA_OK && !expect_same_file(task, twin))
        tap_fail("image %zu: the GPU's bytes differ from the CPU's", index);
    task_free(twin);
}

j2kcuda_status tasks_run(struct task *const *tasks, size_t count)
{
    const j2kcuda_status status = tasks_run_with(usual_encoder, tasks, count);
    for (size_t i = 0; i < count; i++)
        compare_with_cpu(tasks[i], i);
    return status;
}

struct task *run_alone(struct task *task)
{
    compare_with_cpu(run_with(usual_encoder, task), 0);
    return task;
}

struct task *encoded(const struct subject *subject)
{
    return run_alone(encoding_task(subject, FROM_DEVICE));
}

struct task *transcoded(struct bytes file)
{
    return run_alone(transcoding_task(transcoding_of(file)));
}
