/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Structs that start with `size`, as programs of other releases pass them. */
#include "runtime/rig.h"
#include "support/version.h"

#include <stdlib.h>

/* The sizes in 0.1.0. */
enum {
    FIRST_CONTEXT_OPTIONS = 80,
    FIRST_POOL_OPTIONS = 40,
    FIRST_LAUNCH = 56,
    FIRST_DRIVER = offsetof(j2kcuda_driver, cuFuncLoad) + sizeof(void *)
};

/* A copy in a block of exactly `size` bytes, so that AddressSanitizer sees an access beyond them. */
static void *resized(const void *original, size_t size)
{
    const size_t original_size = *(const size_t *)original;
    size_t *const copy = calloc(1, size);
    if (!copy)
        tap_bail_out("out of memory");
    memcpy(copy, original, size < original_size ? size : original_size);
    *copy = size;
    return copy;
}

static j2kcuda_status create_context(size_t size)
{
    j2kcuda_context_options options = default_options();
    options.host_cap = 12345;
    j2kcuda_context_options *const given = resized(&options, size);
    j2kcuda_context *created = NULL;
    j2kcuda_budget_snapshot snapshot;
    const j2kcuda_status status = j2kcuda_context_create(given, &created, &error);
    if (created && OK(j2kcuda_budget_inspect(created, &snapshot, &error)))
        CHECK_EQUAL(snapshot.cap, 12345);
    j2kcuda_context_release(created);
    free(given);
    return status;
}

static j2kcuda_status create_pool(size_t size)
{
    j2kcuda_pool_options options;
    j2kcuda_pool_options_init(&options);
    j2kcuda_pool_options *const given = resized(&options, size);
    j2kcuda_pool *pool = NULL;
    const j2kcuda_status status = j2kcuda_pool_create(context, given, &pool, &error);
    j2kcuda_pool_release(pool);
    free(given);
    return status;
}

static j2kcuda_launch *short_delay(size_t size)
{
    static uint64_t nanoseconds = 1;
    static void *arguments[] = {&nanoseconds};
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, load_kernel("linger"), 1, 1, arguments);
    return resized(&launch, size);
}

static j2kcuda_status run_launch(size_t size)
{
    j2kcuda_launch *const given = short_delay(size);
    const j2kcuda_status status = j2kcuda_stream_run(stream, given, NULL, 0, &error);
    free(given);
    return status;
}

static j2kcuda_status queue_launch(size_t size)
{
    j2kcuda_launch *const given = short_delay(size);
    j2kcuda_submission *const submission = begin();
    const j2kcuda_status status = j2kcuda_submission_launch(submission, given, &error);
    free(given);
    return j2kcuda_submission_end(submission, status, &error);
}

/* A later release's struct may hold a setting that this one would silently ignore. */
static void expect_range(j2kcuda_status (*call)(size_t size), size_t first, size_t present)
{
    OK(call(first));
    OK(call(present));
    FAILS(call(first - sizeof(uint64_t)), INVALID_ARGUMENT);
    FAILS(call(present + sizeof(uint64_t)), INVALID_ARGUMENT);
    CHECK_CONTAINS(error.message, "_init() of this release or an earlier one");
}

static void options_and_launches_may_be_of_this_release_or_an_earlier_one(void)
{
    expect_range(create_context, FIRST_CONTEXT_OPTIONS, sizeof(j2kcuda_context_options));
    expect_range(create_pool, FIRST_POOL_OPTIONS, sizeof(j2kcuda_pool_options));
    expect_range(run_launch, FIRST_LAUNCH, sizeof(j2kcuda_launch));
    expect_range(queue_launch, FIRST_LAUNCH, sizeof(j2kcuda_launch));
}

static void expect_table_to_serve(size_t size)
{
    j2kcuda_driver *const given = resized(j2kcuda_context_driver(context), size);
    j2kcuda_device_info info;
    OK(j2kcuda_device_describe(given, 0, &info, &error));
    j2kcuda_context_options options = default_options();
    options.driver = given;
    reopen_context(&options);
    CHECK(memcmp(&j2kcuda_context_driver(context)->cuFuncLoad, &given->cuFuncLoad, sizeof(void *)) == 0);
    CHECK_EQUAL(j2kcuda_context_driver(context)->size, FIRST_DRIVER);
    free(given);
    OK(j2kcuda_context_synchronize(context, &error));
}

static void a_driver_table_may_be_of_any_release(void)
{
    expect_table_to_serve(FIRST_DRIVER);
    expect_table_to_serve(sizeof(j2kcuda_driver) + sizeof(uint64_t));
}

static void later_functions_are_found_for_a_short_table_and_missed_in_a_full_one(void)
{
    j2kcuda_driver table = *j2kcuda_context_driver(context);
    j2kcuda_context_options options = default_options();
    j2kcuda_stream *urgent = NULL;
    table.cuStreamCreateWithPriority = NULL;
    options.driver = &table;
    reopen_context(&options);
    OK(j2kcuda_stream_create_with_priority(context, -1, &urgent, &error));
    j2kcuda_stream_release(urgent);

    table.size = sizeof table;
    reopen_context(&options);
    FAILS(j2kcuda_stream_create_with_priority(context, -1, &urgent, &error), UNSUPPORTED);
    CHECK_CONTAINS(error.message, "cuStreamCreateWithPriority");
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(later_functions_are_found_for_a_short_table_and_missed_in_a_full_one);
    CASE(options_and_launches_may_be_of_this_release_or_an_earlier_one);
    CASE(a_driver_table_may_be_of_any_release);
}

int main(void)
{
    RUN_WITH(the_version_is_the_packages, j2kcuda_runtime_version());
    on_each_driver(on_any_driver);
    return tap_finish();
}
