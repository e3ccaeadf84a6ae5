/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Living in someone else's process: forks, exits and kernel faults. */
#include "runtime/rig.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 60
};

/* One of everything, with work in flight. */
static struct {
    j2kcuda_pool *pool;
    j2kcuda_buffer *buffer;
    j2kcuda_pinned *block;
    j2kcuda_event *event;
    j2kcuda_owner *owner;
    j2kcuda_submission *work;
} live;

static void make_handles(void)
{
    live.pool = new_pool(NULL);
    live.buffer = check_out(live.pool, 16);
    live.block = new_pinned(16);
    live.event = new_event(J2KCUDA_EVENT_FENCE);
    live.work = begin_filling(live.buffer, 1);
    OK(j2kcuda_owner_create(context, "live", 1, &live.owner, &error));
}

static void release_handles(void)
{
    j2kcuda_submission_discard(live.work);
    j2kcuda_buffer_release(live.buffer);
    j2kcuda_pool_release(live.pool);
    j2kcuda_pinned_release(live.block);
    j2kcuda_event_release(live.event);
    OK(j2kcuda_owner_release(live.owner, &error));
    close_context();
}

static void try_everything_in_the_child(void)
{
    const j2kcuda_kernel_source source = kernel_source("linger");
    const j2kcuda_kernel *kernel = NULL;
    j2kcuda_context *another = NULL;
    j2kcuda_buffer *buffer = NULL;
    j2kcuda_pinned *block = NULL;
    j2kcuda_diagnostics counters;
    j2kcuda_bridge bridge;
    const int64_t blocks = host_memory_usage().live_blocks;
    FAILS(j2kcuda_context_create(NULL, &another, &error), UNAVAILABLE);
    FAILS(j2kcuda_kernel_load(context, &source, &kernel, &error), UNAVAILABLE);
    FAILS(j2kcuda_pool_checkout(live.pool, 1, &buffer, &error), UNAVAILABLE);
    FAILS(j2kcuda_pinned_checkout(context, 1, &block, &error), UNAVAILABLE);
    FAILS(j2kcuda_pinned_trim(context, &error), UNAVAILABLE);
    FAILS(j2kcuda_owner_set(live.owner, 2, &error), UNAVAILABLE);
    FAILS(j2kcuda_context_diagnostics(context, &counters, &error), UNAVAILABLE);
    FAILS(j2kcuda_bridge_open(context, NULL, &bridge, &error), UNAVAILABLE);
    FAILS(j2kcuda_submission_wait(live.work, &error), UNAVAILABLE);
    CHECK_CONTAINS(error.message, "forked");
    release_handles();
    CHECK_EQUAL(host_memory_usage().live_blocks, blocks);
}

/* The child skips the exit handlers, which are not meant for a copy of a process that has threads. */
static void fork_and_try_everything(void)
{
    const pid_t child = fork();
    if (child == 0) {
        (void)alarm(PATIENCE_SECONDS);
        try_everything_in_the_child();
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
}

static void *take_locks(void *stop)
{
    while (!atomic_load((atomic_bool *)stop))
        (void)j2kcuda_pinned_audit(context, NULL);
    return NULL;
}

static void a_forked_child_gets_errors_while_other_threads_hold_locks(void)
{
    atomic_bool stop = false;
    make_handles();
    const pthread_t thread = start_thread(take_locks, &stop);
    for (size_t i = 0; i < 20 && tap_failures() == 0; i++)
        fork_and_try_everything();
    atomic_store(&stop, true);
    join_thread(thread);
    OK(j2kcuda_submission_wait(live.work, &error));
    CHECK_EQUAL(first_word(live.buffer), 0x01010101);
    release_handles();
}

static void a_kernel_fault_ends_in_quarantine_and_a_clean_exit(void)
{
    void *arguments[] = {&(uint64_t){0}, &(uint32_t){1}, &(uint32_t){1}};
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, load_kernel("add_to_words"), 1, 32, arguments);
    make_handles();
    FAILS(j2kcuda_stream_run(stream, &launch, &live.buffer, 1, &error), DRIVER);
    CHECK(error.driver_code == CU_ILLEGAL_ADDRESS && error.context_unusable && error.work_in_flight);
    CHECK_QUARANTINED();
    release_handles();
    CHECK_EQUAL(j2kcuda_process_abandoned().bytes, 32);
}

static void fork_case(const struct test_driver *on)
{
    CASE(a_forked_child_gets_errors_while_other_threads_hold_locks);
}

static void fault_case(const struct test_driver *on)
{
    CASE(a_kernel_fault_ends_in_quarantine_and_a_clean_exit);
}

static void start_without_a_case(const struct test_driver *on)
{
    driver = on;
    fake = on->fake;
    (void)alarm(PATIENCE_SECONDS);
    reopen_context(NULL);
    make_handles();
}

/* The parent fails the program if the exit goes wrong. */
static void exit_case(const struct test_driver *on)
{
    tap_begin("the process may exit with work in flight");
    start_without_a_case(on);
    CHECK_HEALTHY();
    tap_end();
}

/* Whatever the libraries might print goes to a file, which must stay empty. */
static void release_in_silence(void)
{
    FILE *output = tmpfile();
    const int saved = dup(STDERR_FILENO);
    tap_begin("an exit handler may release handles, quietly");
    if (fake)
        fake->inject((struct fakecuda_fault){.code = CU_DEINITIALIZED, .repeat = true});
    if (CHECK(output && saved >= 0 && dup2(fileno(output), STDERR_FILENO) >= 0)) {
        release_handles();
        CHECK_EQUAL(lseek(STDERR_FILENO, 0, SEEK_END), 0);
        CHECK(dup2(saved, STDERR_FILENO) >= 0 && fclose(output) == 0);
    }
    CHECK_EQUAL(host_memory_usage().live_blocks, 0);
    tap_end();
}

static void exit_handler_case(const struct test_driver *on)
{
    if (atexit(release_in_silence) != 0)
        tap_bail_out("cannot register an exit handler");
    start_without_a_case(on);
}

int main(void)
{
    on_each_driver(fork_case);
    on_each_driver(fault_case);
    on_each_driver(exit_case);
    on_each_driver(exit_handler_case);
    return tap_finish();
}
