/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The kernel and module caches. */
#include "runtime/rig.h"

static j2kcuda_status try_load(j2kcuda_kernel_source source)
{
    const j2kcuda_kernel *kernel = NULL;
    if (fake)
        mark_calls();
    const j2kcuda_status status = j2kcuda_kernel_load(context, &source, &kernel, &error);
    CHECK_EQUAL(kernel != NULL, status == J2KCUDA_OK);
    return status;
}

static void *load_addition(void *unused)
{
    load_kernel("add_to_words");
    return unused;
}

static void a_source_must_be_complete_and_terminated(void)
{
    const j2kcuda_kernel_source good = kernel_source("linger");
    const j2kcuda_kernel_source bad[] = {{NULL, good.image, good.image_size, good.entry},
                                         {"", good.image, good.image_size, good.entry},
                                         {"test", NULL, good.image_size, good.entry},
                                         {"test", good.image, 0, good.entry},
                                         {"test", good.image, good.image_size - 1, good.entry},
                                         {"test", good.image, good.image_size, ""},
                                         {"test", good.image, good.image_size, NULL}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        FAILS(try_load(bad[i]), INVALID_ARGUMENT);
}

static void a_refused_image_or_entry_leaves_the_context_usable(void)
{
    static const char nonsense[] = ".version 6.4\n.target sm_75\nnonsense\n";
    FAILS(try_load((j2kcuda_kernel_source){"broken", nonsense, sizeof nonsense, "main"}), DRIVER);
    CHECK_CONTAINS(error.message, "kernel broken: ");
    tap_note("%s", strtok(error.message, "\n"));
    FAILS(try_load(kernel_source("absent")), DRIVER);
    CHECK_EQUAL(error.driver_code, CU_NOT_FOUND);
    CHECK_CONTAINS(error.message, "absent");
    OK(j2kcuda_kernel_allow_shared(load_kernel("linger"), 60000, &error));
}

static void a_hit_makes_no_driver_call_or_allocation(void)
{
    char entry[] = "linger";
    const j2kcuda_kernel *kernel = load_kernel(entry);
    const uint64_t allocations = host_memory_usage().attempts;
    entry[0] = '?';
    mark_calls();
    CHECK(load_kernel("linger") == kernel);
    CHECK_CALLS("");
    CHECK_EQUAL(host_memory_usage().attempts, allocations);
}

static void label_image_size_and_entry_each_tell_kernels_apart(void)
{
    static const char image[] = ".entry linger .entry saxpy\0";
    static const char other[] = ".entry linger .entry other\0";
    const char *const loads = "cuModuleLoadDataEx cuModuleGetFunction";
    OK(try_load((j2kcuda_kernel_source){"a", image, sizeof image, "linger"}));
    CHECK_CALLS(loads);
    OK(try_load((j2kcuda_kernel_source){"a", other, sizeof other, "linger"}));
    CHECK_CALLS(loads);
    OK(try_load((j2kcuda_kernel_source){"a", image, sizeof image - 1, "linger"}));
    CHECK_CALLS(loads);
    OK(try_load((j2kcuda_kernel_source){"b", image, sizeof image, "linger"}));
    CHECK_CALLS("cuModuleGetFunction");
    OK(try_load((j2kcuda_kernel_source){"a", image, sizeof image, "saxpy"}));
    CHECK_CALLS("cuModuleGetFunction");
}

static void binary_images_need_no_terminator(void)
{
    static const uint8_t cubin[] = {0x7f, 'E', 'L', 'F', 2};
    static const uint8_t fatbin[] = {0x50, 0xed, 0x55, 0xba, 1};
    OK(try_load((j2kcuda_kernel_source){"cubin", cubin, sizeof cubin, "linger"}));
    OK(try_load((j2kcuda_kernel_source){"fatbin", fatbin, sizeof fatbin, "linger"}));
}

static void all_host_memory_is_obtained_before_the_load(void)
{
    j2kcuda_status status = J2KCUDA_ERROR_HOST_NOMEM;
    for (uint64_t nth = 1; status == J2KCUDA_ERROR_HOST_NOMEM; nth++) {
        CHECK_EQUAL(fake->calls("cuModuleLoadDataEx"), 0);
        host_memory_fail(nth, true);
        status = try_load(kernel_source("linger"));
    }
    OK(status);
}

static void racing_requests_load_once_and_delay_no_other_key(void)
{
    static const char image[] = ".entry linger";
    const j2kcuda_kernel_source other = {"other", image, sizeof image, "linger"};
    pthread_t threads[4];
    OK(try_load(other));
    fake->block("cuModuleLoadDataEx");
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(load_addition, NULL);
    CHECK(fake->wait_until_blocked());
    OK(try_load(other));
    fake->unblock();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK_EQUAL(fake->calls("cuModuleLoadDataEx"), 2);
    CHECK_EQUAL(fake->calls("cuModuleGetFunction"), 2);
}

static void a_null_module_quarantines_with_no_further_call(void)
{
    fail_next("cuModuleLoadDataEx", 0);
    FAILS(try_load(kernel_source("linger")), INTERNAL);
    CHECK_CALLS("cuModuleLoadDataEx");
    CHECK_QUARANTINED();
}

static void a_failed_lookup_unloads_and_is_not_cached(void)
{
    const int codes[] = {CU_NOT_FOUND, 0};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        fail_next("cuModuleGetFunction", codes[i]);
        CHECK_EQUAL(try_load(kernel_source("linger")),
                    codes[i] ? J2KCUDA_ERROR_DRIVER : J2KCUDA_ERROR_INTERNAL);
        CHECK_CALLS("cuModuleLoadDataEx cuModuleGetFunction cuModuleUnload");
    }
    OK(try_load(kernel_source("linger")));
}

