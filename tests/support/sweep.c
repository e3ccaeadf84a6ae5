/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/sweep.h"

#include "support/host_memory.h"
#include "support/tap.h"

#include <inttypes.h>
#include <string.h>

enum fault_kind {
    REFUSAL,
    FATAL,
    NULL_HANDLE,
    HOST_ALLOCATION
};

struct fault {
    const char *name;
    enum fault_kind kind;
    int code;
    bool repeat;
};

static const struct fault faults[] = {
    {"each driver call refused", REFUSAL, 1, false},
    {"each driver call refused, and all after it", REFUSAL, 1, true},
    {"each driver call out of memory", REFUSAL, 2, false},
    {"each driver call out of memory, and all after it", REFUSAL, 2, true},
    {"a sticky error from each driver call on", FATAL, 700, true},
    {"a shutdown at each driver call", FATAL, 4, false},
    {"a shutdown from each driver call on", FATAL, 4, true},
    {"a null handle from each driver call", NULL_HANDLE, 0, false},
    {"null handles from each driver call on", NULL_HANDLE, 0, true},
    {"each host allocation refused", HOST_ALLOCATION, 0, false},
    {"each host allocation refused, and all after it", HOST_ALLOCATION, 0, true},
};

struct trial {
    const struct fakecuda *fake;
    const struct sweep_scenario *scenario;
    const struct fault *fault;
    uint64_t nth;
    bool fired;
};

static void arm(const struct trial *trial)
{
    const struct fault *fault = trial->fault;
    if (fault->kind == HOST_ALLOCATION)
        host_memory_fail(trial->nth, fault->repeat);
    else
        trial->fake->inject((struct fakecuda_fault){NULL, trial->nth, fault->code, fault->repeat});
}

static bool has_fired(const struct trial *trial)
{
    return trial->fault->kind == HOST_ALLOCATION ? host_memory_usage().refused > 0
                                                 : trial->fake->books().faults_fired > 0;
}

static void disarm(struct trial *trial)
{
    trial->fired = trial->fired || has_fired(trial);
    host_memory_stop_failing();
    trial->fake->clear_faults();
}

/* Binds, waits and releases: the calls whose every failure quarantines. */
static bool may_not_fail(const char *call)
{
    static const char *const marks[] = {"Current", "CaptureMode", "Synchronize", "Query",
                                        "Free",    "Destroy",     "Unload",      "Unregister"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strstr(call, marks[i]))
            return true;
    }
    return false;
}

static void check_health(const struct trial *trial, bool quarantined)
{
    const struct fakecuda_books books = trial->fake->books();
    if (books.faults_fired == 0) {
        CHECK(!quarantined);
        return;
    }
    const enum fault_kind kind = trial->fault->kind;
    const bool due = kind == FATAL || may_not_fail(books.first_faulted_call) ||
                     (kind == NULL_HANDLE && strcmp(books.first_faulted_call, "cuModuleGetFunction") != 0);
    if (due)
        CHECK(quarantined || trial->scenario->has_guest);
    else if (books.faults_fired == 1)
        CHECK(!quarantined);
}

static void check_outcome(const struct trial *trial, j2kcuda_status status, const j2kcuda_error *error,
                          bool quarantined)
{
    if (status == J2KCUDA_OK) {
        CHECK_EQUAL(trial->fake->books().unfinished, 0);
        return;
    }
    if (!CHECK(has_fired(trial)))
        tap_note("%s", error->message);
    CHECK_EQUAL(error->status, status);
    CHECK(error->message[0] != '\0');
    CHECK(quarantined || !(error->context_unusable || error->work_in_flight));
    /* Work that outlives a healthy context's call would have no one to answer for it. */
    if (trial->fake->books().unfinished > 0)
        CHECK(error->work_in_flight);
}

static void check_budget(j2kcuda_context *context)
{
    j2kcuda_budget_snapshot budget = {0};
    j2kcuda_pinned_snapshot pinned = {0};
    CHECK_EQUAL(j2kcuda_pinned_audit(context, NULL), J2KCUDA_OK);
    CHECK_EQUAL(j2kcuda_budget_inspect(context, &budget, NULL), J2KCUDA_OK);
    CHECK_EQUAL(j2kcuda_pinned_inspect(context, &pinned, NULL), J2KCUDA_OK);
    CHECK_EQUAL(budget.pinned, pinned.total.now.bytes);
    CHECK_EQUAL(budget.provisional, 0);
    CHECK_EQUAL(budget.external, 0);
    CHECK_EQUAL(pinned.active.now.count, 0);
}

