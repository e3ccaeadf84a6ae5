/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Loading and unloading the shared libraries, which this program is not linked with. */
#include "support/drivers.h"
#include "support/tap.h"

#include <j2kcuda/runtime.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path[4096];

static void find(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        tap_bail_out("the library has no %s", name);
    memcpy(function, (const void *)&symbol, sizeof symbol);
}

#define IMPORT(library, name)                                                                                \
    __typeof__(name) *(name) = NULL;                                                                         \
    find(library, #name, (void *)&(name))

static void use(void *library)
{
    IMPORT(library, j2kcuda_context_create);
    IMPORT(library, j2kcuda_context_release);
    IMPORT(library, j2kcuda_context_synchronize);
    j2kcuda_context *context = NULL;
    CHECK_EQUAL(j2kcuda_context_create(NULL, &context, NULL), J2KCUDA_OK);
    CHECK_EQUAL(j2kcuda_context_synchronize(context, NULL), J2KCUDA_OK);
    j2kcuda_context_release(context);
}

/* On a thread that ends after the unload, which would run any thread-local destructor left behind. */
static void *load_use_and_unload(void *control)
{
    const struct fakecuda *fake = control;
    uint64_t calls = fake ? fake->calls(NULL) : 0;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        tap_fail("%s", dlerror());
        return NULL;
    }
    CHECK(!fake || fake->calls(NULL) == calls);
    use(library);
    calls = fake ? fake->calls(NULL) : 0;
    CHECK_EQUAL(dlclose(library), 0);
    CHECK(!fake || fake->calls(NULL) == calls);
    CHECK(!dlopen(path, RTLD_NOW | RTLD_NOLOAD) && !dlopen("libj2kcuda-driver.so.0", RTLD_NOW | RTLD_NOLOAD));
    return NULL;
}

static void exit_at_once(const void *unused)
{
    (void)unused;
    _exit(EXIT_SUCCESS);
}

static void the_libraries_leave_nothing_behind_when_unloaded(const struct test_driver *driver)
{
    const char *build = getenv("J2KCUDA_TEST_BUILDDIR");
    (void)snprintf(path, sizeof path, "%s/libj2kcuda-runtime/.libs/libj2kcuda-runtime.so",
                   build ? build : ".");
    if (access(path, R_OK) != 0) {
        tap_skip("no shared libraries were built");
        return;
    }
    for (size_t cycle = 0; cycle < 10; cycle++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, load_use_and_unload, (void *)driver->fake) == 0);
        CHECK_EQUAL(pthread_join(thread, NULL), 0);
    }
    /* A fork handler that outlived its library would crash the child. */
    tap_in_child(exit_at_once, NULL);
    CHECK(!driver->fake || driver->fake->check_all_released());
}

static void cases(const struct test_driver *driver)
{
    RUN_WITH(the_libraries_leave_nothing_behind_when_unloaded, driver);
}

int main(void)
{
    on_each_driver(cases);
    return tap_finish();
}
