/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Encodes and transcodes with each driver call, each host allocation and each kernel failing in turn. */
#include "fixtures/catalogue.h"
#include "htj2k/synthetic.h"
#include "support/sweep.h"
#include "support/tap.h"
#include "writing/verdicts.h"

#include <stdio.h>

enum {
    MOST_TASKS = 2,
    MOST_KERNELS = 64
};

/* Tasks are made beforehand, since a bound may allocate. The models are checked results from the CPU. */
struct work {
    const char *name;
    size_t count;
    struct task *tasks[MOST_TASKS], *models[MOST_TASKS];
    uint32_t threads;
};

static const struct fakecuda *fake;
static struct work works[3];

/* With no context it works on the CPU. */
static j2kcuda_status create_encoder(j2kcuda_context *context, uint32_t threads, j2kcuda_encoder **encoder,
                                     j2kcuda_error *error)
{
    const j2kcuda_encoder_options options = {.size = sizeof options,
                                             .backend = context ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU,
                                             .context = context,
                                             .threads = threads};
    const j2kcuda_status status = j2kcuda_encoder_create(&options, encoder, error);
    CHECK_EQUAL(*encoder != NULL, status == J2KCUDA_OK);
    return status;
}

/* Mapped memory is the one kind that takes no driver call to get. */
static void place_pixels(struct task *task, bool on_device)
{
    const struct bytes pixels = task->subject->pixels;
    task->encoding.host_pixels = on_device ? NULL : pixels.data;
    task->encoding.device_pixels = on_device ? fake->map_memory(0, pixels.size, 1, 0) : 0;
    if (on_device)
        memcpy((void *)(uintptr_t)task->encoding.device_pixels, pixels.data, pixels.size);
}

static j2kcuda_status create_and_write(j2kcuda_context *context, const void *data, j2kcuda_error *error)
{
    const struct work *work = data;
    j2kcuda_encoder *encoder = NULL;
    j2kcuda_status status = create_encoder(context, work->threads, &encoder, error);
    if (!encoder)
        return status;
    if (work->tasks[0]->subject)
        place_pixels(work->tasks[0], context != NULL);
    for (size_t i = 0; i < work->count; i++)
        task_set_capacity(work->tasks[i], work->models[i]->file.size);
    const struct flight flight = tasks_submit(encoder, work->tasks, work->count, NULL);
    if (flight.batch)
        (void)batch_is_done(flight.batch);
    status = tasks_finish(flight, error);
    for (size_t i = 0; i < work->count; i++) {
        const struct task *task = work->tasks[i];
        if (status == J2KCUDA_OK || task->status == J2KCUDA_OK)
            expect_same_file(task, work->models[i]);
    }
    j2kcuda_encoder_release(encoder);
    return status;
}

static j2kcuda_status create_only(j2kcuda_context *context, const void *unused, j2kcuda_error *error)
{
    j2kcuda_encoder *encoder = NULL;
    (void)unused;
    const j2kcuda_status status = create_encoder(context, 1, &encoder, error);
    j2kcuda_encoder_release(encoder);
    return status;
}

static j2kcuda_status try_backend(j2kcuda_backend kind, j2kcuda_error *error)
{
    j2kcuda_encoder *encoder = NULL;
    const j2kcuda_encoder_options options = {.size = sizeof options, .backend = kind, .threads = 1};
    const j2kcuda_status status = j2kcuda_encoder_create(&options, &encoder, error);
    if (encoder)
        CHECK_EQUAL(j2kcuda_encoder_context(encoder) != NULL, kind == J2KCUDA_BACKEND_CUDA);
    j2kcuda_encoder_release(encoder);
    return status;
}

static bool is_the_decoders[MOST_KERNELS];

static void note_launch(const char *kernel, const void *argument)
{
    (void)argument;
    for (size_t i = 0; i < MOST_KERNELS && fake->kernel_name(i); i++)
        is_the_decoders[i] |= strcmp(fake->kernel_name(i), kernel) == 0;
}

static int do_nothing(const struct fakecuda_launch *launch)
{
    (void)launch;
    return CU_OK;
}

/* The encoder's are all those that the decoder's self-check does not launch. */
static void the_self_check_depends_on_every_kernel(void)
{
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_error error;
    size_t tried = 0;
    fake->watch_launches(note_launch);
    CHECK_EQUAL(j2kcuda_decoder_create(NULL, &decoder, NULL), J2KCUDA_OK);
    j2kcuda_decoder_release(decoder);
    fake->watch_launches(NULL);
    for (size_t i = 0; fake->kernel_name(i) && CHECK(i < MOST_KERNELS); i++) {
        const struct fakecuda_twin idle = {.name = fake->kernel_name(i), .run = do_nothing};
        if (is_the_decoders[i])
            continue;
        tried++;
        sweep_update_the_driver(fake);
        fake->add_twin(&idle);
        if (!CHECK_EQUAL(try_backend(J2KCUDA_BACKEND_CUDA, &error), J2KCUDA_ERROR_UNAVAILABLE) ||
            !CHECK_CONTAINS(error.message, "self-check") ||
            !CHECK_EQUAL(try_backend(J2KCUDA_BACKEND_AUTO, &error), J2KCUDA_OK) ||
            !CHECK_CONTAINS(error.message, "self-check"))
            tap_note("that was without %s", idle.name);
        CHECK(fake->check_all_released());
        fake->reset();
    }
    CHECK(tried > 0);
}