static void try_again(struct trial *trial, j2kcuda_context *context, bool quarantined)
{
    disarm(trial);
    const uint64_t calls = trial->fake->calls(NULL);
    j2kcuda_error error = {0};
    const j2kcuda_status status = trial->scenario->run(context, trial->scenario->data, &error);
    if (!CHECK_EQUAL(status, quarantined ? J2KCUDA_ERROR_POISONED : J2KCUDA_OK))
        tap_note("the second try said: %s", error.message);
    if (quarantined)
        CHECK_EQUAL(trial->fake->calls(NULL), calls);
}

static void run_scenario(struct trial *trial, j2kcuda_context *context)
{
    j2kcuda_error error = {0};
    const j2kcuda_status status = trial->scenario->run(context, trial->scenario->data, &error);
    const bool quarantined = j2kcuda_context_check(context, NULL) != J2KCUDA_OK;
    check_outcome(trial, status, &error, quarantined);
    check_health(trial, quarantined);
    check_budget(context);
    /* A fault that has not fired stays armed for the teardown. */
    if (has_fired(trial))
        try_again(trial, context, quarantined);
}

static void check_driver_books(const struct fakecuda *fake, uint64_t abandoned)
{
    const struct fakecuda_books books = fake->books();
    uint64_t left_behind = 0;
    for (size_t kind = 0; kind < FAKECUDA_OBJECT_KINDS; kind++) {
        CHECK_EQUAL(books.objects[kind].live, 0);
        left_behind += books.objects[kind].reclaimed;
    }
    CHECK_EQUAL(abandoned, left_behind);
    CHECK_EQUAL(fake->context_depth(), 0);
    CHECK_EQUAL(fake->capture_mode(), 0);
    if (fake->violations())
        tap_fail("%s", fake->first_violation());
}

/* Returns whether the run got as far as the place of the fault. */
static bool run_trial(struct trial *trial)
{
    const struct host_memory_usage before = host_memory_usage();
    const uint64_t abandoned = j2kcuda_process_abandoned().count;
    j2kcuda_context_options options;
    j2kcuda_context_options_init(&options);
    options.kind = trial->scenario->kind;
    trial->fake->reset();
    if (trial->scenario->prepare)
        trial->scenario->prepare(trial->fake);
    arm(trial);

    j2kcuda_context *context = NULL;
    j2kcuda_error error = {0};
    const j2kcuda_status status = j2kcuda_context_create(&options, &context, &error);
    check_outcome(trial, status, &error, false);
    CHECK_EQUAL(context != NULL, status == J2KCUDA_OK);
    if (context && trial->scenario->run)
        run_scenario(trial, context);
    j2kcuda_context_release(context);
    disarm(trial);

    const struct host_memory_usage after = host_memory_usage();
    CHECK_EQUAL(after.live_blocks, before.live_blocks);
    check_driver_books(trial->fake, j2kcuda_process_abandoned().count - abandoned);
    return trial->nth <= (trial->fault->kind == HOST_ALLOCATION ? after.attempts - before.attempts
                                                                : trial->fake->calls(NULL));
}

static void sweep_fault(const struct fakecuda *fake, const struct sweep_scenario *scenario,
                        const struct fault *fault)
{
    bool any_fired = false;
    bool reached = true;
    const uint64_t step = scenario->skips + UINT64_C(1);
    for (uint64_t nth = 1 + (uint64_t)(fault - faults) % step; reached; nth += step) {
        struct trial trial = {.fake = fake, .scenario = scenario, .fault = fault, .nth = nth};
        reached = run_trial(&trial);
        any_fired = any_fired || trial.fired;
        if (tap_failures() > 0) {
            const char *call = fault->kind == HOST_ALLOCATION ? NULL : fake->call_name(nth - 1);
            tap_note("the fault was at number %" PRIu64 " %s", nth, call ? call : "");
            return;
        }
    }
    CHECK(any_fired);
}

void sweep(const struct test_driver *driver, const struct sweep_scenario *scenario)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        tap_begin("%s survives %s", scenario->name, faults[i].name);
        sweep_fault(driver->fake, scenario, &faults[i]);
        tap_end();
    }
    driver->fake->reset();
}

void sweep_update_the_driver(const struct fakecuda *driver)
{
    static int updates;
    struct fakecuda_settings settings = driver->settings();
    settings.driver_version += ++updates;
    driver->configure(&settings);
}

void sweep_host_allocations(const struct sweep_scenario *scenario, bool and_later)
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
