/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Errors, their combination, and the meaning of driver results. */
#include "support/host_memory.h"
#include "support/tap.h"

#include <j2kcuda/driver.h>

#include <string.h>

#define RELEASE_FAILED J2KCUDA_ERROR_RELEASE_FAILED
#define COMPLETION_FAILED J2KCUDA_ERROR_COMPLETION_FAILED

static j2kcuda_error failure(const char *operation, j2kcuda_cu_result code)
{
    j2kcuda_error error;
    j2kcuda_driver_error(NULL, operation, code, &error);
    return error;
}

static j2kcuda_error combined(j2kcuda_error first, j2kcuda_error later, j2kcuda_status compound)
{
    CHECK_EQUAL(j2kcuda_error_combine(&first, first.status, &later, later.status, compound), compound);
    return first;
}

static void every_status_has_its_own_name(void)
{
    for (j2kcuda_status a = J2KCUDA_OK; a <= J2KCUDA_ERROR_READ; a++) {
        for (j2kcuda_status b = a + 1; b <= J2KCUDA_ERROR_READ + 1; b++)
            CHECK(strcmp(j2kcuda_status_name(a), j2kcuda_status_name(b)) != 0);
    }
    CHECK_CONTAINS(j2kcuda_status_name((j2kcuda_status)1000), "unknown");
}

static void setting_an_error_clears_what_it_held(void)
{
    j2kcuda_error error = failure("cuInit", 700);
    error.work_in_flight = true;
    CHECK_EQUAL(j2kcuda_error_set(&error, J2KCUDA_ERROR_CORRUPT, "was: %s", error.operation),
                J2KCUDA_ERROR_CORRUPT);
    CHECK(strcmp(error.message, "was: cuInit") == 0);
    CHECK(!error.work_in_flight && error.driver_code == 0 && error.operation[0] == '\0');
    j2kcuda_error_prefix(&error, "tile %d: ", 3);
    CHECK(strcmp(error.message, "tile 3: was: cuInit") == 0);
    CHECK(sizeof error <= 768);
}

static void errors_are_optional(void)
{
    const j2kcuda_status driver = J2KCUDA_ERROR_DRIVER;
    CHECK_EQUAL(j2kcuda_error_set(NULL, driver, "unheard"), driver);
    j2kcuda_error_prefix(NULL, "unheard");
    CHECK_EQUAL(j2kcuda_error_combine(NULL, J2KCUDA_OK, NULL, driver, RELEASE_FAILED), driver);
    CHECK_EQUAL(j2kcuda_error_combine(NULL, driver, NULL, driver, RELEASE_FAILED), RELEASE_FAILED);

    j2kcuda_error error = failure("first", 1);
    j2kcuda_error_combine(&error, driver, NULL, J2KCUDA_ERROR_INTERNAL, RELEASE_FAILED);
    CHECK_EQUAL(error.secondary.status, J2KCUDA_ERROR_INTERNAL);
}

static void a_lone_failure_is_passed_on_unchanged(void)
{
    const j2kcuda_error first = failure("first", 1);
    const j2kcuda_error later = failure("later", 2);
    j2kcuda_error error = first;
    CHECK_EQUAL(j2kcuda_error_combine(&error, first.status, &later, J2KCUDA_OK, RELEASE_FAILED),
                first.status);
    CHECK(strcmp(error.message, first.message) == 0);
    CHECK_EQUAL(j2kcuda_error_combine(&error, J2KCUDA_OK, &later, later.status, RELEASE_FAILED),
                later.status);
    CHECK(strcmp(error.message, later.message) == 0);
    CHECK_EQUAL(j2kcuda_error_combine(&error, J2KCUDA_OK, &later, J2KCUDA_OK, RELEASE_FAILED), J2KCUDA_OK);
}

static void a_compound_keeps_both_parts_and_the_first_job(void)
{
    j2kcuda_error first = failure("first", 1);
    j2kcuda_error later = failure("later", 2);
    first.has_job = true;
    first.job_index = 7;
    later.work_in_flight = later.context_unusable = true;
    const j2kcuda_error error = combined(first, later, RELEASE_FAILED);
    CHECK_EQUAL(error.status, RELEASE_FAILED);
    CHECK(error.primary.status == J2KCUDA_ERROR_DRIVER && error.primary.driver_code == 1);
    CHECK(error.secondary.status == J2KCUDA_ERROR_DEVICE_NOMEM && error.secondary.driver_code == 2);
    CHECK_CONTAINS(error.primary.operation, "first");
    CHECK_CONTAINS(error.secondary.operation, "later");
    CHECK(strcmp(error.message, "first failed with code 1; then later failed with code 2") == 0);
    CHECK(error.has_job && error.job_index == 7 && error.work_in_flight && error.context_unusable);
}

static void nested_compounds_keep_the_earliest_and_the_latest(void)
{
    j2kcuda_error early = combined(failure("a", 1), failure("b", 5), COMPLETION_FAILED);
    j2kcuda_error_prefix(&early, "image 2: ");
    const j2kcuda_error late = combined(failure("c", 6), failure("d", 7), COMPLETION_FAILED);
    const j2kcuda_error error = combined(early, late, RELEASE_FAILED);
    CHECK(error.primary.driver_code == 1 && error.secondary.driver_code == 7);
    CHECK(error.primary.status == J2KCUDA_ERROR_DRIVER && error.secondary.status == J2KCUDA_ERROR_DRIVER);
    CHECK(strcmp(error.message, "image 2: a failed with code 1; then d failed with code 7") == 0);
}