static void a_device_is_checked_once(void)
{
    const uint64_t before = fake->calls("cuLaunchKernel");
    CHECK_EQUAL(try_backend(J2KCUDA_BACKEND_CUDA, NULL), J2KCUDA_OK);
    const uint64_t after = fake->calls("cuLaunchKernel");
    CHECK_EQUAL(try_backend(J2KCUDA_BACKEND_CUDA, NULL), J2KCUDA_OK);
    CHECK(after > before && fake->calls("cuLaunchKernel") == after);
}

static void sweep_on_the_fake(const struct test_driver *driver)
{
    const uint32_t skips = setting("J2KCUDA_TEST_FAULT_SKIPS", 0);
    fake = driver->fake;
    RUN(the_self_check_depends_on_every_kernel);
    RUN(a_device_is_checked_once);
    /* Each run takes the emulator through both self-checks, so trying every place takes minutes. */
    sweep(driver, &(struct sweep_scenario){.name = "the self-check",
                                           .run = create_only,
                                           .prepare = sweep_update_the_driver,
                                           .skips = setting("J2KCUDA_TEST_SELF_CHECK_SKIPS", 96)});
    for (const struct work *work = works; work < works + COUNT_OF(works); work++)
        sweep(driver, &(struct sweep_scenario){
                          .name = work->name, .run = create_and_write, .data = work, .skips = skips});
}

static void fail_each_allocation_on_the_cpu(struct work work, uint32_t threads, bool and_later)
{
    char name[128];
    work.threads = threads;
    (void)snprintf(name, sizeof name, "%s on %u cores", work.name, threads);
    sweep_host_allocations(&(struct sweep_scenario){.name = name, .run = create_and_write, .data = &work},
                           and_later);
}

static void add_task(struct work *work, const struct subject *subject, struct bytes file)
{
    j2kcuda_encoder *encoder = backend_encoder((j2kcuda_encoder_options){0});
    struct task **const places[] = {&work->tasks[work->count], &work->models[work->count]};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        *places[i] = subject ? encoding_task(subject, FROM_HOST) : transcoding_task(transcoding_of(file));
    const struct task *model = run_with(encoder, work->models[work->count++]);
    if (!(subject ? expect_subject(model, subject->encoding.size_limit ? UINT8_MAX : 0)
                  : expect_transcoded(model)))
        tap_bail_out("there is nothing to compare %s with", work->name);
    j2kcuda_encoder_release(encoder);
}

int main(void)
{
    struct subject *subjects[3];
    const struct synthetic image = {.width = 5, .height = 4, .depth = 8, .planes = 3};
    const struct packet two_passes = {{{2, {(uint8_t[]){0x12, 0x9A, 0x5C, 0x31}, 4}}}};
    struct bytes files[] = {synthetic_block_stream(&image, 0, false, &two_passes),
                            fixture_load("ht-one-pixel.j2c")};
    /* One thread, so that the Nth allocation is the same one in every run. */
    works[0] = (struct work){.name = "a batch encode", .threads = 1};
    works[1] = (struct work){.name = "an encode to a size", .threads = 1};
    works[2] = (struct work){.name = "a batch transcode", .threads = 1};
    backend_open(NULL, 1);
    tap_begin("the models are right");
    for (uint32_t i = 0; i < COUNT_OF(subjects); i++) {
        subjects[i] = subject_create(9, 8, 1, J2KCUDA_SAMPLE_U8, NOISE);
        subjects[i]->encoding.levels = i == 0;
        subjects[i]->encoding.container = i == 1 ? J2KCUDA_CONTAINER_JPH : J2KCUDA_CONTAINER_NONE;
        subjects[i]->encoding.flags = i == 1 ? J2KCUDA_WRITE_TLM | J2KCUDA_WRITE_PLT : 0;
        subjects[i]->encoding.size_limit = i == 2 ? 150 : 0;
        add_task(&works[i / 2], subjects[i], (struct bytes){0});
    }
    for (size_t i = 0; i < COUNT_OF(files); i++)
        add_task(&works[2], NULL, files[i]);
    tap_end();
    j2kcuda_decoder_release(backend.decoder);

    if (backend_is_wanted("fake"))
        on_fake_driver(sweep_on_the_fake);
    for (size_t i = 0; i < 4 * COUNT_OF(works); i++)
        fail_each_allocation_on_the_cpu(works[i / 4], i % 4 < 2 ? 1 : 3, i % 2);
    for (size_t i = 0; i < COUNT_OF(works); i++) {
        tasks_free(works[i].tasks, works[i].count);
        tasks_free(works[i].models, works[i].count);
        subject_free(subjects[i]);
    }
    for (size_t i = 0; i < COUNT_OF(files); i++)
        bytes_free(&files[i]);
    return tap_finish();
}
