/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The lanes of one warp take turns, each running to its next stop, until all are at a block barrier or have
 * returned; then the next warp runs. A thread that returns hands its fibre to the next one to start, so
 * threads that never stop cost no switch. Odd blocks run their threads in reverse, which exposes a missing
 * barrier whichever way the data flows.
 */
#include "emulator/emulator.h"

#include "emulator/fibre.h"
#include "emulator/primitives.h"

#include <stdio.h>
#include <string.h>

struct thread {
    struct fibre *fibre; /* null until it starts */
    uint32_t index;
    bool returned;
};

static struct {
    const struct emulator_kernel *kernel;
    const void *argument;
    uint32_t blocks_left;
    uint32_t thread_count;
    uint32_t live_threads;
    struct thread *current;
    struct thread *warp;
    struct thread *warp_end;
    unsigned stops; /* where this round's lanes have stopped */
    /* Two, so that a lane may write for its next stop while later lanes still read from the last. */
    struct emulator_exchange exchanges[2];
    struct emulator_exchange *exchange;
    struct thread threads[EMULATOR_MAX_THREADS]; /* in the order in which they run */
    char failure[200];
} run;

static struct {
    struct fibre home;
    struct fibre all[EMULATOR_MAX_THREADS];
    struct fibre *idle[EMULATOR_MAX_THREADS];
    uint32_t count;
    uint32_t idle_count;
} fibres;

static struct emulator_kernel *kernels;

uint32_t emulator_thread_index;
uint32_t emulator_block_index;

void emulator_register(struct emulator_kernel *kernel)
{
    kernel->next = kernels;
    kernels = kernel;
}

const struct emulator_kernel *emulator_kernels(void)
{
    return kernels;
}

const struct emulator_kernel *emulator_find(const char *name)
{
    const struct emulator_kernel *kernel = kernels;
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    return kernel;
}

static struct thread *fail(const char *reason)
{
    (void)snprintf(run.failure, sizeof run.failure, "%s, block %u, warp %u: %s", run.kernel->name,
                   emulator_block_index, run.warp->index / EMULATOR_LANES, reason);
    return NULL;
}

static struct thread *begin_warp(struct thread *first)
{
    const uint32_t first_index = first->index & ~(EMULATOR_LANES - 1U);
    const uint32_t lanes = run.thread_count - first_index;
    run.warp = first;
    run.warp_end = first + (lanes < EMULATOR_LANES ? lanes : EMULATOR_LANES);
    return first;
}

static struct thread *begin_block(void)
{
    if (run.blocks_left == 0)
        return NULL;
    emulator_block_index = --run.blocks_left;
    const bool reverse = emulator_block_index & 1;
    for (uint32_t i = 0; i < run.thread_count; i++)
        run.threads[i] = (struct thread){.index = reverse ? run.thread_count - 1 - i : i};
    run.live_threads = run.thread_count;
    return begin_warp(run.threads);
}

/* Every lane of the warp has stopped. Returns the thread to go on with, or null at the end of the launch. */
static struct thread *end_round(void)
{
    const unsigned stops = run.stops;
    run.stops = 0;
    run.exchange = run.exchange == run.exchanges ? run.exchanges + 1 : run.exchanges;
    run.exchange->any = 0;
    if (stops & ~(unsigned)(EMULATOR_SYNC_BLOCK | EMULATOR_RETURN)) {
        if (stops & EMULATOR_RETURN || run.warp_end - run.warp != EMULATOR_LANES)
            return fail("a warp operation waits for a lane that has returned or does not exist");
        return stops & (stops - 1) ? fail("the lanes are at different operations") : run.warp;
    }
    if (run.warp_end < run.threads + run.thread_count)
        return begin_warp(run.warp_end);
    return run.live_threads ? begin_warp(run.threads) : begin_block();
}

static struct thread *next_thread(void)
{
    for (struct thread *thread = run.current + 1;; thread++) {
        if (thread == run.warp_end)
            thread = end_round();
        if (!thread || !thread->returned)
            return thread;
        run.stops |= EMULATOR_RETURN;
    }
}

static void make_current(struct thread *thread)
{
    run.current = thread;
    emulator_thread_index = thread->index;
}

/* The fibre that runs `thread`, which becomes current; the launcher's own if there is no thread. */
static struct fibre *resume(struct thread *thread)
{
    if (!thread)
        return &fibres.home;
    if (!thread->fibre)
        thread->fibre = fibres.idle[--fibres.idle_count];
    make_current(thread);
    return thread->fibre;
}

static void run_threads(void)
{
    for (;;) {
        run.kernel->run_thread(run.argument);
        struct fibre *const own = run.current->fibre;
        run.current->returned = true;
        run.live_threads--;
        run.stops |= EMULATOR_RETURN;
        fibres.idle[fibres.idle_count++] = own;
        struct fibre *const next = resume(next_thread());
        if (next != own)
            fibre_switch(own, next);
    }
}

const struct emulator_exchange *emulator_meet(enum emulator_stop stop, uint32_t value)
{
    struct emulator_exchange *const exchange = run.exchange;
    struct fibre *const own = run.current->fibre;
    exchange->values[emulator_thread_index % EMULATOR_LANES] = value;
    exchange->any |= value;
    run.stops |= stop;
    struct fibre *const next = resume(next_thread());
    if (next != own)
        fibre_switch(own, next);
    return exchange;
}

static bool reserve_fibres(uint32_t count)
{
    for (; fibres.count < count; fibres.count++) {
        if (!fibre_create(&fibres.all[fibres.count], run_threads))
            return false;
        fibres.idle[fibres.idle_count++] = &fibres.all[fibres.count];
    }
    return true;
}

/* After a failure, some are stuck inside the kernel. */
static void discard_fibres(void)
{
    while (fibres.count)
        fibre_destroy(&fibres.all[--fibres.count]);
    fibres.idle_count = 0;
}

const char *emulator_launch(const struct emulator_kernel *kernel, uint32_t blocks, uint32_t threads,
                            const void *argument)
{
    if (blocks == 0 || threads == 0 || threads > kernel->max_threads || threads > EMULATOR_MAX_THREADS)
        return "the launch is empty or exceeds the kernel's bounds";
    if (!reserve_fibres(threads))
        return "no memory for the threads' stacks";
    run.kernel = kernel;
    run.argument = argument;
    run.blocks_left = blocks;
    run.thread_count = threads;
    run.exchange = run.exchanges;
    run.exchange->any = 0;
    run.failure[0] = '\0';
    fibre_enter(&fibres.home, resume(begin_block()));
    if (!run.failure[0])
        return NULL;
    discard_fibres();
    return run.failure;
}
