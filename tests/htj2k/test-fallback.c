/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Every reason for which a GPU counts as none: the automatic backend then takes the CPU, and says why. */
#include "htj2k/expect.h"
#include "support/tap.h"

#include <stdlib.h>

enum {
    ILLEGAL_ADDRESS = 700
};

static const struct fakecuda *fake;
static j2kcuda_error error;

static j2kcuda_status try_cuda(void)
{
    j2kcuda_decoder *decoder = NULL;
    const j2kcuda_decoder_options options = {.size = sizeof options, .backend = J2KCUDA_BACKEND_CUDA};
    const j2kcuda_status status = j2kcuda_decoder_create(&options, &decoder, &error);
    CHECK_EQUAL(decoder != NULL, status == J2KCUDA_OK);
    j2kcuda_decoder_release(decoder);
    return status;
}

static void expect_the_cpu(const char *words)
{
    j2kcuda_decoder *decoder = NULL;
    REQUIRE(j2kcuda_decoder_create(NULL, &decoder, &error) == J2KCUDA_OK);
    CHECK(!j2kcuda_decoder_context(decoder));
    CHECK_CONTAINS(error.message, words);
    struct job *job = decode_with(decoder, fixture_request("ht-tiny.j2c"), TO_HOST);
    expect_fixture(job, "ht-tiny.j2c");
    job_free(job);
    j2kcuda_decoder_release(decoder);
}

static void expect_fallback(const char *words)
{
    CHECK_EQUAL(try_cuda(), J2KCUDA_ERROR_UNAVAILABLE);
    expect_the_cpu(words);
}

static void expect_fallback_for(const char *call, int code, const char *words)
{
    fake->inject((struct fakecuda_fault){.call = call, .code = code, .repeat = true});
    expect_fallback(words);
    CHECK_EQUAL(error.driver_code, code);
    CHECK(fake->check_all_released());
    fake->reset();
}

static void choose_without_a_driver(const void *unused)
{
    (void)unused;
    (void)setenv("J2KCUDA_DRIVER", "/nonexistent/libcuda.so.1", 1);
    expect_fallback("nonexistent");
}

static void a_driver_that_does_not_start_counts_as_none(void)
{
    static const int codes[] = {101, 304, 500, 999};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        expect_fallback_for("cuInit", codes[i], "cuInit failed");
}

/* A driver that loads lazily refuses only when asked for a function. */
static void a_driver_that_refuses_the_kernels_counts_as_none(void)
{
    static const int codes[] = {200, 209, 218, 221, 222, 223};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        expect_fallback_for("cuModuleLoadDataEx", codes[i], "cannot run the kernels");
        expect_fallback_for("cuModuleGetFunction", codes[i], "cannot run the kernels");
    }
}

static void a_gpu_that_is_too_old_counts_as_none(void)
{
    fake->set_device_attribute(J2KCUDA_CU_DEVICE_COMPUTE_MAJOR, 7);
    expect_fallback("compute capability 7.0");
    fake->reset();
}

/* A verdict holds for one version of the driver. */
static void install_driver(int version)
{
    struct fakecuda_settings settings = fake->settings();
    settings.driver_version = version;
    fake->configure(&settings);
}

