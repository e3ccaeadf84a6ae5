/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The frame around every driver function: locking, counting, injected faults, blocking and violations. */
#include "fakecuda/internal.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    MAX_NAMES = 128,
    HISTORY = 4096,
    TEXT_SIZE = 320,
    BLOCK_TIMEOUT_S = 30
};

struct call {
    const char *name;
    void *handle;
    size_t handle_size;
    int forced_code;
    bool nulled;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t gate_changed = PTHREAD_COND_INITIALIZER;
static struct call call;
static bool initialised;
static bool forked;

static struct {
    struct {
        const char *name;
        uint64_t count;
    } by_name[MAX_NAMES];
    uint64_t total;
    const char *history[HISTORY];
} counts;

static struct {
    struct fakecuda_fault armed[FAKECUDA_MAX_FAULTS];
    uint64_t matches[FAKECUDA_MAX_FAULTS];
    unsigned count;
} faults;

static struct {
    const char *name;
    bool occupied;
} gate;

static struct {
    unsigned count;
    char first[TEXT_SIZE];
} violations;

void lock_driver(void)
{
    (void)pthread_mutex_lock(&mutex);
}

void unlock_driver(void)
{
    (void)pthread_mutex_unlock(&mutex);
}

static void enter_child(void)
{
    forked = initialised;
    unlock_driver();
}

__attribute__((constructor)) static void watch_forks(void)
{
    (void)pthread_atfork(lock_driver, unlock_driver, enter_child);
}

uint64_t this_thread(void)
{
    static uint64_t threads_seen;
    static _Thread_local uint64_t number;
    if (!number)
        number = ++threads_seen;
    return number;
}

int violation(int code, const char *format, ...)
{
    char what[TEXT_SIZE - 64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    const char *where = call.name ? call.name : "control";
    if (violations.count++ == 0)
        (void)snprintf(violations.first, TEXT_SIZE, "%s: %s", where, what);
    if (!settings.quiet)
        (void)fprintf(stderr, "fakecuda: %s: %s\n", where, what);
    return code;
}

static void count_call(const char *name, unsigned traits)
{
    size_t slot = 0;
    while (counts.by_name[slot].name && counts.by_name[slot].name != name)
        slot++;
    counts.by_name[slot].name = name;
    counts.by_name[slot].count++;
    if (!(traits & CALL_ONLY_BY_NAME))
        counts.history[counts.total++ % HISTORY] = name;
}

static void pass_gate(const char *name)
{
    if (!gate.name || strcmp(gate.name, name) != 0)
        return;
    gate.name = NULL;
    gate.occupied = true;
    (void)pthread_cond_broadcast(&gate_changed);
    while (gate.occupied)
        (void)pthread_cond_wait(&gate_changed, &mutex);
}

static void apply_faults(unsigned traits)
{
    for (unsigned i = 0; i < faults.count; i++) {
        const struct fakecuda_fault *fault = &faults.armed[i];
        if (fault->call ? strcmp(fault->call, call.name) != 0 : (traits & CALL_ONLY_BY_NAME) != 0)
            continue;
        const uint64_t match = ++faults.matches[i];
        const bool due = match == fault->nth || (fault->repeat && match > fault->nth);
        if (!due || call.forced_code || call.nulled || (fault->code == CU_OK && !call.handle))
            continue;
        call.forced_code = fault->code;
        call.nulled = fault->code == CU_OK;
        if (books.faults_fired++ == 0)
            books.first_faulted_call = call.name;
    }
}

bool call_begin(const char *name, unsigned traits, void *handle, size_t handle_size)
{
    lock_driver();
    count_call(name, traits);
    pass_gate(name);
    call = (struct call){.name = name, .handle = handle, .handle_size = handle_size};
    if (!(traits & CALL_ONLY_BY_NAME) && (forked || (!initialised && !(traits & CALL_BEFORE_INIT)))) {
        call.forced_code = CU_NOT_INITIALIZED;
        return false;
    }
    apply_faults(traits);
    if (call.forced_code)
        return traits & CALL_DESPITE_ERROR;
    return !call.nulled || traits & CALL_DESPITE_NULL;
}

bool call_is_nulled(void)
{
    return call.nulled;
}

int call_end(int code)
{
    const int result = call.forced_code ? call.forced_code : code;
    if (call.nulled)
        memset(call.handle, 0, call.handle_size);
    call = (struct call){0};
    unlock_driver();
    return result;
}

static int initialise(unsigned flags)
{
    if (flags)
        return CU_INVALID_VALUE;
    initialised = true;
    return CU_OK;
}

int cuInit(unsigned flags)
{
    return CALL_WITH(CALL_BEFORE_INIT, initialise(flags));
}

void calls_reset(void)
{
    memset(counts.by_name, 0, sizeof counts.by_name);
    counts.total = 0;
    faults.count = 0;
    gate.name = NULL;
    violations.count = 0;
}

uint64_t control_calls(const char *name)
{
    lock_driver();
    uint64_t count = name ? 0 : counts.total;
    for (size_t slot = 0; name && counts.by_name[slot].name; slot++)
        if (strcmp(counts.by_name[slot].name, name) == 0)
            count = counts.by_name[slot].count;
    unlock_driver();
    return count;
}

const char *control_call_name(uint64_t index)
{
    lock_driver();
    const bool kept = index < counts.total && counts.total - index <= HISTORY;
    const char *name = kept ? counts.history[index % HISTORY] : NULL;
    unlock_driver();
    return name;
}

unsigned control_violations(void)
{
    lock_driver();
    const unsigned count = violations.count;
    unlock_driver();
    return count;
}

const char *control_first_violation(void)
{
    return control_violations() ? violations.first : "";
}

void control_forget_violations(void)
{
    lock_driver();
    violations.count = 0;
    unlock_driver();
}

void control_inject(struct fakecuda_fault fault)
{
    lock_driver();
    if (faults.count == FAKECUDA_MAX_FAULTS) {
        (void)violation(CU_OK, "too many faults are armed");
    } else {
        fault.nth += fault.nth == 0;
        faults.matches[faults.count] = 0;
        faults.armed[faults.count++] = fault;
    }
    unlock_driver();
}

void control_clear_faults(void)
{
    lock_driver();
    faults.count = 0;
    books.faults_fired = 0;
    books.first_faulted_call = NULL;
    unlock_driver();
}

void control_block(const char *name)
{
    lock_driver();
    gate.name = name;
    unlock_driver();
}

bool control_wait_until_blocked(void)
{
    struct timespec deadline;
    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += BLOCK_TIMEOUT_S;
    lock_driver();
    while (!gate.occupied && pthread_cond_timedwait(&gate_changed, &mutex, &deadline) == 0)
        continue;
    const bool occupied = gate.occupied;
    unlock_driver();
    return occupied;
}

void control_unblock(void)
{
    lock_driver();
    gate.name = NULL;
    gate.occupied = false;
    (void)pthread_cond_broadcast(&gate_changed);
    unlock_driver();
}
