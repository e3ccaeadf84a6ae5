/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Copying a struct between two releases of its header. */
#include "support/tap.h"
#include "support/version.h"

#include <j2kcuda/driver.h>
#include <j2kcuda/sized.h>

struct released {
    size_t size;
    uint64_t count;
    uint8_t flag;
};

struct grown {
    size_t size;
    uint64_t count;
    uint8_t flag;
    uint64_t added;
};

#define OLDEST J2KCUDA_SIZE_UP_TO(struct grown, flag)

_Static_assert(OLDEST == sizeof(struct released), "the size includes the tail padding");
_Static_assert(J2KCUDA_SIZE_UP_TO(struct grown, added) == sizeof(struct grown), "and no more");

static j2kcuda_status check_size(size_t size, j2kcuda_error *error)
{
    const struct grown given = {.size = size};
    return j2kcuda_sized_check(&given, OLDEST, sizeof given, "thing", error);
}

static void only_sizes_from_the_oldest_to_the_known_are_accepted(void)
{
    j2kcuda_error error;
    CHECK_EQUAL(check_size(sizeof(struct released), NULL), J2KCUDA_OK);
    CHECK_EQUAL(check_size(sizeof(struct grown), NULL), J2KCUDA_OK);
    CHECK_EQUAL(check_size(sizeof(struct released) - 1, NULL), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(check_size(sizeof(struct grown) + 1, &error), J2KCUDA_ERROR_INVALID_ARGUMENT);
    CHECK_CONTAINS(error.message, "thing_init()");
}

static void reading_clears_the_fields_that_the_caller_lacks(void)
{
    const struct released given[2] = {{sizeof given[0], 7, 1}, {sizeof given[0], 8, 2}};
    struct grown own = {.added = 9};
    j2kcuda_sized_read(&own, sizeof own, given);
    CHECK(own.size == sizeof own && own.count == 7 && own.flag == 1 && own.added == 0);
}

static void reading_stops_at_the_fields_that_the_library_knows(void)
{
    const struct grown given = {sizeof given, 7, 1, 9};
    struct released own[2] = {{0}};
    j2kcuda_sized_read(own, sizeof own[0], &given);
    CHECK(own[0].size == sizeof own[0] && own[0].count == 7 && own[1].size == 0);
}

static void writing_keeps_to_the_callers_size(void)
{
    const struct grown own = {sizeof own, 7, 1, 9};
    struct released given[2] = {{.size = sizeof given[0]}};
    j2kcuda_sized_write(given, &own);
    CHECK(given[0].size == sizeof given[0] && given[0].count == 7 && given[0].flag == 1);
    CHECK_EQUAL(given[1].size, 0);
}

int main(void)
{
    RUN_WITH(the_version_is_the_packages, j2kcuda_driver_version());
    RUN(only_sizes_from_the_oldest_to_the_known_are_accepted);
    RUN(reading_clears_the_fields_that_the_caller_lacks);
    RUN(reading_stops_at_the_fields_that_the_library_knows);
    RUN(writing_keeps_to_the_callers_size);
    return tap_finish();
}