static void one_wrong_bit_fails_the_self_check_for_good(void)
{
    enum {
        PIXELS = 2 /* they come down after the statuses */
    };
    j2kcuda_device_info gpu;
    REQUIRE(j2kcuda_device_describe(NULL, 0, &gpu, &error) == J2KCUDA_OK);
    fake->corrupt_download(PIXELS);
    CHECK_EQUAL(try_cuda(), J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_CONTAINS(error.message, gpu.name);
    CHECK_CONTAINS(error.message, "CUDA 13.0 driver");
    expect_the_cpu("wrong pixels");
    CHECK(fake->check_all_released());
}

static int do_nothing(const struct fakecuda_launch *launch)
{
    (void)launch;
    return CU_OK;
}

/* The kernels after it would run on junk. A GPU survives that to report it, but the emulator does not. */
static int leave_no_jobs(const struct fakecuda_launch *launch)
{
    (void)launch;
    return ILLEGAL_ADDRESS;
}

static void the_self_check_depends_on_every_kernel(void)
{
    CHECK(fake->kernel_name(0) != NULL);
    for (size_t i = 0; fake->kernel_name(i); i++) {
        const bool makes_jobs = strcmp(fake->kernel_name(i), "j2kcuda_expand_grids") == 0;
        const struct fakecuda_twin idle = {.name = fake->kernel_name(i),
                                           .run = makes_jobs ? leave_no_jobs : do_nothing};
        if (strstr(idle.name, "analyse") || strstr(idle.name, "encode")) /* see writing/test-faults.c */
            continue;
        install_driver(13001 + (int)i);
        fake->add_twin(&idle);
        if (!CHECK_EQUAL(try_cuda(), J2KCUDA_ERROR_UNAVAILABLE) ||
            !CHECK_CONTAINS(error.message, "self-check"))
            tap_note("that was without %s", idle.name);
        CHECK(fake->check_all_released());
        fake->reset();
    }
}

static uint64_t launches_to_create(uint32_t ordinal)
{
    j2kcuda_decoder *decoder = NULL;
    const j2kcuda_decoder_options options = {.size = sizeof options,
                                             .backend = J2KCUDA_BACKEND_CUDA,
                                             .ordinal = ordinal,
                                             .max_samples = 1,
                                             .working_bytes = 1};
    const uint64_t before = fake->calls("cuLaunchKernel");
    CHECK_EQUAL(j2kcuda_decoder_create(&options, &decoder, &error), J2KCUDA_OK);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(stats.images == 0 && stats.launches == 0 && stats.peak_staging_bytes == 0);
    j2kcuda_decoder_release(decoder);
    return fake->calls("cuLaunchKernel") - before;
}

static void each_device_is_checked_once_whatever_the_limits(void)
{
    struct fakecuda_settings settings = fake->settings();
    settings.device_count = 2;
    settings.driver_version = 14000;
    fake->configure(&settings);
    CHECK(launches_to_create(0) > 0);
    CHECK(launches_to_create(1) > 0);
    CHECK_EQUAL(launches_to_create(0) + launches_to_create(1), 0);
}

static void a_budget_too_small_for_the_self_check_leaves_it_to_a_later_decoder(void)
{
    j2kcuda_context_options small;
    j2kcuda_decoder_options options = {.size = sizeof options, .backend = J2KCUDA_BACKEND_CUDA};
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_context_options_init(&small);
    small.host_cap = 16384;
    install_driver(15000);
    REQUIRE(j2kcuda_context_create(&small, &options.context, &error) == J2KCUDA_OK);
    CHECK_EQUAL(j2kcuda_decoder_create(&options, &decoder, &error), J2KCUDA_OK);
    j2kcuda_decoder_release(decoder);
    j2kcuda_context_release(options.context);
    CHECK(launches_to_create(0) > 0);
}

static void choose_in_a_child(const void *unused)
{
    (void)unused;
    expect_fallback("spawn");
}

static void a_child_forked_after_cuda_was_used_is_told_to_spawn(void)
{
    tap_in_child(choose_in_a_child, NULL);
}

static void on_the_fake(const struct test_driver *driver)
{
    fake = driver->fake;
    RUN(a_driver_that_does_not_start_counts_as_none);
    RUN(a_driver_that_refuses_the_kernels_counts_as_none);
    RUN(a_gpu_that_is_too_old_counts_as_none);
    RUN(one_wrong_bit_fails_the_self_check_for_good);
    RUN(the_self_check_depends_on_every_kernel);
    RUN(each_device_is_checked_once_whatever_the_limits);
    RUN(a_budget_too_small_for_the_self_check_leaves_it_to_a_later_decoder);
    RUN(a_child_forked_after_cuda_was_used_is_told_to_spawn);
}

int main(void)
{
    tap_begin("with no driver, only the automatic choice falls back to the CPU, and it says why");
    tap_in_child(choose_without_a_driver, NULL);
    tap_end();
    on_fake_driver(on_the_fake);
    return tap_finish();
}
