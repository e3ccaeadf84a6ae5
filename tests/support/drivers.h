/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Runs tests on the fake driver, whose path is in J2KCUDA_TEST_FAKE_DRIVER, and on a real GPU.
 *
 * Each body runs in a child process in which J2KCUDA_DRIVER selects its driver, so the calling process must
 * not have initialised one. A body runs cases of its own, whose names get the driver's in front.
 */
#ifndef J2KCUDA_TESTS_DRIVERS_H
#define J2KCUDA_TESTS_DRIVERS_H

#include "fakecuda/fakecuda.h"

struct test_driver {
    const char *path;            /* for dlopen */
    const struct fakecuda *fake; /* null on a real GPU */
};

typedef void test_driver_body(const struct test_driver *driver);

/* Ends with a case that fails if the fake has violations on its books. */
void on_fake_driver(test_driver_body *body);

/* With no GPU, reports one skipped case, or a failed one if J2KCUDA_REQUIRE_GPU is 1. */
void on_real_gpu(test_driver_body *body);

void on_each_driver(test_driver_body *body);

/* Loads the fake driver into this process and points J2KCUDA_DRIVER at it. */
const struct test_driver *use_fake_driver(void);

/* A driver function, for tests that play the host program. Cast it to the type in fakecuda/api.h. */
typedef void (*test_driver_function)(void);
test_driver_function test_driver_symbol(const struct test_driver *driver, const char *name);

/* DRIVER_CALL(driver, cuStreamCreate)(&stream, 0), with fakecuda/api.h included. */
#define DRIVER_CALL(driver, name) ((__typeof__(name) *)test_driver_symbol(driver, #name))

#endif
