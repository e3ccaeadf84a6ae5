/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Whole batch decodes with each driver call, and each host allocation, failing in turn. */
#include "htj2k/boxes.h"
#include "htj2k/opened.h"
#include "htj2k/pinned.h"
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

/* With no context it decodes on the CPU. */
static j2kcuda_status create_decoder(j2kcuda_context *context, const void *settings,
                                     j2kcuda_decoder **decoder, j2kcuda_error *error)
{
    j2kcuda_decoder_options options = *(const j2kcuda_decoder_options *)settings;
    options.size = sizeof options;
    options.backend = context ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU;
    options.context = context;
    const j2kcuda_status status = j2kcuda_decoder_create(&options, decoder, error);
    CHECK_EQUAL(*decoder != NULL, status == J2KCUDA_OK);
    return status;
}

/* Mapped memory is the one kind that takes no driver call to get. */
static j2kcuda_status create_and_decode(j2kcuda_context *context, const void *settings, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_status status = create_decoder(context, settings, &decoder, error);
    if (!decoder)
        return status;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        memset(jobs[i]->pixels, UNTOUCHED, jobs[i]->size);
    status = decode_batch(decoder, context ? fake->map_memory(0, jobs[0]->size, 1, 0) : 0, error);
    j2kcuda_decoder_release(decoder);
    return status;
}

/* Of the first fixture, whose job receives the pixels from wherever the request has them. */
static j2kcuda_status decode_first(j2kcuda_decoder *decoder, const j2kcuda_request *request,
                                   j2kcuda_error *error)
{
    memset(request->host_pixels, UNTOUCHED, jobs[0]->size);
    jobs[0]->status = j2kcuda_decoder_decode(decoder, request, NULL, error);
    memmove(jobs[0]->pixels, request->host_pixels, jobs[0]->size);
    if (jobs[0]->status == J2KCUDA_OK)
        expect_fixture(jobs[0], names[0]);
    return jobs[0]->status;
}

static j2kcuda_status decode_in_pinned_memory(j2kcuda_context *context, const void *settings,
                                              j2kcuda_error *error)
{
    j2kcuda_request request = jobs[0]->request;
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_pinned *block = NULL;
    j2kcuda_status status = create_decoder(context, settings, &decoder, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pinned_checkout(context, request.capacity + request.length, &block, error);
    if (status == J2KCUDA_OK) {
        uint8_t *pixels = request.host_pixels = j2kcuda_pinned_data(block);
        memcpy(pixels + request.capacity, request.bytes, request.length);
        request = of_kept_bytes(request, (struct bytes){pixels + request.capacity, request.length});
        status = decode_first(decoder, &request, error);
    }
    if (status == J2KCUDA_OK && fake->books().faults_fired == 0)
        CHECK(backend_stats(decoder).fetched_bytes > 0 && backend_stats(decoder).delivered_bytes > 0);
    j2kcuda_pinned_release(block);
    j2kcuda_decoder_release(decoder);
    return status;
}

/* The first image has two tiles and the second has one, and they take different ways. */
static j2kcuda_status load_and_decode(j2kcuda_decoder *decoder, j2kcuda_error *error)
{
    j2kcuda_image *images[2] = {NULL, NULL};
    j2kcuda_status status = J2KCUDA_OK;
    for (size_t i = 0; i < COUNT_OF(images) && status == J2KCUDA_OK; i++) {
        const j2kcuda_image_options options = {
            .size = sizeof options, .bytes = jobs[i]->request.bytes, .length = jobs[i]->request.length};
        status = j2kcuda_image_open(&options, &images[i], error);
    }
    if (status == J2KCUDA_OK)
        status = j2kcuda_decoder_make_resident(decoder, images, COUNT_OF(images), NULL, error);
    const j2kcuda_request request = of_image(jobs[0]->request, images[0]);
    if (status == J2KCUDA_OK)
        status = decode_first(decoder, &request, error);
    for (size_t i = 0; i < COUNT_OF(images); i++)
        j2kcuda_image_release(images[i]);
    return status;
}

static j2kcuda_status decode_resident(j2kcuda_context *context, const void *settings, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_status status = create_decoder(context, settings, &decoder, error);
    if (!decoder)
        return status;
    status = load_and_decode(decoder, error);
    CHECK_EQUAL(backend_stats(decoder).resident_bytes, 0);
    if (status == J2KCUDA_OK)
        status = j2kcuda_decoder_make_resident(decoder, NULL, 0, NULL, error);
    if (status == J2KCUDA_OK)
        CHECK_EQUAL(backend_stats(decoder).allocated_resident_bytes, 0);
    j2kcuda_decoder_release(decoder);
    return status;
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
    sweep(driver, &(struct sweep_scenario){.name = "the self-check",
                                           .run = create_only,
                                           .prepare = sweep_update_the_driver,
                                           .skips = setting("J2KCUDA_TEST_FAULT_SKIPS", 0)});
    sweep(driver,
          &(struct sweep_scenario){.name = "a batch decode", .run = create_and_decode, .data = &plain});
    sweep(driver, &(struct sweep_scenario){
                      .name = "a decode in pinned memory", .run = decode_in_pinned_memory, .data = &plain});
    sweep(driver,
          &(struct sweep_scenario){.name = "a resident decode", .run = decode_resident, .data = &plain});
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

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        jobs[i] = job_create(fixture_request(names[i]), TO_HOST);
    if (backend_is_wanted("fake"))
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
        {.name = "a resident decode on three cores",
         .run = decode_resident,
         .data = &(j2kcuda_decoder_options){.threads = 3}},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(scenarios); i++)
        sweep_host_allocations(&scenarios[i / 2], i % 2);
    bytes_free(&file);
    bytes_free(&palette);
    bytes_free(&stream);
    jobs_free(jobs, COUNT_OF(jobs));
    return tap_finish();
}
