/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Loading and starting the driver. Each case has a process of its own, because a load is for good. */
#include "support/drivers.h"
#include "support/tap.h"

#include <j2kcuda/driver.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static j2kcuda_error error;

/* The stub libraries lie beside the fake driver. */
static const char *beside_fake(const char *name)
{
    static char path[4096];
    const char *fake = use_fake_driver()->path;
    const char *slash = strrchr(fake, '/');
    (void)snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - fake) : 0, fake, name);
    return path;
}

static void a_failed_load_gives_the_loaders_text_and_is_retried(void)
{
    const j2kcuda_driver *driver = NULL;
    (void)setenv("J2KCUDA_DRIVER", "/nonexistent/libcuda.so.1", 1);
    CHECK_EQUAL(j2kcuda_driver_system(&driver, &error), J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_CONTAINS(error.message, "/nonexistent/libcuda.so.1: ");
    CHECK(!driver && j2kcuda_error_may_fall_back(&error));
    use_fake_driver();
    CHECK_EQUAL(j2kcuda_driver_system(&driver, &error), J2KCUDA_OK);
}

static void the_default_is_the_versioned_library(void)
{
    const j2kcuda_driver *driver = NULL;
    (void)unsetenv("J2KCUDA_DRIVER");
    CHECK(!dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
    if (j2kcuda_driver_system(&driver, &error) == J2KCUDA_OK)
        CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL);
    else
        CHECK_CONTAINS(error.message, "libcuda.so.1");
}

static void a_missing_function_is_named_and_leaves_the_table_alone(void)
{
    j2kcuda_driver driver;
    j2kcuda_driver_init(&driver);
    CHECK_EQUAL(j2kcuda_driver_open(beside_fake("libshortcuda.so"), &driver, &error),
                J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_CONTAINS(error.message, "cuEventElapsedTime");
    CHECK(!driver.cuInit);
}

static void a_stub_library_loads_privately_but_is_unavailable(void)
{
    j2kcuda_driver driver;
    j2kcuda_driver_init(&driver);
    REQUIRE(j2kcuda_driver_open(beside_fake("libstubcuda.so"), &driver, &error) == J2KCUDA_OK);
    CHECK(!driver.cuCtxGetId && !driver.cuFuncLoad);
    CHECK(!dlsym(RTLD_DEFAULT, "cuInit"));
    CHECK_EQUAL(j2kcuda_driver_start(&driver, &error), J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_EQUAL(error.driver_code, 34);
    CHECK_CONTAINS(error.message, "STUB_LIBRARY");
}

static void each_field_holds_the_symbol_of_its_exact_name(void)
{
    const struct test_driver *fake = use_fake_driver();
    const j2kcuda_driver *driver = NULL;
    REQUIRE(j2kcuda_driver_system(&driver, &error) == J2KCUDA_OK);
#define SAME(symbol, parameters)                                                                             \
    CHECK((test_driver_function)driver->symbol == test_driver_symbol(fake, #symbol));
    J2KCUDA_DRIVER_REQUIRED(SAME)
    J2KCUDA_DRIVER_OPTIONAL(SAME)
    CHECK_EQUAL(driver->size, J2KCUDA_DRIVER_BASE_SIZE);
    CHECK_EQUAL(fake->fake->calls(NULL), 0);
}

static void *load_and_start(void *result)
{
    const j2kcuda_driver **driver = (const j2kcuda_driver **)result;
    if (CHECK_EQUAL(j2kcuda_driver_system(driver, NULL), J2KCUDA_OK))
        CHECK_EQUAL(j2kcuda_driver_start(*driver, NULL), J2KCUDA_OK);
    return NULL;
}

static void racing_threads_get_one_table_that_never_changes(void)
{
    pthread_t threads[8];
    const j2kcuda_driver *drivers[COUNT_OF(threads)];
    use_fake_driver();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, load_and_start, (void *)&drivers[i]) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        CHECK(pthread_join(threads[i], NULL) == 0 && drivers[i] == drivers[0]);

    (void)setenv("J2KCUDA_DRIVER", beside_fake("libstubcuda.so"), 1);
    load_and_start((void *)&drivers[1]);
    CHECK(drivers[1] == drivers[0]);
}

static void an_incomplete_table_is_refused_before_any_call(void)
{
    const struct test_driver *fake = use_fake_driver();
    j2kcuda_driver driver = {0};
    CHECK_EQUAL(j2kcuda_driver_open(fake->path, &driver, &error), J2KCUDA_ERROR_INVALID_ARGUMENT);
    j2kcuda_driver_init(&driver);
    REQUIRE(j2kcuda_driver_open(fake->path, &driver, &error) == J2KCUDA_OK);
    driver.cuMemFree_v2 = NULL;
    CHECK_EQUAL(j2kcuda_driver_start(&driver, &error), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_CONTAINS(error.message, "cuMemFree_v2");
    CHECK_EQUAL(fake->fake->calls(NULL), 0);
}

static void a_table_of_another_release_keeps_its_size_and_is_not_overrun(void)
{
    const size_t first_release = offsetof(j2kcuda_driver, cuFuncLoad) + sizeof(void *);
    const size_t sizes[] = {first_release, sizeof(j2kcuda_driver) + sizeof(uint64_t)};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        j2kcuda_driver tables[2];
        memset(tables, 0xa5, sizeof tables);
        tables[0].size = sizes[i];
        REQUIRE(j2kcuda_driver_open(use_fake_driver()->path, tables, &error) == J2KCUDA_OK);
        CHECK_EQUAL(tables[0].size, sizes[i]);
        CHECK_EQUAL(((uint8_t *)tables)[sizes[i] < sizeof tables[0] ? sizes[i] : sizeof tables[0]], 0xa5);
        CHECK_EQUAL(j2kcuda_driver_start(tables, &error), J2KCUDA_OK);

        tables[0].size = first_release - 1;
        CHECK_EQUAL(j2kcuda_driver_start(tables, &error), J2KCUDA_ERROR_INVALID_ARGUMENT);
        CHECK_CONTAINS(error.message, "j2kcuda_driver_init()");
    }
}

static void any_failure_to_start_means_unavailable(void)
{
    static const int codes[] = {1, 2, 100, 101, 304, 500, 999};
    const struct test_driver *fake = use_fake_driver();
    const j2kcuda_driver *driver = NULL;
    REQUIRE(j2kcuda_driver_system(&driver, &error) == J2KCUDA_OK);
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        fake->fake->inject((struct fakecuda_fault){.call = "cuInit", .code = codes[i]});
        CHECK_EQUAL(j2kcuda_driver_start(driver, &error), J2KCUDA_ERROR_UNAVAILABLE);
        CHECK(error.driver_code == codes[i] && j2kcuda_error_may_fall_back(&error));
    }
}

static j2kcuda_cu_result pretend_to_start(uint32_t flags)
{
    return (j2kcuda_cu_result)flags;
}

static void a_symbol_comes_from_the_library_of_its_table(void)
{
    j2kcuda_driver stub;
    j2kcuda_cu_symbol found = NULL;
    j2kcuda_driver_init(&stub);
    REQUIRE(j2kcuda_driver_open(beside_fake("libstubcuda.so"), &stub, &error) == J2KCUDA_OK);
    CHECK_EQUAL(j2kcuda_driver_symbol(&stub, "cuMemFree_v2", &found, &error), J2KCUDA_OK);
    CHECK(found == (j2kcuda_cu_symbol)stub.cuMemFree_v2);
    CHECK_EQUAL(j2kcuda_driver_symbol(&stub, "cuCtxGetDevice", &found, &error), J2KCUDA_ERROR_UNSUPPORTED);
    CHECK_CONTAINS(error.message, "cuCtxGetDevice");
    CHECK_EQUAL(j2kcuda_driver_symbol(NULL, "cuCtxGetDevice", &found, &error), J2KCUDA_OK);
    CHECK(found == test_driver_symbol(use_fake_driver(), "cuCtxGetDevice"));

    CHECK_EQUAL(j2kcuda_driver_symbol(NULL, "cuMemFree", &found, &error), J2KCUDA_ERROR_UNSUPPORTED);
    CHECK_EQUAL(j2kcuda_driver_symbol(NULL, NULL, &found, &error), J2KCUDA_ERROR_INVALID_ARGUMENT);
    stub.cuInit = pretend_to_start;
    CHECK_EQUAL(j2kcuda_driver_symbol(&stub, "cuMemFree_v2", &found, &error), J2KCUDA_OK);
    stub = (j2kcuda_driver){.size = sizeof stub, .cuInit = pretend_to_start};
    CHECK_EQUAL(j2kcuda_driver_symbol(&stub, "cuMemFree_v2", &found, &error), J2KCUDA_ERROR_UNSUPPORTED);
    CHECK(!found);
}

static void expect_success(const void *table)
{
    CHECK(!j2kcuda_process_is_forked());
    CHECK_EQUAL(j2kcuda_driver_start(table, &error), J2KCUDA_OK);
}

static void expect_refusal(const void *table)
{
    const j2kcuda_driver *driver = NULL;
    CHECK(j2kcuda_process_is_forked());
    CHECK_EQUAL(j2kcuda_driver_system(&driver, NULL), J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_EQUAL(j2kcuda_driver_start(table, &error), J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_CONTAINS(error.message, "forked");
    CHECK_CONTAINS(error.message, "spawn");
}

static void only_a_fork_after_the_start_shuts_the_child_out(void)
{
    const j2kcuda_driver *driver = NULL;
    use_fake_driver();
    REQUIRE(j2kcuda_driver_system(&driver, &error) == J2KCUDA_OK);
    tap_in_child(expect_success, driver);
    expect_success(driver);
    tap_in_child(expect_refusal, driver);
    expect_success(driver);
}

static void call(const void *function)
{
    (*(void (*const *)(void))function)();
}

static void run_alone(const char *name, void (*function)(void))
{
    tap_begin("%s", name);
    tap_in_child(call, (const void *)&function);
    tap_end();
}

#define RUN_ALONE(function) run_alone(#function, function)

int main(void)
{
    RUN_ALONE(a_failed_load_gives_the_loaders_text_and_is_retried);
    RUN_ALONE(the_default_is_the_versioned_library);
    RUN_ALONE(a_missing_function_is_named_and_leaves_the_table_alone);
    RUN_ALONE(a_stub_library_loads_privately_but_is_unavailable);
    RUN_ALONE(each_field_holds_the_symbol_of_its_exact_name);
    RUN_ALONE(racing_threads_get_one_table_that_never_changes);
    RUN_ALONE(an_incomplete_table_is_refused_before_any_call);
    RUN_ALONE(a_table_of_another_release_keeps_its_size_and_is_not_overrun);
    RUN_ALONE(any_failure_to_start_means_unavailable);
    RUN_ALONE(a_symbol_comes_from_the_library_of_its_table);
    RUN_ALONE(only_a_fork_after_the_start_shuts_the_child_out);
    return tap_finish();
}
