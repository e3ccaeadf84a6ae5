/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The support code's own checks must be able to fail. */
#include "support/host_memory.h"
#include "support/tap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps the compiler from removing an allocation that is only freed. */
static void *volatile block;

static void allocations_are_counted_until_freed(void)
{
    const struct host_memory_usage before = host_memory_usage();
    block = malloc(100);
    block = realloc(block, 5000);
    CHECK_EQUAL(host_memory_usage().live_blocks, before.live_blocks + 1);
    CHECK(host_memory_usage().live_bytes >= before.live_bytes + 5000);
    free(block);
    test_free(test_allocate(10));
    CHECK_EQUAL(host_memory_usage().attempts, before.attempts + 2);
    CHECK_EQUAL(host_memory_usage().live_bytes, before.live_bytes);
    CHECK(host_memory_usage().peak_bytes >= 5000);
}

static unsigned failures_of_four_allocations(void)
{
    unsigned failed = 0;
    for (unsigned i = 0; i < 4; i++) {
        block = i % 2 ? calloc(2, 8) : aligned_alloc(64, 64);
        failed |= (unsigned)!block << i;
        free(block);
    }
    host_memory_stop_failing();
    return failed;
}

static void the_chosen_allocations_fail(void)
{
    host_memory_fail(2, false);
    CHECK_EQUAL(failures_of_four_allocations(), 0x2);
    host_memory_fail(3, true);
    CHECK_EQUAL(failures_of_four_allocations(), 0xC);
    CHECK_EQUAL(host_memory_usage().refused, 2);
    CHECK_EQUAL(failures_of_four_allocations(), 0);
}

static void exit_badly(const void *data)
{
    (void)data;
    _exit(3);
}

static int report_failures(void)
{
    tap_begin("unequal");
    CHECK_EQUAL(1, 2);
    tap_skip("too late");
    tap_end();
    tap_begin("child");
    tap_in_child(exit_badly, NULL);
    tap_end();
    tap_begin("skipped");
    tap_skip("why");
    tap_end();
    return tap_finish();
}

static void failures_reach_the_report(const char *program)
{
    int ends[2];
    REQUIRE(pipe2(ends, O_CLOEXEC) == 0);
    const pid_t child = fork();
    if (child == 0) {
        (void)dup2(ends[1], STDOUT_FILENO);
        (void)execl(program, program, "fail", (char *)NULL);
        _exit(2);
    }
    int status = 0;
    char text[1024] = "";
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1);
    (void)close(ends[1]);
    CHECK(read(ends[0], text, sizeof text - 1) > 0);
    (void)close(ends[0]);
    CHECK_CONTAINS(text, "not ok 1 - unequal\n");
    CHECK_CONTAINS(text, "not ok 2 - child\n");
    CHECK_CONTAINS(text, "\nok 3 - skipped # SKIP why\n1..3\n");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return report_failures();
    RUN(allocations_are_counted_until_freed);
    RUN(the_chosen_allocations_fail);
    RUN_WITH(failures_reach_the_report, argv[0]);
    return tap_finish();
}