static void long_messages_are_cut_and_leave_room_for_both_parts(void)
{
    j2kcuda_error first;
    j2kcuda_error later;
    j2kcuda_error_set(&first, J2KCUDA_ERROR_CORRUPT, "first%2000s", "");
    j2kcuda_error_set(&later, J2KCUDA_ERROR_CORRUPT, "later%2000s", "");
    j2kcuda_error_prefix(&first, "inner ");
    CHECK_EQUAL(strlen(first.message), sizeof first.message - 1);
    j2kcuda_error error = combined(first, later, RELEASE_FAILED);
    CHECK_CONTAINS(error.message, "inner first");
    j2kcuda_error_prefix(&error, "outer%2000s", "");
    CHECK_EQUAL(strlen(error.message), sizeof error.message - 1);
    CHECK_CONTAINS(error.message, "; then later");
}

static void only_unavailability_allows_falling_back(void)
{
    const j2kcuda_error absent = failure("cuInit", 100);
    const j2kcuda_error broken = failure("cuCtxSynchronize", 999);
    const j2kcuda_error no[] = {broken, combined(absent, absent, RELEASE_FAILED),
                                combined(absent, broken, COMPLETION_FAILED),
                                combined(broken, absent, COMPLETION_FAILED)};
    const j2kcuda_error both = combined(absent, absent, COMPLETION_FAILED);
    CHECK(j2kcuda_error_may_fall_back(&absent) && j2kcuda_error_may_fall_back(&both));
    for (size_t i = 0; i < COUNT_OF(no); i++)
        CHECK(!j2kcuda_error_may_fall_back(&no[i]));
    CHECK(!j2kcuda_error_may_fall_back(NULL));
}

static bool among(const int *codes, size_t count, int code)
{
    for (size_t i = 0; i < count; i++) {
        if (codes[i] == code)
            return true;
    }
    return false;
}

static void every_code_has_its_class(void)
{
    static const int unavailable[] = {3, 34, 36, 46, 100, 102, 802, 803, 804, 805, 807, 808, 809};
    static const int recoverable[] = {200, 209, 218, 221, 222, 223, 225, 300, 301, 302, 303, 811, 812,
                                      900, 901, 902, 903, 904, 905, 906, 907, 908, 1,   2,   5,   6,
                                      7,   8,   101, 202, 205, 206, 207, 208, 210, 211, 212, 213, 215,
                                      216, 217, 219, 224, 304, 400, 401, 402, 500, 701, 703, 704, 705,
                                      708, 711, 712, 713, 720, 800, 801, 909, 910, 912, 913, 914, 915};
    for (int code = -5; code < 1100; code++) {
        j2kcuda_result_class expected = J2KCUDA_RESULT_FATAL;
        if (code == 0)
            expected = J2KCUDA_RESULT_SUCCESS;
        else if (code == 600)
            expected = J2KCUDA_RESULT_NOT_READY;
        else if (among(unavailable, COUNT_OF(unavailable), code))
            expected = J2KCUDA_RESULT_UNAVAILABLE;
        else if (among(recoverable, COUNT_OF(recoverable), code))
            expected = J2KCUDA_RESULT_RECOVERABLE;
        if (!CHECK_EQUAL(j2kcuda_result_classify(code), expected))
            tap_note("for code %d", code);
    }
}

static void results_become_statuses_and_keep_their_code(void)
{
    CHECK_EQUAL(j2kcuda_driver_error(NULL, "cuInit", 0, NULL), J2KCUDA_OK);
    CHECK_EQUAL(failure("cuMemAlloc_v2", 2).status, J2KCUDA_ERROR_DEVICE_NOMEM);
    CHECK_EQUAL(failure("cuMemHostAlloc", 2).status, J2KCUDA_ERROR_HOST_NOMEM);
    CHECK_EQUAL(failure("cuMemHostAlloc", 2).driver_code, 2);
    CHECK_EQUAL(failure("cuInit", 803).status, J2KCUDA_ERROR_UNAVAILABLE);
    CHECK_EQUAL(failure("cuLaunchKernel", 700).status, J2KCUDA_ERROR_DRIVER);
}

static j2kcuda_cu_result name_one_code(j2kcuda_cu_result code, const char **name)
{
    *name = "NAMED";
    return code == 700 ? 0 : 1;
}

static void the_name_of_a_code_is_given_only_when_the_lookup_works(void)
{
    const j2kcuda_driver driver = {.size = sizeof driver, .cuGetErrorName = name_one_code};
    j2kcuda_error error;
    const uint64_t allocations = host_memory_usage().attempts;
    j2kcuda_driver_error(&driver, "cuLaunchKernel", 700, &error);
    CHECK(strcmp(error.message, "cuLaunchKernel failed with NAMED (code 700)") == 0);
    CHECK_EQUAL(j2kcuda_driver_error(&driver, "cuLaunchKernel", 701, &error), J2KCUDA_ERROR_DRIVER);
    CHECK(strcmp(error.message, "cuLaunchKernel failed with code 701") == 0);
    CHECK(error.driver_code == 701 && strcmp(error.operation, "cuLaunchKernel") == 0);
    CHECK_EQUAL(host_memory_usage().attempts, allocations);
}

int main(void)
{
    RUN(every_status_has_its_own_name);
    RUN(setting_an_error_clears_what_it_held);
    RUN(errors_are_optional);
    RUN(a_lone_failure_is_passed_on_unchanged);
    RUN(a_compound_keeps_both_parts_and_the_first_job);
    RUN(nested_compounds_keep_the_earliest_and_the_latest);
    RUN(long_messages_are_cut_and_leave_room_for_both_parts);
    RUN(only_unavailability_allows_falling_back);
    RUN(every_code_has_its_class);
    RUN(results_become_statuses_and_keep_their_code);
    RUN(the_name_of_a_code_is_given_only_when_the_lookup_works);
    return tap_finish();
}
