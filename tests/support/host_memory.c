/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/host_memory.h"

#include "support/rebind.h"
#include "support/tap.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <string.h>

/* The linker's --wrap option fixes these symbols' names. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *real_aligned_alloc(size_t alignment, size_t size) __asm__("__real_aligned_alloc");
int real_posix_memalign(void **block, size_t alignment, size_t size) __asm__("__real_posix_memalign");
void real_free(void *block) __asm__("__real_free");
void *watched_malloc(size_t size) __asm__("__wrap_malloc");
void *watched_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *watched_realloc(void *block, size_t size) __asm__("__wrap_realloc");
void *watched_aligned_alloc(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");
int watched_posix_memalign(void **block, size_t alignment, size_t size) __asm__("__wrap_posix_memalign");
char *watched_strdup(const char *text) __asm__("__wrap_strdup");
void watched_free(void *block) __asm__("__wrap_free");

/* Relaxed order throughout: a stronger one would hide the libraries' races from ThreadSanitizer. */
#define LOAD(counter) atomic_load_explicit(&(counter), memory_order_relaxed)
#define STORE(counter, value) atomic_store_explicit(&(counter), value, memory_order_relaxed)
#define ADD(counter, value) (atomic_fetch_add_explicit(&(counter), value, memory_order_relaxed) + (value))

static _Atomic uint64_t attempts;
static _Atomic uint64_t refused;
static _Atomic uint64_t first_to_fail;
static _Atomic uint64_t last_to_fail;
static _Atomic int64_t live_blocks;
static _Atomic int64_t live_bytes;
static _Atomic int64_t peak_bytes;

struct host_memory_usage host_memory_usage(void)
{
    return (struct host_memory_usage){LOAD(attempts), LOAD(refused), LOAD(live_blocks), LOAD(live_bytes),
                                      LOAD(peak_bytes)};
}

void host_memory_reset_peak(void)
{
    STORE(peak_bytes, LOAD(live_bytes));
}

void host_memory_fail(uint64_t nth, bool and_later)
{
    const uint64_t first = LOAD(attempts) + nth;
    STORE(refused, 0);
    STORE(first_to_fail, first);
    STORE(last_to_fail, and_later ? UINT64_MAX : first);
}

void host_memory_stop_failing(void)
{
    STORE(last_to_fail, 0);
}

static bool admit(void)
{
    const uint64_t attempt = ADD(attempts, 1);
    if (attempt < LOAD(first_to_fail) || attempt > LOAD(last_to_fail))
        return true;
    (void)ADD(refused, 1);
    errno = ENOMEM;
    return false;
}

static void *count_in(void *block)
{
    if (!block)
        return NULL;
    const int64_t size = (int64_t)malloc_usable_size(block);
    const int64_t total = ADD(live_bytes, size);
    (void)ADD(live_blocks, 1);
    int64_t peak = LOAD(peak_bytes);
    while (total > peak && !atomic_compare_exchange_weak_explicit(&peak_bytes, &peak, total,
                                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
    return block;
}

static void count_out(void *block)
{
    if (!block)
        return;
    const int64_t size = (int64_t)malloc_usable_size(block);
    (void)ADD(live_bytes, -size);
    (void)ADD(live_blocks, -1);
}

void *watched_malloc(size_t size)
{
    return admit() ? count_in(real_malloc(size)) : NULL;
}

void *watched_calloc(size_t count, size_t size)
{
    return admit() ? count_in(real_calloc(count, size)) : NULL;
}

void *watched_realloc(void *block, size_t size)
{
    if (!admit())
        return NULL;
    count_out(block);
    void *moved = real_realloc(block, size);
    (void)count_in(moved || size == 0 ? moved : block);
    return moved;
}

void *watched_aligned_alloc(size_t alignment, size_t size)
{
    return admit() ? count_in(real_aligned_alloc(alignment, size)) : NULL;
}

int watched_posix_memalign(void **block, size_t alignment, size_t size)
{
    const int code = admit() ? real_posix_memalign(block, alignment, size) : ENOMEM;
    if (code == 0)
        (void)count_in(*block);
    return code;
}

char *watched_strdup(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = watched_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void watched_free(void *block)
{
    count_out(block);
    real_free(block);
}

#define WATCH(name) rebind_import(#name, (void (*)(void))watched_##name)

__attribute__((constructor)) static void watch_shared_libraries(void)
{
    WATCH(malloc);
    WATCH(calloc);
    WATCH(realloc);
    WATCH(aligned_alloc);
    WATCH(posix_memalign);
    WATCH(strdup);
    WATCH(free);
}

void *test_allocate(size_t size)
{
    void *block = real_calloc(1, size ? size : 1);
    if (!block)
        tap_bail_out("no memory for %zu bytes", size);
    return block;
}

void test_free(void *block)
{
    real_free(block);
}
