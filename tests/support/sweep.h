/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Runs a scenario once for every place where it could fail: each driver call with each kind of fault, and
 * each host allocation, both once and from there on. Creating and tearing down the context are swept with it.
 *
 * After each run it checks that the error describes what happened; that the context is quarantined exactly
 * when the fault calls for it, and then stays away from the driver; that the scenario otherwise passes at a
 * second try; that the budget balances; that every driver object was freed or counted as abandoned; and that
 * no host memory leaked. A program that uses this adds $(sweep_sources) to its sources.
 */
#ifndef J2KCUDA_TESTS_SWEEP_H
#define J2KCUDA_TESTS_SWEEP_H

#include "support/drivers.h"

#include <j2kcuda/runtime.h>

struct sweep_scenario {
    const char *name;
    /*
     * Does the work, checks the result if it got one, releases all that it made, and returns its first
     * failure. Its own memory must come from test_allocate(). NULL sweeps the context alone.
     */
    j2kcuda_status (*run)(j2kcuda_context *context, const void *data, j2kcuda_error *error);
    const void *data;
    j2kcuda_context_kind kind;
    uint32_t skips; /* places that each kind of fault passes over after one that it tries */
    bool has_guest; /* some of its calls are in another context, and their failure does not quarantine */
    /* If not NULL, sets up the driver before each run. */
    void (*prepare)(const struct fakecuda *fake);
};

/* A `prepare` that has the self-check run again, as it does for a driver of another version. */
void sweep_update_the_driver(const struct fakecuda *driver);

/* One case, with no context: each host allocation is refused, alone or with all after it. */
void sweep_host_allocations(const struct sweep_scenario *scenario, bool and_later);

/* Reports a case for each kind of fault. It needs the fake driver, which it resets. */
void sweep(const struct test_driver *driver, const struct sweep_scenario *scenario);

#endif
