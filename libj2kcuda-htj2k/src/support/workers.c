/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/workers.h"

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
#define SPINS_PER_YIELD 256U
#define SHARES_PER_THREAD 8U
#define CACHE_LINE 64

struct helper {
    struct workers *workers;
    pthread_t thread;
    uint32_t number;
};

struct loop {
    /* Its number of shares in the high half, and the next one to claim in the low half. */
    _Alignas(CACHE_LINE) _Atomic uint64_t ticket;
    _Alignas(CACHE_LINE) _Atomic uint32_t unfinished;

    /* A thread reads these only while it holds a share, which keeps the loop from ending. */
    _Alignas(CACHE_LINE) worker_task *task;
    void *shared;
    size_t count, share_size;
};

struct workers {
    struct loop loops[LOOP_COUNT];
    _Atomic enum loop_name older; /* of the two in the foreground */
    atomic_bool stopping;
    _Atomic uint32_t sleepers;
    uint32_t helper_count;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct helper helpers[];
};

static uint32_t unclaimed_shares(uint64_t ticket)
{
    const uint32_t shares = (uint32_t)(ticket >> 32);
    return (uint32_t)ticket < shares ? shares - (uint32_t)ticket : 0U;
}

static uint32_t waiting_shares(struct workers *workers)
{
    uint32_t shares = 0;
    for (enum loop_name name = 0; name < LOOP_COUNT; name++)
        shares += unclaimed_shares(atomic_load(&workers->loops[name].ticket));
    return shares;
}

static bool is_needed(struct workers *workers)
{
    return waiting_shares(workers) > 0 || atomic_load(&workers->stopping);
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
    const uint32_t shares = waiting_shares(workers);
    if (sleepers == 0 || shares < 2)
        return;
    pthread_mutex_lock(&workers->lock);
    pthread_mutex_unlock(&workers->lock); /* a thread that counted itself a sleeper is now waiting */
    pthread_cond_signal(&workers->wake);
    if (shares > 2)
        pthread_cond_signal(&workers->wake);
}

/* Returns false if there was no share left to claim. */
static bool run_share(struct loop *loop, uint32_t worker)
{
    if (unclaimed_shares(atomic_load(&loop->ticket)) == 0)
        return false;
    const uint64_t ticket = atomic_fetch_add(&loop->ticket, 1);
    if (unclaimed_shares(ticket) == 0)
        return false;
    const size_t first = (uint32_t)ticket * loop->share_size;
    const size_t end = (size_t)min_u64(first + loop->share_size, loop->count);
    for (size_t index = first; index < end; index++)
        loop->task(loop->shared, index, worker);
    atomic_fetch_sub(&loop->unfinished, 1);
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

static enum loop_name other_loop(enum loop_name name)
{
    return name == LOOP_EVEN ? LOOP_ODD : LOOP_EVEN;
}

static bool run_most_urgent_share(struct workers *workers, uint32_t worker)
{
    const enum loop_name older = atomic_load(&workers->older);
    return run_share(&workers->loops[older], worker) ||
           run_share(&workers->loops[other_loop(older)], worker) ||
           run_share(&workers->loops[LOOP_BACKGROUND], worker);
}

static void *run_helper(void *argument)
{
    const struct helper *helper = argument;
    struct workers *workers = helper->workers;
    uint64_t spin_ns = SHORT_SPIN_NS;
    sleep_until_needed(workers);
    while (!atomic_load(&workers->stopping))
        if (!run_most_urgent_share(workers, helper->number))
            spin_ns = wait_for_work(workers, spin_ns);
    return NULL;
}

void j2kcuda_workers_start(struct workers *workers, enum loop_name name, size_t count, worker_task *task,
                           void *shared)
{
    struct loop *loop = &workers->loops[name];
    loop->task = task;
    loop->shared = shared;
    loop->count = count;
    loop->share_size = count / ((size_t)SHARES_PER_THREAD * (workers->helper_count + 1U)) + 1U;
    if (name != LOOP_BACKGROUND)
        atomic_store(&workers->older, other_loop(name));
    const uint64_t shares = divide_up64(count, loop->share_size);
    atomic_store(&loop->unfinished, (uint32_t)shares);
    atomic_store(&loop->ticket, shares << 32);
    wake_helpers(workers);
}

void j2kcuda_workers_finish(struct workers *workers, enum loop_name name)
{
    struct loop *loop = &workers->loops[name];
    for (uint32_t spins = 1; atomic_load(&loop->unfinished) > 0; spins++)
        if (!run_share(loop, 0))
            relax(spins);
}

void j2kcuda_workers_run(struct workers *workers, size_t count, worker_task *task, void *shared)
{
    if (count == 1) { /* the caller's cache is the warm one */
        task(shared, 0, 0);
        return;
    }
    j2kcuda_workers_start(workers, LOOP_EVEN, count, task, shared);
    j2kcuda_workers_finish(workers, LOOP_EVEN);
}

/* Signals are the host program's business, so helpers start with all of them blocked. */
static bool start_helpers(struct workers *workers, uint32_t count)
{
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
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

j2kcuda_status j2kcuda_workers_create(uint32_t threads, struct workers **workers, j2kcuda_error *error)
{
    const size_t size = (size_t)size_align(sizeof **workers + threads * sizeof(struct helper), CACHE_LINE);
    struct workers *made = aligned_alloc(CACHE_LINE, size);
    if (!made)
        return OUT_OF_MEMORY(error);
    *made = (struct workers){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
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