static void a_failed_unload_is_reported_beside_the_lookup(void)
{
    fail_next("cuModuleUnload", CU_INVALID_VALUE);
    FAILS(try_load(kernel_source("absent")), RELEASE_FAILED);
    CHECK(error.primary.driver_code == CU_NOT_FOUND && error.secondary.driver_code == CU_INVALID_VALUE);
    CHECK_QUARANTINED();
}

static void a_fatal_lookup_is_followed_by_no_unload(void)
{
    fail_next("cuModuleGetFunction", CU_ILLEGAL_ADDRESS);
    FAILS(try_load(kernel_source("linger")), RELEASE_FAILED);
    CHECK_CALLS("cuModuleLoadDataEx cuModuleGetFunction");
    CHECK_EQUAL(error.secondary.status, J2KCUDA_ERROR_POISONED);
}

static void a_module_stays_while_another_entry_uses_or_searches_it(void)
{
    fake->block("cuModuleGetFunction");
    const pthread_t thread = start_thread(load_addition, NULL);
    CHECK(fake->wait_until_blocked());
    FAILS(try_load(kernel_source("absent")), DRIVER);
    fake->unblock();
    join_thread(thread);
    FAILS(try_load(kernel_source("absent")), DRIVER);
    CHECK(fake->calls("cuModuleLoadDataEx") == 1 && fake->calls("cuModuleUnload") == 0);
}

static void a_refusal_gives_the_log_cut_to_fit_and_the_versions(void)
{
    static char log[4000] = "line 3: bad opcode";
    memset(log + strlen(log), '.', sizeof log - strlen(log) - 1);
    struct fakecuda_settings settings = fake->settings();
    settings.jit_log = log;
    settings.driver_version = 12040;
    fake->configure(&settings);
    fake->set_device_attribute(J2KCUDA_CU_DEVICE_COMPUTE_MAJOR, 8);
    fake->set_device_attribute(J2KCUDA_CU_DEVICE_COMPUTE_MINOR, 6);
    reopen_context(NULL);

    fail_next("cuModuleLoadDataEx", CU_INVALID_PTX);
    FAILS(try_load(kernel_source("linger")), DRIVER);
    CHECK_CONTAINS(error.message, "compute capability 8.6 with a CUDA 12.4 driver: line 3: bad opcode");
    CHECK(strcmp(error.label, "test") == 0 && strlen(error.message) < sizeof error.message);
    OK(try_load(kernel_source("linger")));
}

static void a_variable_of_the_module_is_a_buffer_that_outlives_its_handle(void)
{
    const j2kcuda_kernel *kernel = load_kernel("add_to_words");
    j2kcuda_buffer *words = NULL;
    FAILS(j2kcuda_kernel_global(kernel, "no_such_words", &words, &error), DRIVER);
    CHECK_CONTAINS(error.message, "variable no_such_words");
    REQUIRE(OK(j2kcuda_kernel_global(kernel, "two_words", &words, &error)));
    CHECK(j2kcuda_buffer_size(words) == 8 && first_word(words) == 0);
    OK(j2kcuda_stream_upload(stream, words, 0, &(uint32_t){40}, 4, &error));
    j2kcuda_submission *work = begin();
    OK(j2kcuda_submission_end(work, queue_addition(work, kernel, words, 2, &error), &error));
    OK(j2kcuda_buffer_free(words, &error));

    OK(j2kcuda_kernel_global(load_kernel("linger"), "two_words", &words, &error));
    CHECK_EQUAL(first_word(words), 42);
    j2kcuda_buffer_release(words);
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(a_variable_of_the_module_is_a_buffer_that_outlives_its_handle);
    CASE(a_source_must_be_complete_and_terminated);
    CASE(a_refused_image_or_entry_leaves_the_context_usable);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(a_hit_makes_no_driver_call_or_allocation);
    CASE(label_image_size_and_entry_each_tell_kernels_apart);
    CASE(binary_images_need_no_terminator);
    CASE(all_host_memory_is_obtained_before_the_load);
    CASE(racing_requests_load_once_and_delay_no_other_key);
    CASE(a_null_module_quarantines_with_no_further_call);
    CASE(a_failed_lookup_unloads_and_is_not_cached);
    CASE(a_failed_unload_is_reported_beside_the_lookup);
    CASE(a_fatal_lookup_is_followed_by_no_unload);
    CASE(a_module_stays_while_another_entry_uses_or_searches_it);
    CASE(a_refusal_gives_the_log_cut_to_fit_and_the_versions);
}

int main(void)
{
    on_each_driver(on_any_driver);
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
