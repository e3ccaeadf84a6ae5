/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/drivers.h"

#include "fakecuda/api.h"
#include "support/tap.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void *find_symbol(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        tap_bail_out("%s", dlerror());
    (void)dlclose(library);
    return symbol;
}

test_driver_function test_driver_symbol(const struct test_driver *driver, const char *name)
{
    void *symbol = find_symbol(driver->path, name);
    test_driver_function function = NULL;
    memcpy((void *)&function, (const void *)&symbol, sizeof function);
    return function;
}

const struct test_driver *use_fake_driver(void)
{
    static struct test_driver driver;
    if (!driver.fake) {
        driver.path = getenv("J2KCUDA_TEST_FAKE_DRIVER");
        if (!driver.path)
            tap_bail_out("set J2KCUDA_TEST_FAKE_DRIVER to the path of libfakecuda.so");
        driver.fake = find_symbol(driver.path, "fakecuda_control");
    }
    (void)setenv("J2KCUDA_DRIVER", driver.path, 1);
    return &driver;
}

static void run_on_fake(const void *body)
{
    const struct test_driver *driver = use_fake_driver();
    tap_set_prefix("fake: ");
    (*(test_driver_body *const *)body)(driver);
    tap_begin("the driver saw no violation");
    if (driver->fake->violations())
        tap_fail("%s", driver->fake->first_violation());
    tap_end();
}

static bool has_gpu(const struct test_driver *driver)
{
    int count = 0;
    return dlopen(driver->path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE) &&
           DRIVER_CALL(driver, cuInit)(0) == 0 && DRIVER_CALL(driver, cuDeviceGetCount)(&count) == 0 &&
           count > 0;
}

static void run_on_gpu(const void *body)
{
    static const struct test_driver driver = {.path = "libcuda.so.1"};
    (void)unsetenv("J2KCUDA_DRIVER");
    tap_set_prefix("gpu: ");
    if (has_gpu(&driver)) {
        (*(test_driver_body *const *)body)(&driver);
        return;
    }
    const char *required = getenv("J2KCUDA_REQUIRE_GPU");
    tap_begin("tests on hardware");
    if (required && strcmp(required, "1") == 0)
        tap_fail("J2KCUDA_REQUIRE_GPU is set, but there is no usable GPU");
    else
        tap_skip("no GPU");
    tap_end();
}

void on_fake_driver(test_driver_body *body)
{
    tap_in_child(run_on_fake, (const void *)&body);
}

void on_real_gpu(test_driver_body *body)
{
    tap_in_child(run_on_gpu, (const void *)&body);
}

void on_each_driver(test_driver_body *body)
{
    on_fake_driver(body);
    on_real_gpu(body);
}
