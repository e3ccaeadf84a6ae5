/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A whole batch decode with each driver call, and each host allocation, failing in turn. */
#include "htj2k/boxes.h"
#include "htj2k/expect.h"
#include "support/host_memory.h"
#include "support/sweep.h"
#include "support/tap.h"

static const char *const names[] = {"ht-tiny.j2c", "classic-tiny.j2c", "ht-thin-tiles.j2c"};

static const struct fakecuda *fake;

/* Made beforehand, since measuring a request may allocate. */
static struct job *jobs[COUNT_OF(names)];

static j2kcuda_status decode_batch(j2kcuda_decoder *decoder, uint64_t device, j2kcuda_error *error)
{
    j2kcuda_request requests[COUNT_OF(names)];
    j2kcuda_status statuses[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        requests[i] = jobs[i]->request;
    if (device) {
        requests[0].host_pixels = NULL;
        requests[0].device_pixels = device;
    }
    j2kcuda_batch *batch = NULL;
    j2kcuda_status status = j2kcuda_decoder_submit(decoder, requests, COUNT_OF(names), NULL, &batch, error);
    CHECK_EQUAL(batch != NULL, status == J2KCUDA_OK);
    if (!batch)
        return status;
    (void)batch_is_done(batch);
    status = j2kcuda_batch_finish(batch, statuses, NULL, error);
    if (device)
        memcpy(jobs[0]->pixels, (const void *)(uintptr_t)device, jobs[0]->size);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        jobs[i]->status = statuses[i];
        if (status == J2KCUDA_OK || statuses[i] == J2KCUDA_OK)
            expect_fixture(jobs[i], names[i]);
    }
    return status;
}

/* With no context it decodes on the CPU. Mapped memory is the one kind that takes no driver call to get. */
static j2kcuda_status create_and_decode(j2kcuda_context *context, const void *settings, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_decoder_options options = *(const j2kcuda_decoder_options *)settings;
    options.size = sizeof options;
    options.backend = context ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU;
    options.context = context;
    j2kcuda_status status = j2kcuda_decoder_create(&options, &decoder, error);
    CHECK_EQUAL(decoder != NULL, status == J2KCUDA_OK);
    if (!decoder)
        return status;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        memset(jobs[i]->pixels, UNTOUCHED, jobs[i]->size);
    status = decode_batch(decoder, context ? fake->map_memory(0, jobs[0]->size, 1, 0) : 0, error);
    j2kcuda_decoder_release(decoder);
    return status;
}

/* The self-check is run again for a driver of another version. */
static void update_the_driver(const struct fakecuda *driver)
{
    static int updates;
    struct fakecuda_settings settings = driver->settings();
    settings.driver_version += ++updates;
    driver->configure(&settings);
}

static j2kcuda_status create_only(j2kcuda_context *context, const void *unused, j2kcuda_error *error)
{
    const j2kcuda_decoder_options options = {
        .size = sizeof options, .backend = J2KCUDA_BACKEND_CUDA, .context = context, .threads = 1};
    j2kcuda_decoder *decoder = NULL;
    (void)unused;
    const j2kcuda_status status = j2kcuda_decoder_create(&options, &decoder, error);
    j2kcuda_decoder_release(decoder);
    return status;
}

static void sweep_on_the_fake(const struct test_driver *driver)
{
    /* One thread, so that the Nth allocation is the same one in every run. */
    static const j2kcuda_decoder_options plain = {.threads = 1};
    fake = driver->fake;
    sweep(driver, &(struct sweep_scenario){
                      .name = "the self-check", .run = create_only, .prepare = update_the_driver});
    sweep(driver,
          &(struct sweep_scenario){.name = "a batch decode", .run = create_and_decode, .data = &plain});
}

static j2kcuda_status probe_and_measure(j2kcuda_context *context, const void *file, j2kcuda_error *error)
{
    j2kcuda_request request = planar_request(*(const struct bytes *)file);
    j2kcuda_info info;
    j2kcuda_shape shape;
    (void)context;
    j2kcuda_info_init(&info);
    j2kcuda_shape_init(&shape);
    request.flags = J2KCUDA_RGB;
    const j2kcuda_status status = j2kcuda_probe(request.bytes, request.length, &info, NULL, 0, error);
    return status == J2KCUDA_OK ? j2kcuda_request_measure(&request, &shape, NULL, 0, error) : status;
}

static void fail_each_allocation(const struct sweep_scenario *scenario, bool and_later)
{
    uint64_t nth = 0;
    uint64_t refused = 0;
    tap_begin("%s survives each host allocation refused%s", scenario->name,
              and_later ? ", and all after it" : "");
    do {
        j2kcuda_error error;
        const int64_t blocks = host_memory_usage().live_blocks;
        host_memory_fail(++nth, and_later);
        const j2kcuda_status status = scenario->run(NULL, scenario->data, &error);
        host_memory_stop_failing();
        refused = host_memory_usage().refused;
        if (status != J2KCUDA_OK)
            CHECK(refused && status == J2KCUDA_ERROR_HOST_NOMEM && error.status == status);
        CHECK_EQUAL(host_memory_usage().live_blocks, blocks);
    } while (refused && !tap_failures());
    if (!CHECK(nth > 1) || tap_failures())
        tap_note("that was at allocation %u", (unsigned)nth);
    tap_end();
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        jobs[i] = job_create(fixture_request(names[i]), TO_HOST);
    on_fake_driver(sweep_on_the_fake);

    struct bytes stream = fixture_load("ht-tiny.j2c");
    struct bytes palette = palette_boxes(8);
    struct bytes file =
        wrap_in_boxes(stream, "jph ", &fixture_named("ht-tiny.j2c")->picture, palette.data, palette.size);
    const struct sweep_scenario scenarios[] = {
        {.name = "probing", .run = probe_and_measure, .data = &file},
        {.name = "a batch on one core",
         .run = create_and_decode,
         .data = &(j2kcuda_decoder_options){.threads = 1}},
        {.name = "a batch on three cores",
         .run = create_and_decode,
         .data = &(j2kcuda_decoder_options){.threads = 3}},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(scenarios); i++)
        fail_each_allocation(&scenarios[i / 2], i % 2);
    bytes_free(&file);
    bytes_free(&palette);
    bytes_free(&stream);
    jobs_free(jobs, COUNT_OF(jobs));
    return tap_finish();
}
