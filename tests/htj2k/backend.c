/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/backend.h"

#include "support/host_memory.h"
#include "support/tap.h"

#include <stdlib.h>

struct backend backend;

static void (*current_body)(void);

static j2kcuda_decoder *create(j2kcuda_decoder_options options, j2kcuda_backend kind)
{
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_error error;
    options.size = sizeof options;
    options.backend = kind;
    if (!options.threads)
        options.threads = 3; /* so that work is shared out on any machine */
    if (j2kcuda_decoder_create(&options, &decoder, &error) != J2KCUDA_OK)
        tap_bail_out("no decoder: %s", error.message);
    return decoder;
}

j2kcuda_decoder *backend_decoder(j2kcuda_decoder_options options)
{
    return create(options, backend.driver ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU);
}

j2kcuda_decoder_stats backend_stats(j2kcuda_decoder *decoder)
{
    j2kcuda_decoder_stats stats;
    j2kcuda_decoder_stats_init(&stats);
    CHECK_EQUAL(j2kcuda_decoder_inspect(decoder, &stats, NULL), J2KCUDA_OK);
    return stats;
}

void backend_enter(void)
{
    CHECK_EQUAL(DRIVER_CALL(backend.driver, cuCtxPushCurrent_v2)(backend.context), CU_OK);
}

void backend_leave(const char *name, int code)
{
    void *popped = NULL;
    if (code != CU_OK)
        tap_fail("%s gave code %d", name, code);
    CHECK_EQUAL(DRIVER_CALL(backend.driver, cuCtxPopCurrent_v2)(&popped), CU_OK);
}

static void check_driver_books(void)
{
    CHECK_EQUAL(DRIVER_CALL(backend.driver, cuDevicePrimaryCtxRelease_v2)(0), CU_OK);
    CHECK_EQUAL(j2kcuda_process_abandoned().count, 0);
    if (!backend.fake)
        return;
    CHECK(backend.fake->check_all_released());
    for (int kind = 0; kind < FAKECUDA_OBJECT_KINDS; kind++)
        CHECK_EQUAL(backend.fake->books().objects[kind].reclaimed, 0);
    CHECK_EQUAL(backend.fake->calls("cuCtxSynchronize"), 0);
}

void backend_open(const struct test_driver *driver, uint32_t threads)
{
    backend = (struct backend){.driver = driver, .fake = driver ? driver->fake : NULL};
    backend.decoder = backend_decoder((j2kcuda_decoder_options){.threads = threads});
    if (driver) {
        backend.cpu_decoder = create((j2kcuda_decoder_options){.threads = threads}, J2KCUDA_BACKEND_CPU);
        CHECK_EQUAL(DRIVER_CALL(driver, cuDevicePrimaryCtxRetain)(&backend.context, 0), CU_OK);
    }
}

static void run(const struct test_driver *driver)
{
    const int64_t blocks_before = host_memory_usage().live_blocks;
    backend_open(driver, 0);
    current_body();

    tap_begin("the decoder ends healthy and leaves nothing behind");
    if (driver)
        CHECK_EQUAL(j2kcuda_context_check(j2kcuda_decoder_context(backend.decoder), NULL), J2KCUDA_OK);
    CHECK(host_memory_usage().live_blocks > blocks_before);
    j2kcuda_decoder_release(backend.decoder);
    j2kcuda_decoder_release(backend.cpu_decoder);
    CHECK_EQUAL(host_memory_usage().live_blocks, blocks_before);
    if (driver)
        check_driver_books();
    tap_end();
}

static void run_on_cpu(const void *unused)
{
    (void)unused;
    tap_set_prefix("cpu: ");
    run(NULL);
}

bool backend_is_wanted(const char *name)
{
    const char *wanted = getenv("J2KCUDA_TEST_BACKENDS");
    return !wanted || strstr(wanted, name);
}

void on_each_backend(void (*body)(void))
{
    current_body = body;
    if (backend_is_wanted("cpu"))
        tap_in_child(run_on_cpu, NULL);
    if (backend_is_wanted("fake"))
        on_fake_driver(run);
    if (backend_is_wanted("gpu"))
        on_real_gpu(run);
}

uint32_t setting(const char *name, uint32_t otherwise)
{
    const char *text = getenv(name);
    return text ? (uint32_t)strtoul(text, NULL, 10) : otherwise;
}
