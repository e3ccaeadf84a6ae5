/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Counts and fails the libraries' calls of malloc, calloc, realloc, aligned_alloc, posix_memalign, strdup and
 * free, whether they are linked shared or static. The program needs $(test_ldflags). The drivers, fake or
 * real, and the C library itself are not seen. The test's own code is, unless it uses test_allocate() and
 * test_free().
 */
#ifndef J2KCUDA_TESTS_HOST_MEMORY_H
#define J2KCUDA_TESTS_HOST_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_memory_usage {
    uint64_t attempts; /* allocations asked for since the program began, failed ones included */
    uint64_t refused;  /* failures injected since the last host_memory_fail() */
    int64_t live_blocks;
    int64_t live_bytes;
    int64_t peak_bytes; /* since the last host_memory_reset_peak() */
};

struct host_memory_usage host_memory_usage(void);
void host_memory_reset_peak(void);

/* Fails the `nth` allocation from now, counted from 1, and if `and_later` all that follow it. */
void host_memory_fail(uint64_t nth, bool and_later);
void host_memory_stop_failing(void);

/* Zeroed memory that is neither counted nor failed. Never returns null. */
void *test_allocate(size_t size) __attribute__((malloc, returns_nonnull));
void test_free(void *block);

#endif
