/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/workers.h"

#include "jobs/portable.h"
#include "support/basics.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/*
 * A batch is many short loops in quick succession, and waking a thread takes longer than some of them: up to
 * 0.4 ms in a virtual machine. So an idle thread spins first, and for longer if its last sleep was brief.
 */
#define SHORT_SPIN_NS 300000U
#define LONG_SPIN_NS 2000000U
#define PATIENCE_NS 10000000U
#define NAP_NS 100000
#define SPINS_PER_YIELD 256U
#define TURNS_PER_THREAD 8U
#define MOST_TASKS (1U << 30) /* claims that come too late must not carry into a ticket's high half */

/* Helpers serve loops in the order of their places, and the first half are for the urgent ones. */
#define LOOP_PLACES 32U
#define URGENT_PLACES 0x0000FFFFU

struct helper {
    struct workers *workers;
    pthread_t thread;
    uint32_t number;
};

struct loop {
    /* Its number of tasks in the high half, and the next one to claim in the low half. */
    _Alignas(CACHE_LINE) _Atomic uint64_t ticket;
    _Alignas(CACHE_LINE) _Atomic uint32_t unfinished; /* tasks */

    /* A thread reads these only during its turn, which keeps the loop from ending. */
    _Alignas(CACHE_LINE) worker_task *task;
    void *shared;
};

struct workers {
    struct loop loops[LOOP_PLACES];
    _Atomic uint32_t taken; /* a bit for each place */
    atomic_bool stopping;
    enum idling idling;
    uint32_t helper_count;
    _Alignas(CACHE_LINE) _Atomic uint32_t sleepers;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct helper helpers[];
};

static uint32_t task_count(uint64_t ticket)
{
    return (uint32_t)(ticket >> 32);
}

static uint32_t unclaimed_tasks(uint64_t ticket)
{
    return (uint32_t)ticket < task_count(ticket) ? task_count(ticket) - (uint32_t)ticket : 0U;
}

static uint64_t waiting_tasks(struct workers *workers)
{
    uint64_t tasks = 0;
    for (uint32_t places = atomic_load(&workers->taken); places != 0; places &= places - 1U)
        tasks += unclaimed_tasks(atomic_load(&workers->loops[lowest_one(places)].ticket));
    return tasks;
}

static bool is_needed(struct workers *workers)
{
    return waiting_tasks(workers) > 0 || atomic_load(&workers->stopping);
}

static void relax(uint32_t spins)
{
    if (spins % SPINS_PER_YIELD == 0)
        (void)sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

/* Wakes up to two threads, which do the same, so that no one thread pays for waking all. */
static void wake_helpers(struct workers *workers)
{
    const uint32_t sleepers = atomic_load(&workers->sleepers);
    const uint64_t tasks = waiting_tasks(workers);
    if (sleepers == 0 || tasks < 2)
        return;
    pthread_mutex_lock(&workers->lock);
    pthread_mutex_unlock(&workers->lock); /* a thread that counted itself a sleeper is now waiting */
    pthread_cond_signal(&workers->wake);
    if (tasks > 2)
        pthread_cond_signal(&workers->wake);
}

/* Turns get shorter towards the end of a loop, so that the threads finish it together. */
static uint32_t tasks_in_a_turn(const struct workers *workers, uint64_t ticket)
{
    const uint32_t for_all = min_u32(task_count(ticket) / TURNS_PER_THREAD, unclaimed_tasks(ticket) / 2U);
    return for_all / (workers->helper_count + 1U) + 1U;
}

/* Returns false if there was no task left to claim. */
static bool take_turn(const struct workers *workers, struct loop *loop, uint32_t worker)
{
    const uint64_t seen = atomic_load(&loop->ticket);
    if (unclaimed_tasks(seen) == 0)
        return false;
    const uint32_t wanted = tasks_in_a_turn(workers, seen);
    const uint64_t ticket = atomic_fetch_add(&loop->ticket, wanted);
    const uint32_t count = min_u32(wanted, unclaimed_tasks(ticket));
    if (count == 0)
        return false;
    for (uint32_t i = 0; i < count; i++)
        loop->task(loop->shared, (uint32_t)ticket + i, worker);
    atomic_fetch_sub(&loop->unfinished, count);
    return true;
}

static void sleep_until_needed(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    atomic_fetch_add(&workers->sleepers, 1);
    if (!is_needed(workers))
        pthread_cond_wait(&workers->wake, &workers->lock);
    atomic_fetch_sub(&workers->sleepers, 1);
    pthread_mutex_unlock(&workers->lock);
    wake_helpers(workers);
}

/* Returns how long to spin next time. */
static uint64_t wait_for_work(struct workers *workers, uint64_t spin_ns)
{
    const uint64_t began = now_ns();
    for (uint32_t spins = 1; !is_needed(workers); spins++) {
        relax(spins);
        if (spins % SPINS_PER_YIELD == 0 && now_ns() - began > spin_ns) {
            sleep_until_needed(workers);
            return now_ns() - began < LONG_SPIN_NS ? LONG_SPIN_NS : SHORT_SPIN_NS;
        }
    }
    return spin_ns;
}

static bool take_most_urgent_turn(struct workers *workers, uint32_t worker)
{
    for (uint32_t places = atomic_load(&workers->taken); places != 0; places &= places - 1U)
        if (take_turn(workers, &workers->loops[lowest_one(places)], worker))
            return true;
    return false;
}

static void *run_helper(void *argument)
{
    const struct helper *helper = argument;
    struct workers *workers = helper->workers;
    uint64_t spin_ns = SHORT_SPIN_NS;
    sleep_until_needed(workers);
    while (!atomic_load(&workers->stopping)) {
        if (take_most_urgent_turn(workers, helper->number))
            continue;
        if (workers->idling == SPIN_FIRST)
            spin_ns = wait_for_work(workers, spin_ns);
        else
            sleep_until_needed(workers);
    }
    return NULL;
}

static struct loop *take_place(struct workers *workers, enum urgency urgency)
{
    const uint32_t suitable = urgency == URGENT ? URGENT_PLACES : ~URGENT_PLACES;
    uint32_t taken = atomic_load(&workers->taken);
    while (suitable & ~taken) {
        const uint32_t place = lowest_one(suitable & ~taken);
        if (atomic_compare_exchange_weak(&workers->taken, &taken, taken | 1U << place))
            return &workers->loops[place];
    }
    return NULL;
}

void j2kcuda_run_alone(size_t count, worker_task *task, void *shared)
{
    for (size_t index = 0; index < count; index++)
        task(shared, index, 0);
}

struct loop *j2kcuda_workers_start(struct workers *workers, enum urgency urgency, size_t count,
                                   worker_task *task, void *shared)
{
    struct loop *loop = count <= MOST_TASKS ? take_place(workers, urgency) : NULL;
    if (!loop) { /* so many callers keep the cores busy without help */
        j2kcuda_run_alone(count, task, shared);
        return NULL;
    }
    loop->task = task;
    loop->shared = shared;
    atomic_store(&loop->unfinished, (uint32_t)count);
    atomic_store(&loop->ticket, (uint64_t)count << 32);
    wake_helpers(workers);
    return loop;
}

/* A task may be in the caller's read function for long, and waiting for that should not cost a core. */
static void wait_for_helpers(const struct workers *workers, struct loop *loop)
{
    const uint64_t patience_ns = workers->idling == SPIN_FIRST ? PATIENCE_NS : NAP_NS;
    const struct timespec nap = {.tv_nsec = NAP_NS};
    const uint64_t began = now_ns();
    bool is_slow = false;
    for (uint32_t spins = 1; atomic_load(&loop->unfinished) > 0; spins++) {
        if (is_slow)
            (void)nanosleep(&nap, NULL);
        else
            relax(spins);
        is_slow |= spins % SPINS_PER_YIELD == 0 && now_ns() - began > patience_ns;
    }
}

void j2kcuda_workers_finish(struct workers *workers, struct loop *loop)
{
    if (!loop)
        return;
    while (take_turn(workers, loop, 0))
        continue;
    wait_for_helpers(workers, loop);
    atomic_fetch_and(&workers->taken, ~(1U << (loop - workers->loops)));
}

void j2kcuda_workers_run(struct workers *workers, size_t count, worker_task *task, void *shared)
{
    if (count <= 1) /* the caller's cache is the warm one */
        j2kcuda_run_alone(count, task, shared);
    else
        j2kcuda_workers_finish(workers, j2kcuda_workers_start(workers, URGENT, count, task, shared));
}

/*
 * Signals are the host program's business, so helpers block them. A fault is the exception: it goes to the
 * thread that caused it, and if blocked there, kills the process without running the host's handler.
 */
static bool start_helpers(struct workers *workers, uint32_t count)
{
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t blocked, saved;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    for (; workers->helper_count < count; workers->helper_count++) {
        struct helper *helper = &workers->helpers[workers->helper_count];
        helper->workers = workers;
        helper->number = workers->helper_count + 1U;
        if (pthread_create(&helper->thread, NULL, run_helper, helper) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return workers->helper_count == count;
}

j2kcuda_status j2kcuda_workers_create(uint32_t threads, enum idling idling, struct workers **workers,
                                      j2kcuda_error *error)
{
    const size_t size = (size_t)size_align(sizeof **workers + threads * sizeof(struct helper), CACHE_LINE);
    struct workers *made = aligned_alloc(CACHE_LINE, size);
    if (!made)
        return OUT_OF_MEMORY(error);
    *made = (struct workers){
        .idling = idling, .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    if (!start_helpers(made, threads - 1U)) {
        j2kcuda_workers_destroy(made);
        return FAIL(error, HOST_NOMEM, "the system refused to start %u threads", threads - 1U);
    }
    *workers = made;
    return J2KCUDA_OK;
}

void j2kcuda_workers_destroy(struct workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    atomic_store(&workers->stopping, true);
    pthread_cond_broadcast(&workers->wake);
    pthread_mutex_unlock(&workers->lock);
    for (uint32_t i = 0; i < workers->helper_count; i++)
        pthread_join(workers->helpers[i].thread, NULL);
    pthread_cond_destroy(&workers->wake);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
